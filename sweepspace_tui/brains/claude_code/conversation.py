"""One Claude Code session over stream-json."""

import asyncio
import contextlib
import json
import logging
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from sweepspace_tui.brains import failures
from sweepspace_tui.brains.brain import (
    SERVER_SECONDS,
    BrainJob,
    Model,
    Servers,
    Supervisor,
    ToolEnding,
)
from sweepspace_tui.brains.calls import CallChecker
from sweepspace_tui.brains.claude_code import account, offers
from sweepspace_tui.brains.claude_code.hooks import Hooks, Message
from sweepspace_tui.brains.claude_code.usage import Totals, UsageCounter
from sweepspace_tui.brains.failures import BrainFailure
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.tools import SERVER_NAME
from sweepspace_tui.system.trees import ProcessTree

log = logging.getLogger(__name__)

TITLE = "Claude Code"
SIGNED_OUT = "Claude Code is signed out. Run `claude` in a terminal and sign in, then continue."
INTERRUPT_SECONDS = 3
POLL_SECONDS = 0.05
_LIMITS = {
    "five_hour": "your five-hour limit",
    "seven_day": "your weekly limit",
    "seven_day_opus": "your weekly limit for Opus",
    "seven_day_sonnet": "your weekly limit for Sonnet",
    "overage": "your limit for extra usage",
}
_HOOK_FAULT = "Not run: Sweepspace could not check this. Try it once more."


