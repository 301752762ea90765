"""Lists the uncommitted files with the agents that changed them, and acts on them."""

import asyncio
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import staging
from sweepspace_tui.git.diffs import Diff, FileDiff
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.git.uncommitted import Comparison, Uncommitted
from sweepspace_tui.plugins.changes.authors import Content, surviving
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.plugins.undo.records import RestoreResult
from sweepspace_tui.plugins.undo.store import MAX_TEXT_BYTES, FileVersion
from sweepspace_tui.plugins.undo.table import LoggedEdit

_SUBJECT_LENGTH = 72


@dataclass(frozen=True)
class UncommittedFile:
    file: FileDiff
    edits: Sequence[LoggedEdit]
    """Those that are still part of it, oldest first."""
    staged: str
    """`all`, `part`, or empty."""

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys((self.file.old_path, self.file.path)))

    @property
    def by(self) -> list[str]:
        return list(dict.fromkeys(it.who for it in self.edits if it.edit.source != "unsure"))

    @property
    def maybe(self) -> list[str]:
        """Agents whose command was running when it changed. The user may have changed it."""
        return [who for who in dict.fromkeys(it.who for it in self.edits) if who not in self.by]

    @property
    def inferred(self) -> list[str]:
        """Those of `by` whose commands, and not their edit tools, are taken to have changed it."""
        certain = {it.who for it in self.edits if it.edit.source == "tool"}
        return [who for who in self.by if who not in certain]


