"""One OpenCode session over the Agent Client Protocol."""

import asyncio
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from acp.connection import Connection
from acp.exceptions import RequestError
from acp.meta import PROTOCOL_VERSION

from sweepspace_tui import __version__
from sweepspace_tui.brains import failures
from sweepspace_tui.brains.brain import BrainJob, Model, Supervisor, ToolEnding
from sweepspace_tui.brains.calls import CallChecker
from sweepspace_tui.brains.failures import BrainFailure
from sweepspace_tui.brains.opencode import refusals
from sweepspace_tui.brains.opencode.plugin_gate import FREE_PROVIDER, Message, PluginGate
from sweepspace_tui.brains.opencode.sign_ins import SignIns
from sweepspace_tui.system.trees import ProcessTree

TITLE = "OpenCode"
CANCEL_SECONDS = 3
HELLO_SECONDS = 20
OPENING_TRIES = 4
_SIGN_IN = "Run `opencode auth login` in a terminal, then continue."
_SAVED = {"oauth": "sign-in", "key": "API key", "external": "sign-in"}


class AcpConversation:
    def __init__(
        self,
        process: asyncio.subprocess.Process,
        tree: ProcessTree,
        log: Path,
        supervisor: Supervisor,
        plugin: PluginGate,
        checker: CallChecker,
        sign_ins: SignIns,
    ) -> None:
        assert process.stdin and process.stdout
        self.conversation_id = ""
        self.model = Model("")
        self.users_model: str | None = None
        """The default in the user's config."""
        self.tree = tree
        self._log = log
        self._supervisor = supervisor
        self._plugin = plugin
        self._checker = checker
        self._sign_ins = sign_ins
        self._connection = Connection(self._handle, process.stdin, process.stdout)
        self._tools: dict[str, str] = {}
        self._begun: set[str] = set()
        self._default_model = ""
        self._gate_is_down = False

    @property
    def fallbacks(self) -> Sequence[Model]:
        return self._plugin.free_models if self.model.free else ()

    @property
    def account(self) -> str:
        provider = self.model.id.partition("/")[0]
        if self.model.free and provider == FREE_PROVIDER:
            return "OpenCode's free tier"
        if saved := _SAVED.get(self._sign_ins.kind(provider)):
            return f"{provider} {saved} (opencode auth)"
        return f"{provider} (OpenCode's config or environment)"

    async def initialize(self) -> None:
        client = {"name": "sweepspace", "version": __version__}
        await self._ask(
            "initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities={}, clientInfo=client
        )

    @property
    def models(self) -> list[Model]:
        return self._plugin.tool_models

    async def begin(self, job: BrainJob) -> None:
        opened = await self._open_session(job)
        self.conversation_id = opened.get("sessionId", job.conversation_id)
        await asyncio.wait([self._plugin.models], timeout=HELLO_SECONDS)
        if not self._plugin.models.done():
            raise failures.gate_down(TITLE)
        self._default_model = next(
            (
                option["currentValue"]
                for option in opened["configOptions"]
                if option["id"] == "model"
            ),
            "",
        )

    async def choose(self, wanted: str | None) -> None:
        models, current = self._plugin.models.result(), self._default_model
        # Left alone, OpenCode would pick a paid model, or a free one in place of the user's.
        free = [model.id for model in self._plugin.free_models]
        name = wanted or self.users_model or (current if current in free or not free else free[0])
        if name not in models:
            raise BrainFailure(
                f"OpenCode does not offer {name or 'any model'}: you are not signed in to its "
                f"provider, or the name is wrong (`opencode models` lists them). {_SIGN_IN}"
            )
        await self.switch(models[name])

    async def reset(self, job: BrainJob) -> None:
        self._plugin.reset(job)
        if self._gate_is_down:
            raise failures.gate_down(TITLE)
        if job.conversation_id != self.conversation_id:
            await self.begin(job)
        await self.choose(job.model)

    async def switch(self, model: Model) -> None:
        await self._ask(
            "session/set_config_option",
            sessionId=self.conversation_id,
            configId="model",
            value=model.id,
        )
        self.model = model

    async def turn(self, text: str) -> None:
        # OpenCode would run `/init` or `/review` as its own command.
        text = f"Message: {text}" if text.lstrip().startswith("/") else text
        content = [{"type": "text", "text": text}]
        asking = asyncio.create_task(
            self._ask("session/prompt", sessionId=self.conversation_id, prompt=content)
        )
        try:
            ending = (await asyncio.shield(asking))["stopReason"]
        except asyncio.CancelledError:
            with contextlib.suppress(OSError, BrainFailure):
                async with asyncio.timeout(CANCEL_SECONDS):
                    await self._cancel()
                    await asking
            raise
        finally:
            asking.cancel()
        if self._gate_is_down:
            raise failures.gate_down(TITLE)
        if ending != "end_turn":
            raise BrainFailure(
                f"{self.model.id} broke off before it had finished ({ending.replace('_', ' ')}). "
                f"Continue, or {failures.ANOTHER_MODEL}."
            )

    async def close(self) -> None:
        with contextlib.suppress(OSError):
            await self._connection.close()

    async def _open_session(self, job: BrainJob) -> Any:
        """On a slow machine, OpenCode gives up waiting for its own models after ten seconds."""
        place = {"cwd": str(job.folder), "mcpServers": []}
        for _ in range(OPENING_TRIES):
            try:
                if job.conversation_id:
                    try:
                        resume = place | {"sessionId": job.conversation_id}
                        return await self._connection.send_request("session/resume", resume)
                    except RequestError as error:
                        if error.code != RequestError.invalid_params().code:
                            raise
                return await self._connection.send_request("session/new", place)
            except RequestError as error:
                said = failures.quoted(str(error))
            except OSError:
                raise await failures.exited(TITLE, self._log) from None
        raise BrainFailure(
            f"OpenCode cannot open a session: {said} Check that `opencode models` lists a model. "
            f"If it does not: {_SIGN_IN}"
        )

    async def _cancel(self) -> None:
        await self._connection.send_notification(
            "session/cancel", {"sessionId": self.conversation_id}
        )

    async def _ask(self, method: str, **params: object) -> Any:
        try:
            return await self._connection.send_request(method, params)
        except OSError:
            raise await failures.exited(TITLE, self._log) from None
        except RequestError as error:
            raise self._failure(error) from None

    def _failure(self, error: RequestError) -> BrainFailure:
        if self._gate_is_down:
            return failures.gate_down(TITLE)
        sign_in = f"OpenCode is signed out of the provider of {self.model.id}. {_SIGN_IN}"
        if cause := self._plugin.last_error:
            return refusals.failure(self.model, cause, sign_in)
        if error.code == RequestError.auth_required().code:
            return BrainFailure(sign_in)
        said = failures.quoted(str(error).removeprefix("Internal error: "))
        return BrainFailure(f"OpenCode failed: {said} Continue to try again.")

    async def _handle(self, method: str, params: Any, _is_notification: bool) -> Any:
        self._supervisor.reset_idle_timer()
        if method == "session/update":
            self._update(params["update"])
            return None
        if method == "session/request_permission":
            self._gate_is_down = True
            await self._cancel()
            return {"outcome": {"outcome": "cancelled"}}
        raise RequestError.method_not_found(method)

    def _update(self, update: Message) -> None:
        kind = update["sessionUpdate"]
        if kind == "agent_message_chunk" and "opencode/child-session" not in update.get(
            "_meta", {}
        ):
            self._supervisor.said(update["content"].get("text", ""))
        elif kind == "tool_call":
            self._tools[update["toolCallId"]] = update["name"]
        elif kind == "tool_call_update" and update["toolCallId"] in self._tools:
            self._follow_tool(update["toolCallId"], update)

    def _follow_tool(self, call_id: str, update: Message) -> None:
        if call_id not in self._begun:
            self._begun.add(call_id)
            request = self._checker.describe(self._tools[call_id], update.get("rawInput"))
            self._supervisor.tool_began(call_id, request)
        if update.get("status") not in ("completed", "failed"):
            return
        self._begun.remove(call_id)
        del self._tools[call_id]
        exit_code = update.get("rawOutput", {}).get("metadata", {}).get("exit")
        ending: ToolEnding = "failed" if update["status"] == "failed" or exit_code else "done"
        child = update.get("_meta", {}).get("opencode/child-session", {}).get("id")
        if (own_id := call_id.removeprefix(f"{child}:")) in self._plugin.refused:
            self._plugin.refused.remove(own_id)
            ending = "refused"
        parts = [part.get("content", {}).get("text") for part in update.get("content", [])]
        self._supervisor.tool_ended(call_id, ending, "\n".join(filter(None, parts)))
