"""The tools of Claude Code that a run has, and what each call of one would do.

The rest schedule work, message other sessions, move the working directory or wait for a person.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sweepspace_tui.brains.brain import Supervisor
from sweepspace_tui.brains.calls import ToolTable, harmless
from sweepspace_tui.core.actions import Shell
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import SERVER_NAME, Picture, Tool

SHELL_TOOLS: dict[Shell, str] = {"bash": "Bash", "powershell": "PowerShell"}


class WithRedactedErrors:
    """One of Sweepspace's tools. Hooks redact its results, but cannot change its errors."""

    def __init__(self, tool: Tool, supervisor: Supervisor) -> None:
        self.name = tool.name
        self.description = tool.description
        self.read_only = tool.read_only
        self.input_schema = tool.input_schema
        self._tool = tool
        self._supervisor = supervisor

    async def call(self, arguments: Mapping[str, Any]) -> str | Picture:
        try:
            return await self._tool.call(arguments)
        except UserError as error:
            raise UserError(await self._supervisor.redact(str(error))) from None


def built_in(shell: Shell) -> ToolTable:
    return {
        "Read": lambda call: [call.file(call.text("file_path").strip())],
        "Glob": lambda call: [call.listing(call.text("path", ".").strip(), call.text("pattern"))],
        "Grep": lambda call: [
            call.file(call.text("path", ".").strip(), detail=call.text("pattern"))
        ],
        "Write": lambda call: [
            call.file(call.text("file_path").strip(), write=True, detail=call.text("content"))
        ],
        "Edit": lambda call: [
            call.change(
                call.text("file_path").strip(), call.text("old_string"), call.text("new_string")
            )
        ],
        "NotebookEdit": lambda call: [
            call.file(
                call.text("notebook_path").strip(), write=True, detail=call.text("new_source", "")
            )
        ],
        SHELL_TOOLS[shell]: lambda call: [call.command(call.text("command"), shell)],
        "WebFetch": lambda call: [call.address(call.text("url"), call.text("prompt", ""))],
        "WebSearch": lambda call: [call.web_search(call.text("query"))],
        "TaskStop": harmless,
    }


def offered(shell: Shell, *, has_shell: bool) -> list[str]:
    off = () if has_shell else (SHELL_TOOLS[shell], "TaskStop")
    return [name for name in built_in(shell) if name not in off]


def table(shell: Shell, ours: Sequence[Tool]) -> ToolTable:
    return {**built_in(shell), **{f"mcp__{SERVER_NAME}__{tool.name}": harmless for tool in ours}}
