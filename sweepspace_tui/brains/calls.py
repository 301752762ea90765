"""Turns a brain's tool calls into `Action`s, by that brain's table, and has them judged."""

import asyncio
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sweepspace_tui.brains.brain import CallSummary
from sweepspace_tui.brains.edit_diff import edit_as_diff
from sweepspace_tui.core.actions import Action, Gate, Intent, Ruling, Shell
from sweepspace_tui.core.text import relative_name

_WILDCARD = re.compile(r"[*?\[{]")


class InvalidCall(Exception):
    """A call that is refused before any rule sees it. The message is for the model."""


@dataclass(frozen=True)
class ToolCall:
    """A call's arguments, with methods that build `Action`s from them."""

    arguments: Mapping[str, Any]
    folder: Path

    def text(self, name: str, default: str | None = None) -> str:
        value = self.arguments.get(name)
        if value is None and default is not None:
            return default
        if not isinstance(value, str):
            raise InvalidCall(f"`{name}` must be given, as a string. Call it again.")
        return value

    def absolute(self, path: str) -> Path:
        """As the brains do it: `..` is folded away before any link is followed."""
        if path == "~" or path.startswith("~/"):
            path = os.path.expanduser(path)
        return Path(os.path.normpath(self.folder / path))

    def file(self, path: str, *, write: bool = False, detail: str = "") -> Action:
        whole = self.absolute(path)
        text = relative_name(whole, self.folder)
        return Action(Intent.FILE, str(whole) if text[0] == "~" else text, write, detail=detail)

    def change(self, path: str, old: str, new: str) -> Action:
        return self.file(path, write=True, detail=edit_as_diff(old, new))

    def listing(self, folder: str, pattern: str) -> Action:
        """A pattern such as `../../*` or `/etc/*` names a folder of its own."""
        fixed = _WILDCARD.split(pattern)[0]
        start = fixed[: max(fixed.rfind("/"), fixed.rfind(os.sep)) + 1]
        return self.file(start if start[:1] == "~" else os.path.join(folder, start), detail=pattern)

    def command(self, text: str, shell: Shell, folder: str = "") -> Action:
        cwd = self.absolute(folder)
        return Action(Intent.SHELL, text, shell=shell, cwd=None if cwd == self.folder else str(cwd))

    def address(self, url: str, detail: str = "") -> Action:
        try:
            parts = urlsplit(url.replace("\\", "/"))
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InvalidCall("Give a whole address that starts with https:// or http://.")
        return Action(Intent.READ, url, host=parts.hostname, detail=detail)

    def web_search(self, query: str) -> Action:
        return Action(Intent.READ, query)


ToolTable = Mapping[str, Callable[[ToolCall], Sequence[Action]]]
"""Each tool that a brain may use, and what a call of it would do."""


def harmless(_: ToolCall) -> Sequence[Action]:
    return ()


def server_tool(server: str, tool: str, *, lookup: bool) -> Callable[[ToolCall], Sequence[Action]]:
    """A tool of one of the user's MCP servers."""

    def use(call: ToolCall) -> Sequence[Action]:
        given = json.dumps(call.arguments, ensure_ascii=False, indent=2)
        return [Action(Intent.MCP, f"{server}/{tool}", write=not lookup, detail=given)]

    return use


def tool_name(text: str) -> str:
    """As both brains spell a server's or a tool's name for the model."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)


def refused(why: str) -> Callable[[ToolCall], Sequence[Action]]:
    def refuse(_: ToolCall) -> Sequence[Action]:
        raise InvalidCall(why)

    return refuse


class CallChecker:
    def __init__(
        self, table: ToolTable, folder: Path, gate: Gate, is_saved_output: Callable[[Path], bool]
    ) -> None:
        """`is_saved_output` is true of the files where the brain saves long tool results."""
        self._table = dict(table)
        self._folder = folder
        self._gate = gate
        self._is_saved_output = is_saved_output

    def learn(self, more: ToolTable) -> None:
        self._table |= more

    def call(self, arguments: object = None) -> ToolCall:
        return ToolCall(arguments if isinstance(arguments, dict) else {}, self._folder)

    def actions(self, tool: str, arguments: object) -> list[Action]:
        """What the call would do. Raises `InvalidCall`."""
        if tool not in self._table:
            raise InvalidCall(f"`{tool}` cannot be used in this run. Go on with your other tools.")
        return [replace(action, tool=tool) for action in self._table[tool](self.call(arguments))]

    def describe(self, tool: str, arguments: object) -> CallSummary:
        try:
            actions = self.actions(tool, arguments)
        except InvalidCall:
            actions = []
        if actions:
            return CallSummary(
                tool, ", ".join(action.text for action in actions), actions[0].detail
            )
        given = self.call(arguments).arguments
        first = next((value for value in given.values() if isinstance(value, str)), "")
        return CallSummary(
            tool, first[:200], json.dumps(given, ensure_ascii=False) if given else ""
        )

    async def check(self, actions: Sequence[Action]) -> Ruling:
        """Checks each action. Returns the first refusal, or else the last ruling."""
        ruling = Ruling(True)
        for action in actions:
            if not await asyncio.to_thread(self._reads_saved_output, action):
                ruling = await self._gate.check(action)
            if not ruling.allowed:
                break
        return ruling

    def _reads_saved_output(self, action: Action) -> bool:
        if action.intent is not Intent.FILE or action.write or "\0" in action.text:
            return False
        return self._is_saved_output(Path(os.path.realpath(self._folder / action.text)))
