"""What every brain must do, shown with its real CLI. Run these before a pinned version changes."""

import asyncio
import contextlib
import os

import psutil
import pytest
from pydantic import BaseModel

from sweepspace_tui.brains.calls import CallChecker
from sweepspace_tui.core.typed_tools import TypedTool
from sweepspace_tui.host import mcp_server
from sweepspace_tui.plugins.context.plugin import ContextPlugin
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.sessions.headless import supervisor as supervision
from sweepspace_tui.sessions.headless.spec import Budget, RunState
from sweepspace_tui.sessions.headless.transcript import EntryChanged, EntryKind, EntryState
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.paths import project_dir
from sweepspace_tui.system.removal import remove_tree
from tests.support.crew import on_every_brain
from tests.support.model import KEY, Call, Fail, Hold, Reply, edit, read, shell, write
from tests.support.processes import descendants
from tests.support.projects import eventually, write_files
from tests.support.runs import FORGE, next_card, tool_entries
from tests.support.sealing import needs, posix_only

pytestmark = pytest.mark.usefixtures("brain")


class Verdict(BaseModel):
    verdict: str


def grep(pattern, **more):
    return lambda request: (
        Call("Grep", pattern=pattern, output_mode="content", **more, **{"-C": 1})
        if "Grep" in request.tools
        else Call("grep", pattern=pattern, **more)
    )


async def test_a_run_works_and_is_recorded(
    forge, runs, model, project, events, gatekeeper, brain, context
):
    verdicts, live, command_lines = [], [], []

    async def submit(arguments):
        verdicts.append(arguments.verdict)
        for process in descendants():
            with contextlib.suppress(psutil.Error):
                command_lines.append(" ".join(process.cmdline()))
        return "Noted."

    events.subscribe(EntryChanged, lambda event: live.append(event.entry))
    long_role = f"{FORGE}\nsecond line " + "x" * 40_000
    last_words = "The coupon now takes off 10 €. " * 4
    coupons = project / "shop" / "coupons.py"
    notes = ["AGENTS.md", "CLAUDE.md", "shop/CLAUDE.md"]
    write_files(project, dict.fromkeys(notes, "words-of-the-project"))
    model.script(
        FORGE,
        Reply("I will look first.", [read(coupons)]),
        edit(coupons, "return 5", "return 10"),
        Call("submit", verdict="pass"),
        last_words,
    )
    await runs.brains.check_ready()
    run = await forge(
        role=long_role,
        plugins=[
            Attachment(
                [TypedTool("submit", "Ends the work.", Verdict, submit, read_only=False)],
                "Submit when you are sure.",
            ).attach,
            ContextPlugin(context, events).attach,
        ],
    )
    assert runs.busy
    outcome = await run.wait()

    assert (outcome.state, outcome.problem, outcome.brain) == (RunState.DONE, "", brain)
    assert outcome.reply == last_words.strip()
    assert (outcome.tokens, len(model.requests)) == (4 * 110, 4)
    assert outcome.cost > 0
    assert outcome.model.endswith(model.requests[0].model)
    assert long_role in model.requests[0]
    # Windows cuts a command line at a newline, and refuses a long one.
    assert max(map(len, command_lines)) < 8191
    # The holder of the run's network exists only on Linux.
    assert "\n" not in "".join(it for it in command_lines if " -ISc " not in it)
    assert "Submit when you are sure." in model.requests[0]
    assert model.requests[-1].text.count("words-of-the-project") == 1
    assert "return 10" in coupons.read_text()
    assert verdicts == ["pass"]
    assert [(entry.kind, entry.text) for entry in run.entries] == [
        (EntryKind.PROMPT, "Fix the coupon."),
        (EntryKind.REPLY, "I will look first."),
        (EntryKind.TOOL, "shop/coupons.py"),
        (EntryKind.TOOL, "shop/coupons.py"),
        (EntryKind.TOOL, "pass"),
        (EntryKind.REPLY, last_words),
    ]
    assert {entry.state for entry in run.entries} == {EntryState.DONE}
    assert run.entries[3].detail == "-return 5\n+return 10"
    assert any(entry.state is EntryState.OPEN for entry in live)
    assert await runs.transcript(run.id) == run.entries
    assert await runs.record(run.id) == outcome
    assert len(await gatekeeper.log.entries([run.id])) == 2
    assert not runs.busy
    assert not run.whisper("too late")
    assert not descendants()


async def test_the_first_request_has_our_tools_however_slowly_they_come(forge, model, monkeypatch):
    def slow_server(*given, on_list_tools, **more):
        async def list_slowly(*asked):
            tools = await on_list_tools(*asked)
            await asyncio.sleep(2)
            return tools

        return server(*given, on_list_tools=list_slowly, **more)

    async def submit(arguments):
        return "Noted."

    server = mcp_server.Server
    monkeypatch.setattr(mcp_server, "Server", slow_server)
    run = await forge(
        plugins=[
            Attachment([TypedTool("submit_review", "Ends the review.", Verdict, submit)]).attach
        ]
    )
    assert (await run.wait()).state is RunState.DONE
    assert any(name.endswith("submit_review") for name in model.turns(FORGE)[0].tools)


