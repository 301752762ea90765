"""Asks once for consent before anything is sent to a free model."""

import asyncio

from sweepspace_tui.brains.brain import Model
from sweepspace_tui.policy.asks import Asks, Question
from sweepspace_tui.store.preferences import Preferences

PREFERENCE = "free_models_accepted"
TITLE = "Use free models?"


class FreeModelConsent:
    def __init__(self, asks: Asks, preferences: Preferences) -> None:
        self._asks = asks
        self._preferences = preferences
        self._one_card = asyncio.Lock()

    async def covers(self, who: str, model: Model) -> bool:
        if not model.free:
            return True
        async with self._asks.turn(self._one_card):
            if await self._preferences.get(PREFERENCE):
                return True
            question = Question(
                who,
                TITLE,
                f"{who} would run on {model.id}, a free model. Its provider may keep what it is "
                "sent and train on it: your task, the files that are read and what commands "
                "print. Do not use free models for confidential code.\n\nNothing has been sent to "
                "it yet. A yes is remembered for all free models, in all your projects.",
                yes="Use free models",
                no="Not now",
            )
            if yes := (await self._asks.ask(question)).yes:
                await self._preferences.set(PREFERENCE, True)
            return yes
