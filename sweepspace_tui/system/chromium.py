"""Finds a browser of the Chromium family that is installed on this machine."""

import os
import shutil
import sys
from pathlib import Path

_WINDOWS = {
    "Edge": r"Microsoft\Edge\Application\msedge.exe",
    "Chrome": r"Google\Chrome\Application\chrome.exe",
    "Chromium": r"Chromium\Application\chrome.exe",
}
_MACOS = {"Edge": "Microsoft Edge", "Chrome": "Google Chrome", "Chromium": "Chromium"}
_LINUX = {
    "Edge": ("microsoft-edge", "microsoft-edge-stable"),
    "Chrome": ("google-chrome", "google-chrome-stable"),
    "Chromium": ("chromium", "chromium-browser"),
}


def find_chromium() -> tuple[str, Path] | None:
    """Its name and its program: Edge, else Chrome, else Chromium. Reads the disk."""
    return next((each for each in _candidates() if each[1].is_file()), None)


def can_sandbox() -> bool:
    """Whether Chromium can use its own sandbox, which it refuses as root."""
    if sys.platform == "win32":
        return True
    return os.geteuid() != 0


def _candidates() -> list[tuple[str, Path]]:
    if sys.platform == "win32":
        names = ("PROGRAMFILES(X86)", "PROGRAMFILES", "PROGRAMW6432", "LOCALAPPDATA")
        folders = [Path(folder) for name in names if (folder := os.environ.get(name))]
        return [(title, each / path) for title, path in _WINDOWS.items() for each in folders]
    if sys.platform == "darwin":
        return [
            (title, folder / f"Applications/{app}.app/Contents/MacOS/{app}")
            for title, app in _MACOS.items()
            for folder in (Path("/"), Path.home())
        ]
    found = [(title, shutil.which(each)) for title, names in _LINUX.items() for each in names]
    return [(title, Path(path)) for title, path in found if path and not _is_snap(Path(path))]


def _is_snap(program: Path) -> bool:
    """Whether it is, or only starts, a snap, which cannot reach a profile in a hidden folder."""
    with program.open("rb") as file:
        return program.resolve().name == "snap" or b"/snap/bin/" in file.read(4096)
