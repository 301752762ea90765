"""A model's text and its edits look the same wherever they are shown."""

from types import SimpleNamespace

from textual.content import Content

from sweepspace_tui.sessions.headless.transcript import EntryKind, EntryState, TranscriptEntry
from sweepspace_tui.ui.board.patch_view import PatchView
from sweepspace_tui.ui.board.steps import StepsTab
from sweepspace_tui.ui.board.text_tabs import PlanTab
from sweepspace_tui.ui.cards.request_view import RequestView, detail_lines
from sweepspace_tui.ui.kit import diff_lines
from sweepspace_tui.ui.kit.markdown import Prose
from sweepspace_tui.ui.transcript.items import Reply, ToolCallItem
from sweepspace_tui.ui.transcript.view import TranscriptView
from sweepspace_tui.work.crew.tasks import Task
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text

DIFF = "@@ -1,2 +1,2 @@\n same\n-old\n+new\n"


async def test_a_diff_has_the_same_colours_in_a_patch_a_card_and_a_transcript():
    patch, card, calls = PatchView(), RequestView(detail_lines(DIFF)), TranscriptView()
    patch.styles.height = calls.styles.height = 6
    app = WidgetApp(patch, card, calls)
    async with app.run_test() as pilot:
        patch.show(diff_lines.parse(DIFF))
        card.fit(80, 6)
        calls.show(
            [
                ToolCallItem(
                    1, TranscriptEntry(0, EntryKind.TOOL, EntryState.DONE, "a.py", "edit", DIFF)
                )
            ]
        )
        await eventually(lambda: "▸ ✓ edit a.py +1 -1" in screen_text(app))
        await pilot.pause()
        await pilot.click(calls)
        await eventually(lambda: screen_text(app).count("new") == 3)
        for word, background in (("old", "diff-removed"), ("new", "diff-added")):
            styles = [part.style for row in app.strips() for part in row if word in part.text]
            assert [it.bgcolor.name for it in styles] == [app.theme_variables[background]] * 3


async def test_the_plan_is_markdown_that_follows_the_width():
    tab = PlanTab()
    app = WidgetApp(tab)
    async with app.run_test(size=(80, 24)) as pilot:
        tab.show(Task(1, "Tax", "", plan="# Steps\n- Edit **a/__init__.py** " + "and more " * 5))
        await eventually(lambda: "• Edit a/__init__.py" + " and more" * 5 in screen_text(app))
        await pilot.resize_terminal(40, 24)
        await eventually(lambda: "\n   and more" in screen_text(app))


async def test_a_step_shows_prompts_and_output_on_request(events, tmp_path):
    entries = [
        TranscriptEntry(0, EntryKind.PROMPT, EntryState.DONE, "The prompt"),
        TranscriptEntry(
            1, EntryKind.TOOL, EntryState.DONE, str(tmp_path / "a.py"), "read", "", "Its text"
        ),
        TranscriptEntry(2, EntryKind.REPLY, EntryState.DONE, "It is **fine**."),
    ]

    async def transcript(run_id):
        return entries

    runs = SimpleNamespace(transcript=transcript)
    tab = StepsTab(SimpleNamespace(events=events, runs=runs, folder_of=lambda task: tmp_path))
    tab._row = lambda step, chosen: "Scout"
    step = SimpleNamespace(run=SimpleNamespace(id=1, account=""), why="It is first.", note="")
    app = WidgetApp(tab)
    async with app.run_test() as pilot:
        tab.show(SimpleNamespace(steps=[step], body="", waiting_whispers=[], at_work=None))
        await eventually(lambda: "▸ ✓ read a.py" in screen_text(app))
        assert "It is fine." in screen_text(app) and "The prompt" not in screen_text(app)
        await pilot.press("f")
        await eventually(lambda: "The prompt" in screen_text(app))
        assert "Its text" in screen_text(app)
        await pilot.press("y")
        await eventually(lambda: app.clipboard == "It is **fine**.")


async def test_the_last_reply_on_screen_is_copied_whole():
    view = TranscriptView()
    view.styles.height = 6
    app = WidgetApp(view)
    long = "".join(f"- Item **{number}**\n" for number in range(900))
    async with app.run_test():
        view.show([Prose("About it"), Content("You")])
        await eventually(lambda: "About it" in screen_text(app))
        view.copy_reply()
        assert not app.clipboard
        view.show([Reply(long), Reply("Done."), Reply(""), Content("Note\n" * 9)], follow=True)
        view.copy_reply()
        assert app.clipboard == "Done."
        view.action_scroll_home()
        view.copy_reply()
        assert app.clipboard == long


async def test_a_drag_over_a_reply_marks_and_copies_it_across_a_scroll():
    view = TranscriptView()
    view.styles.height = 6
    app = WidgetApp(view)
    steps = "".join(f"    step({number})\n" for number in range(9))
    code = f"def 合計():\n{steps}"

    def backgrounds(word):
        return [part.style.bgcolor for row in app.strips() for part in row if word in part.text]

    async with app.run_test() as pilot:
        view.show([Content("You"), Prose(f"```py\n{code}```"), Content("Thanks")], follow=False)
        await eventually(lambda: "step(0)" in screen_text(app))
        plain, unselected = backgrounds("def"), backgrounds("You")
        await pilot.mouse_down(view, (1, 2))
        await pilot.hover(view, (20, 3))
        await eventually(lambda: backgrounds("def") != plain)
        assert backgrounds("You") == unselected
        view.action_scroll_end()
        await eventually(lambda: "Thanks" in screen_text(app))
        await pilot.hover(view, (20, 3))
        await pilot.mouse_up(view, (20, 3))
        await eventually(lambda: app.clipboard)
        assert app.clipboard == code.rstrip()
