"""Every action of some runs, with the rule that decided it."""

import asyncio
import time
from collections.abc import Iterable

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList, Static

from sweepspace_tui.core.actions import Do, Intent
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.policy.action_log import ActionLog, ActionLogged, LogEntry
from sweepspace_tui.ui.cards.request_view import RequestView, marked_lines
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.dialog import Dialog
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.text import unwrapped
from sweepspace_tui.ui.kit.work import listen
from sweepspace_tui.ui.transcript.items import tool_name

PAGE, NEXT_PAGE = 60, 200
"""How many of the latest actions are listed, and how many more when the user reaches an end."""
MOST_LISTED = 600
"""Past this many actions, those at the far end are let go."""
_NOTHING = "Nothing yet. Each action is listed here before it runs."
_ROWS = 2
_LONGEST_SUMMARY = 400


class _Actions(OptionList):
    class LatestWanted(Message):
        pass

    def action_last(self) -> None:
        super().action_last()
        self.post_message(self.LatestWanted())


class WhatItDid(HasCommands, Vertical):
    KEYS = [Command("enter", "Show the whole action", "open", "Details", priority=True)]
    DEFAULT_CSS = """
    WhatItDid > OptionList {
        height: 1fr; max-height: 100%; background: transparent;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    WhatItDid > Static { color: $text-muted; }
    """

    def __init__(self, log: ActionLog, events: Events, *, brief: bool = False) -> None:
        """`brief` leaves out when and who, so that a narrow list has room for the rule."""
        super().__init__()
        self._brief = brief
        self._actions = log
        self._events = events
        self._run_ids: frozenset[int] = frozenset()
        self._entries: dict[int, LogEntry] = {}
        self._has_earlier = self._has_later = False
        self._turn = asyncio.Lock()
        self._list = _Actions(compact=True)
        self._nothing = Static(_NOTHING)

    def compose(self) -> ComposeResult:
        yield from (self._nothing, self._list)

    def on_mount(self) -> None:
        listen(self, self._events, ActionLogged, self._logged)
        self.watch(self._list, "scroll_y", self._read_more, init=False)

    async def show(self, run_ids: Iterable[int]) -> None:
        """Lists the actions of these runs. Does nothing if they are shown already."""
        if (wanted := frozenset(run_ids)) != self._run_ids:
            self._run_ids = wanted
            self._nothing.update("Reading…")
            async with self._turn:
                await self._read_latest()
            self._nothing.update(_NOTHING)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.action_open()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()

    @on(_Actions.LatestWanted)
    async def _go_to_latest(self) -> None:
        async with self._turn:
            if self._has_later:
                await self._read_latest()
            elif self._entries:
                # The scroll to the end may just have read the last page.
                self._list.highlighted = len(self._entries) - 1

    def action_open(self) -> None:
        if self._list.highlighted is not None:
            self.app.push_screen(_Details(list(self._entries.values())[self._list.highlighted]))

    async def _logged(self, event: ActionLogged) -> None:
        if event.run_id not in self._run_ids:
            return
        async with self._turn:
            at_end = self._list.highlighted in (None, len(self._entries) - 1)
            at_end = at_end and not self._has_later
            follows = at_end and self._list.is_vertical_scroll_end
            if follows and len(self._entries) >= PAGE + NEXT_PAGE:
                await self._read_latest()
                return
            first = next(iter(self._entries), 0)
            since = max(event.entry_id, first)
            for entry in await self._actions.entries([event.run_id], since=since):
                if entry.id not in self._entries:
                    if self._has_later or len(self._entries) >= MOST_LISTED:
                        self._has_later = True
                        break
                    self._list.add_option(_row(entry, self._brief))
                elif self._entries[entry.id] != entry:
                    index = list(self._entries).index(entry.id)
                    self._list.replace_option_prompt_at_index(index, _row(entry, self._brief))
                self._entries[entry.id] = entry
            self._nothing.display = not self._entries
            if at_end and self._entries:
                self._list.highlighted = len(self._entries) - 1
            if self._has_later and self._list.is_vertical_scroll_end:
                # No scroll will come to ask for it.
                await self._read_later()

    async def _read_latest(self) -> None:
        count = max(PAGE, self.app.size.height)
        entries = await self._actions.latest(self._run_ids, count)
        self._has_earlier, self._has_later = len(entries) == count, False
        self._list_all(entries, len(entries) - 1)

    async def _read_more(self) -> None:
        async with self._turn:
            if not self._list.max_scroll_y:
                return
            if self._has_earlier and self._list.scroll_y <= 0:
                await self._read_earlier()
            elif self._has_later and self._list.is_vertical_scroll_end:
                await self._read_later()

    async def _read_earlier(self) -> None:
        shown = list(self._entries.values())
        earlier = await self._actions.latest(self._run_ids, NEXT_PAGE, before=shown[0])
        self._has_earlier = len(earlier) == NEXT_PAGE
        self._has_later |= len(earlier) + len(shown) > MOST_LISTED
        self._list_moved((earlier + shown)[:MOST_LISTED], len(earlier))

    async def _read_later(self) -> None:
        shown = list(self._entries.values())
        later = await self._actions.after(self._run_ids, NEXT_PAGE, shown[-1])
        self._has_later = len(later) == NEXT_PAGE
        entries = shown + [it for it in later if it.id not in self._entries]
        dropped = max(len(entries) - MOST_LISTED, 0)
        self._has_earlier |= bool(dropped)
        self._list_moved(entries[dropped:], -dropped)

    def _list_moved(self, entries: list[LogEntry], by: int) -> None:
        """Keeps the same actions on screen, which now stand `by` places further down."""
        top, highlighted = self._list.scroll_y, (self._list.highlighted or 0) + by
        self._list_all(entries, min(max(highlighted, 0), len(entries) - 1))
        self._list.scroll_to(y=top + by * _ROWS, animate=False, immediate=True)

    def _list_all(self, entries: list[LogEntry], highlighted: int) -> None:
        self._entries = {entry.id: entry for entry in entries}
        self._list.set_options(_row(entry, self._brief) for entry in entries)
        self._list.highlighted = highlighted if entries else None
        self._nothing.display = not entries


