"""Team chat and claims."""

from dataclasses import dataclass

from sweepspace_tui.api.operation import operation
from sweepspace_tui.team.chat import USER
from sweepspace_tui.workspace import Workspace


@dataclass(frozen=True)
class MessageInfo:
    id: int
    at: float
    from_: str
    to: str | None
    text: str


@dataclass(frozen=True)
class ClaimInfo:
    agent: str
    path: str


@operation("team.send")
async def send(workspace: Workspace, *, text: str, to: str) -> list[str]:
    return await workspace.team.send(USER, text, to)


@operation("team.log", agents_may=True)
async def log(workspace: Workspace, *, limit: int) -> list[MessageInfo]:
    return [
        MessageInfo(id=m.id, at=m.at, from_=m.sender, to=m.recipient, text=m.text)
        for m in await workspace.team.chat.history(limit)
    ]


@operation("team.claims", agents_may=True)
async def claims(workspace: Workspace) -> list[ClaimInfo]:
    team = workspace.team
    return [
        ClaimInfo(agent=member.name, path=path)
        for member in team.members
        for path in team.files_of(member)
    ]
