"""Works out which agent's command changed a file, where several agents and the user share a folder.

The folder is compared before and after each command. No system says which process wrote a file,
so a change is a command's only if the command names the file, or was brief and ran alone.
"""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sweepspace_tui.git.command import Git
from sweepspace_tui.git.staging import is_litter
from sweepspace_tui.plugins.undo.edits import EditLog, FileEdit
from sweepspace_tui.plugins.undo.snapshots import (
    ProjectSnapshot,
    folder_among,
    folders_above,
    path_of,
    stamp_of,
    status_of,
)
from sweepspace_tui.plugins.undo.store import MAX_TEXT_BYTES, ContentStore, FileVersion, link_key

BRIEF_SECONDS = 1.0
"""A save by hand seldom falls within a command this short."""
MOST_COMPARED = 5000
_CLOCK_SLACK = 0.3

_STATUS = (
    "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "-uall", "--no-renames",
    "--ignore-submodules=all",
)  # fmt: skip
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}

_Reading = tuple[FileVersion | None, str]


@dataclass(eq=False)
class WatchedCommand:
    log: EditLog
    text: str
    """Empty for the whole turn of an agent that does not report its calls."""
    writes: set[str]
    started: float = field(default_factory=time.time)
    ended: float | None = None
    waited: bool = False
    """It was announced, and started only once its user had agreed."""
    unprepared: bool = False
    """It started before the folder had been compared."""

    def ran_at(self, at: float | None) -> bool:
        if at is None:
            return True
        is_early = self.waited and at < self.started - _CLOCK_SLACK
        return not is_early and at <= (self.ended or at) + _CLOCK_SLACK

    def names(self, edit: FileEdit) -> bool:
        """In a folder that was there, only a deletion counts: `mkdir -p src` explains no edit."""
        if self.unprepared:
            return edit.path in self.writes
        if edit.path in self.writes or folder_among(edit.path, self.writes):
            return True
        return not edit.new and any(it[:-1] in self.writes for it in folders_above(edit.path))

    @property
    def was_brief(self) -> bool:
        if self.ended is None or self.unprepared:
            return False
        return self.ended - self.started <= BRIEF_SECONDS


class CommandWatch:
    """Shared by all the turns under way in one folder."""

    def __init__(self, root: Path, store: ContentStore) -> None:
        self.base: ProjectSnapshot | None = None
        """Their earliest snapshot. Until it is set, only files that a command names are read."""
        self._uncommitted: set[str] = set()
        self.being_edited = Counter[str]()
        self._root, self._store = root, store
        self._seen: dict[str, _Reading] = {}
        """Each file that has been read since, with its stamp."""
        self._commit: str | None = None
        self._running: list[WatchedCommand] = []
        self._lock = asyncio.Lock()

    def saw(self, edit: FileEdit) -> None:
        """An edit tool has made this change, so no command has."""
        self._seen[edit.path] = edit.new, ""

    async def before_base(self) -> None:
        """Git will no longer list a file of the base that is committed or reverted after this."""
        if not self.base:
            self._uncommitted |= await self._listed_by_git()

    async def started(self, command: WatchedCommand) -> None:
        async with self._lock:
            command.unprepared |= not self.base
            await self._compare(command.writes)
            command.started = time.time()
            self._running.append(command)

    def approved(self, log: EditLog) -> None:
        """The turn's commands have been waiting for their user, and start only now."""
        for command in self._running:
            if command.log is log and command.text:
                command.started, command.waited = time.time(), True

    async def settle(self, log: EditLog) -> None:
        """Ends the commands whose end was never reported. They may have been refused."""
        if unreported := [it for it in self._running if it.log is log and not it.ended]:
            for command in unreported:
                command.writes = set()
            await self.ended(unreported)

    async def ended(self, commands: list[WatchedCommand]) -> None:
        async with self._lock:
            try:
                await self._compare(())
            finally:
                self._running = [it for it in self._running if it not in commands]

    async def _compare(self, also: Iterable[str]) -> None:
        """Gives what has changed since the last call to the commands that have run since."""
        named = {*also, *(path for it in self._running for path in it.writes)}
        paths, base = {it for it in named if not it.endswith("/")}, self.base
        if base:
            listed = await self._listed_by_git() | self._uncommitted
            paths |= {it for it in listed if not base.leaves_out(it)}
        earlier = dict(self._seen)
        changed, now = await asyncio.to_thread(self._read, paths, earlier, base)
        # An edit tool may have written a file meanwhile.
        now = {path: it for path, it in now.items() if self._seen.get(path) is earlier.get(path)}
        self._seen |= now
        found: dict[EditLog, list[FileEdit]] = {}
        for edit, at in changed:
            if edit.path not in now:
                continue
            running = [it for it in self._running if it.ran_at(at)]
            naming = [it for it in running if it.names(edit)]
            logs = {it.log for it in naming or running}
            is_theirs = len(logs) == 1 and (naming or all(it.was_brief for it in running))
            for log in logs:
                found.setdefault(log, []).append(edit.by("command" if is_theirs else "unsure"))
        for log, edits in found.items():
            await log.add(edits)

    async def _listed_by_git(self) -> set[str]:
        """The files that may have changed. Git finds them much faster than a snapshot would."""
        if not await asyncio.to_thread(os.path.lexists, self._root / ".git"):
            return set()
        git, paths, earlier = Git(self._root), set(), self._commit
        for entry in await git.fields(*_STATUS, ok=(0, 128)):
            if entry.startswith("# branch.oid "):
                self._commit = entry.rpartition(" ")[2]
            elif before := _FIELDS_BEFORE_PATH.get(entry[0]):
                paths.add(entry.split(" ", before)[before])
        if earlier and self._commit and earlier != self._commit:
            listing = ("diff-tree", "-r", "-z", "--name-only", earlier, self._commit)
            paths.update(await git.fields(*listing, ok=(0, 128)))
        return paths

    def _read(
        self, paths: Collection[str], seen: dict[str, _Reading], first: ProjectSnapshot | None
    ) -> tuple[list[tuple[FileEdit, float | None]], dict[str, _Reading]]:
        """Returns the changes, each with its time, and the files as they are now. Blocks."""
        base, changed = first or ProjectSnapshot(), []
        now: dict[str, _Reading] = {}
        names = [it for it in {*paths, *seen} if not folder_among(it, base.generated)]
        names = [it for it in names if not (it.endswith("/") or is_litter(it))]
        for name in names if len(names) <= MOST_COMPARED else ():
            old, stamp = seen.get(name) or (base.versions.get(name), base.stamps.get(name, ""))
            try:
                status = status_of(self._root, name)
                if status and old and (stamp == stamp_of(status) or old.key == link_key(status)):
                    now[name] = old, stamp
                    continue
                copy = bool(status and status.st_size <= MAX_TEXT_BYTES)
                new = status and self._store.save(str(path_of(self._root, name)), status, copy=copy)
            except OSError:
                continue
            # A folder counts only where it takes the place of a file.
            is_folder = any(it and it.is_folder for it in (old, new))
            was_file = (was := base.versions.get(name)) and not was.is_folder
            if self.being_edited[name] or (is_folder and not was_file):
                continue
            now[name] = new, stamp_of(status, if_settled=True) if status else ""
            if name not in seen and (not first or first.leaves_out(name)):
                continue
            # What is held only as a link is restored whole, from the turn's snapshot.
            if old != new and not any(it and it.is_hard_link for it in (old, new)):
                # On Windows, `st_ctime` is when the file was made.
                at = status.st_ctime if status and os.name != "nt" else None
                changed.append((FileEdit(name, old, new), at))
        return changed, now
