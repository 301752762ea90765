"""Reads what an agent's hook posts. The agents share their field names, if not their events."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweepspace_tui.agents.definition import Agent, Hook
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.patterns import regex

# It becomes an argument, so it must not look like an option.
_CONVERSATION = regex(r"[A-Za-z0-9][\w.-]{0,127}", re.ASCII)
_PATH_FIELDS = ("file_path", "notebook_path", "path")
_FOLDER_FIELDS = ("cwd", "workdir", "dir_path")
_LAST_MESSAGE_FIELDS = ("last_assistant_message", "prompt_response")
_PATCHED = regex(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)


@dataclass(frozen=True)
class HookCall:
    """What one hook posted."""

    hook: Hook
    conversation: str | None
    """Its id, unless it has only just begun and so cannot be resumed."""
    cleared: bool
    compacted: bool
    prompt: str
    by_subagent: bool
    edits: list[Path]
    commands: list[Action]
    last_message: str


def read_hook(agent: Agent, folder: Path, message: Mapping[str, Any]) -> HookCall | None:
    hook = agent.hooks.get(str(message.get("hook_event_name")))
    # A fork, unlike other sub-agents, starts with all that its parent was told.
    if hook is None or (hook.moment == "subagent" and message.get("agent_type") == "fork"):
        return None
    source = message.get("source") if hook.moment == "start" else None
    conversation = "" if source in ("startup", "clear") else str(message.get("session_id") or "")
    arguments = message.get("tool_input")
    edits, commands, cwd = [], [], folder / str(message.get("cwd") or "")
    if message.get("tool_name") in agent.edit_tools and isinstance(arguments, dict):
        edits = [Path(os.path.normpath(cwd / path)) for path in _edited(arguments)]
    elif message.get("tool_name") in agent.shell_tools and isinstance(arguments, dict):
        commands = [_command(str(message["tool_name"]), arguments, cwd)]
    return HookCall(
        hook,
        conversation if _CONVERSATION.fullmatch(conversation) else None,
        cleared=source == "clear",
        compacted=source == "compact",
        prompt=_words(message.get("prompt")),
        by_subagent=bool(message.get("agent_id")),
        edits=list(dict.fromkeys(edits)),
        commands=commands,
        last_message=_words(next(filter(None, map(message.get, _LAST_MESSAGE_FIELDS)), "")),
    )


def _command(tool: str, arguments: Mapping[str, Any], cwd: Path) -> Action:
    is_powershell = tool == "PowerShell" or (os.name == "nt" and tool != "Bash")
    return Action(
        Intent.SHELL,
        _words(arguments.get("command")),
        shell="powershell" if is_powershell else "bash",
        cwd=str(cwd / _words(next(filter(None, map(arguments.get, _FOLDER_FIELDS)), ""))),
    )


def _words(prompt: object) -> str:
    """Returns a prompt as text. Kimi posts a list of parts."""
    if isinstance(prompt, list):
        return "".join(_words(part.get("text")) for part in prompt if isinstance(part, dict))
    return prompt if isinstance(prompt, str) else ""


def _edited(arguments: Mapping[str, Any]) -> list[str]:
    texts = {field: value for field, value in arguments.items() if isinstance(value, str)}
    named = [texts[field] for field in _PATH_FIELDS if texts.get(field)]
    return named or _PATCHED.findall("\n".join(texts.values()))
