"""Microsoft's MXC, which confines commands on Windows. It needs one program of its npm package."""

import asyncio
import hashlib
import os
import sys
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.installs import packages
from sweepspace_tui.installs.runtimes import ARM
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system.paths import private_dir, tools_dir
from sweepspace_tui.system.private_folders import new_folder
from sweepspace_tui.system.removal import remove_if_possible

COMMAND, TITLE = "mxc", "MXC"
VERSION = "1.0.1"
PACKAGE = f"@microsoft/mxc-sdk@{VERSION}"
_SHA256 = {
    "x64": "090f5d1f7bb93104ab08dcd4e8034ef954aeefcdaf6658dde5f7dff4cfc12f3a",
    "arm64": "91aa4171e8809f33f19622c381116188eab7d8c8cffad231230a31b58146ee77",
}
"""Of `wxc-exec.exe` in that version."""
_OLDEST_BUILD = 26100


def program() -> Path:
    return tools_dir() / f"mxc-{VERSION}" / "wxc-exec.exe"


def may_work() -> bool:
    """Whether it is worth fetching. Only its probe shows that it works."""
    if sys.platform != "win32":
        return False
    return sys.getwindowsversion().build >= _OLDEST_BUILD


async def fetch(path: str) -> None:
    """Through npm, which knows the user's registry. `path` has Node.js. No script of it runs."""
    staging = await asyncio.to_thread(lambda: new_folder(private_dir(tools_dir()), ".mxc-"))
    try:
        archive = await packages.packed(PACKAGE, staging, path)
        await asyncio.to_thread(_take_program, archive)
    finally:
        await asyncio.shield(asyncio.to_thread(remove_if_possible, staging))


def _take_program(archive: Path) -> None:
    import tarfile

    processor = "arm64" if ARM else "x64"
    try:
        with tarfile.open(archive) as opened:
            file = opened.extractfile(f"package/bin/{processor}/wxc-exec.exe")
            content = file.read() if file else b""
    except (tarfile.TarError, KeyError, EOFError):
        content = b""
    if hashlib.sha256(content).hexdigest() != _SHA256[processor]:
        raise UserError(f"{PACKAGE} is not as it was published, so it was thrown away.")
    os.makedirs(program().parent, exist_ok=True)
    write_atomically(program(), content)
