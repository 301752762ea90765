from types import SimpleNamespace

from sweepspace_tui.ui.console import outer as outer_module
from sweepspace_tui.ui.console.outer import CursorState, OuterTerminal

RECEIPT, LARGE = "\x1b[0n", "x" * 2000


class Wire:
    def __init__(self):
        self.environment, self.backlog, self.sent = {}, 0, b""

    def write(self, data):
        self.sent += data


def started():
    wire = Wire()
    outer = OuterTerminal(wire, "256", lambda: None)
    outer.start()
    return wire, outer


def test_frames_wait_for_the_terminals_receipt_but_an_echo_does_not():
    wire, outer = started()
    outer.take_reply(RECEIPT)
    for _ in range(8):
        outer.frame(LARGE, CursorState())
        if outer.is_behind(urgent=False):
            break
    assert wire.sent.endswith(b"\x1b[5n") and outer.is_behind(urgent=False)
    assert not outer.is_behind(urgent=True)
    outer.take_reply(RECEIPT)
    assert not outer.is_behind(urgent=False)


def test_a_frames_time_on_the_link_is_its_receipts_beyond_the_round_trip(monkeypatch):
    now = 10
    monkeypatch.setattr(outer_module, "time", SimpleNamespace(monotonic=lambda: now))
    _, outer = started()
    now = 11
    outer.take_reply(RECEIPT)
    outer.frame(LARGE, CursorState())
    now = 14
    outer.take_reply(RECEIPT)
    assert outer.last_frame == (14, 2)


def test_a_terminal_that_gives_no_receipts_is_paced_by_its_link():
    wire, outer = started()
    for _ in range(20):
        outer.frame(LARGE, CursorState())
    assert not outer.is_behind(urgent=False)
    wire.backlog = 1
    assert outer.is_behind(urgent=True)


def test_replies_tell_colours_and_true_colour():
    _, outer = started()
    outer.take_reply("\x1b]11;rgb:ffff/8080/0000")
    outer.take_reply("\x1bP1$r0;48;5;16m")
    assert (outer.colors, outer.depth) == ({"11": (255, 128, 0)}, "256")
    outer.take_reply("\x1bP1$r0;48:2::1:2:3m")
    assert outer.depth == "truecolor"


def test_a_notification_stays_text():
    wire, outer = started()
    outer.notify("a\x07\x1b]52;c;eA==")
    assert wire.sent.endswith(b"\x1b]9;Sweepspace: a\\x07\\x1b]52;c;eA==\x1b\\\x07")
