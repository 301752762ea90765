"""Start an agent. Call it inside a `@flow`."""

from dataclasses import dataclass, replace

from textual.dom import DOMNode

from sweepspace_tui.agents.setup import ListedAgent
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.events import Notice
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.tabs import Where
from sweepspace_tui.ui.agents.install import add_more_agents, ask_to_connect
from sweepspace_tui.ui.first_commit import with_first_commit
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import ask_text, show
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from sweepspace_tui.ui.kit.work import attempt


@dataclass(frozen=True)
class _StartChoice:
    listed: ListedAgent | None
    """None is Add more agents."""
    own_branch: bool = False
    problem: FileProblem | None = None


class _StartPicker(Picker[_StartChoice]):
    KEYS = [
        Command("enter", "Start", "choose", "Start", priority=True),
        Command("tab", "Start on its own branch", "own_branch", "On its own branch", priority=True),
    ]

    async def action_own_branch(self) -> None:
        if choice := await self.highlighted():
            self.answer(replace(choice.value, own_branch=True))


async def start_agent(node: DOMNode, agents: Agents, split: Where | None = None) -> Pane | None:
    listed = sorted(await agents.setup.listed(), key=lambda each: not each.installed)
    ready = [each for each in listed if each.installed or each.agent.essential]
    others = ", ".join(each.agent.title for each in listed if each not in ready)
    choices = [PickerItem(_StartChoice(each), each.agent.title, _detail(each)) for each in ready]
    for name, problem in (await agents.setup.catalog()).problems.items():
        detail = f"Its file has a mistake: {problem.cause}"
        choices.append(PickerItem(_StartChoice(None, problem=problem), name, detail))
    if others:
        choices.append(PickerItem(_StartChoice(None), "Add more agents", others))
    wanted = await show(node, _StartPicker("Start an agent", choices))
    if wanted is None:
        return None
    if wanted.problem:
        raise wanted.problem
    if wanted.listed is None:
        await add_more_agents(node, agents)
        return None
    name, agent, branch = wanted.listed.name, wanted.listed.agent, None
    if wanted.own_branch:
        title = f"{agent.title} on its own branch, from your last commit"
        branch = await ask_text(node, title, placeholder="What is it for? This names the branch")
        if branch is None:
            return None
    if await agents.should_ask_to_connect(name, agent):
        yes = await ask_to_connect(node, agent, "Start without")
        if yes is None:
            return None
        try:
            await attempt(agents.answer_connect(name, agent, yes))
        except FileProblem as problem:
            agents.events.emit(Notice(str(problem), "warning"))
    return await with_first_commit(
        node, agents.repository, lambda: agents.start(name, branch=branch, split=split)
    )


def _detail(listed: ListedAgent) -> str:
    return listed.agent.summary if listed.installed else "Not here yet: it is installed first"
