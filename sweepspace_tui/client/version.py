"""A version that changes whenever the installed code does, as with an upgrade from git."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import sweepspace_tui
from sweepspace_tui.system.paths import app_dir, private_dir

_PACKAGE = os.path.dirname(sweepspace_tui.__file__)


def code_version() -> str:
    """Returns a version such as `0.1.0+3fa94c01b2d7`."""
    return f"{sweepspace_tui.__version__}+{_code_digest()}"


def _code_digest() -> str:
    """The files are read only when their times or sizes change."""
    files = list(_files(_PACKAGE))
    stats = [f"{it.path}{(stat := it.stat()).st_mtime_ns}{stat.st_size}" for it in files]
    stamp = str(zlib.crc32(os.fsencode("".join(stats))))
    cache = app_dir() / "hosts" / "version"
    with suppress(OSError, ValueError):
        cached_for, digest, _end = cache.read_text("utf-8").split("\n")
        if cached_for == stamp:
            return digest
    contents = {os.path.relpath(it, _PACKAGE): _digest(Path(it).read_bytes()) for it in files}
    digest = _digest(repr(sorted(contents.items())))
    with suppress(OSError):
        private_dir(cache.parent)
        cache.write_text(f"{stamp}\n{digest}\n", "utf-8")
    return digest


def _files(folder: str) -> Iterator[os.DirEntry[str]]:
    for entry in os.scandir(folder):
        if entry.name[0] != "." and entry.name != "__pycache__":
            if entry.is_dir():
                yield from _files(entry.path)
            else:
                yield entry


def _digest(data: str | bytes) -> str:
    import hashlib

    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()[:12]
