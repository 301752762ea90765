"""Runs git without hooks, prompts, or the caller's idea of where the repository is."""

import asyncio
import io
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.system import processes
from sweepspace_tui.system.programs import find_program

OLDEST_GIT = "2.39"

_ALWAYS = {
    # No hook can lie under a file. Git LFS would make a folder of /dev/null on Windows.
    "core.hooksPath": __file__,
    "core.fsmonitor": "false",
    "core.longpaths": "true",
    "core.quotePath": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}
_INHERITED = (
    "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_LFS_", "GIT_SSH", "GIT_SSL_",
)  # fmt: skip


class GitError(UserError):
    """Git failed. The message holds git's own words."""


@dataclass(frozen=True)
class Git:
    folder: Path
    settings: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)

    def with_settings(self, settings: Mapping[str, str]) -> "Git":
        return replace(self, settings={**self.settings, **settings})

    def with_variables(self, **variables: str) -> "Git":
        return replace(self, variables={**self.variables, **variables})

    async def run(
        self, *arguments: str, stdin: bytes = b"", ok: Collection[int] = (0,)
    ) -> processes.Finished:
        try:
            done = await processes.run(
                [*_program(), *arguments], cwd=self.folder, env=self._environment(), stdin=stdin
            )
        except OSError as error:
            if not await asyncio.to_thread(self.folder.is_dir):
                raise GitError(f"{self.folder} is gone. Put it back, and try again.") from error
            raise GitError(f"Git cannot start in {self.folder}: {error.strerror}.") from error
        if done.code not in ok:
            raise _failure(arguments, done.stderr)
        return done

    async def text(self, *arguments: str, stdin: bytes = b"", ok: Collection[int] = (0,)) -> str:
        return os.fsdecode((await self.run(*arguments, stdin=stdin, ok=ok)).stdout).rstrip("\n")

    async def fields(
        self, *arguments: str, stdin: bytes = b"", ok: Collection[int] = (0,)
    ) -> list[str]:
        """Runs a command that was given `-z`, and splits its output."""
        output = (await self.run(*arguments, stdin=stdin, ok=ok)).stdout
        return os.fsdecode(output).split("\0")[:-1]

    async def succeeds(self, *arguments: str) -> bool:
        """Returns whether the command exits with 0 rather than 1."""
        return (await self.run(*arguments, ok=(0, 1))).code == 0

    async def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The content of each, by its id. Those that are missing are left out."""
        done = await self.run("cat-file", "--batch", stdin="\n".join(ids).encode())
        output, found = io.BytesIO(done.stdout), {}
        while header := output.readline().split():
            if header[-1].isdigit():
                found[header[0].decode()] = output.read(int(header[-1]))
                output.readline()
        return found

    async def stage(self, paths: Iterable[str]) -> None:
        """`git add` would start git inside each submodule, with a config that a bot can write."""
        adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        await self.run(*adding, stdin=as_input(paths))

    async def stage_entries(self, *entries: str) -> None:
        """Each is a mode, a space, an object's id, a tab and a path."""
        await self.run("update-index", "-z", "--index-info", stdin=as_input(entries))

    async def first_bytes(self, limit: int, *arguments: str) -> bytes:
        """Returns the output, and ends git once that is longer than `limit` bytes."""
        async with processes.spawn(
            [*_program(), *arguments], cwd=self.folder, env=self._environment(), leaves_nothing=True
        ) as process:
            assert process.stdout
            output = bytearray()
            while len(output) <= limit and (chunk := await process.stdout.read(1 << 16)):
                output += chunk
            if len(output) > limit:
                # Git may have ended by itself since the last read.
                with suppress(ProcessLookupError):
                    process.kill()
            _, errors = await process.communicate(b"")
            if process.returncode and len(output) <= limit:
                raise _failure(arguments, errors)
            return bytes(output)

    def _environment(self) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED)
        }
        # Unlike `-c`, these variables take a name that holds "=".
        settings = {**_ALWAYS, **self.settings}
        for number, (key, value) in enumerate(settings.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return {
            **environment,
            "GIT_CONFIG_COUNT": str(len(settings)),
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_NO_REPLACE_OBJECTS": "1",
            **self.variables,
        }


def as_input(paths: Iterable[str]) -> bytes:
    """Encodes paths for `-z --stdin`, which has no length limit and reads no options."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _program() -> list[str]:
    if found := find_program("git"):
        return found
    raise GitError(f"Git is not installed. Install Git {OLDEST_GIT} or later, then try again.")


def _failure(arguments: tuple[str, ...], errors: bytes) -> GitError:
    said = visible(errors.decode(errors="replace").strip()[-2000:])
    return GitError(f"`git {arguments[0]}` failed: {said}")
