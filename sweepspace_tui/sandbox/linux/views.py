"""Mounts what commands see once, and again only when something in it has changed.

Bubblewrap takes about 0.4 ms for each of some fifty mounts. So it makes them in a mount namespace
of their own, a view, and each command's bubblewrap starts there and copies them all at once.
"""

import asyncio
import os
import re
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.sandbox.linux.bubblewrap import READ_ONLY_SYSTEM
from sweepspace_tui.sandbox.linux.mounts import MountKind, Mounts
from sweepspace_tui.sandbox.linux.running import RunningCommand
from sweepspace_tui.system import processes

AS_IN_THE_VIEW = ("--dev-bind", "/", "/", "--proc", "/proc")
"""The mounts of a command that starts in a view. It keeps their flags, such as read-only."""

# The command's bubblewrap writes its user map in /proc, and then covers that with its own.
_BASE = ("--unshare-user", "--cap-drop", "ALL", *READ_ONLY_SYSTEM, "--bind", "/proc", "/proc")
_WAIT = ("--chdir", "/", "/bin/sh", "-c", "echo $$; read -r _")
_PATIENCE_SECONDS = 30


class View:
    """Held by descriptors, with no process in it. All of it blocks."""

    def __init__(self, pid: int, mounts: Mounts, recipe: object) -> None:
        self.commands: list[RunningCommand] = []
        """Those that were given it."""
        self.has_overlays = any(it.kind is MountKind.OVERLAY for _, it in mounts.items())
        self._recipe = recipe
        self._scratch = [path for path, it in mounts.items() if it.kind is MountKind.SCRATCH]
        with ExitStack() as closing:
            self._table = closing.enter_context(open(f"/proc/{pid}/mountinfo", "rb", buffering=0))
            namespace, self._root = (
                _opened(closing, f"/proc/{pid}/{name}") for name in ("ns/mnt", "root")
            )
            self._found = self._look()
            # If its command is cancelled now, nobody gets it who could close it.
            self.close = weakref.finalize(self, closing.pop_all().close)
        self.enter = f"--mount=/proc/{os.getpid()}/fd/{namespace}"
        """For nsenter."""
        # A path that was replaced while the mounts were made has lost its mount.
        mounted = {_unescaped(line.split(b" ")[4]) for line in self._found[0].split(b"\n")[:-1]}
        self._is_whole = all(
            bytes(path) in mounted or not os.path.exists(path) for path, _ in mounts.items()
        )

    def fits(self, recipe: object) -> bool:
        """Whether a new view from this recipe would show the same."""
        with suppress(OSError):
            return self._is_whole and recipe == self._recipe and self._look() == self._found
        return False

    def _look(self) -> tuple[bytes, list[set[str]]]:
        """The table changes when either end of a mount is deleted, replaced or moved."""
        self._table.seek(0)
        left = [set(os.listdir(f"/proc/self/fd/{self._root}{path}")) for path in self._scratch]
        return self._table.readall(), left


class Views:
    """Those of one sandbox. For one task at a time."""

    def __init__(self, bubblewrap: Sequence[str]) -> None:
        """`bubblewrap` starts it in the user namespace from which commands enter a view."""
        self.latest: View | None = None
        self._bubblewrap = bubblewrap
        self._earlier: list[View] = []

    async def of(self, mounts: Mounts, needs: Needs) -> View:
        def look() -> tuple[object, bool]:
            recipe = _recipe(mounts, needs)
            return recipe, bool(self.latest and self.latest.fits(recipe))

        recipe, fits = await asyncio.to_thread(look)
        if not (self.latest and fits):
            self.retire()
            self.latest = await self._make(mounts, recipe)
        return self.latest

    def retire(self) -> None:
        """No further command gets the latest view."""
        self._earlier += filter(None, [self.latest])
        self.latest = None

    async def close_unused(self) -> None:
        """Unmounting waits for the kernel, so no command does it."""
        for view in self._earlier.copy():
            if all(each.has_finished for each in view.commands):
                self._earlier.remove(view)
                await asyncio.to_thread(view.close)

    def close(self) -> None:
        """Blocks."""
        for view in filter(None, [*self._earlier, self.latest]):
            view.close()

    async def _make(self, mounts: Mounts, recipe: object) -> View:
        argv = [*self._bubblewrap, *_BASE, *await asyncio.to_thread(mounts.arguments), *_WAIT]
        async with (
            processes.spawn(argv, cwd=Path("/"), env={}, leaves_nothing=True) as process,
            asyncio.timeout(_PATIENCE_SECONDS),
        ):
            assert process.stdout
            pid = await process.stdout.readline()
            view = await asyncio.to_thread(View, int(pid), mounts, recipe) if pid else None
            errors = (await process.communicate(b"\n"))[1].decode(errors="replace")
        if not view:
            raise UserError(f"The command's files cannot be mounted: {one_line(errors)}")
        return view


def _recipe(mounts: Mounts, needs: Needs) -> object:
    """All that a view is made from. A command that is given keys shares none with others."""
    paths = (
        each for path, it in mounts.items() for each in (path, it.stand_in, *it.layers) if each
    )
    machine = Path("/proc/self/mountinfo").read_bytes()
    return mounts.saved(), list(map(_identity, paths)), machine, needs.credentials, needs.variables


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        found = os.stat(path)
        return found.st_dev, found.st_ino
    return None


def _opened(closing: ExitStack, path: str) -> int:
    closing.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
    return descriptor


def _unescaped(path: bytes) -> bytes:
    return re.sub(rb"\\([0-7]{3})", lambda found: bytes([int(found[1], 8)]), path)
