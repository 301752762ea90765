"""Starts OpenCode for one run, apart from the user's own sessions and from any project's config."""

import asyncio
import os
import shutil
import sqlite3
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.brains import failures
from sweepspace_tui.brains.brain import (
    SERVER_SECONDS,
    START_SECONDS,
    BrainJob,
    Conversation,
    Model,
    Supervisor,
    empty_job,
)
from sweepspace_tui.brains.calls import CallChecker
from sweepspace_tui.brains.opencode import config, tools
from sweepspace_tui.brains.opencode.plugin_gate import PluginGate
from sweepspace_tui.brains.opencode.renewal import Renewal
from sweepspace_tui.brains.opencode.sign_ins import SignIns, delete_sign_ins, users_sign_ins
from sweepspace_tui.core.background import preload
from sweepspace_tui.core.tools import SERVER_NAME, ToolServer, declaration
from sweepspace_tui.installs import Installs
from sweepspace_tui.installs.installs import OPENCODE_VERSION
from sweepspace_tui.system.file_ids import stamp
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.network import node_certificates, past_proxies
from sweepspace_tui.system.processes import spawn
from sweepspace_tui.system.shells import command_shell
from sweepspace_tui.system.trees import ProcessTree

if TYPE_CHECKING:
    from sweepspace_tui.brains.opencode.conversation import AcpConversation

_CONFIG, _DATA, _DATABASE = "config", "opencode", "opencode/opencode.db"
_SWITCHES = {
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    AGENT_MARK: "1",
}
# These would add config of the user's, or undo a switch above.
_DROPPED = ("OPENCODE_CONFIG", "OPENCODE_PERMISSION")


class OpenCode:
    def __init__(self, tool_server: ToolServer, installs: Installs) -> None:
        self._tool_server = tool_server
        self._installs = installs

    async def version(self) -> str | None:
        found = await self._installs.find("opencode", OPENCODE_VERSION)
        return (await self._installs.version(found) or "") if found else None

    async def check_ready(self) -> None:
        await asyncio.to_thread(config.users_config)
        await self._installs.opencode()

    async def models(self, state: Path) -> list[Model]:
        users = await asyncio.to_thread(config.users_config)
        async with self._start(empty_job(state), Supervisor(), users) as conversation:
            return conversation.models

    async def launch_inputs(self, job: BrainJob) -> object:
        def read(argv: list[str]) -> object:
            users, sign_ins = config.users_config(), object()
            # The start reports it.
            with suppress(sqlite3.Error, ValueError):
                sign_ins = users_sign_ins()
            files = [stamp(file) for file in (Path(argv[-1]), *config.named_files(users))]
            offered = {tool.name: declaration(tool) for tool in tools.all_tools(job)}
            ours = _state_of(job), job.folder, job.instructions, offered
            return ours, argv, users, sign_ins, files, command_shell(), dict(os.environ)

        return await asyncio.to_thread(read, await self._installs.opencode())

    def delete_credentials(self, state: Path) -> None:
        if (state / _CONFIG).exists():
            with suppress(sqlite3.Error):
                delete_sign_ins(state / _DATABASE)
            shutil.rmtree(state / _CONFIG, ignore_errors=True)

    @asynccontextmanager
    async def open(self, job: BrainJob, supervisor: Supervisor) -> AsyncIterator[Conversation]:
        users = await asyncio.to_thread(config.users_config)
        async with self._start(job, supervisor, users) as conversation:
            conversation.users_model = config.default_model(users)
            await conversation.choose(job.model)
            yield conversation

    @asynccontextmanager
    async def _start(
        self, job: BrainJob, supervisor: Supervisor, users: config.Config
    ) -> AsyncIterator["AcpConversation"]:
        argv = await self._installs.opencode()
        state = await asyncio.to_thread(_state_of, job)
        language, shell = await asyncio.to_thread(command_shell)
        settings, data, log = state / _CONFIG, state / _DATA, state / "stderr.log"
        sign_ins = SignIns(state / _DATABASE)
        renewal = Renewal(sign_ins)

        def is_saved_output(path: Path) -> bool:
            return any(path.is_relative_to(data / name) for name in ("tool-output", "shell"))

        ours = tools.all_tools(job)
        checker = CallChecker(tools.table(language, ours), job.folder, supervisor, is_saved_output)
        plugin = PluginGate(job, supervisor, checker, renewal, shell)
        async with AsyncExitStack() as stack:
            theirs = []
            if job.servers:
                await preload("sweepspace_tui.brains.opencode.relay")
                from sweepspace_tui.brains.opencode.relay import relayed

                theirs = await stack.enter_async_context(
                    relayed(job, self._installs.path(), supervisor.note)
                )
                checker.learn({f"{SERVER_NAME}_{tool.name}": tool.judged for tool in theirs})
            plugin.awaits_tools = bool(ours or theirs)
            grant = await self._tool_server.grant(
                [*ours, *theirs], instructions=job.instructions, hook=plugin.answer
            )
            stack.callback(grant.revoke)
            await asyncio.to_thread(self.delete_credentials, state)
            stack.push_async_callback(asyncio.to_thread, self.delete_credentials, state)
            await asyncio.to_thread(config.write_config, settings, users, shell, grant)
            stack.push_async_callback(asyncio.to_thread, sign_ins.sync_tokens)
            environment = {
                **{key: value for key, value in os.environ.items() if not key.startswith(_DROPPED)},
                **_SWITCHES,
                **past_proxies(os.environ),
                **node_certificates(os.environ),
                "PATH": self._installs.path(),
                "OPENCODE_CONFIG_DIR": str(settings),
                "OPENCODE_DB": str(sign_ins.database),
                "XDG_DATA_HOME": str(state),
            }
            stderr, tree = stack.enter_context(log.open("wb")), ProcessTree()
            process = await stack.enter_async_context(
                spawn([*argv, "acp"], cwd=job.folder, env=environment, stderr=stderr, tree=tree)
            )
            await preload("sweepspace_tui.brains.opencode.conversation")
            from sweepspace_tui.brains.opencode.conversation import TITLE, AcpConversation

            conversation = AcpConversation(
                process, tree, log, supervisor, plugin, checker, sign_ins
            )
            stack.push_async_callback(conversation.close)
            try:
                async with asyncio.timeout(START_SECONDS):
                    await conversation.initialize()
                    await _copy_sign_ins(sign_ins)
                    await stack.enter_async_context(renewal.kept_fresh(process))
                    # Some providers list their models only to a fresh token.
                    async with renewal.turn():
                        await conversation.begin(job)
            except TimeoutError:
                raise failures.never_ready(TITLE) from None
            try:
                await asyncio.wait_for(plugin.ready.wait(), SERVER_SECONDS)
            except TimeoutError:
                raise failures.no_tools(TITLE, "it took too long") from None
            yield conversation


def _state_of(job: BrainJob) -> Path:
    """A conversation that has a database of its own goes on in that. Blocks."""
    return job.state if (job.state / _DATA).exists() else job.shared_state or job.state


async def _copy_sign_ins(sign_ins: SignIns) -> None:
    try:
        await asyncio.to_thread(sign_ins.copy_to_run)
    except (sqlite3.Error, ValueError) as error:
        raise failures.BrainFailure(
            f"Your OpenCode sign-ins cannot be read ({error}). Check that `opencode auth list` "
            "works in a terminal, then continue."
        ) from error
