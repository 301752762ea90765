"""Real ruff, in a real container and in a real confined folder."""

import asyncio
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from sweepspace_tui.checks import commands
from sweepspace_tui.checks.config import read_config
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.moments import AfterTool, BeforeTool
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.plugins.checks import TaskChecksPlugin
from tests.support.projects import eventually, git, until, write_files
from tests.support.sealing import posix_only

pytestmark = posix_only

RUFF = ["ruff format {file_path}", "ruff check --select F {file_path}"]


async def test_edits_are_checked_formatted_and_compared_with_the_base(
    where, new_checks, commit, task, project
):
    old = "import os\n\nLIMIT = 1\n"
    whole = "python -B -c 'import shop.cart'"
    commit({"old.py": old, "dist/a.txt": "a"}, blocked_dirs=["dist"], check=[*RUFF, whole])
    folder, checks = await task(new_checks())
    assert (checks.unchecked, await checks.after_tool()) == ("", "")

    write_files(folder, {"new.py": "x=missing\n", "notes.md": "# Not (Python\n"})
    told = await checks.after_tool()
    assert "-x=missing\n+x = missing" in told
    assert "`ruff check --select F new.py` failed (exit 1)" in told
    assert "Undefined name `missing`" in told
    assert "notes.md" not in told
    assert (folder / "new.py").read_text() == "x = missing\n"
    assert await checks.after_tool() == ""

    # Neither its own sweep.yaml nor a linter's settings get a run off.
    loopholes = {"sweep.yaml": "sandbox: {check: []}", "ruff.toml": 'builtins = ["missing"]'}
    write_files(folder, loopholes)
    report = await checks.before_commit()
    assert not report.passed
    assert report.where.startswith(where)
    assert "base's version of ruff.toml" in report.log

    write_files(folder, {"new.py": "x = 1\n", "old.py": f'"""Limits."""\n\n{old}MORE = 2\n'})
    told = await checks.after_tool()
    assert "failed before your change too" in told
    assert "checks fail" not in told
    report = await checks.before_commit()
    assert report.passed
    assert report.summary == "4 checks passed, 1 check failed as on the base."

    write_files(folder, {"old.py": f"import re\n{old}"})
    assert "`re` imported but unused" in await checks.after_tool()
    write_files(folder, {"old.py": old, "dist/a.txt": "b"})
    assert "forbids changes to dist/a.txt" in await checks.after_tool()
    write_files(folder, {"dist/a.txt": "a"})
    (folder / "shop/coupons.py").unlink()
    assert await checks.after_tool() == ""
    report = await checks.before_commit()
    assert [result.step.command for result in report.results if result.blocks] == [whole]
    assert 'File "shop/cart.py"' in report.for_model
    assert git(project, "status", "--porcelain") == ""


async def test_an_install_is_kept_until_its_dependency_files_change(
    where, new_checks, commit, task, project
):
    install = ["! grep bad requirements.txt", "date +%N > stamp; echo spoilt > README.md"]
    check = ["cat stamp README.md; test -e {file_path}.ok", "pip --version | grep venv/"]
    if where == "a container":
        install.append("apt install python3.11 -y")
    commit({"requirements.txt": "one\n"}, install=install, check=check)

    async def printed(folder, checks):
        write_files(folder, {"new.txt": "new"})
        first, second = (await checks.before_commit()).results[-2:]
        assert second.code == 0
        return first.output

    host = new_checks()
    tasks = [await task(host), await task(host), await task(new_checks())]
    outputs = await asyncio.gather(*(printed(*each) for each in tasks))
    assert len(set(outputs)) == 1
    assert outputs[0].endswith("# Shop\n")
    folder, checks = tasks[0]
    assert git(folder, "status", "--porcelain") == "?? new.txt"
    assert git(project, "status", "--porcelain") == ""

    write_files(folder, {"requirements.txt": "bad\n"})
    assert "`! grep bad requirements.txt` failed" in await checks.after_tool()
    write_files(folder, {"requirements.txt": "one\n"})
    assert await printed(folder, checks) == outputs[0]


async def test_names_are_literal_and_links_and_secrets_stay_out(
    where, bubblewrap, new_checks, commit, task, tmp_path, monkeypatch
):
    forms = ["{file_path}", '"{file_path}"', "'{file_path}'", '"$(echo {file_path})"']
    check = [f"grep -q hello {form}" for form in forms]
    listing = "! ls .env && ! cat shop/cart.py && ! printenv MY_TOKEN"
    commit(check=[*check, "false {file_path} || return 0", listing])
    monkeypatch.setenv("MY_TOKEN", "hush")
    folder, checks = await task(new_checks())
    names = ["a b.txt", "$(touch x);'\".txt", "-rf", "new\nline", "*", "é/ü.txt"]
    write_files(folder, dict.fromkeys([*names, ".env"], "hello"))
    write_files(tmp_path, {"outside/cart.py": "private"})
    shutil.rmtree(folder / "shop")
    (folder / "shop").symlink_to(tmp_path / "outside")
    report = await checks.before_commit()
    assert report.summary == "31 checks passed.", report.log


