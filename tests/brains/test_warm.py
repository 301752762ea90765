"""A brain that stays between the runs of a conversation."""

import contextlib
import json

import psutil
import pytest
from pydantic import BaseModel

from sweepspace_tui.brains.brain import Model
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.typed_tools import TypedTool
from sweepspace_tui.sessions.headless import warm
from sweepspace_tui.sessions.headless.spec import Budget, RunState
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.system.paths import app_dir
from tests.support.crew import WARDEN, on_opencode, on_script
from tests.support.model import Call, Fail, Hold, Reply, read, shell
from tests.support.processes import descendants
from tests.support.projects import eventually, write_files
from tests.support.runs import FORGE
from tests.support.scripted_brain import ScriptedConversation
from tests.support.sealing import posix_only

pytestmark = pytest.mark.usefixtures("brain")


class Nothing(BaseModel):
    pass


def saying(words, name="say"):
    async def say(_):
        return words

    return Attachment([TypedTool(name, "Says a word.", Nothing, say)]).attach


def brain_processes():
    """Without the programs that it starts for a moment, such as git."""
    found = []
    for process in descendants():
        with contextlib.suppress(psutil.Error):
            if {"acp", "serve", "--print"} & set(process.cmdline()):
                found.append(process)
    return found


@pytest.fixture
def turn(forge):
    """Takes the next turn of one conversation, and returns its record."""
    last = None

    async def take(prompt="Go on.", **fields):
        nonlocal last
        fields.setdefault("plugins", [saying("hello")])
        last = await (
            await forge(prompt, keeps_brain=True, continues=last and last.id, **fields)
        ).wait()
        return last

    return take


@pytest.fixture
def started(monkeypatch):
    """Each scripted brain so far. One that has ended has `closed`."""
    found, start, close = [], ScriptedConversation.__init__, ScriptedConversation.close

    def starting(self, *given):
        found.append(self)
        self.closed = False
        start(self, *given)

    def closing(self):
        self.closed = True
        close(self)

    monkeypatch.setattr(ScriptedConversation, "__init__", starting)
    monkeypatch.setattr(ScriptedConversation, "close", closing)
    return found


@posix_only
async def test_the_next_turn_has_the_same_brain_and_all_else_of_its_own(
    turn, runs, model, project, home, gatekeeper, brain, monkeypatch
):
    monkeypatch.setattr(warm, "LEFTOVER_SECONDS", 60)
    monkeypatch.setattr(warm, "RESET_SECONDS", 60)
    model.script(FORGE, shell("echo one"), Call("say"), "First.")
    first = await turn("The word is words-of-a-later-key-0123.", plugins=[saying("from-the-first")])
    processes = brain_processes()
    assert processes
    assert not runs.busy

    write_files(project, {".env": "API_KEY=words-of-a-later-key-0123\n"})
    write_files(app_dir(), {"rules.yaml": "- when: {text: two}\n  do: block\n"})
    model.script(FORGE, shell("echo two"), Call("say"), read("README.md"), "Second.")
    second = await turn(plugins=[saying("from-the-second")])
    assert brain_processes() == processes
    assert (second.state, second.reply) == (RunState.DONE, "Second.")
    assert (first.tokens, second.tokens) == (330, 440)
    assert second.cost == pytest.approx(first.cost * 4 / 3)
    assert "blocked" in model.results()[2]
    assert "from-the-second" in model.results()[3]
    assert [len(await gatekeeper.log.entries([it.id])) for it in (first, second)] == [1, 2]
    # Claude Code has no hook that could change an earlier message.
    assert brain != "opencode" or "words-of-a-later-key" not in model.turns()[-1]

    processes[-1].kill()
    model.script(FORGE, "Third.")
    third = await turn()
    assert (third.reply, third.conversation_id) == ("Third.", first.conversation_id)
    assert "Second." in model.turns()[-1]
    assert set(processes).isdisjoint(descendants())

    if brain == "opencode":
        model.serve_opencode(home, "m2")
    else:
        settings = {"env": {"ANTHROPIC_CUSTOM_HEADERS": "X-Mark: m2"}}
        write_files(home, {".claude/settings.json": json.dumps(settings)})
    monkeypatch.setattr(warm, "LEFTOVER_SECONDS", 0)
    model.script(FORGE, shell("sleep 1234 &"), "Fourth.")
    assert (await turn()).reply == "Fourth."
    assert "m2" in (model.turns()[-1].model, model.turns()[-1].headers.get("x-mark"))
    assert not descendants()


