"""The checkout's uncommitted work."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.services import Services


class ChangeInfo(Result):
    path: str
    status: str
    by: list[str]
    inferred: list[str]
    maybe: list[str]
    staged: str


@operation("changes.list")
async def list_(services: Services) -> list[ChangeInfo]:
    _, changes = await services.changes.read()
    return [ChangeInfo.of(it, path=it.file.path, status=it.file.status) for it in changes]
