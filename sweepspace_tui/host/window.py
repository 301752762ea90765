"""Shows the workspace to one client at a time, in an app that is made anew for each."""

import asyncio
import logging
import os
import sys
from collections.abc import Mapping

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.wire import Message
from sweepspace_tui.core.background import preload
from sweepspace_tui.host.garbage import WindowCollector, frozen_imports
from sweepspace_tui.host.link import ClientLink
from sweepspace_tui.host.peer import Peer
from sweepspace_tui.workspace import Workspace

log = logging.getLogger(__name__)

_APP_MODULE = "sweepspace_tui.ui.app"


class Window:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._turn = asyncio.Lock()
        self._collector = WindowCollector()
        self._endings: list[asyncio.Future[Message]] = []

    def close(self, reason: str) -> None:
        for ending in self._endings:
            if not ending.done():
                ending.set_result({"reason": reason})

    async def show(
        self, peer: Peer, size: tuple[int, int], variables: Mapping[str, str | None]
    ) -> Message:
        """Returns the final message for the client. A second attach takes the window over."""
        self.close("taken")
        ending: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._endings.append(ending)
        try:
            async with self._turn:
                if ending.done():
                    return ending.result()
                with self._collector.window():
                    return await self._run(
                        ClientLink(peer, size, _apply_environment(variables)), peer, ending
                    )
        finally:
            self._endings.remove(ending)

    async def _run(self, link: ClientLink, peer: Peer, ending: asyncio.Future[Message]) -> Message:
        if _APP_MODULE not in sys.modules:
            with frozen_imports():
                await preload(_APP_MODULE)
        from sweepspace_tui.ui.app import WorkspaceApp

        app = WorkspaceApp(self._workspace, link)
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
            return {"open": str(leaving.open_folder)}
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
