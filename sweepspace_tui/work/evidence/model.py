"""What the tests show about one commit, and its wording. No I/O."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict

from sweepspace_tui.git.listing import listing


class Status(StrEnum):
    PROVEN = "proven"
    """The suite passes, and new or changed tests fail without the rest of the change."""
    TESTED = "tested"
    """The suite passes, but no test tells the change from the base."""
    UNTESTED = "untested"
    FAILING = "failing"


class Evidence(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    status: Status = Status.UNTESTED
    reason: str = "No tests have run yet."
    """Why it has this status, in a sentence or two."""
    command: str = ""
    commit: str = ""
    """The commit that it is about. Empty until evidence has been gathered."""
    proving: tuple[str, ...] = ()
    """The tests that pass with the change, and not without it."""
    failed: tuple[str, ...] = ()
    failed_on_base: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    """Deleted or skipped tests, and a changed test command."""
    log: str = ""
    """The trimmed output of a run that failed or could not start."""
    wants_test: bool = False
    """The suite passes, and the change has code that no test proves."""
    asked_for_test: bool = False
    on_top_of: str = ""
    """The commit of the base on which a merge failed its tests."""

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    @property
    def summary(self) -> str:
        return f"{self.status.title()}. {self.reason}"

    @property
    def in_full(self) -> str:
        return "\n".join([self.summary, *self.findings, *self.flags])

    @property
    def for_forge(self) -> str:
        return "\n".join([self.reason, *self.findings, self.log])

    @property
    def findings(self) -> list[str]:
        """The lines that follow the summary."""
        lists = {
            "Fail without the change": self.proving,
            "Fail": self.failed,
            "Also fail on the base": self.failed_on_base,
            "Flaky, passed on a rerun": self.flaky,
        }
        lines = [f"Command: {self.command}, on {self.commit[:12]}"] if self.command else []
        return lines + [f"{what}: {listing(names, 10)}" for what, names in lists.items() if names]
