import base64
import json
import random
from pathlib import Path

import pytest

from sweepspace_tui.terminal.cells import CONTROLS, Cursor
from sweepspace_tui.terminal.emulator import LONGEST_COMMAND
from sweepspace_tui.terminal.engines import Colors
from sweepspace_tui.terminal.keys import ALT, CTRL, SHIFT, Key, Mouse

RECORDINGS = sorted((Path(__file__).parent / "recordings").glob("*.json"))


@pytest.mark.parametrize("file", RECORDINGS, ids=lambda file: file.stem)
@pytest.mark.parametrize("step", [1, 61, 100_000])
def test_a_recorded_program_shows_what_it_showed_in_tmux(screen, file, step):
    recording = json.loads(file.read_text("utf-8"))
    terminal, output = screen(*recording["size"]), recording["output"].encode()
    for start in range(0, len(output), step):
        terminal.feed(output[start : start + step])
        terminal.frame()
    assert terminal.text().split("\n") == recording["screen"]


def test_rows_carry_colours_attributes_and_widths(screen):
    terminal = screen(8, 3).show(
        "\x1b[1;4:3;38;2;1;2;3ma⚠️登\x1b[0;104m\x1b[K\r\n\x1b[0;31mb\x1b[mc"
    )
    (wide, plain, _), cursor = terminal.frame()
    assert wide.cells == ("a", "⚠️", "", "登", "", " ", " ", " ")
    assert wide.runs == ((5, ";1;4:3;38;2;1;2;3"), (8, ";104"))
    assert plain == ("bc      ", ((1, ";31"), (8, "")), ())
    assert cursor == Cursor(2, 1, True)
    rows, cursor = terminal.show("d\x1b[?25l").frame()
    assert rows[0] is wide and rows[1] is not plain and not cursor.visible


def test_joined_emoji_stay_two_columns_wide_after_a_reset(screen):
    assert screen().show("\x1bc👨‍👩‍👧👍🏽").frame()[1].x == 4


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("\x1b[c", "\x1b[?62;22c"),
        ("ab\x1b[6n", "\x1b[1;3R"),
        ("\x1b[>1u\x1b[?u", "\x1b[?1u"),
        ("\x1b[?2026$p", "\x1b[?2026;2$y"),
        ("\x1b[18t\x1b[14t", "\x1b[8;5;20t\x1b[4;80;160t"),
        ("\x1b[6n\x1b]7501;?\x1b\\\x1b[5n", "\x1b[1;1R\x1b]7501;?\x1b\\\x1b[0n"),
        ("\x1b]52;c;?\x07", ""),
        ("\x1b]2;rm -r ~\x07\x1b[21t", ""),
        ("\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\", ""),
    ],
)
def test_queries_are_answered_in_order_except_the_unsafe_ones(screen, question, answer):
    assert screen().answer_to(question) == answer


def test_programs_learn_the_colours_that_they_are_drawn_in(screen):
    terminal = screen().show("\x1b[?2031h")
    terminal.set_colors(Colors((0, 0, 0), (255, 255, 238), bytes(range(48))))
    assert terminal.replies == [b"\x1b[?997;2n"]
    assert terminal.answer_to("\x1b]11;?\x07") == "\x1b]11;rgb:ffff/ffff/eeee\x07"
    assert terminal.answer_to("\x1b]4;1;?\x07") == "\x1b]4;1;rgb:0303/0404/0505\x07"
    assert terminal.answer_to("\x1b]4;67;?\x07") == "\x1b]4;67;rgb:5f5f/8787/afaf\x07"


def test_output_cannot_touch_a_file_through_image_transfer(screen, tmp_path):
    file = tmp_path / "tty-graphics-protocol-image"
    file.write_bytes(b"\0\0\0")
    name = base64.b64encode(str(file).encode()).decode()
    assert screen().answer_to(f"\x1b_Gi=1,s=1,v=1,a=T,t=t,f=24;{name}\x1b\\") == ""
    assert file.exists()


def test_output_cannot_change_the_size_or_put_controls_in_cells(screen):
    terminal = screen().show("\x1b[?40h\x1b[?3ha\x7f\x9b2J\x90b")
    noise = random.Random(7)
    for _ in range(20):
        rows, _ = terminal.frame()
        assert [len(row.cells) for row in rows] == [20] * 5
        assert not CONTROLS.search("".join(cell for row in rows for cell in row.cells))
        terminal.feed(noise.randbytes(5000))


@pytest.mark.parametrize("step", [1, 2, 3, 1000])
def test_reports_are_found_wherever_reads_cut_them(screen, step):
    terminal = screen()
    output = b"a\x1b]0;t\xc3\xa9\x07\x1b[5 q\x1b]7501;state=working\x1b\\\x1b]52;c;aGk=\x1b\\b"
    for start in range(0, len(output), step):
        terminal.feed(output[start : start + step])
    reports = terminal.reports
    assert (reports.title, reports.status, reports.rang) == ("té", "working", False)
    assert (terminal.cursor_shape, terminal.copied, terminal.text()) == (5, ["hi"], "ab")


@pytest.mark.parametrize(
    ("reports", "status"),
    [
        (["app=x:state=blocked:kind=permission"], "waiting"),
        (["state=working", "state=done"], "idle"),
        (["state=working", "state=error"], "waiting"),
        (["state=working", "state=done:id=helper"], "working"),
        (["state=working", "state=blocked:id=a/b"], "waiting"),
        (["state=working", "state=blocked:id=a/b", "state=clear:id=a"], "working"),
        (["state=working", "state=clear"], None),
        (["state=dancing", "", "msg=%%%:state"], None),
    ],
)
def test_status_reports(screen, reports, status):
    assert (
        screen().show("".join(f"\x1b]7501;{one}\x07" for one in reports)).reports.status == status
    )


