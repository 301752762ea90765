"""Panes through the real client, host and a pty."""

import base64
import re

import pytest

from sweepspace_tui.client.hosts import ask
from tests.support.sealing import needs, posix_only
from tests.support.terminals import dumper
from tests.support.window import ENTER, ESCAPE, LEFT, PREFIX

pytestmark = posix_only


@pytest.fixture(autouse=True)
def short_prompt(home, monkeypatch):
    monkeypatch.setenv("PS1", "ready> ")


def run(folder, command, focus=True):
    return ask(
        folder, "pane.new", agent=None, command=command, folder=str(folder), focus=focus, size=None
    )


def text_of(folder, pane_id):
    return ask(folder, "pane.read", pane_id=pane_id, scrollback=True)


def drag(window, start, end):
    window.press("\x1b[<0;{};{}M".format(*start), "\x1b[<32;{0};{1}M\x1b[<0;{0};{1}m".format(*end))


def copies(window, text):
    sequence = b"\x1b]52;c;" + base64.b64encode(text.encode()) + b"\x07"
    window.until(lambda: sequence in window.output, f"a copy of {text!r}")


def test_keys_typed_ahead_of_the_first_frame_reach_the_right_panes_in_order(sweepspace, folder):
    window = sweepspace.open(folder, (120, 30))
    window.until(lambda: b"\x1b[?1049h" in window.output)
    window.press(
        f"necho one\r{PREFIX}|echo two\r{PREFIX}r\x15登录 页面\r{PREFIX}{LEFT}echo three\r"
        f"\x1b[24~:new tab\recho fo''ur\r"
    )
    window.sees("four", "3 sh")
    window.press(PREFIX, "<")
    window.sees("2 登录 页面", "three")
    said = [re.findall(r"echo (\S+)", text_of(folder, pane)) for pane in "123"]
    assert said == [["one", "three"], ["two"], ["fo''ur"]]


def test_every_key_paste_and_click_reaches_the_program(sweepspace, folder, tmp_path):
    window, got = sweepspace.open(folder), tmp_path / "got"
    window.sees("No panes yet")
    run(folder, dumper(got, "\x1b[>1u\x1b[?2004h\x1b[?1002;1006h\x1b[?1004h\x1b[5 q"))
    window.sees("listening")
    window.until(lambda: b"\x1b[5 q" in window.output, "the cursor's shape")
    paste = "\x1b[200~" + "".join(f"line {n} é\r" for n in range(20_000)) + "\x1b[201~"
    expected = b""
    for sent, received in [
        ("\x1b[13;2u\r", "\x1b[13;2u\r"),
        ("\x1b[27;2;13~", "\x1b[13;2u"),
        (b"\x1b", "\x1b[27u"),
        ("\x1b\r\x11\x10\t", "\x1b[13;3u\x1b[113;5u\x1b[112;5u\t"),
        (':@?"q登', ':@?"q登'),
        (b"\xff\x1b[97;1:3u\x1b]11;rgb:0000/0000/0000\x07", "\ufffd"),
        ("\x1b[92;5u\x1b[57441;2u\x1b[92;5u", "\x1b[92;5u"),
        ("\x1b[<0;5;4M\x1b[<0;5;4m", "\x1b[<0;4;2M\x1b[<0;4;2m"),
        ("\x1b[O", "\x1b[O"),
        ("\x1b[I", "\x1b[I"),
        (paste, paste),
    ]:
        window.press(sent)
        expected += received.encode()
        window.until(lambda: got.stat().st_size >= len(expected), received[:40])  # noqa: B023
        assert got.read_bytes() == expected


def test_a_programs_keyboard_and_paste_modes_hold_after_reattaching(sweepspace, folder, tmp_path):
    got = tmp_path / "got"
    first = sweepspace.open(folder)
    first.sees("No panes yet")
    run(folder, dumper(got, "\x1b[>1u\x1b[?2004h"))
    first.sees("listening")
    first.hang_up()
    window = sweepspace.open(folder)
    window.sees("listening")
    assert b"\x1b[?2004h" in window.output
    sent = "\x1b[200~" + "line\r" * 1000 + "\x1b[201~\x1b[13;2u"
    window.press(sent)
    window.until(lambda: got.stat().st_size >= len(sent), "the paste")
    assert got.read_bytes() == sent.encode()


def test_closing_asks_only_when_something_runs(sweepspace, folder):
    window = sweepspace.open(folder)
    window.sees("No panes yet")
    window.press("n", "sh -c 'echo sle''eping; sleep 600'\r")
    window.sees("┃sleeping")
    window.press(PREFIX, "x")
    window.sees("is still running")
    window.press(ESCAPE)
    window.stops_seeing("is still running")
    window.press(PREFIX, "n")
    window.sees("2 sh")
    window.press(PREFIX, "x")
    window.stops_seeing("2 sh")
    window.press(PREFIX, "x", "y")
    window.sees("No panes yet")


def test_scrolling_searching_and_copying(sweepspace, folder):
    window = sweepspace.open(folder)
    window.sees("No panes yet")
    window.press("n", "seq -f 'row %g src/a.py' 3000\r")
    window.sees("row 3000 src")
    x, y = window.spot("row 2999")
    drag(window, (x + 4, y), (x + 2, y + 1))
    copies(window, "2999 src/a.py\nrow")
    window.press(f"\x1b[<0;13;{y}M\x1b[<0;13;{y}m" * 2)
    copies(window, "src/a.py")

    window.press("\x1b[<64;5;5M" * 10)
    window.sees("↑ 30 of", "row 2960 ")
    window.press("q")
    window.sees("ready> q")

    window.press(PREFIX, "/", "row 17 ", ENTER)
    window.sees("row 1799 ")
    window.press("g", "N", "V", "j", "y")
    copies(window, "row 17 src/a.py\nrow 18 src/a.py")
    window.sees("row 3000 src")


