import pytest

from sweepspace_tui.terminal.history import Position


@pytest.mark.parametrize("width", [40, 200])
def test_ten_thousand_lines_are_kept(screen, width):
    terminal = screen(width, 24).show("".join(f"\x1b[32m{n}\x1b[m\r\n" for n in range(25_000)))
    assert "14950" in terminal.text(scrollback=True).split("\n")
    history = terminal.history()
    assert history.row(history.length - 10_001).cells.rstrip() == "15000"


def test_lines_are_wrapped_anew_at_each_width(screen):
    terminal = screen(10, 2).show("0123456789abcde\r\n1\r\n2\r\n")
    terminal.resize((6, 2))
    assert terminal.text(scrollback=True) == "012345\n6789ab\ncde\n1\n2"
    terminal.resize((20, 2))
    assert terminal.text(scrollback=True) == "0123456789abcde\n1\n2"


def test_history_stands_still_while_the_program_goes_on(screen):
    terminal = screen(10, 2).show("a\r\nb\r\nc")
    history = terminal.history()
    terminal.show("\x1b[2J\x1b[3Jgone")
    assert [history.row(y).cells[0] for y in range(history.length)] == ["a", "b", "c"]


def test_a_selection_joins_wrapped_rows_and_keeps_line_ends(screen):
    history = screen(10, 3).show("\r\n012345678 abc\r\n\r\nexactly-10\r\n123456789登录").history()
    assert history.between(Position(1, 2), Position(4, 9)) == "2345678 abc\n\nexactly-10"
    assert history.between(Position(5, 0), Position(6, 9)) == "123456789登录"
    assert history.between(Position(6, 1), Position(6, 2)) == "登录"


def test_search_crosses_wraps_counts_columns_and_goes_round(screen):
    history = screen(10, 3).show("登录 Needle\r\nxxxxxxxneedle\r\nend").history()
    last = history.find("needle", Position(4, 9), backwards=True)
    assert last == (Position(2, 7), Position(3, 2))
    first = history.find("needle", last[0], backwards=True)
    assert first == (Position(0, 5), Position(1, 0))
    assert history.find("needle", first[0], backwards=True) == last
    assert history.find("needle", last[0], backwards=False) == first
    assert history.find("Needle", first[0], backwards=False) == first
    assert history.find("n.edle", first[0], backwards=False) is None
