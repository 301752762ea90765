"""Lists and answers the open cards."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.policy.asks import Card, Choice, Question, sentence
from sweepspace_tui.workspace import Workspace


class CardInfo(Result):
    id: str
    who: str
    title: str
    sentence: str
    text: str
    detail: str
    folder: str | None
    opens: str
    rule: str
    reason: str
    safety: bool
    always: str | None
    run: str | None


@operation("asks.list")
async def list_(workspace: Workspace) -> list[CardInfo]:
    return [_info(card) for card in workspace.asks.open]


@operation("asks.answer")
async def answer(workspace: Workspace, *, id: str, choice: Choice, note: str = "") -> None:
    if note and choice is not Choice.DENY:
        raise UserError("A note goes only with `deny`.")
    workspace.asks.answer(id.strip().lower(), choice, note)


def _info(card: Card) -> CardInfo:
    if isinstance(card, Question):
        return CardInfo.of(
            card,
            sentence=sentence(card),
            folder=None,
            opens="",
            rule=card.title,
            reason="",
            safety=True,
            always=None,
            run=None,
        )
    return CardInfo.of(
        card,
        sentence=sentence(card),
        text=card.action.text,
        detail=card.action.detail,
        rule=card.decision.rule,
        reason=card.decision.reason,
        safety=card.decision.safety,
        always=None if card.why_not_always else card.remembers,
        run=card.for_run or None,
    )
