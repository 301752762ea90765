"""A scratch folder with a virtual environment, whose commands run in a sandbox."""

import asyncio
import os
import shlex
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from sweepspace_tui.checks.environment import KEPT_INSTALLS
from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.renaming import replace
from sweepspace_tui.sandbox.base import CommandResult, Sandbox
from sweepspace_tui.sandbox.copy_folder import CopyFolder
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.network.requests import Callers
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system import paths, processes
from sweepspace_tui.system.locks import try_lock
from sweepspace_tui.system.removal import remove_tree

_PROLOGUE = """unset PYTHONPATH PYTHONHOME UV_PROJECT_ENVIRONMENT
export VIRTUAL_ENV={venv} npm_config_prefix={venv} PIP_REQUIRE_VIRTUALENV=1
PATH="${{PWD%/*}}/venv/bin:${{PWD%/*}}/venv/Scripts:${{PWD%/*}}/venv:$PATH"
"""


class FolderEnvironment:
    """Commands can write only `own/`. The lock and the manifest lie beside it."""

    is_shared = True

    def __init__(self, home: Path, sandbox: Sandbox, closing: AsyncExitStack) -> None:
        self._home = home
        self._copy = home / "own" / "project"
        self._venv = home / "own" / "venv"
        self._sandbox = sandbox
        self._closing = closing
        self.folder = CopyFolder(str(self._copy))
        self.unconfined = sandbox.unconfined
        self.where = "a scratch folder"
        self.where += f", not confined ({self.unconfined})" if self.unconfined else ", confined"

    @classmethod
    async def open(cls, root: Path, key: str, path: str, callers: Callers) -> "FolderEnvironment":
        home = paths.worktrees_dir(root).with_suffix(".checks") / key
        await asyncio.to_thread(paths.private_dir, home.parent)
        closing = AsyncExitStack()
        opening = open_sandbox(SandboxSpec(root, home / "own", path=path), callers=callers)
        return cls(home, await closing.enter_async_context(opening), closing)

    @asynccontextmanager
    async def lock(self) -> AsyncIterator[None]:
        """Waits for the file lock, since `sweep-sandbox` uses this folder from its own process."""
        file = self._home.with_suffix(".lock")
        while (lock := try_lock(file)) is None:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        try:
            os.utime(file)
            yield
        finally:
            os.close(lock)

    def is_alive(self) -> bool:
        return True

    async def is_installed(self) -> bool:
        return await asyncio.to_thread((self._home / "installed").exists)

    async def reset(self, *, with_pip: bool) -> None:
        await asyncio.to_thread(self._clear)
        argv = [sys.executable, "-I", "-m", "venv", *([] if with_pip else ["--without-pip"])]
        done = await processes.run([*argv, str(self._venv)], cwd=self._home)
        if done.code:
            said = (done.stdout + done.stderr).decode(errors="replace").strip()
            raise UserError(f"Python cannot make a virtual environment.\n{said}")

    async def keep_install(self) -> None:
        await asyncio.to_thread((self._home / "installed").touch)

    async def read_manifest(self) -> bytes:
        return await asyncio.to_thread((self._home / "note").read_bytes)

    async def write_manifest(self, manifest: bytes) -> None:
        await asyncio.to_thread((self._home / "note.new").write_bytes, manifest)
        await asyncio.to_thread(replace, self._home / "note.new", self._home / "note")

    async def run(self, script: str, seconds: int) -> CommandResult:
        script = _PROLOGUE.format(venv=shlex.quote(str(self._venv))) + script
        # The copy's repository is a throwaway, and installs such as Husky's write its config.
        needs = Needs(git_settings=True)
        return await self._sandbox.run(script, needs, cwd=self._copy, timeout=seconds)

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
