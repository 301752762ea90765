"""A bot's routines, with the next time and the past results of each."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from sweepspace_tui.core.text import local_minute, one_line
from sweepspace_tui.services import Services
from sweepspace_tui.sessions.headless.transcript import shortened
from sweepspace_tui.system import autostart
from sweepspace_tui.ui.bots import words
from sweepspace_tui.ui.bots.routine_form import RoutineForm
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, confirm, show
from sweepspace_tui.ui.kit.states import state_label
from sweepspace_tui.ui.kit.text import MUTED, plain
from sweepspace_tui.ui.kit.work import attempt, flow, listen
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.routines.routines import Listed, RoutinesChanged

_RESULT_CHARACTERS = 600
_OFFERED = "autostart_offered"
_EMPTY = (
    "A routine is a job that this bot does by itself: on a schedule, when the base branch moves, "
    "or when a task merges. It needs no window, and its result goes to the inbox."
)
_OFFER = (
    "Routines run while Sweepspace does, with or without a window. With this, each login starts "
    "it for the projects that have routines. `sweepspace autostart off` undoes it."
)


class RoutinesDialog(Dialog[None]):
    KEYS = [
        Command("n", "Add a routine", "new", "New"),
        Command("t", "Trust the routine and its bot", "trust", "Trust"),
        Command("e", "Edit the routine", "edit", "Edit"),
        Command("r", "Run the routine now", "run", "Run now"),
        Command("p", "Pause the routine", "pause", "Pause"),
        Command("c", "Resume the routine", "resume", "Resume"),
        Command("x delete", "Remove the routine", "remove", "Remove"),
        Command("l", "Start routines at login, or stop that", "login", "At login"),
        Command("escape", "Close", "cancel", "Close"),
    ]
    DEFAULT_CSS = """
    RoutinesDialog > #box { width: 100; }
    RoutinesDialog OptionList {
        height: auto; max-height: 5; margin-bottom: 1;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    RoutinesDialog .grows { max-height: 42vh; }
    """

    def __init__(self, services: Services, bot: Bot) -> None:
        super().__init__(f"{bot.title}'s routines")
        self._services, self._routines, self._bot = services, services.bots.routines, bot
        self._list, self._about = OptionList(compact=True), Static()
        self._chosen = 0

    def body(self) -> ComposeResult:
        yield from (self._list, VerticalScroll(self._about, classes="grows"), self.problem)

    def on_mount(self) -> None:
        listen(self, self._services.workspace.events, RoutinesChanged, lambda _: self._show())
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        listed = self._listed
        paused = listed and self._routines.records.progress[listed.id].paused
        offered = {
            "trust": listed and not listed.trusted,
            "run": listed and not listed.problem and not self._routines.is_running(listed.id),
            "pause": listed and not paused,
            "resume": paused,
            **dict.fromkeys(("edit", "remove"), listed),
        }
        return bool(offered.get(action, True))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._chosen = int(event.option.id or 0)
        self._describe()

    @flow
    async def action_new(self) -> None:
        preferences = self._services.workspace.preferences
        if await self._edit(None) and not await preferences.get(_OFFERED):
            await preferences.set(_OFFERED, True)
            if not await asyncio.to_thread(autostart.entry):
                await self._offer_login()

    @flow
    async def action_edit(self) -> None:
        await self._edit(self._listed)

    @flow
    async def action_trust(self) -> None:
        if listed := self._listed:
            await self._change(self._routines.ask_for_trust(listed))

    @flow
    async def action_run(self) -> None:
        await attempt(self._services.scheduler.run_now(self._chosen))

    @flow
    async def action_pause(self) -> None:
        await self._change(self._routines.pause(self._chosen))

    @flow
    async def action_resume(self) -> None:
        await self._change(self._routines.resume(self._chosen))

    @flow
    async def action_remove(self) -> None:
        if (listed := self._listed) and await confirm(
            self, f"Remove routine {listed.id}?", listed.routine.job, "Remove"
        ):
            await self._change(self._routines.remove(listed.id))

    @flow
    async def action_login(self) -> None:
        if not (entry := await asyncio.to_thread(autostart.entry)):
            await self._offer_login()
        elif await confirm(self, "Start nothing at login?", f"This removes {entry}.", "Remove"):
            await attempt(asyncio.to_thread(autostart.turn_off))

    @property
    def _listed(self) -> Listed | None:
        return self._routines.listed.get(self._chosen)

    async def _offer_login(self) -> None:
        if await confirm(self, "Start routines when you log in?", _OFFER, "Start at login"):
            await attempt(asyncio.to_thread(autostart.turn_on))

    async def _edit(self, old: Listed | None) -> bool:
        if saved := await show(self, RoutineForm(self._routines, self._bot, old)):
            self._chosen = int(saved)
            await attempt(self._services.scheduler.look())
            self._show()
        return bool(saved)

    async def _change(self, work: Coroutine[Any, Any, object]) -> None:
        await attempt(work)
        await attempt(self._services.scheduler.look())
        self._show()

    def _show(self) -> None:
        own = self._routines.of(self._bot.name)
        ids = [it.id for it in own]
        self._chosen = self._chosen if self._chosen in ids else next(iter(ids), 0)
        rows = [
            Content.assemble(
                f" {it.id}  ",
                words.routine_state(self._routines, it),
                f"  {one_line(it.routine.job[:200])}",
            )
            for it in own
        ]
        with self.prevent(OptionList.OptionHighlighted):
            self._list.set_options(map(Option, rows, map(str, ids)))
            self._list.highlighted = ids.index(self._chosen) if ids else None
        was_shown, self._list.display = self._list.display, bool(ids)
        if ids and not was_shown:
            self._list.focus()
        files = self._routines.files.values()
        self.problem.show("\n".join(str(file.problem) for file in files if file.problem))
        self._describe()

    def _describe(self) -> None:
        self.refresh_bindings()
        if not (listed := self._listed):
            self._about.update(plain(_EMPTY, MUTED))
            return
        records = self._routines.records
        origin = " It came with the project." if listed.home == "project" else ""
        lines = [plain(f"{listed.routine.trigger}.{origin}", MUTED)]
        if held := records.progress[listed.id].paused or listed.problem:
            lines.append(plain(held, "$accent"))
        for it in records.outcomes_of(listed.id):
            lines.append(
                Content.assemble(f"\n{local_minute(it.started_at)}  ", state_label(it.state))
            )
            lines += [plain(shortened(it.text, _RESULT_CHARACTERS))] if it.text else []
            lines += (plain(f"Refused: {one_line(each.what)}", "$warning") for each in it.refused)
        if not records.outcomes_of(listed.id):
            lines.append(plain("It has not run yet.", MUTED))
        self._about.update(Content("\n").join(lines))
