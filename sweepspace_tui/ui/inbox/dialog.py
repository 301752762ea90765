"""The inbox. It gives the item that the user wants to go to."""

import time
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList

from sweepspace_tui.api.monitor import SummaryChanged
from sweepspace_tui.api.overview import AllProjects, OthersChanged
from sweepspace_tui.core.summary import Summary, Waiting, age
from sweepspace_tui.ui.inbox.cards import answer_card
from sweepspace_tui.ui.kit.commands import BoundCommand, Command
from sweepspace_tui.ui.kit.dialog import Dialog
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.text import MUTED, unwrapped
from sweepspace_tui.ui.kit.view import Empty
from sweepspace_tui.ui.kit.work import attempt, flow, listen

Item = tuple[Summary, Waiting]

MOST_LISTED = 200
_MARKS = {"blocked": Mark.FAILED, "paused": Mark.PAUSED, "ready": Mark.DONE, "finished": Mark.DONE}
_EMPTY = "Cards, questions, plans and finished work come here, from every project and machine."


class Inbox(Dialog[Item]):
    KEYS = [
        Command("enter", "Answer the card", "answer", "Answer", priority=True),
        Command("g", "Go there", "go", "Go there"),
        Command("x", "Dismiss", "dismiss_item", "Dismiss", name="dismiss"),
        Command("k", "Previous", "move(-1)"),
        Command("j", "Next", "move(1)"),
        Command("escape I", "Close", "cancel", "Close", name="close"),
    ]
    DEFAULT_CSS = """
    Inbox { align: center top; }
    Inbox > #box { width: 110; margin-top: 2; }
    Inbox OptionList { text-wrap: nowrap; text-overflow: ellipsis; background: transparent; }
    Inbox OptionList.grows { max-height: 65vh; }
    Inbox Empty { height: 5; border: none; }
    """

    def __init__(self, overview: AllProjects) -> None:
        super().__init__("Inbox")
        self._overview = overview
        self._items: list[Item] = []
        self._shown: list[Content] = []
        self._list = OptionList(compact=True, classes="grows")
        self._empty = Empty("Nothing waits for you", _EMPTY)

    def body(self) -> ComposeResult:
        yield from (self._list, self._empty)

    def on_mount(self) -> None:
        for kind in (SummaryChanged, OthersChanged):
            listen(self, self._overview.monitor.workspace.events, kind, lambda _: self._update())
        self._update()

    def hints(self) -> Sequence[BoundCommand]:
        hints = list(super().hints())
        if self._chosen and not self.check_action("answer", ()):
            others = [hint for hint in hints if hint.command.action != "go"]
            return [BoundCommand(self, Command("enter", "Go there", "go", "Go there")), *others]
        return hints

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not (chosen := self._chosen):
            return action == "cancel"
        summary, item = chosen
        here = self._overview.can_call(summary)
        is_card = item.about == "card"
        return {"answer": here and is_card, "dismiss_item": here and not is_card}.get(action, True)

    def on_option_list_option_highlighted(self) -> None:
        self.refresh_bindings()

    def on_option_list_option_selected(self) -> None:
        if self.check_action("answer", ()):
            self.action_answer()
        else:
            self.action_go()

    @flow
    async def action_answer(self) -> None:
        if self._chosen:
            await answer_card(self, self._overview, *self._chosen)

    def action_go(self) -> None:
        self.answer(self._chosen)

    @flow
    async def action_dismiss_item(self) -> None:
        if chosen := self._chosen:
            await attempt(self._overview.call(chosen[0], "inbox.dismiss", key=chosen[1].key))

    def action_move(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    @property
    def _chosen(self) -> Item | None:
        at = self._list.highlighted
        return self._items[at] if at is not None and at < len(self._items) else None

    def _update(self) -> None:
        before, at = self._chosen, self._list.highlighted or 0
        self._items = self._overview.inbox[:MOST_LISTED]
        self._list.display, self._empty.display = bool(self._items), not self._items
        if (shown := [_label(*item) for item in self._items]) != self._shown:
            self._shown = shown
            self._list.set_options(map(unwrapped, shown))
        # The cursor stays on its item, so that one which arrives cannot take the next key.
        keys = [(summary.place, item.key) for summary, item in self._items]
        if before and (key := (before[0].place, before[1].key)) in keys:
            at = keys.index(key)
        if self._items:
            self._list.highlighted = min(at, len(keys) - 1)
            self.set_focus(self._list)
        self.refresh_bindings()


def _label(summary: Summary, item: Waiting) -> Content:
    when = "stale" if summary.problem else age(time.time() - item.since)
    return Content.assemble(
        _MARKS.get(item.kind, Mark.NEEDS_YOU).label(),
        (f" {summary.name} ", "bold $secondary"),
        (f"{when}  ", MUTED),
        item.title,
        (f"\n  {item.detail}" * bool(item.detail), MUTED),
    )