class _Details(Dialog[None]):
    KEYS = [Command("escape", "Close", "cancel", "Close")]
    DEFAULT_CSS = "_Details > #box { width: 100; }"

    def __init__(self, entry: LogEntry) -> None:
        super().__init__(f"{entry.who}, {time.strftime('%c', time.localtime(entry.at))}")
        self._entry = entry
        self._request = RequestView(marked_lines(entry.text))

    def body(self) -> ComposeResult:
        entry = self._entry
        verdict = f"{entry.outcome.capitalize()} · {one_line(entry.rule)}"
        yield Static(Content.styled(verdict, "bold"))
        yield self._request
        remarks = [entry.reason, entry.note and f"Your note: {entry.note}"]
        yield Static(Content(visible("\n".join(filter(None, remarks)))))

    def on_resize(self) -> None:
        box = self.query_one("#box")
        self.call_after_refresh(lambda: self._request.fit(box.size.width, self.size.height // 2))


def _row(entry: LogEntry, brief: bool) -> Content:
    if entry.allowed:
        mark, colour = "✓", "$success"
    else:
        mark, colour = (
            (Mark.NEEDS_YOU.symbol, "$accent")
            if entry.do is Do.ASK and not entry.choice
            else ("✗", "$error")
        )
    kind = entry.intent.value
    if entry.intent is Intent.FILE:
        kind = "write" if entry.write else "read"
    when = time.strftime("%H:%M", time.localtime(entry.at))
    lead = "" if brief else f"{when} {one_line(entry.who)} · "
    row = Content.assemble(
        (f"{mark} ", colour),
        (f"{one_line(tool_name(entry.tool)) or kind} ", "bold"),
        one_line(entry.text[:_LONGEST_SUMMARY]),
        (
            f"\n  {lead}{entry.outcome} · {one_line(entry.rule)}",
            "$text-muted",
        ),
    )
    return unwrapped(row)
