"""Gives a bot or crew role the rules of a subfolder when it first touches a file there."""

import asyncio
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sweepspace_tui.context import briefing, folder_rules
from sweepspace_tui.context.rules_file import Part
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.system.paths import real

NOTE_CHARACTERS = 8000
"""Claude Code cuts what a hook adds to a result at 10,000."""
_WORDS_TRIED = 100
_WORD = re.compile(r""""([^"]+)"|'([^']+)'|([^\s"';|&<>()=]+)""")


class RunRules:
    """The text always comes from the user's checkout at `root`, though the run works in `folder`.

    `given` are the rules in the system prompt. `log` lists those that the conversation got later.
    """

    def __init__(
        self, root: Path, folder: Path, given: Sequence[Part], log: Path, *, personal: bool
    ) -> None:
        self._root, self._folder, self._log, self._personal = root, folder, log, personal
        self._given = set(map(_digest, given))
        self._looked_at: set[PurePosixPath] = set()
        self._reported: set[str] = set()
        self._lock = asyncio.Lock()

    async def after(self, actions: Sequence[Action], report: Callable[[str], None]) -> str:
        """Returns what to add to the tool's result. `report` is told of files that are left out."""
        async with self._lock:
            text, problems = await asyncio.to_thread(self._new_rules, actions)
        for problem in sorted(problems - self._reported):
            self._reported.add(problem)
            report(problem)
        return text

    def _new_rules(self, actions: Sequence[Action]) -> tuple[str, set[str]]:
        names = {name for action in actions for name in self._touched(action)} - self._looked_at
        if not names:
            return "", set()
        self._looked_at |= names
        parts, problems = folder_rules.for_files(self._root, names, personal=self._personal)
        with suppress(FileNotFoundError):
            self._given.update(self._log.read_text("ascii").split())
        new = {digest: part for part in parts if (digest := _digest(part)) not in self._given}
        if new:
            with self._log.open("a", encoding="ascii") as log:
                log.writelines(f"{digest}\n" for digest in new)
        return briefing.of_file_rules(list(new.values()), NOTE_CHARACTERS), set(map(str, problems))

    def _touched(self, action: Action) -> Iterator[PurePosixPath]:
        if action.intent is Intent.FILE:
            words = [action.text]
        elif action.intent is Intent.SHELL:
            words = [".", *map("".join, _WORD.findall(action.text)[:_WORDS_TRIED])]
        else:
            return
        folder = real(self._folder)
        for word in words:
            path = Path(os.path.normpath(folder / (action.cwd or "") / word))
            if folder in path.parents and (action.intent is Intent.FILE or os.path.lexists(path)):
                yield PurePosixPath(path.relative_to(folder).as_posix())


def _digest(part: Part) -> str:
    return hashlib.sha256(part.text.encode()).hexdigest()
