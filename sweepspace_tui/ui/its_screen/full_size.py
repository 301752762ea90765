"""How to reach a bot's screen from a web browser."""

import shlex
from collections.abc import Mapping

import psutil
from textual.app import ComposeResult
from textual.content import Content
from textual.dom import DOMNode
from textual.widgets import Static

from sweepspace_tui.core.text import one_line
from sweepspace_tui.system import web_browser
from sweepspace_tui.ui.console.driver import link_driver
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, show
from sweepspace_tui.ui.kit.work import attempt
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.viewer.tokens import TICKET_MINUTES, ViewerTicket
from sweepspace_tui.work.bots.viewer.viewer import Viewer


class FullSizeDialog(Dialog[None]):
    """Closes by itself once the address has been opened."""

    KEYS = [
        Command("c", "Copy the address", "copy_address", "Copy address"),
        Command("s", "Copy the ssh command", "copy_tunnel", "Copy command"),
    ]
    DEFAULT_CSS = """
    FullSizeDialog > #box { width: 78; max-width: 100%; }
    FullSizeDialog .line { color: $primary; margin-bottom: 1; }
    """

    def __init__(self, ticket: ViewerTicket, client: Mapping[str, str]) -> None:
        super().__init__(f"{ticket.title}'s screen, full size")
        self._ticket, self._opened = ticket, web_browser.is_at_hand(client)
        self._tunnel = tunnel_command(ticket.port, client.get("SSH_CONNECTION", ""))

    def body(self) -> ComposeResult:
        lead = "Open this in a web browser:"
        if self._tunnel:
            yield Static("On your own machine, run this and leave it running:")
            yield Static(Content(self._tunnel), classes="line")
            lead = "Then open this in its web browser:"
        yield Static("If no web browser opens, use this address:" if self._opened else lead)
        yield Static(Content(self._ticket.address), classes="line")
        yield Static(f"The address works once, within {TICKET_MINUTES} minutes.")

    def on_mount(self) -> None:
        self.run_worker(self._close_when_used())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "copy_tunnel" or bool(self._tunnel)

    def action_copy_address(self) -> None:
        self._copy(self._ticket.address)

    def action_copy_tunnel(self) -> None:
        self._copy(self._tunnel)

    def _copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.notify("Copied.", timeout=2)

    async def _close_when_used(self) -> None:
        await self._ticket.used.wait()
        self.call_later(self.answer, None)


async def open_full_size(node: DOMNode, viewer: Viewer, bot: Bot) -> None:
    link, ticket = link_driver(node.app).link, await attempt(viewer.invite(bot.name, bot.title))
    if web_browser.is_at_hand(link.environment):
        link.browse(await viewer.start_page(ticket))
    await show(node, FullSizeDialog(ticket, link.environment))


def tunnel_command(port: int, ssh_connection: str) -> str:
    """Empty unless the window is shown over SSH."""
    match one_line(ssh_connection).split():
        case [_, _, server, server_port]:
            options = [] if server_port == "22" else ["-p", server_port]
            login = f"{psutil.Process().username()}@{server}"
            return shlex.join(["ssh", "-N", "-L", f"{port}:127.0.0.1:{port}", *options, login])
    return ""
