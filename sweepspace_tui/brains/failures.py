"""The errors that end a brain's run. Each message gives the user's next step."""

import asyncio
import time
from datetime import datetime
from pathlib import Path

from sweepspace_tui.brains.brain import Model
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line

QUOTED_CHARACTERS = 400
ANOTHER_MODEL = "pick another model (under a bot's message box, or `brain.model` in settings.yaml)"
OTHER_CHOICES = (
    "Your other choices: sign in to a provider with `opencode auth login` and pick one of its "
    "models, name a local model in OpenCode's config, or install Claude Code and sign in to it."
)
_WAIT = "Wait a few minutes, then continue."
_LONGEST_LIMIT_SECONDS = 400 * 24 * 3600


class BrainFailure(UserError):
    resets_at: float | None = None
    """When the limit that caused it ends, in Unix seconds, if the brain said."""
    is_limit = False
    """A provider's usage or rate limit caused it."""
    may_pass = False
    """The same request may work later."""


class ModelBusy(BrainFailure):
    """The same request may work later, or with another model."""

    may_pass = True

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(f"{cause} {next_step}")
        self.cause = cause


def provider_failure(model: str, status: int | None, said: str, sign_in: str) -> BrainFailure:
    """`sign_in` is the sentence for a brain that is signed out."""
    said = quoted(said)
    if status == 401:
        return BrainFailure(f"{sign_in} The provider said: {said}")
    if status is None and "certificate" in said.lower():
        return BrainFailure(
            f"The certificate of {model}'s provider is not trusted: {said} If your company signs "
            "it, add the company's certificate to the system's store, or name its PEM file in "
            "NODE_EXTRA_CA_CERTS and run `sweepspace stop`, then continue."
        )
    if status is None:
        unreachable = BrainFailure(
            f"{model} cannot be reached: {said} Check your connection, your proxy and the "
            "provider's address, then continue."
        )
        unreachable.may_pass = True
        return unreachable
    if status == 429:
        limited = ModelBusy(f"{model} is rate-limited: {said}", _WAIT)
        limited.is_limit = True
        return limited
    if status == 408 or status >= 500:
        return ModelBusy(f"{model} is busy or down: {said}", _WAIT)
    return BrainFailure(
        f"The provider of {model} refused the request (HTTP {status}): {said} Put that right, or "
        f"{ANOTHER_MODEL}, then continue."
    )


def limit_reached(model: Model, limit: str, said: str, resets_at: float | None) -> ModelBusy:
    """`limit` is its name, such as "your weekly limit"."""
    if resets_at and abs(resets_at - time.time()) > _LONGEST_LIMIT_SECONDS:
        resets_at = None
    when = "The provider gave no time for its reset."
    if resets_at:
        when = f"It resets on {local_time(resets_at)}."
    others = f" {OTHER_CHOICES}" if model.free else ""
    failure = ModelBusy(
        f"{model.id} has reached {limit}. {when} The provider said: {quoted(said)}",
        f"Wait for the reset, or {ANOTHER_MODEL}, then continue.{others}",
    )
    failure.resets_at, failure.is_limit = resets_at, True
    return failure


def local_time(seconds: float) -> str:
    # Rounded up, so that a run at the time shown is not too early.
    local = datetime.fromtimestamp(-(-seconds // 60) * 60)
    return f"{local:%a} {local.day} {local:%b at %H:%M}"


def free_tier_refusal(model: str, status: int, said: str) -> BrainFailure:
    return BrainFailure(
        f"The free model {model} refused the request (HTTP {status}): {quoted(said)} Sweepspace "
        f"does not work round that. {OTHER_CHOICES}"
    )


def no_tools(title: str, why: str) -> BrainFailure:
    return BrainFailure(
        f"{title} could not connect to Sweepspace's tools ({one_line(why)[:QUOTED_CHARACTERS]}), "
        "so nothing was sent to the model. Check that no proxy, firewall or company policy for "
        "MCP servers keeps it from 127.0.0.1, then continue."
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
