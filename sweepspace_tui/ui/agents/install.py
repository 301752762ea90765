"""Add more agents, and the questions that setting one up asks. Call them inside a `@flow`."""

from textual.dom import DOMNode

from sweepspace_tui.agents import entries
from sweepspace_tui.agents.definition import Agent
from sweepspace_tui.agents.setup import install_script
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import YesOrNo, confirm, show
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from sweepspace_tui.ui.kit.work import attempt


class _InstallPicker(Picker[Agent]):
    KEYS = [Command("enter", "Install", "choose", "Install", priority=True)]


async def ask_to_connect(node: DOMNode, agent: Agent, no: str) -> bool | None:
    files = "\n".join(f"  {short_path(file)}" for file in entries.files(agent))
    text = (
        f"{agent.title} takes tools only from its own config, so Sweepspace would add "
        f"an entry to:\n\n{files}\n\n"
        "Nothing else there changes. The entry does nothing outside a Sweepspace pane, and "
        "Settings › Getting ready removes it."
    )
    return await show(node, YesOrNo(f"Give {agent.title} the map?", text, "Add the entry", no))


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
