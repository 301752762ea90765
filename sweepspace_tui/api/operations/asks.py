"""The requests of `sweepspace asks`."""

from sweepspace_tui.api.operation import request
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.runs.asks import Card, Choice, Question
from sweepspace_tui.workspace import Workspace


@request()
async def list_(workspace: Workspace) -> list[dict[str, object]]:
    return [_fields(card) for card in workspace.asks.open]


@request()
async def answer(workspace: Workspace, *, id: str, choice: Choice, note: str = "") -> None:
    if note and choice is not Choice.DENY:
        raise UserError("A note goes only with `deny`.")
    workspace.asks.answer(id.strip().lower(), choice, note)


def _fields(card: Card) -> dict[str, object]:
    shared = {"id": card.id, "who": card.who, "title": card.title}
    if isinstance(card, Question):
        asked = {"text": card.text, "detail": card.detail, "folder": None, "opens": ""}
        return {**shared, **asked, "rule": card.title, "reason": "", "safety": True, "always": None}
    return {
        **shared,
        "text": card.action.text,
        "detail": card.action.detail,
        "folder": card.folder,
        "opens": card.opens,
        "rule": card.decision.rule,
        "reason": card.decision.reason,
        "safety": card.decision.safety,
        "always": None if card.why_not_always else card.remembers,
    }
