"""The user's own web browser. The client opens it, as what the host starts ends with the host."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

ARGUMENTS_ARE_PUBLIC = sys.platform != "win32"
"""Whether other users can read the address that a browser is started with."""


def is_at_hand(client: Mapping[str, str]) -> bool:
    """Whether a browser opened on this machine would appear in front of the user."""
    has_desktop = sys.platform in ("win32", "darwin") or bool(
        client.get("DISPLAY") or client.get("WAYLAND_DISPLAY")
    )
    return has_desktop and "SSH_CONNECTION" not in client


def mark_as_downloaded(file: Path) -> None:
    """Has Windows warn before it runs the file, and Office open it protected, as a browser does."""
    if sys.platform == "win32":
        # Only NTFS has such streams.
        with contextlib.suppress(OSError):
            Path(f"{file}:Zone.Identifier").write_bytes(b"[ZoneTransfer]\r\nZoneId=3\r\n")


def browse(address: str) -> None:
    """Returns at once. A failure is silent, so show the user the address too."""
    threading.Thread(target=_open, args=(address,), daemon=True).start()


def _open(address: str) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.startfile(address)
        else:
            # Not `webbrowser`, which lets the browser write over the window.
            opener, nowhere = "open" if sys.platform == "darwin" else "xdg-open", subprocess.DEVNULL
            subprocess.run(
                [opener, address],
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                start_new_session=True,
                check=False,
            )
