"""Lets a bot serve the project, or a task's unmerged branch, for as long as its run lasts."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import Field

from sweepspace_tui.core.actions import Action, Do, Intent
from sweepspace_tui.core.background import cancel_all, preload
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.typed_tools import ToolArguments, TypedTool
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.linux.network import RunNetwork
from sweepspace_tui.sandbox.local import why_unconfined
from sweepspace_tui.sessions.headless.driver import HeadlessDriver
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.system.shells import command_shell
from sweepspace_tui.work.crew.crew import Crew

START_SECONDS = 60
_UNCONFINED = "Nothing here can keep the command from changing the code."
_OWN = "This site is your own, so you may send its forms, even if you can change nothing else."
_QUOTED_BYTES = 1500
_DESCRIPTION = (
    "Serve the project, or the unmerged branch of a crew's task, and get the address for "
    "`browser_open`. By default it serves the files as they are. The server lasts until "
    "this run ends or you call this again."
)


class _Serve(ToolArguments):
    task: int | None = Field(default=None, description="The task's number, for its branch")


class _ServeByCommand(_Serve):
    command: str = Field(default="", description="Starts the server, and stays in the foreground")
    port: int | None = Field(default=None, ge=1, le=65535, description="Where `command` listens")


class Servers:
    def __init__(self, crew: Crew, gatekeeper: Gatekeeper) -> None:
        self._root, self._crew, self._gatekeeper = gatekeeper.rulebook.root, crew, gatekeeper

    @asynccontextmanager
    async def attach(self, run: HeadlessDriver) -> AsyncIterator[Attachment]:
        serving, in_turn = AsyncExitStack(), asyncio.Lock()

        async def serve(given: _Serve) -> str:
            command, port = (
                (given.command, given.port) if isinstance(given, _ServeByCommand) else ("", None)
            )
            if command and not port:
                raise UserError("With `command`, give the `port` that it listens on.")
            async with in_turn:
                await serving.aclose()
                what, there = await self._what(run.scope, given.task)
                server = (
                    self._command(there, run, command, port)
                    if command and port
                    else self._files(there, run)
                )
                # The server's cards are then this run's, so an unattended run waits for none.
                with run.waiting_for_user():
                    port = await serving.enter_async_context(server)
            return f"{_OWN}\nServing {what} at http://localhost:{port}/"

        arguments = _ServeByCommand if run.scope.shell else _Serve
        async with serving:
            yield Attachment([TypedTool("serve", _DESCRIPTION, arguments, serve, read_only=False)])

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
    async def _files(self, scope: Scope, run: HeadlessDriver) -> AsyncIterator[int]:
        if not scope.files or scope.ask_all:
            raise UserError("You may not read the project's files freely, so they are not served.")
        await preload("sweepspace_tui.system.static_site")
        from sweepspace_tui.system.static_site import serve_folder

        async def may_read(path: str) -> bool:
            return (await self._gatekeeper.judge(Action(Intent.FILE, path), scope)).do is Do.ALLOW

        async with serve_folder(Path(scope.folder), may_read) as port:
            run.gate.own_ports.add(port)
            try:
                yield port
            finally:
                run.gate.own_ports.discard(port)

    @asynccontextmanager
    async def _command(
        self, scope: Scope, run: HeadlessDriver, command: str, port: int
    ) -> AsyncIterator[int]:
        if not run.gate.sandbox.network:
            await _require_free(port)
        unconfined = await why_unconfined(self._root, self._gatekeeper.path())
        if unconfined and scope.no_code_edits and not scope.read_only:
            # Nothing can keep the command from changing the code, so the user decides.
            scope = replace(scope, no_code_edits=False, ask_all=_UNCONFINED)
        language, _ = await asyncio.to_thread(command_shell)
        async with AsyncExitStack() as stack:
            gate = await stack.enter_async_context(
                self._gatekeeper.gate(run.run_id, run.session.who, scope, first=run.gate)
            )
            if gate.scope.confined and language == "powershell":
                command = f"# needs: loopback\n{command}"
            action = Action(Intent.SHELL, command, shell=language, tool="serve")
            if not (ruling := await gate.check(action, wrap=False)).allowed:
                raise UserError(ruling.message)
            network = gate.sandbox.network if gate.sandbox.confines(ruling.needs) else None
            await (network.give_up({port}) if network else _require_free(port))
            server = await stack.enter_async_context(
                gate.sandbox.spawn(
                    command, ruling.needs, cwd=scope.folder, language=language, may_stay=True
                )
            )
            ended = asyncio.create_task(server.wait())
            stack.push_async_callback(cancel_all, ended)
            if not (outside := await _comes_up(partial(_reached, network, command, port), ended)):
                output = await server.output(_QUOTED_BYTES)
                raise UserError(f"Nothing came to listen on port {port}. It said:\n{output}")
            if not network:
                # Once the server has ended, anybody may take its port.
                run.gate.own_ports.add(port)
                ended.add_done_callback(lambda _: run.gate.own_ports.discard(port))
            yield outside


async def _require_free(port: int) -> None:
    if await asyncio.to_thread(_answers, port):
        raise UserError(f"Something else listens on port {port}. Use another port.")


async def _reached(network: RunNetwork | None, command: str, port: int) -> int | None:
    """Where the browser reaches the command's port, once it listens."""
    if not network:
        return port if await asyncio.to_thread(_answers, port) else None
    for server in await network.servers():
        if server.command.text == command and port in server.ports:
            return server.ports[port].outside
    return None


async def _comes_up(
    find: Callable[[], Awaitable[int | None]], ended: asyncio.Task[int]
) -> int | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(START_SECONDS):
            while not (await asyncio.wait([ended], timeout=0.1))[0]:
                if port := await find():
                    return port
    return None


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("localhost", port), timeout=0.5):
        return True
    return False
