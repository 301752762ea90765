"""Starts Claude Code for one run, with the user's sign-in and none of a project's settings."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import platformdirs

from sweepspace_tui.brains import failures
from sweepspace_tui.brains.brain import (
    START_SECONDS,
    BrainJob,
    Conversation,
    Model,
    Supervisor,
    empty_job,
)
from sweepspace_tui.brains.calls import CallChecker
from sweepspace_tui.brains.claude_code import account, tools
from sweepspace_tui.brains.claude_code.conversation import SIGNED_OUT, TITLE, StreamConversation
from sweepspace_tui.brains.failures import BrainFailure
from sweepspace_tui.context import rules_file
from sweepspace_tui.core.actions import Shell
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.core.tools import SERVER_NAME, Grant, ToolServer
from sweepspace_tui.installs import Installs
from sweepspace_tui.system.agent_settings import claude_folder, environment_with
from sweepspace_tui.system.file_ids import stamp
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.network import past_proxies
from sweepspace_tui.system.processes import run, spawn
from sweepspace_tui.system.shells import command_shell
from sweepspace_tui.system.trees import ProcessTree

COMMAND = "claude"
OLDEST_VERSION = "2.1.267"
"""It added `--system-prompt-snapshot`. Before 2.1.248, `@path` attaches a file unjudged."""
_SETTINGS, _SERVERS = "settings.json", "servers.json"
_DAY_MS = 24 * 3600 * 1000
_FLAGS = (
    "--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose",
    "--include-partial-messages", "--setting-sources=user", "--strict-mcp-config",
    "--permission-mode=default", "--permission-prompt-tool=stdio", "--system-prompt-snapshot=off",
)  # fmt: skip
_NO_COMMIT_ADVICE = {"attribution": {"commit": "", "pr": ""}}
_SHELL_NOTE = "Each shell command starts afresh in the project folder: `cd` does not carry over."
# Its `seed_read_state` request would say so, but takes effect only once the turn is over.
_MAP_NOTE = (
    f"Reading with `mcp__{SERVER_NAME}__read` does not count as reading the file for Edit or "
    "Write. Before you first change a file, call Read on it; with `offset` and `limit` set to "
    "the lines that the map gave, that costs little."
)


class ClaudeCode:
    def __init__(self, tool_server: ToolServer, installs: Installs) -> None:
        self._tool_server = tool_server
        self._installs = installs

    async def version(self) -> str | None:
        found = await self._installs.find(COMMAND)
        return (await self._installs.version(found) or "") if found else None

    async def check_ready(self) -> None:
        environment = self._environment(await asyncio.to_thread(_overrides))
        asking = [*await self._program(), "auth", "status"]
        # If it cannot say, the run will. Away from the project, whose settings could name a helper.
        with contextlib.suppress(ValueError, TimeoutError):
            said = await run(
                asking, cwd=Path(Path.home().anchor), env=environment, timeout=START_SECONDS
            )
            if json.loads(said.stdout).get("loggedIn") is False:
                raise BrainFailure(SIGNED_OUT)

    async def models(self, state: Path) -> list[Model]:
        async with self._start(empty_job(state), Supervisor(), str(uuid.uuid4())) as conversation:
            return conversation.models

    async def launch_inputs(self, job: BrainJob) -> object:
        def read(program: list[str]) -> object:
            folder = claude_folder()
            personal = [folder / "CLAUDE.md", *sorted(folder.glob("rules/**/*.md"))]
            rules = [rules_file.read(file, Path(file.anchor))[0] for file in personal]
            files = [stamp(file) for file in (Path(program[-1]), folder / "settings.json")]
            environment = self._environment(_overrides())
            return program, rules, files, account.sign_in_marks(), command_shell(), environment

        return job.comparable(), await asyncio.to_thread(read, await self._program())

    def delete_credentials(self, state: Path) -> None:
        for name in (_SETTINGS, _SERVERS):
            (state / name).unlink(missing_ok=True)

    @asynccontextmanager
    async def open(self, job: BrainJob, supervisor: Supervisor) -> AsyncIterator[Conversation]:
        async with AsyncExitStack() as stack:
            if job.in_scratch_folder:
                stack.push_async_callback(asyncio.to_thread, _remove_traces, job.folder)
            conversation = None
            if job.conversation_id:
                # It ends at once if it no longer has the session.
                with contextlib.suppress(BrainFailure):
                    conversation = await stack.enter_async_context(
                        self._start(job, supervisor, job.conversation_id)
                    )
            yield conversation or await stack.enter_async_context(
                self._start(job, supervisor, str(uuid.uuid4()))
            )

    @asynccontextmanager
    async def _start(
        self, job: BrainJob, supervisor: Supervisor, conversation_id: str
    ) -> AsyncIterator[StreamConversation]:
        program = await self._program()
        language, shell = await asyncio.to_thread(command_shell)
        settings, servers = job.state / _SETTINGS, job.state / _SERVERS
        log = job.state / "stderr.log"
        overrides = await asyncio.to_thread(_overrides)
        resumed = conversation_id == job.conversation_id
        argv = [
            *program,
            *_FLAGS,
            f"--tools={','.join(tools.offered(language, has_shell=job.shell))}",
            f"--settings={settings}",
            f"--mcp-config={servers}",
            f"--resume={conversation_id}" if resumed else f"--session-id={conversation_id}",
            *([f"--model={job.model}"] if job.model else []),
            *(["--no-session-persistence"] if job.in_scratch_folder else []),
        ]

        def is_saved_output(path: Path) -> bool:
            return path.parts[-3:-1] in (
                (conversation_id, "tool-results"),
                (conversation_id, "tasks"),
            )

        checker = CallChecker(
            tools.table(language, job.tools), job.folder, supervisor, is_saved_output
        )
        async with AsyncExitStack() as stack:
            ours = [tools.WithRedactedErrors(tool, supervisor) for tool in job.tools]
            grant = await self._tool_server.grant(ours, instructions=job.instructions)
            stack.callback(grant.revoke)
            stack.push_async_callback(asyncio.to_thread, self.delete_credentials, job.state)
            for file, content in (
                (settings, _settings(job, language, shell, overrides)),
                (servers, _servers(job, grant)),
            ):
                await asyncio.to_thread(file.write_text, json.dumps(content), encoding="utf-8")
            stderr, tree = stack.enter_context(log.open("wb")), ProcessTree()
            process = await stack.enter_async_context(
                spawn(
                    argv, cwd=job.folder, env=self._environment(overrides), stderr=stderr, tree=tree
                )
            )
            conversation = StreamConversation(
                process, tree, log, supervisor, checker, conversation_id, job.model
            )
            stack.push_async_callback(conversation.close)
            try:
                async with asyncio.timeout(START_SECONDS):
                    await conversation.begin(_role(job), resumed)
            except TimeoutError:
                raise failures.never_ready(TITLE) from None
            if job.tools or job.servers:
                await conversation.wait_for_servers(job.servers)
            yield conversation

    async def _program(self) -> list[str]:
        if found := await self._installs.find(COMMAND, OLDEST_VERSION):
            return found
        other = "or set `brain.name: opencode` in settings.yaml"
        if await self._installs.find(COMMAND):
            raise BrainFailure(
                f"Your Claude Code does not start, or is older than {OLDEST_VERSION}. Run "
                f"`claude update`, {other}."
            )
        raise BrainFailure(
            f"Claude Code is not installed. Install it from Start an agent, {other}."
        )

    def _environment(self, overrides: dict[str, str]) -> dict[str, str]:
        return {**os.environ, **overrides, "PATH": self._installs.path(), AGENT_MARK: "1"}


def _overrides() -> dict[str, str]:
    """The variables that must differ from the user's, wherever those are set. Blocks."""
    users = environment_with(claude_folder() / "settings.json")
    overrides = past_proxies(users)
    if account.is_declined(users.get(account.KEY_VARIABLE, "")):
        overrides[account.KEY_VARIABLE] = ""
    return overrides


