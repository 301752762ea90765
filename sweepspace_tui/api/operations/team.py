from sweepspace_tui.api.operation import request
from sweepspace_tui.team.chat import USER
from sweepspace_tui.workspace import Workspace


@request()
async def send(workspace: Workspace, *, text: str, to: str) -> list[str]:
    return await workspace.team.send(USER, text, to)


@request(agents_may=True)
async def log(workspace: Workspace, *, limit: int) -> list[dict[str, object]]:
    return [
        {"id": m.id, "at": m.at, "from": m.sender, "to": m.recipient, "text": m.text}
        for m in await workspace.team.chat.history(limit)
    ]


@request(agents_may=True)
async def claims(workspace: Workspace) -> list[dict[str, str]]:
    team = workspace.team
    return [
        {"agent": member.name, "path": path}
        for member in team.members
        for path in team.files_of(member)
    ]