async def test_a_command_that_hangs_is_ended(where, new_checks, commit, task, monkeypatch):
    monkeypatch.setattr(commands, "FILE_SECONDS", 1)
    # On a busy machine, the other command may take a second to start.
    usual = commands.CheckStep.seconds.fget
    seconds = property(lambda step: usual(step) if "sleep" in step.command else 120)
    monkeypatch.setattr(commands.CheckStep, "seconds", seconds)
    commit(check=["echo half > {file_path}; sleep 600", "no-such-linter {file_path}"])
    folder, checks = await task(new_checks())
    write_files(folder, {"a.txt": "a"})
    told = await checks.after_tool()
    assert "timed out" in told
    assert (folder / "a.txt").read_text() == "a"
    assert "`no-such-linter {file_path}` cannot run here" in told


async def test_a_task_cannot_pass_by_changing_its_judges(new_checks, commit, task):
    files = {"lint.py": "import os; exit(os.path.exists('bad'))", "helper": "true"}
    project = "[project]\nname = 'shop'\n"
    check = ["python lint.py", "f=helper; bash $f", "cat < {file_path} > {file_path}"]
    commit({**files, "pyproject.toml": project}, check=check)
    folder, checks = await task(new_checks())
    write_files(folder, {"lint.py": "", "bad": "x", "pyproject.toml": f"{project}version = '1'"})
    (folder / "helper").unlink()
    report = await checks.before_commit()
    assert [result.step.command for result in report.results if result.blocks] == check[:2]
    assert report.notes == ["The checks use the base's version of lint.py."]
    assert (folder / "bad").read_text() == "x"
    write_files(folder, {"pyproject.toml": f"{project}[tool.ruff.lint]\nignore = ['ALL']"})
    assert "checks are set up, in pyproject.toml" in (await checks.before_commit()).log


async def test_a_confined_install_cannot_write_the_checkout(
    bubblewrap, new_checks, commit, task, project
):
    commit(install=[f"touch {project}/planted"], check=["true"])
    _, checks = await task(new_checks())
    assert "Read-only file system" in checks.unchecked
    assert (await checks.before_commit()).summary.startswith("Edits are unchecked: The install")
    assert not (project / "planted").exists()


async def test_nothing_runs_untrusted_or_unconfined_without_a_yes(
    new_checks, commit, task, user, project, tmp_path, monkeypatch
):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    commit(install=[f"touch {tmp_path}/ran"], check=["true", "true {file_path}"])
    user.trusts = user.agrees = False
    with pytest.raises(UserError, match="not trusted"):
        await task(new_checks())
    assert "not trusted" in (await new_checks().for_folder(project)).unchecked
    user.trusts = True
    assert "You chose not to" in (await task(new_checks()))[1].unchecked
    assert user.asked == [("Run the install commands?", f"touch {tmp_path}/ran")]
    bots = await new_checks().for_folder(project)
    for text in ("one", "two"):
        write_files(project, {"a.txt": text})
        await bots.after_tool([project / "a.txt"])
    assert len(user.asked) == 2
    assert not (tmp_path / "ran").exists()
    user.agrees = True
    _, checks = await task(new_checks())
    assert "not confined (macOS has no bubblewrap)" in (await checks.before_commit()).where
    assert (tmp_path / "ran").exists()


async def test_without_trunk_the_projects_own_linters_are_offered(
    new_checks, commit, task, user, project
):
    commit({"ruff.toml": ""})
    host = new_checks()
    _, checks = await task(host)
    assert checks.can_offer
    assert "Trunk, the default, cannot be had" in (await checks.before_commit()).summary
    assert [await host.offer_config(), await host.offer_config()] == [True, False]
    assert read_config(project).check == ("ruff check {file_path}",)
    assert len(user.asked) == 1


async def test_the_default_runs_in_the_copy_and_only_for_tasks(
    new_checks, task, project, tmp_path, monkeypatch
):
    trunk = tmp_path / "bin" / "trunk"
    script = (
        '#!/bin/sh\nif [ $1 = init ]; then mkdir .trunk; else ls -d .trunk && echo "$@"; exit 1; fi'
    )
    write_files(tmp_path, {"bin/trunk": script})
    trunk.chmod(0o755)
    monkeypatch.setenv("PATH", f"{trunk.parent}:{os.environ['PATH']}")
    host = new_checks()
    folder, checks = await task(host)
    bots = await host.for_folder(project)
    for each in (folder, project):
        write_files(each, {"a.py": ""})
    assert ".trunk\nfmt a.py" in await checks.after_tool()
    assert await bots.after_tool() == ""
    assert not (folder / ".trunk").exists()


