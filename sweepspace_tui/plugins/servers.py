"""Tells a run's model about its refused connections and its servers, and lets it stop those."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import Field

from sweepspace_tui.core.actions import Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.moments import AfterTool, Moment
from sweepspace_tui.core.text import one_line, paragraphs, without_escapes
from sweepspace_tui.core.typed_tools import ToolArguments, TypedTool
from sweepspace_tui.sandbox.linux.running import RunningCommand
from sweepspace_tui.sessions.headless.driver import HeadlessDriver
from sweepspace_tui.sessions.plugin import Attachment

_QUOTED_BYTES = 2000
_DESCRIPTION = (
    "List what your shell commands have left running, with its latest output, or stop one. "
    "`kill` and `ps` cannot see what an earlier command started."
)
_TRY_AGAIN = "The user has now allowed a connection that this command gave up on. Run it again."


class ServersCall(ToolArguments):
    stop: int | None = Field(default=None, description="The number of the server to stop")


@asynccontextmanager
async def attach_network(run: HeadlessDriver) -> AsyncIterator[Attachment]:
    if not (run.gate.scope.confined and run.scope.shell):
        yield Attachment()
        return
    sandbox, connections = run.gate.sandbox, run.gate.connections
    told: dict[int, str] = {}

    async def servers(given: ServersCall) -> str:
        found = {each.id: each for each in await sandbox.servers()}
        if given.stop is None:
            listed = [
                f"{_describe(each)}\n{without_escapes(await each.output(_QUOTED_BYTES))}".strip()
                for each in found.values()
            ]
            return paragraphs(*listed) or "Nothing is running."
        if given.stop not in found:
            raise UserError(f"No server of yours has the number {given.stop}. Leave `stop` out.")
        await found[given.stop].stop()
        return f"Stopped server {given.stop}."

    async def on(moment: Moment) -> str | None:
        if not (isinstance(moment, AfterTool) and moment.can_reply):
            return None
        again = False
        if moment.failed:
            with run.waiting_for_user():
                callers = [it for it in connections.callers if it.command in moment.actions]
                again = any([await each.wait_for_cards() for each in callers])
        news = []
        if any(each.intent is Intent.SHELL for each in moment.actions):
            now = {each.id: _describe(each) for each in await sandbox.servers()}
            news = [text for number, text in now.items() if told.get(number) != text]
            told.update(now)
        return paragraphs(connections.take_news(), _TRY_AGAIN if again else "", *news)

    try:
        tool = TypedTool("servers", _DESCRIPTION, ServersCall, servers)
        yield Attachment([tool] if sandbox.network else [], on=on)
    finally:
        # Before undo's last snapshot.
        await sandbox.stop_all()


def _describe(server: RunningCommand) -> str:
    ports = [
        f" Your commands reach it on port {port}; a browser and the user at {address}"
        for port, address in server.addresses.items()
    ]
    return (
        f"Server {server.id} is running: `{one_line(server.command.text)[:120]}`.{';'.join(ports)}"
    )
