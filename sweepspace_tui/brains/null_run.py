"""The job and supervisor for a brain that is started only to list its models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sweepspace_tui.brains.brain import BrainJob, CallSummary, Model, ToolEnding, Usage
from sweepspace_tui.core.actions import Action, Ruling

_NO = Ruling(False, "This is not a run.")


def empty_job(state: Path) -> BrainJob:
    return BrainJob(state, "", (), "", state, conversation_id="", model=None, retries=0)


class NullSupervisor:
    """A supervisor that allows nothing and keeps nothing."""

    async def check(self, action: Action) -> Ruling:
        return _NO

    async def before_model_call(self, model: Model) -> Ruling:
        return _NO

    async def take_whispers(self) -> str:
        return ""

    async def reminder(self) -> str:
        return ""

    async def redact(self, data: Any, call_id: str = "") -> Any:
        return data

    def abandon_conversation(self, why: str) -> None: ...

    async def after_tool(self, call_id: str, failed: bool) -> str:
        return ""

    async def tool_allowed(self, call_id: str, actions: Sequence[Action]) -> str:
        return _NO.message

    def spent(self, usage: Usage) -> None: ...

    def reset_idle_timer(self) -> None: ...

    def said(self, text: str) -> None: ...

    def note(self, text: str) -> None: ...

    def tool_began(self, call_id: str, request: CallSummary) -> None: ...

    def tool_ended(self, call_id: str, ending: ToolEnding, output: str) -> None: ...
