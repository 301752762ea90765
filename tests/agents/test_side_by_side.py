"""Real Claude Code, OpenCode and Codex edit one checkout at once, and so does the user."""

import asyncio
import json

import pytest

from sweepspace_tui.api.operation import find_operation
from sweepspace_tui.api.rows import rows
from sweepspace_tui.workspace import open_workspace
from tests.agents.test_real_agents import agree, script
from tests.support.agents import becomes, say, shows, watch
from tests.support.model import Call, Hold, Reply
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only

pytestmark = [posix_only, pytest.mark.timeout(900)]

NAMES = ("claude", "opencode", "codex")
SHARED = "".join(f"line of {name}\n\n\n\n" for name in (*NAMES, "user"))
SED = "sed -i 's/line of {0}/edit of {0}/' shared.txt"
WAITS = "sh wait.sh"


def edit(name):
    old, new = f"line of {name}", f"edit of {name}"
    patch = f"*** Begin Patch\n*** Update File: {name}.txt\n@@\n-{old}\n+{new}\n*** End Patch"
    return {
        "claude": Call("Edit", file_path="claude.txt", old_string=old, new_string=new),
        "opencode": Call("edit", path="opencode.txt", oldString=old, newString=new),
        "codex": script(f"apply_patch({json.dumps(patch)})"),
    }[name]


def run(name, line):
    return {
        "claude": Call("Bash", command=line),
        "opencode": Call("shell", command=line),
        "codex": script(f"exec_command({{cmd: {json.dumps(line)}}})"),
    }[name]


