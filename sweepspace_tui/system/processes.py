"""Child processes without a terminal. Each has an owner that ends it."""

import asyncio
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from sweepspace_tui.system.trees import ProcessTree

LINE_LIMIT = 64 * 1024 * 1024

if sys.platform == "win32":
    import ctypes

    _CREATE_SUSPENDED = 0x4

    def _flags(brief: bool) -> int:
        """Suspended, so that it starts nothing before it is in its job.

        A console of its own keeps its Ctrl+C from us, but costs a second process.
        """
        shares = brief and ctypes.windll.kernel32.GetConsoleCP()
        return _CREATE_SUSPENDED | (0 if shares else subprocess.CREATE_NO_WINDOW)

else:

    def _flags(brief: bool) -> int:
        return 0


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: bytes
    stderr: bytes


@asynccontextmanager
async def spawn(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stderr: int | IO[bytes] = subprocess.PIPE,
    output: IO[bytes] | None = None,
    leaves_nothing: bool = False,
    tree: ProcessTree | None = None,
) -> AsyncIterator[asyncio.subprocess.Process]:
    """A child with pipes. Leaving the block ends it and all that it started.

    `output` is a file that takes both its output and its errors.
    `leaves_nothing` saves the search for leftovers when the child has ended by itself.
    `tree` is a new one, for a caller that wants to know what the child starts.
    """
    tree = tree or ProcessTree()
    process: asyncio.subprocess.Process | None = None

    async def start() -> asyncio.subprocess.Process:
        nonlocal process
        process = await asyncio.create_subprocess_exec(
            *argv,
            cwd=cwd,
            env=tree.environment(os.environ if env is None else env),
            stdin=subprocess.PIPE,
            stdout=output or subprocess.PIPE,
            stderr=output or stderr,
            limit=LINE_LIMIT,
            start_new_session=True,
            creationflags=_flags(brief=leaves_nothing),
        )
        tree.adopt(process.pid)
        if sys.platform == "win32":
            psutil.Process(process.pid).resume()
        return process

    async def end() -> None:
        if not starting.done():
            await asyncio.wait([starting])
        if process is None or (leaves_nothing and process.returncode is not None):
            tree.release()
            return
        await asyncio.to_thread(tree.end)
        if process.stdin:
            process.stdin.close()

    # If its start is cancelled, asyncio kills the child alone, and waits for what that has started.
    starting = asyncio.create_task(start())
    try:
        yield await asyncio.shield(starting)
    finally:
        await asyncio.shield(end())


async def run(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
    keep: int | None = None,
) -> Finished:
    """Raises `OSError` if it cannot start, and `TimeoutError` once it has been ended for time.

    With `keep`, only the last so many bytes of its output and of its errors are held.
    """
    async with spawn(argv, cwd=cwd, env=env, leaves_nothing=True) as process:
        async with asyncio.timeout(timeout):
            stdout, stderr = await (
                _ends(process, stdin, keep) if keep else process.communicate(stdin)
            )
        return Finished(await process.wait(), stdout, stderr)


async def _ends(
    process: asyncio.subprocess.Process, stdin: bytes, keep: int
) -> tuple[bytes, bytes]:
    async def end_of(stream: asyncio.StreamReader | None) -> bytes:
        kept = bytearray()
        while stream and (data := await stream.read(keep)):
            kept += data
            del kept[:-keep]
        return bytes(kept)

    assert process.stdin
    process.stdin.write(stdin)
    process.stdin.close()
    ends = await asyncio.gather(end_of(process.stdout), end_of(process.stderr))
    await process.wait()
    return ends


def at_work_in(program: str, folders: Sequence[Path]) -> list[psutil.Process]:
    """The processes of that name whose current folder is in one of these. Blocks."""
    return [
        process
        for process in psutil.process_iter(["name", "cwd"])
        if Path(process.info["name"] or "").stem == program
        and any(Path(process.info["cwd"] or "").is_relative_to(folder) for folder in folders)
    ]


def runs_from(folder: Path) -> bool:
    """Whether the program or the script of some process lies in the folder. Blocks."""
    return any(
        Path(word).is_relative_to(folder)
        for process in psutil.process_iter(["exe", "cmdline"])
        for word in (process.info["exe"] or "", *(process.info["cmdline"] or ()))
    )
