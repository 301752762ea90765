"""What is known about a checkpoint, and how an undo went."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from sweepspace_tui.core.text import count
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.plugins.undo.snapshots import VersionChange

NOT_COVERED = "Not covered: commits, and anything outside the project."
LATE = "Sweepspace closed during this turn, so the list runs up to its next start."
PARTIAL = (
    "This turn is recorded only in part: its checkpoint was not ready in time, so undo may miss "
    "what its commands changed."
)

TurnKey = int | str
"""A run's id, or the key of an agent's pane. Zero for what the user did in Changes."""

ChangeAuthor = Literal["own", "mixed", "other"]
"""Whether a change came from the turn's own calls, partly from them, or not from them."""


class UndoConflict(StrEnum):
    """The reasons for a clash that overwriting settles. Each completes "<path>: ..."."""

    DELETED = "it has been deleted or moved since"
    MADE_ANEW = "it has been made anew since"
    EDITED = "this would delete it, and it has been edited since"
    NO_FILE = "it is or was a link or a folder, and has been changed since"
    TOO_LARGE = "it has been changed since, and is too large to merge"
    SAME_LINES = "another edit touches the same lines"
    REPOSITORY = "this repository has been used since"


@dataclass(frozen=True)
class Checkpoint:
    id: int
    run_id: int
    who: str
    title: str
    at: float
    undoes: int | None
    files: int
    late: bool
    tree_before: str
    tree_after: str
    """The names of its two snapshots."""
    pane: str
    folder: str
    """The worktree that it was in. Empty for the checkout."""
    ended: float
    partial: bool

    @property
    def key(self) -> TurnKey:
        return self.pane or self.run_id


@dataclass(frozen=True)
class ChangedFile:
    path: str
    """Ends in a slash if the row stands for all the changes in a folder."""
    changes: Sequence[VersionChange]
    author: ChangeAuthor

    @property
    def status(self) -> str:
        if not any(change.old for change in self.changes):
            return "added"
        return "modified" if any(change.new for change in self.changes) else "deleted"

    @property
    def ticked(self) -> bool:
        """Whether it is chosen at first. The rest may be the user's work, or another agent's."""
        return self.author != "other"


@dataclass(frozen=True)
class TurnReview:
    checkpoint: Checkpoint
    files: list[ChangedFile]
    unrestorable: list[str]
    """The changed files whose earlier content is not held."""
    by_command: Collection[str] = ()
    """The files that are taken to be changed by the turn's commands."""
    unsure: Collection[str] = ()
    """Those that changed during one of its commands, which may not have changed them."""
    others: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By file: the other agents that changed it during the turn."""

    def origin(self, file: ChangedFile) -> str:
        who = "the undo" if self.checkpoint.undoes else self.checkpoint.who
        if file.author != "other":
            who = f"a command of {who}" if file.path in self.by_command else who
            return f"by {who}" if file.author == "own" else f"by {who}; other changes stay"
        if names := self.others.get(file.path):
            return f"by {' and '.join(names)}"
        if file.path in self.unsure:
            return f"maybe by {who}, or by you or another agent"
        return "by a command, you or another agent"

    def warnings(self, restored: Collection[str], whole: Collection[str]) -> list[str]:
        """Names the restored files whose changes may not all have been the turn's own."""
        by_origin: dict[str, list[str]] = {}
        for file in self.files:
            if file.path in restored and not file.ticked:
                by_origin.setdefault(self.origin(file), []).append(file.path)
            elif file.path in restored and file.path in whole and file.author == "mixed":
                by_origin.setdefault("that may be yours or another agent's", []).append(file.path)
        said = [f"That took back changes {by}: {listing(it, 5)}." for by, it in by_origin.items()]
        said += [PARTIAL] if self.checkpoint.partial else []
        if inferred := [path for path in restored if path in self.by_command]:
            said.append(f"Changed during its commands, so taken as theirs: {listing(inferred, 5)}.")
        return said

    @property
    def caveats(self) -> list[str]:
        lost = (
            self.unrestorable and f"Changed, but not restorable: {listing(self.unrestorable, 5)}."
        )
        gaps = self.checkpoint.partial and PARTIAL, self.checkpoint.late and LATE
        return [each for each in (*gaps, lost, NOT_COVERED) if each]


@dataclass
class RestoreResult:
    restored: list[str] = field(default_factory=list)
    clashes: dict[str, str] = field(default_factory=dict)
    """The files that were left as they are, and why."""
    checkpoint: int | None = None
    """The checkpoint that takes this undo back."""
    warnings: list[str] = field(default_factory=list)

    @property
    def conflicts(self) -> list[str]:
        """Those of the clashes that overwriting would restore."""
        return [path for path, why in self.clashes.items() if isinstance(why, UndoConflict)]

    @property
    def summary(self) -> str:
        if self.restored:
            done = f"Restored {count(len(self.restored), 'file')}: {listing(self.restored, 5)}."
            return " ".join([done, *self.warnings])
        return "Nothing was restored." if self.clashes else "These changes are already undone."

    @property
    def clash_lines(self) -> str:
        return "\n".join(f"{plain_path(path)}: {why}." for path, why in self.clashes.items())
