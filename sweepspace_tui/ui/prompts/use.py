"""Using a Custom Prompt: which one, and for whom. Call it inside a `@flow`."""

from typing import TYPE_CHECKING

from sweepspace_tui.context import excerpts
from sweepspace_tui.context.excerpts import Excerpt
from sweepspace_tui.context.prompts import Prompt
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.selection import ShowsCode
from sweepspace_tui.ui.panes.decorations import state_words
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.workspace import Workspace

if TYPE_CHECKING:
    from sweepspace_tui.ui.frame.screen import MainScreen

_TITLE_ROOM = 44


async def use_prompt(
    screen: "MainScreen", workspace: Workspace, prompt: Prompt | None, source: ShowsCode
) -> None:
    """Nothing is sent: the text waits at the agent's prompt, or in the bot's message box."""
    selected = source.selected_code()
    prompt = prompt or await _choose_prompt(screen, workspace, selected)
    if prompt is None:
        return
    target = await choose(screen, f"{prompt.name}: who gets it?", await _targets(workspace))
    if target is None:
        return
    # Only now, as keys typed between the two dialogs would not wait long for git.
    excerpt = await _excerpt(workspace, prompt, source, selected)
    text = excerpts.message(prompt.text, excerpt)
    if isinstance(target, Pane):
        _to_pane(screen, workspace, target, text, _by_reference(prompt, excerpt))
        source.code_used()
        await screen.action_show_view("Agents")
    else:
        source.code_used()
        await _to_bot(screen, target, text)


async def _choose_prompt(
    screen: "MainScreen", workspace: Workspace, selected: Excerpt | None
) -> Prompt | None:
    prompts = workspace.prompts
    await prompts.refresh()
    if prompts.problem:
        screen.notify(str(prompts.problem), severity="error", timeout=15)
    if not prompts.all:
        raise UserError("You have no Custom Prompts. Add one in Settings.")
    about = "nothing is selected"
    if selected:
        # The end of a path says the most.
        cut = len(selected.where) > _TITLE_ROOM
        about = f"…{selected.where[1 - _TITLE_ROOM :]}" if cut else selected.where
    choices = [PickerItem(prompt, prompt.name, prompt.text[:200]) for prompt in prompts.all]
    return await choose(screen, f"Custom Prompts: {about}", choices)


async def _excerpt(
    workspace: Workspace, prompt: Prompt, source: ShowsCode, selected: Excerpt | None
) -> Excerpt | None:
    if selected and prompt.include_selected_code:
        return selected
    if prompt.include_changes:
        return await source.changes_shown() or await excerpts.of_uncommitted(workspace.root)
    return None


async def _targets(workspace: Workspace) -> list[PickerItem[Pane | Bot]]:
    """The agents and bots that can take a prompt, the last used first."""
    bots, panes = (await workspace.services()).bots, workspace.panes
    await bots.library.refresh()
    choices: list[PickerItem[Pane | Bot]] = [
        PickerItem(pane, pane.title, f"pane {pane.id}  {state_words(pane)}")
        for pane in panes.all()
        if pane.agent and pane.pid
    ]
    usable = [bot for bot in bots.library.bots.values() if not bot.problem]
    choices += [PickerItem(bot, bot.title, f"bot  {bots.status(bot.name)}") for bot in usable]
    if not choices:
        raise UserError("Nobody is here to take a prompt. Start an agent, or hire a bot.")
    last = (
        bots.library.bots.get(bots.view_state.selected)
        if workspace.view == "Bots"
        else panes.focused
    )
    return sorted(choices, key=lambda choice: choice.value is not last)


def _by_reference(prompt: Prompt, excerpt: Excerpt | None) -> str | None:
    return f"{prompt.text} ({excerpt.where})" if excerpt and excerpt.on_disk else None


def _to_pane(
    screen: "MainScreen", workspace: Workspace, pane: Pane, text: str, short: str | None
) -> None:
    if not pane.prefill(text, short):
        got = "where the code is, and not the code" if short else "it all on one line"
        screen.notify(f"{pane.title} takes no pastes, so it got {got}.")
    workspace.panes.focus(pane.id)


async def _to_bot(screen: "MainScreen", bot: Bot, text: str) -> None:
    from sweepspace_tui.ui.bots.view import BotsView

    await screen.action_show_view("Bots")
    await screen.query_one(BotsView).prefill(bot.name, text)
