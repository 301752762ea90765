"""Add more agents, and the questions that setting one up asks. Call them inside a `@flow`."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.dom import DOMNode
from textual.widgets import Static

from sweepspace_tui.agents import entries
from sweepspace_tui.agents.definition import Agent
from sweepspace_tui.agents.setup import install_script
from sweepspace_tui.core.text import visible
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.commands import Command, Offer
from sweepspace_tui.ui.kit.dialog import Dialog, confirm, show
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from sweepspace_tui.ui.kit.work import attempt


class _InstallPicker(Picker[Agent]):
    KEYS = [Command("enter", "Install", "choose", "Install", priority=True)]


class _Connect(Dialog[bool]):
    KEYS = [Command("y", "Yes", "say(True)"), Command("n", "No", "say(False)")]

    def __init__(self, agent: Agent, no: str) -> None:
        super().__init__(f"Give {agent.title} the map?")
        self._agent, self._no = agent, no

    def body(self) -> ComposeResult:
        files = "\n".join(f"  {short_path(file)}" for file in entries.files(self._agent))
        text = (
            f"{self._agent.title} takes tools only from its own config, so Sweepspace would add "
            f"an entry to:\n\n{files}\n\n"
            "Nothing else there changes. The entry does nothing outside a Sweepspace pane, and "
            "Settings › Getting ready removes it."
        )
        yield VerticalScroll(Static(Content(visible(text))), classes="grows")

    def hints(self) -> Sequence[Offer]:
        yes = Command("y", "Yes", "say(True)", "Add the entry")
        no = Command("n", "No", "say(False)", self._no)
        return [Offer(self, yes), Offer(self, no), *super().hints()]

    def action_say(self, yes: bool) -> None:
        self.answer(yes)


async def ask_to_connect(node: DOMNode, agent: Agent, no: str) -> bool | None:
    return await show(node, _Connect(agent, no))


async def add_more_agents(node: DOMNode, agents: Agents) -> None:
    choices = [
        PickerItem(each.agent, each.agent.title, each.agent.summary)
        for each in await agents.setup.listed()
        if not each.installed
    ]
    if agent := await show(node, _InstallPicker("Add more agents", choices)):
        await install(node, agents, agent)


async def install(node: DOMNode, agents: Agents, agent: Agent, *, update: bool = False) -> None:
    script = install_script(agent)
    if not script:
        agents.install_in_background(agent, update=update)
        return
    text = (
        f"{agent.title} has only an install script. This is its official command:\n\n"
        f"  {script}\n\n"
        "It downloads a script and runs it as you, outside Sweepspace's own folder. Sweepspace "
        "cannot check what that script does."
    )
    if await confirm(node, f"Install {agent.title}?", text, "Run it in a pane"):
        await attempt(agents.run_install_script(agent, script))
