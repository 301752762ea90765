"""The Bots screen in the real window."""

import re

from rich.style import Style
from textual.widgets import Input, TextArea

from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.store.database import Database
from sweepspace_tui.system.paths import project_dir
from sweepspace_tui.ui.bots import conversation
from sweepspace_tui.ui.bots.form import BotForm
from sweepspace_tui.ui.bots.reader import Reader
from sweepspace_tui.ui.bots.view import BotsView
from sweepspace_tui.ui.kit.markdown import markdown_rows
from sweepspace_tui.work.bots.records import Turn
from sweepspace_tui.workspace import open_workspace
from tests.support.bots import researcher_with_a_turn
from tests.support.cards import press_on_card
from tests.support.model import Call, Fail, Hold, edit, read
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import posix_only
from tests.support.widgets import WidgetApp, screen_text
from tests.support.window import DOWN, ENTER, ESCAPE, TAB

CTRL_C, CTRL_J, CTRL_O, CTRL_R, CTRL_S = "\x03", "\n", "\x0f", "\x12", "\x13"


def open_bots(sweepspace, project, then, size=(80, 24)):
    window = sweepspace.open(project, size)
    window.click("Bots")
    window.sees(then)
    return window


@posix_only
def test_a_bot_is_written_steered_stopped_continued_and_undone(
    sweepspace, project, model, brain, tmp_path, monkeypatch
):
    write_files(tmp_path, {"forbidden/bwrap": "#!/bin/sh\nexit 1\n"})
    (tmp_path / "forbidden/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "forbidden"), prepend=":")
    window = open_bots(sweepspace, project, "No bots yet")
    window.press("h")
    window.sees("Write your own", "CI Doctor")
    window.press(ENTER)
    window.sees("Where it works")
    window.press("[b]Ann", TAB, "You mend coupons.", TAB, TAB, TAB, " ", CTRL_S)
    window.sees("This PC · Files", "Message [b]Ann")
    assert (project / ".sweepspace/bots/b-ann.md").read_text() == (
        "---\nname: '[b]Ann'\nwhere: this-pc\ntools: [files]\n---\nYou mend coupons.\n"
    )

    coupons, thinking = project / "shop/coupons.py", Hold()
    post = Call("post_to_team", text="Coupons are up.")
    model.script(
        "You mend",
        read(coupons),
        thinking,
        edit(coupons, "return 5", "return 10"),
        post,
        "**Raised** it.",
    )
    window.press("Raise", CTRL_J, "@")
    window.sees("Name a file", "shop/cart.py")
    window.press("coup", ENTER)
    window.sees("@shop/coupons.py")
    window.press(ENTER)
    window.until(thinking.reached.is_set, "the second call", 120)
    assert "Raise\n@shop/coupons.py" in model.turns()[0]
    window.press("To ten", ENTER)
    window.sees("queued", "Not confined: ")
    window.press(CTRL_C)
    window.sees("paused", "Ctrl+R continues it")
    window.press(CTRL_R)
    window.sees("Raised it.", "→ Team chat", "Coupons are up.", "+1 -1", "idle", seconds=120)
    assert "To ten" in model.turns()[-1]

    window.press("a draft")
    window.sees("a draft")
    window.hang_up()
    window = sweepspace.open(project, (160, 50))
    window.sees("Raised it.", "a draft", "What it did", "Editing project files")
    window.press("f")
    window.sees("+return 10")
    window.press("u")
    window.sees("Restore", "shop/coupons.py")
    window.press("r")
    window.until(lambda: "return 5" in coupons.read_text(), "the old line")


@posix_only
def test_a_cloned_bot_is_mended_trusted_and_told_to_sign_in(
    sweepspace, project, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    file = project / ".sweepspace/bots/ann.md"
    write_files(
        project, {".sweepspace/bots/ann.md": "---\ncolour: blue\nwhere: mars\n---\nHelp.\n"}
    )
    window = open_bots(sweepspace, project, "ann.md, line 3")
    file.write_text("---\ncolour: blue\n---\nHelp.\n")
    window.sees("asked to trust")
    window.press(ENTER, CTRL_O)
    window.sees("haiku")
    window.press("haiku", ENTER)
    window.until(lambda: "model: haiku" in file.read_text())
    assert "colour: blue" in file.read_text()

    model.script("Help.", Fail(401, kind="authentication_error", times=None))
    window.stops_seeing("Its brain")
    window.press("Hello there", ENTER)
    window.sees("Trust .sweepspace/bots/ann.md?")
    press_on_card(window, "n")
    window.sees("Hello there")
    assert not model.requests
    window.press(ENTER)
    press_on_card(window, "y")
    window.sees("Claude Code is signed out", "failed")
    model.script("Help.", "Hello to you.")
    window.press(CTRL_R)
    window.sees("Hello to you.")
    assert "haiku" in model.turns()[-1].model
    assert "Hello there" in model.turns()[-1]


@posix_only
def test_the_spring_sale_goes_from_a_goal_to_a_reviewed_branch(
    sweepspace, project, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    sweepspace.run(project, "bot", "hire", "researcher")
    researching = Hold("The README never mentions SPRING.")
    scouting = Hold("Change shop/coupons.py and README.md.")
    model.script(
        "You are CEO",
        Call("list_bots"),
        Call("write_plan", title="Spring sale", plan="1. The crew mends the coupon."),
        [
            Call("give_job", bot="researcher", job="What do the docs say about coupons?"),
            Call(
                "give_to_crew", title="Take spring in any case", details="And say so in the README."
            ),
        ],
        "Waiting for both.",
        "Waiting for the crew.",
        Call("hire", name="code-reviewer"),
        Call("give_job", bot="code-reviewer", job="Check the branch of task 1."),
        "Waiting for the check.",
        "## Done\nThe coupon, by the crew.\n\n## Left for you\nMerge task 1.",
    )
    model.script("You are Researcher", researching)
    model.script("You are Code Reviewer", "No faults on the branch.")
    model.script("You are Scout", scouting)
    model.script(
        "You are Forge",
        [read("shop/coupons.py"), read("README.md")],
        edit("shop/coupons.py", "coupon ==", "coupon.upper() =="),
        edit("README.md", "# Shop", "# Shop\nSPRING takes 5 off."),
    )
    model.script("You are Warden", Call("submit_review", verdict="pass", summary="It works."))

    window = open_bots(sweepspace, project, "Researcher", (200, 50))
    window.press("h")
    window.sees("Write your own")
    window.press("CEO", ENTER)
    window.sees("Keep it where?")
    window.press(ENTER)
    window.sees("Message CEO", "Enter Send")
    window.press("Get the spring sale ready: coupon works, docs say so.", ENTER)
    window.until(lambda: researching.reached.is_set() and scouting.reached.is_set(), "both", 120)
    window.sees("Waiting for both.", "Board task 1 planning", "researcher working")
    researching.release()
    window.sees("never mentions SPRING", "Waiting for the crew.")
    scouting.release()
    window.sees("Left for you", "Merge task 1.", "Board task 1 ready", seconds=180)

    [task] = sweepspace.json(project, "task", "list")
    assert (task["state"], task["review"]["verdict"]) == ("ready", "pass")
    assert git(project, "diff", "--name-only", "main", task["branch"]).split() == [
        "README.md",
        "shop/coupons.py",
    ]
    assert git(project, "status", "--porcelain") == "?? .sweepspace/"
    last = model.turns("You are CEO")[-1]
    assert task["branch"] in last and "No faults on the branch." in last
    assert "What the tests show: " in last
    window.press(ESCAPE, DOWN, DOWN, DOWN)
    window.sees(".sweepspace/team/plan-spring-sale.md", "The crew mends the coupon.")


async def test_paging_through_a_conversation_skips_nothing_and_lets_far_turns_go(
    project, tool_server, monkeypatch
):
    turns = 300
    monkeypatch.setattr(conversation, "MOST_LOADED", 150)
    async with open_workspace(project, tool_server) as workspace:
        await workspace.loaded.bots.library.hire("researcher", "personal")
        database = await Database.open(project_dir(project) / "project.db", "project")
        async with database.transaction() as writing:
            for _ in range(turns):
                await writing.execute(
                    "INSERT INTO runs (who, brain, started_at, token_cap, state) "
                    "VALUES ('Researcher', 'opencode', 0, 1, 'done')"
                )
            for number in range(3000):
                run, at = divmod(number, 3000 // turns)
                await writing.execute(
                    "INSERT INTO run_entries VALUES (?, ?, 'reply', 'done', ?, '', '', '')",
                    (run + 1, at, f"Answer **{number}**."),
                )
        await database.close()
        for run in range(turns):
            await workspace.loaded.bots.records.add_turn(
                Turn(run + 1, "researcher", "You", "Count.")
            )
        app = WidgetApp(BotsView(workspace.loaded))
        async with app.run_test() as pilot:
            await eventually(lambda: "Answer 2999." in screen_text(app))
            reader = app.query_one(Reader)
            reader.focus()

            def answers():
                return list(map(int, re.findall(r"Answer (\d+)", screen_text(app))))

            async def load(go):
                """What is on screen at the edge of what is loaded stays there when more comes."""
                go()
                edge, items = [row.text for _, row in reader._rows], reader._items
                await eventually(
                    lambda: reader._items[1] is not items[1] or reader._items[-1] is not items[-1]
                )
                assert [row.text for _, row in reader._rows][2:] == edge[2:]
                assert len(reader._items) < 170

            for _ in range(6):
                await load(reader.action_scroll_home)
            await eventually(lambda: answers()[0] < 2700)
            for _ in range(2):
                await load(lambda: reader.scroll_end(animate=False, immediate=True))
            await eventually(lambda: 2700 < answers()[0] < 2900)
            await pilot.press("end")
            await eventually(lambda: "Answer 2999." in screen_text(app))
            await pilot.press("y")
            await eventually(lambda: app.clipboard == "Answer **2999**.")


async def test_the_page_keys_go_to_what_it_did_while_it_has_the_keyboard(project, tool_server):
    async with open_workspace(project, tool_server) as workspace:
        bots, log = workspace.loaded.bots, workspace.loaded.gatekeeper.log
        await researcher_with_a_turn(bots, project, "Read.")
        for number in range(40):
            action = Action(Intent.FILE, f"file{number}.py")
            await log.add(1, "Researcher", action, Decision(Do.ALLOW, "Reading"))
        app = WidgetApp(BotsView(workspace.loaded))
        async with app.run_test() as pilot:
            await eventually(lambda: "Read." in screen_text(app))
            app.query_one(Reader).focus()
            await pilot.press("a")
            await eventually(lambda: "file39.py" in screen_text(app))
            await pilot.press("pageup", "pageup")
            await eventually(lambda: "file39.py" not in screen_text(app))
            await pilot.press("pagedown", "pagedown", "pagedown")
            await eventually(lambda: "file39.py" in screen_text(app))


async def test_the_form_takes_amounts_as_settings_does(project, tool_server):
    async with open_workspace(project, tool_server) as workspace:
        app = WidgetApp()
        async with app.run_test() as pilot:
            await app.push_screen(form := BotForm(workspace.loaded))
            form.query_one(Input).value, form.query_one(TextArea).text = "Ann", "You mend."
            run_usd, run_tokens, _, day_tokens = form.query(".amount").results(Input)
            run_usd.value, run_tokens.value, day_tokens.value = "$2.50", "1.5", "2M"
            await pilot.press("ctrl+s")
            await eventually(lambda: "`1.5` is no budget" in screen_text(app))
            form.on_input_changed()
            assert form.query_one("#problem").display
            run_tokens.value = "500,000"
            await eventually(lambda: "is no budget" not in screen_text(app))
            await pilot.press("ctrl+s")
            await eventually(lambda: app.screen is not form)
    written = (project / ".sweepspace/bots/ann.md").read_text()
    assert "  run_usd: 2.5\n  run_tokens: 500000\n  day_tokens: 2000000\n" in written


def test_markdown_hides_nothing_and_does_nothing():
    text = (
        "# Title\nList<T> [red]x\x1b[2J &#x202e;\n[see](https://example.com/a)\n\n<div>kept</div>"
        "\n\n[//]: # (also)\n\na/__init__.py"
    )
    rows = markdown_rows(text, 60, Style(), WidgetApp().theme_variables)
    assert [row.text.strip() for row in rows if row.text.strip()] == [
        "Title",
        r"List<T> [red]x\x1b[2J \u202e",
        "see (https://example.com/a)",
        "<div>kept</div>",
        "[//]: # (also)",
        "a/__init__.py",
    ]
    assert not any(part.style.link for row in rows for part in row)
