"""What is the same for every agent, shown with one that a user has added."""

import asyncio
import json
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest

from sweepspace_tui.codemap import tokens
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Notice
from sweepspace_tui.system.paths import project_dir
from tests.support.agents import becomes, shows, tell
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import posix_only

pytestmark = [posix_only, pytest.mark.usefixtures("describe")]


@pytest.fixture
def notices(events):
    texts = []
    events.subscribe(Notice, lambda notice: texts.append(notice.text))
    return texts


async def arguments(pane):
    await shows(pane, "started with")
    return pane.text().partition("started with ")[2].splitlines()[0]


def grant_of(pane):
    return json.loads(Path(pane.launch.env["SWEEPSPACE_DOOR"]).read_text())


async def status_at(grant):
    request = urllib.request.Request(
        grant["hook_url"], b"{}", {"Authorization": f"Bearer {grant['token']}"}
    )
    try:
        with await asyncio.to_thread(urllib.request.urlopen, request) as response:
            return response.status
    except urllib.error.HTTPError as refusal:
        return refusal.code


async def test_each_pane_resumes_its_own_latest_conversation_after_a_stop(open_agents):
    async with open_agents() as agents:
        one, two, cleared, new = [await agents.start("fake") for _ in range(4)]
        await tell(one, "hook Prompt A")
        await tell(two, "hook Prompt C")
        await tell(two, "hook Prompt --yolo")
        await tell(two, "hook Start F startup")
        await tell(one, "hook Start B resume")
        await tell(cleared, "hook Prompt D")
        await tell(cleared, "hook Start E clear")

    async with open_agents() as agents:
        await eventually(lambda: all(pane.pid for pane in agents.panes.all()))
        started = [await arguments(agents.panes.get(old.id)) for old in (one, two, cleared, new)]

    assert started == ["['resume', 'B', 'wired']", "['resume', 'C', 'wired']", *["['wired']"] * 2]


async def test_without_hooks_only_a_lone_pane_takes_the_latest_conversation(agents, describe):
    describe(hooks={})
    pane = await agents.start("fake")
    assert await arguments(await agents.restart(pane.id)) == "['latest', 'wired']"
    await agents.start("fake")
    assert await arguments(await agents.restart(pane.id)) == "['wired']"


async def test_a_conversation_that_is_gone_does_not_trap_the_pane(agents, notices):
    pane = await agents.start("fake")
    await tell(pane, "hook Prompt lost")
    await becomes(await agents.restart(pane.id), "exited")
    assert "could not resume" in notices[-1]
    assert await arguments(await agents.restart(pane.id)) == "['wired']"


async def test_a_token_ends_with_its_program(agents, project):
    pane = await agents.start("fake")
    first = grant_of(pane)
    assert await status_at(first) == 200
    pane, again = await asyncio.gather(agents.restart(pane.id), agents.restart(pane.id))
    assert pane is again
    second = grant_of(pane)
    assert (await status_at(first), await status_at(second)) == (401, 200)
    pane.send("exit 0\r")
    await becomes(pane, "exited")
    assert await status_at(second) == 401
    await agents.panes.close_pane(pane.id)
    await eventually(lambda: not list((project_dir(project) / "agents").iterdir()))


async def test_the_savings_switch_holds_from_the_next_start(agents, savings):
    pane = await agents.start("fake")
    await tell(pane, "tools")
    assert "7 tools" in pane.text()
    await savings.switch("Fake", on=False)
    pane = await agents.restart(pane.id)
    await tell(pane, "tools")
    assert "0 tools" in pane.text()


async def test_the_users_variables_are_kept(agents, monkeypatch):
    monkeypatch.setenv("CONFIG", '{"list": ["http://a",], /* why */ "mine": 1, // last\n}')
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", "intranet")
    pane = await agents.start("fake")
    await shows(pane, "started")
    env = psutil.Process(pane.pid).environ()
    assert json.loads(env["CONFIG"]) == {"list": ["http://a", grant_of(pane)["mcp_url"]], "mine": 1}
    assert env["NO_PROXY"] == "intranet,127.0.0.1,localhost,::1"

    monkeypatch.setenv("CONFIG", "{oops")
    with pytest.raises(UserError, match="Your CONFIG is not a JSON object"):
        await agents.start("fake")


async def test_an_agent_that_is_missing_says_how_to_get_it(agents):
    with pytest.raises(UserError, match=r"Codex is not installed.*sweepspace agent install codex"):
        await agents.start("codex")
    assert agents.panes.all() == []


@pytest.mark.parametrize("ignored", ["", "new.txt"])
async def test_an_own_branch_is_kept_only_if_it_holds_work(agents, project, notices, ignored):
    write_files(project, {".git/info/exclude": f".claude/\n{ignored}\n"})
    (project / "README.md").write_text("uncommitted")
    worker, idler = [await agents.start("fake", branch=title) for title in ("Fix cart", "")]
    assert worker.launch.title == "Fake on sweep/fix-cart"
    await tell(worker, "touch new.txt")
    assert (await agents.restart(worker.id)).launch.cwd == worker.launch.cwd

    write_files(idler.launch.cwd, {"__pycache__/a.pyc": ""})
    for pane in (worker, idler):
        await agents.panes.close_pane(pane.id)
    await eventually(lambda: notices and not idler.launch.cwd.exists())

    kept = worker.launch.cwd
    if ignored:
        kept = kept.parent / ".saved" / kept.name / "files"
    [notice] = notices
    assert str(kept) in notice
    assert (kept / "new.txt").read_text() == "work"
    assert git(project, "status", "--porcelain") == " M README.md"


async def test_an_own_branch_needs_a_commit(agents, project):
    git(project, "update-ref", "-d", "HEAD")
    with pytest.raises(UserError, match=r"this agent needs one.*task init"):
        await agents.start("fake", branch="x")


async def test_a_config_entry_is_never_added_unasked(agents, describe, home, notices):
    describe(entries=[{"file": "~/mine.json", "content": {"command": "<relay>"}}])
    await agents.start("fake")
    assert "sweepspace agent connect fake" in notices[-1]
    _, agent = (await agents.setup.catalog()).get("fake")
    await agents.answer_connect("fake", agent, False)
    assert not await agents.should_ask_to_connect("fake", agent)
    await agents.start("fake")
    assert len(notices) == 1
    assert not (home / "mine.json").exists()


async def test_savings_charges_an_agent_only_for_what_it_gets(agents, describe, savings):
    describe(entries=[{"file": "~/mine.json", "content": {"command": "<relay>"}}])
    await agents.start("fake")
    assert await savings.entries() == []

    describe(wiring={"arguments": ["<briefing>"]})
    briefing = Path((await agents.start("fake")).launch.argv[-1])
    await eventually(briefing.read_text)
    charged = await asyncio.wait_for(first_entries(savings), 60)
    assert [entry.sent for entry in charged] == [tokens.estimate(briefing.read_text())]


async def first_entries(savings):
    while not (entries := await savings.entries()):
        await asyncio.sleep(0.05)
    return entries