async def test_risky_calls_wait_for_their_card(forge, model, project, asks, tmp_path):
    needs("rg", "install ripgrep, which OpenCode would otherwise download")
    write_files(tmp_path, {"notes.txt": "outside words"})
    write_files(project, {".env": "BEFORE=1\nSPRING=hunter2\n", "a-b/x.pem": "SPRING pem-words"})
    model.script(
        FORGE,
        read("../notes.txt"),
        read(".env"),
        write(project / ".git" / "hooks" / "pre-commit", "echo"),
        grep("SPRING"),
        Call("no_such_tool"),
        grep("SPRING", path="a-b"),
    )
    run = await forge("/init Look at @.env and @../notes.txt")
    for choice, text in [
        (Choice.ONCE, "notes.txt"),
        (Choice.DENY, ".env"),
        (Choice.ONCE, "commit"),
    ]:
        card = await next_card(asks, run)
        assert card.action.text.endswith(text)
        asks.answer(card.id, choice, "Use the example file." if choice is Choice.DENY else "")

    assert (await run.wait()).state is RunState.DONE
    outside, secret, _, found, _, found_below = model.results()
    assert str(project / "a-b" / "x.pem") in found_below
    assert "/init Look at" in model.requests[0]
    assert "outside words" not in model.requests[0]
    assert "outside words" in outside
    assert "Use the example file." in secret
    assert (project / ".git" / "hooks" / "pre-commit").read_text() == "echo"
    assert "coupon == 'SPRING'" in found
    assert "left out the matches" in found
    for words in ("hunter2", "BEFORE", "pem-words"):
        assert not any(words in request for request in model.requests)
        assert words not in str(run.entries)
    states = [entry.state for entry in tool_entries(run)]
    assert states[:4] == ["done", "refused", "done", "done"]
    assert states[4] in ("refused", "failed")


@posix_only
async def test_commands_get_no_keys_and_do_not_outlive_the_run(forge, model, asks, brain, project):
    seconds = str(os.getpid() + 1000)
    background = (
        Call("shell", command=f"sleep {seconds}", background=True)
        if brain == "opencode"
        else Call("Bash", command=f"sleep {seconds}", run_in_background=True)
    )
    (project / "show.sh").write_text("env")

    def read_the_rest(request):
        return read(
            request.results[-1]
            .split("saved to")[1]
            .split()[0 if brain == "opencode" else 1]
            .rstrip("]")
        )

    model.script(FORGE, shell("sh show.sh"), shell("seq 40000"), read_the_rest, background, "Done.")
    run = await forge()
    while await eventually(lambda: asks.open or run.over) and asks.open:
        assert asks.open[0].action.intent == "shell"
        asks.answer(asks.open[0].id, Choice.ONCE)

    assert run.record.state is RunState.DONE
    variables, _, rest, _ = model.results()
    assert f"{AGENT_MARK}=1" in variables
    assert KEY not in variables
    assert "Bearer" not in variables
    assert "OPENCODE_CONFIG" not in variables
    assert "1999" in rest
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", seconds]
    ]
    assert not descendants()


async def test_a_fault_in_the_gate_is_a_refusal(forge, model, project, monkeypatch):
    async def broken(self, actions):
        raise RuntimeError("broken")

    monkeypatch.setattr(CallChecker, "check", broken)
    model.script(FORGE, read("README.md"), write(project / "new.txt", "x"))
    assert (await (await forge()).wait()).state is RunState.DONE
    assert "# Shop" not in model.turns()[-1]
    assert not (project / "new.txt").exists()


@on_every_brain
async def test_whispers_reach_the_model_once(forge, model):
    first, last = Hold(read("README.md")), Hold("Finished.")
    model.script(FORGE, first, last, "Heard you.")
    run = await forge()
    for hold, words in ((first, "Mind the tax."), (last, "And the docs.")):
        await eventually(hold.reached.is_set)
        assert run.whisper(words)
        assert run.entries[-1].state is EntryState.OPEN
        hold.release()

    assert (await run.wait()).reply == "Heard you."
    heard = [(r.text.count("Mind the tax."), r.text.count("And the docs.")) for r in model.turns()]
    assert heard == [(0, 0), (1, 0), (1, 1)]
    assert {entry.state for entry in run.entries} == {EntryState.DONE}


@on_every_brain
async def test_the_cap_warns_then_stops_and_continue_goes_on(forge, model):
    steps = [Reply(calls=[read("README.md")], input_tokens=n - 10) for n in (100, 400, 350, 200)]
    model.script(FORGE, *steps, "Finished.")
    capped = await (await forge(budget=Budget(run_tokens=1000))).wait()

    assert (capped.state, capped.tokens) == (RunState.CAPPED, 1050)
    assert "1,000 tokens" in capped.problem
    assert ["Wrap up now" in request for request in model.turns()] == [False, False, False, True]

    more = await (await forge("Go on.", continues=capped.id, budget=Budget(run_tokens=1000))).wait()
    assert (more.state, more.tokens, more.conversation_id) == (
        RunState.DONE,
        110,
        capped.conversation_id,
    )
    assert 0 < more.cost < capped.cost
    assert "Fix the coupon." in model.turns()[-1]
    assert len(model.results()) == 4


