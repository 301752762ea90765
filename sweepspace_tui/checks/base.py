"""The commit that a run's work is compared with."""

import asyncio
import os
from collections.abc import Collection

from sweepspace_tui.git.command import Git
from sweepspace_tui.sandbox.files import File, FileKind, Files, digest_of, may_copy

_KINDS: dict[str, FileKind] = {"100644": "file", "100755": "executable", "120000": "link"}


class BaseCommit:
    def __init__(
        self, git: Git, blobs: dict[str, tuple[FileKind, str]], submodules: list[str]
    ) -> None:
        self.names = set(blobs)
        self._git = git
        self._blobs = blobs
        self._submodules = tuple(f"{name}/" for name in submodules)
        self._read: dict[str, bytes] = {}

    @classmethod
    async def at(cls, git: Git, commit: str | None) -> "BaseCommit":
        """Lists the files of `commit`. Without a commit, every file counts as new."""
        entries = await git.fields("ls-tree", "-r", "-z", commit) if commit else []
        return await asyncio.to_thread(cls._listed, git, entries)

    @classmethod
    def _listed(cls, git: Git, entries: list[str]) -> "BaseCommit":
        blobs, submodules = {}, []
        for entry in entries:
            facts, _, name = entry.partition("\t")
            mode, _, blob = facts.split()
            if mode in _KINDS:
                blobs[name] = (_KINDS[mode], blob)
            else:
                submodules.append(name)
        return cls(git, blobs, submodules)

    def lacks(self, name: str) -> bool:
        return name not in self._blobs and not name.startswith(self._submodules)

    async def restored(self, files: Files, names: Collection[str]) -> Files:
        """`files`, with `names` as the base has them."""
        ids = {name: self._blobs[name][1] for name in names if name in self._blobs}
        if unread := {blob for blob in ids.values() if blob not in self._read}:
            self._read |= await self._git.blobs(unread)
        files = dict(files)
        for name in names:
            now, content = files.pop(name, None), self._read.get(ids.get(name, ""))
            if content is not None and may_copy(name, content, tracked=True):
                # A checkout on Windows may have turned the same lines into CRLF.
                if now and now.digest == digest_of(content.replace(b"\n", b"\r\n")):
                    files[name] = now
                else:
                    kind = now.kind if now and os.name == "nt" else self._blobs[name][0]
                    files[name] = File(digest_of(content), kind, content)
        return files
