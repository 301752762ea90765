"""A folder's files at one moment. Others write these folders, so no link is ever followed."""

import asyncio
import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sweepspace_tui.core.secrets import is_secret
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.staging import LITTER
from sweepspace_tui.sandbox.portable import LARGEST_FILE, without_links
from sweepspace_tui.system.private_folders import temporary_folder
from sweepspace_tui.system.removal import long_path

FileKind = Literal["file", "executable", "link"]


@dataclass(frozen=True, slots=True)
class File:
    digest: str
    kind: FileKind
    source: str | bytes = field(compare=False)
    """Its path or its content. A `Path` would triple what the garbage collector has to search."""

    def read(self) -> bytes:
        """The content, or a link's target. Blocks."""
        if isinstance(self.source, bytes):
            return self.source
        if os.path.islink(self.source):
            return os.fsencode(os.readlink(self.source))
        with open(self.source, "rb", buffering=0) as file:
            return file.readall()

    def holding(self, content: bytes) -> "File":
        return File(digest_of(content), self.kind, self.source)


Files = dict[str, File]
"""By path in the project, with forward slashes."""


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def differing(one: Files, other: Files) -> set[str]:
    changed = {n for n, file in one.items() if (twin := other.get(n)) is not file and twin != file}
    return changed | (other.keys() - one.keys())


def may_copy(name: str, content: bytes, *, tracked: bool) -> bool:
    """False for a secret file: a check runs a bot's code, and that bot reads its output."""
    return not is_secret(name, content, tracked=tracked)


class FolderScanner:
    """Lists the files that git tracks or would add, without secrets. Rereads only changed ones."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tracked: set[str] = set()
        """Names that count even once they are ignored and out of the index."""
        self._untracked: set[str] = set()
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._known: dict[str, File | None] = {}

    async def scan(self) -> Files:
        excludes = (f"--exclude={pattern}" for pattern in LITTER)
        listing = ("ls-files", "-zt", "--cached", "--others", "--exclude-standard", *excludes)
        git = Git(self.folder)
        if await asyncio.to_thread(os.path.lexists, self.folder / ".git"):
            rows = await git.fields(*listing)
        else:
            with temporary_folder() as empty:
                await Git(empty).run("init", "-q", "--bare", "--template=")
                git = git.with_variables(GIT_DIR=str(empty), GIT_WORK_TREE=str(self.folder))
                rows = await git.fields(*listing)
        names = {row[2:] for row in rows}
        self._untracked = {row[2:] for row in rows if row[0] == "?"} - self.tracked
        return await asyncio.to_thread(lambda: dict(self._look(names | self.tracked)))

    def _look(self, names: Iterable[str]) -> Iterator[tuple[str, File]]:
        is_inside, top = without_links(self.folder), f"{self.folder}/"
        for name in names:
            # A name that ends in a slash is somebody's own repository, not a submodule.
            if name.endswith("/") or not is_inside(name):
                continue
            try:
                status = os.lstat(long_path(top + name))
                if stat.S_ISDIR(status.st_mode):
                    if os.path.lexists(f"{top}{name}/.git"):
                        yield from self._look(self._in_submodule(name))
                elif file := self._file(name, status):
                    yield name, file
            except OSError:
                continue

    def _file(self, name: str, status: os.stat_result) -> File | None:
        mode, tracked = status.st_mode, name not in self._untracked
        times = status.st_mtime_ns, status.st_ctime_ns
        stamp = (status.st_size, *times, status.st_ino, mode, tracked)
        if self._stamps.get(name) == stamp:
            return self._known[name]
        file = None
        if stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and status.st_size <= LARGEST_FILE):
            kind: FileKind = (
                "link" if stat.S_ISLNK(mode) else "executable" if mode & 0o100 else "file"
            )
            path = long_path(f"{self.folder}/{name}")
            content = File("", kind, path).read()
            # Windows has no such bit, and a container needs it to start `./gradlew`.
            if os.name == "nt" and kind == "file" and content.startswith(b"#!"):
                kind = "executable"
            if may_copy(name, content, tracked=tracked):
                file = File(digest_of(content), kind, path)
        self._known[name], self._stamps[name] = file, stamp
        return file

    def _in_submodule(self, name: str) -> Iterator[str]:
        """Lists a submodule without git, which would read a config that a bot can write."""
        left_out = {".git", *LITTER}
        for folder, folders, files in os.walk(self.folder / name):
            folders[:] = set(folders) - left_out
            inside = Path(folder).relative_to(self.folder).as_posix()
            yield from (f"{inside}/{file}" for file in files if file not in left_out)
