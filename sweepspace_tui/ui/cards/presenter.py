"""Keeps the oldest open card in front of the user."""

from typing import TYPE_CHECKING

from textual.widget import Widget

from sweepspace_tui.core.events import Events
from sweepspace_tui.policy.asks import Answer, Asks, CardsChanged
from sweepspace_tui.ui.kit.work import listen

if TYPE_CHECKING:
    from sweepspace_tui.ui.cards.card import CardDialog

HOLDS_CARDS = "-holds-cards"
"""While the focused widget has this class, a card opens only when the user asks for it."""


class CardPresenter(Widget):
    """Draws nothing itself. Mount it once, in the main screen."""

    DEFAULT_CSS = "CardPresenter { display: none; }"

    def __init__(self, asks: Asks, events: Events) -> None:
        super().__init__()
        self._asks = asks
        self._events = events
        self._aside: set[str] = set()
        self._dialog: CardDialog | None = None

    def on_mount(self) -> None:
        listen(self, self._events, CardsChanged, lambda _: self._update())
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._update())
        self.call_later(self._update)

    def bring_back(self) -> None:
        """Show the cards that were put aside."""
        self._aside.clear()
        if not self._asks.open:
            self.notify("No card is waiting.")
        self._update(asked_for=True)

    def _update(self, *, asked_for: bool = False) -> None:
        cards, focused = self._asks.open, self.screen.focused
        if self._dialog:
            self._dialog.queue_changed()
        elif focused and focused.has_class(HOLDS_CARDS) and not asked_for:
            return
        elif card := next((card for card in cards if card.id not in self._aside), None):
            from sweepspace_tui.ui.cards.card import CardDialog

            self._dialog = CardDialog(card, self._asks)
            self.app.push_screen(self._dialog, self._dismissed)

    def _dismissed(self, answer: Answer | None) -> None:
        dialog, self._dialog = self._dialog, None
        if dialog and dialog.card in self._asks.open:
            if answer:
                self._asks.answer(dialog.card.id, answer.choice, answer.note)
            else:
                self._aside = {card.id for card in self._asks.open}
        self._update()
