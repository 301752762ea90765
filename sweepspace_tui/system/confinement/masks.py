"""What a command sees in place of a secret file."""

import os
import re
from pathlib import Path

from sweepspace_tui.system.confinement.environment import without_sign_ins
from sweepspace_tui.system.confinement.mounts import Mounts

_LARGEST_READ = 1024 * 1024
_TEST_FOLDERS = frozenset({"test", "tests", "testdata", "fixtures", "__tests__", "spec"})
_NPM_SIGN_IN = re.compile(r"(?im)^[^=\n]*(auth|password|token|key|cert)[^=\n]*=.*\n?")


def is_test_fixture(relative: Path) -> bool:
    """Only for a committed file. Its tests need it, and it is in every clone."""
    return not _TEST_FOLDERS.isdisjoint(relative.parts[:-1])


def mask(mounts: Mounts, path: Path, *, tracked: bool) -> bool:
    """Returns whether it is masked."""
    if path.suffix.lower() == ".pem":
        content = _start_of(path)
        if b"BEGIN CERTIFICATE" in content and b"PRIVATE KEY" not in content:
            return False
    shown = b""
    if path.name == ".npmrc":
        # Installs need the registry and the settings that stand beside the tokens.
        shown = os.fsencode(without_sign_ins(_NPM_SIGN_IN.sub("", os.fsdecode(_start_of(path)))))
    if not tracked:
        mounts.replace(path, shown)
        return True
    # Git takes a file of the same size, time and mode for the one that it knows.
    status = path.stat()
    stand_in = mounts.replace(path, shown.ljust(status.st_size, b"\n"))
    stand_in.chmod(status.st_mode)
    os.utime(stand_in, ns=(status.st_atime_ns, status.st_mtime_ns))
    return True


def _start_of(path: Path) -> bytes:
    # Reading a named pipe, which some password managers put there, would never return.
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(_LARGEST_READ)
