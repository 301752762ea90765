"""Keeps the files and commits of a removed worktree that exist nowhere else."""

import asyncio
import filecmp
import json
import os
import re
import shutil
import stat
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from sweepspace_tui.core import renaming
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count, unused_name
from sweepspace_tui.git import disposable
from sweepspace_tui.git.build_output import BuildOutput
from sweepspace_tui.git.command import GitError
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.repository import HEADS, Repository
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.store import user_files
from sweepspace_tui.system.paths import private_dir
from sweepspace_tui.system.removal import long_path, remove_tree, walk_files

KEPT_DAYS = 30
MAX_PACKAGE_BYTES = 2 * 1024**3
"""Of installed packages, in all the saved work of a project. The oldest go first."""
MAX_COPIED_BYTES = 256 * 1024**2
"""Of one file that a command may destroy."""
NAMES_RECORDED = 200
REFS = "refs/sweepspace/saved/"

_RECORD = "saved.json"
_LITTER = ".litter-"
_PACKAGE_FOLDER = re.compile(r"((?:[^/]+/)*?(?:node_modules|site-packages))/")


@dataclass(frozen=True)
class SavedWork:
    name: str
    branch: str
    folder: str
    """Holds the files, at the paths that they had in the worktree."""
    saved_at: float
    commits: list[str]
    """The newest commit of each line of history that no branch has."""
    files: list[str] = field(default_factory=list)
    """The first `NAMES_RECORDED`, with build output last."""
    file_count: int = 0
    packages: dict[str, int] = field(default_factory=dict)
    """The bytes in each folder of installed packages."""
    output_count: int = 0
    """How many of the files look like the output of builds or tests."""

    @property
    def expires_at(self) -> float:
        return self.saved_at + KEPT_DAYS * 24 * 3600

    @property
    def message(self) -> str:
        """Tells the user what was saved, and how to get it back."""
        day = time.strftime("%Y-%m-%d", time.localtime(self.expires_at))
        parts = [
            f"What only {self.branch} had is kept until {day}, in case you want it. "
            "Nothing needs doing."
        ]
        if self.commits:
            commands = ", ".join(f"`git branch NAME {commit[:12]}`" for commit in self.commits)
            parts.append(f"Get its commits back with {commands}.")
        if self.files or not self.commits:
            parts.append(f"Find {self._file_names or 'its files'} in {self.folder}")
        return " ".join(parts)

    @property
    def _file_names(self) -> str:
        """Names the files that look hand-made, and counts the rest."""
        by_hand = self.file_count - self.output_count
        named = self.files[: min(by_hand, 5)]
        parts = [
            listing(named) if named else "",
            f"{by_hand - len(named):,} more" if by_hand > len(named) else "",
            f"{count(self.output_count, 'file')} of build or test output" * bool(self.output_count),
        ]
        return " and ".join(filter(None, parts))


