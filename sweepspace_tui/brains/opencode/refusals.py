"""Turns a provider's error, as OpenCode's plugin passes it on, into the failure of a run."""

import json
import time
from typing import Any

from sweepspace_tui.brains import failures
from sweepspace_tui.brains.brain import Model
from sweepspace_tui.brains.failures import BrainFailure

_LIMITS = {
    "provider.free-limit": "the free tier's limit",
    "provider.go-limit": "your OpenCode Go limit",
    "provider.chatgpt-limit": "your ChatGPT plan's limit",
    "provider.budget-limit": "your OpenCode budget",
    "provider.model-budget-limit": "your OpenCode budget for this model",
    "provider.quota": "your quota",
}


def failure(model: Model, error: dict[str, Any], sign_in: str) -> BrainFailure:
    """`sign_in` is the sentence for a brain that is signed out."""
    status, sent = error.get("status"), _as_sent(error)
    # OpenCode puts words of its own in place of some, and they name keys of its own window.
    said = str(sent.get("message") or error["message"])
    limit = _LIMITS.get(error.get("type", ""))
    resets_at = sent.get("resets_at")
    if not isinstance(resets_at, int | float):
        wait = error.get("retryAfterMs")
        resets_at = time.time() + wait / 1000 if wait else None
    if limit or (status == 429 and resets_at):
        return failures.limit_reached(model, limit or "its rate limit", said, resets_at)
    if model.free and status in (401, 402, 403):
        return failures.free_tier_refusal(model.id, status, said)
    return failures.provider_failure(model.id, status, said, sign_in)


def _as_sent(error: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(json.loads(error["response"]["body"])["error"])
    except (KeyError, ValueError, TypeError):
        return {}
