"""Moves the user's checkout forward to a commit: all the way, or not at all.

Git writes the files one by one, and leaves them half done if it fails or is killed. So a note is
written first, and whoever finds one takes back what git had written.
"""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import programs
from sweepspace_tui.git.command import Git, GitError, as_input
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.locks import clear_stale
from sweepspace_tui.git.repository import HEADS, Repository
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system import paths
from sweepspace_tui.system.marks import FINISH_MARK
from sweepspace_tui.system.removal import is_real_folder

_NAMES = ("-z", "--no-renames", "--ignore-submodules=dirty")


class Overlap(UserError):
    def __init__(self, folder: Path, files: list[str]) -> None:
        super().__init__(
            f"The merge would overwrite your uncommitted work in {listing(files)}. Nothing was "
            f"changed. Commit, stash or move that work in {folder}, then merge again."
        )
        self.files = files


@dataclass(frozen=True)
class FastForward:
    folder: str
    base: str
    old: str
    new: str
    trusted_programs: Mapping[str, str]

    async def run(self, root: Path) -> None:
        """Moves the checkout to `new`, or raises `UserError` and leaves it as it was.

        A fast-forward keeps staged and modified files, where a true merge would not.
        """
        await self.require_clear()
        git = await self._git()
        note = _notes(root) / f"{self.new}.json"
        await asyncio.to_thread(write_atomically, note, json.dumps(asdict(self)).encode())
        finishing = git.with_variables(**{FINISH_MARK: "1"})
        try:
            await finishing.with_settings({f"branch.{self.base}.mergeOptions": ""}).run(
                "merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore",
                "--no-verify-signatures", self.new,
            )  # fmt: skip
        except GitError as error:
            try:
                await self.roll_back()
            except GitError:
                raise GitError(
                    f"{error}\nSome files in {git.folder} may be half merged. Remove the cause, "
                    "and Sweepspace puts them back at the next merge or start."
                ) from error
            await asyncio.to_thread(note.unlink)
            raise GitError(f"{error}\nNothing was changed.") from error
        await asyncio.to_thread(note.unlink)

    async def require_clear(self) -> None:
        """Raises `Overlap` if the move would overwrite uncommitted work."""
        git = await self._git()
        incoming = await self._incoming(git)
        overlap = await _dirty(git) & incoming.keys()
        overlap |= await asyncio.to_thread(_in_the_way, git.folder, incoming)
        if overlap:
            raise Overlap(git.folder, sorted(overlap))

    async def clear_locks(self) -> None:
        checkout = Repository(Path(self.folder))
        own, common = await checkout.git_dir(), await checkout.common_dir()
        locks = [own / f"{name}.lock" for name in ("index", "HEAD", "ORIG_HEAD")]
        await clear_stale([*locks, common / f"{HEADS}{self.base}.lock"], [checkout.root])

    async def roll_back(self) -> bool:
        """Undoes a partial fast-forward. Returns False if git had finished it.

        A file that the user has edited since is kept.
        """
        git = await self._git()
        if await Repository(git.folder).resolve("HEAD") != self.old:
            return False
        incoming, dirty = await self._incoming(git), await _dirty(git)
        unlike_new = await git.fields("diff-index", "--cached", "--name-only", *_NAMES, self.new)
        if staged := incoming.keys() - unlike_new:
            await git.with_variables(GIT_LITERAL_PATHSPECS="1").run(
                "reset", "-q", self.old, "--pathspec-from-file=-", "--pathspec-file-nul",
                stdin=as_input(staged),
            )  # fmt: skip
        for path, status in incoming.items():
            if status == "A" or (status != "D" and path in dirty):
                await self._remove_if_written(git, path)
        gone = {path for path, status in incoming.items() if status != "A"} & await _dirty(git)
        gone = await asyncio.to_thread(
            lambda: {path for path in gone if not os.path.lexists(git.folder / path)}
        )
        await git.run("checkout-index", "-z", "--stdin", stdin=as_input(gone))
        return True

    async def _remove_if_written(self, git: Git, path: str) -> None:
        content = await asyncio.to_thread(_content, git.folder / path)
        if content is not None:
            # Of a file that was cut short, only the start is there.
            whole = await git.run("cat-file", "--filters", f"{self.new}:{path}", ok=(0, 128))
            if whole.stdout.startswith(content):
                await asyncio.to_thread(_remove, git.folder, path)

    async def _git(self) -> Git:
        folder = Path(self.folder)
        return await programs.restricted(Git(folder), self.trusted_programs, folder)

    async def _incoming(self, git: Git) -> dict[str, str]:
        fields = await git.fields("diff-tree", "-r", "--name-status", *_NAMES, self.old, self.new)
        return dict(zip(fields[1::2], fields[::2], strict=True))


async def recover(root: Path) -> AsyncIterator[str]:
    """Undoes each interrupted merge, and yields a message for it. Call it between merges."""
    for note in await asyncio.to_thread(lambda: list(_notes(root).glob("*.json"))):
        interrupted = FastForward(**json.loads(await asyncio.to_thread(note.read_bytes)))
        if await asyncio.to_thread(os.path.lexists, Path(interrupted.folder, ".git")):
            await interrupted.clear_locks()
            if await interrupted.roll_back():
                yield (
                    f"A merge into {interrupted.base} was cut off. Your files are as they were "
                    "before it, so merge again."
                )
        await asyncio.to_thread(note.unlink)


def _notes(root: Path) -> Path:
    return paths.project_dir(root) / "merges"


async def _dirty(git: Git) -> set[str]:
    return {entry[3:] for entry in await git.fields("status", "--porcelain", "-uno", *_NAMES)}


def _content(file: Path) -> bytes | None:
    if not is_real_folder(file.parent):
        return None
    if file.is_symlink():
        return os.fsencode(os.readlink(file))
    return file.read_bytes() if file.is_file() else None


def _remove(folder: Path, path: str) -> None:
    (folder / path).unlink()
    with suppress(OSError):
        for parent in PurePosixPath(path).parents[:-1]:
            (folder / parent).rmdir()


def _in_the_way(folder: Path, incoming: Mapping[str, str]) -> set[str]:
    """Untracked or ignored files where the merge would put a file or a folder."""
    # In lower case, as a rename of Cart.py to cart.py finds itself on Windows and macOS.
    leaving = {path.lower() for path, status in incoming.items() if status == "D"}
    found = set()
    for path in (path for path, status in incoming.items() if status == "A"):
        for step in (*map(str, reversed(PurePosixPath(path).parents[:-1])), path):
            there = folder / step
            if there.is_symlink() or there.is_file():
                found.add(step)
                break
        else:
            inside = (file for file in there.rglob("*") if file.is_symlink() or not file.is_dir())
            found |= {file.relative_to(folder).as_posix() for file in inside}
    return {path for path in found if path.lower() not in leaving}
