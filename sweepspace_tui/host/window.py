"""Shows the workspace to one client at a time, in an app that is made anew for each."""

import asyncio
import logging
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from sweepspace_tui.api import places
from sweepspace_tui.api.monitor import Monitor
from sweepspace_tui.api.overview import AllProjects
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.wire import Message
from sweepspace_tui.core.background import preload
from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.summary import read_item
from sweepspace_tui.host.garbage import WindowCollector, frozen_imports
from sweepspace_tui.host.link import ClientLink
from sweepspace_tui.host.peer import Peer

log = logging.getLogger(__name__)

_APP_MODULE = "sweepspace_tui.ui.app"


@dataclass(frozen=True)
class AttachRequest:
    size: list[int]
    environment: Mapping[str, str | None]
    machine: str | None = None
    """The client's name for this machine, if the client is on another."""
    target: Message | None = None
    """What to show first."""
    notice: str = ""
    """Why the client is back here."""


class Window:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._workspace = monitor, monitor.workspace
        self._turn = asyncio.Lock()
        self._collector = WindowCollector()
        self._endings: list[asyncio.Future[Message]] = []

    def close(self, reason: str) -> None:
        for ending in self._endings:
            if not ending.done():
                ending.set_result({"reason": reason})

    async def closed(self) -> None:
        """Returns once no window is open or opening."""
        async with self._turn:
            pass

    async def show(self, peer: Peer, request: AttachRequest) -> Message:
        """Returns the final message for the client. A second attach takes the window over."""
        self.close("taken")
        ending: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._endings.append(ending)
        try:
            async with self._turn:
                if ending.done():
                    return ending.result()
                with self._collector.window():
                    return await self._run(request, peer, ending)
        finally:
            self._endings.remove(ending)

    async def _run(
        self, request: AttachRequest, peer: Peer, ending: asyncio.Future[Message]
    ) -> Message:
        workspace, (columns, rows) = self._workspace, request.size
        target = read_item(request.target) if request.target else None
        overview = AllProjects(self._monitor, peer.send, request.machine, target)
        environment = _apply_environment(request.environment)
        workspace.panes.ssh_agent.refresh()
        link = ClientLink(peer, (columns, rows), environment, overview.take)
        if target:
            workspace.view = await places.select(workspace, target)
        if request.notice:
            workspace.events.emit(Notice(request.notice, "error"))
        if _APP_MODULE not in sys.modules:
            with frozen_imports():
                await preload(_APP_MODULE)
        from sweepspace_tui.ui.app import WorkspaceApp

        app = WorkspaceApp(workspace, link, overview)
        running = asyncio.create_task(app.run_async(size=link.size))
        await asyncio.wait((running, ending, peer.gone), return_when=asyncio.FIRST_COMPLETED)
        if not running.done():
            app.exit()
        leaving = await running
        if app.failure:
            log.error("The window failed", exc_info=app.failure)
            return {
                "error": f"The window failed ({app.failure!r}), but your work is still running. "
                f"Type `sweepspace` to return. The log is {HostFiles(self._workspace.root).log}."
            }
        if ending.done():
            return ending.result()
        if leaving and leaving.open_folder:
            target = leaving.target
            return {
                "open": leaving.open_folder,
                "machine": leaving.machine,
                "target": target._asdict() if target else None,
            }
        if leaving and leaving.stop:
            return {"reason": "stopped"}
        return {"reason": "detached" if self._workspace.running else "closed"}


def _apply_environment(variables: Mapping[str, str | None]) -> dict[str, str]:
    """Sets the client's variables, so that new processes find its display and SSH agent."""
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    return {name: value for name, value in variables.items() if value is not None}
