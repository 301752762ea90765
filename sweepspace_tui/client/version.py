"""A version that changes whenever the installed code does, as with an upgrade from git."""

import os

import sweepspace_tui
from sweepspace_tui.core.quick import read_bytes, suppress
from sweepspace_tui.system.folders import app_folder

_PACKAGE = os.path.dirname(sweepspace_tui.__file__)


def code_version() -> str:
    """Returns a version such as `0.1.0+3fa94c01b2d7`."""
    return f"{sweepspace_tui.__version__}+{_code_digest()}"


def _code_digest() -> str:
    """The files are read only when their times or sizes change."""
    files = _files(_PACKAGE)
    # The hash of numbers is the same in every process.
    stamp = f"{hash(tuple([(it.st_mtime_ns, it.st_size) for it in map(os.DirEntry.stat, files)]))}"
    stamp += ascii(_PACKAGE)
    with suppress(OSError, ValueError):
        cached_for, digest, _end = read_bytes(app_folder(), "hosts", "version").decode().split("\n")
        if cached_for == stamp:
            return digest
    from sweepspace_tui.system.paths import app_dir, private_dir

    contents = {it.path.removeprefix(_PACKAGE)[1:]: _digest(read_bytes(it)) for it in files}
    digest = _digest(repr(sorted(contents.items())))
    with suppress(OSError):
        (private_dir(app_dir() / "hosts") / "version").write_bytes(f"{stamp}\n{digest}\n".encode())
    return digest


def _files(folder: str) -> list[os.DirEntry[str]]:
    files = []
    for entry in os.scandir(folder):
        if entry.name[0] != "." and entry.name != "__pycache__":
            files += _files(entry.path) if entry.is_dir() else [entry]
    return files


def _digest(data: str | bytes) -> str:
    import hashlib

    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()[:12]
