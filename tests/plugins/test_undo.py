"""Checkpoints over real files and git."""

import errno
import os
import shutil

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.plugins.undo import retention, snapshots, writing
from sweepspace_tui.plugins.undo import store as content_store
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.rules import Scope
from sweepspace_tui.system.removal import remove_tree
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only
from tests.support.turns import authors, turn

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def store(tmp_path):
    return tmp_path / "checkpoints"


@pytest.fixture
def checkpoints(project, store, database):
    return Checkpoints(project, store, database)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def replace(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def stored(store):
    return b"".join(contents(store).values()).decode("latin-1")


async def test_undo_is_exact_leaves_git_alone_and_can_be_undone(checkpoints, project, store):
    write_files(project, {".gitattributes": "* text=auto eol=lf ident\n", "stashed": "x"})
    git(project, "stash", "-u", "--", "stashed")
    (project / "[dos] é.txt").write_bytes(b"\xef\xbb\xbf$Id: x $\r\nb\r\n")
    write_files(project, {"README.md": "staged\n", ".env": "KEY=hunter2\n"})
    git(project, "add", "README.md")
    write_files(project, {"README.md": "unstaged\n"})
    before = contents(project)

    async with turn(checkpoints, project) as write:
        await write("README.md", "first\n")
        await write("README.md", "second\n")
        await write("[dos] é.txt", "unix\n")
        await write("new/deep/file.py", "pass\n")
        await write(".env", "KEY=hunter3\n")
        (project / "shop" / "coupons.py").unlink()
    after = contents(project)

    review = await checkpoints.review(1)
    assert authors(review) == {
        ".env": "own",
        "README.md": "own",
        "[dos] é.txt": "own",
        "new/deep/file.py": "own",
        "shop/coupons.py": "other",
    }
    assert "hunter" not in (await checkpoints.patch(review, ".env")).text
    assert "+second" in (await checkpoints.patch(review, "README.md")).text

    outcome = await checkpoints.restore(1, authors(review))
    assert (len(outcome.restored), outcome.clashes) == (5, {})
    assert contents(project) == before
    assert not (project / "new").exists()
    assert "already undone" in (await checkpoints.restore(1, authors(review))).summary

    redo = await checkpoints.review(outcome.checkpoint)
    assert set(authors(redo).values()) == {"own"}
    await checkpoints.restore(outcome.checkpoint, authors(redo))
    assert contents(project) == after


async def test_the_users_edits_during_and_since_the_turn_are_kept(checkpoints, project):
    path = project / "list.txt"
    path.write_bytes(LINES.encode())
    async with turn(checkpoints, project) as write:
        replace(path, "line 0\n", "user, before\n")
        await write("list.txt", path.read_text().replace("line 4\n", "bot\n"))
        replace(path, "line 8\n", "user, between\n")
        await write("list.txt", path.read_text().replace("line 12\n", "bot\n"))
    replace(path, "line 16\n", "user, since\n")

    assert authors(await checkpoints.review(1)) == {"list.txt": "mixed"}
    assert (await checkpoints.restore(1, ["list.txt"])).restored == ["list.txt"]
    kept = {0: "user, before", 8: "user, between", 16: "user, since"}
    assert path.read_text().splitlines() == [kept.get(n, f"line {n}") for n in range(20)]


async def test_a_formatters_pass_is_the_bots_but_an_edit_after_it_is_not(checkpoints, project):
    path = project / "a.py"
    path.write_bytes(f"x = 0\n{LINES}".encode())
    watch = await checkpoints.begin(1, "Doc", "Fix it")
    await watch.before([path])
    replace(path, "x = 0", "x=1")
    await watch.after([path], failed=False)
    unformatted = path.read_bytes()
    formatted = unformatted.replace(b"x=1", b"x = 1")
    path.write_bytes(formatted + b"user\n")
    await watch.rewrote(path, unformatted, formatted)
    await checkpoints.finish(1)

    assert (await checkpoints.restore(1, ["a.py"])).restored == ["a.py"]
    assert path.read_text() == f"x = 0\n{LINES}user\n"


async def test_a_clash_is_named_and_even_overwriting_loses_nothing(checkpoints, project):
    write_files(project, dict.fromkeys(["same", "gone", "back"], LINES))
    async with turn(checkpoints, project) as write:
        for name in ("same", "gone", "new"):
            await write(name, "bot\n")
        await write("back", None)
    write_files(project, dict.fromkeys(["same", "new", "back"], "user\n"))
    (project / "gone").unlink()
    users = contents(project)

    outcome = await checkpoints.restore(1, ["same", "gone", "new", "back"])
    assert (sorted(outcome.clashes), outcome.restored) == (["back", "gone", "new", "same"], [])
    assert outcome.conflicts == list(outcome.clashes)
    assert "same: another edit touches the same lines." in outcome.clash_lines
    assert contents(project) == users

    forced = await checkpoints.restore(1, outcome.clashes, overwrite=True)
    assert (project / "same").read_text() == LINES
    await checkpoints.restore(forced.checkpoint, forced.restored)
    assert contents(project) == users
    with pytest.raises(UserError, match=r"no change to \.\./x"):
        await checkpoints.restore(1, ["../x"])


@pytest.fixture
def small_limits(monkeypatch):
    for module in (snapshots, content_store):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 1000)
    monkeypatch.setattr(snapshots, "MAX_FOLDER_FILES", 1)


