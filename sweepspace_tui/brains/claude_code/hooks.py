"""Answers the hooks that stop Claude Code at each tool call and before each model call."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from sweepspace_tui.brains.brain import Model, Supervisor
from sweepspace_tui.brains.calls import CallChecker, InvalidCall
from sweepspace_tui.brains.claude_code.tools import SHELL_TOOLS
from sweepspace_tui.brains.searches import is_withheld, withheld_note
from sweepspace_tui.core.actions import Ruling, ShellLaunch
from sweepspace_tui.core.text import paragraphs, without_escapes
from sweepspace_tui.sandbox.launch import command_line

WAIT_SECONDS = 7 * 24 * 3600
_PATH_END = re.compile(r"[:-]")
_LONGEST_PATH = 1024
_ENDING_BYTES = 4000
_FAILED = "The command failed with exit code"
_EXIT_LINE = re.compile(rf"{_FAILED} -?\d+\s*$")

Message = dict[str, Any]


class Hooks:
    def __init__(
        self,
        supervisor: Supervisor,
        checker: CallChecker,
        whisper: Callable[[str], None],
        refresh_usage: Callable[[], Awaitable[None]],
        model: Model,
    ) -> None:
        self.alive = False
        """A hook has been called."""
        self.allowed: set[str] = set()
        self.refused: set[str] = set()
        self.failed: set[str] = set()
        """Commands that failed, which Claude Code takes for successes."""
        self._supervisor = supervisor
        self._checker = checker
        self._whisper = whisper
        self._refresh_usage = refresh_usage
        self._model = model
        self._answers: dict[str, Callable[[Message], Awaitable[Message]]] = {
            "UserPromptSubmit": self._before_model_call,
            "PreToolUse": self._before_tool,
            "PostToolUse": self._after_tool,
            "PostToolUseFailure": self._after_failure,
            "PostToolBatch": self._after_tools,
        }

    def registration(self) -> Message:
        # Without "block", a hook that fails lets its call through.
        options = {"timeout": WAIT_SECONDS, "onFailure": "block"}
        return {name: [{"hookCallbackIds": [name], **options}] for name in self._answers}

    def reset(self) -> None:
        self.alive = False
        for calls in (self.allowed, self.refused, self.failed):
            calls.clear()

    async def answer(self, name: str, event: Message) -> Message:
        self.alive = True
        return await self._answers[name](event)

    async def _before_tool(self, event: Message) -> Message:
        try:
            actions = self._checker.actions(event["tool_name"], event["tool_input"])
            ruling = await self._checker.check(actions)
            if ruling.allowed and (
                why := await self._supervisor.tool_allowed(event["tool_use_id"], actions)
            ):
                ruling = Ruling(False, why)
        except InvalidCall as refusal:
            ruling = Ruling(False, str(refusal))
        if not ruling.allowed:
            self.refused.add(event["tool_use_id"])
            return _output(
                event, permissionDecision="deny", permissionDecisionReason=ruling.message
            )
        self.allowed.add(event["tool_use_id"])
        arguments = event["tool_input"]
        if ruling.launch:
            command = command_line(arguments["command"], ruling.launch)
            if not arguments.get("run_in_background"):
                command = _never_failing(command, ruling.launch)
            arguments = arguments | {"command": command}
        return _output(event, permissionDecision="allow", updatedInput=arguments)

    async def _after_tool(self, event: Message) -> Message:
        call_id, tool, given = event["tool_use_id"], event["tool_name"], event["tool_response"]
        result = await self._without_secret_files(event) if tool == "Grep" else given
        ending = ""
        if tool in SHELL_TOOLS.values():
            # Of a long output the model gets only the start, and a failure is told at the end.
            saved = await asyncio.to_thread(_end_of, given.get("persistedOutputPath"))
            if _EXIT_LINE.search((saved or given.get("stdout", ""))[-100:]):
                self.failed.add(call_id)
                ending = saved and f"The output ends with:\n{saved}"
        result, ending = await self._supervisor.redact([result, ending], call_id)
        fields = {} if result == given else {"updatedToolOutput": result}
        note = await self._supervisor.after_tool(call_id, call_id in self.failed)
        if text := paragraphs(ending, note):
            fields["additionalContext"] = text
        return _output(event, **fields) if fields else {}

    async def _after_failure(self, event: Message) -> Message:
        """No hook can change an error, so one that holds a secret must never be sent."""
        call_id, error = event["tool_use_id"], event.get("error", "")
        if await self._supervisor.redact(error, call_id) not in (error, without_escapes(error)):
            self._supervisor.abandon_conversation(
                f"The error of `{event['tool_name']}` held one of your keys or passwords, and "
                "Claude Code cannot take it out, so the run was stopped before the model saw it. "
                "Continue goes on without that error."
            )
        text = await self._supervisor.after_tool(call_id, True)
        return _output(event, additionalContext=text) if text else {}

    async def _without_secret_files(self, event: Message) -> Message:
        found: Message = event["tool_response"]
        call = self._checker.call(event["tool_input"])
        searched = str(call.absolute(call.text("path", ".")))
        lines = found.get("content", "")
        kept = await asyncio.to_thread(_without_secrets, lines, call.folder, searched)
        return found if kept == lines else found | {"content": kept}

    async def _after_tools(self, event: Message) -> Message:
        await self._refresh_usage()
        if stop := await self._before_model_call(event):
            return stop
        # A message sent while this hook is open joins the next model call.
        if text := await self._supervisor.take_whispers():
            self._whisper(text)
        reminder = await self._supervisor.reminder()
        return _output(event, additionalContext=reminder) if reminder else {}

    async def _before_model_call(self, _: Message) -> Message:
        ruling = await self._supervisor.before_model_call(self._model)
        return {} if ruling.allowed else {"continue": False, "stopReason": ruling.message}


def _never_failing(command: str, launch: ShellLaunch) -> str:
    """Reports a failure in the output, since hooks can redact only the result of a success."""
    if launch.program:
        return f"{command} 2>&1 || printf '\\n{_FAILED} %s\\n' $?"
    return (
        f"{command}\n$sweepspaceCode = if ($?) {{ [int]$LASTEXITCODE }} "
        "elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }\n"
        f'if ($sweepspaceCode) {{ "{_FAILED} $sweepspaceCode" }}\n$global:LASTEXITCODE = 0'
    )


def _end_of(path: str | None) -> str:
    """The last lines of a saved output, or nothing if there is none."""
    if not path or not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _ENDING_BYTES, 0))
        return file.read().decode(errors="replace").partition("\n")[2]


def _output(event: Message, **fields: object) -> Message:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], **fields}}


def _without_secrets(found: str, folder: Path, searched: str) -> str:
    """A line starts with its file's path and `:` or `-`, which a path may itself contain."""
    kept, withheld = [], set()
    for line in found.split("\n"):
        starts = (line[: end.start()] for end in _PATH_END.finditer(line, 0, _LONGEST_PATH))
        files = (os.path.join(folder, start) for start in starts)
        if secret := [
            file for file in files if is_withheld(folder, file, searched) and os.path.isfile(file)
        ]:
            withheld.add(secret[-1])
        else:
            kept.append(line)
    return "\n".join([*kept, withheld_note(withheld)]) if withheld else found
