"""What a card says first, wherever it is shown."""

from sweepspace_tui.core.text import one_line
from sweepspace_tui.policy.asks import ActionCard, Card


def sentence(card: Card) -> str:
    """What would happen and why it asks, as plain text on one line."""
    if not isinstance(card, ActionCard):
        return one_line(card.title)
    decision, summary = card.decision, card.decision.summary
    if summary is None or not decision.reason.startswith(summary.reason):
        return one_line(f"{card.title}. {decision.reason or f'{decision.rule}.'}")
    added = decision.reason.removeprefix(summary.reason)
    return one_line(f"{card.who} wants to {summary.wish}. {summary.cause}{added}")
