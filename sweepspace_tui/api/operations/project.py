"""The project as a whole."""

from sweepspace_tui.api.operation import operation
from sweepspace_tui.api.status import ProjectStatus, project_status
from sweepspace_tui.workspace import Workspace


@operation("project.status")
async def status(workspace: Workspace) -> ProjectStatus:
    return project_status(workspace)
