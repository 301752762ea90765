"""Tells a key that answers a card from one that was meant for what the card has covered."""

from collections.abc import Callable

from textual.message_pump import MessagePump
from textual.timer import Timer

from sweepspace_tui.ui.console.driver import typed_ahead

FIRST_QUIET_SECONDS = 1.0
QUIET_AFTER_TYPING_SECONDS = 2.0
ALONE_SECONDS = 0.3


class KeyGuard:
    """An answer counts only if it stands alone, with no other key shortly before or after it.

    Typing, a paste and a held key never do, even when a slow link delivers them in bursts.
    """

    def __init__(self, owner: MessagePump, changed: Callable[[], object]) -> None:
        self.ready = False
        self.caught_typing = False
        self._owner = owner
        self._changed = changed
        self._timer: Timer | None = None
        self._pending = False
        self._turn = 0

    def start(self) -> None:
        """Call when the card comes into sight."""
        self.ready = self._pending = False
        quiet = QUIET_AFTER_TYPING_SECONDS if self.caught_typing else FIRST_QUIET_SECONDS
        self._after(quiet, self._become_ready)
        self._changed()

    def stray(self) -> None:
        self.caught_typing = True
        self.start()

    def pressed(self, act: Callable[[], object]) -> None:
        if not self.ready or self._pending:
            self.stray()
            return
        self._pending = True

        def stood_alone() -> None:
            self._pending = False
            if typed_ahead(self._owner.app):
                self.stray()
            else:
                act()

        self._after(ALONE_SECONDS, stood_alone)

    def scrolled(self) -> None:
        """Call for a scrolling key. It restarts the wait only if the card is not ready yet."""
        if not self.ready or self._pending:
            self.start()

    def _become_ready(self) -> None:
        self.ready = True
        self._changed()

    def _after(self, seconds: float, act: Callable[[], object]) -> None:
        if self._timer:
            self._timer.stop()
        self._turn = turn = self._turn + 1
        # A timer that has just fired is already in the queue, behind the key that overtook it.
        self._timer = self._owner.set_timer(seconds, lambda: turn == self._turn and act())
