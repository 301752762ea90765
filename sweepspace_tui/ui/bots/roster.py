"""The list of bots, and of the documents that they share."""

from collections.abc import Mapping

from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from sweepspace_tui.core.text import one_line
from sweepspace_tui.ui.bots import words
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.work.bots.bots import Bots

DOCUMENT = "document:"
"""Starts the id of a document's row. A bot's row has its name."""


class Roster(OptionList):
    DEFAULT_CSS = """
    Roster, Roster:focus {
        width: 20%; min-width: 20; max-width: 34; height: 1fr; max-height: 100%;
        background: transparent; background-tint: transparent;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    """

    def __init__(self, bots: Bots) -> None:
        super().__init__(compact=True)
        self._bots = bots
        self._shown: object = None

    def show(self, documents: Mapping[str, int]) -> None:
        bots, place = self._bots, self._bots.view_state
        titles = {name: bot.title for name, bot in bots.library.bots.items()}
        titles = dict.fromkeys(bots.at_work, "") | titles
        rows = [
            (name, titles[name] or name, bots.status(name), len(bots.routines.unread(name)))
            for name in sorted(titles)
        ]
        ids = [*sorted(titles), *(DOCUMENT + name for name in documents)]
        if place.selected not in ids:
            place.selected = ids[0] if ids else ""
        if (shown := (rows, ids, place.selected)) == self._shown:
            return
        self._shown = shown
        options = [
            Option(
                Content.assemble(
                    " ",
                    (one_line(title), "bold"),
                    "\n ",
                    words.state(status),
                    Content.assemble("\n ", Mark.NEEDS_YOU.label(f"{unread} unread"))
                    if unread
                    else "",
                ),
                name,
            )
            for name, title, status, unread in rows
        ]
        if documents:
            options.append(Option(Content.styled("\n Team documents", MUTED), disabled=True))
            options += (
                Option(Content(f" {one_line(name)}"), DOCUMENT + name) for name in documents
            )
        with self.prevent(OptionList.OptionHighlighted):
            self.set_options(options)
            self.highlighted = self.get_option_index(place.selected) if ids else None

    def watch_highlighted(self, highlighted: int | None) -> None:
        super().watch_highlighted(highlighted)
        if highlighted is not None:
            self._bots.view_state.selected = self.get_option_at_index(highlighted).id or ""
