"""What a command sees in place of a secret file."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from sweepspace_tui.core.secrets import MAX_SECRET_BYTES
from sweepspace_tui.core.small_files import read_start
from sweepspace_tui.sandbox.linux.mounts import Mounts
from sweepspace_tui.system.environment import without_sign_ins

_NPM_SIGN_IN = re.compile(r"(?im)^[^=\n]*(auth|password|token|key|cert)[^=\n]*=.*\n?")
_MAVEN_PRIVATE = re.compile(r"(?s)<!--.*?-->|<(username|password)>.*?</\1>")
_MAVEN_ROUTES = re.compile(r"(?s)<(mirrors|proxies)>.*?</\1>")
_GRADLE_SETTING = re.compile(r"(?im)^(?!.*(pass|token|key|secret))org\.gradle\..*\n?")


def _maven_routes(text: str) -> str:
    routes = (found[0] for found in _MAVEN_ROUTES.finditer(_MAVEN_PRIVATE.sub("", text)))
    return f"<settings>{''.join(routes)}</settings>"


_PUBLIC_PART: dict[str, Callable[[str], str]] = {
    ".npmrc": lambda text: _NPM_SIGN_IN.sub("", text),
    "settings.xml": _maven_routes,
    "gradle.properties": lambda text: "".join(it[0] for it in _GRADLE_SETTING.finditer(text)),
}
"""Builds need the registries and settings that stand beside the tokens in these files."""


def mask(mounts: Mounts, path: Path, *, tracked: bool = False) -> None:
    if not tracked:
        mounts.replace(path, _shown(path))
        return
    # Git takes a file of the same size, time and mode for the one that it knows.
    status = path.stat()
    stand_in = mounts.replace(path, _shown(path).ljust(status.st_size, b"\n"))
    stand_in.chmod(status.st_mode)
    os.utime(stand_in, ns=(status.st_atime_ns, status.st_mtime_ns))


def is_mask_of(path: Path, secret: Path) -> bool:
    """Whether `path` has the name of `secret`, and holds what commands see in its place."""
    content = start_of(path) if path.name == secret.name else None
    return content is not None and content.rstrip(b"\n") == _shown(secret).rstrip(b"\n")


def start_of(path: Path) -> bytes | None:
    """Enough of a file to judge it by. Some password managers put a pipe there, which is None."""
    return read_start(path, MAX_SECRET_BYTES + 1)


def _shown(path: Path) -> bytes:
    if public_part := _PUBLIC_PART.get(path.name):
        return os.fsencode(without_sign_ins(public_part(os.fsdecode(start_of(path) or b""))))
    return b""
