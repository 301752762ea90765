"""Lets a bot serve the project, or a task's unmerged branch, for as long as its run lasts."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field

from sweepspace_tui.core.actions import Action, Do, Intent
from sweepspace_tui.core.background import preload
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import TypedTool
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.base import SandboxProcess
from sweepspace_tui.sandbox.local import LocalSandbox, why_unconfined
from sweepspace_tui.sessions.headless.driver import HeadlessDriver
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.session import Session
from sweepspace_tui.system.shells import command_shell
from sweepspace_tui.work.crew.crew import Crew

START_SECONDS = 60
_UNCONFINED = "Nothing here can keep the command from changing the code."
_OWN = "This site is your own, so you may send its forms, even if you can change nothing else."
_QUOTED_BYTES = 1500
_DESCRIPTION = (
    "Serve the project, or the unmerged branch of a crew's task, and get the address for "
    "`browser_open`. Without `command` it serves the files as they are. The server lasts until "
    "this run ends or you call this again."
)


class Serve(BaseModel):
    task: int | None = Field(default=None, description="The task's number, for its branch")
    command: str = Field(default="", description="Starts the server, and stays in the foreground")
    port: int | None = Field(default=None, ge=1, le=65535, description="Where `command` listens")


class Servers:
    def __init__(self, crew: Crew, gatekeeper: Gatekeeper) -> None:
        self._root, self._crew, self._gatekeeper = gatekeeper.rulebook.root, crew, gatekeeper

    @asynccontextmanager
    async def attach(self, session: Session) -> AsyncIterator[Attachment]:
        run = session.driver
        assert isinstance(run, HeadlessDriver)
        serving, in_turn = AsyncExitStack(), asyncio.Lock()

        async def serve(given: Serve) -> str:
            if given.command and not given.port:
                raise UserError("With `command`, give the `port` that it listens on.")
            async with in_turn:
                await serving.aclose()
                what, there = await self._what(run.scope, given.task)
                server = (
                    self._command(there, run, given.command, given.port)
                    if given.command and given.port
                    else self._files(there)
                )
                port = await serving.enter_async_context(server)
                # A confined command's port is its own only for as long as it listens.
                if not run.gate.sandbox.is_own_server(f"http://localhost:{port}"):
                    run.gate.own_ports.add(port)
                    serving.callback(run.gate.own_ports.discard, port)
            return f"{_OWN}\nServing {what} at http://localhost:{port}/"

        async with serving:
            yield Attachment([TypedTool("serve", _DESCRIPTION, Serve, serve, read_only=False)])

    async def _what(self, scope: Scope, number: int | None) -> tuple[str, Scope]:
        if number is None:
            return "the project", scope
        task = self._crew.board.get(number)
        folder = self._crew.folder_of(task)
        if not folder or not await asyncio.to_thread(folder.is_dir):
            raise UserError(
                f"Task {number} has no branch checked out. If it is merged, leave `task` out."
            )
        # What Warden has reviewed stays as it is.
        return f"task {number} ({task.branch.name})", replace(
            scope, folder=folder, no_code_edits=True
        )

    @asynccontextmanager
    async def _files(self, scope: Scope) -> AsyncIterator[int]:
        if not scope.files or scope.ask_all:
            raise UserError("You may not read the project's files freely, so give a `command`.")
        await preload("sweepspace_tui.system.static_site")
        from sweepspace_tui.system.static_site import serve_folder

        async def may_read(path: str) -> bool:
            return (await self._gatekeeper.judge(Action(Intent.FILE, path), scope)).do is Do.ALLOW

        async with serve_folder(Path(scope.folder), may_read) as port:
            yield port

    @asynccontextmanager
    async def _command(
        self, scope: Scope, run: HeadlessDriver, command: str, port: int
    ) -> AsyncIterator[int]:
        if await asyncio.to_thread(_answers, port):
            raise UserError(f"Something else listens on port {port}. Use another port.")
        unconfined = await why_unconfined(self._root, self._gatekeeper.path())
        if unconfined and scope.no_code_edits and not scope.read_only:
            # Nothing can keep the command from changing the code, so the user decides.
            scope = replace(scope, no_code_edits=False, ask_all=_UNCONFINED)
        language, _ = await asyncio.to_thread(command_shell)
        async with self._gatekeeper.gate(
            run.run_id, run.session.who, scope, first=run.gate
        ) as gate:
            if gate.scope.confined and language == "powershell":
                command = f"# needs: loopback\n{command}"
            with run.waiting_for_user():
                action = Action(Intent.SHELL, command, shell=language, tool="serve")
                ruling = await gate.check(action, wrap=False)
            if not ruling.allowed:
                raise UserError(ruling.message)
            async with gate.sandbox.spawn(
                command, ruling.needs, cwd=scope.folder, language=language, may_stay=True
            ) as server:
                find = partial(_port_outside, gate.sandbox, command, port)
                if not (outside := await _comes_up(find, server)):
                    output = await server.output(_QUOTED_BYTES)
                    raise UserError(f"Nothing came to listen on port {port}. It said:\n{output}")
                yield outside


async def _port_outside(sandbox: LocalSandbox, command: str, port: int) -> int | None:
    """Where the browser reaches the command's port, once it listens."""
    for server in await sandbox.servers():
        if server.command.text == command and port in server.ports:
            return server.ports[port].outside
    return port if await asyncio.to_thread(_answers, port) else None


async def _comes_up(
    find: Callable[[], Awaitable[int | None]], server: SandboxProcess
) -> int | None:
    ended = asyncio.create_task(server.wait())
    try:
        async with asyncio.timeout(START_SECONDS):
            while not (await asyncio.wait([ended], timeout=0.1))[0]:
                if port := await find():
                    return port
    except TimeoutError:
        pass
    finally:
        ended.cancel()
    return None


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("localhost", port), timeout=0.5):
        return True
    return False
