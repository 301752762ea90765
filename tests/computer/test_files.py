"""A computer's commands and files, and the way of its changes back to the project."""

import os

import pytest

from sweepspace_tui.computer import computer, machine
from sweepspace_tui.computer.inside.constants import PROJECT
from sweepspace_tui.computer.project_copy import ProjectCopy
from sweepspace_tui.core.events import Progress
from sweepspace_tui.git.merging import Method
from sweepspace_tui.sandbox.containers.engine import Engine
from sweepspace_tui.sandbox.containers.inventory import COMPUTER_IMAGE
from sweepspace_tui.workspace import open_workspace
from tests.support.computers import hire, notes, run, turn
from tests.support.containers import run_there
from tests.support.model import Call, read, shell, write
from tests.support.projects import eventually, git, write_files

# With an empty cache, the first one waits for a root filesystem to be made.
pytestmark = pytest.mark.timeout(900)


async def test_its_files_stay_there_and_its_changes_return_as_a_branch(
    engine, project, tool_server, model, opencode, home, tmp_path, monkeypatch
):
    model.serve_opencode(home)
    monkeypatch.setenv("SHOP_API_KEY", "key-of-this-pc")
    write_files(project, {".env": "KEY=hunter2\n", "draft.md": "Mine\n", "dos.txt": "a\r\nb\r\n"})
    hire("Ann", "shell, files")
    outside = tmp_path / "made-by-the-bot"
    async with open_workspace(project, tool_server) as workspace:
        steps = []
        workspace.events.subscribe(Progress, steps.append)
        is_built = engine.images(COMPUTER_IMAGE)
        results = await turn(
            workspace, model, "Ann",
            shell(f"touch {outside}"),
            write(project / "here.txt", "x"),
            read(project / "README.md"),
            run(f"mkdir -p {tmp_path}; touch {outside} ~/kept; id -un; ls -A; env; git log -p"),
            Call("computer_edit", path="shop/coupons.py", old="return 5", new="return 10"),
            Call("computer_edit", path="dos.txt", old="a\nb", new="a\nc"),
            Call("computer_edit", path="README.md", old="absent", new=""),
            Call("computer_write", path="docs/sale.md", content="Sale\n"),
            Call("computer_read", path="shop/cart.py", from_line=4, lines=1),
            run("echo begun; sleep 600", seconds=1),
            run("rm README.md; sleep 600 & ls /home/d*; chromium --version; exit 3"),
        )  # fmt: skip

        assert is_built or [each for each in steps if each.total and "computer" in each.label]
        for result, ours in zip(results, ("shell", "write", "read"), strict=False):
            assert f"Call `computer_{ours}`" in result
        assert "bot\n" in results[3] and "draft.md" in results[3]
        assert not [it for it in (".env", "hunter2", "key-of-this-pc") if it in results[3]]
        assert "`old` is not in" in results[6]
        assert results[8].startswith("4\tclass Cart:\n[6 lines in all. Go on with from_line=5.]")
        assert "begun" in results[9] and "Killed after 1 second." in results[9]
        assert results[10].count("Permission denied") == 2 and "Exit status 3" in results[10]
        assert not outside.exists()
        assert git(project, "status", "--porcelain") == "?? .env\n?? dos.txt\n?? draft.md"
        assert git(project, "diff", "--name-status", "main", "sweep/ann").split() == [
            *("D", "README.md", "A", "docs/sale.md", "A", "dos.txt", "M", "shop/coupons.py")
        ]
        assert "4 files on the branch sweep/ann" in (await notes(workspace, "ann"))[-1]
        log = await workspace.loaded.gatekeeper.log.entries(
            workspace.loaded.bots.records.run_ids("ann")
        )
        assert [entry.allowed for entry in log] == [False] * 3 + [True] * 8

        [container] = engine.containers()
        facts = engine.inspect_container(container["Id"])
        limits = facts["HostConfig"]
        assert [(it["Type"], it["Destination"]) for it in facts["Mounts"]] == [("volume", "/home")]
        assert (limits["CapDrop"], limits["Memory"], limits["PidsLimit"]) == (["ALL"], 2**31, 1024)
        assert not (limits["Privileged"] or limits["PortBindings"] or container["Ports"])
        await eventually(lambda: "sleep" not in str(engine.top(container["Id"])))

        branches = workspace.loaded.crew.agent_branches
        [branch] = await branches.all()
        (project / "dos.txt").unlink()
        await branches.merge(branch.name, await branches.diff(branch.name), Method.SQUASH)
        assert (project / "dos.txt").read_bytes() == b"a\r\nc\r\n"

        monkeypatch.setattr(computer, "IDLE_SECONDS", 0)
        await eventually(lambda: not engine.containers(all=True))
        assert not workspace.loaded.bots.screens.of("ann")
        assert "kept" in (await turn(workspace, model, "Ann", run("ls ~")))[0]
        assert not await branches.all()
        await workspace.loaded.bots.reset_computer("ann")
        assert not engine.volumes({"name": facts["Mounts"][0]["Name"]})["Volumes"]


async def test_the_copy_follows_both_sides_and_loses_nothing(engine, image, folder, tmp_path):
    copy = ProjectCopy(folder, "ann")
    async with machine.running(Engine(engine), image, f"copying-{os.getpid()}") as started:
        link = started.shell

        async def work(command, *, returns=True):
            await copy.give(link, whole=True, returns=returns)
            code, output = await run_there(link, command, PROJECT)
            assert code == 0, output
            return output, await copy.bring_back(link, "Ann")

        _, said = await work("echo early > early.txt")
        assert "once the project has a commit" in said
        git(folder, "init", "-q")
        (folder / "out").symlink_to(tmp_path)
        git(folder, "add", ".")
        git(folder, "commit", "-qm", "Open")

        _, said = await work(
            "echo x > .env; ln -s /etc/passwd link; rm out; mkdir out .GIT; echo x > out/file;"
            "echo x > .GIT/config; echo x > '..\\up'; echo x > run.sh; chmod +x run.sh;"
            "mkdir node_modules; echo x > node_modules/a.js"
        )
        assert git(folder, "diff", "--name-only", "main", "sweep/ann").split() == [
            *("early.txt", "out", "out/file", "run.sh")
        ]
        assert all(name in said for name in (".env", "link", "..\\up")), said
        assert not (tmp_path / "file").exists()
        assert git(folder, "ls-tree", "sweep/ann", "run.sh").startswith("100755")

        write_files(folder, {"README.md": "Newer\n", "draft.md": "Draft\n"})
        git(folder, "commit", "-qam", "Newer")
        output, said = await work("cat README.md draft.md early.txt; echo x > a.txt", returns=False)
        assert (output, said) == ("Newer\nDraft\nearly\n", "")
        await work("test ! -e a.txt && test -e .env && echo More >> README.md")
        assert "+More" in (diff := git(folder, "diff", "main...sweep/ann")) and "+Newer" not in diff

        # As after a host that was killed.
        await link.ask("write", b"late\n", path=f"{PROJECT}/late.txt")
        await ProjectCopy(folder, "ann").bring_back(link, "Ann")
        assert git(folder, "show", "sweep/ann:late.txt") == "late"

        git(folder, "update-ref", "-d", "refs/heads/sweep/ann")
        assert await work("ls *.txt; cat README.md") == (
            "ls: cannot access '*.txt': No such file or directory\nNewer\n", ""
        )  # fmt: skip

        await work("pkill python; pkill -f 'python[3]'; :")
