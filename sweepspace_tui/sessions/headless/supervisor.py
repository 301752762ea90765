"""Answers a brain's hooks: judges its calls, records its output, and tells the plugins."""

import asyncio
import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sweepspace_tui.brains.brain import CallSummary, Model, Supervisor, ToolEnding, Usage
from sweepspace_tui.brains.failures import ANOTHER_MODEL
from sweepspace_tui.core.actions import Action, Intent, Ruling
from sweepspace_tui.core.moments import AfterTool, BeforeTool, Moment, ToolsEnded, UserSaid
from sweepspace_tui.core.text import one_line, paragraphs
from sweepspace_tui.policy.asks import Refusal, on_behalf_of
from sweepspace_tui.policy.gate import RunGate
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.policy.redaction import PLACEHOLDER_REFUSED
from sweepspace_tui.sessions.headless.repeats import STOP_AT_FAILURES, WARN_AT_FAILURES, Repeats
from sweepspace_tui.sessions.headless.run import Run
from sweepspace_tui.sessions.headless.setup import RunSetup
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.sessions.headless.transcript import EntryKind, EntryState
from sweepspace_tui.sessions.session import Session

SILENT_MODEL_SECONDS = 300.0
SILENT_TOOL_SECONDS = 3600.0

WRAP_UP = (
    "Notice from Sweepspace: this run has nearly used its budget, and will be stopped when "
    "it is gone. Wrap up now. Start nothing new, leave the files in a working state, make any "
    "call that your role must end with, and say what is done and what is left."
)
STOP_REPEATING = (
    "Notice from Sweepspace: the same call has now failed several times with the same arguments. "
    "If you repeat it, this run will be stopped. Read the error and try another way, or say what "
    "is in your way."
)
_ENDING = Ruling(False, "This run is ending.")


