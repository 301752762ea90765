"""Starts and restarts agents in panes."""

from sweepspace_tui.api.operation import operation
from sweepspace_tui.workspace import Workspace


@operation("agent.start")
async def start(
    workspace: Workspace, *, name: str, branch: str | None, focus: bool, called: str = ""
) -> str:
    return (await workspace.agents.start(name, called=called, branch=branch, focus=focus)).id


@operation("agent.restart")
async def restart(workspace: Workspace, *, pane_id: str) -> str:
    return (await workspace.agents.restart(workspace.panes.id_of(pane_id))).id
