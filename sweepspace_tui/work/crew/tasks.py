"""The data of a task, its steps and its whispers."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from sweepspace_tui.core.events import Event
from sweepspace_tui.policy.asks import Refusal
from sweepspace_tui.sessions.headless.spec import RunRecord
from sweepspace_tui.store.rows import COLUMN
from sweepspace_tui.work.crew.review import Review
from sweepspace_tui.work.crew.states import AT_WORK, Role, State
from sweepspace_tui.work.evidence.model import Evidence

UNCHECKED = "Edits are unchecked:"


class Reason(StrEnum):
    """Why a step was started."""

    FIRST = ""
    CONTINUED = "continued"
    REMINDED = "reminded"
    SENT_BACK = "sent back"
    MENDING = "mending"
    PROVING = "proving"


class Planning(StrEnum):
    SCOUT = "scout"
    APPROVE = "approve"
    """The crew waits for the user to approve Scout's plan."""
    SKIP = "skip"


class Hold(StrEnum):
    """What a resting task waits for, where its state does not say."""

    NONE = ""
    PLAN = "plan"
    CHECKS = "checks"
    PANE = "pane"
    AFTER = "after"
    """It goes on by itself once the tasks that it comes after are ready."""


@dataclass(frozen=True)
class TaskStep:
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
class TaskBranch:
    """A task's place in git. Each field is empty until the task has got that far."""

    base: str = ""
    """The branch that the task merges into."""
    name: str = field(default="", metadata={COLUMN: "branch"})
    worktree: str = ""
    fork: str = ""
    """The commit of `base` that the work starts from."""
    head: str = ""
    """The commit that Forge's next one goes on, and that Warden reviews."""
    reviewed: str = ""
    """The commit of Warden's latest verdict."""
    conflicts: tuple[str, ...] = ()
    """The files in which Forge has conflicts to resolve."""
    draft: str = ""
    """A merge of the base that holds the markers of `conflicts`. The next commit replaces it."""
    pull_request: str = ""
    pushed: str = ""
    """The commit that was last pushed."""
    stack: tuple[tuple[int, str], ...] = ()
    """The id and head of each unmerged task that `fork` was made from."""


@dataclass(frozen=True)
class LiveStatus:
    """What is true of a task only while this host runs. It is not stored."""

    queued: bool = False
    asking: bool = False
    """Whether it waits for the user's answer on a card."""
    doing: str = ""
    """What Sweepspace itself is doing between two steps."""
    conflicts: tuple[str, ...] = ()
    """The files in which a merge would now conflict."""


@dataclass(frozen=True)
class Task:
    id: int
    title: str
    body: str
    state: State = State.TODO
    paused_in: State | None = None
    note: str = ""
    """Tells the user why the task is in its state, and what to do next."""
    plan: str = ""
    rounds: int = 0
    """How many reviews have asked for changes since the user last sent the task back."""
    position: int = 0
    """Its place in a column, and in the queue."""
    archived: bool = False
    taken_over: bool = False
    """Whether the user has ever taken it over."""
    agent: str = ""
    """The name of the agent in a pane that does it, in place of Scout and Forge."""
    message: str = ""
    """The message that the agent or the user has given for the next commit."""
    planning: Planning = Planning.SCOUT
    hold: Hold = Hold.NONE
    setup: str | None = None
    """What the roles are told about the worktree. None until that is prepared."""
    failures: str = field(default="", metadata={COLUMN: "setback"})
    """What Forge has to fix before its next commit: failed checks, or a log from Actions."""
    checks: str = ""
    """The checks' latest report. Its first line is a summary."""
    flags: tuple[str, ...] = ()
    """Risks that code found in the branch's head."""
    evidence: Evidence = field(default_factory=Evidence)
    after: tuple[int, ...] = field(default=(), metadata={COLUMN: "after_tasks"})
    """The tasks whose branches it starts from, and which merge before it."""
    night: int = 0
    """The unattended hand-over that it was last part of, if any."""
    unattended: bool = False
    refused_between_steps: tuple[Refusal, ...] = field(default=(), metadata={COLUMN: "refused"})
    branch: TaskBranch = TaskBranch()
    live: LiveStatus = LiveStatus()
    steps: tuple[TaskStep, ...] = ()
    whispers: tuple[Whisper, ...] = ()

    @property
    def at_work(self) -> Role | None:
        return AT_WORK.get(self.state)

    @property
    def remark(self) -> str:
        """For a list: the evidence if it is ready, and its note."""
        shown = self.state is State.READY and self.evidence.commit
        return f"{self.evidence.summary} {self.note}".rstrip() if shown else self.note

    @property
    def built(self) -> bool:
        """Whether Forge has finished, with a change to show."""
        changed = self.keeps_edits or self.branch.head != self.branch.fork
        return changed and State.BUILDING not in (self.state, self.paused_in)

    @property
    def keeps_edits(self) -> bool:
        """Whether the worktree's uncommitted edits count as the task's finished work."""
        return bool(self.agent) or self.hold in (Hold.CHECKS, Hold.PANE)

    @property
    def review(self) -> Review | None:
        """The latest review."""
        return next((step.review for step in reversed(self.steps) if step.review), None)

    @property
    def open_review(self) -> Review | None:
        """The latest review, if it is of the head and did not pass."""
        review = self.review if self.branch.reviewed == self.branch.head else None
        return review if review and review.verdict != "pass" else None

    @property
    def waiting_whispers(self) -> list[Whisper]:
        return [whisper for whisper in self.whispers if whisper.step_id is None]

    @property
    def refusals(self) -> list[Refusal]:
        """Each thing that was refused, once."""
        in_steps = (each for step in self.steps for each in step.run.refused)
        return list({it.what: it for it in (*self.refused_between_steps, *in_steps)}.values())

    @property
    def denied(self) -> tuple[str, ...]:
        return tuple(each.what for each in self.refusals)

    @property
    def report(self) -> str:
        """Forge's last message, without the commit message at its end."""
        replies = (it.run.reply for it in reversed(self.steps) if it.role is Role.FORGE)
        reply = next(filter(None, replies), "")
        return re.sub(r"(?is)<commit>.*?</commit>", "", reply).strip() or reply

    @property
    def tokens(self) -> int:
        return sum(step.run.tokens for step in self.steps)

    @property
    def cost(self) -> float:
        return sum(step.run.cost for step in self.steps)

    def matches(self, words: str) -> bool:
        text = f"#{self.id} {self.title} {self.body} {self.state} {self.branch.name}".casefold()
        return all(word in text for word in words.casefold().split())

    def last_step(self, role: Role) -> TaskStep | None:
        return next((step for step in reversed(self.steps) if step.role is role), None)


@dataclass(frozen=True)
class TaskChanged(Event):
    """A task was added, changed or deleted."""

    task_id: int
