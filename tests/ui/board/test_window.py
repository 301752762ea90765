"""The Board in the real window."""

import re

from sweepspace_tui.ui.board import remarks
from sweepspace_tui.ui.kit import diff_lines
from sweepspace_tui.ui.kit.diff_lines import DiffLine
from tests.support.model import Call, Hold, write
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only
from tests.support.window import DOWN, ENTER, ESCAPE, TAB, UP

CTRL_R, CTRL_S, END = "\x12", "\x13", "\x1b[F"


def open_board(sweepspace, folder, then):
    window = sweepspace.open(folder)
    window.click("Board")
    window.sees(then)
    return window


@posix_only
def test_tasks_are_added_edited_and_deleted_and_stay_text(sweepspace, project):
    window = open_board(sweepspace, project, "No tasks yet")
    window.press("n")
    window.sees("New task")
    window.press(ENTER)
    window.sees("A task needs a title")
    window.press("[b]Tax[/x]", ENTER)
    window.sees("To do  1", "[b]Tax[/x]")
    sweepspace.run(project, "task", "add", "Bell\x1b[2J")
    window.sees("To do  2", r"Bell\x1b[2J")

    def order():
        return [task["id"] for task in sweepspace.json(project, "task", "list")]

    window.press("J")
    window.until(lambda: order() == [2, 1])
    # Drag the first card onto the second.
    row = window.text.partition("Bell")[0].count("\n") + 1
    window.press(f"\x1b[<0;5;{row}M\x1b[<32;5;{row + 3}M\x1b[<0;5;{row + 3}m")
    window.until(lambda: order() == [1, 2])
    window.press("/")
    window.sees("Words of the title")
    window.press("BELL", ENTER)
    window.sees("Filter: BELL", "To do  1")
    window.press("a")
    window.sees("Nothing here")
    window.press("A")
    window.sees("Archive · Filter", "To do  1")
    window.press("a")
    window.sees("Nothing here")
    window.press(ESCAPE)
    window.sees("To do  2")

    window.press(UP, "e")
    window.sees("Edit task 1")
    window.press(TAB, "Two percent", CTRL_S)
    window.stops_seeing("Edit task 1")
    window.sees("Two percent")
    window.press("x")
    window.sees("Delete task 1?")
    window.press("y")
    window.sees("To do  1", "Task 2")
    assert [task["id"] for task in sweepspace.json(project, "task", "list")] == [2]


@posix_only
def test_a_plain_folder_gets_a_first_commit_and_then_a_merged_task(
    sweepspace, folder, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    write_files(folder, {".env": "KEY=1"})
    hold = Hold(write("tax.py", "".join(f"rate_{n} = {n}\n" for n in range(3000))))
    model.script("You are Scout", "Add [red]tax.py")
    model.script("You are Forge", hold)
    model.script(
        "You are Warden",
        Call("submit_review", verdict="pass", summary="Looks right.", findings=["tax.py:2: A nit"]),
    )
    window = open_board(sweepspace, folder, "No tasks yet")
    window.press("n")
    window.sees("New task")
    window.press("Add tax", CTRL_R)
    window.sees("Make the first commit?", ".env", "4 files")
    window.press("y")
    window.until(hold.reached.is_set)
    window.sees("building", "Scout", "Forge", "tokens")
    window.press("w")
    window.sees("Whisper to Forge")
    window.press("Round down", ENTER)
    window.sees("Round down")
    window.stops_seeing("Whisper to Forge")

    window.press(TAB)
    window.sees("Add [red]tax.py")
    window.hang_up()
    window = sweepspace.open(folder)
    window.sees("Add [red]tax.py")
    hold.release()
    window.sees("Warden passed it")
    window.click("Review")
    window.sees("Looks right.")
    window.press("v")
    window.sees("tax.py  +3,000", "1▸+ rate_0 = 0", "» Warden: A nit", "Unchecked")
    window.press(DOWN, DOWN, ENTER)
    window.sees("Comment on tax.py:3")
    window.press("Name it", ENTER)
    window.sees("» You: Name it", "1 note waiting")
    whispers = sweepspace.json(folder, "task", "show", 1)["whispers"]
    assert whispers[-1]["text"] == "tax.py:3: Name it\n  The line: `rate_2 = 2`"
    window.press(END)
    window.sees("3000▸+ rate_2999 = 2999")
    window.click("1 note waiting")
    window.press(ESCAPE)
    window.sees("Your turn  1")
    window.press("m")
    window.sees("Merge into main?")
    assert not (folder / "tax.py").exists()
    window.press("y")
    window.sees("Merged  1")
    assert git(folder, "status", "--porcelain") == "?? .env"
    assert (folder / "tax.py").exists()


@posix_only
def test_an_empty_folder_gets_a_task_whose_figures_show_on_a_wide_screen(
    sweepspace, tmp_path, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    (folder := tmp_path / "new").mkdir()
    window = open_board(sweepspace, folder, "No tasks yet")
    window.press("n")
    window.sees("New task")
    window.press("Add tax", ENTER)
    window.sees("To do  1")
    window.press("R")
    window.sees("Approve the plan first")
    window.press(ENTER)
    window.sees("The first commit will be empty.")
    window.press("y")
    window.sees("plan ready")
    window.hang_up()
    sweepspace.run(folder, "stop")

    # Nothing redraws a resting task's steps but their own layout.
    window = sweepspace.open(folder, (200, 50))
    window.click("Board")
    window.sees("plan ready")
    window.press(ENTER)
    window.click("Steps")
    window.sees("Ledger: ")
    window.sees("Account: ")
    window.until(lambda: re.search(r"Scout +✓ done +\d+:\d\d +110 tokens", window.text), "figures")


def test_remarks_find_their_lines_however_a_model_writes_the_place():
    lines = [DiffLine("@", "heading"), DiffLine("-", "old", 4), DiffLine("+", "new", 4)]
    said = ("`a.py:4-6`: one", "./a.py:90: two", "a.py: three", "a.pyi:4: no", "In general")
    notes = [remarks.Remark("Warden", text) for text in said]
    notes.append(remarks.Remark("You", remarks.comment("a.py", lines[1], "four")))
    assert [line.text for line in remarks.with_remarks(lines, "a.py", notes)] == [
        *("heading", "Warden, line 90: two", "Warden: three"),
        *("old", "You: four", "new", "Warden: one"),
    ]


def test_a_patch_becomes_numbered_lines_that_hide_nothing():
    lines = diff_lines.parse(
        "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -8,3 +9,3 @@ def total():\n"
        " if x:\n--- gone\n-end\n+\tnew\x1b[2J\u202e\n+end\r\n"
    )
    assert [(line.sign, line.number, line.text) for line in lines] == [
        ("@", 0, "⋯ def total():"),
        (" ", 9, "if x:"),
        ("-", 9, "-- gone"),
        ("-", 10, "end"),
        ("+", 10, r"    new\x1b[2J\u202e"),
        ("+", 11, r"end\r"),
    ]


def test_a_hunk_that_starts_inside_a_string_is_coloured_by_its_file():
    lines = diff_lines.parse("@@ -2,2 +2,3 @@\n for all\n '''\n+if x: y\n")[1:]
    list(diff_lines.highlight(lines, "'''\nfor all\n'''\nif x: y\n", "a.py"))
    coloured = [[line.text[span.start : span.end] for span in line.spans] for line in lines]
    assert coloured == [["for all"], ["'''"], ["if"]]