async def test_ignored_data_survives_a_script_that_writes_into_it(
    checkpoints, project, monkeypatch
):
    monkeypatch.setattr(snapshots, "MAX_FOLDER_FILES", 1)
    monkeypatch.setattr(snapshots, "MAX_IGNORED_FILES", 2)
    data = {"data/a.csv": "a", "data/b.csv": "b", "data/shop.db": "x" * (1 << 20)}
    write_files(project, data | {".gitignore": "data/\n"})
    before = contents(project)
    async with turn(checkpoints, project):
        write_files(project, dict.fromkeys(data, "in place"))
    await checkpoints.restore(1, ["data"])
    assert contents(project) == before


async def test_the_turns_note_names_what_cannot_come_back(checkpoints, project, small_limits):
    write_files(project, dict.fromkeys(["deleted", "written"], "x" * 2000))
    await checkpoints.begin(1, "Doc", "Tidy up.")
    (project / "deleted").unlink()
    write_files(project, {"written": "in place"})
    note = await checkpoints.finish(1)
    assert "this turn: deleted. `sweepspace undo 1 PATH`" in note
    assert note.endswith("too large for undo to hold: written.")


async def unsaved(checkpoints, project, command):
    return await checkpoints.protect(1, Action(Intent.SHELL, command), Scope("doc", project))


async def test_what_is_not_copied_survives_a_delete_as_a_link(checkpoints, project, small_limits):
    large = dict.fromkeys(["deleted", "replaced", "written", "idle", "shrinks"], "x" * 2000)
    packages = {f"node_modules/{name}": name for name in "abc"}
    write_files(project, large | packages | {"grows": "x"})
    before = contents(project)
    async with turn(checkpoints, project):
        assert await unsaved(checkpoints, project, "echo x > node_modules/c") == []
        (project / "deleted").unlink()
        write_files(project, {"new": "y" * 2000, "node_modules/c": "x", "grows": "y" * 2000})
        write_files(project, {"written": "in place", "small": "x"})
        (project / "new").replace(project / "replaced")
        (project / "small").replace(project / "shrinks")
        shutil.rmtree(project / "node_modules")
    after = contents(project)
    assert (project / "idle").stat().st_nlink == 1

    review = await checkpoints.review(1)
    assert review.unrestorable == ["written"]
    assert "node_modules/" in authors(review)
    outcome = await checkpoints.restore(1, authors(review))
    assert (list(outcome.clashes), outcome.conflicts) == (["written"], [])
    assert contents(project) == before | {"written": b"in place"}
    assert not (await checkpoints.restore(1, authors(review))).restored
    await checkpoints.restore(outcome.checkpoint, outcome.restored)
    assert contents(project) == after


async def test_only_a_call_that_endangers_a_large_file_is_named(checkpoints, project, small_limits):
    write_files(project, {"data/big.bin": "x" * 2000, "small": "x"})
    risky = [
        "rm data/big.bin", "cd data && : > big.bin", "rm data/*.bin", "cp small data/big.bin",
        "mv small data/big.bin", "sed -i s/x/y/ data/big.bin", "truncate -s0 data/big.bin",
        "dd if=small of=data/big.bin", "echo x | tee data/big.bin", "bash -c 'rm data/big.bin'",
    ]  # fmt: skip
    harmless = [
        "wc -c data/big.bin", "cp data/big.bin copy", "cp small data", "mv data/big.bin moved",
        "mv data moved", "chmod 600 data/big.bin", "rm small", "python train.py data/big.bin",
    ]  # fmt: skip
    async with turn(checkpoints, project):
        found = {each: await unsaved(checkpoints, project, each) for each in risky + harmless}
    assert found == {each: ["data/big.bin"] * (each in risky) for each in found}


async def test_where_no_link_can_be_made_a_folder_is_not_safe_to_delete(
    checkpoints, project, small_limits, monkeypatch
):
    def another_drive(*_):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", another_drive)
    write_files(project, {"data/big": "x" * 2000, "data/small": "x"})
    async with turn(checkpoints, project):
        assert await unsaved(checkpoints, project, "rm -r data") == ["data/big"]
        shutil.rmtree(project / "data")
    assert (await checkpoints.review(1)).unrestorable == ["data/big"]
    assert (await checkpoints.restore(1, ["data"])).restored == ["data/small"]


