"""Searches everything as the user types, and goes to the hit. Call it inside a `@flow`."""

from collections.abc import Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING

from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.api import places
from sweepspace_tui.api.search import MAX_WANTED, Search, SearchHit
from sweepspace_tui.core.summary import Waiting
from sweepspace_tui.core.text import visible
from sweepspace_tui.terminal.history import pattern_for
from sweepspace_tui.ui.kit.dialog import Dialog, show
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from sweepspace_tui.ui.panes.copy_keys import PaneGridWithCopyKeys
from sweepspace_tui.workspace import Workspace

if TYPE_CHECKING:
    from textual.app import ComposeResult

    from sweepspace_tui.ui.frame.screen import MainScreen

_SHORTEST = 2
# An agent's words are found twice: on its screen, and in its conversation.
_WHERE = {"pane": ", in a message"}


class _SearchPicker(Picker[SearchHit]):
    def __init__(self, search: Search) -> None:
        super().__init__("Search all panes and conversations", placeholder="Text to find")
        self._search = search
        self.input.max_length = MAX_WANTED
        self.wanted = ""

    async def matches(self, typed: str) -> Sequence[PickerItem[SearchHit]]:
        self.wanted = typed
        enough = len(typed.strip()) >= _SHORTEST
        self._nothing.update("Nothing matches." if enough else "Case counts if you type a capital.")
        hits = await self._search.find(typed) if enough else []
        return [PickerItem(hit, hit.who + _WHERE.get(hit.kind, ""), hit.text) for hit in hits]


class _Message(Dialog[None]):
    """The message that holds a hit, scrolled to its first match."""

    DEFAULT_CSS = "_Message > #box { width: 100; }"

    def __init__(self, hit: SearchHit, wanted: str) -> None:
        super().__init__(hit.who)
        text, pattern = visible(hit.context).strip(), pattern_for(wanted)
        found = pattern.search(text)
        line = text.rfind("\n", 0, found.start() if found else 0) + 1
        self._before = Static(Content(text[: max(line - 1, 0)]))
        self._before.display = bool(line)
        self._rest = Static(Content(text[line:]).highlight_regex(pattern, style="bold reverse"))

    def body(self) -> "ComposeResult":
        yield VerticalScroll(self._before, self._rest, classes="grows")

    def on_resize(self) -> None:
        self.call_after_refresh(self._rest.scroll_visible, animate=False, top=True)


async def search_everything(screen: "MainScreen", workspace: Workspace) -> None:
    async with aclosing(Search(await workspace.services())) as search:
        hit = await show(screen, picker := _SearchPicker(search))
    if not hit:
        return
    about = "pane" if hit.kind == "scrollback" else hit.kind
    await screen.action_show_view(await places.select(workspace, Waiting(hit.id, about=about)))
    if hit.kind != "scrollback":
        await show(screen, _Message(hit, picker.wanted))
    elif workspace.panes.tab_set.focus == hit.id:
        grid = screen.query_one(PaneGridWithCopyKeys)
        # The pane may get a new size as its tab comes to the front.
        grid.call_after_refresh(grid.show_match, picker.wanted, hit.number)
