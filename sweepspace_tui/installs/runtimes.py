"""Git, Node.js and uv: where their makers publish them, and their checksums."""

import asyncio
import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.renaming import replace
from sweepspace_tui.installs.downloads import Archive, download, fetch_text, unpack
from sweepspace_tui.system.private_folders import new_folder
from sweepspace_tui.system.removal import remove_if_possible

if sys.platform == "win32":
    # `platform.machine()` would ask WMI, at every start.
    ARM = os.environ.get("PROCESSOR_ARCHITECTURE") == "ARM64"
else:
    ARM = os.uname().machine in ("arm64", "aarch64")
_NODE_BUILD = {"win32": "win-{}.zip", "darwin": "darwin-{}.tar.gz", "linux": "linux-{}.tar.gz"}
_UV_BUILD = {
    "win32": "uv-{}-pc-windows-msvc.zip",
    "darwin": "uv-{}-apple-darwin.tar.gz",
    "linux": "uv-{}-unknown-linux-musl.tar.gz",
}


@dataclass(frozen=True)
class Runtime:
    command: str
    title: str
    listing: str
    """The published page that names the archive and its SHA-256."""
    build: str | None
    """How this machine's archive's name ends. None if the makers publish none for it."""
    bin: str
    """The folder of the archive that holds the command."""
    why: str
    by_hand: str
    comes_with: str | None = None
    """A command that we need it for, and that some systems package apart."""


def _build(names: dict[str, str], intel: str, arm: str) -> str | None:
    name = names.get(sys.platform)
    return name and name.format(arm if ARM else intel)


_UV_ARCHIVE = _build(_UV_BUILD, "x86_64", "aarch64")
RUNTIMES = (
    Runtime(
        command="git",
        title="Git",
        listing="https://api.github.com/repos/git-for-windows/git/releases/latest",
        # PortableGit, not MinGit: agents run their commands in its bash.
        build=_build({"win32": "-{}.7z.exe"}, "64-bit", "arm64"),
        bin="cmd",
        why="The crew and an agent's own branch need it.",
        by_hand={
            "win32": "Install it with `winget install Git.Git`.",
            "darwin": "Install it with `xcode-select --install`.",
        }.get(sys.platform, "Install your system's `git` package, as in `sudo apt install git`."),
    ),
    Runtime(
        command="node",
        title="Node.js",
        listing="https://nodejs.org/dist/latest-v24.x/SHASUMS256.txt",
        build=_build(_NODE_BUILD, "x64", "arm64"),
        bin="." if sys.platform == "win32" else "bin",
        why="It is fetched when an install needs it.",
        by_hand="Install Node.js and npm with your system's package manager.",
        comes_with="npm",
    ),
    Runtime(
        command="uv",
        title="uv",
        listing=f"https://github.com/astral-sh/uv/releases/latest/download/{_UV_ARCHIVE}.sha256",
        build=_UV_ARCHIVE,
        bin=".",
        why="It is fetched when an install needs it.",
        by_hand="Install it with `pip install uv`.",
    ),
)


async def fetch(runtime: Runtime, tools: Path, report: Callable[[int, int | None], None]) -> None:
    """Makes `tools/<command>` in one rename, or changes nothing. The caller holds its lock."""
    assert runtime.build
    listed = _listed(runtime.listing, await fetch_text(runtime.listing))
    archive = next((each for each in listed if each.name.endswith(runtime.build)), None)
    if archive is None:
        raise UserError(
            f"{runtime.listing} has no checksum for a file that ends in {runtime.build}, so "
            "nothing was downloaded. If your network has a sign-in page, pass it and try again."
        )
    prefix = f".{runtime.command}-"
    staging = await asyncio.to_thread(new_folder, tools, prefix)
    try:
        await download(archive, staging / archive.name, report)
        unpacked = await unpack(staging / archive.name, staging / "new")
        if (tools / runtime.command).exists():
            await asyncio.to_thread(replace, tools / runtime.command, staging / "old")
        await asyncio.to_thread(replace, unpacked, tools / runtime.command)
    finally:
        await asyncio.shield(asyncio.to_thread(_remove, tools, f"{prefix}*"))


def _listed(url: str, text: str) -> list[Archive]:
    """Reads `sha256sum` lines, or a release as GitHub's API describes it."""
    try:
        return [
            Archive(asset["browser_download_url"], asset["digest"].removeprefix("sha256:"))
            for asset in json.loads(text)["assets"]
            if asset.get("digest")
        ]
    except (ValueError, KeyError):
        lines = re.findall(r"^([0-9a-fA-F]{64}) [ *]([\w.-]+)\s*$", text, re.MULTILINE)
        return [Archive(urljoin(url, name), sha256) for sha256, name in lines]


def _remove(tools: Path, pattern: str) -> None:
    """Removes the staging folders, including those that a killed host left behind."""
    for folder in tools.glob(pattern):
        remove_if_possible(folder)
