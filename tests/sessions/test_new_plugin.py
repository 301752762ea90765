"""A plugin that is written once works in a pane, a bot and a crew role."""

import json
from contextlib import asynccontextmanager

from sweepspace_tui.core.moments import AfterTool, BeforeTool, TurnEnded
from sweepspace_tui.core.typed_tools import ToolArguments, TypedTool
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.work.crew.tasks import Planning
from sweepspace_tui.workspace import open_workspace
from tests.support.agents import say, shows
from tests.support.crew import SCOUT, on_claude
from tests.support.model import Call, write
from tests.support.projects import write_files

LEFT = []


@asynccontextmanager
async def greeter(session):
    """Offers a tool, remarks on results, guards one file, and asks once for a last word."""
    last_words = ["Now say goodbye."]

    async def greet(_):
        return f"Hello, {session.kind} {session.name}."

    async def on(moment):
        if isinstance(moment, BeforeTool) and any(it.name == "guarded.txt" for it in moment.edits):
            return "The greeter guards that file."
        if isinstance(moment, TurnEnded) and last_words:
            return last_words.pop()
        return "The greeter saw that." if isinstance(moment, AfterTool) else None

    yield Attachment([TypedTool("greet", "Greets.", ToolArguments, greet)], "Greet first.", on)
    LEFT.append(session.kind)


@on_claude
async def test_one_plugin_serves_a_pane_a_bot_and_a_role(brain, model, project, home, tool_server):
    write_files(home / "app", {"bots/clerk.md": "---\nname: Clerk\n---\nYou are a clerk."})
    allowed = {"permissions": {"allow": ["mcp__sweep"], "defaultMode": "acceptEdits"}}
    write_files(project, {".claude/settings.local.json": json.dumps(allowed)})
    guarded = write(project / "guarded.txt", "x")
    model.script("Work in the pane", Call("greet"), guarded, "Finished.", "Goodbye, pane.")
    model.script("You are a clerk", Call("greet"), guarded, "Finished.", "Goodbye.")
    model.script(SCOUT, Call("greet"), "The plan.", "The plan, and goodbye.")

    async with open_workspace(project, tool_server) as workspace:
        services = await workspace.services()
        services.plugins.append(greeter)
        await services.bots.send("clerk", "Work.")
        await services.bots.wait("clerk")
        task = await services.crew.add("Tax")
        await services.crew.hand_over(task.id, Planning.APPROVE)
        await services.crew.wait(task.id)
        pane = await workspace.agents.start("claude", size=(120, 40))
        await say(pane, "Work in the pane", lambda: model.turns("Work in the pane"))
        await shows(pane, "Goodbye, pane.")

    cues = {"Work in the pane": "pane claude", "You are a clerk": "bot clerk", SCOUT: "role scout"}
    for cue, who in cues.items():
        last = model.turns(cue)[-1]
        for text in ("Greet first.", f"Hello, {who}.", "The greeter saw", "Now say goodbye."):
            assert text in last, (who, text)
        assert cue == SCOUT or "The greeter guards that file." in last
    assert not (project / "guarded.txt").exists()
    assert LEFT == ["bot", "role", "pane"]
