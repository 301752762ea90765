"""The map as the rest of Sweepspace uses it. Every answer is about the files as they are now."""

import asyncio
import itertools
import logging
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from sweepspace_tui.codemap.model import (
    CONTEXT_TOKENS,
    EVERYTHING,
    HEADER,
    SOURCE,
    Building,
    Change,
    Definition,
    FileDetails,
    Hit,
    MapAnswer,
    MapRequest,
    MapSummary,
    Need,
    Reply,
    frame,
)
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Progress
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.system import processes

if TYPE_CHECKING:
    from sweepspace_tui.codemap.tools import Meter

log = logging.getLogger(__name__)

_PROGRESS = partial(Progress, "map", "Building the map")


class CodeMap:
    """The client of the map's process, which it starts on first use and after a crash."""

    def __init__(self, root: Path, cache_dir: Path, events: Events) -> None:
        self.root = root.resolve()
        self.last_files: list[str] = []
        """What `files` last gave, to show while it looks again."""
        self._cache_dir = cache_dir.absolute()
        self._events = events
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Reply]] = {}
        self._outbox: asyncio.Queue[MapRequest] = asyncio.Queue()
        self._worker: asyncio.Task[None] | None = None
        self._ending: set[asyncio.Task[None]] = set()
        self._building = False

    async def close(self) -> None:
        tasks = [*self._ending, *filter(None, [self._worker])]
        if self._worker:
            self._worker.cancel()
            self._worker_ended()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def refresh(self, folder: Path | None = None) -> MapSummary:
        """Returns when the map is complete and current."""
        return cast(MapSummary, await self._ask(folder, "summary", EVERYTHING))

    def tools(self, folder: Path | None = None, meter: "Meter | None" = None) -> list[Tool]:
        """The agents' tools, for the project or for the worktree in `folder`."""
        from sweepspace_tui.codemap.tools import map_tools  # Not before the first frame.

        return map_tools(partial(self._ask, folder), meter)

    async def overview(self, budget: int, folder: Path | None = None) -> str:
        """The `overview` tool's text, for an agent that can only be handed a file."""
        answer = await self._ask(folder, "overview", SOURCE, path="", budget=budget)
        return cast(MapAnswer, answer).text

    async def files(self) -> list[str]:
        """The mapped files' paths, sorted."""
        self.last_files = cast(list[str], await self._ask(None, "files", SOURCE))
        return self.last_files

    async def search(self, query: str, limit: int) -> list[Hit]:
        return cast(list[Hit], await self._ask(None, "hits", SOURCE, query=query, limit=limit))

    async def related(self, what: str, path: str, line: int, limit: int) -> list[Hit]:
        """The `uses` or the `tests` of the definition around a line."""
        found = await self._ask(None, f"{what} of", EVERYTHING, path=path, line=line, limit=limit)
        return cast(list[Hit], found)

    async def context(self, query: str) -> str:
        answer = await self._ask(None, "context", EVERYTHING, query=query, budget=CONTEXT_TOKENS)
        return cast(MapAnswer, answer).text

    async def outline(self, path: str) -> list[Definition]:
        found = await self._ask(None, "definitions", Need(only=path), path=path)
        return cast(list[Definition], found)

    async def details(self, path: str) -> FileDetails:
        return cast(FileDetails, await self._ask(None, "details", SOURCE, path=path))

    async def changed_definitions(self, path: str, before: bytes, after: bytes) -> list[Change]:
        """What differs between two contents of a file. `path` only tells the language."""
        found = await self._ask(None, "changes", SOURCE, path=path, before=before, after=after)
        return cast(list[Change], found)

    async def users(self, path: str, symbol: str, among: Sequence[str]) -> list[str]:
        """Which of the files `among` use a definition of `path`, even one just removed.

        Paths are relative to the project, with forward slashes.
        """
        arguments = {"path": path, "symbol": symbol, "among": list(among)}
        return cast(list[str], await self._ask(None, "users", EVERYTHING, **arguments))

    async def _ask(self, folder: Path | None, question: str, need: Need, **arguments: Any) -> Any:
        number = next(self._numbers)
        answered = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._outbox.put_nowait(MapRequest(number, folder or self.root, question, arguments, need))
        self._worker = self._worker or asyncio.create_task(self._run_worker(self._outbox))
        reply = await answered
        if reply.fault:
            log.error("The map failed on %s:\n%s", question, reply.fault)
            raise UserError(f"The map could not answer ({reply.fault.splitlines()[-1]}).")
        if reply.refusal:
            raise UserError(reply.refusal)
        return reply.value

    async def _run_worker(self, outbox: asyncio.Queue[MapRequest]) -> None:
        # With -P, a project's own `json.py` cannot stand in for Python's.
        argv = [sys.executable, "-P", "-m", "sweepspace_tui.codemap.worker"]
        argv += [str(self.root), str(self._cache_dir)]
        try:
            async with processes.spawn(argv, stderr=subprocess.DEVNULL) as process:
                assert process.stdin and process.stdout
                sending = asyncio.create_task(_send_all(outbox, process.stdin))
                try:
                    with suppress(asyncio.IncompleteReadError):
                        await self._receive_all(process.stdout)
                finally:
                    sending.cancel()
                self._worker_ended()
        except OSError:
            log.exception("The map's process did not start")
            self._worker_ended()

    async def _receive_all(self, stream: asyncio.StreamReader) -> None:
        while True:
            size = int.from_bytes(await stream.readexactly(HEADER))
            message = pickle.loads(await stream.readexactly(size))
            if isinstance(message, Building):
                self._building = True
                self._events.emit(_PROGRESS(message.done, message.total))
            else:
                self._deliver(message)

    def _deliver(self, reply: Reply) -> None:
        answered = self._waiting.pop(reply.number)
        if not answered.cancelled():
            answered.set_result(reply)
        if self._building and not self._waiting:
            self._building = False
            self._events.emit(_PROGRESS(finished=True))

    def _worker_ended(self) -> None:
        if self._worker:
            self._ending.add(self._worker)
            self._worker.add_done_callback(self._ending.discard)
        self._worker, self._outbox = None, asyncio.Queue()
        for number in list(self._waiting):
            self._deliver(Reply(number, refusal="The map's process ended. Ask again."))


async def _send_all(outbox: asyncio.Queue[MapRequest], stream: asyncio.StreamWriter) -> None:
    while True:
        stream.write(frame(await outbox.get()))
