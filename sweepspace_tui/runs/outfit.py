"""All that a run is sent off with."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from sweepspace_tui.brains.brain import Brain, BrainJob, Servers
from sweepspace_tui.core.screens import Wheel
from sweepspace_tui.core.tools import Kit
from sweepspace_tui.runs.budget import Purse
from sweepspace_tui.runs.consent import FreeModelConsent
from sweepspace_tui.runs.gate import RunGate
from sweepspace_tui.runs.history import History
from sweepspace_tui.runs.redaction import Redactor
from sweepspace_tui.runs.spec import AfterTool
from sweepspace_tui.runs.undo.checkpoints import Checkpoints


@dataclass(frozen=True)
class Outfit:
    brain: Brain
    job: BrainJob
    prompt: str
    title: str
    history: History
    gate: AbstractAsyncContextManager[RunGate]
    consent: FreeModelConsent
    purse: Purse
    before_command: Callable[[], Awaitable[None]] | None
    redactor: Redactor
    after_tool: Sequence[AfterTool]
    wheel: Wheel
    checkpoints: Checkpoints | None
    """For a run that can edit the user's checkout."""
    servers: Callable[[Callable[[str], None]], Awaitable[Servers]] | None
    """Finds the user's MCP servers, and notes those that it leaves out."""
    kits: Sequence[Kit] = ()
