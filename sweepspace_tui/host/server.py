"""Listens, opens the workspace, and serves callers until it is stopped or has been idle."""

import asyncio
import logging
import os
import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.wire import Greeting
from sweepspace_tui.core.errors import ProjectGone, UserError, in_words
from sweepspace_tui.core.events import Notice
from sweepspace_tui.host.garbage import frozen_imports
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
        self._watchers: set[Peer] = set()
        """The callers that only watch, and so are no reason to stay."""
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
                await self._report_failure(error)
        finally:
            stop_listening()

    async def _serve_workspace(self) -> None:
        with frozen_imports():
            from sweepspace_tui.host.control import Control
            from sweepspace_tui.host.publisher import publishing
            from sweepspace_tui.host.tool_server import LoopbackToolServer
            from sweepspace_tui.workspace import open_workspace

        tool_server = LoopbackToolServer()
        try:
            async with open_workspace(self._root, tool_server, with_services=False) as workspace:
                self._workspace = workspace
                os.environ["PATH"] = workspace.installs.path()
                if os.environ.get(TIED_MARK):
                    workspace.events.emit(Notice(TIED_WARNING, "error"))
                async with publishing(workspace, self._files.summary) as monitor:
                    control = Control(monitor, self._keeper_pid, self._stop_for_user)
                    self._control.set_result(control)
                    idle = await self._until_stopped_or_idle(workspace)
                await control.close(idle=idle)
                await self._disconnect_callers()
        finally:
            await tool_server.close()

    def _stop_for_user(self) -> None:
        if self._workspace:
            self._workspace.stopped_by_user = True
        self._stopping.set()

    async def _until_stopped_or_idle(self, workspace: "Workspace") -> bool:
        """Returns whether it ends for lack of work."""
        while not self._stopping.is_set():
            if workspace.running:
                self._last_needed = time.monotonic()
            elif not self._has_callers and time.monotonic() - self._last_needed > IDLE_SECONDS:
                self._stopping.set()
                return True
            try:
                await asyncio.wait_for(self._stopping.wait(), 1)
            except TimeoutError:
                await workspace.settings.reload()
                await self._check_root(workspace)
        return False

    @property
    def _has_callers(self) -> bool:
        return bool(self._callers.keys() - self._watchers)

    async def _check_root(self, workspace: "Workspace") -> None:
        was_there = self._root_is_there
        self._root_is_there = await asyncio.to_thread(self._root.is_dir)
        if was_there and not self._root_is_there:
            workspace.events.emit(Notice(str(ProjectGone(self._root)), "error"))

    async def _report_failure(self, error: Exception) -> None:
        """Keeps listening briefly, to tell the caller why the workspace could not open."""
        unexpected = f"The workspace could not open ({error!r}). The log is {self._files.log}."
        said = in_words(error) if isinstance(error, OSError) else unexpected
        self._control.set_result(str(error) if isinstance(error, UserError) else said)
        await asyncio.wait([asyncio.create_task(self._stopping.wait())], timeout=IDLE_SECONDS)
        await self._disconnect_callers()

    async def _disconnect_callers(self) -> None:
        for seconds in (1, 2):
            if self._callers:
                await asyncio.wait(self._callers.values(), timeout=seconds)
            for peer, task in self._callers.items():
                peer.send({"error": "The host was stopped."})
                task.cancel()

    def _accept(self, peer: Peer) -> None:
        if self._stopping.is_set():
            peer.close()
            return
        idle = self._workspace is not None and not (self._has_callers or self._workspace.at_work)
        peer.send(Greeting(self._version, os.getpid(), str(self._root), idle)._asdict())
        self._callers[peer] = asyncio.create_task(self._serve_caller(peer))

    async def _serve_caller(self, peer: Peer) -> None:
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
                    if request.get("method") in ("events", "project.status"):
                        self._watchers.add(peer)
                    peer.send(await control.answer(peer, request))
                if peer not in self._watchers:
                    self._last_needed = time.monotonic()
        finally:
            receiving.cancel()
            peer.close()
            del self._callers[peer]
            self._watchers.discard(peer)
