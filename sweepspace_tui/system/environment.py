"""The environment that a bot's command starts with."""

from collections.abc import Collection, Mapping

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.core.secrets import is_secret_variable

# Leaving a variable out asks nothing of the user, so this errs further than the rules do.
_MAY_HOLD_A_KEY = regex(
    r"(TOKEN|PASSWORD|_PWD|_HEADERS)$|(^|_)(AUTH|COOKIE|DSN|JWT|WEBHOOK|KEYS)(_|$)"
    r"|(?<!GIT_CONFIG)_KEY_|^(OP|BW)_SESSION|^OPENCODE_CONFIG_CONTENT$"
)
# A user name alone can be a token on the web; elsewhere, as in ssh://git@host, it is needed.
_SIGN_IN = regex(r"(?i)(?<=://)[^\s/:@]*:[^\s/]+@|(?:(?<=http://)|(?<=https://))[^\s/@]+@")

_SIGN_IN_NAME = regex(
    r"SSH_AUTH_SOCK|(GH|GITHUB|GITLAB|GL|GITEA)_(\w+_)?TOKEN|(GIT|SSH)_ASKPASS|VSCODE_GIT_\w+"
    r"|DBUS_SESSION_BUS_ADDRESS"
)
"""What git, ssh, gh and the keyring sign in with."""
_WAYS_TO_THE_USER = frozenset(
    {"TMUX", "TMUX_PANE", "STY", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "WSL_INTEROP"}
)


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
