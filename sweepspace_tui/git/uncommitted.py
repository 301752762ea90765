"""Compares the checkout with its last commit, and stages and commits parts of that."""

import asyncio
import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import staging
from sweepspace_tui.git.command import Git, as_input
from sweepspace_tui.git.diffs import Diff, FileDiff, compare
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.system.paths import private_dir
from sweepspace_tui.system.private_folders import temporary_folder
from sweepspace_tui.system.removal import remove_tree

MAX_NEW_FILES = 20_000
MAX_COMPARED_BYTES = 20 * 1024**2

_STATUS = ("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty")
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class Comparison:
    diff: Diff
    staged: frozenset[str]
    unstaged: frozenset[str]
    """A file can be in both. Untracked files are in this one."""
    too_large: frozenset[str]
    """For these, `diff` holds a sentence in place of the content."""


class Uncommitted:
    """Reading writes nothing into the repository: its objects go into `scratch`."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._repository, self._scratch = Repository(root), scratch
        self._private: Repository | None = None
        self._last: tuple[object, Comparison] | None = None
        self._lock = asyncio.Lock()

    async def compare(self) -> Comparison:
        async with self._lock:
            facts = await self._repository.facts()
            if not facts.is_repository:
                raise UserError("This folder is not in git, so there is no commit to compare with.")
            entries = await self._repository.git.fields(*_STATUS)
            entries = [it for it in entries if it[0] != "?" or not _is_left_out(it[3:])]
            if sum(it[0] == "?" for it in entries) > MAX_NEW_FILES:
                raise UserError(
                    f"More than {MAX_NEW_FILES:,} files are new. Name their folder in .gitignore."
                )
            stamps = await asyncio.to_thread(self._stamps, [it[3:] for it in entries])
            state = facts.commit, entries, stamps
            if not self._last or self._last[0] != state:
                self._last = state, await self._compare(facts.commit, entries, stamps)
            return self._last[1]

    async def committed(self, diff: Diff, file: FileDiff) -> tuple[int, bytes] | None:
        """The mode and the content that the file would get from a checkout."""
        if file.status == "added":
            return None
        mode = await _mode(diff, diff.old, file.old_path)
        return mode, await _checked_out(diff, file.old_path, file.blobs.split()[0], mode)

    async def without_hunk(self, diff: Diff, file: FileDiff, sign: str, line: int) -> bytes:
        """The file's content with one run of changed lines taken back."""
        old, new, (was, now) = await _hunk(diff, file, sign, line)
        new[now] = old[was]
        blob = await _store(diff.repository.git, b"".join(new))
        return await _checked_out(diff, file.path, blob, 0o100644)

    async def stage(self, paths: Collection[str]) -> None:
        await self._repository.git.stage(paths)

    async def unstage(self, paths: Collection[str]) -> None:
        git = self._repository.git.with_variables(GIT_LITERAL_PATHSPECS="1")
        listing = ("--pathspec-from-file=-", "--pathspec-file-nul")
        # With no path, git would unstage everything.
        if paths:
            await git.run("reset", "-q", *listing, stdin=as_input(paths))

    async def stage_hunk(self, diff: Diff, file: FileDiff, sign: str, line: int) -> None:
        """Adds one run of changed lines to what is staged of the file."""
        old, new, (was, now) = await _hunk(diff, file, sign, line)
        git = self._repository.git.with_variables(GIT_LITERAL_PATHSPECS="1")
        entries = await git.fields("ls-files", "-z", "--stage", "--", file.path)
        if len(entries) != 1:
            raise UserError("Git cannot stage a part of this file now. Stage the whole file.")
        mode, blob, _ = entries[0].split(" ", 2)
        staged = (await git.run("cat-file", "blob", blob)).stdout
        versions = staged, b"".join(old), b"".join([*old[: was.start], *new[now], *old[was.stop :]])
        with temporary_folder() as folder:
            for name, content in zip("abc", versions, strict=True):
                await asyncio.to_thread((folder / name).write_bytes, content)
            merged = await Git(folder).run("merge-file", "-p", *"abc", ok=range(256))
        if merged.code:
            raise UserError("Another version of these lines is staged. Stage the whole file.")
        await git.stage_entries(f"{mode} {await _store(git, merged.stdout)}\t{file.path}")

    async def commit(self, message: str, paths: Collection[str]) -> str:
        """Stages `paths`, and commits all that is staged. No hook runs. Returns the commit."""
        repository, git = self._repository, self._repository.git
        facts = await repository.facts()
        if facts.operation:
            raise UserError(f"Git is in the middle of a {facts.operation}. Finish that with git.")
        if not message.strip():
            raise UserError("A commit needs a message.")
        with temporary_folder() as folder:
            # The real index changes only once there is a commit.
            copy = await self._with_index_copy(git, folder)
            tree = await staging.write_tree(copy, list(paths))
        if facts.commit and tree == await repository.tree(facts.commit):
            raise UserError("There is nothing to commit.")
        signer = git if await repository.wants_signing() else None
        parents = [facts.commit] if facts.commit else []
        commit = await repository.write_commit(tree, parents, message, signer)
        await self.stage(paths)
        subject = message.strip().partition("\n")[0]
        await git.run("update-ref", "-m", f"commit: {subject}", "HEAD", commit, facts.commit or "")
        return commit

    def _stamps(self, paths: list[str]) -> dict[str, tuple[int, ...]]:
        stamps: dict[str, tuple[int, ...]] = {}
        for path in paths:
            with suppress(OSError):
                status = os.lstat(self._repository.root / path)
                stamps[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return stamps

    async def _compare(
        self, commit: str | None, entries: list[str], stamps: dict[str, tuple[int, ...]]
    ) -> Comparison:
        repository = self._private = self._private or await self._private_repository()
        git = await self._with_index_copy(repository.git, self._scratch)
        unstaged = frozenset(it[3:] for it in entries if it[1] != " ")
        large = {it for it in unstaged if stamps.get(it, (0,))[0] > MAX_COMPARED_BYTES}
        for path in large:
            said = f"At {stamps[path][0]:,} bytes, it is too large to compare.\n"
            await git.stage_entries(f"100644 {await _store(git, said.encode())}\t{path}")
        tree = await staging.write_tree(git, sorted(unstaged - large))
        old = commit or await git.text("mktree")
        staged = frozenset(it[3:] for it in entries if it[0] not in " ?")
        return Comparison(await compare(repository, old, tree), staged, unstaged, frozenset(large))

    async def _private_repository(self) -> Repository:
        """The same repository, with a folder of our own for new objects."""
        objects, shared = self._scratch / "objects", await self._repository.common_dir() / "objects"

        def make() -> None:
            remove_tree(self._scratch)
            private_dir(self._scratch)
            (private_dir(objects / "info") / "alternates").write_bytes(os.fsencode(shared) + b"\n")

        await asyncio.to_thread(make)
        repository = Repository(self._repository.root)
        repository.git = repository.git.with_variables(GIT_OBJECT_DIRECTORY=str(objects))
        return repository

    async def _with_index_copy(self, git: Git, folder: Path) -> Git:
        index, copy = await self._repository.git_dir() / "index", folder / "index"
        await asyncio.to_thread(copy.unlink, missing_ok=True)
        with suppress(FileNotFoundError):
            # With its time, by which git knows which entries it cannot trust.
            await asyncio.to_thread(shutil.copy2, index, copy)
        return git.with_variables(GIT_INDEX_FILE=str(copy)).with_settings(
            {"core.splitIndex": "false", "core.safecrlf": "false"}
        )


def _is_left_out(untracked: str) -> bool:
    """A repository of its own ends in a slash."""
    return untracked.endswith("/") or staging.is_litter(untracked)


async def _store(git: Git, content: bytes) -> str:
    return await git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content)


