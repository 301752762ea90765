"""Commands share their mounts, and still see each change."""

import asyncio
import gc
import os
import shutil
from contextlib import suppress

import pytest

from sweepspace_tui.core.actions import Needs
from sweepspace_tui.sandbox.linux import confinement
from sweepspace_tui.sandbox.linux.views import View, Views
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec
from tests.support.confinement import KEY, add_worktree, commit
from tests.support.gates import run_launch
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import posix_only

pytestmark = posix_only


async def test_mounts_are_made_once_and_never_go_stale(confine, enter, project, monkeypatch):
    commit(project, {"sweep.yaml": "a: 1\n", "api/app.py": "", "keys/id_rsa": KEY})
    folder, made, make = enter(), [], Views._make
    monkeypatch.setattr(Views, "_make", lambda *given: made.append(1) or make(*given))
    write_files(folder, {"api/.env": KEY})
    sh = await confine(folder)
    # A mount anywhere on the machine, such as another test's, is a change too.
    for _ in range(50):
        made.clear()
        for line in ("echo a >> a.txt && git add a.txt && git commit -qm A", "cat api/.env"):
            assert await sh(line) == (0, "")
        if not made:
            break
    assert not made

    def replace_twice(name, text):
        """The file is then likely to have the number of the inode that it began with."""
        for _ in range(2):
            (folder / "draft").write_text(text)
            (folder / "draft").replace(folder / name)

    def make_again(name):
        shutil.rmtree(folder / name)
        write_files(folder, {f"{name}/.env": KEY})

    for change in (
        lambda: write_files(folder, {"new/deep/.env": KEY}),
        lambda: write_files(project, {".env.local": KEY}),
        lambda: replace_twice("api/.env", KEY),
        lambda: replace_twice("sweep.yaml", "a: 2\n"),
        lambda: (folder / "api").rename(folder / "backend"),
        lambda: make_again("backend"),
    ):
        change()
        line = f"grep -rh --exclude-dir=.git {KEY} . {project}; echo >> sweep.yaml"
        code, output = await sh(line)
        assert KEY not in output and code and "Read-only" in output
    assert (await sh("cat sweep.yaml")) == (0, "a: 2\n")
    git(project, "checkout", "-qb", "other")
    assert await sh(f"git -C {project} branch --show-current") == (0, "other\n")


async def test_what_a_command_leaves_in_gits_folder_reaches_no_other(confine, project):
    shutil.rmtree(project / ".git/hooks")
    sh = await confine(add_worktree(project))
    assert (await sh(f"mkdir -p {project}/.git/hooks && touch {project}/.git/hooks/pre-push"))[0]
    assert await sh(f"touch {project}/.git/left") == (0, "")
    assert (await sh(f"test -e {project}/.git/left"))[0] == 1
    settings = project / ".git/worktrees/1/config.worktree"
    assert await sh(f"touch {settings} && chmod 0 {settings.parent}") == (0, "")
    assert not settings.exists()


async def test_a_package_that_the_user_adds_to_a_cache_is_found(confine, home):
    (home / ".cache/pip").mkdir(parents=True)
    sh = await confine()
    if (await sh("touch ~/.cache/pip/ours"))[0]:
        pytest.skip("this system mounts no overlays")
    assert (await sh("cat ~/.cache/pip/wheel"))[0] == 1
    (home / ".cache/pip/wheel").write_text("new")
    async with asyncio.timeout(60):
        while await sh("cat ~/.cache/pip/wheel ~/.cache/pip/ours") != (0, "new"):
            await asyncio.sleep(0.2)


async def test_a_read_only_run_sees_at_once_what_has_changed_in_its_worktree(confine, project):
    commit(project, {"app.py": "old\n"})
    folder = add_worktree(project)
    sh = await confine(folder, read_only=True)
    for number in range(3):
        assert (await sh(f"cat app.py {number}.md"))[0] == 1
        write_files(folder, {"draft": f"{number}\n", f"{number}.md": "new\n"})
        (folder / "draft").replace(folder / "app.py")
        assert await sh(f"cat app.py {number}.md") == (0, f"{number}\nnew\n")


async def test_the_first_commands_mounts_are_made_beforehand(project, bubblewrap, monkeypatch):
    monkeypatch.setattr(confinement, "_LOOK_SECONDS", 0.01)
    made, make = [], Views._make

    async def counted(*given):
        made.append(await make(*given))
        return made[-1]

    monkeypatch.setattr(Views, "_make", counted)
    # A mount anywhere on the machine, such as another test's, is a change too.
    for _ in range(50):
        made.clear()
        async with open_sandbox(SandboxSpec(project, project, expects_commands=True)) as sandbox:
            await eventually(lambda: made)
            assert await run_launch(await sandbox.wrap(Needs()), "echo a", project) == (0, "a\n")
        if made[0].commands:
            break
    assert made[0].commands


async def test_a_view_whose_command_was_cancelled_is_unmounted(project, bubblewrap, monkeypatch):
    opened, start = [], View.__init__

    def cancelling(view, *given):
        start(view, *given)
        opened.append((path := view.enter.removeprefix("--mount="), os.readlink(path)))
        wrapping.get_loop().call_soon_threadsafe(wrapping.cancel)

    def is_closed():
        gc.collect()
        with suppress(FileNotFoundError):
            return os.readlink(opened[0][0]) != opened[0][1]
        return True

    monkeypatch.setattr(View, "__init__", cancelling)
    async with open_sandbox(SandboxSpec(project, project)) as sandbox:
        await asyncio.wait([wrapping := asyncio.create_task(sandbox.wrap(Needs()))])
        with pytest.raises(asyncio.CancelledError):
            wrapping.result()
    await eventually(is_closed)