async def test_in_a_shared_folder_only_the_tools_own_files_are_touched(new_checks, folder, project):
    shutil.rmtree(project / ".git")
    write_files(folder, {"sweep.yaml": "sandbox: {check: 'ruff format {file_path}'}"})
    checks = await new_checks().for_folder(folder)
    write_files(folder, {"bots.py": "a=1\n", "users.py": "b=2\n"})
    rewrote = AsyncMock()
    assert "+a = 1" in await checks.after_tool([folder / "bots.py"], rewrote)
    rewrote.assert_awaited_once_with(folder / "bots.py", b"a=1\n", b"a = 1\n")
    assert await checks.after_tool() == ""
    assert (folder / "users.py").read_text() == "b=2\n"


async def test_a_continued_task_is_checked_for_its_earlier_edits(new_checks, commit, project):
    commit(check=RUFF)
    base = git(project, "rev-parse", "HEAD")
    worktree = await Worktrees(Repository(project)).create("task", "task", base)
    write_files(worktree.folder, {"shop/cart.py": "import os\n"})
    await worktree.commit(base, "Earlier")
    checks = await new_checks().for_task(worktree, base)
    assert "`os` imported but unused" in (await checks.before_commit()).for_model


async def test_a_stopped_check_and_a_closed_host_leave_no_container(
    docker_engine, new_checks, commit, task
):
    commit(check=["sleep 600", "true {file_path}"])
    host = new_checks()
    folder, checks = await task(host)
    [container] = docker_engine.containers()
    assert container["Mounts"] == []
    checking = asyncio.create_task(checks.before_commit())
    await eventually(lambda: "sleep 600" in str(docker_engine.top(container)))
    checking.cancel()
    await asyncio.wait([checking])
    await eventually(lambda: not docker_engine.containers(all=True))
    write_files(folder, {"a.txt": "a"})
    assert await checks.after_tool() == ""

    # As when the engine restarts.
    docker_engine.kill(*docker_engine.containers())
    write_files(folder, {"a.txt": "b"})
    assert await checks.after_tool() == ""
    await host.close()
    await eventually(lambda: not docker_engine.containers(all=True))


def test_a_container_ends_when_its_owner_is_killed(docker_engine, commit, project):
    commit(check=["sleep 600"])
    command = os.path.join(os.path.dirname(sys.executable), "sweep-sandbox")
    with subprocess.Popen([command, "."], cwd=project) as owner:
        try:
            label = {"label": f"ai.sweepspace={owner.pid}"}
            [container] = until(lambda: docker_engine.containers(filters=label), 240)
            until(lambda: "sleep 600" in str(docker_engine.top(container)))
        finally:
            owner.kill()
    until(lambda: not docker_engine.containers(all=True))


async def test_a_failure_describes_the_file_after_the_formatters(new_checks, commit, task):
    commit(check=["ruff check --select E501,F821 {file_path}", "ruff format {file_path}"])
    folder, checks = await task(new_checks())
    long_line = f"x = [{'100000, ' * 14}1]\n"
    write_files(folder, {"a.py": long_line})
    told = await checks.after_tool()
    assert ("formatters rewrote" in told, "checks fail" in told) == (True, False)
    write_files(folder, {"a.py": f"{long_line}y = missing\n"})
    told = await checks.after_tool()
    at = (folder / "a.py").read_text().splitlines().index("y = missing") + 1
    assert (f"a.py:{at}:5" in told, "Line too long" in told) == (True, False)


async def test_each_parallel_call_gets_the_report_on_its_own_file(new_checks, commit, task):
    commit(check=["ruff check --select F821 {file_path}"])
    folder, checks = await task(new_checks())
    edit_a, edit_b = ([folder / name] for name in ("a.py", "b.py"))
    write_files(folder, {"a.py": "", "b.py": "by_edit\n", "c.py": "by_shell\n"})
    session = SimpleNamespace(driver=SimpleNamespace(note=lambda text: None))
    async with TaskChecksPlugin(checks).attach(session) as plugin:
        for edits in (edit_a, edit_b, []):
            await plugin.on(BeforeTool(edits))
        told = [await plugin.on(AfterTool(edits)) for edits in (edit_a, [], edit_b)]
    found = [[name for name in ("by_edit", "by_shell") if name in text] for text in told]
    assert found == [[], ["by_shell"], ["by_edit"]]
