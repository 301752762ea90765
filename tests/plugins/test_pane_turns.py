"""An agent in a pane goes on while its checkpoint is taken, and undo stays right."""

import asyncio
import threading
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.moments import AfterTool, BeforeTool, StateChanged, UserSaid
from sweepspace_tui.plugins.undo import checkpoints as checkpoints_module
from sweepspace_tui.plugins.undo import commands, plugin
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.plugins.undo.records import PARTIAL
from sweepspace_tui.plugins.undo.targets import written_by
from sweepspace_tui.sessions.session import Owner, Session
from tests.support.projects import git, write_files
from tests.support.turns import authors


@pytest.fixture
def checkpoints(project, tmp_path, database):
    write_files(project, dict.fromkeys("abcd", "old\n"))
    git(project, "add", ".")
    git(project, "commit", "-qm", "Files")
    return Checkpoints(project, tmp_path / "store", database)


@pytest.fixture
def held(monkeypatch):
    """Snapshots wait for `go`. `after` has what happens once each of the next ones is taken."""
    held, take = SimpleNamespace(go=threading.Event(), after=[]), checkpoints_module.take_snapshot

    def slowly(*arguments, **options):
        held.go.wait()
        taken = take(*arguments, **options)
        if held.after:
            held.after.pop(0)()
        return taken

    monkeypatch.setattr(checkpoints_module, "take_snapshot", slowly)
    yield held
    held.go.set()


@pytest.fixture
async def pane(checkpoints, project, held, monkeypatch):
    monkeypatch.setattr(plugin, "PATIENCE_SECONDS", 600)
    notes = []
    driver = SimpleNamespace(owner=Owner("pane", "a", "ann"), reports_turns=True, note=notes.append)
    driver.folder = project
    session = Session("pane", "a", "ann", project, driver, ())
    async with plugin.UndoPlugin(checkpoints, Events()).attach(session) as attachment:
        tell = attachment.on

        async def edit(name, text):
            await tell(BeforeTool([project / name]))
            write_files(project, {name: text})
            await tell(AfterTool([project / name]))

        @asynccontextmanager
        async def command(line):
            actions = [Action(Intent.SHELL, line)]
            await tell(BeforeTool(actions=actions))
            yield
            await tell(AfterTool(actions=actions))

        yield SimpleNamespace(tell=tell, edit=edit, command=command, notes=notes)
        held.go.set()


def impatient(checkpoints, seconds):
    checkpoints._open[-1].watch._patience = seconds


async def test_edits_and_reading_commands_wait_for_no_snapshot(checkpoints, project, pane, held):
    await pane.tell(UserSaid("Deploy with TOKEN=hunter2hunter2"))
    async with pane.command("git status && sed -n '1,9p' a | head"):
        pass
    await pane.edit("a", "first\n")
    await pane.edit("new/deep/file", "first\n")
    await pane.tell(UserSaid("Again"))
    await pane.edit("a", "second\n")
    await pane.edit("b", "second\n")
    await pane.tell(StateChanged("idle"))
    held.go.set()

    second, first = [await checkpoints.review(it.id) for it in await checkpoints.all()]
    assert first.checkpoint.title == "Deploy with TOKEN=[hidden]"
    assert authors(first) == {"a": "own", "new/deep/file": "own"}
    assert authors(second) == {"a": "own", "b": "own"}
    assert PARTIAL not in first.caveats + pane.notes
    for review in (second, first):
        await checkpoints.restore(review.checkpoint.id, authors(review), overwrite=True)
    assert git(project, "status", "--porcelain") == ""
    assert not (project / "new").exists()


async def test_a_command_that_outruns_the_snapshot_is_recorded_in_part(
    checkpoints, project, pane, held, monkeypatch
):
    monkeypatch.setattr(commands, "BRIEF_SECONDS", 600)
    await pane.tell(UserSaid("Work"))
    await pane.edit("a", "edited\n")
    impatient(checkpoints, 0.01)
    async with pane.command("make"):
        pass
    impatient(checkpoints, 600)
    async with pane.command("rm b; make"):
        (project / "b").unlink()
        write_files(project, {"c": "half wri"})
        # The snapshot from the pane's opening may or may not come first.
        held.after += [
            lambda: write_files(project, {"c": "half writ"}),
            lambda: write_files(project, {"c": "half written\n"}),
        ]
        held.go.set()
        await checkpoints._open[0].taking
        write_files(project, {"c": "half written\nand the rest\n", "made": "new\n"})
    async with pane.command("make again"):
        write_files(project, {"d": "new\n"})
    await pane.tell(StateChanged("idle"))

    [turn] = await checkpoints.all()
    review = await checkpoints.review(turn.id)
    assert authors(review) == {"a": "own", "b": "own", "d": "own"}
    assert (review.caveats[0], pane.notes) == (PARTIAL, [PARTIAL])
    assert PARTIAL in (await checkpoints.restore(turn.id, "abd", whole=True)).summary
    assert git(project, "status", "--porcelain").split() == ["M", "c", "??", "made"]


async def test_edits_survive_a_host_that_died_before_its_snapshot(
    checkpoints, project, tmp_path, database, held
):
    turn = await checkpoints.open("a", "ann", "Work", project, 1)
    await turn.watch.before([project / "a"])
    write_files(project, {"a": "new\n"})
    await turn.watch.after([project / "a"], failed=False)

    revived = Checkpoints(project, tmp_path / "store", database)
    await revived.recover()
    assert PARTIAL in (await revived.restore(1, ["a"])).summary
    assert (project / "a").read_text() == "old\n"
    turn.taking.cancel()
    await asyncio.wait([turn.taking])


async def test_a_commit_early_in_the_turn_is_no_commands_work(checkpoints, project, pane, held):
    held.go.set()
    await pane.tell(UserSaid("Work"))
    await pane.edit("b", "new\n")
    await checkpoints._open[0].taking
    write_files(project, {"a": "mine\n"})
    git(project, "commit", "-qm", "Mine", "a")
    async with pane.command("make"):
        write_files(project, {"a": "mine\nmade\n"})
    await pane.tell(StateChanged("idle"))

    [edit] = [it.edit for it in await checkpoints.table.logged_edits() if it.edit.path == "a"]
    assert edit.old.key == checkpoints.store.save_bytes(b"mine\n")


async def test_slow_git_holds_no_command_and_credits_it_with_nothing(
    checkpoints, project, pane, held, monkeypatch
):
    held.go.set()
    await pane.tell(UserSaid("Work"))
    await pane.edit("a", "new\n")
    await checkpoints._open[0].taking
    impatient(checkpoints, 0.01)
    monkeypatch.setattr(commands, "BRIEF_SECONDS", 600)
    async with checkpoints._open[0].watch.commands._lock, pane.command("make"):
        write_files(project, {"b": "anybody's\n"})
    await pane.tell(StateChanged("idle"))

    [turn] = await checkpoints.all()
    assert authors(await checkpoints.review(turn.id)) == {"a": "own", "b": "other"}


@pytest.mark.parametrize(
    "line",
    ["pytest", "$X", "ls > a", "find . -delete", "git stash", "sed -n 1p -i a", "sed -n '1w b' a"],
)
def test_a_command_that_may_write_is_not_taken_to_read(line, project):
    assert written_by(Action(Intent.SHELL, line), project) is not None
