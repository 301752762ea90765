"""A folder that holds copies of files, on this machine or in a container."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sweepspace_tui.sandbox.files import FileKind
from sweepspace_tui.sandbox.portable import FILE_REQUESTS

FileStamp = tuple[int, int]
"""A file's size, and when it was written in nanoseconds."""


@dataclass(frozen=True)
class CopiedFile:
    name: str
    kind: FileKind
    content: bytes
    written: int
    """In whole seconds."""


async def _on_this_machine(request: str, /, *data: bytes, **arguments: Any) -> Any:
    work = asyncio.create_task(asyncio.to_thread(FILE_REQUESTS[request], *data, **arguments))
    try:
        return await asyncio.shield(work)
    finally:
        # A cancelled caller must not give up its lock while the thread still writes.
        await asyncio.wait([work])


@dataclass(frozen=True)
class CopyFolder:
    path: str
    ask: Callable[..., Awaitable[Any]] = _on_this_machine
    """Carries out one of `FILE_REQUESTS` where the folder is."""

    async def put(self, files: Sequence[CopiedFile]) -> None:
        rows = [(file.name, file.kind, file.written, len(file.content)) for file in files]
        contents = b"".join(file.content for file in files)
        await self.ask("put_files", contents, top=self.path, files=rows)

    async def remove(self, names: Sequence[str]) -> None:
        await self.ask("remove_files", top=self.path, names=names)

    async def stamps(self, names: Sequence[str]) -> dict[str, FileStamp]:
        """Of those that exist."""
        found = await self.ask("stamp_files", top=self.path, names=names) if names else {}
        return {name: (size, written) for name, (size, written) in found.items()}

    async def get(self, name: str) -> bytes | None:
        """None unless it is a plain file within the size limit."""
        content: bytes | None = await self.ask("get_file", top=self.path, name=name)
        return content
