import asyncio
import os
import subprocess

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Progress
from sweepspace_tui.installs import Installs
from sweepspace_tui.installs.packages import InstallSpec
from sweepspace_tui.system.paths import tools_dir
from sweepspace_tui.system.processes import spawn
from tests.support.clis import put_on_path
from tests.support.fetching import write_program
from tests.support.projects import eventually
from tests.support.sealing import needs, posix_only

pytestmark = posix_only

# Stands in for npm where a test is about what happens around it.
NPM = """#!/bin/sh
[ -e "$HOME/hang" ] && touch "$HOME/hanging" && sleep 600
[ -e "$HOME/fail" ] && echo "npm error 404 Not Found" >&2 && exit 1
mkdir -p node_modules/.bin; cp "$HOME/tool" node_modules/.bin/
"""


def copies(command):
    return list(tools_dir().glob(f"{command}@*"))


@pytest.fixture
def fake_npm(home, tmp_path, monkeypatch):
    write_program(tmp_path / "bin", "node", "#!/bin/sh\necho v22.0.0")
    put_on_path(monkeypatch, write_program(tmp_path / "bin", "npm", NPM))
    write_program(home, "tool", "#!/bin/sh\necho 1.0")


async def test_the_users_opencode_2_is_used_as_it_is(opencode, events):
    assert await Installs(events).opencode() == opencode
    assert not tools_dir().exists()


async def test_beside_version_1_two_hosts_install_one_copy(online_npm, events, home, monkeypatch):
    put_on_path(monkeypatch, write_program(home / "old", "opencode", "#!/bin/sh\necho 1.19.5"))
    hosts, progress = [Installs(events), Installs(events)], []
    events.subscribe(Progress, progress.append)

    found = await asyncio.gather(*(installs.opencode() for installs in hosts))

    assert found == [[str(tools_dir() / "bin" / "opencode")]] * 2
    assert await hosts[0].version(found[0]) == "2.2.5"
    assert len(copies("opencode")) == 1
    assert (progress[0].label, progress[-1].finished) == ("Installing OpenCode", True)


async def test_without_a_network_the_message_says_so(events):
    needs("npm", "install Node.js")
    with pytest.raises(UserError, match=r"OpenCode was not installed.*Check your connection"):
        await Installs(events).opencode()
    assert not copies("opencode")


async def test_without_npm_or_a_download_the_message_says_both(site, events, monkeypatch):
    monkeypatch.setenv("PATH", "")
    node = site.runtime("node", "node.tar.gz", b"")
    site.pages.clear()
    with pytest.raises(UserError, match=r"OpenCode .* Node.js .* try again.* package manager"):
        await Installs(events, [node]).opencode()


async def test_a_shell_that_is_already_open_finds_a_new_command(fake_npm, events):
    installs = Installs(events)
    path = installs.path()
    await installs.install("Tool", "tool", InstallSpec(npm="tool"))
    assert subprocess.check_output(["sh", "-c", "tool"], env={"PATH": path}) == b"1.0\n"


@pytest.mark.parametrize(("fault", "words"), [("fail", "404 Not Found"), ("tool", "does not run")])
async def test_a_failed_update_keeps_the_old_copy(fake_npm, events, home, fault, words):
    installs, package = Installs(events), InstallSpec(npm="tool")
    await installs.install("Tool", "tool", package)
    write_program(home, fault, "#!/bin/sh\nexit 1")

    with pytest.raises(UserError, match=words):
        await installs.install("Tool", "tool", package, update=True)

    assert await installs.version(await installs.find("tool")) == "1.0"
    assert len(copies("tool")) == 1


async def test_updates_do_not_pile_up(fake_npm, events, home):
    installs = Installs(events)
    for version in ("2.0", "3.0", "4.0"):
        write_program(home, "tool", f"#!/bin/sh\necho {version}")
        await installs.install("Tool", "tool", InstallSpec(npm="tool"), update=True)
        assert await installs.version(await installs.find("tool")) == version
    # The one before stays, as an open pane may be running it.
    assert len(copies("tool")) == 2


async def test_no_update_removes_a_copy_that_runs(fake_npm, events, home):
    installs = Installs(events)
    write_program(home, "tool", '#!/bin/sh\necho 1.0; [ "$1" ] || read -r line')
    await installs.install("Tool", "tool", InstallSpec(npm="tool"))
    [first] = copies("tool")
    async with spawn(await installs.find("tool")) as running:
        await running.stdout.readline()
        for _ in range(2):
            await installs.install("Tool", "tool", InstallSpec(npm="tool"), update=True)
        assert first in copies("tool")
    await installs.install("Tool", "tool", InstallSpec(npm="tool"), update=True)
    assert first not in copies("tool")


async def test_stopping_in_the_middle_leaves_nothing(fake_npm, events, home):
    (home / "hang").touch()
    installs = Installs(events)
    caller = asyncio.create_task(installs.install("Tool", "tool", InstallSpec(npm="tool")))
    await eventually((home / "hanging").exists)
    caller.cancel()
    await asyncio.sleep(0)
    assert installs.busy

    await installs.close()

    assert os.listdir(tools_dir()) == [".tool.lock"]
    assert not installs.busy


async def test_mxc_is_fetched_where_it_may_work_and_a_failure_stops_no_run(
    fake_npm, events, home, monkeypatch
):
    monkeypatch.delenv("SWEEPSPACE_NO_FETCH")
    installs = Installs(events)
    await installs.confinement()
    assert not installs.failures
    monkeypatch.setattr("sweepspace_tui.installs.mxc.may_work", lambda: True)
    await installs.confinement()
    assert "MXC was not installed" in installs.failures["mxc"]
