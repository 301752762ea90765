"""A settings file without its sign-ins. Builds need the registries that stand beside them."""

import os
import re
from collections.abc import Callable

from sweepspace_tui.system.environment import without_sign_ins

_SIGN_IN = r"(?:auth(?!or)|passw|passphrase|pass\b|token|secret|key|jwt|header|cookie)"
_NPM_SIGN_IN = re.compile(r"(?im)^[^=\n]*(auth|password|token|key|cert)[^=\n]*=.*\n?")
_MAVEN_PRIVATE = re.compile(r"(?s)<!--.*?-->|<(username|password)>.*?</\1>")
_MAVEN_ROUTES = re.compile(r"(?s)<(mirrors|proxies)>.*?</\1>")
_GRADLE_SETTING = re.compile(r"(?im)^(?!.*(pass|token|key|secret))org\.gradle\..*\n?")
_NUGET_PRIVATE = re.compile(
    r"(?is)<!--.*?-->|<(packageSourceCredentials|apikeys)>.*?</\1>|<add [^>]*passw[^>]*>"
)
_BUNDLER_SIGN_IN = re.compile(r"(?m)^BUNDLE_(?!MIRROR__|BUILD__)\S*__.*\n?")
_COMMENT = re.compile(r"(?m)^[ \t]*[#;].*\n?")
_IN_A_TABLE = re.compile(
    rf"""(?i)(?<=[{{,])\s*[\w-]*{_SIGN_IN}[\w-]*\s*[=:]\s*("[^"]*"|'[^']*')\s*,?"""
)
_IN_A_LINE = re.compile(
    rf"""(?imx)^[ \t]*(?:
        ["']?(?://\S*:|:)?[\w.-]*{_SIGN_IN}[\w.-]*["']?[ \t=:]
      # Git's aliases and helpers are commands, which may hold a password.
      | \w+[ \t]*=[ \t]*"?!.*{_SIGN_IN}
    )(?:.*\\\r?\n)*.*\n?"""
)
_CONDA_TOKEN = re.compile(r"/t/[\w-]{20,}")
_PROXY = re.compile(rb"(?im)^[ \t]*(https?[-_]?)?proxy[ \t=:].*\n?")


def _maven_routes(text: str) -> str:
    routes = (found[0] for found in _MAVEN_ROUTES.finditer(_MAVEN_PRIVATE.sub("", text)))
    return f"<settings>{''.join(routes)}</settings>"


def _without_private_lines(text: str) -> str:
    for private in (_COMMENT, _BUNDLER_SIGN_IN, _IN_A_TABLE, _IN_A_LINE, _CONDA_TOKEN):
        text = private.sub("", text)
    return re.sub(r",\s*}", " }", text)


BY_NAME: dict[str, Callable[[str], str]] = {
    ".npmrc": lambda text: _NPM_SIGN_IN.sub("", _COMMENT.sub("", text)),
    "settings.xml": _maven_routes,
    "gradle.properties": lambda text: "".join(it[0] for it in _GRADLE_SETTING.finditer(text)),
    "NuGet.Config": lambda text: _NUGET_PRIVATE.sub("", text),
}
"""Any other file is taken to have one setting on each line."""


def public_part(name: str, content: bytes) -> bytes:
    text = os.fsdecode(content).removeprefix("\ufeff")
    return os.fsencode(without_sign_ins(BY_NAME.get(name, _without_private_lines)(text)))


def without_proxy(content: bytes) -> bytes:
    """A tool's own proxy would outrank ours, and is out of a confined command's reach."""
    return _PROXY.sub(b"", content)


def has_sign_in(name: str, content: bytes) -> bool:
    """Whether the public part lacks more than the file's comments."""
    whole = _COMMENT.sub("", os.fsdecode(content).removeprefix("\ufeff"))
    return os.fsdecode(public_part(name, content)).split() != whole.split()
