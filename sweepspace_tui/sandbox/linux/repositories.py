"""Lets a confined command commit, but not plant a hook, move another branch or commit a mask."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.sandbox.linux.mounts import MountKind, Mounts, is_real_path
from sweepspace_tui.system.environment import without_sign_ins
from sweepspace_tui.system.paths import real

_FILTER = "sweepspace-mask"
_SETTINGS = {
    # Asked for a masked file, git gets what it has already. For a new one, this fails.
    f"filter.{_FILTER}.clean": "git cat-file blob :0:%f",
    f"filter.{_FILTER}.smudge": "cat",
    f"filter.{_FILTER}.required": "true",
    "core.checkStat": "minimal",
    "core.trustCtime": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
SETTINGS_VARIABLE = "GIT_CONFIG_PARAMETERS"
SETTINGS_VALUE = " ".join(f"'{name}={value}'" for name, value in _SETTINGS.items())

_SHARED_AND_WRITABLE = frozenset({"objects", "refs", "logs", "reftable", "lfs", "rr-cache"})
_UNREAD = frozenset({"branches", "description", "COMMIT_EDITMSG", "FETCH_HEAD", "ORIG_HEAD"})
"""By git in a linked worktree. They change often, and the mounts would be made again."""
_REDIRECTS = ("commondir", "gitdir", "config.worktree")
"""Files that can point git at another config."""
_HEADER_SETTING = re.compile(r"(?im)^\s*extraheader\s*=.*$")


@dataclass(frozen=True)
class GitLayout:
    checkout: Path
    git_dir: Path
    common_dir: Path
    """Differs from `git_dir` in a linked worktree."""

    @classmethod
    def at(cls, checkout: Path) -> Self | None:
        git_dir = checkout / ".git"
        if git_dir.is_file():
            git_dir = checkout / _text(git_dir).removeprefix("gitdir:").strip()
        if not os.path.isfile(git_dir / "HEAD"):
            return None
        return cls(checkout, real(git_dir), real(git_dir / _text(git_dir / "commondir").strip()))

    def index_stamp(self) -> tuple[int, ...]:
        """Differs once git has written its index."""
        with suppress(OSError):
            found = os.stat(self.git_dir / "index")
            return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        return ()

    def branch_folder(self) -> Path:
        """The folder of the current branch's ref, which git must write to move the branch."""
        heads = self.common_dir / "refs" / "heads"
        ref = self.common_dir / _text(self.git_dir / "HEAD").removeprefix("ref:").strip()
        return folder if (folder := real(ref.parent)).is_relative_to(heads) else heads

    def open_for_commits(
        self, mounts: Mounts, branch_folder: Path, scratch: Path, *, settings: bool
    ) -> None:
        mounts.set(self.git_dir, MountKind.WRITE)
        if self.git_dir == self.common_dir:
            return
        if settings:
            mounts.set(self.common_dir, MountKind.WRITE)
        else:
            self._share_only_history(mounts, scratch)
        if (heads := self.common_dir / "refs" / "heads").is_dir():
            branch_folder.mkdir(parents=True, exist_ok=True)
            mounts.set(heads, MountKind.READ)
            mounts.set(branch_folder, MountKind.WRITE)

    def _share_only_history(self, mounts: Mounts, scratch: Path) -> None:
        # Git takes locks in the shared folder. They go into a scratch copy of its top level,
        # where nothing that a command leaves can reach the user's checkout.
        mounts.set(self.common_dir, MountKind.SCRATCH, scratch)
        # Commands can share the copy, so none may make hooks there for another.
        mounts.set(self.common_dir / "hooks", MountKind.READ, mounts.folder_with({}))
        if shutil.which("git-lfs"):
            (self.common_dir / "lfs").mkdir(exist_ok=True)
        # Packed refs or a shallow fetch would be lost with that copy, so both are made to fail.
        mounts.replace(self.common_dir / "packed-refs", b"")
        mounts.replace(self.common_dir / "shallow.lock", b"")
        for entry in filter(is_real_path, self.common_dir.iterdir()):
            if entry.suffix != ".lock" and entry.name not in _UNREAD:
                mounts.set(
                    entry, MountKind.WRITE if entry.name in _SHARED_AND_WRITABLE else MountKind.READ
                )

    def guarded(self, *, settings: bool) -> list[Path]:
        """The files that decide which programs the user's own git runs."""
        shared = ["commondir", *([] if settings else ["hooks", "config"])]
        return [
            *([self.checkout / ".git"] if (self.checkout / ".git").is_file() else []),
            *(self.common_dir / name for name in shared),
            *(self.git_dir / name for name in _REDIRECTS),
        ]

    def pin(self, mounts: Mounts) -> None:
        """Mounts each git folder above the hooks, so that none can be renamed and replaced."""
        for folder in (self.common_dir, *self.common_dir.parents):
            if ".git" in folder.parts and mounts.can_write(folder):
                mounts.set(folder, MountKind.WRITE)
        mounts.protect(self.common_dir / "worktrees")
        if mounts.can_write(hooks := self.common_dir / "hooks") and not os.path.lexists(hooks):
            hooks.mkdir()

    def replace_config(self, mounts: Mounts, *, credentials: bool) -> None:
        """Mounts a copy of the config without tokens, and with our settings added."""
        path = self.common_dir / "config"
        if mounts.can_write(path) or not (mounts.over(path).is_real and is_real_path(path)):
            return
        text = _text(path)
        if not credentials:
            text = without_sign_ins(_HEADER_SETTING.sub("", text))
        for name, value in _SETTINGS.items():
            section, *subsection, key = name.split(".")
            text += f"\n[{' '.join([section, *map(json.dumps, subsection)])}]\n{key} = {value}\n"
        mounts.replace(path, os.fsencode(text))

    def keep_out_of_commits(self, mounts: Mounts, masked: Iterable[Path]) -> None:
        """Makes git ignore masked files, through `info`, which outranks the project's rules."""
        info = self.common_dir / "info"
        patterns = [_pattern(path.relative_to(self.checkout)) for path in masked]
        if not patterns or real(info) != info:
            return
        if mounts.can_write(info):
            info.mkdir(exist_ok=True)
        over = mounts.over(info)
        if not ((over.is_real and info.is_dir()) or over.kind is MountKind.SCRATCH):
            return
        files = {}
        added = {
            "exclude": patterns,
            "attributes": [f"{pattern} filter={_FILTER} -text -ident" for pattern in patterns],
        }
        for name in ("exclude", "attributes", "sparse-checkout", "grafts"):
            own = _text(info / name) if is_real_path(info / name) else ""
            if lines := "\n".join(filter(None, [own, *added.get(name, [])])):
                files[name] = os.fsencode(f"{lines}\n")
        mounts.set(info, MountKind.READ, mounts.folder_with(files))


def _pattern(relative: Path) -> str:
    """A pattern for this path alone, valid in both `exclude` and `attributes`."""
    escaped = re.sub(r"([\\*?\[])", r"\\\1", relative.as_posix())
    return "/" + re.sub(r"(?a)\s", "[[:space:]]", escaped)


def _text(path: Path) -> str:
    return os.fsdecode(read_small_or_empty(path))
