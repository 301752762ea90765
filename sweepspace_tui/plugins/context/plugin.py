"""Gives a session the rules and skills of the user's checkout, never those of a task's branch."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sweepspace_tui.context import briefing
from sweepspace_tui.context.context import Context
from sweepspace_tui.context.loader import Loader
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.moments import AfterTool, Moment, UserSaid
from sweepspace_tui.plugins.context.in_panes import PaneContext
from sweepspace_tui.plugins.context.run_rules import RunRules
from sweepspace_tui.sessions.headless.driver import HeadlessDriver
from sweepspace_tui.sessions.plugin import Attachment, by_kind
from sweepspace_tui.sessions.terminal.driver import TerminalDriver

_READ_PERSONAL_RULES = ("claude-code",)
"""The brains that load `~/.claude/CLAUDE.md` and its relatives by themselves."""


class ContextPlugin:
    def __init__(self, context: Context, events: Events) -> None:
        self._context, self._events = context, events
        self.attach = by_kind(pane=self._in_pane, bot=self._in_run, role=self._in_run)

    @asynccontextmanager
    async def _in_pane(self, driver: TerminalDriver) -> AsyncIterator[Attachment]:
        loader = Loader(self._context, driver.folder)
        async with Background(self._events) as background:
            yield await PaneContext(self._context, loader, driver).start(background)

    @asynccontextmanager
    async def _in_run(self, driver: HeadlessDriver) -> AsyncIterator[Attachment]:
        context, job = self._context, driver.setup.job
        loader = Loader(context, job.folder)
        await context.refresh()
        rules, personal = context.all_rules, driver.brain not in _READ_PERSONAL_RULES
        given = [*rules.personal, *rules.parents, *rules.project]
        log = job.state / f"rules-{driver.brain}.txt"
        later = RunRules(context.root, job.folder, given, log, personal=personal)

        async def on(moment: Moment) -> str:
            if isinstance(moment, AfterTool):
                return await later.after(moment.actions, driver.note)
            return loader.expansion(moment.text).strip() if isinstance(moment, UserSaid) else ""

        text = briefing.whole(given if personal else given[len(rules.personal) :], context.skills)
        yield Attachment([loader.tool] if context.usable_skills else [], on=on, system_prompt=text)