async def _mode(diff: Diff, tree: str, path: str) -> int:
    git = diff.repository.git.with_variables(GIT_LITERAL_PATHSPECS="1")
    return int((await git.text("ls-tree", tree, "--", path))[:6], 8)


async def _checked_out(diff: Diff, path: str, blob: str, mode: int) -> bytes:
    """With the line ends and filters that git applies to that path."""
    how = ("blob",) if mode == 0o120000 else ("--filters", f"--path={path}")
    return (await diff.repository.git.run("cat-file", *how, blob)).stdout


async def _hunk(
    diff: Diff, file: FileDiff, sign: str, line: int
) -> tuple[list[bytes], list[bytes], tuple[slice, slice]]:
    """The old and the new lines, and where in each the run that holds a changed line is."""
    if file.status != "modified" or file.binary or "link" in file.kind or "submodule" in file.kind:
        raise UserError("This change has no parts. Use the key for the whole file.")
    git, blobs = diff.repository.git, file.blobs.split()
    old, new = [(await git.run("cat-file", "blob", it)).stdout for it in blobs]
    # One line of context, since without any git may split the change elsewhere.
    patch = await git.with_variables(GIT_LITERAL_PATHSPECS="1").run(
        "diff-tree", "-r", "-U1", "--no-ext-diff", "--no-textconv", diff.old, diff.new, "--",
        file.path,
    )  # fmt: skip
    for was, now in _runs(patch.stdout):
        own = {"-": was, "+": now}.get(sign)
        if own and own.start < line <= own.stop:
            return _split(old), _split(new), (was, now)
    raise UserError("Move the cursor to a changed line first.")


def _runs(patch: bytes) -> list[tuple[slice, slice]]:
    runs: list[tuple[slice, slice]] = []
    old = new = -1
    start: tuple[int, int] | None = None
    for line in patch.split(b"\n"):
        if old >= 0 and line[:1] in (b"-", b"+"):
            start = start or (old, new)
            old, new = old + (line[:1] == b"-"), new + (line[:1] == b"+")
        elif line[:1] != b"\\":
            runs += [(slice(start[0], old), slice(start[1], new))] if start else []
            start = None
            if found := _HUNK.match(line):
                # A side with no lines is numbered by the line before it.
                old, new = (int(found[at]) - (found[at + 1] != b"0") for at in (1, 3))
            elif old >= 0:
                old, new = old + 1, new + 1
    return runs


def _split(content: bytes) -> list[bytes]:
    """At line feeds alone, as git does."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)
