"""A confined command loses nothing to a temporary folder or to a mask."""

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.events import Notice
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.linux import kept_files
from sweepspace_tui.system import paths
from tests.support.gates import run_launch, waiting
from tests.support.model import shell
from tests.support.projects import git, until, write_files
from tests.support.sealing import posix_only

pytestmark = posix_only

SECRET = "PASSWORD=hunter2-4711\n"


@pytest.fixture
def notices(events):
    seen = []
    events.subscribe(Notice, lambda notice: seen.append(notice.text))
    return seen


async def script(gate, text):
    """Runs it as a script's content would run: with nothing opened for it."""
    launch = (await gate.check(Action(Intent.SHELL, "true"))).launch
    return await run_launch(launch, text, gate.scope.folder)


async def allowed(gate, command):
    checking, card = await waiting(gate, Action(Intent.SHELL, command))
    gate.keeper.asks.answer(card.id, Choice.ONCE)
    return await run_launch((await checking).launch, command, gate.scope.folder)


def test_a_bot_finds_its_temporary_files_and_moves_secret_ones_whole(
    sweepspace, project, model, claude, bubblewrap, monkeypatch
):
    model.serve_claude(monkeypatch)
    write_files(project, {"data/rows.csv": "1,2\n", "api/.env": SECRET, "api/app.py": ""})
    sweepspace.run(project, "bot", "hire", "ci-doctor")
    model.script("You are CI Doctor", shell("mv data /tmp/data.bak"), "Moved.")
    sweepspace.run(project, "bot", "run", "ci-doctor", "Move it away.", "--wait")
    [kept] = paths.app_dir().glob("projects/*/kept/ci-doctor/tmp/data.bak/rows.csv")
    assert kept.read_text() == "1,2\n"

    steps = shell("mv /tmp/data.bak data && cp -r api backend"), shell("rm -r api")
    model.script("You are CI Doctor", *steps, "Renamed.")
    sweepspace.run(project, "bot", "run", "ci-doctor", "Move it back, and rename the API.")
    [card] = until(lambda: sweepspace.json(project, "asks", "list"))
    sweepspace.run(project, "asks", "answer", card["id"], "once")
    until(lambda: (project / "backend/.env").exists() and (project / "backend/.env").read_text())
    assert (project / "backend/.env").read_text() == SECRET
    assert (project / "data/rows.csv").read_text() == "1,2\n"
    assert "hunter2" not in "".join(model.results())


async def test_every_place_that_takes_a_file_keeps_it(gatekeeper, project, bubblewrap, notices):
    folder = paths.worktrees_dir(project) / "1"
    git(project, "worktree", "add", "-qb", "sweep/1", str(folder))
    kept = ["/tmp", "/var/tmp", "/dev/shm", "$(mktemp -d)", f"{project}/.git"]
    refused = ["/dev", "/run", "~", "~/.ssh", str(paths.app_dir())]
    write_files(paths.app_dir().parent, {".ssh/config": ""})
    write_files(folder, {f"{n}/data": place for n, place in enumerate(kept + refused)})
    async with gatekeeper.gate(1, "Forge", Scope("forge", folder)) as gate:
        await script(gate, "; ".join(f"mv {n}/data {to}/" for n, to in enumerate(kept + refused)))
    assert {it.read_text() for it in kept_files.kept_dir(project).rglob("data")} == set(kept)
    assert {it.read_text() for it in folder.glob("*/data")} == set(refused)
    assert len(notices) == len(kept)
    assert any("kept/forge-1/shm/data. They are kept for 14 days." in it for it in notices)

    async with gatekeeper.gate(2, "Forge", Scope("forge", folder)) as gate:
        assert await script(gate, "cat /var/tmp/data") == (0, "/var/tmp")
    async with gatekeeper.gate(3, "Warden", Scope("warden", folder)) as gate:
        assert (await script(gate, "cat /var/tmp/data"))[0] == 1
    assert len(notices) == len(kept)


async def test_kept_files_go_when_their_time_is_up(gatekeeper, project, bubblewrap, monkeypatch):
    async with gatekeeper.gate(1, "Bot", Scope("bot", project)) as gate:
        await script(gate, "mkdir /tmp/a; touch -d 2001-01-01 /tmp/a/old /tmp/a")
    await gatekeeper.load()
    assert list(kept_files.kept_dir(project).rglob("old"))
    monkeypatch.setattr(kept_files, "KEPT_DAYS", 0)
    await gatekeeper.load()
    assert not list(kept_files.kept_dir(project).iterdir())


@pytest.mark.parametrize(
    ("before", "deletion", "after"),
    [
        ("true", "cp -r api backend && rm -r api", "true"),
        ("mkdir backend && tar -cC api . | tar -xC backend", "rm -r api", "true"),
        ("mv api /tmp/api; true", "rm -r api", "mv /tmp/api backend"),
    ],
)
async def test_a_copy_and_a_deletion_move_the_real_secrets(
    gatekeeper, project, bubblewrap, before, deletion, after
):
    files = {".env": SECRET, "jobs/.env": "OTHER=2\n", ".npmrc": "a=b\n//x/:_authToken=4711abcd\n"}
    write_files(project / "api", files)
    write_files(project, {"web/.env": ""})
    (project / "api/.env").chmod(0o600)
    async with gatekeeper.gate(1, "Bot", Scope("bot", project)) as gate:
        await script(gate, before)
        assert await allowed(gate, deletion) == (0, "")
        assert await script(gate, after) == (0, "")
        assert await script(gate, "cat backend/.env backend/jobs/.env") == (0, "")
    assert {name: (project / "backend" / name).read_text() for name in files} == files
    assert (project / "backend/.env").stat().st_mode & 0o777 == 0o600
    assert (project / "web/.env").read_text() == ""


async def test_the_deletion_may_come_in_a_later_run(gatekeeper, project, bubblewrap):
    write_files(project, {"api/.env": SECRET, "web/.env": ""})
    async with gatekeeper.gate(1, "Bot", Scope("bot", project)) as gate:
        await script(gate, "cp -r api backend")
    async with gatekeeper.gate(2, "Bot", Scope("bot", project)) as gate:
        await allowed(gate, "rm -r api")
    assert (project / "backend/.env").read_text() == SECRET
    assert (project / "web/.env").read_text() == ""


async def test_a_secret_that_only_an_archive_of_blanks_is_left_of_is_kept(
    gatekeeper, project, bubblewrap, notices
):
    write_files(project, {"api/.env": SECRET})
    async with gatekeeper.gate(1, "Bot", Scope("bot", project)) as gate:
        await script(gate, "tar -cf api.tar api")
        await allowed(gate, "rm -r api")
    [kept] = kept_files.kept_dir(project).rglob(".env")
    assert kept.read_text() == SECRET
    assert [paths.short_path(kept) in notice for notice in notices] == [True]
