"""What the agents have used, what the map has saved them, and each agent's switch."""

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from sweepspace_tui.codemap.savings import (
    BASELINE,
    Savings,
    SavingsChanged,
    Tally,
    total,
    totals_by,
)
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.text import count, one_line
from sweepspace_tui.plugins.usage.plugin import UsagePlugin
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.ui.kit.commands import Command, with_keys
from sweepspace_tui.ui.kit.frames import framed
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.kit.work import attempt, flow, listen
from sweepspace_tui.ui.savings.chart import Chart, short
from sweepspace_tui.ui.savings.usage import UsagePanel

_NAME = 12


def _row(name: str, cells: Sequence[str]) -> Content:
    label = Content(one_line(name)).truncate(_NAME, ellipsis=True, pad=True)
    return label + "".join(f"{cell:>7}" for cell in cells)


def _figures(name: str, tally: Tally) -> Content:
    return _row(name, [short(tally.calls), short(tally.sent), short(tally.saved)])


class SavingsView(View):
    KEYS = [
        Command("space enter", "Switch the map on or off for this agent", "switch", "On/off"),
        Command("g", "Group usage by pane, task and bot, by day or by project", "regroup", "Group"),
    ]
    DEFAULT_CSS = """
    SavingsView {
        .framed { padding: 0 1; }
        UsagePanel { height: 30%; min-height: 7; }
        #by-day { height: 1fr; }
        Chart { height: 1fr; margin-top: 1; }
        #tables { layout: horizontal; height: 32%; max-height: 16; }
        #agents { width: 1fr; min-width: 44; padding: 0 0 0 1; }
        .empty { height: 1fr; content-align: center middle; text-align: center; }
        .heading { color: $text-muted; }
        OptionList, OptionList:focus {
            height: 1fr; max-height: 100%; background: $background; text-wrap: nowrap;
        }
        #tools { width: 45%; height: 100%; padding: 0 0 0 1; text-wrap: nowrap; }
    }
    """

    def __init__(
        self, savings: Savings, events: Events, agents: Agents, usage: UsagePlugin
    ) -> None:
        super().__init__()
        self._usage = UsagePanel(usage, events)
        self._savings = savings
        self._events = events
        self._agents = agents
        self._names: list[str] = []
        self._headline = Static()
        self._chart = Chart()
        self._list = OptionList(compact=True)
        self._tools = framed(Static(id="tools"), "By tool")

    def compose(self) -> ComposeResult:
        yield self._usage
        yield framed(Vertical(self._headline, self._chart, id="by-day"), "Tokens saved by the map")
        with Container(id="tables"):
            with framed(Vertical(id="agents"), "By agent"):
                heading = Content("Map    ") + _row("Agent", ["Calls", "Sent", "Saved"])
                yield Static(heading, classes="heading")
                yield self._list
            yield self._tools

    async def on_mount(self) -> None:
        listen(self, self._events, SavingsChanged, lambda _: self._show())
        await self._show()

    def entered(self) -> None:
        self.screen.set_focus(self._list)

    async def action_regroup(self) -> None:
        await self._usage.regroup()

    @on(OptionList.OptionSelected)
    @flow
    async def action_switch(self) -> None:
        if self._list.highlighted is None:
            return
        name = self._names[self._list.highlighted]
        on = name in await self._savings.switched_off()
        await attempt(self._savings.switch(name, on))
        change = "gets the map" if on else "goes without the map"
        self.notify(f"{one_line(name)} {change} from its next start.", markup=False)

    async def _show(self) -> None:
        entries, off = await self._savings.entries(), await self._savings.switched_off()
        self._headline.update(_headline(total(entries), used=bool(entries)))
        self._chart.display = bool(entries)
        self._headline.set_class(not entries, "empty")
        by_day = totals_by(entries, lambda entry: entry.day)
        self._chart.show({day: tally.saved for day, tally in by_day.items()})

        by_agent = totals_by(entries, lambda entry: entry.agent)
        known = [one.title for one in (await self._agents.setup.catalog()).agents.values()]
        chosen = self._names[self._list.highlighted or 0] if self._names else None
        # Rows keep their places, so that none moves under a finger that is about to switch it.
        self._names = list(dict.fromkeys([*self._names, *by_agent, *known, *sorted(off)]))
        self._list.set_options(
            Content.styled(
                *(("○ off  ", "$text-muted") if name in off else ("✓ on   ", "$success"))
            )
            + _figures(name, by_agent.get(name, Tally()))
            for name in self._names
        )
        self._list.highlighted = self._names.index(chosen) if chosen else 0

        by_tool = totals_by(entries, lambda entry: entry.tool)
        heading = _row("Tool", ["Calls", "Sent", "Saved"]).stylize("$text-muted")
        rows = (_figures(name, tally) for name, tally in by_tool.items())
        self._tools.update(Content("\n").join([heading, *rows]))


def _headline(whole: Tally, *, used: bool) -> Content:
    if not used:
        detail = with_keys(
            "\n\nAn agent that asks the map reads less than one that opens whole files.\n"
            "Press {everywhere.go_to_agents} and start one: what it saves is counted here."
        )
        return Content.assemble(("Nothing saved yet", "bold"), (detail, "$text-muted"))
    title = f"{count(abs(whole.saved), 'token')} {'lost' if whole.saved < 0 else 'saved'}"
    detail = (
        f"The map sent {whole.sent:,} ({count(whole.calls, 'call')}, and setup) "
        f"in place of {whole.baseline:,} by grep and reads."
    )
    return Content.assemble((title, "bold"), (f"  {BASELINE}\n{detail}", "$text-muted"))
