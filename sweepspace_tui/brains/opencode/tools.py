"""OpenCode's tools, and what each call of one would do."""

import re
from collections.abc import Sequence

from sweepspace_tui.brains.brain import BrainJob
from sweepspace_tui.brains.calls import InvalidCall, ToolCall, ToolTable, harmless, refused
from sweepspace_tui.context import briefing
from sweepspace_tui.core.actions import Action, Shell
from sweepspace_tui.core.tools import SERVER_NAME, Tool

_PATCHED_FILE = re.compile(r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$", re.MULTILINE)
_PATH_ARGUMENTS = {
    "shell": ("workdir", "cwd"),
    **dict.fromkeys(("read", "glob", "grep", "write", "edit"), ("path",)),
}


def _patch(call: ToolCall) -> list[Action]:
    patch = call.text("patchText")
    paths = dict.fromkeys(path.strip() for path in _PATCHED_FILE.findall(patch))
    if not paths:
        raise InvalidCall(
            "The patch names no file. Start each part with `*** Update File: <path>`."
        )
    return [call.file(path, write=True, detail=patch) for path in paths]


def _subagent(call: ToolCall) -> list[Action]:
    """Its own calls come through the gate one by one."""
    if call.arguments.get("model"):
        raise InvalidCall("The user chooses the models. Call it again without `model`.")
    if call.arguments.get("background"):
        raise InvalidCall("This run cannot wait for the background. Call it again without that.")
    return []


def absolute_paths(tool: str, call: ToolCall) -> dict[str, str]:
    """The call's path arguments as they were judged, so that OpenCode uses the same paths."""
    given = {name: call.text(name, "") for name in _PATH_ARGUMENTS.get(tool, ())}
    return {name: str(call.absolute(path)) for name, path in given.items() if path}


def all_tools(job: BrainJob) -> list[Tool]:
    """OpenCode lists our tools only at its start, so those of later jobs are there, but hidden."""
    own = {tool.name for tool in job.tools}
    return [*job.tools, *(tool for tool in job.later_tools if tool.name not in own)]


def table(shell: Shell, ours: Sequence[Tool]) -> ToolTable:
    return {
        "read": lambda call: [call.file(call.text("path"))],
        "glob": lambda call: [call.listing(call.text("path", "."), call.text("pattern"))],
        "grep": lambda call: [call.file(call.text("path", "."), detail=call.text("pattern"))],
        "write": lambda call: [
            call.file(call.text("path"), write=True, detail=call.text("content"))
        ],
        "edit": lambda call: [
            call.change(call.text("path"), call.text("oldString"), call.text("newString"))
        ],
        "patch": _patch,
        "shell": lambda call: [
            call.command(call.text("command"), shell, call.text("workdir", call.text("cwd", "")))
        ],
        "webfetch": lambda call: [call.address(call.text("url"))],
        "websearch": lambda call: [call.web_search(call.text("query"))],
        "subagent": _subagent,
        "skill": refused(
            f"This tool has none of the user's skills. Call `{SERVER_NAME}_{briefing.TOOL}` with "
            "the skill's `name`, if you have that tool. Otherwise go on without a skill."
        ),
        "question": refused(
            "Nobody can answer during this run. Make the most reasonable choice, and say in your "
            "final message what you assumed."
        ),
        "execute": refused(
            "`execute` and its Code Mode tools are off in this run. Call your other tools directly."
        ),
        **{f"{SERVER_NAME}_{tool.name}": harmless for tool in ours},
    }
