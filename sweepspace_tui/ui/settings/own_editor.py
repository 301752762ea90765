"""Opens a file in the user's own editor, in a pane of its own."""

import asyncio
from pathlib import Path

from textual.widget import Widget

from sweepspace_tui.system.editors import users_editor
from sweepspace_tui.terminal.events import PaneChanged
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.ui.kit.file_editor import edit_file
from sweepspace_tui.ui.kit.work import attempt, listen
from sweepspace_tui.workspace import Workspace


class OwnEditor(Widget):
    """An invisible widget. When the editor exits with 0, it closes the pane and shows Settings."""

    DEFAULT_CSS = "OwnEditor { display: none; }"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._pane_ids: set[str] = set()

    def on_mount(self) -> None:
        listen(self, self._workspace.events, PaneChanged, lambda news: self._look(news.id))

    async def open(self, path: Path, example: str = "") -> None:
        """Call it inside a `@flow`. Where no editor is named, the window's own is used."""
        workspace = self._workspace
        editor = await asyncio.to_thread(lambda: users_editor(workspace.installs.path()))
        if editor is None:
            await edit_file(self, path, example)
            return
        launch = Launch([*editor, str(path)], workspace.root, title=path.name)
        pane = await attempt(workspace.panes.open(launch, split="tab"))
        await self.screen.run_action("show_view('Agents')")
        self._pane_ids.add(pane.id)
        await self._look(pane.id)

    async def _look(self, pane_id: str) -> None:
        panes = self._workspace.panes
        if pane_id not in self._pane_ids or panes.was_closed(pane_id):
            return
        if (pane := panes.get(pane_id)).exit_code == 0:
            self._pane_ids.remove(pane_id)
            watched = self._workspace.view == "Agents" and panes.focused is pane
            panes.dismiss(pane_id)
            if watched:
                await self.screen.run_action("show_view('Settings')")
