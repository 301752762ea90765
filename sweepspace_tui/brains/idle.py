"""For a brain that is started only to be asked what it offers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sweepspace_tui.brains.brain import Job, Model, Request, ToolEnding, Usage
from sweepspace_tui.core.actions import Action, Ruling

_NO = Ruling(False, "This is not a run.")


def no_job(state: Path) -> Job:
    return Job(state, "", (), "", state, session="", model=None, retries=0)


class NoRun:
    """A supervisor that allows nothing and keeps nothing."""

    async def check(self, action: Action) -> Ruling:
        return _NO

    async def before_model_call(self, model: Model) -> Ruling:
        return _NO

    def take_whispers(self) -> str:
        return ""

    async def reminder(self) -> str:
        return ""

    async def redact(self, data: Any, call_id: str = "") -> Any:
        return data

    def abandon_conversation(self, why: str) -> None: ...

    async def after_tool(self, call_id: str, failed: bool) -> str:
        return ""

    async def tool_allowed(self, call_id: str, actions: Sequence[Action]) -> None: ...

    def spent(self, usage: Usage) -> None: ...

    def stirred(self) -> None: ...

    def said(self, text: str) -> None: ...

    def noted(self, text: str) -> None: ...

    def tool_began(self, call_id: str, request: Request) -> None: ...

    def tool_ended(self, call_id: str, ending: ToolEnding, output: str) -> None: ...
