"""Tokens and cost, by pane, task and bot, by day or by project."""

from pathlib import PurePath

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.core.events import Events
from sweepspace_tui.core.text import one_line
from sweepspace_tui.core.usage_words import LEGEND, UNKNOWN, cost_text, limit_text, tokens_text
from sweepspace_tui.plugins.usage.ledger import Grouping, Total, UsageChanged
from sweepspace_tui.plugins.usage.plugin import UsagePlugin
from sweepspace_tui.ui.kit.frames import framed, set_title
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import listen

ROWS_LISTED = 200
_TITLES: dict[Grouping, str] = {"who": "pane, task and bot", "day": "day", "project": "project"}
_TOKENS, _COST, _KIND, _WIDEST_NAME = 15, 12, 6, 50


class UsagePanel(Vertical):
    DEFAULT_CSS = """
    UsagePanel { text-wrap: nowrap; }
    UsagePanel > VerticalScroll { height: 1fr; scrollbar-size-vertical: 1; }
    """

    def __init__(self, usage: UsagePlugin, events: Events) -> None:
        super().__init__()
        framed(self)
        self._usage, self._events = usage, events
        self._by: Grouping = "who"
        self._heading, self._rows, self._limits = Static(classes="heading"), Static(), Static()

    def compose(self) -> ComposeResult:
        yield from (self._heading, VerticalScroll(self._rows), self._limits)

    def on_mount(self) -> None:
        listen(self, self._events, UsageChanged, lambda _: self._show(fresh=False))

    async def on_show(self) -> None:
        await self._show()

    async def on_resize(self) -> None:
        await self._show(fresh=False)

    async def on_click(self) -> None:
        await self.regroup()

    async def regroup(self) -> None:
        order = list(_TITLES)
        self._by = order[(order.index(self._by) + 1) % len(order)]
        await self._show()

    async def _show(self, *, fresh: bool = True) -> None:
        by = self._by
        totals = await self._usage.totals(by, collect=fresh)
        room = min(max(self.size.width - _TOKENS - _COST - _KIND - 1, 8), _WIDEST_NAME)
        self._heading.update(_line(by.title(), "", "Tokens", "Cost", room))
        rows = [_row(it, by, room) for it in totals[:ROWS_LISTED]]
        self._rows.update(Content("\n").join(rows or [Content.styled("Nothing yet", MUTED)]))
        limits = [limit_text(**vars(it)) for it in await self._usage.ledger.limits()]
        self._limits.update(Content("\n".join(map(one_line, limits))))
        self._limits.display = bool(limits)
        is_marked = any(it.estimated or it.cost_partial or it.tokens_partial for it in totals)
        set_title(self, f"Usage by {_TITLES[by]}", LEGEND if is_marked else "")


def _row(total: Total, by: Grouping, room: int) -> Content:
    return _line(
        PurePath(total.name).name if by == "project" else total.name,
        total.kind,
        tokens_text(total.tokens, total.tokens_partial),
        cost_text(total.cost, total.estimated, total.cost_partial),
        room,
    )


def _line(name: str, kind: str, tokens: str, cost: str, room: int) -> Content:
    return Content.assemble(
        Content(one_line(name)).truncate(room, ellipsis=True, pad=True),
        (kind.rjust(_KIND), MUTED),
        (tokens.rjust(_TOKENS), MUTED if tokens == UNKNOWN else ""),
        (cost.rjust(_COST), MUTED if cost == UNKNOWN else ""),
    )