class SavedWorkStore:
    """Files are moved, so they keep their bytes and modes. Commits get a ref under `REFS`."""

    def __init__(self, repository: Repository, home: Path) -> None:
        self._repository = repository
        self._home = home

    async def all(self) -> list[SavedWork]:
        """Oldest first."""

        def read() -> list[SavedWork]:
            found = []
            for record in self._home.glob(f"*/{_RECORD}"):
                with suppress(OSError, ValueError, TypeError):
                    saved = SavedWork(**json.loads(record.read_bytes()))
                    place = record.parent
                    found.append(replace(saved, name=place.name, folder=str(place / "files")))
            return sorted(found, key=lambda saved: saved.saved_at)

        return await asyncio.to_thread(read)

    async def take(
        self, worktree: Worktree, known_to_git: bool, deleted_branch: str | None, landed: str | None
    ) -> SavedWork | None:
        """Moves the worktree's folder here, then sets aside for `expire` what can be made again.

        Also saves the commits that would go with the worktree and `deleted_branch`, apart from
        `landed`, which was squashed or rebased. Returns None if nothing had to be saved.
        """
        committed, compared_at = set[str](), time.time_ns()
        if known_to_git:
            # If git cannot tell, every file is saved.
            with suppress(GitError):
                committed = await worktree.unchanged()
        commits = await self._orphans(worktree, known_to_git, deleted_branch, landed)
        place = await asyncio.to_thread(self._new_place, worktree.name)
        saved = SavedWork(place.name, worktree.branch, str(place / "files"), time.time(), commits)
        await asyncio.to_thread(self._write, saved)
        for commit in commits:
            await self._repository.git.run("update-ref", f"{REFS}{saved.name}/{commit}", commit)
        try:
            # In one step, since half a folder would read as a bot's deletions.
            with suppress(FileNotFoundError):
                await asyncio.to_thread(renaming.replace, worktree.folder, place / "files")
        except OSError:
            await self.delete(saved.name)
            raise
        if known_to_git:
            await self._take_submodule_repositories(worktree, place / "files")
        made = await asyncio.to_thread(disposable.provided, worktree.provided_list)
        saved = await asyncio.to_thread(self._prune, saved, committed, compared_at, made)
        if not (saved.files or commits):
            await asyncio.to_thread(remove_tree, place)
            return None
        return saved

    async def copy(self, worktree: Worktree, names: Collection[str]) -> tuple[SavedWork, list[str]]:
        """Saves copies of files that a command may destroy. `settle` drops those that it spared.

        Also returns the files that could not be copied.
        """

        def write() -> tuple[SavedWork, list[str]]:
            place = self._new_place(f"{worktree.name}-before-{time.strftime('%H%M%S')}")
            saved = SavedWork(place.name, worktree.branch, str(place / "files"), time.time(), [])
            saved = replace(saved, files=sorted(names)[:NAMES_RECORDED], file_count=len(names))
            self._write(saved)
            failed = []
            for name in names:
                try:
                    _copy(worktree.folder / name, place / "files" / name, name)
                except OSError:
                    failed.append(name)
            return saved, failed

        return await asyncio.to_thread(write)

    async def settle(self, saved: SavedWork, worktree: Worktree) -> SavedWork | None:
        """Keeps only the copies of which the worktree no longer has the same."""

        def prune() -> SavedWork | None:
            folder = Path(saved.folder)
            copies = disposable.stamps(folder) if folder.is_dir() else {}
            now = disposable.stamps_at(worktree.folder, copies)
            spared = {
                name
                for name, stamp in copies.items()
                if stamp == now.get(name) or _is_same(folder / name, worktree.folder / name)
            }
            if len(spared) < len(copies):
                left = self._prune(saved, spared, time.time_ns(), {})
                if left.files:
                    return left
            remove_tree(folder.parent)
            return None

        return await asyncio.to_thread(prune)

    async def delete(self, name: str) -> None:
        if all(saved.name != name for saved in await self.all()):
            raise UserError(f"Nothing is saved as {name}. `sweepspace task saved` lists what is.")
        git = self._repository.git
        orders = await git.text("for-each-ref", "--format=delete %(refname)", f"{REFS}{name}/")
        if orders:
            await git.run("update-ref", "--stdin", stdin=f"{orders}\n".encode())
        for path in (self._home / name / "files", self._home / name):
            await asyncio.to_thread(remove_tree, path)

    async def expire(self) -> None:
        """Deletes what `take` set aside, and what is past `KEPT_DAYS` or `MAX_PACKAGE_BYTES`.

        The newest saved work is spared the second limit.
        """
        for litter in await asyncio.to_thread(lambda: list(self._home.glob(f"{_LITTER}*"))):
            with suppress(OSError):
                await asyncio.to_thread(remove_tree, litter)
        room = MAX_PACKAGE_BYTES
        for age, saved in enumerate(reversed(await self.all())):
            room -= sum(saved.packages.values())
            # What cannot be removed now is tried again next time.
            with suppress(OSError, UserError):
                if saved.expires_at < time.time():
                    await self.delete(saved.name)
                elif room < 0 and age and saved.packages:
                    for path in saved.packages:
                        await asyncio.to_thread(remove_tree, Path(saved.folder, path))
                    await asyncio.to_thread(self._write, replace(saved, packages={}))

    async def _orphans(
        self, worktree: Worktree, known_to_git: bool, deleted_branch: str | None, landed: str | None
    ) -> list[str]:
        """The newest commits among those that only the worktree or the branch refers to."""
        git, found = self._repository.git, []
        if deleted_branch:
            for walk in ("--no-walk", "--walk-reflogs"):
                ref = HEADS + deleted_branch
                found += (await git.text("rev-list", "--ignore-missing", walk, ref, "--")).split()
        if known_to_git:
            found += await worktree.private_commits()
        drafts = await self._earlier_drafts(worktree.branch)
        found = [commit for commit in found if commit not in drafts]
        spared = [f"--exclude={deleted_branch}"] if deleted_branch else []
        history = await git.text(
            "rev-list", "--parents", "--ignore-missing", "--stdin", "--not", "HEAD", *spared,
            "--branches", "--tags", "--remotes", *([landed] if landed else []), "--",
            stdin="".join(f"{commit}\n" for commit in found).encode(),
        )  # fmt: skip
        rows = list(map(str.split, history.splitlines()))
        older = {parent for row in rows for parent in row[1:]}
        return [row[0] for row in rows if row[0] not in older]

    async def _earlier_drafts(self, branch: str) -> set[str]:
        """The commits at which Sweepspace put the branch, and which it then replaced itself."""
        log = await self._repository.git.text(
            "log", "--ignore-missing", "--walk-reflogs", "--no-show-signature", "--format=%H %gs",
            HEADS + branch, "--",
        )  # fmt: skip
        moves = [line.partition(" ") for line in log.splitlines()]
        replaced = {old[0] for new, old in pairwise(moves) if new[2] == old[2] == "Sweepspace"}
        return replaced - {move[0] for move in moves[:1]}

    async def _take_submodule_repositories(self, worktree: Worktree, folder: Path) -> None:
        """`git submodule update` keeps them in the worktree's git folder, which is removed next."""

        def move() -> list[Path]:
            if not (modules := worktree.git_dir / "modules").is_dir() or modules.is_symlink():
                return []
            target = private_dir(folder) / ".git-modules"
            try:
                modules.rename(target)
            except OSError:
                # From another drive. On Windows, `shutil.move` could not delete git's objects.
                shutil.copytree(long_path(modules), long_path(target), symlinks=True)
            names = (name for name, status in walk_files(target) if stat.S_ISREG(status.st_mode))
            configs = (target / name for name in names if name.endswith("/config"))
            return [config for config in configs if config.with_name("objects").is_dir()]

        for config in await asyncio.to_thread(move):
            # Git refuses a repository whose working folder is gone.
            unset = ("config", "--file", str(config), "--unset", "core.worktree")
            await self._repository.git.run(*unset, ok=range(256))

    def _new_place(self, name: str) -> Path:
        private_dir(self._home)
        place = self._home / unused_name(name, os.listdir(self._home))
        place.mkdir()
        return place

    def _write(self, saved: SavedWork) -> None:
        record = self._home / saved.name / _RECORD
        user_files.write_atomically(record, json.dumps(asdict(saved)).encode())

    def _set_aside(self, folder: Path, paths: Collection[str]) -> None:
        """Moves `paths` to where `expire` deletes them, which is far quicker than deleting."""
        litter = private_dir(folder.with_name("litter"))
        for number, path in enumerate(paths):
            try:
                (folder / path).rename(litter / str(number))
            except OSError:
                with suppress(OSError):
                    remove_tree(folder / path)
        with suppress(OSError):
            litter.rename(self._home / f"{_LITTER}{os.urandom(6).hex()}")

    def _prune(
        self, saved: SavedWork, committed: set[str], compared_at: int, made: disposable.Stamps
    ) -> SavedWork:
        folder = Path(saved.folder)
        files = disposable.stamps(folder)
        # An editor may have saved a file after git compared it.
        committed = committed - {path for path, (_, at) in files.items() if at >= compared_at}
        kept = disposable.irreplaceable(folder, files, committed, made)
        needed = {parent for path in kept for parent in disposable.parents(path)}
        self._set_aside(folder, _topmost(files.keys() - kept, needed))
        packages: Counter[str] = Counter()
        for path in kept:
            if found := _PACKAGE_FOLDER.match(path):
                packages[found[1]] += files[path][0]
        # What is left of an install of our own is somebody's edit, and stays for the whole time.
        ours = {name for name in packages if any(path.startswith(f"{name}/") for path in made)}
        output = BuildOutput(folder, committed)
        # A repository is named by its folder.
        names = {re.sub(r"(?s)((^|/)\.git(-modules)?/).*", r"\1", path) for path in kept}
        # A package's file that differs from what we installed was edited by somebody.
        patched = {path for path in names if path in made and _PACKAGE_FOLDER.match(path)}
        built = set(filter(output.is_certain, names - patched))
        ranked = sorted(names, key=lambda it: (it in built, output.is_likely(it), it))
        saved = replace(
            saved,
            files=ranked[:NAMES_RECORDED],
            file_count=len(ranked),
            output_count=len(built),
            packages={path: size for path, size in packages.items() if path not in ours},
        )
        self._write(saved)
        return saved


