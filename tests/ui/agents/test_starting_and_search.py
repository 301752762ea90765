"""Starting with options, the Board's keys for an own branch, and the search."""

import pytest

from sweepspace_tui.api.search import Search
from sweepspace_tui.core.moments import UserSaid
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.work.crew.tasks import Planning
from sweepspace_tui.workspace import open_workspace
from tests.support.agents import shows
from tests.support.crew import on_script
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only
from tests.support.snapshots import attached
from tests.support.window import ENTER, ESCAPE, PREFIX, TAB

pytestmark = [posix_only, pytest.mark.usefixtures("describe")]

CTRL_O, CTRL_S = "\x0f", "\x13"


async def test_from_the_start_form_to_a_merge(project, tool_server):
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as window:
        await window.sees("No panes yet")
        window.press("a")
        await window.sees("Fake")
        window.press(*"Fake", CTRL_O)
        await window.sees("First prompt", "Save as")
        window.press(*"touch x", TAB, *",fake", TAB, *"all", *[TAB] * 4, *"both", CTRL_S)
        await window.sees("did touch x", "all-1", "all-2")
        assert [it.title for it in workspace.panes.all()] == ["all-1", "all-2"]
        assert (await workspace.agents.presets.get("both")).prompt == "touch x"
        await shows(workspace.panes.all()[1], "did touch x")
        window.press(PREFIX, "b")
        await window.sees("all-1", "all-2")
        window.press("C")
        await window.sees("Compare", "same as 1")
        window.press(ENTER)
        await window.sees("of 1 seen")
        window.press("T")
        await window.sees("Commit the work of all-1")
        window.press(*"Do ", CTRL_S)
        await window.sees("for a pull request")
        window.press("m")
        await window.sees("Merge into main?")
        window.press("y")
        await window.sees("Merged into main")
    assert git(project, "log", "-1", "--format=%s") == "Do touch x"


def test_presets_and_arguments_from_the_command_line(sweepspace, project):
    words = ("fake", "--prompt", "touch x", "--save-as", "mine", "--", "--model", "m")
    assert sweepspace.run(project, "agent", "start", *words).stdout == "1\n"
    assert (
        sweepspace.json(project, "agent", "start", "@mine", "--name", "b", "--branch", "B") == "2"
    )
    sweepspace.run(project, "pane", "wait", "b", "--text", "did touch x")
    hits = sweepspace.json(project, "search", "'m', 'wired'")
    assert [(it["kind"], it["who"]) for it in hits] == [("scrollback", n) for n in ("fake-1", "b")]
    assert sweepspace.json(project, "task", "finish", 1)["state"] == "ready"
    assert sweepspace.json(project, "agent", "presets", "--delete", "mine") == []
    assert "no preset" in sweepspace.run(project, "agent", "start", "@mine", status=1).stderr


@on_script
async def test_a_search_hides_what_is_shaped_like_a_key(brain, project, tool_server):
    key = "-----BEGIN PRIVATE KEY-----\nMIIzebra\nzebraAB\n-----END PRIVATE KEY-----"
    said = f"zebra 1\n{key}\npassword=zebra99\n-u me:zebra7\nzebra 2 token=abc\ndone"
    async with open_workspace(project, tool_server) as workspace:
        script = ["sh", "-c", 'echo "$0"; read x', said]
        await shows(await workspace.panes.open(Launch(script, project)), "done")
        await workspace.team.send("user", said)
        search = Search(workspace.loaded)
        hits = await search.find("zebra")
        await search.aclose()
    assert [(it.kind, it.text) for it in hits] == [
        ("scrollback", "zebra 2 token=[hidden]"),
        ("scrollback", "zebra 1"),
        ("chat", "zebra 1"),
    ]
    for secret in ("MIIzebra", "zebraAB", "zebra99", "zebra7", "abc"):
        assert secret not in str(hits)


@on_script
async def test_a_search_finds_everything_hides_secrets_and_jumps(
    brain, model, project, tool_server
):
    write_files(project, {".env": "DB_PASSWORD=Zebra-91-qLm4x\n"})
    model.script("You are Scout", "Plan: feed the ÉLAN zebra.")
    script = "seq 300; echo old zebra; echo got Zebra-91-qLm4x; seq 300; echo new zebra; read x"
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as window:
        crew = workspace.loaded.crew
        shell = await workspace.panes.open(Launch(["sh", "-c", script], project), name="log")
        agent = await workspace.agents.start("fake", split="tab")
        await workspace.agents.driver_of(agent.id).session.publish(UserSaid("Ask the zebra"))
        await crew.add("Zoo")
        await crew.hand_over(1, Planning.APPROVE)
        await crew.wait(1)
        await shows(shell, "new zebra")

        search = Search(workspace.loaded)
        assert [(it.kind, it.who, it.text) for it in await search.find("zebra")] == [
            ("scrollback", "log", "new zebra"),
            ("scrollback", "log", "old zebra"),
            ("pane", "fake-2", "Ask the zebra"),
            ("task", "Scout, task 1", "Plan: feed the ÉLAN zebra."),
        ]
        assert len(await search.find("élan")) == 1
        assert "qLm4x" not in str(await search.find("got "))
        await search.aclose()

        window.press(PREFIX, "S")
        await window.sees("Search all panes")
        window.press(*"zebra")
        await window.sees("old zebra")
        window.press("\x1b[B", ENTER)
        await window.sees("↑ ", "old zebra", "300")
        window.press(ESCAPE, PREFIX, "S")
        await window.sees("Search all panes")
        window.press(*"élan", ENTER)
        await window.sees("Scout, task 1", "feed the ÉLAN")
        assert await window.until(lambda: workspace.view == "Board")
