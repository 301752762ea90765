"""Counts a run's tokens and cost from Claude Code's totals and the replies streamed since."""

from collections.abc import Mapping
from typing import Any

from sweepspace_tui.brains.brain import Usage

_FRESH = ("input_tokens", "output_tokens", "cache_creation_input_tokens")
_CACHED = "cache_read_input_tokens"
_FRESH_TOTALS = ("inputTokens", "outputTokens", "cacheCreationInputTokens")
_CACHED_TOTAL = "cacheReadInputTokens"

Totals = Mapping[str, Mapping[str, Any]]
"""By model."""


class UsageCounter:
    def __init__(self) -> None:
        self.billed = True
        """False on a subscription, where nobody pays the list price."""
        self._before = Usage()
        self._settled = Usage()
        self._replies: dict[str, dict[str, Any]] = {}

    def start_from(self, totals: Totals) -> None:
        """A resumed session goes on counting from its earlier totals."""
        self._before = _added_up(totals)

    def count(self, reply_id: str, usage: Mapping[str, Any]) -> Usage:
        self._replies.setdefault(reply_id, {}).update({k: n for k, n in usage.items() if n})
        replies = self._replies.values()
        return Usage(
            self._settled.fresh + sum(reply.get(kind, 0) for reply in replies for kind in _FRESH),
            self._settled.cached + sum(reply.get(_CACHED, 0) for reply in replies),
            self._settled.cost,
        )

    def settle(self, totals: Totals) -> Usage:
        """Replaces the streamed counts with the totals, which include unstreamed calls."""
        used = _added_up(totals) - self._before
        self._replies.clear()
        self._settled = Usage(used.fresh, used.cached, max(used.cost, 0) if self.billed else 0.0)
        return self._settled


def _added_up(totals: Totals) -> Usage:
    models = totals.values()
    return Usage(
        sum(model[kind] for model in models for kind in _FRESH_TOTALS),
        sum(model[_CACHED_TOTAL] for model in models),
        sum(model["costUSD"] for model in models),
    )