def test_a_waiting_pane_is_marked_announced_and_one_key_away(sweepspace, folder):
    window = sweepspace.open(folder)
    window.sees("No panes yet")
    window.press("n")
    window.sees("ready>")
    script = r"printf '\033]7501;state=blocked\a'; read answer; echo got $answer; exit 2"
    run(folder, ["sh", "-c", script], focus=False)
    window.sees("◆ waiting for you")
    window.until(lambda: b"\x1b]9;Sweepspace: sh is waiting" in window.output, "a notification")
    window.press(PREFIX, "w", "yes", ENTER)
    window.sees("got yes", "■ exited (2)", "R Run again")
    window.press(ENTER, PREFIX, "R")
    window.stops_seeing("got yes")


def test_a_noisy_pane_never_paints_over_a_dialog_or_a_notice(sweepspace, folder, home):
    window = sweepspace.open(folder)
    window.sees("No panes yet")
    script = "n=0; while sleep 0.02; do n=$((n+1)); printf '%070d\\n' $n; done"
    run(folder, ["sh", "-c", script])

    def stays(text):
        window.sees(text)
        for _ in range(3):
            before = window.text
            window.until(lambda: window.text != before and text in window.text)  # noqa: B023

    window.sees("0" * 60 + "25")
    window.press(PREFIX, "r")
    stays("Rename this pane")
    window.press(ESCAPE)
    window.stops_seeing("Rename")
    window.until(lambda: len(re.findall(r"^┃\d{70} ", window.text, re.MULTILINE)) >= 18)
    (home / "app" / "settings.yaml").write_text("keys: [")
    stays("force.")
    assert "force." not in "".join(window.text.split("\n")[-8:]), "it covers the prompt"
    window.press(PREFIX, "~")
    window.sees("━ Notices", "force.")
    window.press(ESCAPE)
    window.stops_seeing("━ Notices")
    window.stops_seeing("force.")


def test_the_prefix_can_be_changed_and_is_harmless_outside_a_pane(sweepspace, folder, home):
    (home / "app").mkdir()
    (home / "app" / "settings.yaml").write_text("keys: {prefix: Ctrl+B}")
    window = sweepspace.open(folder)
    window.sees("No panes yet")
    window.press("\x02n", "stty quit undef; echo o''n; cat -v\r")
    window.sees("┃on ", "Ctrl+B, then")
    window.press(PREFIX, "\x02\x02", "\x02", "t")
    window.sees("2 sh")
    assert text_of(folder, "1").endswith("^\\^B")


def test_a_half_drawn_frame_is_not_shown(sweepspace, folder):
    window = sweepspace.open(folder)
    window.sees("No panes yet")
    script = r"echo go; read x; printf '\033[?2026hTORN'; sleep 0.05; printf '\rwhole\033[?2026l'"
    run(folder, ["sh", "-c", script])
    window.sees("┃go ")
    window.press(ENTER)
    window.sees("whole")
    assert b"TORN" not in window.output


def test_dragging_zoom_the_stack_and_a_stop_keep_the_layout(sweepspace, folder):
    window = sweepspace.open(folder, (120, 30))
    window.sees("No panes yet")
    window.press("n", PREFIX, "|", PREFIX, "-")
    window.sees("3 sh")
    drag(window, (61, 5), (41, 5))
    window.until(lambda: window.spot("╮╭")[0] == 40)
    window.press(PREFIX, "\x1b[1;5C", "\x1b[1;5C", "stty size\r")
    window.sees(" 70 ")
    window.press(PREFIX, "z")
    window.sees("zoomed, 2 hidden")
    window.press(PREFIX, "z", PREFIX, "l")
    window.click("1 sh")
    window.sees("┏━ 1 sh", "▸─ 2 sh", "▸─ 3 sh")
    window.press(PREFIX, "l")
    window.until(lambda: window.spot("┓╭")[0] == 48)
    for size in [(40, 8), (5, 3), (120, 30)]:
        window.resize(*size)
        window.read(0.2)
    window.sees("2 sh")

    sweepspace.run(folder, "stop")
    window = sweepspace.open(folder, (120, 30))
    window.sees("┏━ 1 sh", "2 sh", "3 sh", "ready>")
    assert window.spot("┓╭")[0] == 48


def test_vim_edits_a_file(sweepspace, folder):
    window = sweepspace.open(folder)
    window.sees("No panes yet")
    run(folder, [needs("vim", "install vim"), "-u", "NONE", "-N", "-n", "README.md"])
    window.sees("# Shop")
    # One burst, as over a slow link: each Esc arrives with the key after it.
    window.press(f"A: caf{ESCAPE}yyp:%s/$/é/\rA{ESCAPE}{PREFIX}rEditor\r:wq\r")
    window.sees("1 Editor", "exited")
    assert (folder / "README.md").read_text("utf-8") == "# Shop: café\n" * 2


def test_htop_takes_function_keys_and_clicks(sweepspace, folder):
    window = sweepspace.open(folder, (120, 30))
    window.sees("No panes yet")
    run(folder, [needs("htop", "install htop"), "--readonly"])
    window.sees("PID", "F2Setup")
    window.press("\x1bOQ")
    window.sees("Display options", "F10Done")
    window.press("\x1b[21~")
    window.sees("F10Quit")
    x, y = window.spot("F10Quit")
    window.press(f"\x1b[<0;{x + 5};{y}M\x1b[<0;{x + 5};{y}m")
    window.sees("exited")
