import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from textual.strip import Strip

from sweepspace_tui.ui.panes import ansi
from sweepspace_tui.ui.themes.catalog import shipped
from sweepspace_tui.ui.themes.paint import Paint
from tests.support.sealing import posix_only
from tests.support.terminals import Screen

TRUE_COLOUR, FEWER = (Paint(shipped("terminal"), depth) for depth in ("truecolor", "256"))
OUTPUT = st.lists(
    st.sampled_from(
        [
            *(
                "a",
                "bcd",
                " " * 9,
                "登",
                "e\u0301",
                "⚠️",
                "😀",
                "─",
                "\r",
                "\b",
                "\x1b[K",
                "\x1b[1K",
            ),
            *("\x1b]8;;https://shop.test/a\a", "\x1b]8;id=1;file:///b\a", "\x1b]8;;\a"),
            *("\x1b[m", "\x1b[1;31m", "\x1b[44m", "\x1b[4:3;38;2;1;2;3m", "\x1b[2P", "\x1b[3@"),
            *("\x1b[32m", "\x1b[39m", "\x1b[22m", "\x1b[49m"),
        ]
    ),
    max_size=8,
).map("".join)


def row_of(text, width=12):
    return Screen((width, 1)).show(text).frame()[0][0]


@settings(max_examples=200, deadline=None)
@given(st.lists(OUTPUT, min_size=1, max_size=5))
def test_painting_only_the_changes_leaves_the_outer_terminal_equal_to_the_pane(bursts):
    pane, outer = Screen((16, 1)), Screen((20, 1)).show("\x1b[?7l[[\x1b[19G]]")
    shown = pane.frame()[0][0]
    for burst in bursts:
        row = pane.show(f"{burst}\x1b7\x1b[15G\x1b[m\x1b[K\x1b8").frame()[0][0]
        start, stop = ansi.changed_span(shown, row)
        if start < stop:
            outer.show(ansi.draw(row, start, stop, 2, 0, TRUE_COLOUR))
        shown, seen = row, outer.frame()[0][0]
        assert tuple(seen.cells) == ("[", "[", *row.cells, "]", "]")
        assert [(a - 2, b - 2, look) for a, b, look in seen.spans(2, 18)] == [*row.spans(0, 16)]
        assert [(a - 2, b - 2, address) for a, b, address in seen.links] == [*row.links]


@posix_only
def test_a_links_address_is_passed_on_as_ascii():
    output = f"\r\n-\x1b]8;;http://a.test/é\u009c %41\aok\x1b]8;;\a\x1b]8;;{'x' * 3000}\along"
    row = Screen((12, 2)).show(output).frame()[0][1]
    assert row.links[0] == (1, 3, "http://a.test/%C3%A9%C2%9C%20%41") and not row.links[1:]
    assert not ansi.strip_is_exact(row) and row.marked(0, 2, ";7").links == row.links


@pytest.mark.parametrize("text", ["a ⚠️ b ➡️ c", "👨‍👩‍👧 and 👍🏽", "0123456789👨‍👩‍👧", "किताब"])
def test_a_terminal_with_other_widths_keeps_the_border_in_its_column(text):
    outer = Screen((20, 1)).show("\x1b[?2027l\x1b[?7l" + "#" * 12 + "│next")
    outer.show(ansi.draw(row_of(text), 0, 12, 0, 0, FEWER))
    cells = outer.frame()[0][0].cells
    assert "".join(cells[12:]).rstrip() == "│next" and "#" not in cells


def test_half_of_a_wide_character_is_drawn_as_a_blank():
    outer = Screen((8, 1)).show("########" + ansi.draw(row_of("登录页"), 1, 5, 0, 0, FEWER))
    assert outer.text() == "# 录 ###"


def test_colours_are_reduced_to_what_the_terminal_has():
    row = row_of("\x1b[4:3;38;2;255;0;0;58;5;1mx")
    assert "\x1b[0;4;38;5;196mx" in ansi.draw(row, 0, 1, 0, 0, FEWER)


def test_a_change_of_ink_alone_does_not_repeat_the_themes_background():
    row = row_of("\x1b[31ma\x1b[32mb\x1b[1mc")
    drawn = ansi.draw(row, 0, 3, 0, 0, Paint(shipped("dark"), "256"))
    assert drawn.split("\x1b[")[2:] == [
        "0;48;5;233;38;5;204ma", "38;5;78mb", "0;1;48;5;233;38;5;78mc", "m",
    ]  # fmt: skip


def test_a_strip_draws_the_same_cells_or_says_that_it_cannot():
    row = row_of("\x1b[1;91;44ma登\x1b[0;7;38;5;200;48;2;9;8;7mb")
    drawn = Strip(ansi.segments(row, TRUE_COLOUR)).render(Console(color_system="truecolor"))
    assert ansi.strip_is_exact(row) and row_of(drawn) == row
    emoji = row_of("a⚠️👨‍👩‍👧")
    assert not ansi.strip_is_exact(emoji)
    assert cell_len(Strip(ansi.segments(emoji, FEWER)).text) == 12
