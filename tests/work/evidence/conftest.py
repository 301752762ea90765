import pytest

from sweepspace_tui.workspace import open_workspace
from tests.support.sealing import needs


@pytest.fixture
async def workspace(project, tool_server):
    needs("bwrap", "install bubblewrap")
    async with open_workspace(project, tool_server) as opened:
        yield opened


@pytest.fixture
def crew(workspace):
    return workspace.loaded.crew
