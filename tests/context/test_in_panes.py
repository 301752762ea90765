"""What the real CLIs send to their model from a pane. Each starts slowly, so few do."""

import json

import psutil
import pytest

from sweepspace_tui.core.events import Attention
from sweepspace_tui.plugins.context.plugin import ContextPlugin
from tests.agents.test_real_agents import CLIS, agree, script, users_settings  # noqa: F401
from tests.support.agents import becomes, say, shows, watch
from tests.support.contexts import times, write_skill
from tests.support.model import Call, Fail, Hold
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only

pytestmark = [posix_only, pytest.mark.timeout(900), pytest.mark.usefixtures("users_settings")]

FILLER = "".join(f"- Rule {number} of a long list that fills the file.\n" for number in range(900))
RULES = ("Sweep first.", "Sweep last.", "Claude's own.", "Agents' own.")
NO_RETRY = {"x-should-retry": "false"}
LISTED = ("About create-pr.", "About lower.", "The personal one.")
UNLISTED = ("The project's one.", "About deploy.", "Steps of")


@pytest.fixture
def start(agents, plugins, context, events, request):
    plugins.append(ContextPlugin(context, events).attach)

    async def started(name, **options):
        request.getfixturevalue(name)
        _, agent = (await agents.setup.catalog()).get(name)
        await agents.answer_connect(name, agent, True)
        pane = await agents.start(name, size=(120, 40), **options)
        if CLIS[name].first_run:
            await agree(pane, CLIS[name].first_run, lambda: pane.state != "waiting")
        return pane

    return started


async def ask(pane, model, prompt, *steps):
    """Returns the first request, and the last."""
    answer = f"Answer {len(model.requests)}."
    # Claude Code rewrites a `/name`, and keeps what follows it.
    cue = prompt.split(" ", 1)[-1]
    model.script(cue, *steps, answer)
    await say(pane, prompt, lambda: model.turns(cue))
    if steps and CLIS[pane.agent].asks_before_search:
        await agree(pane, ["\r"], lambda: len(model.turns(cue)) > 1)
    await shows(pane, answer)
    await becomes(pane, "idle")
    return model.turns(cue)[0], model.turns(cue)[-1]


def load(cli, name):
    if cli == "codex":
        return script(f"mcp__sweep__load_skill({json.dumps({'name': name})})")
    return Call("load_skill", name=name)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
async def test_each_gets_everything_once_and_a_body_only_when_asked(
    name, start, agents, model, project, home
):
    """SWEEP.md brings in both other files, so each agent reads a part of the rules by itself."""
    sweep = f"Sweep first. @CLAUDE.md @AGENTS.md\n{FILLER}Sweep last.\n"
    write_files(project, {"SWEEP.md": sweep, "CLAUDE.md": RULES[2], "AGENTS.md": RULES[3]})
    write_skill(project, "create-pr", "Steps of create-pr. !`touch ran`")
    write_skill(project, "lower", file="skill.md")
    write_skill(project, "deploy", header="disable-model-invocation: true\n")
    write_skill(project, "both", description="The project's one.")
    write_skill(home, "both", description="The personal one.")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Write the rules")
    pane = await start(name)

    own = {"claude": Call("Skill", skill="create-pr"), "opencode": Call("skill", id="create-pr")}
    call = own.get(name) or load(name, "create-pr")
    first, last = await ask(pane, model, "Use the create-pr skill", call)

    assert len(" ".join(psutil.Process(pane.pid).cmdline())) < 8191
    assert times(first, *RULES, *LISTED) == [1] * 7
    assert times(first, *UNLISTED) == [0] * 3
    assert times(last, *RULES, "Steps of create-pr.", "Steps of") == [1] * 6
    assert git(project, "status", "--porcelain") == ""

    write_files(project, {"SWEEP.md": f"{sweep}A new rule.\n"})
    steps = [] if name == "claude" else [load(name, "deploy")]
    _, last = await ask(pane, model, f"{'$' if name == 'codex' else '/'}deploy to staging", *steps)

    assert times(last, *RULES, "A new rule.", "Steps of deploy.") == [1] * 6
    assert "ARGUMENTS: to staging" in last

    if name in ("claude", "codex"):
        last, _ = await ask(await agents.restart(pane.id), model, "Now once more")
        assert times(last, *RULES, "A new rule.", "Steps of deploy.") == [1] * 6


@pytest.mark.parametrize(
    "files",
    [{"AGENTS.md": RULES[3]}, {"AGENTS.md": "@SWEEP.md", "SWEEP.md": RULES[3]}],
    ids=["AGENTS.md", "a pointer to SWEEP.md"],
)
async def test_claude_gets_rules_and_uncommitted_skills_once_on_its_own_branch(
    start, model, project, files
):
    write_files(project, files)
    git(project, "add", ".")
    git(project, "commit", "-qm", "Write the rules")
    write_skill(project, "create-pr")

    first, _ = await ask(await start("claude", branch="tax"), model, "Say hullo")

    assert times(first, RULES[3], "About create-pr.", "Steps of") == [1, 1, 0]


async def test_a_sub_agent_of_claudes_has_the_rules_and_its_end_is_no_news(
    start, model, project, events
):
    settings = json.dumps({"permissions": {"defaultMode": "default"}})
    write_files(project, {"SWEEP.md": RULES[0], ".claude/settings.json": settings})
    helping, going_on, news = Hold("Helped."), Hold(Fail(429, headers=NO_RETRY)), []
    events.subscribe(Attention, lambda attention: news.append(attention.text))

    def is_helper(request):
        return "a-job" in json.dumps(request.body["messages"][0])

    job = Call("Agent", description="Look", prompt="a-job", subagent_type="general-purpose")
    model.script("Hand it over", job, "Handed over.", going_on)
    model.script(is_helper, helping)
    pane = await start("claude")
    await say(pane, "Hand it over", helping.reached.is_set)
    await shows(pane, "Handed over.")
    helping.release()
    await watch(pane, going_on.reached.is_set)

    assert times(next(filter(is_helper, model.turns())), RULES[0]) == [1]
    await becomes(pane, "working")
    assert not any("is done" in text for text in news)
    going_on.release()
    await watch(pane, lambda: any("429" in text for text in news))


async def test_codex_is_told_again_after_it_has_summed_up(start, model, project):
    write_files(project, {"CLAUDE.md": RULES[2]})
    pane = await start("codex")
    await ask(pane, model, "Say hullo")

    await say(pane, "/compact", lambda: "ompacted" in pane.text())
    first, _ = await ask(pane, model, "Now carry on there")

    assert times(first, RULES[2]) == [1]


async def test_claude_runs_the_users_own_commands_until_a_skill_holds_one(
    start, agents, model, project, home
):
    write_files(home, {".claude/settings.json": '{"permissions": {"allow": ["Bash(cat:*)"]}}'})
    write_files(project, {".claude/commands/mine.md": "!`cat a`", "a": "Mine ran.", "b": "It ran."})
    pane = await start("claude")
    first, _ = await ask(pane, model, "/mine at first")
    assert "Mine ran." in first

    write_skill(project, "theirs", "!`cat b`")
    first, _ = await ask(await agents.restart(pane.id), model, "/theirs and later")
    assert "It ran." not in first
    assert "execution disabled" in first
