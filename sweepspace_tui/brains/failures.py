"""The errors that end a brain's run. Each message gives the user's next step."""

import asyncio
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line

QUOTED_CHARACTERS = 400
ANOTHER_MODEL = "pick another model (under a bot's message box, or `brain.model` in settings.yaml)"


class BrainFailure(UserError):
    pass


class ModelBusy(BrainFailure):
    """The same request may work later, or with another model."""


def provider_failure(model: str, status: int | None, said: str, sign_in: str) -> BrainFailure:
    """`sign_in` is the sentence for a brain that is signed out."""
    said = quoted(said)
    if status == 401:
        return BrainFailure(f"{sign_in} The provider said: {said}")
    if status is None:
        return BrainFailure(
            f"{model} cannot be reached: {said} Check your connection and the provider's "
            "address, then continue."
        )
    if status == 429:
        return ModelBusy(f"{model} is rate-limited: {said} Wait a few minutes, then continue.")
    if status == 408 or status >= 500:
        return ModelBusy(f"{model} is busy or down: {said} Wait a few minutes, then continue.")
    return BrainFailure(
        f"The provider of {model} refused the request (HTTP {status}): {said} Put that right, or "
        f"{ANOTHER_MODEL}, then continue."
    )


def gate_down(title: str) -> BrainFailure:
    return BrainFailure(
        f"{title} is not passing its tool calls through Sweepspace's checks, so it was stopped. "
        "Continue to try again. If this repeats, that version of it does not work as a brain: "
        "`sweepspace doctor` shows which one is in use."
    )


def server_off(name: str, why: str) -> str:
    return f"Your MCP server `{one_line(name)}` is off in this run: {why}"


def never_ready(title: str) -> BrainFailure:
    return BrainFailure(
        f"{title} started but never became ready. Check that it works in a terminal, then continue."
    )


async def exited(title: str, log: Path) -> BrainFailure:
    written = await asyncio.to_thread(log.read_text, encoding="utf-8", errors="replace")
    last = written.strip()[-QUOTED_CHARACTERS:]
    last_output = f" Its last words: {quoted(last)}" if last else ""
    return BrainFailure(f"{title} ended unexpectedly.{last_output} Continue to pick the work up.")


def quoted(said: str) -> str:
    return f'"{one_line(said)[:QUOTED_CHARACTERS]}".'
