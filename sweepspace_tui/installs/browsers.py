"""The browser for bots: one that is installed, else Playwright's own, fetched when needed."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.chromium import find_chromium
from sweepspace_tui.system.network import node_certificates
from sweepspace_tui.system.paths import tools_dir
from sweepspace_tui.system.processes import spawn

COMMAND = "browser"
TITLE = "Chromium"
_PROGRAMS = ("*/chrome", "*/chrome.exe", "*/*.app/Contents/MacOS/*")


def find() -> tuple[str, Path] | None:
    """Its name and its program. Reads the disk."""
    fetched = (
        (TITLE, program)
        for done in _folder().glob("chromium-*/INSTALLATION_COMPLETE")
        for pattern in _PROGRAMS
        for program in done.parent.glob(pattern)
    )
    return find_chromium() or next(fetched, None)


async def fetch(report: Callable[[int, int | None], None]) -> None:
    argv = [sys.executable, "-m", "playwright", "install", "chromium", "--no-shell"]
    env = {
        **os.environ,
        **node_certificates(os.environ),
        "PLAYWRIGHT_BROWSERS_PATH": str(_folder()),
    }
    said = []
    # Away from the project, which could hold a module of that name.
    async with spawn(argv, cwd=tools_dir(), env=env, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        async for raw in process.stdout:
            line = raw.decode(errors="replace").strip()
            if far := re.search(r"(\d+)% of ([\d.]+) MiB", line):
                size = float(far[2]) * 2**20
                report(int(size * int(far[1]) / 100), int(size))
            elif line.startswith("Error"):
                said.append(line)
        if await process.wait():
            raise UserError(
                f"{said[0] if said else 'The download failed'}. Check the connection, or install "
                "Edge, Chrome or Chromium yourself."
            )


def _folder() -> Path:
    from importlib.metadata import version  # Slow to import.

    return tools_dir() / f"playwright@{version('playwright')}"
