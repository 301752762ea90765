"""Tells an agent when another changes a definition that its claimed files use."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.team.chat import MOST_CHARACTERS, SWEEPSPACE

if TYPE_CHECKING:
    from sweepspace_tui.team.member import Member
    from sweepspace_tui.team.team import Team

MOST_BYTES = 1024 * 1024
MOST_DEFINITIONS = 20
_HOW = {"removed": "removed", "signature": "changed the signature of", "body": "changed"}


class DependencyAlerts:
    def __init__(self, team: "Team", code_map: CodeMap, background: Background) -> None:
        self._team, self._map, self._background = team, code_map, background
        self._before: dict[tuple[Member, Path], bytes] = {}
        # Or the look after one edit could drop the copy that the next edit counts on.
        self._reading = asyncio.Lock()

    async def expect(self, editor: "Member", paths: list[Path]) -> None:
        """Copies the files before an edit, to compare later. Files in a worktree are skipped."""
        async with self._reading:
            for path in paths:
                if path.is_relative_to(self._map.root) and (editor, path) not in self._before:
                    self._before[editor, path] = await asyncio.to_thread(
                        read_small_or_empty, path, MOST_BYTES
                    )

    def look(self, editor: "Member", finished: bool) -> None:
        """Compares the copies in the background, as the map may be building and the agent waits."""
        if paths := [path for each, path in self._before if each is editor]:
            self._background.start(self._look(editor, paths, finished), "Following a change")

    async def _look(self, editor: "Member", paths: list[Path], finished: bool) -> None:
        edits = []
        async with self._reading:
            for path in paths:
                after = await asyncio.to_thread(read_small_or_empty, path, MOST_BYTES)
                before = self._before.get((editor, path), after)
                if finished or before != after:
                    self._before.pop((editor, path), None)
                if before and before != after:
                    edits.append((self._team.relative(path), before, after))
        for edit in edits:
            await self._tell(editor, *edit)

    async def _tell(self, editor: "Member", path: str, before: bytes, after: bytes) -> None:
        claimed = {
            other: [self._team.relative(each) for each in self._team.claims.held_by(other)]
            for other in self._team.members
            if other is not editor and other.agent.folder == self._map.root
        }
        if not any(claimed.values()):
            return
        changes = await self._map.changed_definitions(path, before, after)
        changes = [change for change in changes if change.how in _HOW][:MOST_DEFINITIONS]
        for other, files in claimed.items():
            lines = [
                f"{editor.name} {_HOW[change.how]} {change.symbol} in {path}, used by {users[0]}."
                for change in changes
                if files and (users := await self._map.users(path, change.symbol, files))
            ]
            text = "\n".join(lines)[:MOST_CHARACTERS]
            if text and other in self._team.members:
                await self._team.send(SWEEPSPACE, text, other.name)
