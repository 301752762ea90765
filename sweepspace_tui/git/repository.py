"""Reads the state of the project's repository, and writes commits to it."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.errors import ProjectGone, UserError
from sweepspace_tui.git import programs
from sweepspace_tui.git.command import Git, GitError

HEADS = "refs/heads/"
SIGNING_SECONDS = 120

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_BRANCH_NOTES = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


@dataclass(frozen=True)
class RepositoryState:
    is_repository: bool
    branch: str | None = None
    """None on a detached HEAD."""
    commit: str | None = None
    """None before the first commit."""
    operation: str | None = None
    """What git is in the middle of, such as "rebase"."""


@dataclass(frozen=True)
class ListedWorktree:
    folder: Path
    branch: str | None


class Repository:
    """The user's checkout, which may be a linked worktree, or not in git at all."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = Git(root)

    async def facts(self) -> RepositoryState:
        if not await asyncio.to_thread(os.path.lexists, self.root / ".git"):
            if not await asyncio.to_thread(self.root.is_dir):
                raise ProjectGone(self.root)
            return RepositoryState(is_repository=False)
        git_dir = await self.git_dir()
        head = await self.git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1))
        present = await asyncio.to_thread(os.listdir, git_dir)
        return RepositoryState(
            is_repository=True,
            branch=head.removeprefix(HEADS) or None,
            commit=await self.resolve("HEAD"),
            operation=next((name for file, name in _OPERATIONS.items() if file in present), None),
        )

    async def git_dir(self) -> Path:
        return Path(await self.git.text("rev-parse", "--absolute-git-dir"))

    async def restricted(self, trusted: Mapping[str, str]) -> Git:
        """A git that runs only the `trusted` programs."""
        return await programs.restricted(self.git, trusted, self.root)

    async def resolve(self, revision: str) -> str | None:
        found = await self.git.text(
            "rev-parse", "-q", "--verify", "--end-of-options", revision, ok=(0, 1)
        )
        return found or None

    async def tip(self, branch: str) -> str | None:
        return await self.resolve(HEADS + branch)

    async def tips(self) -> dict[str, str]:
        """Returns each branch's commit, by the branch's name."""
        listed = await self.git.text(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname)", HEADS
        )
        return {
            line.partition(" ")[0]: line.partition(" ")[2] for line in listed.split("\n") if line
        }

    async def branches(self) -> list[str]:
        return list(await self.tips())

    async def contains(self, descendant: str, commit: str) -> bool:
        return await self.git.succeeds("merge-base", "--is-ancestor", commit, descendant)

    async def fork_point(self, one: str, other: str) -> str | None:
        return await self.git.text("merge-base", one, other, ok=(0, 1)) or None

    async def uncommitted(self) -> list[str]:
        """Modified, staged and untracked paths. An untracked folder is one entry."""
        entries = await self.git.fields(
            "status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignore-submodules=dirty"
        )
        return [entry[3:] for entry in entries]

    async def checkouts(self) -> list[ListedWorktree]:
        found: list[ListedWorktree] = []
        for line in await self.git.fields("worktree", "list", "--porcelain", "-z"):
            name, _, value = line.partition(" ")
            if name == "worktree":
                found.append(ListedWorktree(Path(value), None))
            elif name == "branch":
                found[-1] = ListedWorktree(found[-1].folder, value.removeprefix(HEADS))
        # For a submodule, git lists its folder under .git/modules in place of the checkout.
        git_dir = await self.git_dir()
        return [
            ListedWorktree(self.root, it.branch) if it.folder == git_dir else it for it in found
        ]

    async def common_dir(self) -> Path:
        return Path(await self.git.text("rev-parse", "--path-format=absolute", "--git-common-dir"))

    async def is_being_rewritten(self, branch: str) -> bool:
        """Whether a rebase or bisect of `branch` is in progress in any worktree."""
        common = await self.common_dir()

        def search() -> bool:
            folders = (common, *common.glob("worktrees/*"))
            notes = (folder / note for folder in folders for note in _BRANCH_NOTES)
            names = (os.fsdecode(note.read_bytes()).strip() for note in notes if note.is_file())
            return any(name.removeprefix(HEADS) == branch for name in names)

        return await asyncio.to_thread(search)

    async def tree(self, commit: str) -> str:
        return await self.git.text("rev-parse", f"{commit}^{{tree}}")

    async def wants_signing(self) -> bool:
        return await self.git.text("config", "--bool", "commit.gpgSign", ok=(0, 1)) == "true"

    async def write_commit(
        self,
        tree: str,
        parents: list[str],
        message: str,
        signer: Git | None = None,
        /,
        **variables: str,
    ) -> str:
        """Writes a commit as the user, or as Sweepspace if git has no identity. Moves no branch.

        It is signed if there is a `signer`: a git that is held to the user's own programs.
        """
        git = (signer or self.git).with_variables(**variables)
        for key, ours in (("user.name", "Sweepspace"), ("user.email", "sweepspace@localhost")):
            if not await self.git.text("config", key, ok=(0, 1)):
                git = git.with_settings({key: ours})
        writing = git.with_settings({"i18n.commitEncoding": "UTF-8"}).text(
            "commit-tree",
            "--gpg-sign" if signer else "--no-gpg-sign",
            *(word for parent in parents for word in ("-p", parent)),
            tree,
            stdin=message.replace("\0", "").encode(errors="replace").strip() + b"\n",
        )
        if not signer:
            return await writing
        try:
            return await asyncio.wait_for(writing, SIGNING_SECONDS)
        except (GitError, TimeoutError) as error:
            raise UserError(
                "`commit.gpgSign` is on, and the commit could not be signed. Nothing was changed. "
                "Sweepspace cannot ask for a passphrase: unlock your key in its agent, and try "
                f"again.\n{error}".strip()
            ) from error
