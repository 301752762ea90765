"""The form for one routine."""

import time

from textual import on
from textual.app import ComposeResult
from textual.widgets import Input, Select, Static, TextArea

from sweepspace_tui.core.text import local_minute
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.form import Form, field
from sweepspace_tui.ui.kit.text import MUTED, plain
from sweepspace_tui.ui.kit.work import attempt
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.routines.routine import EVENTS, checked_cron, in_words, next_time
from sweepspace_tui.work.bots.routines.routines import Listed, Routines

_SCHEDULE = "schedule"


class RoutineForm(Form):
    KEYS = [Command("tab", "Next field", "app.focus_next", "Next field")]
    DEFAULT_CSS = """
    RoutineForm TextArea { height: 6; }
    RoutineForm Select > SelectCurrent { background: $panel; }
    RoutineForm Select:focus #label { text-style: reverse; }
    """

    def __init__(self, routines: Routines, bot: Bot, old: Listed | None = None) -> None:
        super().__init__(f"Routine {old.id}" if old else f"A routine for {bot.title}")
        self._routines, self._bot, self._old = routines, bot, old
        routine = old.routine if old else None
        self._job = TextArea(
            routine.job if routine else "",
            placeholder="What it does each time. It starts afresh, and nobody answers its cards.",
            compact=True,
            highlight_cursor_line=False,
        )
        choices = [("On a schedule", _SCHEDULE), *((text, it) for it, text in EVENTS.items())]
        when: str = (routine and routine.when) or _SCHEDULE
        self._when = Select(choices, value=when, allow_blank=False, compact=True)
        self._cron = Input((routine and routine.cron) or "0 9 * * mon-fri", compact=True)
        self._meaning = Static()
        self._schedule = field("Schedule", self._cron, self._meaning)
        self.first = self._tried = routine.job if routine else "", when, self._cron.value

    def body(self) -> ComposeResult:
        yield from (field("Job", self._job), field("Runs", self._when))
        yield from (self._schedule, self.problem)

    @on(Select.Changed)
    @on(Input.Changed)
    def _explain(self) -> None:
        self._schedule.display = self._when.value == _SCHEDULE
        try:
            cron = checked_cron(self._cron.value)
            meaning = f"{in_words(cron)}. Next: {local_minute(next_time(cron, time.time()))}"
        except ValueError as error:
            meaning = f"{error}."
        self._meaning.update(plain(meaning, MUTED))
        if self.typed != self._tried:
            self.problem.show()

    @property
    def typed(self) -> tuple[str, str, str]:
        return self._job.text, str(self._when.value), self._cron.value

    async def store(self) -> str:
        job, when, cron = self._tried = self.typed
        trigger = (cron, None) if when == _SCHEDULE else (None, when)
        replaces = self._old.id if self._old else None
        return str(
            await attempt(self._routines.save(self._bot.name, job, *trigger, replaces=replaces))
        )
