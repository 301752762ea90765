"""Sends an agent a prompt only while it takes one. At a question, Enter would pick an answer."""

import asyncio
import re
import time

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.terminal.pane import Pane

_LOOK_SECONDS = 0.05
# A question can follow an agent's first report that it is idle.
_SETTLE_SECONDS = 0.4
_ANSWER = re.compile(r"(?i)(?:yes|no|[0-9]{1,2}|[a-z ])?(?:\x1b[\[O][0-9;]*[A-Z~]|[\x00-\x1f])*")


def is_answer(text: str) -> bool:
    """Whether it is what a question takes: a letter, a number, yes, no, or keys such as arrows."""
    return bool(_ANSWER.fullmatch(text))


async def loaded(pane: Pane) -> None:
    """Returns once the agent takes prompts, shows a question, or has exited."""
    while pane.pid:
        ready_for = time.monotonic() - pane.ready_at if pane.ready_at else 0
        if not pane.loading and (pane.state != "idle" or ready_for >= _SETTLE_SECONDS):
            return
        await asyncio.sleep(_LOOK_SECONDS)


async def submit_when_ready(pane: Pane, prompt: str) -> bool:
    """Waits until the user has answered any start-up questions. False if it exits first."""
    while pane.pid:
        await loaded(pane)
        if pane.state == "idle" and not pane.asks:
            pane.send(prompt, enter=True)
            return True
        await asyncio.sleep(_LOOK_SECONDS)
    return False


def refuse_at_question(pane: Pane) -> None:
    if pane.asks:
        raise UserError(
            f"Nothing was sent, because {pane.title} is asking you something. Read it with "
            f"`sweepspace pane read {pane.id}`. To type this text into the question, add --answer."
        )
