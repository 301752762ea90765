import pytest

from sweepspace_tui.git.diffs import compare
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.ui.board.change_view import ChangeView
from sweepspace_tui.ui.board.remarks import Remark, with_remarks
from sweepspace_tui.ui.kit.diff_lines import changed_words, parse, side_by_side
from tests.support.projects import eventually, git, write_files
from tests.support.widgets import WidgetApp, screen_text

BEFORE = "".join(f"value_{number} = {number}\n" for number in range(1, 41))
AFTER = BEFORE.replace("= 5\n", "= 500\n").replace("value_30 = 30", "# 新\nvalue_30 = 31")


class LastCommit(ChangeView):
    def __init__(self, project):
        super().__init__()
        self._repository = Repository(project)

    async def load(self):
        return await compare(self._repository, "HEAD~", "HEAD")


def commit(project, files, *options):
    write_files(project, files)
    git(project, "add", ".")
    git(project, "commit", "-m", "Change", *options)


def sees(app, *texts):
    return eventually(lambda: all(text in screen_text(app) for text in texts))


def row_with(app, text):
    return next(row for row in screen_text(app).split("\n") if text in row)


@pytest.mark.parametrize(
    ("text", "other", "changed"),
    [
        ("return total * 2", "return total * 3", ["2"]),
        ("f(cart, rate)", "f(cart)", [", rate"]),
        ("f(cart)", "f(cart, rate)", []),
        ("    名前 = 値", "    名前 = 1", ["値"]),
        ("import os", "raise Stop()", []),
        ("a " * 300 + "b", "a " * 300 + "c", []),
    ],
)
def test_only_the_words_that_differ_are_marked(text, other, changed):
    assert [text[start:end] for start, end in changed_words(text, other)] == changed


def test_a_line_stands_beside_the_one_most_like_it_with_its_comments_below():
    lines = parse("@@ -1,2 +1,3 @@\n-return 5\n+# Doubled\n+return 10\n end\n")
    pairs = side_by_side(with_remarks(lines, "a.py", [Remark("You", "a.py:2: Why?")]))
    assert [[line and line.text for line in pair] for pair in pairs] == [
        [None, "# Doubled"],
        ["return 5", "return 10"],
        ["You: Why?"],
        ["end", "end"],
    ]


async def test_a_change_is_read_by_keyboard_and_seen_files_stay_so_until_they_change(project):
    commit(project, {"a.py": BEFORE})
    commit(project, {"a.py": AFTER, "b.py": "added = 1\n"})
    view = LastCommit(project)
    app = WidgetApp(view)
    async with app.run_test(size=(100, 40)) as pilot:
        view.update(1, ())
        view.front.focus()
        await sees(app, "value_5 = 500", "0 of 2 seen")
        marked = [part.text for row in app.strips() for part in row if part.style.reverse]
        assert "500" in marked and not any("value" in text for text in marked)
        visited = []
        for key in "jk]j][":
            await pilot.press(key)
            visited.append(f"{view.front.line.sign}{view.front.line.number}")
        assert visited == [" 3", " 2", "-5", "+5", "-30", "-5"]

        await pilot.resize_terminal(200, 40)
        await eventually(lambda: "value_5 = 5 " in row_with(app, "value_5 = 500"))
        assert row_with(app, "value_31").split().count("value_31") == 2
        assert {"31", "32"} <= set(row_with(app, "value_31").replace("┃", " ").split())
        await pilot.press("v")
        assert view.selected_code().text == "-value_5 = 5\n+value_5 = 500"
        await pilot.press("escape", "|")
        await eventually(lambda: "value_5 = 5 " not in row_with(app, "value_5 = 500"))

        await pilot.press("S")
        await sees(app, "✓ M a.py", "1 of 2 seen", "added = 1")
        await pilot.press("S")
        await sees(app, "2 of 2 seen")

    commit(project, {"b.py": "added = 2\n"}, "--amend")
    view = LastCommit(project)
    app = WidgetApp(view)
    async with app.run_test(size=(100, 40)):
        view.update(1, ())
        await sees(app, "✓ M a.py", "  A b.py", "1 of 2 seen")


async def test_a_long_diff_is_coloured_as_far_as_it_is_read(project):
    commit(project, {"a.py": "".join(f"if old_{n}: pass\n" for n in range(1000))})
    commit(project, {"a.py": "".join(f"if new_{n}: pass\n" for n in range(1000))})
    view = LastCommit(project)
    app = WidgetApp(view)

    async def is_coloured_on_screen():
        await eventually(lambda: all(it.spans for it in view.front.lines_on_screen() if it.number))
        await app.workers.wait_for_complete()

    async with app.run_test(size=(200, 40)) as pilot:
        view.update(1, ())
        view.front.focus()
        await sees(app, "old_0", "new_0")
        await is_coloured_on_screen()
        assert not any(it.spans for it in view.front.lines_on_screen(1000) if it.number > 600)
        await pilot.press("end")
        await sees(app, "old_999", "new_999")
        await is_coloured_on_screen()
