import pytest

from sweepspace_tui.workspace import open_workspace


@pytest.fixture
async def workspace(project, door):
    async with open_workspace(project, door) as opened:
        yield opened


@pytest.fixture
def crew(workspace):
    return workspace.loaded.crew