async def test_changes_undo_and_usage_are_right_for_each(
    claude, opencode, codex, model, project, home, tool_server, monkeypatch
):
    monkeypatch.setattr("sweepspace_tui.plugins.undo.plugin.PATIENCE_SECONDS", 60)
    model.serve_claude(monkeypatch)
    model.serve_opencode(home)
    allowed = {"permissions": {"allow": ["Bash", "Edit"]}, "disableAutoMode": "disable"}
    write_files(home, {".claude/settings.json": json.dumps(allowed)})
    waiting = "touch ../began; while [ ! -e ../go ]; do sleep 0.1; done; echo x > scripted.txt"
    files = {"shared.txt": SHARED, "wait.sh": waiting, **{f"{it}.old": "old\n" for it in NAMES}}
    write_files(project, files | {f"{it}.txt": SHARED for it in NAMES})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Start")
    holds = {name: [Hold(), Hold(f"{name} is finished")] for name in NAMES}
    for name, (first, last) in holds.items():
        shell = run(name, f"echo new > {name}.new && rm {name}.old && {SED.format(name)}")
        steps = [edit(name), shell, *[run(name, WAITS)] * (name == "claude")]
        if name == "claude":
            steps.insert(0, Call("Read", file_path="claude.txt"))
        first.then = Reply(calls=steps[:1], input_tokens=5000)
        model.script(f"Work, {name}", first, *steps[1:], last)

    async with open_workspace(project, tool_server) as workspace:

        async def ask(operation, **params):
            return await (await find_operation(operation)).run(workspace, params)

        async def undo(turn):
            return await ask("undo.restore", id=turn, paths=[], everything=False, overwrite=False)

        panes = {}
        for name in NAMES:
            panes[name] = pane = await workspace.agents.start(name, called=f"my-{name}")
            if name == "codex":
                await agree(pane, ("2", "\r"), lambda: panes["codex"].state != "waiting")
            await say(pane, f"Work, {name}", holds[name][0].reached.is_set)

        # All three turns are open. Claude's last command runs on while the others work.
        holds["claude"][0].release()
        await watch(panes["claude"], (project.parent / "began").exists)
        for name in NAMES[1:]:
            holds[name][0].release()
            await watch(panes[name], holds[name][1].reached.is_set)
        write_files(project, {"during_a_command.txt": "mine\n"})
        await asyncio.sleep(1.1)
        (project.parent / "go").touch()
        await watch(panes["claude"], holds["claude"][1].reached.is_set)
        shared = project / "shared.txt"
        for file in (shared, *(project / f"{name}.txt" for name in NAMES)):
            file.write_text(file.read_text().replace("line of user", "edit of user"))
        write_files(project, {"README.md": "mine\n"})
        for name, pane in panes.items():
            holds[name][1].release()
            await shows(pane, f"{name} is finished")
            await becomes(pane, "idle")

        changes = await ask("changes.list")
        assert {it["path"]: (it["status"], it["by"], it["maybe"]) for it in changes} == {
            "shared.txt": ("modified", [f"my-{name}" for name in NAMES], []),
            **{f"{name}.new": ("added", [f"my-{name}"], []) for name in NAMES},
            **{f"{name}.old": ("deleted", [f"my-{name}"], []) for name in NAMES},
            **{f"{name}.txt": ("modified", [f"my-{name}"], []) for name in NAMES},
            "README.md": ("modified", [], []),
            "during_a_command.txt": ("added", [], ["my-claude"]),
            "scripted.txt": ("added", [], ["my-claude"]),
        }

        async def tokens_once(due):
            """An agent may write its transcript well after it has come to rest."""
            for _ in range(60):
                await asyncio.sleep(1)
                counted = {it["name"]: it["tokens"] for it in await ask("usage.list")}
                if all((counted[who] or 0) >= least for who, least in due.items()):
                    break
            return counted

        # 4,900 more than usual for the first request. OpenCode also asks for a title.
        expected = {f"my-{it}": 4900 + 110 * len(model.turns(f"Work, {it}")) for it in NAMES}
        expected["my-opencode"] += 110
        assert await tokens_once(expected) == expected
        for pane in panes.values():
            await watch(pane, lambda pane=pane: workspace.agents.driver_of(pane.id).last_message)
        used = {it["name"]: it for it in await ask("usage.list")}
        assert used["my-opencode"]["cost"] == pytest.approx((5300 * 3 + 40 * 15) / 1e6)
        assert [used[f"my-{it}"]["estimated"] for it in NAMES] == [True, False, True]
        assert {it.name: (it.tokens, it.cost, it.message) for it in await rows(workspace)} == {
            who: (it["tokens"], it["cost"], f"{who[3:]} is finished") for who, it in used.items()
        }

        turns = {it["who"]: it for it in await ask("undo.list")}
        for name in NAMES:
            turn = turns[f"my-{name}"]
            assert turn["title"] == f"Work, {name}"
            result = await undo(turn["id"])
            assert result["restored"] == [f"{name}.new", f"{name}.old", f"{name}.txt", "shared.txt"]
            assert f"line of {name}" in shared.read_text()
            assert all(f"my-{name}" not in it["by"] for it in await ask("changes.list"))
        by_both = {f"{name}.txt" for name in (*NAMES, "shared")}
        mine = SHARED.replace("line of user", "edit of user")
        assert {(project / name).read_text() for name in by_both} == {mine}
        left = {it["path"] for it in await ask("changes.list")}
        assert left == by_both | {"README.md", "during_a_command.txt", "scripted.txt"}

        # A resumed conversation adds only its new request, and hears of the undo.
        for name in NAMES:
            model.script(f"Again, {name}", f"{name} is back")
            pane = await workspace.agents.restart(panes[name].id)
            await say(pane, f"Again, {name}", lambda name=name: model.turns(f"Again, {name}"))
            await shows(pane, f"{name} is back")
            await becomes(pane, "idle")
            assert f"{name} is finished" in model.turns(f"Again, {name}")[-1]
            assert f"these files: {name}.new" in model.turns(f"Again, {name}")[-1]
        expected = {who: before + 110 for who, before in expected.items()}
        assert await tokens_once(expected) == expected
