"""The shell and the file tools that act on the computer."""

import difflib
import posixpath
from collections.abc import Awaitable
from pathlib import PurePosixPath
from typing import Annotated, TypeVar

from pydantic import Field

from sweepspace_tui.computer.access import ComputerToolContext
from sweepspace_tui.computer.inside.constants import HOME, PROJECT
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.core.typed_tools import method_tool
from sweepspace_tui.sandbox.containers.container import ContainerSandbox
from sweepspace_tui.sandbox.containers.link import ContainerLink, ContainerStopped

MOST_SECONDS = 1800
MOST_CHARACTERS = 40_000
_LONGEST_LINE = 2000
_OUTPUT_BYTES = 15_000

T = TypeVar("T")
Command = Annotated[str, Field(min_length=1, description="Bash. Each call starts a new shell.")]
Seconds = Annotated[int, Field(ge=1, le=MOST_SECONDS, description="Then it is killed.")]
Number = Annotated[int, Field(ge=1)]
Old = Annotated[str, Field(min_length=1, description="The exact text, without line numbers.")]
Everywhere = Annotated[bool, Field(description="Else `old` must occur once.")]


class ShellTools:
    def __init__(self, shell: ContainerLink, run: ComputerToolContext, folder: str) -> None:
        """`folder` is where commands and relative paths start."""
        self._shell, self._run, self._folder = shell, run, folder

    def offered(self, *, shell: bool, files: bool) -> list[Tool]:
        about = (
            f"Run a command on your own computer, starting in {self._folder}. Search files with "
            "`rg`. A server started with `&` runs until your turn ends."
        )
        tools = [method_tool("computer_read", self._read, read_only=True)]
        if shell:
            tools.append(method_tool("computer_shell", self._command, read_only=False, about=about))
        if files:
            tools.append(method_tool("computer_write", self._write, read_only=False))
            tools.append(method_tool("computer_edit", self._edit, read_only=False))
        return tools

    async def _command(self, command: Command, seconds: Seconds = 120) -> str:
        await self._run.require(
            Action(Intent.SHELL, command, cwd=self._folder, tool="computer_shell")
        )
        done = await ContainerSandbox(self._shell).run(
            command, cwd=PurePosixPath(self._folder), timeout=seconds, keep=_OUTPUT_BYTES
        )
        code, output = done.code, done.output.rstrip()
        if code is None:
            raise UserError(
                f"{output}\nKilled after {count(seconds, 'second')}. Raise `seconds`, or "
                "start it with `&` if it is a server.".lstrip()
            )
        if code:
            why = ", probably for want of memory" if code == 137 else ""
            raise UserError(f"{output}\nExit status {code}{why}.".lstrip())
        return output or "Done, with no output."

    async def _read(self, path: str, from_line: Number = 1, lines: Number = 1000) -> str:
        """Read a text file on your own computer, or list a folder there."""
        path = await self._open(path, "computer_read")
        content = await self._content(path)
        if b"\0" in content[:8000]:
            raise UserError(f"{path} is no text file. It has {len(content):,} bytes.")
        whole = content.decode(errors="replace").splitlines()
        shown, room = [], MOST_CHARACTERS
        for number, line in enumerate(whole[from_line - 1 :][:lines], from_line):
            cut = " [line cut]" if len(line) > _LONGEST_LINE else ""
            shown.append(f"{number}\t{line[:_LONGEST_LINE]}{cut}")
            if (room := room - len(shown[-1])) < 0:
                break
        if not shown:
            return f"{path} has {len(whole):,} lines."
        if (following := from_line + len(shown)) <= len(whole):
            shown.append(f"[{len(whole):,} lines in all. Go on with from_line={following}.]")
        return "\n".join(shown)

    async def _write(self, path: str, content: str) -> str:
        """Create or replace a file on your own computer."""
        path = await self._open(path, "computer_write", content)
        await self._store(path, content.encode(errors="replace"))
        return f"Wrote {path}."

    async def _edit(self, path: str, old: Old, new: str, everywhere: Everywhere = False) -> str:
        """Replace text in a file on your own computer."""
        old, new = (text.replace("\r\n", "\n") for text in (old, new))
        diff = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=1000)
        path = await self._open(path, "computer_edit", "\n".join(list(diff)[3:]))
        content = await self._content(path)
        found, put = (text.encode(errors="replace") for text in (old, new))
        if content.count(b"\r\n") * 2 > content.count(b"\n"):
            found, put = (text.replace(b"\n", b"\r\n") for text in (found, put))
        times = content.count(found)
        if not times:
            raise UserError(f"`old` is not in {path}. Read the file, and copy the text exactly.")
        if times > 1 and not everywhere:
            raise UserError(
                f"`old` is in {path} {times} times. Add the lines around it, or set `everywhere`."
            )
        await self._store(path, content.replace(found, put))
        return f"Edited {path}."

    async def _open(self, name: str, tool: str, change: str | None = None) -> str:
        """The real path, once the gate allows it. A link is judged by where it leads."""
        whole = absolute(name, self._folder)
        path: str = await on_file(whole, self._shell.ask("locate", path=whole))
        shown = path.removeprefix(f"{PROJECT}/")
        shown = path if shown[0] == "~" else shown
        write = change is not None
        await self._run.require(Action(Intent.FILE, shown, write, tool=tool, detail=change or ""))
        return path

    async def _content(self, path: str) -> bytes:
        return bytes(await on_file(path, self._shell.ask("read", path=path)))

    async def _store(self, path: str, content: bytes) -> None:
        await on_file(path, self._shell.ask("write", content, path=path))


def absolute(name: str, folder: str) -> str:
    name = name.strip()
    if name == "~" or name.startswith("~/"):
        name = HOME + name[1:]
    return posixpath.join(folder, name)


async def on_file(path: str, work: Awaitable[T]) -> T:
    try:
        return await work
    except ContainerStopped:
        raise
    except UserError as error:
        raise UserError(f"{path} on your computer: {error}.") from None
