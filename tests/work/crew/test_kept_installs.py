"""When an install may be reused, with a stand-in for the installer."""

import asyncio
import os
import threading

import pytest

from sweepspace_tui.git.repository import Repository
from sweepspace_tui.sandbox.base import CommandResult
from sweepspace_tui.system.paths import worktrees_dir
from sweepspace_tui.work.crew import kept_installs
from sweepspace_tui.work.crew.kept_installs import KeptInstalls
from sweepspace_tui.work.crew.recipes import Recipe
from tests.support.crew import commit
from tests.support.projects import eventually, write_files

RECIPE = Recipe("afresh", "pip", ".venv", "", "version", "again")
RECORD = "lib/till.dist-info/direct_url.json"


class Folder:
    def __init__(self, project, name):
        self.path = worktrees_dir(project) / name
        self.path.mkdir(parents=True)
        self.venv = self.path / ".venv"
        self.kept = KeptInstalls(Repository(project), self.path)

    async def install(self, files, *, again_fails=False):
        """Returns the last command that ran."""
        ran = []

        async def run(command):
            ran.append(command)
            if command == "afresh":
                write_files(self.venv, files)
            return CommandResult(int(again_fails and command == "again"), "")

        await self.kept.install(RECIPE, run, "HEAD", [], "", untouched=True)
        return ran[-1]


@pytest.fixture
def folders(project):
    return [Folder(project, name) for name in ("one", "two", "six")]


@pytest.mark.parametrize(
    ("name", "content", "then"),
    [
        ("bin/pytest", "#!HERE/.venv/bin/python", "again"),
        ("Scripts/pytest.exe", "MZ\0#!HERE/.venv/Scripts/python.exe", "afresh"),
        (RECORD, '{"dir_info": {"editable": true}}', "again"),
        (RECORD, '{"dir_info": {"editable": false}}', "afresh"),
        (RECORD, '{"dir_info": {}}', "afresh"),
    ],
)
async def test_no_copy_leads_to_another_folder_or_holds_its_code(folders, name, content, then):
    one, two, _ = folders
    await one.install({name: content.replace("HERE", str(one.path))})
    own = content.replace("HERE", str(two.path))
    assert await two.install({name: own}) == then
    assert (two.venv / name).read_text() == own


async def test_the_bytecode_of_a_rewritten_file_goes_stale(folders):
    one, two, _ = folders
    finder = "lib/__editable___till_finder.py"
    await one.install({finder: str(one.path), "lib/six.py": ""})
    for file in one.path.parent.parent.glob("*.installs/**/*.py"):
        os.utime(file, (1e9, 1e9))
    assert await two.install({}) == "again"
    assert (two.venv / "lib/six.py").stat().st_mtime == 1e9 != (two.venv / finder).stat().st_mtime


async def test_a_changed_schema_installs_afresh(folders, project):
    await folders[0].install({"client.js": ""})
    commit(project, {"db/schema.prisma": "model Till {}"})
    assert await folders[1].install({}) == "afresh"


async def test_a_used_copy_is_not_mixed_with_a_later_install(folders):
    one, two, six = folders
    await one.install({"lib.py": "old"})
    await two.install({})
    assert await six.install({"lib.py": "new"}, again_fails=True) == "afresh"
    two.kept.put_back()
    kept_installs.remove_tree(two.venv)
    assert await two.install({}) == "again"
    assert (two.venv / "lib.py").read_text() == "new"


async def test_a_copy_that_was_cancelled_is_not_kept(folders, monkeypatch):
    one, two, _ = folders
    copying, may_go_on, ended = (threading.Event() for _ in range(3))
    mirror = kept_installs.mirror

    def held(*given):
        copying.set()
        may_go_on.wait()
        return mirror(*given)

    monkeypatch.setattr(kept_installs, "mirror", held)
    monkeypatch.setattr(kept_installs, "remove_if_possible", lambda _: ended.set())
    installing = asyncio.create_task(one.install({"lib.py": "the user's"}))
    await eventually(copying.is_set)
    ended.clear()
    installing.cancel()
    await asyncio.wait([installing])
    write_files(one.venv, {"lib.py": "a task's"})
    may_go_on.set()
    await eventually(ended.is_set)
    assert await two.install({}) == "afresh"
