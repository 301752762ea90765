"""Where a task's work starts from."""

from dataclasses import dataclass

from sweepspace_tui.checks.config import FILE_NAME, SweepConfig
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count, visible
from sweepspace_tui.git.first_commit import NeedsFirstCommit
from sweepspace_tui.git.repository import Repository


@dataclass(frozen=True)
class Start:
    base: str
    commit: str
    note: str


async def starting_point(repository: Repository, config: SweepConfig) -> Start:
    facts = await repository.facts()
    if not facts.commit:
        raise NeedsFirstCommit(facts.is_repository, "the crew", "The task is kept.")
    named = config.branch_among(await repository.branches())
    if named and named != facts.branch:
        if commit := await repository.tip(named):
            return Start(named, commit, f"The crew starts from {named}, as {FILE_NAME} says.")
        raise UserError(
            visible(
                f"{FILE_NAME} has `branch: {named}`, and there is no such local branch. Run "
                f"`git switch {named}` once if the remote has it, or change that line."
            )
        )
    if facts.branch:
        note = ""
        if dirty := await repository.uncommitted():
            note = (
                f"The crew starts from the last commit on {facts.branch}, so it does not see your "
                f"{count(len(dirty), 'uncommitted change')}."
            )
        return Start(facts.branch, facts.commit, note)
    if facts.operation:
        raise UserError(
            f"A {facts.operation} is in progress, so there is no branch to start from. "
            "Finish or abort it, then hand the task over again."
        )
    raise UserError(
        "HEAD is detached, so there is no branch to merge into later. Run `git switch NAME`, "
        "or `git switch -c NAME` for a new branch, then hand the task over again."
    )
