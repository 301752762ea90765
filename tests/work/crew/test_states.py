import pytest

from sweepspace_tui.work.crew.states import AT_WORK, Move, State, after, allows

BY_HAND = (Move.WORK_ON, Move.FINISH_BY_HAND, Move.ASK_FOR_REVIEW)
MOVES = [(state, move) for state in State for move in set(Move) - {*BY_HAND} if allows(state, move)]


def ways_into(target):
    return {(state, move) for state, move in MOVES if after(state, move, State.PLANNING) is target}


def test_only_a_finished_review_is_ready():
    assert ways_into(State.READY) == {(State.REVIEWING, Move.FINISH), (State.READY, Move.TAKE_OVER)}


def test_only_the_user_merges_and_merged_is_final():
    assert {move for _, move in ways_into(State.MERGED)} == {Move.MERGE, Move.OVERRULE}
    assert [state for state in State if allows(state, Move.MERGE)] == [State.READY]
    assert {state for state, _ in MOVES} == set(State) - {State.MERGED}


@pytest.mark.parametrize("state", AT_WORK)
def test_a_pause_returns_to_where_it_was(state):
    assert after(after(state, Move.PAUSE), Move.CONTINUE, state) is state


@pytest.mark.parametrize("state", AT_WORK)
def test_nothing_is_done_by_hand_while_a_role_works(state):
    assert not any(allows(state, move) for move in BY_HAND)
