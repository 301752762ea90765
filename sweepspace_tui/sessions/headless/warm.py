"""Keeps a brain running between two runs of one conversation, so that the second starts at once.

A brain never holds a run's supervisor or tools. It holds stand-ins that lead to the current run,
and between runs to a refusal.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from sweepspace_tui.brains.brain import Brain, BrainJob, Conversation, Model, Supervisor, Usage
from sweepspace_tui.brains.failures import BrainFailure
from sweepspace_tui.core.actions import Action, Ruling
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import Picture, Tool
from sweepspace_tui.system.trees import wait_until_gone

log = logging.getLogger(__name__)

IDLE_SECONDS = 600
MOST_IDLE = 3
RESET_SECONDS = 5
LEFTOVER_SECONDS = 0.25
"""A command's wrapper ends a moment after its result."""


class _Idle(Supervisor):
    """Refuses everything. A brain that works while no run is going is ended."""

    def __init__(self, end_brain: Callable[[], object]) -> None:
        self._end_brain = end_brain

    async def check(self, action: Action) -> Ruling:
        self._end_brain()
        return await super().check(action)

    async def before_model_call(self, model: Model) -> Ruling:
        self._end_brain()
        return await super().before_model_call(model)

    def said(self, text: str) -> None:
        self._end_brain()

    def tool_began(self, call_id: str, request: object) -> None:
        self._end_brain()


class _Relay:
    """Stands in for the current run's supervisor, and tells it only of its own usage."""

    def __init__(self) -> None:
        self._supervisor = Supervisor()
        self._total = self._before = Usage()
        self.tools: dict[str, Tool] = {}

    def lead_to(self, supervisor: Supervisor, *tools: Tool) -> None:
        self._supervisor, self._before = supervisor, self._total
        self.tools = {tool.name: tool for tool in tools}

    def spent(self, usage: Usage) -> None:
        self._total = usage
        self._supervisor.spent(usage - self._before)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._supervisor, name)


class _RelayedTool:
    """Stands in for the current run's tool of the same name."""

    def __init__(self, tool: Tool, relay: _Relay) -> None:
        self.name, self.description, self.read_only, self.input_schema = _declaration(tool)
        self._relay = relay

    async def call(self, arguments: Mapping[str, Any]) -> str | Picture:
        if not (tool := self._relay.tools.get(self.name)):
            raise UserError("The run has ended.")
        return await tool.call(arguments)


class _Running:
    """One started brain."""

    def __init__(self, launched_with: object) -> None:
        self.launched_with = launched_with
        self.relay = _Relay()
        self.stack = AsyncExitStack()
        self.timer: asyncio.TimerHandle | None = None

    async def start(self, brain: Brain, job: BrainJob, supervisor: Supervisor) -> None:
        self.relay.lead_to(supervisor, *job.tools)
        job = replace(job, tools=[_RelayedTool(tool, self.relay) for tool in job.tools])
        opening = brain.open(job, cast(Supervisor, self.relay))
        self.conversation = await self.stack.enter_async_context(opening)

    async def note_own_processes(self) -> None:
        self._own = await asyncio.to_thread(self.conversation.tree.members)

    async def has_leftovers(self) -> bool:
        """Whether something that the run started is still running."""
        others = await asyncio.to_thread(self.conversation.tree.members) - self._own
        return not await asyncio.to_thread(wait_until_gone, others, LEFTOVER_SECONDS)

    async def answers(self) -> bool:
        try:
            async with asyncio.timeout(RESET_SECONDS):
                await self.conversation.reset()
        except (BrainFailure, TimeoutError) as error:
            log.info("An idle brain is replaced: %r", error)
            return False
        return True


class WarmBrains:
    """Both tables are by the folder of a conversation, which one brain at a time may use."""

    def __init__(self) -> None:
        self._idle: dict[Path, _Running] = {}
        """Oldest first."""
        self._ending: dict[Path, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def open(
        self, brain: Brain, job: BrainJob, supervisor: Supervisor, keep: Callable[[], bool] | None
    ) -> AsyncIterator[Conversation]:
        """Like `Brain.open`, but the brain stays if `keep` is true at the end of the block."""
        # The user's MCP servers last for one run, so their brain does too.
        keep = None if job.servers else keep
        launched_with = keep and (brain, _launch_part(job), await brain.launch_inputs())
        running = await self._take(job, launched_with)
        try:
            if running:
                running.relay.lead_to(supervisor, *job.tools)
            else:
                running = _Running(launched_with)
                await running.start(brain, job, supervisor)
                if keep:
                    await running.note_own_processes()
            yield running.conversation
            if keep and keep():
                await self._keep(job.state, running)
        finally:
            if running and self._idle.get(job.state) is not running:
                await self._ending_of(job.state, running)

    async def close(self) -> None:
        for state in list(self._idle):
            self._end(state)
        await asyncio.gather(*self._ending.values(), return_exceptions=True)

    async def _take(self, job: BrainJob, launched_with: object) -> _Running | None:
        """Returns the conversation's idle brain if it fits the job, and otherwise ends it."""
        running = self._idle.get(job.state)
        if (
            running
            and running.launched_with == launched_with
            and running.conversation.conversation_id == job.conversation_id
            and await running.answers()
            and job.state in self._idle
        ):
            return self._remove(job.state)
        self._end(job.state)
        if ending := self._ending.get(job.state):
            await asyncio.wait([ending])
        return None

    async def _keep(self, state: Path, running: _Running) -> None:
        running.relay.lead_to(_Idle(lambda: self._end(state)))
        running.timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end, state)
        self._idle[state] = running
        if await running.has_leftovers():
            self._end(state)
        for oldest in list(self._idle)[: max(len(self._idle) - MOST_IDLE, 0)]:
            self._end(oldest)

    def _remove(self, state: Path) -> _Running | None:
        if (running := self._idle.pop(state, None)) and running.timer:
            running.timer.cancel()
        return running

    def _end(self, state: Path) -> None:
        if running := self._remove(state):
            self._start_ending(state, running)

    async def _ending_of(self, state: Path, running: _Running) -> None:
        await asyncio.shield(self._ending.get(state) or self._start_ending(state, running))

    def _start_ending(self, state: Path, running: _Running) -> asyncio.Task[None]:
        ending = self._ending[state] = asyncio.create_task(running.stack.aclose())
        ending.add_done_callback(lambda _: self._ending.pop(state))
        return ending


def _launch_part(job: BrainJob) -> object:
    return replace(job, tools=(), conversation_id=""), list(map(_declaration, job.tools))


def _declaration(tool: Tool) -> tuple[str, str, bool, dict[str, Any]]:
    return tool.name, tool.description, tool.read_only, tool.input_schema
