"""A host's life: listen, open the workspace, serve, and end when told to or left idle."""

import asyncio
import logging
import os
import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.core.errors import ProjectGone, UserError, in_words
from sweepspace_tui.core.events import Notice
from sweepspace_tui.host.files import HostFiles
from sweepspace_tui.host.garbage import imports_kept_for_good
from sweepspace_tui.host.peer import Peer
from sweepspace_tui.system.channel import new_address
from sweepspace_tui.system.channel_server import listen
from sweepspace_tui.system.detach import TIED_MARK, TIED_WARNING

if TYPE_CHECKING:
    from sweepspace_tui.host.control import Control
    from sweepspace_tui.workspace import Workspace

log = logging.getLogger(__name__)

IDLE_SECONDS = 10
"""Long enough for a script's next command to find the same host."""


class Host:
    def __init__(self, root: Path, version: str, keeper_pid: int) -> None:
        self._root, self._version = root, version
        self._workspace: Workspace | None = None
        self._root_is_there = True
        self._keeper_pid = keeper_pid
        self._files = HostFiles(root)
        self._callers: dict[Peer, asyncio.Task[None]] = {}
        self._stopping = asyncio.Event()
        self._control: asyncio.Future[Control | str] = asyncio.get_running_loop().create_future()
        self._last_needed = time.monotonic()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(self._stopping.set))
        # Listening comes before the slow imports, so that a client can soon stop polling.
        address = new_address(self._files.folder)
        stop_listening = await listen(address, lambda: Peer(self._accept))
        self._files.project.write_bytes(os.fsencode(self._root))
        self._files.pid.write_text(str(os.getpid()), encoding="utf-8")
        self._files.address.write_text(address, encoding="utf-8")
        try:
            await self._serve_workspace()
        except Exception as error:
            log.error("The host failed: %s", error, exc_info=not isinstance(error, UserError))
            if not self._control.done():
                await self._refuse(error)
        finally:
            stop_listening()

    async def _serve_workspace(self) -> None:
        with imports_kept_for_good():
            from sweepspace_tui.host.agent_door import LoopbackDoor
            from sweepspace_tui.host.control import Control
            from sweepspace_tui.workspace import open_workspace

        door = LoopbackDoor()
        try:
            async with open_workspace(self._root, door, complete=False) as workspace:
                self._workspace = workspace
                os.environ["PATH"] = workspace.installs.path()
                if os.environ.get(TIED_MARK):
                    workspace.events.emit(Notice(TIED_WARNING, "error"))
                control = Control(workspace, self._keeper_pid, self._stopping.set)
                self._control.set_result(control)
                await self._until_unwanted(workspace)
                control.window.close("stopped")
                await self._dismiss_callers()
        finally:
            await door.close()

    async def _until_unwanted(self, workspace: "Workspace") -> None:
        while not self._stopping.is_set():
            if workspace.running:
                self._last_needed = time.monotonic()
            elif not self._callers and time.monotonic() - self._last_needed > IDLE_SECONDS:
                self._stopping.set()
            try:
                await asyncio.wait_for(self._stopping.wait(), 1)
            except TimeoutError:
                await workspace.settings.reload()
                await self._look_for_the_project(workspace)

    async def _look_for_the_project(self, workspace: "Workspace") -> None:
        was_there = self._root_is_there
        self._root_is_there = await asyncio.to_thread(self._root.is_dir)
        if was_there and not self._root_is_there:
            workspace.events.emit(Notice(str(ProjectGone(self._root)), "error"))

    async def _refuse(self, error: Exception) -> None:
        """Stay for a moment, to tell whoever started this host why it cannot work."""
        unexpected = f"The workspace could not open ({error!r}). The log is {self._files.log}."
        said = in_words(error) if isinstance(error, OSError) else unexpected
        self._control.set_result(str(error) if isinstance(error, UserError) else said)
        await asyncio.wait([asyncio.create_task(self._stopping.wait())], timeout=IDLE_SECONDS)
        await self._dismiss_callers()

    async def _dismiss_callers(self) -> None:
        for patience in (1, 2):
            if self._callers:
                await asyncio.wait(self._callers.values(), timeout=patience)
            for peer, task in self._callers.items():
                peer.send({"error": "The host was stopped."})
                task.cancel()

    def _accept(self, peer: Peer) -> None:
        if self._stopping.is_set():
            peer.close()
            return
        idle = self._workspace is not None and not (self._callers or self._workspace.running)
        peer.send(
            {"version": self._version, "pid": os.getpid(), "root": str(self._root), "idle": idle}
        )
        self._callers[peer] = asyncio.create_task(self._converse(peer))

    async def _converse(self, peer: Peer) -> None:
        receiving = asyncio.create_task(peer.receive())
        try:
            await asyncio.wait((receiving, peer.gone), return_when=asyncio.FIRST_COMPLETED)
            if receiving.done() and isinstance(request := receiving.result(), dict):
                control = await asyncio.shield(self._control)
                if isinstance(control, str):
                    stop = request.get("method") == "stop"
                    peer.send({"result": None} if stop else {"error": control})
                    self._stopping.set()
                else:
                    peer.send(await control.answer(peer, request))
                self._last_needed = time.monotonic()
        finally:
            receiving.cancel()
            peer.close()
            del self._callers[peer]
