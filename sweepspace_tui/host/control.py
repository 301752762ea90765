"""Checks who is calling on the control channel, and answers the connection's one request."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from sweepspace_tui.api.monitor import Monitor
from sweepspace_tui.api.operation import find_operation, to_json
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.wire import IDLE, NOT_FOR_AGENTS, Message
from sweepspace_tui.core.background import preload
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.limits import MAX_NAME, check_arguments, check_length
from sweepspace_tui.host.callers import ControlCaller, identify
from sweepspace_tui.host.peer import Peer
from sweepspace_tui.host.window import AttachRequest, Window

if TYPE_CHECKING:
    from sweepspace_tui.api.events import EventStream

log = logging.getLogger(__name__)

_WINDOW_SECONDS = 10
_ANOTHER_PROJECT = "An agent or a bot can read only its own project, and this is another."


class Control:
    def __init__(self, monitor: Monitor, keeper_pid: int, stop: Callable[[], None]) -> None:
        self._window = Window(monitor)
        self._workspace = monitor.workspace
        self._went_idle = False
        self._keeper_pid = keeper_pid
        self._stop = stop
        self._stream: EventStream | None = None

    async def close(self, *, idle: bool) -> None:
        """Ends the window and the event stream, because the host is stopping."""
        self._went_idle = idle
        self._window.close("stopped")
        if self._stream:
            self._stream.close()
        # A window that is cut off instead tells its user of an error.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._window.closed(), _WINDOW_SECONDS)

    async def answer(self, peer: Peer, request: Message) -> Message:
        method, params = request.get("method"), request.get("params")
        if not (isinstance(method, str) and isinstance(params, dict)):
            return {"error": "A request has a `method` and its `params`."}
        try:
            check_length("A request's name", method, MAX_NAME)
            check_arguments(params)
            if method == "attach":
                return await self._attach(peer, AttachRequest(**params))
            if method == "events":
                await self._require_user(peer)
                return await _while_connected(peer, self._send_events(peer, params.get("after")))
            if method == "stop":
                await self._require_user(peer)
                self._stop()
                return {"result": None}
            operation = await find_operation(method)
            if not operation.agents_may:
                await self._require_user(peer)
            elif await self._identify(peer) is ControlCaller.AGENT_OF_ANOTHER_PROJECT:
                raise UserError(_ANOTHER_PROJECT)
            while self._workspace.repairs:
                peer.send({"warning": self._workspace.repairs.pop(0)})
            work = operation.run(self._workspace, params)
            if operation.only_waits:
                return await _while_connected(peer, work)
            return {"result": await work}
        except UserError as error:
            return {"error": str(error)}
        except OSError as error:
            return {"error": in_words(error)}
        except ValidationError as error:
            fault = error.errors()[0]
            return {"error": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."}
        except Exception as error:
            log.exception("The request %s failed", method)
            where = HostFiles(self._workspace.root).log
            return {"error": f"The host failed at this ({error!r}). Its log is {where}."}

    async def _attach(self, peer: Peer, request: AttachRequest) -> Message:
        if await self._require_user(peer) is ControlCaller.USER_IN_A_PANE:
            raise UserError("This pane is already inside this project's workspace.")
        peer.send({"result": None})
        ending = await self._window.show(peer, request)
        if ending.get("reason") == "stopped":
            self._stop()
        return ending

    async def _send_events(self, peer: Peer, after: object) -> str | None:
        await preload("sweepspace_tui.api.events")
        from sweepspace_tui.api.events import EventStream

        self._stream = self._stream or EventStream(self._workspace)
        async for envelope in self._stream.follow(TypeAdapter(int | None).validate_python(after)):
            peer.send({"event": to_json(envelope)})
            await peer.drain()
        return IDLE if self._went_idle else None

    async def _identify(self, peer: Peer) -> ControlCaller:
        shells = self._workspace.panes.user_shell_pids()
        return await asyncio.to_thread(identify, peer.pid, self._keeper_pid, shells)

    async def _require_user(self, peer: Peer) -> ControlCaller:
        caller = await self._identify(peer)
        if caller in (ControlCaller.AGENT, ControlCaller.AGENT_OF_ANOTHER_PROJECT):
            raise UserError(NOT_FOR_AGENTS)
        return caller


async def _while_connected(peer: Peer, work: Awaitable[object]) -> Message:
    """Returns the reply with `work`'s result, and cancels it if the caller hangs up."""
    working = asyncio.ensure_future(work)
    peer.gone.add_done_callback(lambda _: working.cancel())
    return {"result": await working}