async def test_past_the_limit_named_files_are_saved_and_none_looks_new(
    checkpoints, project, monkeypatch
):
    monkeypatch.setattr(snapshots, "MAX_FILES", 2)
    async with turn(checkpoints, project):
        assert await unsaved(checkpoints, project, "rm shop/cart.py") == []
        (project / "shop" / "cart.py").unlink()
        monkeypatch.setattr(snapshots, "MAX_FILES", 100)
    outcome = await checkpoints.restore(1, authors(await checkpoints.review(1)))
    assert outcome.restored == ["shop/cart.py"]


async def test_the_routine_work_of_tools_is_not_listed(checkpoints, project):
    caches = {
        "shop/__pycache__/cart.cpython-311.pyc": "1", ".pytest_cache/v/lastfailed": "1",
        ".pytest_cache/CACHEDIR.TAG": "Signature", "vendor/.git/index": "1",
    }  # fmt: skip
    by_hand = {"shop/__pycache__/notes": "mine", "node_modules/a/patch.js": "mine"}
    write_files(project, caches | by_hand | {".gitignore": "dist/\n", "vendor/.git/HEAD": "x"})
    async with turn(checkpoints, project):
        write_files(project, dict.fromkeys([*caches, "node_modules/b/i.js", ".venv/bin/x"], "2"))
    assert not await checkpoints.all()

    async with turn(checkpoints, project):
        write_files(project, dict.fromkeys([*by_hand, *(f"dist/{n}.js" for n in range(30))], "3"))
    [listed] = await checkpoints.all()
    review = await checkpoints.review(listed.id)
    assert list(authors(review)) == ["dist/", "node_modules/", "shop/__pycache__/"]
    assert "a/patch.js" in (await checkpoints.patch(review, "node_modules/")).text
    await checkpoints.restore(listed.id, ["node_modules/a/patch.js", "shop/__pycache__", "dist/"])
    assert {name: (project / name).read_text() for name in by_hand} == by_hand
    assert not (project / "dist").exists()


async def test_a_nested_repository_is_never_left_half_undone(checkpoints, project):
    async with turn(checkpoints, project):
        git(project, "clone", ".", "copy")
    git(project / "copy", "commit", "--allow-empty", "-m", "Mine")
    history = contents(project / "copy" / ".git")
    assert (await checkpoints.restore(1, ["copy/.git/"])).clashes
    assert contents(project / "copy" / ".git") == history

    async with turn(checkpoints, project):
        remove_tree(project / "copy" / ".git" / "objects")
    await checkpoints.restore((await checkpoints.all())[0].id, ["copy"])
    assert contents(project / "copy" / ".git") == history


async def test_a_secret_that_was_moved_is_still_not_shown(checkpoints, project):
    write_files(project, {".env": "KEY=hunter2\n"})
    async with turn(checkpoints, project):
        (project / ".env").rename(project / "notes.txt")
    assert "hunter" not in (await checkpoints.patch(await checkpoints.review(1), "notes.txt")).text


@posix_only
async def test_links_modes_and_folders_come_back_and_no_link_is_followed(
    checkpoints, project, tmp_path
):
    write_files(project, {"run.sh": "one\n", "thing": "file", "docs/a": "a"})
    write_files(tmp_path, {"elsewhere/a": "not yours"})
    (project / "run.sh").chmod(0o750)
    (project / "link").symlink_to("README.md")
    os.mkfifo(project / "pipe")
    async with turn(checkpoints, project) as write:
        await write("run.sh", "two\n")
        await write("docs/a", "b")
        for name in ("link", "thing"):
            (project / name).unlink()
        write_files(project, {"thing/inside": "x", "link": "plain"})
    (project / "docs").rename(project / "manual")
    (project / "docs").symlink_to(tmp_path / "elsewhere")

    outcome = await checkpoints.restore(1, authors(await checkpoints.review(1)), overwrite=True)
    assert list(outcome.clashes) == ["docs/a"]
    assert (tmp_path / "elsewhere" / "a").read_text() == "not yours"
    assert (project / "run.sh").stat().st_mode & 0o777 == 0o750
    assert os.readlink(project / "link") == "README.md"
    assert (project / "thing").read_text() == "file"


async def test_a_folder_without_git_and_a_host_that_died(folder, store, database):
    write_files(folder, {"a": "one", ".gitignore": "skip\n"})
    watch = await Checkpoints(folder, store, database).begin(1, "Doc", "Fix it")
    await watch.before([folder / "a"])
    write_files(folder, {"a": "two", "skip": "x"})
    await watch.after([folder / "a"], failed=False)
    write_files(folder, {"users": "written while no host ran"})

    checkpoints = Checkpoints(folder, store, database)
    await checkpoints.recover()
    review = await checkpoints.review(1)
    assert authors(review) == {"a": "own", "skip": "other", "users": "other"}
    assert "closed during this turn" in review.caveats[0]
    assert not (folder / ".git").exists()


