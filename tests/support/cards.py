"""Answers a card in the real window, as a person does."""

import time

from sweepspace_tui.client.hosts import ask
from tests.support.projects import until


def press_on_card(window, key):
    """`y`, `a`, `n` or `w`, once the card takes keys. Press nothing more until it has acted."""
    window.until(lambda: takes_keys(window.text), "a card that takes keys")
    window.press(key)


def takes_keys(screen):
    held_back = "Keys work in a moment" in screen or "Your typing stopped" in screen
    return "Esc Later" in screen and not held_back


def allow_until(finished, project, seconds=300, pause=0):
    """Answers each card with Allow once, until `finished()`. Returns the cards."""
    answered = {}

    def step():
        for card in ask(project, "asks.list"):
            answered[card["id"]] = card
            ask(project, "asks.answer", id=card["id"], choice="once", note="")
        time.sleep(pause)
        return finished()

    until(step, seconds)
    return list(answered.values())
