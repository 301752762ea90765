"""Starts and restarts agents in panes."""

from dataclasses import asdict, replace
from typing import Any

from sweepspace_tui.api.operation import operation
from sweepspace_tui.sessions.terminal.starting import StartRequest, start_all
from sweepspace_tui.workspace import Workspace


@operation("agent.start")
async def start(
    workspace: Workspace,
    *,
    name: str,
    branch: str | None,
    focus: bool,
    called: str = "",
    prompt: str = "",
    on: str | None = None,
    arguments: list[str] | None = None,
    preset: str | None = None,
    save_as: str | None = None,
) -> str | list[str]:
    """`name` may list several agents, with commas. Then the result is a list of their panes."""
    agents = workspace.agents
    request = StartRequest([]) if preset is None else await agents.presets.get(preset)
    if branch is not None or on is not None:
        request = replace(request, branch=branch, on=on)
    request = replace(
        request,
        agents=[each.strip() for each in name.split(",")] if name else request.agents,
        name=called or request.name,
        prompt=prompt or request.prompt,
        arguments=arguments or request.arguments,
    )
    ids = [pane.id for pane in await start_all(agents, request, focus=focus)]
    if save_as is not None:
        await agents.presets.save(save_as, request)
    return ids if ids[1:] else ids[0]


@operation("agent.presets")
async def presets(workspace: Workspace, *, delete: str | None) -> list[dict[str, Any]]:
    if delete is not None:
        await workspace.agents.presets.delete(delete)
    found = await workspace.agents.presets.all()
    return [{"preset": name, **asdict(request)} for name, request in found.items()]


@operation("agent.restart")
async def restart(workspace: Workspace, *, pane_id: str) -> str:
    return (await workspace.agents.restart(workspace.panes.id_of(pane_id))).id
