"""The environment that a bot's command starts with."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from sweepspace_tui.core.secrets import is_secret_variable

# Leaving a variable out asks nothing of the user, so this errs further than the rules do.
_MAY_HOLD_A_KEY = re.compile(
    r"(TOKEN|PASSWORD|_PWD|_HEADERS)$|(^|_)(AUTH|COOKIE|DSN|JWT|WEBHOOK|KEYS)(_|$)"
    r"|(?<!GIT_CONFIG)_KEY_|^(OP|BW)_SESSION|^OPENCODE_CONFIG_CONTENT$"
)
# A user name alone can be a token on the web; elsewhere, as in ssh://git@host, it is needed.
_SIGN_IN = re.compile(r"(?i)(?<=://)[^\s/:@]*:[^\s/]+@|(?:(?<=http://)|(?<=https://))[^\s/@]+@")

_SIGN_IN_NAME = re.compile(
    r"SSH_AUTH_SOCK|(GH|GITHUB|GITLAB|GL|GITEA)_(\w+_)?TOKEN|(GIT|SSH)_ASKPASS|VSCODE_GIT_\w+"
    r"|DBUS_SESSION_BUS_ADDRESS"
)
"""What git, ssh, gh and the keyring sign in with."""
_WAYS_TO_THE_USER = frozenset(
    {"TMUX", "TMUX_PANE", "STY", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "WSL_INTEROP"}
)

CACHE_FOLDERS = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "UV_TOOL_DIR": "uv-tools",
    "npm_config_cache": "npm",
    "npm_package_config_node_gyp_devdir": "node-gyp",
    "pnpm_config_store_dir": "pnpm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-global",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-modules",
    "CARGO_HOME": "cargo",
    "GRADLE_USER_HOME": "gradle",
    "NUGET_PACKAGES": "nuget",
}


def may_hold_a_key(name: str) -> bool:
    return is_secret_variable(name.upper()) or bool(_MAY_HOLD_A_KEY.search(name.upper()))


def without_sign_ins(text: str) -> str:
    """`https://me:password@host/` becomes `https://host/`."""
    return _SIGN_IN.sub("", text)


def without_keys(
    environment: Mapping[str, str], *, keep: Collection[str] = (), credentials: bool = False
) -> dict[str, str]:
    """An address stays, without its password: dropping a private index would pick a public one."""
    kept = {name.upper() for name in keep}
    cleaned = {}
    for name, value in environment.items():
        signs_in = _SIGN_IN_NAME.fullmatch(name)
        if name.upper() in kept or (credentials and signs_in):
            cleaned[name] = value
        elif not (signs_in or may_hold_a_key(name) or name in _WAYS_TO_THE_USER):
            cleaned[name] = without_sign_ins(value)
    return cleaned


def with_own_folders(environment: Mapping[str, str], caches: Path) -> dict[str, str]:
    """Points temporary files and package caches at places that a confined command can write."""
    users_cache = Path(environment.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    browsers = users_cache / "ms-playwright"
    ours = {name: str(caches / folder) for name, folder in CACHE_FOLDERS.items()}
    ours |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), "/tmp")
    replaced = {name.upper() for name in ours}
    return {
        **({"PLAYWRIGHT_BROWSERS_PATH": str(browsers)} if browsers.is_dir() else {}),
        # The cache is another mount than the project, so links into it cannot be made.
        "UV_LINK_MODE": "copy",
        **{name: value for name, value in environment.items() if name.upper() not in replaced},
        **ours,
    }
