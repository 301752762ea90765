"""A scratch folder with a virtual environment, whose commands run in the confined shell."""

import asyncio
import os
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO

from sweepspace_tui.checks.environment import KEPT_INSTALLS, OUTPUT_BYTES, CopiedFile, Stamp
from sweepspace_tui.checks.results import TIMED_OUT
from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.files import LARGEST_FILE, without_links
from sweepspace_tui.sandbox.local import RunShell, open_shell
from sweepspace_tui.store.user_files import replace
from sweepspace_tui.system import paths, processes
from sweepspace_tui.system.locks import try_lock
from sweepspace_tui.system.posix_shell import posix_shell
from sweepspace_tui.system.removal import remove_tree

_PROLOGUE = """exec 1>&2
unset PYTHONPATH PYTHONHOME UV_PROJECT_ENVIRONMENT
export VIRTUAL_ENV={venv} npm_config_prefix={venv} PIP_REQUIRE_VIRTUALENV=1
PATH="${{PWD%/*}}/venv/bin:${{PWD%/*}}/venv/Scripts:${{PWD%/*}}/venv:$PATH"
"""


class FolderEnvironment:
    """Commands can write only `own/`. The lock and the notes lie beside it."""

    is_shared = True

    def __init__(self, home: Path, shell: RunShell, closing: AsyncExitStack) -> None:
        self._home = home
        self._copy = home / "own" / "project"
        self._venv = home / "own" / "venv"
        self._shell = shell
        self._closing = closing
        self.folder = str(self._copy)
        self.unconfined = shell.unconfined
        self.where = "a scratch folder"
        self.where += f", not confined ({self.unconfined})" if self.unconfined else ", confined"

    @classmethod
    async def open(cls, root: Path, key: str, path: str) -> "FolderEnvironment":
        home = paths.worktrees_dir(root).with_suffix(".checks") / key
        await asyncio.to_thread(paths.private_dir, home.parent)
        closing = AsyncExitStack()
        shell = open_shell(root, home / "own", read_only=False, path=path)
        return cls(home, await closing.enter_async_context(shell), closing)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """`sweep-sandbox` uses the same folder from a process of its own."""
        file = self._home.with_suffix(".lock")
        while (lock := try_lock(file)) is None:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        try:
            os.utime(file)
            yield
        finally:
            os.close(lock)

    async def is_alive(self) -> bool:
        return True

    async def is_installed(self) -> bool:
        return await asyncio.to_thread((self._home / "installed").exists)

    async def start_afresh(self, *, with_pip: bool) -> None:
        await asyncio.to_thread(self._clear)
        argv = [sys.executable, "-I", "-m", "venv", *([] if with_pip else ["--without-pip"])]
        done = await processes.run([*argv, str(self._venv)], cwd=self._home)
        if done.code:
            said = (done.stdout + done.stderr).decode(errors="replace").strip()
            raise UserError(f"Python cannot make a virtual environment.\n{said}")

    async def keep_install(self) -> None:
        await asyncio.to_thread((self._home / "installed").touch)

    async def read_note(self) -> bytes:
        return await asyncio.to_thread((self._home / "note").read_bytes)

    async def write_note(self, note: bytes) -> None:
        await asyncio.to_thread((self._home / "note.new").write_bytes, note)
        await asyncio.to_thread(replace, self._home / "note.new", self._home / "note")

    async def put(self, copied: Sequence[CopiedFile]) -> None:
        await _to_the_end(asyncio.create_task(asyncio.to_thread(self._put, copied)))

    async def remove(self, names: Sequence[str]) -> None:
        await _to_the_end(asyncio.create_task(asyncio.to_thread(self._remove, names)))

    async def stamps(self, names: Sequence[str]) -> dict[str, Stamp]:
        return await asyncio.to_thread(self._stamps, names)

    async def get(self, name: str) -> bytes | None:
        return await asyncio.to_thread(self._get, name)

    async def run(self, script: str, seconds: int) -> tuple[int, bytes]:
        # The copy's repository is a throwaway, and installs such as Husky's write its config.
        launch = await self._shell.launch(Needs(git_settings=True))
        program = launch.program or await asyncio.to_thread(posix_shell)
        script = _PROLOGUE.format(venv=shlex.quote(str(self._venv))) + script
        # A file, not a pipe: a daemon that the command leaves behind would hold a pipe open.
        with tempfile.TemporaryFile() as output:
            async with processes.spawn(
                [program, "-s"],
                cwd=self._copy,
                env=launch.env,
                stderr=output,
                leaves_nothing=not self.unconfined,
            ) as process:
                assert process.stdin
                process.stdin.write(os.fsencode(script))
                process.stdin.close()
                try:
                    code = await asyncio.wait_for(process.wait(), seconds)
                except TimeoutError:
                    code = TIMED_OUT
            return code, await asyncio.to_thread(_both_ends, output)

    async def close(self) -> None:
        await self._closing.aclose()

    def _clear(self) -> None:
        locks = sorted(self._home.parent.glob("*.lock"), key=os.path.getmtime, reverse=True)
        for file in locks[KEPT_INSTALLS:]:
            if file.with_suffix("").exists() and (lock := try_lock(file)) is not None:
                with suppress(OSError):
                    (file.with_suffix("") / "installed").unlink(missing_ok=True)
                    remove_tree(file.with_suffix(""))
                os.close(lock)
        remove_tree(self._home)
        self._copy.mkdir(parents=True)

    def _put(self, copied: Sequence[CopiedFile]) -> None:
        """Whatever a command has left in the way goes, so that no write follows its link."""
        ready = {self._copy.parent}
        for file in copied:
            path = self._copy / file.name
            for folder in reversed(path.parents[: file.name.count("/") + 1]):
                if folder not in ready and not (folder.is_dir() and folder.resolve() == folder):
                    remove_tree(folder)
                    folder.mkdir()
                ready.add(folder)
            remove_tree(path)
            if file.kind == "link":
                path.symlink_to(os.fsdecode(file.content))
                continue
            path.write_bytes(file.content)
            path.chmod(0o755 if file.kind == "executable" else 0o644)
            os.utime(path, (file.written, file.written))

    def _remove(self, names: Sequence[str]) -> None:
        is_inside = without_links(self._copy.parent)
        for name in names:
            if is_inside(f"project/{name}"):
                remove_tree(self._copy / name)
                # Python would import an empty folder as a package.
                with suppress(OSError):
                    for folder in (self._copy / name).parents[: name.count("/")]:
                        folder.rmdir()

    def _stamps(self, names: Sequence[str]) -> dict[str, Stamp]:
        stamps = {}
        for name in names:
            try:
                status = os.lstat(f"{self.folder}/{name}")
            except OSError:
                continue
            stamps[name] = (status.st_size, status.st_mtime_ns)
        return stamps

    def _get(self, name: str) -> bytes | None:
        path = self._copy / name
        if path.is_file() and path.resolve() == path and path.stat().st_size <= LARGEST_FILE:
            return path.read_bytes()
        return None


async def _to_the_end(writing: asyncio.Task[None]) -> None:
    """A cancelled turn must not end while its thread still writes the copy."""
    try:
        await asyncio.shield(writing)
    finally:
        await asyncio.wait([writing])


def _both_ends(output: IO[bytes]) -> bytes:
    size = output.seek(0, os.SEEK_END)
    output.seek(0)
    start = output.read(OUTPUT_BYTES)
    output.seek(max(len(start), size - OUTPUT_BYTES))
    return start + output.read(OUTPUT_BYTES)