async def test_a_plugin_of_an_unattended_turn_has_nobody_to_ask(turn, runs, model):
    asked = []

    async def on(moment):
        asked.append((type(moment).__name__, runs.asks.nobody_to_ask))

    plugins = [Attachment(on=on).attach]
    for unattended in (False, True):
        asked.clear()
        model.script(FORGE, read("README.md"), "Read.")
        await turn(plugins=plugins, unattended=unattended)
    assert ("ToolsEnded", True) in asked
    assert [name for name, nobody in asked if not nobody] == []


@on_opencode
async def test_a_series_shares_one_opencode_and_nothing_that_its_models_see(
    forge, runs, model, monkeypatch
):
    monkeypatch.setattr(warm, "LEFTOVER_SECONDS", 60)
    monkeypatch.setattr(warm, "RESET_SECONDS", 60)
    heard, seen = [], []

    async def judge(_):
        heard.append("verdict")
        return "Noted."

    verdict = TypedTool("verdict", "Ends the review.", Nothing, judge)

    async def step(role, prompt, *script, whisper="", **fields):
        model.script(role, held := Hold(script[0]), *script[1:])
        fields = {"keeps_brain": True, "series": "task", "later_tools": [verdict]} | fields
        run = await forge(prompt, role=role, **fields)
        await eventually(held.reached.is_set)
        seen.append(brain_processes())
        if whisper:
            run.whisper(whisper)
        held.release()
        return await run.wait(), model.turns()[-1]

    built, request = await step(FORGE, "Build-it.", Call("sweep_verdict"), "Built-it.")
    assert "sweep_verdict" not in request.tools
    assert not heard

    own = [Attachment([verdict]).attach]
    judged, request = await step(
        WARDEN, "Judge-it.", Call("verdict"), "Judged.", whisper="Mind-it.", plugins=own
    )
    assert (heard, judged.tokens) == (["verdict"], 220)
    assert [it in request for it in (FORGE, "Build-it.", "Mind-it.")] == [False, False, True]

    for _ in range(2):
        built, request = await step(FORGE, "Mend-it.", "Mended.", continues=built.id)
        told = [it in request for it in ("Built-it.", "Judge-it.", "<earlier>")]
        assert (told, built.tokens) == ([True, False, False], 110)
        await runs.end_series("task")
        assert not descendants()
    assert seen[0] == seen[1] == seen[2] != seen[3]


@on_script
async def test_a_waiting_brain_is_refused_everything_and_ends_if_it_asks(turn, started):
    for ask in (
        lambda it: it.check(Action(Intent.FILE, "README.md")),
        lambda it: it.before_model_call(Model("scripted")),
    ):
        await turn()
        waiting = started[-1]
        with pytest.raises(UserError, match="cannot be used"):
            await waiting._job.tools[0].call({})
        assert not waiting.closed
        assert not (await ask(waiting._supervisor)).allowed
        await eventually(lambda waiting=waiting: waiting.closed)
    assert len(started) == 2


@on_script
async def test_a_brain_that_would_start_differently_or_did_not_end_well_is_replaced(
    turn, started, model
):
    await turn()
    fields = {}
    for change in (
        {"role": f"{FORGE}, and brief"},
        {"model": "other"},
        {"read_only": True},
        {"modes": {"shell": False}},
        {"plugins": [saying("hello", "tell")]},
    ):
        fields |= change
        before = len(started)
        for _ in range(2):
            assert (await turn(**fields)).state is RunState.DONE
        assert [it.closed for it in started] == [*[True] * before, False]

    model.script(FORGE, Reply(calls=[read("README.md")], input_tokens=2000))
    assert (await turn(**fields, budget=Budget(run_tokens=1000))).state is RunState.CAPPED
    assert started[-1].closed
    model.script(FORGE, Fail(403))
    assert (await turn()).state is RunState.FAILED
    assert started[-1].closed
    await turn(plugins=[Attachment(mcp_servers={"notes": {}}).attach])
    assert started[-1].closed


@on_script
async def test_idle_brains_go_by_number_by_time_and_with_the_host(
    forge, runs, started, monkeypatch
):
    for _ in range(warm.MOST_IDLE + 1):
        await (await forge(keeps_brain=True)).wait()
    await eventually(lambda: started[0].closed)
    assert not any(it.closed for it in started[1:])
    await runs.close()
    assert all(it.closed for it in started)

    monkeypatch.setattr(warm, "IDLE_SECONDS", 0)
    await (await forge(keeps_brain=True)).wait()
    await eventually(lambda: started[-1].closed)