async def test_a_host_that_died_during_an_undo_leaves_no_file_behind(
    checkpoints, project, monkeypatch
):
    before = contents(project)
    async with turn(checkpoints, project) as write:
        await write("README.md", "edited")
    with monkeypatch.context() as dead:
        for step in ("replace", "remove_tree"):
            dead.setattr(writing, step, lambda *_: None)
        await checkpoints.restore(1, ["README.md"])
    assert len(contents(project)) == len(before) + 1
    await checkpoints.recover()
    assert contents(project).keys() == before.keys()


async def test_idle_and_old_turns_are_pruned(checkpoints, project, store, monkeypatch):
    monkeypatch.setattr(retention, "KEPT", 1)
    for words in ("first-words", "second-words", "third-words", "third-words"):
        async with turn(checkpoints, project) as write:
            await write("a", words)
    assert [each.id for each in await checkpoints.all()] == [3]
    assert "first-words" not in stored(store)
    assert "second-words" in stored(store)
    monkeypatch.setattr(retention, "KEPT_DAYS", 0)
    await checkpoints.recover()
    assert not await checkpoints.all()
    assert "second-words" not in stored(store)


async def test_the_oldest_turns_make_room(checkpoints, project, monkeypatch):
    monkeypatch.setattr(retention, "MAX_KEPT_BYTES", 350_000)
    for letter in "abcd":
        async with turn(checkpoints, project) as write:
            await write("a", letter * 100_000)
    assert [each.id for each in await checkpoints.all()] == [4, 3]


@pytest.mark.parametrize("limit", [("KEPT", 1), ("MAX_KEPT_BYTES", 250_000)])
async def test_busy_turns_do_not_push_out_a_deleted_file(checkpoints, project, monkeypatch, limit):
    monkeypatch.setattr(retention, *limit)
    write_files(project, {"only.db": "orders"})
    async with turn(checkpoints, project):
        (project / "only.db").unlink()
    for letter in "abc":
        async with turn(checkpoints, project) as write:
            await write("a", letter * 100_000)
    assert [each.id for each in await checkpoints.all()] == [4, 1]
    await checkpoints.restore(1, ["only.db"])
    assert (project / "only.db").read_text() == "orders"


async def test_no_overwrite_is_offered_for_what_is_not_held(checkpoints, project, small_limits):
    write_files(project, {"big": "x" * 2000})
    async with turn(checkpoints, project):
        write_files(project, {"big": "in place"})
    write_files(project, {"big": "the user's"})
    outcome = await checkpoints.restore(1, ["big"])
    assert (list(outcome.clashes), outcome.conflicts) == (["big"], [])


async def test_a_move_that_cannot_be_undone_keeps_the_file(checkpoints, project, monkeypatch):
    def another_drive(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", another_drive)
    monkeypatch.setattr(snapshots, "MAX_IGNORED_BYTES", 0)
    write_files(project, {"data/only.db": "orders", ".gitignore": "data/\n"})
    async with turn(checkpoints, project):
        (project / "data" / "only.db").rename(project / "moved.db")
    outcome = await checkpoints.restore(1, authors(await checkpoints.review(1)))
    assert sorted(outcome.clashes) == ["data/only.db", "moved.db"]
    assert (project / "moved.db").read_text() == "orders"


async def test_a_checkpoint_does_not_fill_the_disk(checkpoints, project, store, monkeypatch):
    monkeypatch.setattr(content_store, "MIN_FREE_BYTES", shutil.disk_usage(project).total)
    write_files(project, {"big": "x" * (1 << 20)})
    async with turn(checkpoints, project):
        assert (project / "big").stat().st_nlink == 2
        assert await unsaved(checkpoints, project, ": > big") == ["big"]
        (project / "big").unlink()
    assert (await checkpoints.restore(1, ["big"])).restored == ["big"]


async def test_a_translation_named_like_a_secret_has_a_diff(checkpoints, project):
    name = "locales/en/credentials.json"
    async with turn(checkpoints, project) as write:
        await write(name, '{"title": "Sign in"}')
    assert "Sign in" in (await checkpoints.patch(await checkpoints.review(1), name)).text


async def test_a_link_outlasts_a_move_of_the_app_folder(
    checkpoints, project, store, database, small_limits
):
    write_files(project, {"big": "x" * 2000})
    async with turn(checkpoints, project):
        (project / "big").unlink()
    moved = shutil.copytree(store, store.with_name("moved"))
    assert (await Checkpoints(project, moved, database).restore(1, ["big"])).restored == ["big"]
