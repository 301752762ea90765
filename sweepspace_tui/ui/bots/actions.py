"""The actions on a bot, and what they ask the user first."""

from pathlib import Path

from textual.dom import DOMNode

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.text import visible
from sweepspace_tui.plugins.memory.memory import CREW
from sweepspace_tui.services import Services
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.bots.form import HOMES, BotFileForm, BotForm
from sweepspace_tui.ui.bots.notes import NotesDialog
from sweepspace_tui.ui.bots.pickers import BrainPicker
from sweepspace_tui.ui.bots.routines import RoutinesDialog
from sweepspace_tui.ui.its_screen.full_size import open_full_size
from sweepspace_tui.ui.kit.dialog import confirm, show
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.undo.dialog import undo
from sweepspace_tui.work.bots.bot import Bot

_ON_A_BRANCH = (
    "Nothing to undo in your checkout. What it changes on its computer goes to a branch, which "
    "you can delete on the Board, under Agents' branches."
)


class BotActions(View):
    """The half of `BotsView` that changes the selected bot."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._bots = services, services.bots
        self._view_state = services.bots.view_state

    @flow
    async def action_full_size(self) -> None:
        if bot := self._bot:
            await open_full_size(self, self._bots.viewer, bot)

    @flow
    async def action_resume(self) -> None:
        await attempt(self._bots.resume(self._view_state.selected))

    @flow
    async def action_stop(self) -> None:
        await attempt(self._bots.stop(self._view_state.selected))

    @flow
    async def action_stop_all(self) -> None:
        await attempt(self._bots.stop_all())

    @flow
    async def action_undo(self) -> None:
        run_ids = self._bots.records.run_ids(self._view_state.selected)
        checkpoints = self._services.checkpoints
        if self._has_computer and not await checkpoints.all(set(run_ids)):
            self.notify(_ON_A_BRANCH)
        else:
            await undo(self, checkpoints, run_ids)

    @flow
    async def action_edit(self) -> None:
        await self._edit(as_text=False)

    @flow
    async def action_edit_file(self) -> None:
        await self._edit(as_text=True)

    @flow
    async def action_routines(self) -> None:
        if bot := self._bot:
            await show(self, RoutinesDialog(self._services, bot))

    @flow
    async def action_notes(self) -> None:
        if bot := self._bot:
            await show(self, NotesDialog(self._services.memory, bot.name, bot.title))

    @flow
    async def action_crew_notes(self) -> None:
        await show(self, NotesDialog(self._services.memory, CREW, "The crew"))

    @flow
    async def action_brain(self) -> None:
        if (bot := self._bot) and (brain := await show(self, BrainPicker(self._services))):
            await attempt(self._bots.library.change(bot, {"brain": brain[0], "model": brain[1]}))
            if self._bots.runner.live(bot.name):
                self.notify("Its next turn uses that. This one goes on as it began.")

    @flow
    async def action_forget(self) -> None:
        bot, text = self._bot, "It forgets all that was said. Its notes and its log stay."
        if bot and await confirm(self, f"Start afresh with {bot.title}?", text, "Start afresh"):
            await attempt(self._bots.forget(bot.name))

    @flow
    async def action_reset_computer(self) -> None:
        bot = self._bot
        text = "This deletes its files, installs and sign-ins. Your project and its branch stay."
        if bot and await confirm(self, f"Reset {bot.title}'s computer?", text, "Reset"):
            await attempt(self._bots.reset_computer(bot.name))
            self.notify("It gets a new computer at its next turn.")

    @flow
    async def action_dismiss(self) -> None:
        if bot := self._bot:
            place = short_path(Path(self._bots.library.shown(bot.path)))
            text = f"This deletes {place}, and its notes and your routines for it here."
            text += " Its conversation ends."
            if self._has_computer:
                text += " Its computer's files and sign-ins are deleted too."
            if await confirm(self, f"Dismiss {bot.title}?", text, "Dismiss"):
                await attempt(self._bots.dismiss(bot.name))

    @property
    def _bot(self) -> Bot | None:
        name = self._view_state.selected
        without_file = Bot(name, "project", Path()) if name in self._bots.at_work else None
        return self._bots.library.bots.get(name, without_file)

    @property
    def _has_computer(self) -> bool:
        return bool(self._bot and self._bot.settings.where == "own-computer")

    async def _edit(self, *, as_text: bool) -> None:
        library = self._bots.library
        bot = await library.find(self._view_state.selected)
        if bot.problem and not bot.text:
            raise bot.problem
        if visible(bot.text) != bot.text:
            raise FileProblem(bot.path, None, "it has hidden characters. Use your own editor.")
        as_text = as_text or bot.problem is not None
        await show(self, BotFileForm(library, bot) if as_text else BotForm(self._services, bot))


async def hire(node: DOMNode, services: Services) -> str | None:
    """The new bot's name, if there is one."""
    library = services.bots.library
    offered = [bot for bot in await library.catalog() if bot.name not in library.bots]
    choices = [
        PickerItem("", "Write your own", "Name it, and brief it"),
        *(PickerItem(bot.name, bot.title, bot.settings.description) for bot in offered),
    ]
    name = await choose(node, "Hire", choices)
    if name == "":
        return await show(node, BotForm(services))
    homes = [PickerItem(home, *text.split(": ")) for home, text in HOMES.items()]
    if name and (home := await choose(node, "Keep it where?", homes)):
        return (await attempt(library.hire(name, home))).name
    return None
