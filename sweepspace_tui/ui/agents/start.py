"""Start an agent. Call it inside a `@flow`."""

import functools
from dataclasses import dataclass, replace
from typing import Literal

from textual.dom import DOMNode

from sweepspace_tui.agents.setup import ListedAgent
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.events import Notice
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.sessions.terminal.starting import StartRequest, start_all
from sweepspace_tui.terminal.tabs import Where
from sweepspace_tui.ui.agents.install import add_more_agents, ask_to_connect
from sweepspace_tui.ui.agents.start_form import StartForm
from sweepspace_tui.ui.first_commit import with_first_commit
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import ask_text, confirm, show
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from sweepspace_tui.ui.kit.work import attempt


@dataclass(frozen=True)
class _StartChoice:
    request: StartRequest | None
    """None is Add more agents."""
    preset: str = ""
    how: Literal["start", "own_branch", "options", "forget"] = "start"
    problem: FileProblem | None = None


class _StartPicker(Picker[_StartChoice]):
    KEYS = [
        Command("enter", "Start", "choose", "Start", priority=True),
        Command("tab", "Start on its own branch", "own_branch", "On its own branch", priority=True),
        Command("ctrl+o", "Start with a prompt, and more", "options", "Options", priority=True),
        Command("ctrl+x", "Forget the preset", "forget", priority=True),
    ]

    async def action_own_branch(self) -> None:
        if choice := await self.highlighted():
            self.answer(replace(choice.value, how="own_branch"))

    async def action_options(self) -> None:
        if choice := await self.highlighted():
            self.answer(replace(choice.value, how="options"))

    async def action_forget(self) -> None:
        if (choice := await self.highlighted()) and choice.value.preset:
            self.answer(replace(choice.value, how="forget"))


async def start_agent(node: DOMNode, agents: Agents, split: Where | None = None) -> None:
    wanted = await show(node, _StartPicker("Start an agent", await _choices(agents)))
    if wanted is None:
        return
    if wanted.problem:
        raise wanted.problem
    if (request := wanted.request) is None:
        await add_more_agents(node, agents)
        return
    catalog = await agents.setup.catalog()
    if wanted.how == "forget":
        if await confirm(node, f"Forget {wanted.preset}?", _summary(request), "Forget"):
            await attempt(agents.presets.delete(wanted.preset))
        return
    if wanted.how == "options":
        if not await show(node, form := StartForm(agents, request, wanted.preset)):
            return
        request = form.request
    elif wanted.how == "own_branch":
        who = wanted.preset or catalog.get(request.agents[0])[1].title
        title = f"{who} on its own branch, from your last commit"
        branch = await ask_text(node, title, placeholder="What is it for? This names the branch")
        if branch is None:
            return
        request = replace(request, branch=branch, on=None)
    for name, agent in map(catalog.get, request.agents):
        if await agents.should_ask_to_connect(name, agent):
            yes = await ask_to_connect(node, agent, "Start without")
            if yes is None:
                return
            try:
                await attempt(agents.answer_connect(name, agent, yes))
            except FileProblem as problem:
                agents.events.emit(Notice(str(problem), "warning"))
    await with_first_commit(
        node, agents.repository, functools.partial(start_all, agents, request, split=split)
    )


async def _choices(agents: Agents) -> list[PickerItem[_StartChoice]]:
    listed = sorted(await agents.setup.listed(), key=lambda each: not each.installed)
    ready = [each for each in listed if each.installed or each.agent.essential]
    others = ", ".join(each.agent.title for each in listed if each not in ready)
    choices = [
        PickerItem(_StartChoice(StartRequest([each.name])), each.agent.title, _detail(each))
        for each in ready
    ]
    for name, request in (await agents.presets.all()).items():
        choices.append(PickerItem(_StartChoice(request, name), f"@{name}", _summary(request)))
    for name, problem in (await agents.setup.catalog()).problems.items():
        detail = f"Its file has a mistake: {problem.cause}"
        choices.append(PickerItem(_StartChoice(None, problem=problem), name, detail))
    if others:
        choices.append(PickerItem(_StartChoice(None), "Add more agents", others))
    return choices


def _summary(request: StartRequest) -> str:
    parts = (", ".join(request.agents), " ".join(request.arguments), request.prompt[:200])
    return " · ".join(filter(None, parts))


def _detail(listed: ListedAgent) -> str:
    return listed.agent.summary if listed.installed else "Not here yet: it is installed first"
