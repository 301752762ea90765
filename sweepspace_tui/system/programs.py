"""Finds programs on a PATH, in a form that starts without a shell. All of it reads the disk."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

WINDOWS = sys.platform == "win32"
SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
_STARTABLE = (".com", ".exe", ".bat", ".cmd")
_BESIDE_SHIM = re.compile(r'(?:%dp0%|%~dp0)\\?([^"%\r\n]+)"')
_PASSES_ALL_ON = re.compile(r'"\s+%\*')


def find_program(name: str, path: str | None = None) -> list[str] | None:
    """The first words of a command line that runs `name`, or None if it is not there."""
    return next(find_programs(name, path), None)


def find_programs(
    name: str, path: str | None = None, *, windows: bool = WINDOWS
) -> Iterator[list[str]]:
    """Every match, in the order of the PATH."""
    path = os.environ.get("PATH", "") if path is None else path
    # A relative entry would find a cloned repository's own `claude`.
    folders = [Path(entry.strip('"')) for entry in path.split(os.pathsep)]
    files = [Path(name)] if os.path.isabs(name) else [f / name for f in folders if f.is_absolute()]
    for file in files:
        if not windows:
            if os.path.isfile(file) and os.access(file, os.X_OK):
                yield [str(file)]
        elif found := next(filter(os.path.isfile, _with_suffixes(file)), None):
            yield _through_shim(found, path)


def ask_git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    """Git's output, for code that runs outside the event loop. Empty if git does not answer."""
    import subprocess

    if not (git := find_program("git")):
        return ""
    try:
        done = subprocess.run(
            [*git, *arguments], cwd=folder, env=env, input=b"", capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip()


def script_command(script: str) -> list[str]:
    """Runs a line as makers publish it: for PowerShell on Windows, else for `sh`."""
    return ["powershell", "-NoProfile", "-Command", script] if WINDOWS else ["sh", "-c", script]


def launchers(
    folder: Path, name: str, argv: Sequence[str], *, windows: bool = WINDOWS
) -> dict[Path, bytes]:
    """The files that make `argv` the command `name` in `folder`. The first is for `sh`."""
    words = [Path(word).as_posix() for word in argv]
    files = {folder / name: os.fsencode(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')}
    if windows:
        # cmd.exe reads a batch file in the console's code page. Relative paths keep it ASCII.
        quoted = [
            f'"%~dp0\\{os.path.relpath(word, folder)}"'
            if Path(word).is_relative_to(folder.parent)
            else Path(word).stem
            for word in argv
        ]
        files[folder / f"{name}.cmd"] = f"@{' '.join(quoted)} %*\r\n".encode()
    return files


def _with_suffixes(file: Path) -> list[Path]:
    """The names that Windows can start. That excludes npm's script for Git Bash."""
    if file.suffix.lower() in _STARTABLE:
        return [file]
    suffixes = os.environ.get("PATHEXT", "").lower().split(";")
    startable = [suffix for suffix in suffixes if suffix in _STARTABLE] or _STARTABLE
    return [file.with_name(file.name + suffix) for suffix in startable]


def _through_shim(file: Path, path: str) -> list[str]:
    """What a `.cmd` shim runs. cmd.exe would cut arguments at a newline, and obey `%` and `&`."""
    if file.suffix.lower() not in (".cmd", ".bat"):
        return [str(file)]
    text = file.read_text(encoding="utf-8", errors="replace")
    # One that adds arguments of its own is somebody's script, not a shim.
    named = _BESIDE_SHIM.findall(text) if _PASSES_ALL_ON.search(text) else []
    beside = [os.path.normpath(file.parent / name.replace("\\", "/")) for name in named]
    present = list(filter(os.path.isfile, beside))
    nodes = [name for name in present if Path(name).name.lower() == "node.exe"]
    targets = [name for name in present if name not in nodes]
    if targets and targets[-1].lower().endswith(".exe"):
        return targets[-1:]
    node = nodes[:1] or next(find_programs("node.exe", path, windows=True), [])
    if targets and node and (targets[-1].endswith(SCRIPT_SUFFIXES) or "node.exe" in named):
        return [*node, targets[-1]]
    return [str(file)]
