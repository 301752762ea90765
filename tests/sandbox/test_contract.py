"""What every sandbox does alike: confined, unconfined and in a container."""

import asyncio
import re
from pathlib import PurePosixPath
from types import SimpleNamespace

import pytest

from sweepspace_tui.sandbox import local
from sweepspace_tui.sandbox.copy_folder import CopiedFile, CopyFolder
from sweepspace_tui.sandbox.linux.bubblewrap import Unavailable
from sweepspace_tui.sandbox.spec import SandboxSpec
from tests.support.containers import SANDBOX
from tests.support.sealing import posix_only

pytestmark = posix_only


@pytest.fixture(params=["bubblewrap", "unconfined", "docker_engine"])
def kind(request, monkeypatch):
    async def none(untrusted):
        return Unavailable("there is none")

    if request.param == "unconfined":
        monkeypatch.setattr(local, "find_bubblewrap", none)
        return SimpleNamespace(docker=None)
    needed = request.getfixturevalue(request.param)
    return SimpleNamespace(docker=needed if request.param == "docker_engine" else None)


@pytest.fixture
async def opened(kind, project):
    """A sandbox, and the folder that its commands work in."""
    if not kind.docker:
        async with local.open_sandbox(SandboxSpec(project, project)) as sandbox:
            yield sandbox, CopyFolder(str(project))
        return
    from sweepspace_tui.sandbox.containers import container, engine

    spec = container.ContainerSpec(re.search(r"(?m)^FROM (\S+)", SANDBOX)[1], "contract", {})
    async with container.open_container(engine.Engine(kind.docker), spec) as guest:
        yield container.ContainerSandbox(guest), CopyFolder("/project", guest.ask)


async def test_commands_and_copied_files(opened):
    sandbox, folder = opened
    cwd = PurePosixPath(folder.path)

    async def run(command, timeout=60, **options):
        done = await sandbox.run(command, cwd=cwd, timeout=timeout, **options)
        return done.code, done.output

    script = CopiedFile("bin/it's", "executable", b"#!/bin/sh\necho out; echo err >&2; exit 3", 5)
    await folder.put([script, CopiedFile("link", "link", b"bin", 5)])
    assert await run('cat; "link/it\'s"') == (3, "out\nerr\n")
    assert await folder.stamps([script.name, "no"]) == {script.name: (40, 5 * 10**9)}
    assert (await folder.get(script.name), await folder.get("link/it's")) == (script.content, None)
    await folder.remove([script.name])
    assert await run("test -e bin") == (1, "")

    assert await run("printf 0123456789", keep=3) == (0, "012\n[4 bytes left out]\n789")
    assert await run(f": {'long ' * 50_000}") == (0, "")
    assert (await run("kill -9 $$"))[0] == 137
    assert (await run("sleep 600", timeout=0.1))[0] is None

    async with sandbox.spawn("exec 9> lock; flock 9; echo up; sleep 600", cwd=cwd) as server:
        while await server.output(100) != "up\n":
            await asyncio.sleep(0.02)
        assert await run("echo meanwhile") == (0, "meanwhile\n")
    assert await run("flock lock echo ended") == (0, "ended\n")
