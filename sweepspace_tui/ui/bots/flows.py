"""The actions on a bot that ask the user something first."""

from pathlib import Path

from textual.dom import DOMNode

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.text import visible
from sweepspace_tui.services import Services
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.bots.form import HOMES, BotFileForm, BotForm
from sweepspace_tui.ui.bots.pickers import BrainPicker
from sweepspace_tui.ui.kit.dialog import confirm, show
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.work import attempt
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.bots import Bots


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


async def edit(node: DOMNode, services: Services, name: str, *, as_text: bool = False) -> None:
    library = services.bots.library
    bot = await library.find(name)
    if bot.problem and not bot.text:
        raise bot.problem
    if visible(bot.text) != bot.text:
        raise FileProblem(bot.path, None, "it has hidden characters. Use your own editor.")
    as_text = as_text or bot.problem is not None
    await show(node, BotFileForm(library, bot) if as_text else BotForm(services, bot))


async def pick_brain(node: DOMNode, services: Services, bot: Bot) -> None:
    bots = services.bots
    if brain := await show(node, BrainPicker(services)):
        await attempt(bots.library.change(bot, {"brain": brain[0], "model": brain[1]}))
        if bots.runner.live(bot.name):
            node.app.notify("Its next turn uses that. This one goes on as it began.")


async def forget(node: DOMNode, bots: Bots, bot: Bot) -> None:
    text = "It forgets all that was said. What it did stays on record."
    if await confirm(node, f"Start afresh with {bot.title}?", text, "Start afresh"):
        await attempt(bots.forget(bot.name))


async def reset_computer(node: DOMNode, bots: Bots, bot: Bot) -> None:
    text = "This deletes its files, installs and sign-ins. Your project and its branch stay."
    if await confirm(node, f"Reset {bot.title}'s computer?", text, "Reset"):
        await attempt(bots.reset_computer(bot.name))
        node.app.notify("It gets a new computer at its next turn.")


async def dismiss(node: DOMNode, bots: Bots, bot: Bot) -> None:
    place = short_path(Path(bots.library.shown(bot.path)))
    text = f"This deletes {place}, and ends its conversation."
    if bot.settings.where == "own-computer":
        text += " Its computer's files and sign-ins are deleted too."
    if await confirm(node, f"Dismiss {bot.title}?", text, "Dismiss"):
        await attempt(bots.dismiss(bot.name))
