"""The reasons for which an action asks, and the record of what one action would do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from operator import attrgetter
from typing import Literal

from sweepspace_tui.core.actions import Allowance

Span = tuple[int, int]
UNKNOWN = "\0"
"""Stands in a word for text that is only known when the command runs."""


class Unreadable(Exception):
    """Its message completes "It cannot be judged, because ..."."""


class Concern(Enum):
    """A reason to ask: the rule's name, whether it is a safety ask, and whether it changes data.

    Where an action has several, the card is named after the first in this order.
    """

    PASSWORD = ("Passwords", True, False)
    PAYMENT = ("Payments", True, True)
    SECRET = ("Secret files", True, False)
    SETTINGS = ("Changing rules, hooks or agent settings", True, True)
    WIPE = ("Wiping data", True, True)
    PUSH = ("Pushing", True, True)
    UPLOAD = ("Sending or uploading", True, True)
    DISCARD = ("Discarding git work", True, True)
    DELETE = ("Deleting folders", True, True)
    SITE_DELETE = ("Deleting on a site", True, True)
    # It could be any of the above, so it cannot be turned off either.
    UNREADABLE = ("Commands that cannot be read", True, False)
    SUBMIT = ("Sending a form", False, True)
    MCP = ("MCP tools that change something", False, True)
    STUFFED = ("Web addresses stuffed with data", False, False)
    MACHINE = ("Changing this computer", False, True)
    UNCONFINED = ("Reaching past the confinement", False, True)
    OUTSIDE = ("Files outside the project", False, False)

    # Enum's own hash is written in Python, and shows in a judgement's time.
    __hash__ = object.__hash__

    def __init__(self, title: str, safety: bool, changes: bool) -> None:
        self.rank = len(type(self).__members__)
        self.title = title
        self.safety = safety
        self.changes = changes


class Reach(Enum):
    """How far the harm of a deletion, a discard or an unreadable command can go."""

    ANYWHERE = auto()
    """Past the confinement too, or into what a worktree shares with the user's checkout."""
    CONFINEMENT = auto()
    """As far as the confinement lets it. The line does not show where."""
    FOLDER = auto()
    """The files of the run's folder, unless another finding says otherwise."""
    TEMP = auto()
    """The run's own temporary files."""
    READING = auto()
    """It only reads a file, but the line does not show which."""


Access = Literal["list", "read", "use", "write"]
"""To list is to see names, not content. To use is to hand a word, which may not even be a path,
to a program that may read or change it."""


@dataclass(slots=True)
class Word:
    """One argument as the program would get it."""

    text: str
    span: Span
    glob: bool = False
    more: tuple["Word", ...] = ()
    """The rest of a PowerShell array: `a, b`."""


TEXT = attrgetter("text")


@dataclass(slots=True)
class Finding:
    concern: Concern
    reason: str
    span: Span
    allowance: Allowance | None = None
    path: str = ""
    write: bool = False
    host: str = ""
    variable: str = ""
    opens: str = ""
    """The flag of `Needs` that it sets."""
    words: Sequence[Word] = ()
    """The simple command that it belongs to."""
    wish: str = ""
    """Completes "Forge wants to ...", where it can say more than its concern does."""
    cause: str = ""
    """Why that asks, where its concern's usual words would be wrong."""
    reach: Reach = Reach.ANYWHERE


class Effects:
    """All that an action would touch."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.commands: list[tuple[Sequence[Word], Span]] = []
        self.paths: list[tuple[str, Span]] = []
        self.addresses: list[tuple[str, Span]] = []
        self.writes: list[Span] = []
        """Where it plainly changes a file of the project."""
        self.removals: list[str] = []
        """The real paths that it deletes by name."""
        self.signs_in = False
        """It fetches from a service that may want the user's sign-in."""
        self.runs_more = False
        """It runs code that nothing above describes, and that would share whatever is opened."""

    def mark(self) -> tuple[int, ...]:
        lists = self.findings, self.commands, self.paths, self.addresses, self.writes
        return tuple([len(each) for each in lists])

    def move(self, mark: tuple[int, ...], outer: str, script: str, span: Span) -> None:
        """Shifts the spans found since `mark` from `script` to its place at `span` of `outer`."""
        at = outer.find(script, span[0], span[1])
        # A here-document follows its command.
        at = outer.find(script, span[0]) if at < 0 and "\n" in script else at

        def moved(inner: Span) -> Span:
            return (inner[0] + at, inner[1] + at) if at >= 0 and inner[1] <= len(script) else span

        findings, commands, paths, addresses, writes = mark
        for finding in self.findings[findings:]:
            finding.span = moved(finding.span)
        self.commands[commands:] = [(each, moved(at)) for each, at in self.commands[commands:]]
        for found, first in ((self.paths, paths), (self.addresses, addresses)):
            if len(found) > first:
                found[first:] = [(each, moved(at)) for each, at in found[first:]]
        self.writes[writes:] = map(moved, self.writes[writes:])


def quoted(text: str, limit: int = 80) -> str:
    """Returns the text in backticks, shortened to fit a sentence."""
    if len(text) <= limit and text.isprintable():
        return f"`{text}`"
    text = " ".join(text[: limit * 4].replace(UNKNOWN, "…").split())
    return f"`{text}`" if len(text) <= limit else f"`{text[: limit // 2]}…{text[-limit // 2 :]}`"


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return tuple(joined)
