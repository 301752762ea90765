from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from sweepspace_tui.terminal import layout
from sweepspace_tui.terminal.layout import Rect
from sweepspace_tui.terminal.tabs import TabSet

WIDE, SMALL = Rect(0, 0, 200, 47), Rect(0, 0, 80, 21)
SIDES = ["left", "right", "up", "down"]


def desk_of(*places, area=WIDE):
    tab_set = TabSet()
    for number, where in enumerate(places, 1):
        tab_set = tab_set.add(str(number), where, area).focus_on(str(number))
    return tab_set


def test_panes_in_a_row_share_it_evenly():
    places = desk_of(None, "right", "right").places(WIDE)
    assert [rect.width for rect in places.values()] == [67, 66, 67]


def test_new_panes_go_where_there_is_most_room():
    assert desk_of(None, None).places(WIDE)["2"].x == 100
    sizes = {rect[2:] for rect in desk_of(None, None, None, None).places(WIDE).values()}
    assert all(width >= 99 and height >= 23 for width, height in sizes)


def test_four_panes_in_a_small_window_become_a_stack_with_one_open():
    tab = desk_of(None, None, None, None, area=SMALL).focus_on("2").tab
    assert tab.is_stack(SMALL) and not tab.is_stack(WIDE)
    assert not desk_of(None, "right").tab.is_stack(SMALL)
    assert tab.shown(SMALL) == {"2": Rect(0, 1, 80, 18)}
    assert {pane: row.y for pane, row in tab.folded(SMALL).items()} == {"1": 0, "3": 19, "4": 20}
    assert {rect[2:] for rect in tab.places(SMALL).values()} == {(80, 18)}, "focus resizes none"
    assert tab.neighbour(SMALL, "down") == "3"


def test_a_pane_keeps_its_digit_and_later_ones_take_those_that_come_free():
    tab_set = desk_of(*["tab"] * 11)
    assert tab_set.numbers == {digit: digit for digit in "123456789"}
    numbers = tab_set.remove("3").numbers
    assert (numbers["4"], numbers["10"], numbers.get("11")) == ("4", "3", None)


def test_neighbours():
    tree = desk_of(None, "right", "down").tab.tree
    assert [layout.neighbour(tree, WIDE, "3", side) for side in SIDES] == ["1", None, "2", None]


def test_a_pane_moved_against_an_edge_takes_that_side():
    beside = desk_of(None, "down").tab.move(SMALL, "right")
    assert beside.places(SMALL) == {"1": Rect(0, 0, 40, 21), "2": Rect(40, 0, 40, 21)}
    assert beside.move(SMALL, "left").tree.parts == ("2", "1")
    assert beside.move(SMALL, "up").places(SMALL)["2"] == Rect(0, 0, 80, 10)
    widened = replace(beside, tree=layout.move_edge(beside.tree, SMALL, "2", "left", -8))
    assert widened.move(SMALL, "right") == widened
    crowded = desk_of(None, "right", "right", "down").tab
    assert crowded.move(SMALL, "right") == crowded


def test_an_edge_moves_by_cells_and_stops_at_the_smallest_pane():
    tree = desk_of(None, "right", "down").tab.tree
    assert layout.place(layout.move_edge(tree, WIDE, "3", "left", -7), WIDE)["1"].width == 93
    pushed = layout.place(layout.move_edge(tree, WIDE, "1", "right", 500), WIDE)
    assert pushed["2"].width == layout.SMALLEST[0]
    assert layout.move_edge(tree, WIDE, "1", "left", 5) == tree


def test_a_pane_moves_through_the_tabs_and_an_empty_tab_goes():
    tab_set = desk_of(None, "right").send_to_next_tab("2", WIDE)
    assert ([tab.tree for tab in tab_set.tabs], tab_set.focus) == (["1", "2"], "2")
    tab_set = tab_set.send_to_next_tab("2", WIDE)
    assert (len(tab_set.tabs), tab_set.ids(), tab_set.focus) == (1, ["1", "2"], "2")
    assert tab_set.remove("2").remove("1") == TabSet()


STEPS = st.tuples(
    st.sampled_from([None, "right", "down", "tab", "close", "send", "edge"]),
    st.integers(0, 20),
    st.sampled_from(SIDES),
    st.integers(-60, 60),
)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(STEPS, max_size=14), st.integers(2, 220), st.integers(2, 60))
def test_whatever_is_done_the_panes_cover_the_area_once(steps, width, height):
    area, tab_set = Rect(0, 0, width, height), TabSet()
    for number, (step, pick, side, cells) in enumerate(steps):
        if tab_set.tabs:
            tab_set = tab_set.focus_on(tab_set.ids()[pick % len(tab_set.ids())])
        if step not in ("close", "send", "edge"):
            tab_set = tab_set.add(str(number), step, area)
        elif tab_set.tab and step == "edge":
            tree = layout.move_edge(tab_set.tab.tree, area, tab_set.focus, side, cells)
            tab_set = tab_set.with_tab(replace(tab_set.tab, tree=tree))
        elif tab_set.tab:
            tab_set = (
                tab_set.remove(tab_set.focus)
                if step == "close"
                else tab_set.send_to_next_tab(tab_set.focus, area)
            )
    assert sorted(tab_set.places(area)) == sorted(tab_set.ids())
    for tab in tab_set.tabs:
        assert tab.focus in tab.shown(area)
        covered = [
            (x, y)
            for rect in (tab.shown(area) | tab.folded(area)).values()
            for x in range(rect.x, rect.x + rect.width)
            for y in range(rect.y, rect.y + rect.height)
        ]
        assert sorted(covered) == [(x, y) for x in range(width) for y in range(height)]


def test_finding_room_costs_no_more_among_many_panes_than_among_eight(monkeypatch):
    tree, area, parts, calls = "1", WIDE, layout._parts, []
    monkeypatch.setattr(layout, "_parts", lambda *it: calls.append(1) or parts(*it))
    costs = {}
    for number in range(2, 65):
        calls.clear()
        tree = layout.add_where_there_is_room(tree, str(number), area)
        costs[number] = len(calls)
    assert costs[64] < 4 * costs[8]
