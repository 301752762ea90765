"""What a window knows of every project: its own from the monitor, the others from its client."""

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sweepspace_tui.api.monitor import Monitor
from sweepspace_tui.api.operation import find_operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Event
from sweepspace_tui.core.summary import Summaries, Summary, Waiting, inbox, read_summary

_CALL_SECONDS = 30


@dataclass(frozen=True)
class OthersChanged(Event):
    pass


@dataclass(frozen=True)
class ArrivedElsewhere(Event):
    summary: Summary
    item: Waiting


class AllProjects:
    def __init__(
        self,
        monitor: Monitor,
        send: Callable[[dict[str, Any]], None] = lambda _: None,
        machine: str | None = None,
        target: Waiting | None = None,
    ) -> None:
        """`send` reaches the client, and `machine` is the client's name for this one."""
        self.monitor, self.machine = monitor, machine
        self.target = target
        """What the user last went to."""
        self._send = send
        self._others: Summaries = {}
        self._numbers = itertools.count(1)
        self._calls: dict[int, asyncio.Future[dict[str, Any]]] = {}

    @property
    def own(self) -> Summary:
        return self.monitor.summary._replace(machine=self.machine)

    @property
    def projects(self) -> list[Summary]:
        """This one first."""
        own = self.own
        return [own, *(it for it in self._others.values() if it.place != own.place)]

    @property
    def inbox(self) -> list[tuple[Summary, Waiting]]:
        return inbox(self.projects)

    def is_own(self, summary: Summary) -> bool:
        return summary.place == self.own.place

    def can_call(self, summary: Summary) -> bool:
        """The client refuses a remote host's calls to any other machine."""
        return self.machine in (None, summary.machine)

    async def call(self, summary: Summary, method: str, /, **params: object) -> Any:
        """Sends a request to a project's host, and returns its result."""
        if self.is_own(summary):
            return await (await find_operation(method)).run(self.monitor.workspace, params)
        number = next(self._numbers)
        self._calls[number] = asyncio.get_running_loop().create_future()
        self._send({"call": number, "place": summary.place, "method": method, "params": params})
        try:
            reply = await asyncio.wait_for(self._calls[number], _CALL_SECONDS)
        except TimeoutError:
            raise UserError(f"{summary.name} is not answering.") from None
        finally:
            del self._calls[number]
        if "error" in reply:
            raise UserError(str(reply["error"]))
        return reply.get("result")

    def take(self, message: dict[str, Any]) -> None:
        """Takes a message from the client."""
        if (call := self._calls.get(message.get("reply", 0))) and not call.done():
            call.set_result(message)
        events = self.monitor.workspace.events
        for place, value in message.get("summaries", {}).items():
            before = self._others.pop(place, None)
            if value:
                self._others[place] = now = read_summary(value)
                if before and not self.is_own(now):
                    known = {item.key for item in before.waiting}
                    for item in (item for item in now.waiting if item.key not in known):
                        events.emit(ArrivedElsewhere(now, item))
        if "summaries" in message:
            events.emit(OthersChanged())
