from sweepspace_tui.api.operation import request
from sweepspace_tui.workspace import Workspace


@request()
async def start(workspace: Workspace, *, name: str, branch: str | None, focus: bool) -> str:
    return (await workspace.agents.start(name, branch=branch, focus=focus)).id


@request()
async def restart(workspace: Workspace, *, pane_id: str) -> str:
    return (await workspace.agents.restart(pane_id)).id
