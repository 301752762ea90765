"""Keeps a brain running between a bot's turns or a task's steps, so that the next starts at once.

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
from sweepspace_tui.core.tools import Picture, Tool, declaration
from sweepspace_tui.system.file_ids import file_id
from sweepspace_tui.system.trees import wait_until_gone

log = logging.getLogger(__name__)

IDLE_SECONDS = 600
MOST_IDLE = 3
RESET_SECONDS = 10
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
        self.name, self.description, self.read_only, self.input_schema = declaration(tool)
        self._relay = relay

    async def call(self, arguments: Mapping[str, Any]) -> str | Picture:
        if not (tool := self._relay.tools.get(self.name)):
            raise UserError(f"`{self.name}` cannot be used in this run.")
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
        opening = brain.open(self._relayed(job), cast(Supervisor, self.relay))
        self.conversation = await self.stack.enter_async_context(opening)

    def _relayed(self, job: BrainJob) -> BrainJob:
        now, later = (
            [_RelayedTool(tool, self.relay) for tool in tools]
            for tools in (job.tools, job.later_tools)
        )
        return replace(job, tools=now, later_tools=later)

    async def note_own_processes(self) -> None:
        self._own = await asyncio.to_thread(self.conversation.tree.members)

    async def has_leftovers(self) -> bool:
        """Whether something that the run started is still running."""
        others = await asyncio.to_thread(self.conversation.tree.members) - self._own
        return not await asyncio.to_thread(wait_until_gone, others, LEFTOVER_SECONDS)

    async def takes(self, job: BrainJob) -> bool:
        try:
            async with asyncio.timeout(RESET_SECONDS):
                await self.conversation.reset(self._relayed(job))
        except (BrainFailure, TimeoutError) as error:
            log.info("An idle brain is replaced: %r", error)
            return False
        return True


class WarmBrains:
    """Both tables are by the folder of a brain's state, which one brain at a time may use."""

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
        state, launched_with = job.shared_state or job.state, None
        if not job.servers and (keep or state in self._idle):
            # A worktree may have been made again in the same place.
            folder = await asyncio.to_thread(file_id, job.folder)
            launched_with = brain, folder, await brain.launch_inputs(job)
        running = await self._take(state, job, launched_with)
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
                await self._keep(state, running)
        finally:
            if running and self._idle.get(state) is not running:
                await self._ending_of(state, running)

    async def release(self, state: Path) -> None:
        """Returns once no idle brain uses this folder."""
        self._end(state)
        if ending := self._ending.get(state):
            await asyncio.wait([ending])

    async def close(self) -> None:
        for state in list(self._idle):
            self._end(state)
        await asyncio.gather(*self._ending.values(), return_exceptions=True)

    async def _take(self, state: Path, job: BrainJob, launched_with: object) -> _Running | None:
        """Returns the idle brain if it fits the job, and otherwise ends it."""
        running = self._idle.get(state)
        if (
            running
            and running.launched_with == launched_with
            and await running.takes(job)
            and state in self._idle
        ):
            return self._remove(state)
        await self.release(state)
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
