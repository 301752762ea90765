"""The request of `sweepspace trust`."""

from sweepspace_tui.api.operation import request
from sweepspace_tui.workspace import Workspace


@request()
async def all_(workspace: Workspace) -> list[dict[str, str]]:
    return [
        {"path": file.name, "sha256": file.digest, "text": file.text}
        for file in await workspace.trust.trust_all()
    ]
