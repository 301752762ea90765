"""Who is credited with a change, and what reverting, staging and committing do."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.moments import AfterTool, BeforeTool, StateChanged
from sweepspace_tui.plugins.changes.authors import surviving
from sweepspace_tui.plugins.changes.changes import Changes, suggested_message
from sweepspace_tui.plugins.undo import commands
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import posix_only
from tests.support.turns import turn

TEXT = "".join(f"line {n}\n" for n in range(1, 10))


@pytest.fixture
def checkpoints(project, tmp_path, database):
    write_files(project, {"a.txt": TEXT, "b.txt": TEXT})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Texts")
    return Checkpoints(project, tmp_path / "store", database)


@pytest.fixture
def changes(project, tmp_path, checkpoints):
    return Changes(project, tmp_path / "scratch", checkpoints)


@pytest.fixture
def slow(monkeypatch):
    monkeypatch.setattr(commands, "BRIEF_SECONDS", -1)


@asynccontextmanager
async def command(watch, line):
    actions = [Action(Intent.SHELL, line)]
    await watch.on(BeforeTool(actions=actions))
    yield
    await watch.on(AfterTool(actions=actions))


async def credits(changes):
    return {it.file.path: (it.by, it.maybe) for it in (await changes.read())[1]}


async def change_of(changes, path):
    return next(it for it in (await changes.read())[1] if it.file.path == path)


@pytest.mark.parametrize(
    ("committed", "now", "edits", "left"),
    [
        ("one", "one two", [("one", "one two")], {0}),
        ("one two", "one two mine", [("one", "one two")], set()),
        ("one", "one mine", [("one", "one two")], set()),
        ("one", "one two six", [("one", "one two"), ("one two", "one two six")], {0, 1}),
        ("one two", "one two six", [("one", "one two"), ("one two", "one two six")], {1}),
        ("one", "one two", [("one", "one two six"), ("one", "one two")], {1}),
        ("one", "one mine }", [("one", "one two }")], set()),
        ("one two", "two mine", [("one two", "two")], {0}),
        ("one", None, [("one", None)], {0}),
        (None, "", [(None, "")], {0}),
    ],
)
def test_an_edit_counts_while_its_lines_are_uncommitted(committed, now, edits, left):
    def file(words, end="\n"):
        return None if words is None else "".join(it + end for it in words.split()).encode()

    for end in ("\n", "\r\n"):
        logged = [(file(old, end), file(new, end)) for old, new in edits]
        assert surviving(file(committed), file(now), logged) == left


async def test_overlapping_commands_get_only_what_they_name(checkpoints, changes, project, slow):
    ann, bob = [await checkpoints.begin(who, who, "Work") for who in ("ann", "bob")]
    write_files(project, {"a.txt": TEXT.replace("line 1", "mine")})
    async with command(ann, "sed -i s/9/nine/ a.txt"), command(bob, "mkdir -p shop; pytest b.txt"):
        write_files(project, {"a.txt": TEXT.replace("line 1", "mine").replace("9", "nine")})
        write_files(project, {"b.txt": "saved during the tests\n", "shop/cart.py": "too\n"})
    write_files(project, {"later.txt": "mine\n"})
    await checkpoints.finish("ann")
    await checkpoints.finish("bob")

    found = await credits(changes)
    assert (found["a.txt"], found["later.txt"]) == ((["ann"], []), ([], []))
    assert (found["b.txt"][0], sorted(found["b.txt"][1])) == ([], ["ann", "bob"])
    assert found["shop/cart.py"][0] == []
    bobs, anns = [await checkpoints.review(it.id) for it in await checkpoints.all()]
    assert [it.path for it in anns.files if it.ticked] == ["a.txt"]
    assert not any(it.ticked for it in bobs.files)
    whole = await checkpoints.restore(anns.checkpoint.id, ["a.txt"], whole=True)
    assert (project / "a.txt").read_text() == TEXT
    assert "changes that may be yours or another agent's: a.txt" in whole.summary
    await checkpoints.restore(whole.checkpoint, ["a.txt"])
    await checkpoints.restore(anns.checkpoint.id, ["a.txt"])
    assert (project / "a.txt").read_text() == TEXT.replace("line 1", "mine")
    said = (await checkpoints.restore(bobs.checkpoint.id, ["b.txt", "later.txt"])).summary
    assert "took back changes maybe by bob, or by you or another agent: b.txt" in said
    assert "took back changes by a command, you or another agent: later.txt" in said


async def test_a_brief_command_gets_what_changed_and_undo_says_so(
    checkpoints, changes, project, monkeypatch
):
    monkeypatch.setattr(commands, "BRIEF_SECONDS", 600)
    watch = await checkpoints.begin("ann", "ann", "Work")
    async with command(watch, "make format commit"):
        write_files(project, {"a.txt": "formatted\n", "b.txt": "committed\n"})
        git(project, "commit", "-qm", "By the command", "b.txt")
    await checkpoints.finish("ann")

    assert (await change_of(changes, "a.txt")).inferred == ["ann"]
    [listed] = await checkpoints.all()
    assert all(it.ticked for it in (await checkpoints.review(listed.id)).files)
    assert "taken as theirs: a.txt" in (await checkpoints.restore(listed.id, ["a.txt"])).summary


async def test_a_save_while_the_agent_asks_stays_the_users(checkpoints, changes, project):
    watch, file = await checkpoints.begin("ann", "ann", "Work"), project / "a.txt"
    mine = TEXT.replace("line 1", "mine")
    await watch.on(BeforeTool([file]))
    async with command(watch, "make"):
        await watch.on(StateChanged("waiting"))
        write_files(project, {"a.txt": mine, "b.txt": mine})
        read = watch._before[file]
        await eventually(lambda: watch._before[file] != read)
        # A save just before the yes could be the command's.
        await asyncio.sleep(2 * commands._CLOCK_SLACK)
        await watch.on(StateChanged("working"))
    write_files(project, {"a.txt": mine + "anns\n"})
    await watch.on(AfterTool([file]))
    await checkpoints.finish("ann")

    assert (await credits(changes))["b.txt"][0] == []
    await checkpoints.restore((await checkpoints.all())[0].id, ["a.txt"])
    assert file.read_text() == mine


async def test_a_turn_on_an_own_branch_is_undone_there(checkpoints, changes, project, tmp_path):
    git(project, "worktree", "add", "-q", folder := tmp_path / "own")
    watch = await checkpoints.begin("ann", "ann", "Work", folder)
    async with command(watch, "rm a.txt"):
        (folder / "a.txt").unlink()
    await checkpoints.finish("ann")
    (project / "a.txt").unlink()

    assert await credits(changes) == {"a.txt": ([], [])}
    await checkpoints.restore((await checkpoints.all(["ann"]))[0].id, ["a.txt"])
    assert [(it / "a.txt").exists() for it in (folder, project)] == [True, False]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
async def test_hunks_are_staged_reverted_and_brought_back(checkpoints, changes, project, end):
    git(project, "config", "core.autocrlf", str(end != "\n").lower())
    file = project / "a.txt"
    edited = "top\n" + TEXT.replace("line 3\n", "").replace("line 5", "five") + "no line end"
    file.write_bytes(edited.replace("\n", end).encode())
    objects = sorted((project / ".git/objects").rglob("*"))
    shown = (await change_of(changes, "a.txt")).file
    assert sorted((project / ".git/objects").rglob("*")) == objects

    await changes.stage_hunk(shown, "+", 5)
    await changes.stage_hunk(shown, "+", 1)
    assert git(project, "show", ":a.txt") == ("top\n" + TEXT.replace("line 5", "five")).strip()
    assert (await change_of(changes, "a.txt")).staged == "part"
    for reverting in (changes.revert(shown), changes.revert_hunk(shown, "-", 3)):
        with pytest.raises(UserError, match="Stage the whole file first"):
            await reverting
    git(project, "add", "a.txt")
    with pytest.raises(UserError, match="changed line"):
        await changes.revert_hunk(shown, " ", 2)

    result = await changes.revert_hunk(shown, "-", 3)
    expected = "top\n" + TEXT.replace("line 5", "five") + "no line end"
    assert file.read_bytes() == expected.replace("\n", end).encode()
    assert git(project, "show", ":a.txt") == expected
    with pytest.raises(UserError, match="changed just now"):
        await changes.revert(shown)
    assert [it.ticked for it in (await checkpoints.review(result.checkpoint)).files] == [True]
    await checkpoints.restore(result.checkpoint, ["a.txt"])
    assert file.read_bytes() == edited.replace("\n", end).encode()


async def test_each_kind_of_change_is_reverted_and_brought_back(checkpoints, changes, project):
    git(project, "mv", "a.txt", "[moved].txt")
    (project / "README.md").unlink()
    write_files(project, {"new/file.txt": "new\n", "b.txt": "other\n"})
    before = [(it.file.path, it.file.status) for it in (await changes.read())[1]]

    results = [await changes.revert(it.file) for it in (await changes.read())[1]]
    assert (len(results), git(project, "status", "--porcelain")) == (4, "")
    for result in results:
        await checkpoints.restore(result.checkpoint, result.restored)
    assert [(it.file.path, it.file.status) for it in (await changes.read())[1]] == before


async def test_a_commit_leaves_secrets_out_and_ends_the_credit(checkpoints, changes, project):
    async with turn(checkpoints, project) as write:
        await write("a.txt", TEXT + "by the bot\n")
    write_files(project, {".env": "API_KEY=hunter2hunter2\n"})
    _, found = await changes.read()
    assert suggested_message(found) == "Fix the coupon."
    paths, left_out = await changes.committable(found)
    assert (paths, left_out) == (["a.txt"], [".env"])

    with pytest.raises(UserError, match="needs a message"):
        await changes.commit(" ", paths)
    await changes.commit("Mine", paths)
    assert git(project, "status", "--porcelain") == "?? .env"
    assert git(project, "log", "-1", "--format=%s") == "Mine"
    write_files(project, {"a.txt": TEXT + "by the bot\nby me\n"})
    assert (await credits(changes))["a.txt"] == ([], [])


async def test_a_staged_change_that_is_not_shown_is_not_committed(changes, project):
    write_files(project, {"a.txt": "undone since\n", "b.txt": "wanted\n"})
    git(project, "add", "a.txt")
    write_files(project, {"a.txt": TEXT})
    with pytest.raises(UserError, match=r"staged change to a\.txt that is not shown"):
        await changes.commit("Mine", ["b.txt"])


@posix_only
async def test_a_commit_runs_no_hook(changes, project):
    write_files(project, {".git/hooks/pre-commit": "#!/bin/sh\ntouch ran\n", "a.txt": "done\n"})
    (project / ".git/hooks/pre-commit").chmod(0o755)
    await changes.commit("#1 is done\n", ["a.txt"])
    assert git(project, "log", "-1", "--format=%B") == "#1 is done"
    assert not (project / "ran").exists()
