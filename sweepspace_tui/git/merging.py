"""Merges a branch into its base. The result is worked out before any file is touched."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import changelogs
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.fast_forward import FastForward
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.repository import HEADS, Repository


class Method(StrEnum):
    MERGE = "merge"
    SQUASH = "squash"
    REBASE = "rebase"


class Conflict(UserError):
    def __init__(self, base: str, branch: str, files: list[str]) -> None:
        self.summary = f"{branch} conflicts with {base} in {listing(files)}."
        super().__init__(
            f"{self.summary} Nothing was changed. To resolve it yourself, run `git merge {branch}` "
            f"on {base}."
        )
        self.files = files


@dataclass(frozen=True)
class Merged:
    commit: str
    checkout: Path | None
    """The folder whose files changed. None if the base is checked out nowhere."""


async def merge(
    repository: Repository,
    base: str,
    tip: str,
    branch: str,
    trusted_programs: Mapping[str, str],
    method: Method = Method.MERGE,
    message: str = "",
    *,
    since: str = "",
    approve: Callable[[str, str], Awaitable[None]] | None = None,
) -> Merged:
    """Merge the commit `tip` of `branch`. Raises `UserError`, with nothing changed.

    `message` is for a squash or a merge commit. `branch` itself never moves. With `since`, only
    what changed after that commit is merged. `approve` is given the base's old and new commit
    before anything moves, and may raise. If the base moves meanwhile, the merge starts again.
    """
    old = await repository.tip(base)
    if not old:
        raise UserError(
            f"The branch {base} no longer exists. Create it again, or run `git merge {branch}` "
            "on the branch that should have the work."
        )
    folder = await checkout_of(repository, base)
    if await repository.contains(old, tip):
        return Merged(old, folder)
    await _require_idle(repository, base, folder)

    git = await repository.restricted(trusted_programs)
    tree, conflicts = await merge_trees(git, old, tip, since)
    if conflicts:
        raise Conflict(base, branch, conflicts)
    if method is not Method.MERGE and tree == await repository.tree(old):
        return Merged(old, folder)
    signer = git if await repository.wants_signing() else None
    if method is Method.SQUASH:
        message = message or f"Squash branch '{branch}'"
        new = await repository.write_commit(tree, [old], message, signer)
    elif method is Method.REBASE:
        new = await _rebase(repository, git, old, since or old, tip, branch, signer)
    elif not (signer or since) and await repository.contains(tip, old):
        new = tip
    else:
        message = f"{message}\n\nMerge branch '{branch}'"
        new = await repository.write_commit(tree, [old, tip], message, signer)

    move = FastForward(str(folder), base, old, new, dict(trusted_programs))
    if approve:
        if folder:
            await move.require_clear()
        await approve(old, new)
        if (old, folder) != (await repository.tip(base), await checkout_of(repository, base)):
            again = (repository, base, tip, branch, trusted_programs, method, message)
            return await merge(*again, since=since, approve=approve)
        await _require_idle(repository, base, folder)
    if folder:
        await move.run(repository.root)
    else:
        await git.run("update-ref", "-m", f"merge {branch}", HEADS + base, new, old)
    return Merged(new, folder)


async def checkout_of(repository: Repository, branch: str) -> Path | None:
    return next((it.folder for it in await repository.checkouts() if it.branch == branch), None)


async def merge_trees(git: Git, ours: str, theirs: str, since: str = "") -> tuple[str, list[str]]:
    """Merges in memory. Returns the tree, with conflict markers, and the files that conflict."""
    if since:
        # Git 2.39 cannot be told the merge base, so `ours` gets that for its parent.
        ours = await Repository(git.folder).write_commit(f"{ours}^{{tree}}", [since], "-")
    tree, conflicts = await _merge_tree(git, ours, theirs)
    if logs := list(filter(changelogs.NAME.search, conflicts)):
        diff3, _ = await _merge_tree(
            git.with_settings({"merge.conflictStyle": "diff3"}), ours, theirs
        )
        tree, settled = await changelogs.settle(git, tree, diff3, logs)
        conflicts = [path for path in conflicts if path not in settled]
    return tree, conflicts


async def _merge_tree(git: Git, ours: str, theirs: str) -> tuple[str, list[str]]:
    done = await git.run(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs, ok=(0, 1)
    )
    tree, *conflicts = os.fsdecode(done.stdout).rstrip("\0").split("\0")
    # A clash over a renamed folder names no file.
    return tree, conflicts or ["."] * done.code


async def can_rebase(repository: Repository, base: str, branch: str) -> bool:
    """Returns False if the branch has a merge commit, as after a resolved conflict."""
    span = (HEADS + branch, "--not", HEADS + base, "--")
    return not await repository.git.text("rev-list", "--ignore-missing", "--merges", "-1", *span)


async def _rebase(
    repository: Repository,
    git: Git,
    onto: str,
    since: str,
    tip: str,
    branch: str,
    signer: Git | None,
) -> str:
    """Rebases `since..tip` onto `onto` without a checkout, and returns the new tip."""
    no_rebase = UserError(
        f"The commits of {branch} do not apply one by one, though the whole does. Nothing was "
        "changed. Merge or squash it instead."
    )
    history = await git.text(
        "rev-list", "--reverse", "--topo-order", "--parents", f"{since}..{tip}"
    )
    for commit, *parents in map(str.split, history.splitlines()):
        if len(parents) != 1:
            raise no_rebase
        if parents == [onto] and not signer:
            onto = commit
            continue
        before = await repository.tree(onto)
        tree, conflicts = await merge_trees(git, onto, commit, parents[0])
        if conflicts:
            raise no_rebase
        if tree != before:
            shown = await git.text(
                "log", "-1", "--no-show-signature", "--encoding=UTF-8",
                "--format=%an%x00%ae%x00%aI%x00%B", commit,
            )  # fmt: skip
            name, email, date, message = shown.split("\0", 3)
            author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
            onto = await repository.write_commit(tree, [onto], message, signer, **author)
    return onto


async def _require_idle(repository: Repository, base: str, folder: Path | None) -> None:
    if await repository.is_being_rewritten(base):
        raise UserError(
            f"A rebase or bisect of {base} is in progress. Finish or abort it, then merge again."
        )
    if not folder:
        return
    checkout = Repository(folder)
    if not await asyncio.to_thread(os.path.lexists, checkout.root / ".git"):
        raise UserError(
            f"{base} is checked out in {checkout.root}, which cannot be reached. Restore that "
            "folder or run `git worktree prune`, then merge again."
        )
    if (facts := await checkout.facts()).operation:
        raise UserError(
            f"A {facts.operation} is in progress in {checkout.root}. Finish it or run "
            f"`git {facts.operation} --abort`, then merge again."
        )