def is_package_file(name: str) -> bool:
    return bool(_PACKAGE_FOLDER.match(name))


def _copy(source: Path, target: Path, name: str) -> None:
    """A package's file or a large one is linked, which takes no time and survives its deletion."""
    old, new = long_path(source), long_path(target)
    os.makedirs(os.path.dirname(new), exist_ok=True)
    with suppress(FileNotFoundError):
        status = os.lstat(old)
        if stat.S_ISLNK(status.st_mode):
            # Windows lets few users make links, and a link holds no content.
            with suppress(OSError):
                os.symlink(os.readlink(old), new)
        elif stat.S_ISREG(status.st_mode):
            if is_package_file(name) or status.st_size > MAX_COPIED_BYTES:
                with suppress(OSError):
                    os.link(old, new)
                    return
            shutil.copy2(old, new)


def _is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        if one.is_symlink():
            return one.readlink() == other.readlink()
        return filecmp.cmp(long_path(one), long_path(other), shallow=False)
    return False


def _topmost(paths: set[str], needed: Collection[str]) -> set[str]:
    """For each of `paths`, the highest folder above it that is not `needed`, or else itself."""
    found, stays = set(), {"", *needed}
    while paths:
        above = {path: path.rpartition("/")[0] for path in paths}
        found |= {path for path, parent in above.items() if parent in stays}
        paths = set(above.values()) - stays
    return found
