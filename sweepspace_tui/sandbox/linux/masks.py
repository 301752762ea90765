"""What a command sees in place of a secret file."""

from pathlib import Path

from sweepspace_tui.core.secrets import MAX_SECRET_BYTES
from sweepspace_tui.core.small_files import read_start
from sweepspace_tui.sandbox.linux.mounts import MountKind, Mounts
from sweepspace_tui.sandbox.public_settings import BY_NAME, public_part


def mask(mounts: Mounts, path: Path, *, tracked: bool = False) -> None:
    if not tracked:
        mounts.replace(path, _shown(path))
        return
    # Git takes a file of the same size, time and mode for the one that it knows.
    status = path.stat()
    content = _shown(path).ljust(status.st_size, b"\n")
    mounts.set(path, MountKind.READ, mounts.file_with(content, like=status))


def is_mask_of(path: Path, secret: Path) -> bool:
    """Whether `path` has the name of `secret`, and holds what commands see in its place."""
    content = start_of(path) if path.name == secret.name else None
    return content is not None and content.rstrip(b"\n") == _shown(secret).rstrip(b"\n")


def start_of(path: Path) -> bytes | None:
    """Enough of a file to judge it by. Some password managers put a pipe there, which is None."""
    return read_start(path, MAX_SECRET_BYTES + 1)


def _shown(path: Path) -> bytes:
    return public_part(path.name, start_of(path) or b"") if path.name in BY_NAME else b""
