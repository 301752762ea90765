"""What is known about a task."""

from dataclasses import dataclass
from enum import StrEnum

from sweepspace_tui.core.events import Event
from sweepspace_tui.sessions.headless.spec import RunRecord
from sweepspace_tui.work.crew.review import Review
from sweepspace_tui.work.crew.states import AT_WORK, Role, State

UNCHECKED = "Edits are unchecked:"


class Reason(StrEnum):
    """Why a step was started."""

    FIRST = ""
    CONTINUED = "continued"
    REMINDED = "reminded"
    SENT_BACK = "sent back"
    MENDING = "mending"


class Planning(StrEnum):
    SCOUT = "scout"
    APPROVE = "approve"
    """The crew waits for the user's word on Scout's plan."""
    SKIP = "skip"


class Hold(StrEnum):
    """What a resting task waits for, where its state does not say."""

    NONE = ""
    PLAN = "plan"
    CHECKS = "checks"
    PANE = "pane"


@dataclass(frozen=True)
class Step:
    """One run of one role."""

    id: int
    role: Role
    reason: Reason
    run: RunRecord
    note: str = ""
    """What Sweepspace noticed, such as files that it left out of the commit."""
    review: Review | None = None
    why: str = ""
    """Ledger's reason for the model."""
    usual_model: bool = True


@dataclass(frozen=True)
class Whisper:
    id: int
    text: str
    step_id: int | None = None
    """The step that it was given to. None while it waits for one."""


@dataclass(frozen=True)
class Task:
    id: int
    title: str
    body: str
    state: State = State.TODO
    paused_in: State | None = None
    note: str = ""
    """Why it is where it is, and what the user can do."""
    plan: str = ""
    rounds: int = 0
    """Reviews that asked for changes since the user last had a say."""
    base: str | None = None
    branch: str | None = None
    worktree: str | None = None
    fork: str | None = None
    """The commit of `base` that the work starts from."""
    head: str | None = None
    """The commit that Forge's next one goes on, and that Warden reviews."""
    reviewed: str | None = None
    """The commit of Warden's latest verdict."""
    position: int = 0
    """Its place in a column, and in the queue."""
    archived: bool = False
    taken_over: bool = False
    """At any time."""
    planning: Planning = Planning.SCOUT
    hold: Hold = Hold.NONE
    setup: str | None = None
    """What Forge is told about its worktree. None until that is prepared."""
    setback: str = ""
    """What Forge has to mend before its next commit: failed checks, or a log from Actions."""
    checks: str = ""
    """The latest report before a commit. Its first line sums it up."""
    flags: tuple[str, ...] = ()
    """Risks that code found in `head`."""
    conflicts: tuple[str, ...] = ()
    draft: str | None = None
    """A merge of the base that holds the markers of `conflicts`. The next commit replaces it."""
    pull_request: str = ""
    pushed: str | None = None
    queued: bool = False
    """It waits for a free place. Not stored, like the next three."""
    asking: bool = False
    """It waits for the user's answer on a card."""
    doing: str = ""
    """What Sweepspace itself is doing between two steps."""
    clashes: tuple[str, ...] = ()
    """The files in which a merge would now conflict."""
    steps: tuple[Step, ...] = ()
    whispers: tuple[Whisper, ...] = ()

    @property
    def at_work(self) -> Role | None:
        return AT_WORK.get(self.state)

    @property
    def built(self) -> bool:
        """Whether Forge has finished, with a change to show."""
        changed = self.loose or self.head != self.fork
        return changed and State.BUILDING not in (self.state, self.paused_in)

    @property
    def loose(self) -> bool:
        """Whether the worktree's uncommitted edits count as the task's finished work."""
        return self.hold in (Hold.CHECKS, Hold.PANE)

    @property
    def review(self) -> Review | None:
        """The latest."""
        return next((step.review for step in reversed(self.steps) if step.review), None)

    @property
    def waiting_whispers(self) -> list[Whisper]:
        return [whisper for whisper in self.whispers if whisper.step_id is None]

    @property
    def tokens(self) -> int:
        return sum(step.run.tokens for step in self.steps)

    @property
    def cost(self) -> float:
        return sum(step.run.cost for step in self.steps)

    def matches(self, words: str) -> bool:
        text = f"#{self.id} {self.title} {self.body} {self.state} {self.branch or ''}".casefold()
        return all(word in text for word in words.casefold().split())

    def last_step(self, role: Role) -> Step | None:
        return next((step for step in reversed(self.steps) if step.role is role), None)


@dataclass(frozen=True)
class TaskChanged(Event):
    """It was added, changed or deleted."""

    task_id: int