class StreamConversation:
    fallbacks: Sequence[Model] = ()

    def __init__(
        self,
        process: asyncio.subprocess.Process,
        tree: ProcessTree,
        stderr: Path,
        supervisor: Supervisor,
        checker: CallChecker,
        conversation_id: str,
        model: str | None,
    ) -> None:
        assert process.stdin and process.stdout
        self.conversation_id = conversation_id
        self.model = Model(model or "")
        self.models: list[Model] = []
        self.account = ""
        self.tree = tree
        self._limit: Message = {}
        self._stdin = process.stdin
        self._stderr = stderr
        self._supervisor = supervisor
        self._checker = checker
        self._hooks = Hooks(
            supervisor, checker, self._send_message, self._refresh_usage, self.model
        )
        self._usage = UsageCounter()
        self._awaited: dict[str, asyncio.Future[Message]] = {}
        self._answering: dict[str, asyncio.Task[None]] = {}
        self._calls: set[str] = set()
        self._streamed = ""
        self._reading = asyncio.create_task(self._read(process.stdout))

    async def begin(self, role: str, resumed: bool) -> None:
        reply = await self._control(
            "initialize", hooks=self._hooks.registration(), appendSystemPrompt=role
        )
        if reply["subtype"] != "success" or reply["response"].get("hooks_applied") is False:
            raise failures.gate_down(TITLE)
        self.models = offers.models(reply["response"].get("models", []))
        self.account, self._usage.billed = account.describe(reply["response"].get("account", {}))
        if resumed:
            self._usage.start_from(await self._totals())

    async def wait_for_servers(self, servers: Servers) -> None:
        """Waits for our MCP server and the user's, and learns which of their tools are lookups."""
        deadline = time.monotonic() + SERVER_SECONDS
        while True:
            reply = await self._control("mcp_status")
            listed = {each["name"]: each for each in reply["response"]["mcpServers"]}
            ours = listed.pop(SERVER_NAME, {"status": "its settings do not allow the server"})
            theirs = [each for name, each in listed.items() if name in servers]
            pending = any(each["status"] == "pending" for each in (ours, *theirs))
            if not pending or time.monotonic() > deadline:
                break
            await asyncio.sleep(POLL_SECONDS)
        if ours["status"] != "connected":
            raise failures.no_tools(TITLE, ours.get("error") or ours["status"])
        self._checker.learn(offers.server_tools(theirs, self._supervisor.note))

    async def reset(self, job: BrainJob) -> None:
        if job.conversation_id != self.conversation_id:
            raise BrainFailure(f"{TITLE} has one conversation for each start.")
        self._hooks.reset()
        self._limit = {}
        await self.wait_for_servers({})

    async def switch(self, model: Model) -> None:
        await self._control("set_model", model=model.id)
        self.model = model

    async def turn(self, text: str) -> None:
        self._send_message(text)
        try:
            result = await self._receive("result")
        except asyncio.CancelledError:
            self._request("interrupt")
            with contextlib.suppress(TimeoutError, BrainFailure):
                async with asyncio.timeout(INTERRUPT_SECONDS):
                    await self._receive("result")
            raise
        if result["is_error"]:
            raise self._failure(result)

    async def close(self) -> None:
        await cancel_all(self._reading, *self._answering.values())

    async def _totals(self) -> Totals:
        reply = await self._control("get_usage", skip_behaviors=True)
        totals: Totals = reply.get("response", {}).get("session", {}).get("model_usage", {})
        return totals

    async def _refresh_usage(self) -> None:
        """Asks for the cost so far, which Claude Code otherwise sends only when a turn ends."""
        if self._usage.billed and (totals := await self._totals()):
            self._supervisor.spent(self._usage.settle(totals))

    def _failure(self, result: Message) -> BrainFailure:
        said = result.get("result") or " ".join(result.get("errors", [])) or result["subtype"]
        status = result.get("api_error_status")
        if status is None and "/login" in said:
            return BrainFailure(SIGNED_OUT)
        if status is None and result.get("terminal_reason") != "api_error":
            return BrainFailure(f"{TITLE} failed: {failures.quoted(said)} Continue to try again.")
        if status == 429 and self._limit.get("status") == "rejected":
            limit = _LIMITS.get(self._limit.get("rateLimitType", ""), "your plan's limit")
            return failures.limit_reached(self.model, limit, said, self._limit.get("resetsAt"))
        return failures.provider_failure(self.model.id or TITLE, status, said, SIGNED_OUT)

    def _send(self, **message: object) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(json.dumps(message).encode() + b"\n")

    def _send_message(self, text: str) -> None:
        # Without `client_composed`, `@.env` in a message attaches that file, with no tool call.
        self._send(type="user", client_composed=True, message={"role": "user", "content": text})

    def _request(self, subtype: str, **fields: object) -> str:
        key = uuid.uuid4().hex
        self._send(type="control_request", request_id=key, request={"subtype": subtype, **fields})
        return key

    async def _control(self, subtype: str, **fields: object) -> Message:
        return await self._receive(self._request(subtype, **fields))

    async def _receive(self, key: str) -> Message:
        coming: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._awaited[key] = coming
        await asyncio.wait((coming, self._reading), return_when=asyncio.FIRST_COMPLETED)
        if coming.done():
            return coming.result()
        self._reading.result()
        raise await failures.exited(TITLE, self._stderr)

    async def _read(self, stdout: asyncio.StreamReader) -> None:
        async for line in stdout:
            self._supervisor.reset_idle_timer()
            if line.startswith(b"{"):
                self._handle(json.loads(line))

    def _handle(self, message: Message) -> None:
        match message:
            case {"type": "control_response", "response": response}:
                self._deliver(response["request_id"], response)
            case {"type": "control_request", "request_id": key, "request": request}:
                if request["subtype"] == "can_use_tool":
                    self._confirm(key, request)
                else:
                    self._answering[key] = asyncio.create_task(self._answer_hook(key, request))
            case {"type": "control_cancel_request", "request_id": key} if key in self._answering:
                self._answering.pop(key).cancel()
            case {"type": "system", "subtype": "init", "model": name}:
                self.model = Model(name)
            case {"type": "system", "subtype": "api_retry", "retry_delay_ms": delay}:
                self._supervisor.note(
                    f"{self.model.id} did not answer ({message['error'].replace('_', ' ')}). "
                    f"Trying again in {delay / 1000:.0f} s."
                )
            case {"type": "rate_limit_event", "rate_limit_info": limit}:
                self._limit = {} if limit.get("isUsingOverage") else limit
            case {"type": "stream_event", "event": event}:
                self._follow_stream(event)
            case {"type": "assistant", "message": reply} if reply["model"] != "<synthetic>":
                self._follow_reply(reply)
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block.get("tool_use_id") in self._calls:
                        self._end_tool(block)
            case {"type": "result"}:
                self._supervisor.spent(self._usage.settle(message.get("modelUsage", {})))
                self._deliver("result", message)

    def _deliver(self, key: str, message: Message) -> None:
        if coming := self._awaited.pop(key, None):
            coming.set_result(message)

    def _respond(self, key: str, **response: object) -> None:
        self._send(type="control_response", response={"request_id": key, **response})

    async def _answer_hook(self, key: str, request: Message) -> None:
        try:
            answer = await self._hooks.answer(request["callback_id"], request["input"])
            self._respond(key, subtype="success", response=answer)
        except Exception:
            log.exception("A hook failed")
            self._respond(key, subtype="error", error=_HOOK_FAULT)
        finally:
            self._answering.pop(key, None)

    def _confirm(self, key: str, request: Message) -> None:
        """Answers a permission request. One for a call that no hook allowed ends the run."""
        if request["tool_use_id"] not in self._hooks.allowed:
            raise failures.gate_down(TITLE)
        allow = {"behavior": "allow", "updatedInput": request["input"]}
        self._respond(key, subtype="success", response=allow)

    def _follow_stream(self, event: Message) -> None:
        if not self._hooks.alive:
            raise failures.gate_down(TITLE)
        match event:
            case {"type": "message_start", "message": reply}:
                self._streamed = reply["id"]
                self._supervisor.spent(self._usage.count(reply["id"], reply["usage"]))
            case {"type": "message_delta", "usage": usage}:
                self._supervisor.spent(self._usage.count(self._streamed, usage))
            case {"delta": {"type": "text_delta", "text": text}}:
                self._supervisor.said(text)

    def _follow_reply(self, reply: Message) -> None:
        """When a stream breaks, Claude Code asks again for the reply in one piece."""
        whole = reply["id"] != self._streamed
        if whole:
            self._supervisor.spent(self._usage.count(reply["id"], reply["usage"]))
        for block in reply["content"]:
            if block["type"] == "tool_use":
                self._calls.add(block["id"])
                request = self._checker.describe(block["name"], block["input"])
                self._supervisor.tool_began(block["id"], request)
            elif block["type"] == "text" and whole:
                self._supervisor.said(block["text"])

    def _end_tool(self, result: Message) -> None:
        call_id, output = result["tool_use_id"], result.get("content", "")
        self._calls.remove(call_id)
        if isinstance(output, list):
            output = "\n".join(part["text"] for part in output if "text" in part)
        failed = result.get("is_error") or call_id in self._hooks.failed
        ending: ToolEnding = "failed" if failed else "done"
        if call_id in self._hooks.refused:
            ending, output = "refused", output.partition(" hook error: ")[2] or output
        self._supervisor.tool_ended(call_id, ending, output)
