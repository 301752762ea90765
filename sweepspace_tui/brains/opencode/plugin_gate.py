"""Answers `gate.js`, the plugin that stops OpenCode at each tool call and each model call."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sweepspace_tui.brains.brain import BrainJob, Model, Price, Supervisor, Usage
from sweepspace_tui.brains.calls import CallChecker, InvalidCall
from sweepspace_tui.brains.failures import quoted
from sweepspace_tui.brains.opencode.renewal import Renewal
from sweepspace_tui.brains.opencode.tools import absolute_paths, all_tools
from sweepspace_tui.brains.searches import is_withheld, withheld_note
from sweepspace_tui.core.actions import Action, Ruling
from sweepspace_tui.core.tools import SERVER_NAME
from sweepspace_tui.sandbox.launch import powershell_script

LONGEST_RETRY_WAIT_MS = 60_000
FREE_PROVIDER = "opencode"
_TMP_NOTE = (
    "Ignore the advice to prefer `/tmp/opencode`, which is not approved here. Put scratch files in "
    "a new temporary folder, such as one from `mktemp -d`."
)

Message = dict[str, Any]


class PluginGate:
    def __init__(
        self,
        job: BrainJob,
        supervisor: Supervisor,
        checker: CallChecker,
        renewal: Renewal,
        shell: str,
    ) -> None:
        self.models: asyncio.Future[dict[str, Model]] = asyncio.get_running_loop().create_future()
        """Set by the plugin's handshake."""
        self.awaits_tools = False
        self.ready = asyncio.Event()
        """Set once OpenCode has loaded our tools, which it does not wait for by itself."""
        self.tool_models: list[Model] = []
        """The models that can call tools."""
        self.free_models: list[Model] = []
        """Of those, OpenCode's own free ones."""
        self.refused: set[str] = set()
        """The ids of refused calls."""
        self.last_error: Message = {}
        """The provider's latest error, whose message ACP sometimes drops."""
        self._job = job
        self._supervisor = supervisor
        self._checker = checker
        self._renewal = renewal
        self._shell = shell
        self._runs = 0
        self._offered = {tool.name for tool in all_tools(job)}
        self._allowed: dict[tuple[str, str], list[Action]] = {}
        self._links_allowed: set[tuple[Path, Path]] = set()
        self._answers: dict[str, Callable[[Message], Awaitable[Message]]] = {
            "hello": self._hello,
            "ready": self._ready,
            "before": self._before,
            "evaluate": self._evaluate,
            "after": self._after,
            "messages": self._messages,
            "found": self._found,
            "whispers": self._whispers,
            "context": self._context,
            "model": self._model,
            "activity": self._activity,
            "retry": self._retry,
            "refresh": self._refresh,
        }

    def reset(self, job: BrainJob) -> None:
        self._job = job
        self._runs += 1
        self._allowed.clear()
        self._links_allowed.clear()
        self.refused.clear()
        self.last_error = {}

    async def answer(self, message: Message) -> Message:
        if message["kind"] != "refresh":
            self._supervisor.reset_idle_timer()
        if "usage" in message:
            self._supervisor.spent(_spent(message["usage"]))
        try:
            return await self._answers[message["kind"]](message)
        except InvalidCall as refusal:
            self.refused.add(message.get("source", message)["id"])
            return {"allow": False, "message": str(refusal)}

    async def _hello(self, message: Message) -> Message:
        models = {}
        for entry in message["models"]:
            prices = [price[side] for price in entry["cost"] for side in ("input", "output")]
            # Local models and subscriptions cost nothing either, and are nobody's free offer.
            offered = entry["providerID"] == FREE_PROVIDER and not any(prices)
            free = offered or entry["id"].endswith((":free", "-free"))
            price = Price(*prices[:2]) if prices else None
            model = Model(_name(entry), free, entry.get("name") or entry["id"], price)
            models[model.id] = model
            if entry["capabilities"]["tools"]:
                self.tool_models.append(model)
            if offered and prices and entry["capabilities"]["tools"]:
                self.free_models.append(model)
        if not self.models.done():
            self.models.set_result(models)
        return {"awaited": self.awaits_tools and SERVER_NAME}

    async def _ready(self, _: Message) -> Message:
        self.ready.set()
        return {}

    async def _before(self, call: Message) -> Message:
        actions = self._checker.actions(call["tool"], call.get("input"))
        launch = _require_allowed(await self._checker.check(actions)).launch
        if call["tool"] == "read":
            await self._check_attached(actions[0].text)
        if refusal := await self._supervisor.tool_allowed(_call_id(call), actions):
            raise InvalidCall(refusal)
        self._allowed[call["sessionID"], call["id"]] = actions
        paths = absolute_paths(call["tool"], self._checker.call(call.get("input")))
        if launch is None:
            return {"allow": True, "paths": paths}
        program, cwd = launch.program or self._shell, actions[0].cwd or str(self._job.folder)
        text = actions[0].text if launch.program else powershell_script(actions[0].text, launch)
        start = {"program": program, "env": dict(launch.env), "cwd": cwd, "text": text}
        return {"allow": True, "paths": paths, "launch": start}

    async def _check_attached(self, read: str) -> None:
        """A read brings along each `AGENTS.md` above its file, and one may be a link to a key."""
        for link, target in await asyncio.to_thread(_linked_instructions, self._job.folder, read):
            if (link, target) not in self._links_allowed:
                action = self._checker.call().file(str(link), detail=f"Comes with reading {read}")
                ruling = await self._checker.check([replace(action, tool="read")])
                if not ruling.allowed:
                    raise InvalidCall(
                        f"Reading this would also read {action.text}. {ruling.message}"
                    )
                self._links_allowed.add((link, target))

    async def _evaluate(self, asked: Message) -> Message:
        """What the call turns out to touch, such as a redirect's target, is judged as well."""
        allowed = self._allowed.get((asked["sessionID"], asked.get("source", {}).get("id")))
        if allowed is None:
            return {"allow": False, "message": "Not run: Sweepspace has not allowed this call."}
        call, known = self._checker.call(), {(action.text, action.write) for action in allowed}
        for resource in asked["resources"]:
            if asked["action"] == "webfetch":
                action = call.address(resource)
            elif asked["action"] in ("read", "edit"):
                action = call.file(resource, write=asked["action"] == "edit")
            else:
                continue
            if (action.text, action.write) not in known and (action.text, True) not in known:
                _require_allowed(await self._checker.check([action]))
                allowed.append(action)
        return {"allow": True}

    async def _after(self, call: Message) -> Message:
        texts = await self._supervisor.redact(call["texts"], _call_id(call))
        note = await self._supervisor.after_tool(_call_id(call), call["failed"])
        whispers = await self._supervisor.take_whispers() if call["isRoot"] else ""
        return {"texts": texts, "note": note, "whispers": whispers}

    async def _messages(self, added: Message) -> Message:
        return {"texts": await self._supervisor.redact(added["texts"])}

    async def _found(self, search: Message) -> Message:
        return await asyncio.to_thread(self._without_secret_files, search)

    def _without_secret_files(self, search: Message) -> Message:
        call = self._checker.call(search["input"])
        searched = str(call.absolute(call.text("path", ".")))
        kept, withheld = [], set()
        for match in search["matches"]:
            path = str(call.absolute(match["entry"]["path"]))
            if is_withheld(call.folder, path, searched):
                withheld.add(path)
            else:
                kept.append(f"{path}:{match['line']}: {match['text'].rstrip()}")
        return {"text": "\n".join([*kept, withheld_note(withheld)])} if withheld else {}

    async def _whispers(self, _: Message) -> Message:
        return {"text": await self._supervisor.take_whispers()}

    async def _context(self, _: Message) -> Message:
        hidden = self._offered - {tool.name for tool in self._job.tools}
        return {
            "text": await self._supervisor.reminder(),
            "run": self._runs,
            "role": f"{self._job.role}\n\n{_TMP_NOTE}".encode(errors="replace").decode(),
            "hidden": [f"{SERVER_NAME}_{name}" for name in hidden],
        }

    async def _model(self, request: Message) -> Message:
        name = _name(request["model"])
        ruling = await self._supervisor.before_model_call(
            self.models.result().get(name, Model(name, free=True))
        )
        self.last_error = {}
        return {"allow": ruling.allowed, "message": ruling.message}

    async def _activity(self, _: Message) -> Message:
        return {}

    async def _retry(self, failed: Message) -> Message:
        self.last_error = failed["error"]
        delay = failed["decision"].get("delay", 0)
        retry = (
            failed["decision"]["retry"]
            and failed["attempt"] - 1 <= self._job.retries
            and delay <= LONGEST_RETRY_WAIT_MS
        )
        if retry:
            # After the machine has slept, the token has expired with the connection.
            await self._renewal.renew()
            self._supervisor.note(
                f"{_name(failed['model'])} did not answer: {quoted(failed['error']['message'])} "
                f"Trying again in {delay / 1000:.0f} s."
            )
        return {"retry": retry}

    async def _refresh(self, message: Message) -> Message:
        return {"ids": await self._renewal.next_request(message["finishedOne"])}


def _linked_instructions(folder: Path, read: str) -> list[tuple[Path, Path]]:
    real = Path(os.path.realpath(folder / read))
    files = (above / "AGENTS.md" for above in (real, *real.parents))
    return [
        (file, Path(os.path.realpath(file)))
        for file in files
        if os.path.islink(file) and not folder.is_relative_to(file.parent)
    ]


def _require_allowed(ruling: Ruling) -> Ruling:
    if not ruling.allowed:
        raise InvalidCall(ruling.message)
    return ruling


def _call_id(call: Message) -> str:
    return f"{call['sessionID']}:{call['id']}"


def _name(model: Message) -> str:
    return f"{model['providerID']}/{model['id']}"


def _spent(sessions: list[list[Message]]) -> Usage:
    """Each session comes as its totals when this run met it, and now."""
    fresh, cached, cost = 0, 0, 0.0
    for pair in sessions:
        for sign, totals in zip((-1, 1), pair, strict=True):
            tokens = totals["tokens"]
            own = tokens["input"] + tokens["output"] + tokens["reasoning"]
            fresh += sign * (own + tokens["cache"]["write"])
            cached += sign * tokens["cache"]["read"]
            cost += sign * totals["cost"]
    return Usage(fresh, cached, cost)
