"""The asyncio client, with a real host."""

import asyncio
import sys
from contextlib import asynccontextmanager

import pytest

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.host_client import HostClient, local
from sweepspace_tui.client.version import code_version
from sweepspace_tui.core.errors import UserError


async def test_it_calls_a_running_host_of_its_own_version(sweepspace, project):
    transport = local(HostFiles(project))
    client = HostClient(transport, code_version(), pytest.fail)
    with pytest.raises(UserError, match="cannot be reached"):
        await client.call("project.status")
    pane = sweepspace.json(project, "pane", "new")

    for status in await asyncio.gather(*(client.call("project.status") for _ in range(3))):
        assert ([it["id"] for it in status["panes"]], status["tasks"]) == ([pane], None)
    await client.call("task.add", title="Tax", body="")
    assert (await client.call("project.status"))["tasks"] == [
        {"id": 1, "name": "Tax", "state": "todo"}
    ]

    with pytest.raises(UserError, match="task: Input should be a valid integer"):
        await client.call("task.show", task="one")
    with pytest.raises(UserError, match="knows no request"):
        await client.call("task.burn")
    with pytest.raises(UserError, match=r"and this is 99\.0"):
        await HostClient(transport, "99.0", pytest.fail).call("project.status")


async def test_a_program_that_is_no_host_gives_a_clear_error():
    @asynccontextmanager
    async def pipes():
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", "print('Welcome to this machine')", stdin=pipe, stdout=pipe
        )
        try:
            yield process.stdout, process.stdin
        finally:
            await process.communicate(b"")

    with pytest.raises(UserError, match="not a Sweepspace host"):
        await HostClient(pipes, "1", pytest.fail).call("project.status")
