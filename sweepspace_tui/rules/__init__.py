"""Decides whether an action is allowed, asks or is blocked. Pure: data in, data out."""

from sweepspace_tui.rules.scope import Scope

__all__ = ["Scope"]
