"""Makes, finds and removes the worktrees that live in the app folder."""

import asyncio
import json
import os
import re
import unicodedata
from pathlib import Path

from sweepspace_tui.core.errors import ProjectGone, UserError
from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.core.text import one_line, unused_name
from sweepspace_tui.git import git_crypt, programs, submodules
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.locks import clear_stale
from sweepspace_tui.git.repository import HEADS, Repository
from sweepspace_tui.git.saved_work import SavedWork, SavedWorkStore
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system import paths
from sweepspace_tui.system.removal import remove_tree

BRANCH_FOLDER = "sweep"
SLUG_LENGTH = 40


class UnmergedWork(UserError):
    """The worktree has uncommitted work, or its branch has commits that the base lacks."""


class Worktrees:
    """A project's worktrees. Each has a record beside its folder, which a bot cannot write."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.home = paths.worktrees_dir(repository.root)
        self.saved = SavedWorkStore(repository, self.home / ".saved")
        self._turn = asyncio.Lock()

    async def create(self, name: str, title: str, commit: str) -> Worktree:
        """Makes a worktree on a new branch `sweep/<title>`. A name in use gets a number."""
        async with self._turn:
            name = await self._free_name(name)
            branches = await self.repository.branches()
            # A branch called `sweep` rules out every `sweep/...`.
            joint = "-" if BRANCH_FOLDER in map(str.lower, branches) else "/"
            branch = unused_name(f"{BRANCH_FOLDER}{joint}{_slug(title)}", branches)
            await asyncio.to_thread(write_atomically, self._unfinished(name), branch.encode())
            try:
                await self.repository.git.run("branch", "--no-track", branch, commit)
            except UserError:
                await asyncio.to_thread(self._unfinished(name).unlink)
                raise
            return await self._check_out_new(name, branch, borrowed=False)

    async def borrow(self, name: str, branch: str) -> Worktree:
        """Makes a worktree on a branch that exists. Removing it leaves the branch."""
        async with self._turn:
            if branch not in await self.repository.branches():
                raise UserError(
                    f"There is no local branch {one_line(branch)}. If a remote has it, make one "
                    "with `git branch NAME origin/NAME`."
                )
            for checkout in await self.repository.checkouts():
                if checkout.branch == branch:
                    raise UserError(f"{branch} is already checked out in {checkout.folder}.")
            name = await self._free_name(name)
            # The marker names no branch, so that none is deleted if this is cut off.
            await asyncio.to_thread(write_atomically, self._unfinished(name), b"")
            return await self._check_out_new(name, branch, borrowed=True)

    async def record(self, name: str) -> Worktree | None:
        """Returns the worktree as recorded, even if its folder is gone."""
        return await asyncio.to_thread(self._read, name)

    async def records(self) -> list[Worktree]:
        def read() -> list[Worktree]:
            found = (self._read(file.stem) for file in sorted(self.home.glob("*.record")))
            return list(filter(None, found))

        return await asyncio.to_thread(read)

    async def find(self, name: str) -> Worktree | None:
        """Returns the worktree, or None if its folder is gone or was never filled."""
        worktree = await self.record(name)
        if not worktree or not await asyncio.to_thread(_is_own_folder, worktree.folder):
            return None
        if await asyncio.to_thread(self._unfinished(name).exists):
            return None
        if not await asyncio.to_thread(worktree.git_dir.is_dir):
            if not await asyncio.to_thread(self.repository.root.is_dir):
                raise ProjectGone(self.repository.root)
            raise UserError(
                f"Git no longer knows the worktree {worktree.folder}. Its files are still there: "
                "copy what you need, delete the folder, and try again."
            )
        return worktree

    async def open(self, name: str) -> Worktree:
        """Returns the worktree, and checks it out again if its folder was deleted."""
        async with self._turn:
            if found := await self.find(name):
                await self._clear_locks(found.branch, found)
                return found
            lost = await self.record(name)
            if not lost or not await self.repository.tip(lost.branch):
                raise UserError(f"The worktree {self.home / name} and its branch are both gone.")
            await asyncio.to_thread(write_atomically, self._unfinished(name), lost.branch.encode())
            await self._remove_folder(name)
            trusted = dict(lost.trusted_programs)
            return await self._check_out(name, lost.branch, trusted, lost.base, lost.borrowed)

    async def unmerged(self, name: str, base: str, landed: str | None = None) -> str | None:
        """Describes the unmerged work, if any. The commit `landed` counts as merged."""
        record = await self.record(name)
        if not record:
            return None
        if loss := await self._uncommitted(name):
            return loss
        tip, base_tip = await self.repository.tip(record.branch), await self.repository.tip(base)
        if (
            tip
            and tip != landed
            and not record.borrowed
            and not (base_tip and await self.repository.contains(base_tip, tip))
        ):
            return f"{record.branch} has commits that are not in {base}"
        return None

    async def remove(
        self, name: str, base: str, *, discard: bool = False, landed: str | None = None
    ) -> SavedWork | None:
        """Removes the folder and the branch, and returns what was saved from them.

        Raises `UnmergedWork`, unless told to `discard`. Discarded work is saved too.
        """
        async with self._turn:
            if not discard and (loss := await self.unmerged(name, base, landed)):
                raise UnmergedWork(f"{loss}.")
            record = await self.record(name)
            saved = None
            if record:
                saved = await self._remove(name, "" if record.borrowed else record.branch, landed)
        await self.saved.expire()
        return saved

    async def remove_folder(self, name: str) -> SavedWork | None:
        """Like `remove`, but keeps the branch, and leaves the slow deleting to `saved.expire`.

        Raises `UnmergedWork` for uncommitted work.
        """
        async with self._turn:
            if loss := await self._uncommitted(name):
                raise UnmergedWork(f"{loss}.")
            return await self._remove_folder(name)

    async def _free_name(self, name: str) -> str:
        await asyncio.to_thread(paths.private_dir, self.home)
        await self._drop_unfinished(_slug(name))
        taken = await asyncio.to_thread(os.listdir, self.home)
        return unused_name(_slug(name), [Path(entry).stem for entry in taken])

    async def _uncommitted(self, name: str) -> str | None:
        if not (worktree := await self.find(name)):
            return None
        files = await worktree.unsaved()
        return (
            f"{worktree.folder} has work that is in no commit: {listing(files)}" if files else None
        )

    async def _check_out_new(self, name: str, branch: str, *, borrowed: bool) -> Worktree:
        try:
            trusted = await programs.configured(self.repository.git)
            base = (await self.repository.facts()).branch
            return await self._check_out(name, branch, trusted, base, borrowed)
        except BaseException:
            await asyncio.shield(self._remove(name, "" if borrowed else branch))
            raise

    async def _check_out(
        self,
        name: str,
        branch: str,
        trusted: dict[str, str],
        base: str | None,
        borrowed: bool = False,
    ) -> Worktree:
        folder, repository = self.home / name, self.repository
        await repository.git.run("worktree", "add", "-q", "--no-checkout", str(folder), branch)
        git_dir = await Repository(folder).git_dir()
        record = {
            "branch": branch,
            "git_dir": str(git_dir),
            "programs": trusted,
            "base": base,
            "borrowed": borrowed,
        }
        try:
            new = Worktree(repository, folder, branch, git_dir, trusted, 0)
            await git_crypt.share_keys(repository, git_dir)
            git = await new.git()
            await git.run("read-tree", "--reset", "-u", "HEAD")
            if await submodules.pinned(git):
                async with new.providing():
                    await submodules.populate(repository.root, folder)
        except BaseException:
            # Half a checkout would read as a bot's deletions.
            for leftover in (folder, git_dir):
                await asyncio.shield(asyncio.to_thread(remove_tree, leftover))
            raise
        await asyncio.to_thread(write_atomically, self._record(name), json.dumps(record).encode())
        await asyncio.to_thread(self._unfinished(name).unlink)
        worktree = await self.record(name)
        assert worktree
        return worktree

    async def _drop_unfinished(self, name: str) -> None:
        """Removes a worktree whose creation was cut off. No bot has worked in it."""
        mark = self._unfinished(name)
        if await asyncio.to_thread(mark.exists) and not await self.record(name):
            branch = (await asyncio.to_thread(mark.read_bytes)).decode()
            await self._clear_locks(branch)
            await self._remove(name, branch)

    async def _clear_locks(self, branch: str, worktree: Worktree | None = None) -> None:
        common = worktree.git_dir.parent.parent if worktree else await self.repository.common_dir()
        locks, folders = [common / f"{HEADS}{branch}.lock"], [self.repository.root]
        if worktree:
            locks += [worktree.git_dir / "index.lock", worktree.git_dir / "HEAD.lock"]
            folders.append(worktree.folder)
        await clear_stale(locks, folders)

    async def _remove(self, name: str, branch: str, landed: str | None = None) -> SavedWork | None:
        # The user may have checked the branch out somewhere, and then it is theirs.
        others = (it for it in await self.repository.checkouts() if it.folder != self.home / name)
        deleted = None if any(it.branch == branch for it in others) else branch or None
        saved = await self._remove_folder(name, deleted, landed)
        if deleted:
            await self.repository.git.run("update-ref", "--no-deref", "-d", HEADS + deleted)
        await asyncio.to_thread(self._record(name).unlink, missing_ok=True)
        await asyncio.to_thread(self._unfinished(name).unlink, missing_ok=True)
        return saved

    async def _remove_folder(
        self, name: str, deleted_branch: str | None = None, landed: str | None = None
    ) -> SavedWork | None:
        """Saves what cannot be made again, and removes the folder and git's entry for it.

        `git worktree remove` follows junctions, and `prune` would take the user's entries too.
        """
        folder, entries = self.home / name, await self.repository.common_dir() / "worktrees"

        def drop_unworked() -> list[Path]:
            if self._unfinished(name).exists() or not _is_own_folder(folder):
                remove_tree(folder)
            return [git_dir for git_dir in entries.glob("*") if _belongs(git_dir, folder)]

        try:
            git_dirs, saved = await asyncio.to_thread(drop_unworked), None
            if worktree := await self.record(name):
                known = worktree.git_dir in git_dirs
                saved = await self.saved.take(worktree, known, deleted_branch, landed)
                await asyncio.to_thread(worktree.provided_list.unlink, missing_ok=True)
            for git_dir in git_dirs:
                await asyncio.to_thread(remove_tree, git_dir)
        except OSError as error:
            raise UserError(
                f"{error.filename} cannot be removed: {error.strerror}. Close what uses it, "
                "and try again."
            ) from error
        return saved

    def _record(self, name: str) -> Path:
        """The record's path. OpenCode would take an `opencode.json` here for its settings."""
        return self.home / f"{name}.record"

    def _unfinished(self, name: str) -> Path:
        """The path of a marker that exists while the folder is filled, and names the branch."""
        return self.home / f"{name}.unfinished"

    def _read(self, name: str) -> Worktree | None:
        file = self._record(name)
        if not file.is_file():
            return None
        record = json.loads(file.read_bytes())
        return Worktree(
            self.repository,
            self.home / name,
            record["branch"],
            Path(record["git_dir"]),
            record["programs"],
            file.stat().st_mtime_ns,
            record["base"],
            record.get("borrowed", False),
        )


def _is_own_folder(folder: Path) -> bool:
    """Whether it is a real folder, and not a link that could lead to the user's checkout."""
    return folder.is_dir() and folder.resolve() == folder.parent.resolve() / folder.name


def _belongs(git_dir: Path, folder: Path) -> bool:
    """Whether git's entry is this folder's. After a prune, another may have its name."""
    note = git_dir / "gitdir"
    if not note.is_file():
        return False
    owner = (git_dir / os.fsdecode(read_small_or_empty(note)).strip()).parent
    return owner.resolve() == folder.resolve()


def _slug(title: str) -> str:
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", letters))
    if len(slug) > SLUG_LENGTH:
        slug = slug[: SLUG_LENGTH + 1].rpartition("-")[0] or slug[:SLUG_LENGTH]
    # Windows keeps these for devices, so neither a folder nor git's file for a branch can have one.
    return f"{slug}-work" if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", slug) else slug or "work"