def _remove_traces(folder: Path) -> None:
    """Removes the logs and temporary files that Claude Code keeps about a folder. Blocks."""
    name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    for place in (
        claude_folder() / "projects",
        platformdirs.user_cache_path("claude-cli-nodejs", appauthor=False),
        *Path(tempfile.gettempdir()).glob("claude*"),
    ):
        shutil.rmtree(place / name, ignore_errors=True)


def _role(job: BrainJob) -> str:
    edits_with_map = not job.read_only and any(tool.name == "read" for tool in job.tools)
    return paragraphs(job.role, _SHELL_NOTE * job.shell, _MAP_NOTE * edits_with_map)


def _settings(
    job: BrainJob, language: Shell, shell: str, overrides: dict[str, str]
) -> dict[str, object]:
    choice = {
        "bash": {"CLAUDE_CODE_SHELL": shell},
        "powershell": {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"},
    }
    return {
        # One of the user's own hooks could rewrite a call after it was allowed. Ours still run.
        "disableAllHooks": True,
        "disableSkillShellExecution": True,
        "permissions": {"ask": ["*"]},
        **({} if job.commits else _NO_COMMIT_ADVICE),
        # Commands are confined by Sweepspace, and one sandbox cannot start inside the other.
        "sandbox": {"enabled": False},
        # Here and not in the environment, which the user's settings override.
        "env": {
            **overrides,
            **choice[language],
            "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
            "CLAUDE_CODE_MAX_RETRIES": str(job.retries),
        },
    }


def _servers(job: BrainJob, grant: Grant) -> dict[str, object]:
    headers = {"Authorization": f"Bearer {grant.token}"}
    server = {"type": "http", "url": grant.mcp_url, "headers": headers, "timeout": _DAY_MS}
    return {"mcpServers": {**job.servers, SERVER_NAME: server}}
