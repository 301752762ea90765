"""A worktree: its commits, merges and rebases. Git runs no program that a bot configured."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum, auto
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import disposable, merging, programs, staging, submodules
from sweepspace_tui.git.build_output import BuildOutput
from sweepspace_tui.git.command import Git, GitError, as_input
from sweepspace_tui.git.listing import plain_path
from sweepspace_tui.git.repository import HEADS, Repository

_SEARCHED_BYTES = 4 * 1024 * 1024


class Omission(IntEnum):
    """Why a new or changed path is left out of a commit. The most serious comes first."""

    SUBMODULE = auto()
    CHANGED_SECRET = auto()
    NEW_SECRET = auto()
    REPOSITORY = auto()
    IGNORED = auto()
    OUTPUT = auto()


@dataclass(frozen=True)
class WorktreeSnapshot:
    tree: str
    omissions: Mapping[str, Omission]

    @property
    def left_out(self) -> list[str]:
        return sorted(self.omissions, key=lambda path: (self.omissions[path], path))


@dataclass(frozen=True)
class Committed:
    commit: str
    left_out: list[str]
    strayed_to: str | None
    """Where the bot had moved HEAD, if off its own branch."""


@dataclass(frozen=True)
class Worktree:
    repository: Repository
    folder: Path
    branch: str
    git_dir: Path
    trusted_programs: Mapping[str, str]
    created_ns: int
    base: str | None = None
    """The branch that the user was on when it was made."""
    borrowed: bool = False
    """Its branch was there before it, and is never deleted with it."""

    @property
    def name(self) -> str:
        """What `Worktrees.open` takes."""
        return self.folder.name

    @property
    def provided_list(self) -> Path:
        """The file that lists what Sweepspace itself put into the folder."""
        return self.folder.with_name(f"{self.name}.provided")

    @asynccontextmanager
    async def providing(self) -> AsyncIterator[None]:
        """Records the files that the block writes, so that they are not taken for work."""
        before = await asyncio.to_thread(disposable.stamps, self.folder)
        try:
            yield
        finally:
            after = await asyncio.to_thread(disposable.stamps, self.folder)
            new = {path: stamp for path, stamp in after.items() if path not in before}
            await asyncio.to_thread(disposable.record, self.provided_list, new)

    @asynccontextmanager
    async def building(
        self, outputs: Collection[str], edited: Collection[Path]
    ) -> AsyncIterator[None]:
        """Like `providing`, for a build that runs while a bot works.

        Only what is written in `outputs` counts, apart from the files that the bot `edited`.
        """
        before = await asyncio.to_thread(disposable.stamps_at, self.folder, outputs)
        yield
        after = await asyncio.to_thread(disposable.stamps_at, self.folder, outputs)
        top = await asyncio.to_thread(self.folder.resolve)
        theirs = {it.relative_to(top).as_posix() for it in edited if it.is_relative_to(top)}
        made = {it: at for it, at in after.items() if before.get(it) != at and it not in theirs}
        await asyncio.to_thread(disposable.record, self.provided_list, made)

    async def git(self) -> Git:
        """Returns a git for this folder that ignores its `.git` file and untrusted programs."""
        git = Git(self.folder).with_variables(
            GIT_DIR=str(self.git_dir),
            GIT_COMMON_DIR=str(self.git_dir.parent.parent),
            GIT_WORK_TREE=str(self.folder),
        )
        return await programs.restricted(git, self.trusted_programs, self.repository.root)

    async def snapshot(self, parent: str) -> WorktreeSnapshot:
        """Returns the tree that `commit` would record. Changes neither the index nor the branch."""
        async with self._own_index() as (git, _):
            return await self._stage(git, parent)

    async def commit(self, parent: str, message: str, *, amend: bool = False) -> Committed:
        """Make the branch `parent` plus one commit of the folder, if the folder differs.

        Only the files count. Commits that the bot made are folded in, so that what they should
        not have held stays out of history, and a bot that switched branch is put back.
        With `amend`, the commit takes the place of `parent`.
        """
        async with self._own_index() as (git, index):
            snapshot = await self._stage(git, parent)
            commit = await self._write_commit(snapshot.tree, parent, message, amend)
            return Committed(commit, snapshot.left_out, await self._point_at(commit, git, index))

    async def prepare_commit(self, parent: str, message: str, *, amend: bool = False) -> str:
        """Returns the commit that `commit` would make, and changes nothing. See `accept`."""
        return await self._write_commit((await self.snapshot(parent)).tree, parent, message, amend)

    async def accept(self, commit: str, *, amend: bool = False) -> bool:
        """Moves the branch to a prepared commit, unless the branch has moved meanwhile."""
        tip = await self.repository.tip(self.branch)
        if not tip or commit == tip:
            return False
        if await self._parents(commit) != (await self._parents(tip) if amend else [tip]):
            return False
        await self.rewind(commit)
        return True

    async def _write_commit(self, tree: str, parent: str, message: str, amend: bool) -> str:
        if not amend and tree == await self.repository.tree(parent):
            return parent
        parents = await self._parents(parent) if amend else [parent]
        return await self.repository.write_commit(tree, parents, message)

    async def _parents(self, commit: str) -> list[str]:
        return (await self.repository.git.text("rev-parse", f"{commit}^@")).split()

    async def rewind(self, commit: str) -> None:
        """Undo the bot's own commits, and keep their files as edits. New files stay staged."""
        async with self._own_index() as (git, index):
            added = await self._reset_index(git, commit)
            await git.stage_entries(*added.values())
            await self._point_at(commit, git, index)

    async def merge_in(self, parent: str, other: str, message: str) -> tuple[str, list[str]]:
        """Merge `other` into the folder, and commit that, markers and all, to be amended.

        Returns the commit and the files that conflict. Edits in the folder go into it.
        """
        repository = self.repository
        async with self._own_index() as (git, index):
            ours = (await self._stage(git, parent)).tree
            side = parent
            if ours != await repository.tree(parent):
                side = await repository.write_commit(ours, [parent], message)
            outside = await repository.restricted(self.trusted_programs)
            tree, conflicts = await merging.merge_trees(outside, side, other)
            commit = await repository.write_commit(tree, [parent, other], message)
            await git.run("update-index", "-q", "--refresh", "--ignore-submodules", ok=(0, 1))
            await git.run("read-tree", "-m", "-u", ours, tree)
            await self._point_at(commit, git, index)
        return commit, conflicts

    async def rebase(self, head: str, fork: str, onto: str, message: str) -> tuple[str, list[str]]:
        """Puts the change from `fork` to `head` on `onto`, as one commit. Edits stay uncommitted.

        Returns the commit and the files that conflict. If any do, the commit holds their markers
        and the edits, and is to be amended.
        """
        repository = self.repository
        outside = await repository.restricted(self.trusted_programs)
        # Git 2.39 cannot be told the merge base, so `onto` gets `fork` for its parent.
        target = await repository.write_commit(await repository.tree(onto), [fork], "-")
        async with self._own_index() as (git, index):
            ours = (await self._stage(git, head)).tree
            files, conflicts = await merging.merge_trees(outside, ours, target, fork)
            tree, stale_conflicts = await merging.merge_trees(outside, head, target, fork)
            if conflicts or stale_conflicts:
                tree = files
            commit = onto
            if tree != await repository.tree(onto):
                commit = await repository.write_commit(tree, [onto], message)
            await git.run("update-index", "-q", "--refresh", "--ignore-submodules", ok=(0, 1))
            await git.run("read-tree", "-m", "-u", ours, files)
            await self._point_at(commit, git, index)
        return commit, conflicts

    async def with_markers(self, parent: str, paths: Sequence[str]) -> list[str]:
        """Those of `paths` that still hold a conflict's markers."""
        if not paths:
            return []
        tree = (await self.snapshot(parent)).tree
        found = await self.repository.git.fields(
            "grep", "-lzE", "--no-color", r"^(<{7}|>{7}) [0-9a-f]{40}", tree, ok=(0, 1)
        )
        return [path for entry in found if (path := entry.removeprefix(f"{tree}:")) in paths]

    async def unsaved(self) -> list[str]:
        """Lists the uncommitted work, apart from ignored files and build output."""
        git = await self.git()
        parent = await self.repository.tip(self.branch) or await git.text("rev-parse", "HEAD")
        snapshot = await self.snapshot(parent)
        changed = await git.fields("diff-tree", "-r", "-z", "--name-only", parent, snapshot.tree)
        return changed + [
            path for path, why in snapshot.omissions.items() if why < Omission.IGNORED
        ]

    async def unchanged(self) -> set[str]:
        """The files that are as the branch has them, or as HEAD does if the branch is gone."""
        async with self._own_index() as (git, _):
            await self._reset_index(git, await self.repository.tip(self.branch) or "HEAD")
            return set(await git.fields("ls-files", "-z")) - set(await staging.changed_files(git))

    async def private_commits(self) -> list[str]:
        """The commits that HEAD, its reflog and this worktree's own refs name.

        Staged content that the folder no longer has is committed for this list.
        """
        git = self.repository.git.with_variables(
            GIT_DIR=str(self.git_dir), GIT_COMMON_DIR=str(self.git_dir.parent.parent)
        )
        own = ("HEAD", "--glob=refs/worktree", "--glob=refs/bisect")
        found = await git.text("rev-list", "--ignore-missing", "--no-walk", *own, "--")
        logged = await git.text("rev-list", "--ignore-missing", "--walk-reflogs", "HEAD", "--")
        commits = [*found.split(), *logged.split()]
        with suppress(GitError):
            async with self._own_index() as (git, _):
                staged = await git.fields(
                    "diff-index", "--cached", "--name-only", "-z", "HEAD", "--"
                )
                if staged and not set(staged).isdisjoint(await staging.changed_files(git)):
                    tree, head = await git.text("write-tree"), await git.text("rev-parse", "HEAD")
                    commits.append(await self.repository.write_commit(tree, [head], "Staged files"))
        return commits

    async def omitted_work(
        self, fork: str, parent: str, written: Collection[str], named: Collection[str] = ()
    ) -> dict[str, Omission]:
        """What a commit on `parent` would leave out, though it looks like work since `fork`.

        `written` are paths known to have been written with an edit tool, and so never output.
        `named` are those that a command wrote by name.
        """
        snapshot = await self.snapshot(parent)
        found = {path: why for path, why in snapshot.omissions.items() if why < Omission.IGNORED}
        folders = tuple(path for path in found if path.endswith("/"))
        ignored = await self._ignored_source(fork, snapshot.tree, written, named)
        return found | {path: Omission.IGNORED for path in ignored if not path.startswith(folders)}

    async def _ignored_source(
        self, fork: str, tree: str, written: Collection[str], named: Collection[str]
    ) -> list[str]:
        async with self._own_index() as (git, _):
            await git.run("read-tree", "--reset", tree)
            tracked = set(await git.fields("ls-files", "-z"))
            others = await staging.untracked(git, ignored_too=True)
        patch = await self.repository.git.first_bytes(
            _SEARCHED_BYTES, "diff-tree", "-r", "-p", "-U0", "--no-ext-diff", "--no-textconv",
            fork, tree, "--", ".", ":(exclude,glob)**/.*ignore",
        )  # fmt: skip

        def search() -> list[str]:
            provided = disposable.provided(self.provided_list)
            new = [path for path in others if path not in provided and not path.endswith("/")]
            found = BuildOutput(self.folder, tracked).sources_among(new, os.fsdecode(patch), named)
            return sorted({*found, *filter(self._is_file, set(written) - tracked)})

        found = await asyncio.to_thread(search)
        inside = tuple(f"{path}/" for path in await submodules.pinned(await self.git()))
        secrets = await staging.secret_files(self.folder, found, tracked=False)
        return [path for path in found if path not in secrets and not path.startswith(inside)]

    async def require_fetchable(self, fork: str, tip: str) -> None:
        """Raises `UserError` if `tip` points a submodule at a commit that only this folder has."""
        root = self.repository.root
        for path, commit in (await submodules.new_pointers(self.repository.git, fork, tip)).items():
            if not await submodules.can_be_fetched(root, self.folder, path, commit):
                raise UserError(
                    f"{self.branch} points the submodule {plain_path(path)} at {commit[:12]}, a "
                    f"commit that nobody can fetch. Push it from {self.folder / path}, or fetch "
                    "it into a branch of your own copy, then try again."
                )

    def _is_file(self, path: str) -> bool:
        """Whether it is a file or a link, with no link on the way to it."""
        file, real = self.folder / path, self.folder.resolve() / path
        return (file.is_symlink() or file.is_file()) and file.parent.resolve() == real.parent

    async def _point_at(self, commit: str, git: Git, index: Path) -> str | None:
        """Moves the branch to `commit`, puts HEAD on it, and installs `index`.

        Returns where the bot had moved HEAD, if off its own branch.
        """
        ref = HEADS + self.branch
        head = await git.text("symbolic-ref", "-q", "--no-recurse", "HEAD", ok=(0, 1))
        # Without --no-deref, a branch made into an alias of the user's would move theirs.
        await git.run("update-ref", "--no-deref", "-m", "Sweepspace", ref, commit)
        await git.run("symbolic-ref", "HEAD", ref)
        await asyncio.to_thread(index.replace, self.git_dir / "index")
        return None if head == ref else head.removeprefix(HEADS) or "a detached HEAD"

    @asynccontextmanager
    async def _own_index(self) -> AsyncIterator[tuple[Git, Path]]:
        """Yields a git that works on a copy of the index, which no stale lock can block."""
        index = self.git_dir / f"index-{os.urandom(6).hex()}"
        try:
            with suppress(FileNotFoundError):
                await asyncio.to_thread(shutil.copy2, self.git_dir / "index", index)
            # A partial clone's fetch would start whatever transport the config names.
            offline = (await self.git()).with_variables(GIT_ALLOW_PROTOCOL="none")
            yield offline.with_variables(GIT_INDEX_FILE=str(index)), index
        finally:
            await asyncio.to_thread(index.unlink, missing_ok=True)

    async def _reset_index(self, git: Git, parent: str) -> dict[str, str]:
        """Makes the index match `parent`. Returns, by path, the new files that it had staged."""
        before = await git.fields("ls-files", "-z", "--stage")
        await git.run("read-tree", "--reset", parent)
        tags = {entry[2:]: entry[0] for entry in await git.fields("ls-files", "-z", "-v")}
        # `--assume-unchanged` and `--skip-worktree` hide edits. A sparse checkout lacks the file.
        marked = (path for path, tag in tags.items() if tag != "H")
        if hidden := await asyncio.to_thread(list, filter(self._is_file, marked)):
            for option in ("--no-assume-unchanged", "--no-skip-worktree"):
                await git.run("update-index", option, "-z", "--stdin", stdin=as_input(hidden))
        return {path: it for it in before if (path := it.partition("\t")[2]) not in tags}

    async def _stage(self, git: Git, parent: str) -> WorktreeSnapshot:
        staged = await self._reset_index(git, parent)
        changed = await staging.changed_files(git)
        deleted = [path for path, status in changed.items() if status == "D"]
        # Deletions go first: a file that became a folder hides what is in it until then.
        await git.run("update-index", "--force-remove", "-z", "--stdin", stdin=as_input(deleted))
        edited = [path for path, status in changed.items() if status != "D"]
        secrets = await staging.secret_files(self.folder, edited, tracked=True)
        added, omissions = await self._new_files(git, staged)
        omissions |= dict.fromkeys(secrets, Omission.CHANGED_SECRET)
        before = await submodules.pinned(git)
        tree = await staging.write_tree(git, [it for it in edited if it not in secrets] + added)
        root = self.repository.root
        for path, commit in (await submodules.pinned(git)).items():
            if commit != before.get(path) and not await submodules.can_be_fetched(
                root, self.folder, path, commit
            ):
                entry = f"160000 {before[path]}" if path in before else f"0 {commit}"
                await git.stage_entries(f"{entry}\t{path}")
                tree = await git.text("write-tree")
                omissions[f"{path}/"] = Omission.SUBMODULE
            elif await submodules.is_edited(root, self.folder, path, commit, self.created_ns):
                omissions[f"{path}/"] = Omission.SUBMODULE
        return WorktreeSnapshot(tree, omissions)

    async def _new_files(
        self, git: Git, staged: Collection[str]
    ) -> tuple[list[str], dict[str, Omission]]:
        """Returns the new files to commit, and those to leave out.

        One that the bot staged, as with `git add -f` or `git mv`, is committed though ignored.
        """
        others = await staging.untracked(git)
        if not (others or staged):
            return [], {}
        output = BuildOutput(self.folder, set(await git.fields("ls-files", "-z")))

        def sort() -> tuple[set[str], set[str]]:
            present = filter(self._is_file, staged)
            wanted = {path for path in present if not output.is_never_source(path)}
            return wanted, {it for it in others if it not in wanted and output.is_certain(it)}

        wanted, built = await asyncio.to_thread(sort)
        unstaged = [path for path in others if path not in wanted and path not in built]
        ignored = await self._ignored_by_user(unstaged)
        new = await staging.select(git, [*wanted, *(it for it in unstaged if it not in ignored)])
        omissions = dict.fromkeys(built, Omission.OUTPUT) | dict.fromkeys(ignored, Omission.IGNORED)
        for path in new.left_out:
            omissions[path] = Omission.REPOSITORY if path.endswith("/") else Omission.NEW_SECRET
        return new.added, omissions

    async def _ignored_by_user(self, paths: list[str]) -> set[str]:
        """Those that the user's checkout ignores by a rule that is not committed yet."""
        git = self.repository.git
        fields = await git.fields(
            "check-ignore", "--no-index", "-v", "-z", "--stdin",
            stdin=as_input(f"./{path}" for path in paths), ok=(0, 1, 128),
        )  # fmt: skip
        rules = list(zip(fields[::4], fields[2::4], fields[3::4], strict=True))
        committed = {}
        for source in {source for source, _, _ in rules}:
            lines = (await git.text("cat-file", "blob", f"HEAD:{source}", ok=(0, 128))).split("\n")
            committed[source] = {line.lstrip("\ufeff").rstrip() for line in lines}
        return {
            path.removeprefix("./")
            for source, pattern, path in rules
            if pattern not in committed[source] and not pattern.startswith("!")
        }
