import pytest

from sweepspace_tui.brains.brain import Model, Price
from sweepspace_tui.work.crew.ledger import Funds, TaskBudget, pick
from sweepspace_tui.work.crew.states import Role

BUDGET = Funds(10, 1000)
PRICES = {
    "a/big": 90,
    "a/gpt-nano": 1,
    "a/gpt-4": 10,
    "a/gpt-4.1": 12,
    "a/gpt-5": 30,
    "b/gpt-9": 20,
}
MODELS = [
    *(Model(name, price=Price(1, price)) for name, price in (PRICES | {"a/gpt-6": 80}).items()),
    Model("a/gpt-free", free=True, price=Price(0, 0)),
    *map(Model, ("haiku", "sonnet", "opus")),
]


@pytest.mark.parametrize(
    ("role", "usual", "left", "failed", "model", "why"),
    [
        (Role.FORGE, "a/gpt-4", 10, 0, None, "Your usual model."),
        (Role.FORGE, "a/gpt-4", 10, 1, "a/gpt-5", "Up from a/gpt-4, as the last round failed."),
        (Role.FORGE, "a/gpt-4", 10, 5, "a/gpt-6", "Up"),
        (Role.FORGE, "a/gpt-4", 3, 1, "a/gpt-nano", "only $3.00 is left"),
        (Role.FORGE, "a/gpt-nano", 3, 0, None, "no cheaper"),
        (Role.FORGE, "a/gpt-free", 10, 1, None, "no stronger"),
        (Role.FORGE, "", 10, 1, None, "no stronger"),
        (Role.FORGE, "claude-sonnet-5", 10, 1, "opus", "Up"),
        (Role.SCOUT, "claude-opus-5", 3, 0, "sonnet", "Down"),
        (Role.WARDEN, "a/gpt-4", 2, 2, None, "Your usual model."),
        (Role.WARDEN, "a/gpt-4", 0.5, 0, "a/gpt-nano", "Down"),
    ],
)
def test_it_moves_only_among_the_usual_models_relatives(role, usual, left, failed, model, why):
    chosen = pick(TaskBudget(role, BUDGET, Funds(left, 1000), failed), usual, MODELS, None)
    assert chosen.model == model
    assert why in chosen.why


def test_a_model_that_the_user_set_is_never_changed():
    assert (
        pick(TaskBudget(Role.FORGE, BUDGET, BUDGET, 2), "sonnet", MODELS, "haiku").model == "haiku"
    )


def test_the_last_fifth_is_wardens():
    def allowance(role, left):
        return TaskBudget(role, BUDGET, left, 0).allowance

    assert [allowance(role, BUDGET) for role in Role] == [Funds(2.5, 250), Funds(8, 800), BUDGET]
    for left in (Funds(2, 1000), Funds(10, 200)):
        assert [bool(allowance(role, left)) for role in Role] == [False, False, True]
