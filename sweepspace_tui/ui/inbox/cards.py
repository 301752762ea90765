"""Answers a card of any project, in this window."""

from textual.dom import DOMNode

from sweepspace_tui.api.monitor import SummaryChanged
from sweepspace_tui.api.operations.inbox import read_card
from sweepspace_tui.api.overview import AllProjects, OthersChanged
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.summary import Summary, Waiting
from sweepspace_tui.policy.asks import Asks, Card
from sweepspace_tui.ui.cards.card import CardDialog
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.work import attempt, listen


class _ListedCard(Asks):
    """Holds one card, for as long as the inbox lists it."""

    def __init__(self, overview: AllProjects, summary: Summary, card: Card) -> None:
        super().__init__(Events())
        self._overview, self._place, self._card = overview, summary.place, card

    @property
    def open(self) -> list[Card]:
        listed = {(it.place, item.about, item.id) for it, item in self._overview.inbox}
        return [self._card] if (self._place, "card", self._card.id) in listed else []


class ProjectCard(CardDialog):
    def __init__(self, overview: AllProjects, summary: Summary, card: Card) -> None:
        super().__init__(card, _ListedCard(overview, summary, card))
        self._title = f"{summary.name} · {self._title}"
        self._events = overview.monitor.workspace.events

    def on_mount(self) -> None:
        for kind in (SummaryChanged, OthersChanged):
            listen(self, self._events, kind, lambda _: self.queue_changed())


async def answer_card(
    node: DOMNode, overview: AllProjects, summary: Summary, item: Waiting
) -> None:
    card = read_card(await overview.call(summary, "inbox.card", id=item.id))
    if answer := await show(node, ProjectCard(overview, summary, card)):
        given = {"id": item.id, "choice": answer.choice, "note": answer.note}
        await attempt(overview.call(summary, "asks.answer", **given))