@pytest.mark.parametrize(
    ("output", "rang", "message"),
    [
        ("\x07", True, ""),
        ("\x1b]9;Built\x07", True, "Built"),
        ("\x1b]777;notify;Make;ok\x07", True, "Make: ok"),
        ("\x1b]9;4;1;50\x07", False, ""),
    ],
)
def test_calls_for_attention(screen, output, rang, message):
    reports = screen().show(output).reports
    assert (reports.rang, reports.message) == (rang, message)


def test_an_endless_command_is_dropped_and_the_screen_goes_on(screen):
    terminal = screen().show("\x1b]52;c;")
    for _ in range(3 * LONGEST_COMMAND // 65536):
        terminal.feed(b"A" * 65536)
    assert terminal.show("\x07after").text() == "after"
    assert terminal.copied == []


@pytest.mark.parametrize(
    ("modes", "key", "sent"),
    [
        ("", Key("enter", SHIFT), "\r"),
        ("", Key("enter", ALT), "\x1b\r"),
        ("", Key("[", CTRL, "["), "\x1b"),
        ("", Key("/", CTRL, "/"), "\x1f"),
        ("", Key("u", CTRL | ALT, "u"), "\x1b\x15"),
        ("", Key.typing("B", ALT), "\x1bB"),
        ("", Key("tab", SHIFT), "\x1b[Z"),
        ("", Key("up"), "\x1b[A"),
        ("", Key("f5", CTRL), "\x1b[15;5~"),
        ("\x1b[?1h", Key("up"), "\x1bOA"),
        ("\x1b[>4;2m", Key("enter", SHIFT), "\x1b[27;2;13~"),
        ("\x1b[>1u", Key("enter", SHIFT), "\x1b[13;2u"),
        ("\x1b[>4;2m", Key("x", ALT, "x"), "\x1b[27;3;120~"),
        ("\x1b[>4;2m", Key("x", ALT, "x", after_escape=True), "\x1bx"),
        ("\x1b[>1u", Key("enter"), "\r"),
        ("\x1b[>1u", Key("escape"), "\x1b[27u"),
        ("\x1b[>1u", Key("c", CTRL, "c"), "\x1b[99;5u"),
        ("\x1b[>1u", Key(";", SHIFT, ":"), ":"),
        ("\x1b[>1u", Key(" ", CTRL, " "), "\x1b[32;5u"),
        ("\x1b[>1u\x1b[<u", Key("escape"), "\x1b"),
        ("\x1b[?9001h", Key("enter", SHIFT), "\x1b[13;28;13;1;16;1_\x1b[13;28;13;0;16;1_"),
        ("\x1b[?9001h", Key("enter", CTRL), "\x1b[13;28;10;1;8;1_\x1b[13;28;10;0;8;1_"),
        ("\x1b[?9001h", Key("enter", ALT), "\x1b\r"),
        ("\x1b[?9001h", Key("enter"), "\r"),
        ("\x1b[?9001h\x1b[?9001l", Key("enter", SHIFT), "\r"),
        ("\x1b[?9001h\x1b[>1u", Key("enter", SHIFT), "\x1b[13;2u"),
        ("\x1b[?9001h\x1b[>4;2m", Key("enter", SHIFT), "\x1b[27;2;13~"),
    ],
)
def test_keys_follow_the_programs_keyboard_modes(screen, modes, key, sent):
    assert screen().show(modes).encode_key(key) == sent.encode()


def test_conptys_request_for_key_records_is_seen_however_it_is_cut(screen):
    terminal = screen()
    for byte in "\x1b[?9001h":
        terminal.show(byte)
    assert terminal.win32_input.requested


def test_text_arrives_as_itself_unless_every_key_is_to_be_spelt_out(screen):
    assert screen().show("\x1b[>7u").encode_text(':@?"A登') == ':@?"A登'.encode()
    assert screen().show("\x1b[>25u").encode_text("A") == b"\x1b[97;2;65u"


def test_a_paste_cannot_end_its_own_brackets(screen):
    pasted = screen().show("\x1b[?2004h").encode_paste("a\r\n\x1b[31m\x1b[201~\x03rm")
    assert pasted == b"\x1b[200~a\r\n\x1b[31m [201~ rm\x1b[201~"
    assert screen().encode_paste("a\r\nb\n\x1b") == b"a\rb\r "


@pytest.mark.parametrize(
    ("modes", "mouse", "sent"),
    [
        ("", Mouse("press", 0, 1, 2), b""),
        ("\x1b[?1000h", Mouse("release", 0, 1, 2), b'\x1b[M#"#'),
        ("\x1b[?1000;1006h", Mouse("press", 64, 1, 2, CTRL), b"\x1b[<80;2;3M"),
        ("\x1b[?1000;1006h", Mouse("move", 0, 1, 2), b""),
        ("\x1b[?1002;1006h", Mouse("move", 0, 1, 2), b"\x1b[<32;2;3M"),
        ("\x1b[?1002;1006h", Mouse("move", 3, 1, 2), b""),
        ("\x1b[?1003;1006h", Mouse("move", 3, 1, 2), b"\x1b[<35;2;3M"),
    ],
)
def test_the_mouse_is_reported_as_far_as_asked(screen, modes, mouse, sent):
    assert screen().show(modes).encode_mouse(mouse) == sent
