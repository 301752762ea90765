import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweepspace_tui.terminal.keys import ALT, CTRL, SHIFT, Key, Mouse
from sweepspace_tui.ui.console.textual_events import key_event
from sweepspace_tui.ui.console.tokens import Paste, TerminalReply, Text, Tokeniser
from tests.support.terminals import Screen

CASES = [
    (b"\x1b\r", Key("enter", ALT, "", True)),
    (b"\x1b.", Key(".", ALT, ".", True)),
    (b"\x1bB", Key("b", ALT | SHIFT, "B", True)),
    (b"\x1b\x15", Key("u", ALT | CTRL, "u", True)),
    (b"\x1b\x7f", Key("backspace", ALT, "", True)),
    (b"\x1c", Key("\\", CTRL, "\\")),
    (b"\x00", Key(" ", CTRL, " ")),
    (b"\x1bOA", Key("up")),
    (b"\x1b[1;5D", Key("left", CTRL)),
    (b"\x1b[1;2R", Key("f3", SHIFT)),
    (b"\x1b[24~", Key("f12")),
    (b"\x1b[[A", Key("f1")),
    (b"\x1b[Z", Key("tab", SHIFT)),
    (b"\x1b[13;2u", Key("enter", SHIFT)),
    (b"\x1b[27;2;13~", Key("enter", SHIFT)),
    (b"\x1b[27;2;65~", Key("a", SHIFT, "A")),
    (b"\x1b[27;129u", Key("escape")),
    (b"\x1b[44:60;4u", Key(",", ALT | SHIFT, "<")),
    (b"\x1b[1089::99;5u", Key("c", CTRL, "c")),
    (b"\x1b[57414u", Key("enter")),
    (b"\x1b[0;;30331:24405u", Text("登录")),
    ("登".encode(), Text("登")),
    (b"\xff", Text("\ufffd")),
    (b"\x1b[<20;5;6m", Mouse("release", 0, 4, 5, SHIFT | CTRL)),
    (b"\x1b[M`!!", Mouse("press", 64, 0, 0)),
    (b"\x1b]11;rgb:0/0/0\x1b\\", TerminalReply("\x1b]11;rgb:0/0/0")),
    (b"\x1b[?2026;2$y", TerminalReply("\x1b[?2026;2$y")),
    (b"\x1b[200~a\r\n\x1b[31m\x1c\x1b[201~", Paste("a\r\n\x1b[31m\x1c")),
    (b"\x1b[97;1:3u", None),
    (b"\x1b[57441;2u", None),
    (b"\x1b[9999999u", None),
]


@pytest.mark.parametrize(("sent", "token"), CASES)
def test_each_sequence_is_one_token_wherever_a_read_ends(sent, token):
    for cut in range(1, len(sent) + 1):
        tokeniser = Tokeniser()
        tokens = tokeniser.feed(b"\t" + sent[:cut]) + tokeniser.feed(sent[cut:] + b"\t")
        assert tokens == [Key("tab"), *[token] * (token is not None), Key("tab")]


def test_escape_comes_at_once_and_is_not_lost_before_a_reply():
    assert Tokeniser().feed(b"\x1b") == [Key("escape")]
    assert Tokeniser().feed(b"\x1b\x1b[0n") == [Key("escape"), TerminalReply("\x1b[0n")]


@pytest.mark.parametrize(
    ("sent", "token"),
    [
        (b"\x1b[", Key("[", ALT, "[", True)),
        (b"\x1bO", Key("o", ALT | SHIFT, "O", True)),
        (b"\x1b[200~a", Paste("a")),
    ],
)
def test_what_is_never_finished_is_given_up(sent, token):
    tokeniser = Tokeniser()
    assert tokeniser.feed(sent) == [] and tokeniser.patience
    assert tokeniser.give_up() == [token] and tokeniser.patience is None


def test_a_receipt_that_arrives_within_a_paste_is_not_pasted():
    sent = b"\x1b[200~a\x1b[0nb\x1b[201~"
    assert Tokeniser().feed(sent) == [TerminalReply("\x1b[0n"), Paste("ab")]


def test_a_classic_program_gets_every_classic_byte_as_it_was_sent():
    for sent in (start + bytes([code]) for code in range(128) for start in (b"", b"\x1b")):
        tokeniser, program = Tokeniser(), Screen()
        tokens = tokeniser.feed(sent) + tokeniser.give_up()
        encode = {Key: program.encode_key, Text: lambda token: token.text.encode()}
        assert b"".join(encode[type(token)](token) for token in tokens) == sent


@pytest.mark.parametrize(
    ("key", "name", "character"),
    [
        (Key.typing(":"), "colon", ":"),
        (Key.typing("G"), "G", "G"),
        (Key.typing(" "), "space", " "),
        (Key("page_up"), "pageup", None),
        (Key("tab", SHIFT), "shift+tab", None),
        (Key("s", CTRL, "s"), "ctrl+s", None),
        (Key("h", CTRL, "h"), "backspace", "\x7f"),
    ],
)
def test_textual_gets_keys_by_its_own_names(key, name, character):
    assert (key_event(key).key, key_event(key).character) == (name, character)


PIECES = [
    b"\x1b",
    b"\x1b[",
    b"\x1bO",
    b";",
    b":",
    b"<",
    b"27",
    b"1",
    b"223",
    b"55296",
    b"u",
    b"~",
    b"M",
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.one_of(st.sampled_from(PIECES), st.binary(max_size=2)), max_size=12))
def test_any_bytes_give_keys_that_both_a_program_and_textual_can_take(pieces):
    tokeniser, program = Tokeniser(), Screen().show("\x1b[>31u")
    for token in tokeniser.feed(b"".join(pieces)) + tokeniser.give_up():
        if isinstance(token, Key):
            assert key_event(token).key and program.encode_key(token)
    assert tokeniser.patience is None