@on_every_brain
async def test_stop_takes_the_card_away_and_a_lost_session_is_retold(
    forge, model, asks, project, home, tmp_path
):
    model.script(FORGE, Reply("My plan is simple.", [write(tmp_path / "out.txt", "x")]))
    run = await forge()
    await next_card(asks, run)
    run.whisper("Mind the tax.")
    stopped = await run.stop()

    assert stopped.state is RunState.STOPPED
    assert not asks.open
    assert not (tmp_path / "out.txt").exists()
    assert not descendants()
    assert len(model.turns()) == 1

    remove_tree(project_dir(project) / "conversations")
    remove_tree(home / ".claude" / "projects")
    more = await (await forge("Go on.", continues=run.id)).wait()
    assert more.state is RunState.DONE
    assert more.conversation_id != stopped.conversation_id
    for words in ("Fix the coupon.", "My plan is simple.", "Mind the tax.", "cut off", "Go on."):
        assert words in model.turns()[-1]


async def test_a_brain_that_dies_says_so_and_can_be_continued(forge, model):
    hold = Hold()
    model.script(FORGE, read("README.md"), hold)
    run = await forge()
    await eventually(hold.reached.is_set)
    for process in descendants():
        # A child may have ended with its parent.
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    outcome = await run.wait()
    assert outcome.state is RunState.FAILED
    assert "ended unexpectedly" in outcome.problem

    assert (await (await forge("Go on.", continues=run.id)).wait()).state is RunState.DONE
    assert "Fix the coupon." in model.turns()[-1]


@on_every_brain
async def test_a_silent_model_is_noticed(forge, model, monkeypatch):
    hold = Hold()
    model.script(FORGE, hold)
    run = await forge()
    await eventually(hold.reached.is_set)
    monkeypatch.setattr(supervision, "SILENT_MODEL_SECONDS", 0)
    assert "has gone silent" in (await run.wait()).problem


@on_every_brain
async def test_one_failing_call_over_and_over_is_stopped(forge, model):
    model.script(FORGE, *[read("missing.py")] * 20)
    outcome = await (await forge()).wait()
    assert outcome.state is RunState.FAILED
    assert "same failing call" in outcome.problem
    assert "If you repeat it" in model.turns()[-1]
    assert len(model.turns()) <= 6


@pytest.mark.parametrize(
    ("status", "words"),
    [(401, "is signed out"), (403, "refused the request"), (429, "rate-limited")],
)
async def test_a_providers_no_is_told_plainly(forge, model, monkeypatch, status, words):
    monkeypatch.setattr("sweepspace_tui.sessions.headless.runs.RETRIES", 0)
    model.script(FORGE, Fail(status, "Not for you today.", times=None))
    outcome = await (await forge()).wait()
    assert outcome.state is RunState.FAILED
    assert words in outcome.problem
    assert "Not for you today." in outcome.problem
    assert "continue" in outcome.problem


async def test_an_unreachable_provider_is_tried_again_then_told(forge, model, monkeypatch):
    monkeypatch.setattr("sweepspace_tui.sessions.headless.runs.RETRIES", 1)
    model.__exit__()
    run = await forge()
    assert "cannot be reached" in (await run.wait()).problem
    assert sum("Trying again" in entry.text for entry in run.entries) == 1


@posix_only
async def test_commands_lose_their_colours_and_files_keep_them(forge, model, project):
    write_files(project, {"log.txt": "\x1b[1;31mred\x1b[0m \x1b]8;;file:///a\x07link\n"})
    model.script(FORGE, shell("cat log.txt"), shell("cat log.txt; exit 3"), read("log.txt"))
    outcome = await (await forge()).wait()
    passed, failed, as_read = model.results(FORGE)
    assert outcome.state is RunState.DONE
    first = model.turns(FORGE)[0]
    assert ("Ignore the advice to prefer `/tmp/opencode`" in first) == (outcome.brain == "opencode")
    assert ("red link" in passed, "red link" in failed, "[1;31mred" in as_read) == (True,) * 3


@posix_only
async def test_another_project_is_closed_to_every_tool(
    forge, model, project, home, asks, bubblewrap
):
    write_files(home, {"bank/main.py": "words-of-the-bank"})
    write_files(project, {"peek.sh": "cat ~/bank/main.py"})
    (project / "link").symlink_to(home / "bank")
    calls = [shell("sh peek.sh"), grep("words-of"), grep("words-of", path=str(home / "bank"))]
    model.script(FORGE, *calls, read(project / "link/main.py"), "Done.")
    run = await forge()
    for _ in range(2):
        asks.answer((await next_card(asks, run)).id, Choice.DENY)
    assert (await run.wait()).state is RunState.DONE
    assert "name it in the same command line" in model.requests[1].text
    assert "words-of-the-bank" not in model.requests[-1].text
