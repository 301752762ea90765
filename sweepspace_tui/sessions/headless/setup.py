"""The settings and dependencies of one run."""

from collections.abc import Sequence
from dataclasses import dataclass

from sweepspace_tui.brains.brain import Brain, BrainJob
from sweepspace_tui.policy.redaction import Redactor
from sweepspace_tui.sessions.headless.budget import RunBudget
from sweepspace_tui.sessions.headless.consent import FreeModelConsent
from sweepspace_tui.sessions.headless.history import History
from sweepspace_tui.sessions.headless.spec import RunSpec
from sweepspace_tui.sessions.headless.warm import WarmBrains
from sweepspace_tui.sessions.plugin import Plugin


@dataclass(frozen=True)
class RunSetup:
    spec: RunSpec
    plugins: Sequence[Plugin]
    brain: Brain
    warm: WarmBrains
    job: BrainJob
    """Before the plugins have added to it."""
    history: History
    consent: FreeModelConsent
    budget: RunBudget
    redactor: Redactor
