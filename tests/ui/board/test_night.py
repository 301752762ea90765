"""A night and its morning, by keyboard in the real window."""

from tests.support.crew import FORGE, WARDEN, script, verdict
from tests.support.model import shell, write
from tests.support.sealing import posix_only
from tests.support.window import DOWN, ENTER, ESCAPE, TAB

CTRL_S = "\x13"


@posix_only
def test_a_list_is_ordered_run_unattended_and_read_from_the_digest(
    sweepspace, project, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    script(model, FORGE, "[b]Tax", shell("git push --force origin main"), write("tax.txt", "rate"))
    script(model, FORGE, "Ship", write("ship.txt", "parcel"))
    model.script(WARDEN, verdict("pass"), "Done.", verdict("pass"))
    window = sweepspace.open(project, size=(100, 34))
    window.click("Board")
    window.sees("No tasks yet")
    window.press("i")
    window.sees("Add tasks from")
    window.press(ENTER)
    window.sees("as a Markdown list")
    window.press("- Ship", ENTER, "- [b]Tax", CTRL_S)
    window.sees("Added 2 tasks")
    window.press("k", "e")
    window.sees("Edit task 1")
    window.press(TAB, TAB, "1", CTRL_S)
    window.sees("cannot come after itself")
    window.press("\x7f", "2", CTRL_S)
    window.sees("after task 2")

    window.press("U")
    window.sees("Hand over 2 tasks, unattended?", "The night stops at $10")
    window.press("b")
    window.sees("US dollars")
    window.press("25", ENTER)
    window.sees("The night stops at $25")
    window.press(ENTER)
    window.sees("2 ready, 1 refused", "git push --force origin main", "[b]Tax", seconds=240)
    window.press(DOWN, "k", ENTER)
    window.sees("tax.txt", "rate")
    window.press(">")
    window.sees("ship.txt", "parcel")
    assert "tax.txt" not in window.text
    window.press(ESCAPE)
    window.sees("2 ready, 1 refused")
    window.press(ESCAPE)
    window.sees("Your turn")
    window.press("d")
    window.sees("2 ready, 1 refused")
    window.press("d")
    window.sees("Your turn")