class Changes:
    def __init__(self, root: Path, scratch: Path, checkpoints: Checkpoints) -> None:
        self._root, self._checkpoints = root, checkpoints
        self._git = Uncommitted(root, scratch)
        self._surviving: dict[object, set[int]] = {}

    async def read(self) -> tuple[Diff, list[UncommittedFile]]:
        compared = await self._git.compare()
        by_path: dict[str, list[LoggedEdit]] = {}
        for logged in await self._checkpoints.table.logged_edits():
            by_path.setdefault(logged.edit.path, []).append(logged)
        changes, known = [], dict[object, set[int]]()
        for file in compared.diff.files:
            edits: list[LoggedEdit] = []
            for path in dict.fromkeys((file.old_path, file.path)):
                if logged_here := by_path.get(path):
                    key = path, file, tuple(it.edit for it in logged_here)
                    known[key] = self._surviving.get(key) or await self._find(
                        compared.diff, file, path, logged_here
                    )
                    edits += (logged_here[at] for at in sorted(known[key]) if at >= 0)
            changes.append(UncommittedFile(file, edits, _staged(compared, file)))
        self._surviving = known
        return compared.diff, changes

    async def revert(self, file: FileDiff) -> RestoreResult:
        """Puts the file back as it is committed. Undo takes that back."""
        compared = await self._as_shown(file)
        if "submodule" in file.kind:
            raise UserError("Use git to move a submodule back.")
        _refuse_if_part_staged(compared, file)
        committed = await self._git.committed(compared.diff, file)
        if committed:
            committed = await asyncio.to_thread(self._mode, file.path, committed[0]), committed[1]
        wanted = {file.path: None, file.old_path: committed}
        result = await self._checkpoints.replace_files(f"Revert {file.path}", wanted)
        if not result.clashes and compared.staged & wanted.keys():
            await self._git.unstage(wanted)
        return result

    async def revert_hunk(self, file: FileDiff, sign: str, line: int) -> RestoreResult:
        compared = await self._with_lines(file)
        _refuse_if_part_staged(compared, file)
        content = await self._git.without_hunk(compared.diff, file, sign, line)
        mode = (await asyncio.to_thread(os.lstat, self._root / file.path)).st_mode
        title = f"Revert {file.path}:{line}"
        result = await self._checkpoints.replace_files(title, {file.path: (mode, content)})
        if not result.clashes and file.path in compared.staged:
            await self._git.stage([file.path])
        return result

    async def stage_hunk(self, file: FileDiff, sign: str, line: int) -> None:
        await self._git.stage_hunk((await self._with_lines(file)).diff, file, sign, line)

    async def toggle_staged(self, changes: Sequence[UncommittedFile]) -> list[str]:
        """Stages them, or unstages them if all are staged. Returns the secret files left out."""
        paths, left_out = await self.committable(changes)
        if all(it.staged == "all" for it in changes if it.file.path not in left_out):
            await self._git.unstage(paths)
        else:
            await self._git.stage(paths)
        return left_out

    async def committable(self, changes: Sequence[UncommittedFile]) -> tuple[list[str], list[str]]:
        """Their paths, and apart from those the new secret files, which stay out of git."""
        new = [it.file.path for it in changes if it.file.status != "modified" and not it.staged]
        secret = await staging.secret_files(self._root, new, tracked=False)
        return [path for it in changes for path in it.paths if path not in secret], sorted(secret)

    async def commit(self, message: str, paths: Sequence[str]) -> str:
        """Commits what is staged, and `paths`."""
        compared = await self._git.compare()
        listed = {path for it in compared.diff.files for path in (it.old_path, it.path)}
        if unlisted := sorted(compared.staged - listed):
            raise UserError(
                f"Git holds a staged change to {listing(unlisted, 5)} that is not shown here, as "
                "the checkout no longer has it. Drop it with `git restore --staged`, or commit "
                "with git."
            )
        return await self._git.commit(message, paths)

    async def _as_shown(self, file: FileDiff) -> Comparison:
        compared = await self._git.compare()
        if file not in compared.diff.files:
            raise UserError(f"{plain_path(file.path)} changed just now. Look at it again.")
        return compared

    async def _with_lines(self, file: FileDiff) -> Comparison:
        compared = await self._as_shown(file)
        if file.path in compared.too_large:
            raise UserError(f"{plain_path(file.path)} is too large to take apart.")
        return compared

    def _mode(self, path: str, in_git: int) -> int:
        """The file's present mode, with the executable bit that git has for it."""
        if stat.S_ISLNK(in_git):
            return stat.S_IFLNK
        file = self._root / path
        now = file.stat().st_mode if file.is_file() and not file.is_symlink() else in_git
        if os.name == "nt":
            return now | 0o666
        return now | (now & 0o444) >> 2 if in_git & 0o100 else now & ~0o111

    async def _find(
        self, diff: Diff, file: FileDiff, path: str, logged: list[LoggedEdit]
    ) -> set[int]:
        """The indexes in `logged` of the surviving edits. {-1} for none, so that it is truthy."""
        committed = now = None
        if "submodule" in file.kind:
            return {-1}
        if file.status != "added" and path == file.old_path:
            committed = await diff.blob(file, MAX_TEXT_BYTES, old=True)
        if file.status != "deleted" and path == file.path:
            now = await diff.blob(file, MAX_TEXT_BYTES, old=False)

        def find() -> set[int]:
            # Git's copy of these is not what the edits hold.
            is_opaque = file.encrypted or (now or b"").startswith(b"version https://git-lfs")
            if is_opaque or not all(self._is_comparable(it.edit.new) for it in logged):
                return {len(logged) - 1}
            edits = [(self._content(it.edit.old), self._content(it.edit.new)) for it in logged]
            return surviving(committed, now, edits)

        return await asyncio.to_thread(find) or {-1}

    def _is_comparable(self, version: FileVersion | None) -> bool:
        return not version or self._checkpoints.store.is_comparable(version)

    def _content(self, version: FileVersion | None) -> Content:
        if not version or version.is_folder:
            return None
        is_held = self._is_comparable(version)
        return Path(self._checkpoints.store.path(version.key)).read_bytes() if is_held else b""


def suggested_message(changes: Iterable[UncommittedFile]) -> str:
    """The prompts that led to the changes, or else the files' names."""
    changes = list(changes)
    logged = sorted((it for change in changes for it in change.edits), key=lambda it: it.checkpoint)
    prompts = list(dict.fromkeys(it.title for it in logged if it.edit.source != "unsure"))
    if len(prompts) == 1 and len(prompts[0]) <= _SUBJECT_LENGTH:
        return prompts[0]
    subject = f"Update {listing([it.file.path for it in changes], 3)}"
    return "\n".join([subject, "", *(f"- {it}" for it in prompts)]).strip()


def _refuse_if_part_staged(compared: Comparison, file: FileDiff) -> None:
    """Undo does not cover the index, and a reverted line must not stay staged."""
    if _staged(compared, file) == "part":
        raise UserError(
            f"Another version of {plain_path(file.path)} is staged, and undo could not bring "
            "that back. Stage the whole file first."
        )


def _staged(compared: Comparison, file: FileDiff) -> str:
    paths = {file.old_path, file.path}
    if not paths & compared.staged:
        return ""
    return "part" if paths & compared.unstaged else "all"