class RunSupervisor(Supervisor):
    def __init__(self, setup: RunSetup, run: Run, gate: RunGate, session: Session) -> None:
        self.conversation_id = ""
        """Stored only once the model has heard the prompt, or a continued run would miss that."""
        self.usage = Usage()
        self._run = run
        self._transcript = run.transcript
        self._gate = gate
        self._session = session
        self._consent = setup.consent
        self._budget = setup.budget
        self._allowed: dict[str, tuple[Sequence[Action], tuple[Path, ...]]] = {}
        self._redactor = setup.redactor
        self._secret_actions: set[Action] = set()
        self._hints: dict[str, str] = {}
        self._secret_calls: set[str] = set()
        """What the user allowed on a card about a secret, until its result has been given."""
        self._repeats = Repeats()
        self._calls: dict[str, tuple[int, CallSummary]] = {}
        self._reply: int | None = None
        self._cards = 0
        self._warned = False
        self._active_at = time.monotonic()

    @property
    def silent(self) -> bool:
        limit = SILENT_TOOL_SECONDS if self._calls else SILENT_MODEL_SECONDS
        return not self._cards and time.monotonic() - self._active_at > limit

    async def check(self, action: Action) -> Ruling:
        if self._run.ending.done():
            return _ENDING
        if self._redactor.would_write_placeholder(action):
            return Ruling(False, PLACEHOLDER_REFUSED)
        if action.intent in (Intent.ACTIVATE, Intent.TYPE):
            self._name_the_control(action)
        with self.waiting_for_user():
            ruling = await self._gate.check(action)
        if not ruling.allowed:
            why = ruling.message.partition("\n")[0].removeprefix("Not run").lstrip(":. ")
            await self._run.record_refusal(Refusal(action.text, why[:1].upper() + why[1:]))
        if ruling.shows_secrets and action.on_own_computer:
            # These tools have their actions judged once they are running.
            self._secret_calls.update(key for key in self._allowed if not self._allowed[key][0])
        elif ruling.shows_secrets:
            self._secret_actions.add(action)
        # After a crash, the transcript must show every call that may have had an effect.
        await self._run.save()
        return _ENDING if self._run.ending.done() else ruling

    async def before_model_call(self, model: Model) -> Ruling:
        record = self._run.record
        if not self._calls:
            await self._publish(ToolsEnded(can_reply=False))
        await self.can_pay()
        with self.waiting_for_user():
            if not self._run.ending.done() and not await self._consent.covers(record.who, model):
                self._run.end(
                    RunState.STOPPED,
                    f"Nothing was sent to the free model {model.id}. Continue to be asked again, "
                    f"or first {ANOTHER_MODEL}.",
                )
        if self._run.ending.done():
            return _ENDING
        self._run.update(conversation_id=self.conversation_id)
        return Ruling(True)

    async def can_pay(self) -> bool:
        """Whether any budget is left. If none is, it ends the run."""
        await self._budget.review()
        if why := self._budget.why_spent:
            self._run.end(RunState.CAPPED, why)
        return not why

    async def take_whispers(self) -> str:
        texts = []
        for whisper in [] if self._budget.why_spent else self._run.take_whispers():
            self._redactor.allow(whisper)
            texts += [whisper, await self._publish(UserSaid(whisper))]
        return paragraphs(*texts)

    async def reminder(self) -> str:
        await self._budget.review()
        if self._budget.nearly_spent:
            if not self._warned and not self._budget.why_spent:
                self._warned = True
                self.note("The budget is nearly used. Asked to wrap up.")
            return WRAP_UP
        return STOP_REPEATING if self._repeats.most >= WARN_AT_FAILURES else ""

    def spent(self, usage: Usage) -> None:
        self.usage = usage
        self._budget.count(usage)
        self._run.update(tokens=self._budget.own.tokens, cost=self._budget.own.usd)

    def reset_idle_timer(self) -> None:
        self._active_at = time.monotonic()

    def said(self, text: str) -> None:
        if self._reply is not None:
            self._transcript.extend(self._reply, text)
        elif text.strip():
            self._reply = self._transcript.add(EntryKind.REPLY, text.lstrip(), EntryState.OPEN)

    def end_reply(self) -> None:
        if self._reply is not None:
            self._transcript.settle(self._reply, EntryState.DONE)
            self._run.update(reply=self._transcript.entries[self._reply].text.strip())
            self._reply = None

    def note(self, text: str) -> None:
        self.end_reply()
        self._transcript.add(EntryKind.NOTE, mask(text))

    def tool_began(self, call_id: str, request: CallSummary) -> None:
        self.end_reply()
        number = self._transcript.add(
            EntryKind.TOOL, request.text, EntryState.OPEN, request.tool, request.detail
        )
        self._calls[call_id] = (number, request)

    async def tool_allowed(self, call_id: str, actions: Sequence[Action]) -> str:
        names = [each.text for each in actions if each.intent is Intent.FILE and each.write]
        written = await asyncio.to_thread(self._real_paths, names) if names else ()
        if refusal := await self._publish(BeforeTool(written, actions)):
            return refusal
        self._allowed[call_id] = actions, written
        if self._secret_actions.intersection(actions):
            self._secret_actions.difference_update(actions)
            self._secret_calls.add(call_id)
        return ""

    async def redact(self, data: Any, call_id: str = "") -> Any:
        actions = self._allowed[call_id][0] if call_id in self._allowed else ()
        # Only a program can read git's history, so nothing else waits for the search of it.
        runs_a_program = any(each.intent in (Intent.SHELL, Intent.MCP) for each in actions)
        is_command = any(each.intent is Intent.SHELL for each in actions)
        if is_command and (hint := await self._gate.sandbox.hint("\n".join(_texts(data)))):
            self._hints[call_id] = hint
        return await self._redactor.redact(
            data,
            with_history=runs_a_program,
            allowed=call_id in self._secret_calls,
            # What a file tool reads stays exact, or an edit would not match it.
            plain=is_command,
        )

    def abandon_conversation(self, why: str) -> None:
        # No brain knows this id, so the next run is told the transcript instead.
        self.conversation_id = str(uuid.uuid4())
        self._run.update(conversation_id=self.conversation_id)
        self._run.end(RunState.FAILED, why)

    async def after_tool(self, call_id: str, failed: bool) -> str:
        self._secret_calls.discard(call_id)
        if call_id not in self._allowed:
            return ""
        actions, written = self._allowed.pop(call_id)
        reply = await self._publish(AfterTool(written, actions, failed))
        reply = paragraphs(self._hints.pop(call_id, ""), reply)
        reply = reply and await self.redact(reply)
        return paragraphs(reply, self._redactor.take_explanation())

    def tool_ended(self, call_id: str, ending: ToolEnding, output: str) -> None:
        number, request = self._calls.pop(call_id)
        # The brain reports a call that we interrupt as failed, though it may have done its work.
        if self._run.ending.done() and ending == "failed":
            return
        self._transcript.settle(number, EntryState(ending), output)
        self._repeats.count(request, failed=ending != "done")
        if self._repeats.most >= STOP_AT_FAILURES:
            self._run.end(
                RunState.FAILED,
                f"{self._run.record.who} was stopped after making the same failing call "
                f"{STOP_AT_FAILURES} times ({request.tool}: {one_line(request.text)[:200]}). See "
                "what is in its way, then continue with a hint.",
            )

    async def _publish(self, moment: Moment) -> str:
        """A hook's own context is no run's, or that of the run which started a warm brain."""
        with on_behalf_of(("run", self._run.id)):
            return await self._session.publish(moment)

    def _name_the_control(self, action: Action) -> None:
        """Replaces a reference or a pixel in the transcript with the control's name."""
        calls = [call for call in self._calls.values() if action.tool in call[1].tool]
        # Of calls made at once, it is not known which one acts.
        if len(calls) == 1:
            number, request = calls[0]
            so_far = self._transcript.entries[number].text
            if so_far == request.text:
                self._transcript.reword(number, action.text)
            elif not so_far.endswith(action.text):
                self._transcript.reword(number, f"{so_far}, {action.text}")

    def _real_paths(self, names: list[str]) -> tuple[Path, ...]:
        return tuple(Path(os.path.realpath(self._session.folder / name)) for name in names)

    @contextmanager
    def waiting_for_user(self) -> Iterator[None]:
        self._cards += 1
        try:
            with on_behalf_of(("run", self._run.id)):
                yield
        finally:
            self._cards -= 1
            self.reset_idle_timer()


def _texts(data: Any) -> list[str]:
    """The strings in a tool's result, whose shape differs by brain."""
    if isinstance(data, dict | list):
        parts = data.values() if isinstance(data, dict) else data
        return [text for part in parts for text in _texts(part)]
    return [data] if isinstance(data, str) else []
