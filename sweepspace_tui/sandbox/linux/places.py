"""The paths of keys, settings and sockets on a Linux machine."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from sweepspace_tui.sandbox.linux.mounts import real

SIGN_INS = (
    ".ssh", ".git-credentials", ".config/git/credentials", ".cache/git/credential", ".netrc",
    ".git-credential-cache", ".config/gh", ".config/glab-cli", ".config/hub", ".1password",
)  # fmt: skip
"""In the home folder: what an allowed push signs in with."""

KEYS = (
    ".aws", ".azure", ".kube", ".gnupg", ".docker", ".config/gcloud", ".config/op", ".oci",
    ".config/rclone", ".config/doctl", ".terraform.d/credentials.tfrc.json", ".vault-token",
    ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml",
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

SKILLS = (".claude/skills", ".agents/skills")
"""In the home folder, and readable though inside one of `KEYS`: a skill brings its scripts."""

AGENT_SETTINGS = (
    ".sweepspace", "sweep.yaml", ".mcp.json", ".claude", ".opencode", "opencode.json",
    "opencode.jsonc", ".codex", ".gemini",
)  # fmt: skip
"""In the run's folder: read-only."""

NEEDED_IN_RUN = (
    "systemd/resolve", "resolvconf", "NetworkManager/resolv.conf", "nscd", "current-system",
    "booted-system", "opengl-driver", "postgresql", "mysqld", "redis",
)  # fmt: skip
"""All that stays visible in /run: names resolve, NixOS finds programs, tests find databases."""

_BASES = {".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME", ".cache": "XDG_CACHE_HOME"}
_DOCKER_SOCKETS = ("/run/docker.sock", "/run/podman/podman.sock")
_LISTENING = re.compile(r"^(?:\S+ +){3}00010000 (?:\S+ +){3}(/.*)$", re.MULTILINE)


def in_home(names: tuple[str, ...], environment: Mapping[str, str]) -> Iterator[Path]:
    # ssh takes its home from the password database, not from HOME.
    homes = {Path.home(), Path(os.path.expanduser(f"~{environment.get('USER', 'root')}"))}
    for name in names:
        yield from (real(home / name) for home in homes)
        for usual, variable in _BASES.items():
            if name.startswith(f"{usual}/") and environment.get(variable):
                yield real(environment[variable] + name.removeprefix(usual))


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


def program_folders(environment: Mapping[str, str]) -> Iterator[Path]:
    """Each folder on PATH and, for a `bin`, the installation that it belongs to.

    Tools that were set up in /tmp, as on build machines, often link to one another there.
    """
    folders = {real(entry) for entry in os.get_exec_path(environment) if os.path.isabs(entry)}
    for folder in [each for each in folders if each.is_relative_to("/tmp") and each.is_dir()]:
        with os.scandir(folder) as entries:
            targets = {os.path.dirname(os.readlink(e)) for e in entries if e.is_symlink()}
        folders |= {real(target) for target in targets if target.startswith("/tmp/")}
    for folder in folders:
        yield folder
        if folder.name in ("bin", ".bin"):
            yield folder.parent
