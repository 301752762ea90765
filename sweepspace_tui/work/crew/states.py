"""The states of a task, and every way from one to another. No I/O."""

from enum import StrEnum


class State(StrEnum):
    TODO = "todo"
    PLANNING = "planning"
    BUILDING = "building"
    REVIEWING = "reviewing"
    READY = "ready"
    BLOCKED = "blocked"
    PAUSED = "paused"
    MERGED = "merged"


class Move(StrEnum):
    HAND_OVER = "hand over"
    SKIP_SCOUT = "skip Scout"
    OFFER_PLAN = "offer the plan"
    TAKE_OVER = "take over"
    FINISH = "finish"
    SEND_BACK = "send back"
    BLOCK = "block"
    PAUSE = "pause"
    FOLLOW = "follow"
    CONTINUE = "continue"
    MERGE = "merge"
    OVERRULE = "overrule"
    WORK_ON = "work on"
    FINISH_BY_HAND = "finish by hand"
    ASK_FOR_REVIEW = "ask for a review"


class Role(StrEnum):
    SCOUT = "Scout"
    FORGE = "Forge"
    WARDEN = "Warden"


AT_WORK = {State.PLANNING: Role.SCOUT, State.BUILDING: Role.FORGE, State.REVIEWING: Role.WARDEN}

_WHERE_IT_PAUSED = None
_RESTING = (State.READY, State.BLOCKED, State.PAUSED)

_TABLE: dict[tuple[State, Move], State | None] = {
    (State.TODO, Move.HAND_OVER): State.PLANNING,
    (State.TODO, Move.SKIP_SCOUT): State.BUILDING,
    (State.PLANNING, Move.OFFER_PLAN): State.PAUSED,
    # In the crew's work, only a review leads to ready.
    (State.PLANNING, Move.FINISH): State.BUILDING,
    (State.BUILDING, Move.FINISH): State.REVIEWING,
    (State.REVIEWING, Move.FINISH): State.READY,
    (State.REVIEWING, Move.SEND_BACK): State.BUILDING,
    # A task that it comes after has changed, so its review no longer holds.
    (State.READY, Move.FOLLOW): State.REVIEWING,
    # Blocked is a judgement on the work, and waits for the user's.
    (State.BUILDING, Move.BLOCK): State.BLOCKED,
    (State.REVIEWING, Move.BLOCK): State.BLOCKED,
    (State.READY, Move.BLOCK): State.BLOCKED,
    # Paused is a step that did not end: a stop, a failed brain, a host that died.
    (State.PLANNING, Move.PAUSE): State.PAUSED,
    (State.BUILDING, Move.PAUSE): State.PAUSED,
    (State.REVIEWING, Move.PAUSE): State.PAUSED,
    # The rest are the user's moves alone.
    (State.PAUSED, Move.CONTINUE): _WHERE_IT_PAUSED,
    (State.BLOCKED, Move.CONTINUE): State.BUILDING,
    (State.READY, Move.CONTINUE): State.BUILDING,
    (State.PAUSED, Move.TAKE_OVER): State.BLOCKED,
    (State.BLOCKED, Move.TAKE_OVER): State.BLOCKED,
    (State.READY, Move.TAKE_OVER): State.READY,
    (State.READY, Move.MERGE): State.MERGED,
    # A merge without Warden's pass.
    (State.READY, Move.OVERRULE): State.MERGED,
    (State.BLOCKED, Move.OVERRULE): State.MERGED,
    (State.PAUSED, Move.OVERRULE): State.MERGED,
    # For a task that an agent in a pane does.
    **{(state, Move.WORK_ON): State.BLOCKED for state in (*_RESTING, State.TODO, State.MERGED)},
    **{(state, Move.FINISH_BY_HAND): State.READY for state in _RESTING},
    **{(state, Move.ASK_FOR_REVIEW): State.REVIEWING for state in _RESTING},
}


def allows(state: State, move: Move) -> bool:
    return (state, move) in _TABLE


def picks_up_in(state: State, move: Move) -> State | None:
    """Returns the state that Continue will lead to, if this move pauses the task."""
    return {Move.PAUSE: state, Move.OFFER_PLAN: State.BUILDING}.get(move)


def after(state: State, move: Move, paused_in: State | None = None) -> State:
    """Returns the next state. Raises `KeyError` for a move that the state does not allow."""
    target = _TABLE[state, move] or paused_in
    assert target
    return target
