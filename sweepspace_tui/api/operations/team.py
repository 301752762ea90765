"""Team chat and claims."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.team.chat import USER
from sweepspace_tui.workspace import Workspace


class MessageInfo(Result):
    id: int
    at: float
    from_: str
    to: str | None
    text: str


class ClaimInfo(Result):
    agent: str
    path: str


@operation("team.send")
async def send(workspace: Workspace, *, text: str, to: str) -> list[str]:
    return await workspace.team.send(USER, text, to)


@operation("team.log", agents_may=True)
async def log(workspace: Workspace, *, limit: int) -> list[MessageInfo]:
    messages = await workspace.team.history(limit)
    return [MessageInfo.of(it, from_=it.sender, to=it.recipient) for it in messages]


@operation("team.claims", agents_may=True)
async def claims(workspace: Workspace) -> list[ClaimInfo]:
    team = workspace.team
    return [ClaimInfo(it.name, path) for it in team.members for path in team.files_of(it)]
