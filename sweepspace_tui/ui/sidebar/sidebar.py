"""The sidebar beside the views, and the same list over them when it has the keyboard."""

import sys
from typing import Literal

from textual import events
from textual.app import ComposeResult

from sweepspace_tui.api.overview import AllProjects
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog
from sweepspace_tui.ui.kit.frames import framed, set_title
from sweepspace_tui.ui.sidebar.entries import Entry
from sweepspace_tui.ui.sidebar.project_list import ProjectList

NARROWEST_WINDOW = 100
"""In a narrower one there is only the overlay."""
_ROOMY_WINDOW = 120
_FOLDED = "sidebar.folded"


class Sidebar(ProjectList):
    """Until the user folds or unfolds it, it shows when there is another project to see."""

    DEFAULT_CSS = """
    Sidebar { dock: left; width: 36; display: none; }
    Sidebar.-folded { width: 5; scrollbar-size-vertical: 0; }
    """

    def __init__(self, overview: AllProjects) -> None:
        super().__init__(overview)
        self._choice: object = None
        framed(self, "Projects")

    async def on_mount(self) -> None:  # type: ignore[override]
        self._choice = await self.overview.monitor.workspace.preferences.get(_FOLDED)
        self.update()

    async def fold_or_unfold(self) -> None:
        self._choice = bool(self.display) and not self.folded
        self.update()
        await self.overview.monitor.workspace.preferences.set(_FOLDED, self._choice)

    def update(self) -> None:
        width, chosen = self.app.size.width, self._choice is not None
        others = any(it.running or it.waiting or it.problem for it in self.overview.projects[1:])
        self.display = width >= NARROWEST_WINDOW and (chosen or others)
        folded = bool(self._choice) if chosen else width < _ROOMY_WINDOW
        if folded != self.folded:
            self.folded = folded
            self.set_class(folded, "-folded")
            set_title(self, "" if folded else "Projects")
        super().update()


class ProjectsOverlay(Dialog[Entry | Literal["fold", "folder"]]):
    KEYS = [
        Command("enter", "Go there", "go", "Go"),
        Command("up k", "Previous", "move(-1)"),
        Command("down j", "Next", "move(1)"),
        Command("pageup", "Previous page", "move(-10)"),
        Command("pagedown", "Next page", "move(10)"),
        Command("home", "First", f"move(-{sys.maxsize})"),
        Command("end", "Last", f"move({sys.maxsize})"),
        Command("f", "Fold or unfold the sidebar", "fold", "Fold"),
        Command("o", "Open a folder", "folder", "Open"),
        Command("escape O", "Close", "cancel", "Close", name="close"),
    ]
    DEFAULT_CSS = """
    ProjectsOverlay { align: left top; }
    ProjectsOverlay > #box {
        width: 46; height: 1fr; max-height: 100%; margin: 1 0; padding: 0 1;
    }
    ProjectsOverlay ProjectList { background: $surface; }
    """

    def __init__(self, overview: AllProjects) -> None:
        super().__init__("Projects")
        self._list = ProjectList(overview, with_cursor=True)

    def body(self) -> ComposeResult:
        yield self._list

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "fold" or self.app.size.width >= NARROWEST_WINDOW

    def on_project_list_chosen(self, event: ProjectList.Chosen) -> None:
        event.stop()
        self.answer(event.entry)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.answer(None)

    def action_move(self, steps: int) -> None:
        self._list.move(steps)

    def action_go(self) -> None:
        self._list.update()
        self.answer(self._list.cursor)

    def action_fold(self) -> None:
        self.answer("fold")

    def action_folder(self) -> None:
        self.answer("folder")
