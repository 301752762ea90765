"""Open a folder: recent projects, or a path that is completed as it is typed."""

import asyncio
import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.system import subprojects
from sweepspace_tui.system.paths import find_project, is_too_broad, short_path
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.picker import Picker, PickerItem

MAX_LISTED = 300


class FolderPicker(Picker[Path]):
    KEYS = [
        Command("enter", "Open", "choose", "Open", priority=True),
        Command("tab", "Look inside", "look_inside", "Look inside", priority=True),
        Command("shift+tab", "Go up", "go_up", "Go up", priority=True),
    ]
    DEFAULT_CSS = """
    FolderPicker #why { color: $text-muted; margin-bottom: 1; }
    FolderPicker .grows { max-height: 45vh; }
    """

    def __init__(self, recent: Sequence[Path], start: Path, why: str = "") -> None:
        """With nothing typed it lists `recent`, then the folders in `start`."""
        super().__init__("Open a folder", placeholder="Type a name, or a path such as ~/code/")
        self._recent, self._start, self._why = recent, start, why

    def body(self) -> ComposeResult:
        if self._why:
            yield Static(Content(one_line(self._why)), id="why")
        yield from super().body()

    async def matches(self, typed: str) -> Sequence[PickerItem[Path]]:
        return await asyncio.to_thread(self._folders, typed.strip().strip('"'))

    def answer(self, value: Path | None) -> None:
        if value and is_too_broad(value):
            self._type_path(value)
            return
        root = value and find_project(value)
        if value and root:
            with contextlib.suppress(OSError):
                subprojects.record_opened(root, value)
        super().answer(root)

    async def action_look_inside(self) -> None:
        if choice := await self.highlighted():
            self._type_path(choice.value)

    def action_go_up(self) -> None:
        self._type_path(self._locate(self.input.value)[0].parent)

    def _type_path(self, folder: Path) -> None:
        self.input.value = visible(os.path.join(short_path(folder), ""))
        self.input.action_end()

    def _locate(self, typed: str) -> tuple[Path, str]:
        """The folder that `typed` is inside, and the start of a name in it."""
        head, name = os.path.split(os.path.expanduser(typed))
        return Path(os.path.normpath(self._start / head)), name.casefold()

    def _folders(self, typed: str) -> list[PickerItem[Path]]:
        parent, name = self._locate(typed)
        found: dict[Path, str] = {}
        if not os.path.dirname(os.path.expanduser(typed)):
            found |= {root: "recent" for root in self._recent if name in root.name.casefold()}
        elif not name and not is_too_broad(parent):
            found[parent] = "this folder"
        with contextlib.suppress(OSError, ValueError), os.scandir(parent) as entries:
            names = [
                entry.name
                for entry in entries
                if name in entry.name.casefold()
                and (name.startswith(".") or not entry.name.startswith("."))
                and os.path.isdir(entry)
            ]
            names.sort(key=lambda each: (not each.casefold().startswith(name), each.casefold()))
            for each in names[:MAX_LISTED]:
                found.setdefault(parent / each, "git" * os.path.exists(parent / each / ".git"))
        return [
            PickerItem(folder, folder.name, " · ".join(filter(None, (kind, short_path(folder)))))
            for folder, kind in found.items()
            if os.path.isdir(folder)
        ]
