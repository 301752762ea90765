"""The servers that bots have started, with their output."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static

from sweepspace_tui.core.text import one_line, visible, without_escapes
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.sandbox.linux.running import RunningCommand
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.work import attempt, flow

_SHOWN_BYTES = 8000
_NOTHING = "No bot has a server running. One that a bot starts is listed here until its run ends."


class ServersDialog(Dialog[None]):
    KEYS = [
        Command("x", "Stop the server", "stop_server", "Stop"),
        Command("escape", "Close", "cancel", "Close"),
    ]
    DEFAULT_CSS = """
    ServersDialog > #box { width: 110; }
    ServersDialog OptionList {
        height: auto; max-height: 6; margin-bottom: 1; text-wrap: nowrap; text-overflow: ellipsis;
    }
    """

    def __init__(self, gatekeeper: Gatekeeper) -> None:
        super().__init__("Running servers")
        self._gatekeeper = gatekeeper
        self._servers: list[RunningCommand] = []
        self._rows: list[Content] = []
        self._list = OptionList(compact=True)
        self._output = Static()

    def body(self) -> ComposeResult:
        yield self._list
        scrolling = VerticalScroll(self._output, classes="grows")
        scrolling.anchor()
        yield scrolling

    async def on_mount(self) -> None:  # type: ignore[override]
        await self._read()
        self.set_interval(1, self._read)

    async def on_option_list_option_highlighted(self) -> None:
        await self._show_output()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "stop_server" or bool(self._servers)

    @flow
    async def action_stop_server(self) -> None:
        if server := self._chosen:
            await attempt(server.stop())
            await self._read()

    @property
    def _chosen(self) -> RunningCommand | None:
        return None if self._list.highlighted is None else self._servers[self._list.highlighted]

    async def _read(self) -> None:
        found = await self._gatekeeper.servers()
        if (rows := [_row(*each) for each in found]) != self._rows:
            chosen, self._rows = self._chosen, rows
            self._servers = servers = [server for _, server in found]
            self._list.set_options(rows)
            if servers:
                self._list.highlighted = servers.index(chosen) if chosen in servers else 0
            self.refresh_bindings()
        await self._show_output()

    async def _show_output(self) -> None:
        text = _NOTHING
        if server := self._chosen:
            printed = without_escapes(await server.output(_SHOWN_BYTES))
            text = visible(mask(printed)).rstrip() or "It has printed nothing."
        self._output.update(Content(text))


def _row(who: str, server: RunningCommand) -> Content:
    return Content.assemble(
        Mark.WORKING.label(f"{server.id} {one_line(who)}"),
        f"  {' '.join(server.addresses.values()) or 'no port'}  ",
        (one_line(mask(server.command.text))[:200], "$text-muted"),
    )
