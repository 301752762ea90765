"""The paths of keys, settings and sockets on a Linux machine."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from sweepspace_tui.sandbox.visibility import expand
from sweepspace_tui.system.paths import real

SIGN_INS = (
    ".ssh", ".git-credentials", ".config/git/credentials", ".cache/git/credential", ".netrc",
    ".git-credential-cache", ".config/gh", ".config/glab-cli", ".config/hub", ".1password",
)  # fmt: skip
"""In the home folder: what an allowed push signs in with."""

KEYS = (
    ".aws", ".azure", ".kube", ".gnupg", ".docker", ".config/gcloud", ".config/op", ".oci",
    ".config/rclone", ".config/doctl", ".terraform.d/credentials.tfrc.json", ".vault-token",
    ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml",
    ".local/share/gem/credentials", ".m2/settings-security.xml", ".pub-cache/credentials.json",
    ".dotnet/corefx",
    ".gradle/gradle.properties", ".config/pypoetry/auth.toml", ".local/share/uv/credentials",
    ".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".my.cnf", ".s3cfg",
    ".password-store", ".local/share/keyrings", ".local/share/kwalletd", ".pki", ".Xauthority",
    ".mozilla", ".thunderbird", ".config/google-chrome", ".config/chromium",
    ".config/microsoft-edge", ".config/BraveSoftware",
    ".bash_history", ".zsh_history", ".local/share/fish/fish_history", ".python_history",
    ".psql_history", ".mysql_history", ".node_repl_history",
    # People export their keys here, and a command's shell never reads these.
    ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish",
    ".claude", ".claude.json", ".codex", ".gemini", ".kimi", ".aider.conf.yml",
    ".config/opencode", ".local/share/opencode", ".config/github-copilot",
)  # fmt: skip
"""In the home folder."""

AGENT_SETTINGS = (
    ".sweepspace", "sweep.yaml", ".mcp.json", ".claude", ".opencode", "opencode.json",
    "opencode.jsonc", ".codex", ".gemini",
)  # fmt: skip
"""In the run's folder: read-only."""

NEEDED_IN_RUN = ("current-system", "booted-system", "opengl-driver")
"""All that stays visible in /run, where NixOS finds its programs."""

_DOCKER_SOCKETS = ("/run/docker.sock", "/run/podman/podman.sock")
_LISTENING = re.compile(r"^(?:\S+ +){3}00010000 (?:\S+ +){3}(/.*)$", re.MULTILINE)


def in_home(names: tuple[str, ...], environment: Mapping[str, str]) -> Iterator[Path]:
    return map(real, expand(names, environment))


def sign_in_sockets(environment: Mapping[str, str]) -> list[Path]:
    """The SSH agent, the keyring's bus, and an editor's own helper for git."""
    bus = re.search(r"unix:path=([^,;]+)", environment.get("DBUS_SESSION_BUS_ADDRESS", ""))
    named = map(environment.get, ("SSH_AUTH_SOCK", "VSCODE_GIT_IPC_HANDLE"))
    return [real(path) for path in (*named, bus and bus[1]) if path]


def docker_sockets(environment: Mapping[str, str]) -> list[Path]:
    named = [*_DOCKER_SOCKETS]
    if (host := environment.get("DOCKER_HOST", "")).startswith("unix://"):
        named.append(host.removeprefix("unix://"))
    if runtime := environment.get("XDG_RUNTIME_DIR"):
        named += [f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock"]
    return [real(path) for path in named]


def listening_sockets() -> list[Path]:
    """Every listening Unix socket. A read-only mount does not stop a connection to one."""
    table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    return [real(path) for path in _LISTENING.findall(table)]
