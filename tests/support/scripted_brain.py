"""A brain in the test's own process, for tests of state logic.

It plays the scripts of the `model` fixture and spells its tools as Claude Code does. The
supervisor, the gate and the confined shell are the real ones. It has no search, web or MCP servers.
A host in another process gets it through `scripted_hosts`.
"""

import asyncio
import json
import subprocess
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from sweepspace_tui.brains.brain import Model, Price, Usage
from sweepspace_tui.brains.calls import CallChecker, InvalidCall
from sweepspace_tui.brains.claude_code import tools
from sweepspace_tui.brains.failures import BrainFailure, provider_failure
from sweepspace_tui.core.delivery import delivery
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import SERVER_NAME, Picture
from sweepspace_tui.sessions.headless.brains import Brains
from sweepspace_tui.system.marks import HOST_MODULE
from sweepspace_tui.system.processes import spawn
from sweepspace_tui.system.shells import command_shell
from sweepspace_tui.system.trees import ProcessTree
from tests.support.model import Fail, Reply, Request
from tests.support.model_formats import Anthropic
from tests.support.projects import write_files

MODEL = Model("scripted", name="Scripted", price=Price(3, 15))


class ScriptedBrain:
    def __init__(self, server):
        self._server = server

    async def version(self):
        return None

    async def check_ready(self):
        pass

    async def models(self, state):
        return [MODEL]

    async def launch_inputs(self, job):
        return job.comparable()

    def delete_credentials(self, state):
        pass

    @asynccontextmanager
    async def open(self, job, supervisor):
        conversation = ScriptedConversation(self._server, job, supervisor)
        try:
            yield conversation
        finally:
            conversation.close()


class ScriptedConversation:
    fallbacks = ()
    account = ""

    def __init__(self, server, job, supervisor):
        self.model = Model(job.model, price=MODEL.price) if job.model else MODEL
        self._server, self._job, self._supervisor = server, job, supervisor
        self._file = job.state / "messages.json"
        resumed = job.conversation_id and self._file.exists()
        self.conversation_id = job.conversation_id if resumed else str(uuid.uuid4())
        self._messages = json.loads(self._file.read_text()) if resumed else []
        self._usage = Usage()
        self.tree = ProcessTree()
        # A `Hold` blocks its thread, and the loop would wait for one of its own before closing.
        self._thread = ThreadPoolExecutor(1)
        language, self._shell = command_shell()
        self._shell_tool = tools.SHELL_TOOLS[language]
        self._file_tools = {"Read": _read, "Write": _write, "Edit": _edit}
        self._ours = {f"mcp__{SERVER_NAME}__{tool.name}": tool for tool in job.tools}
        self._offered = [self._shell_tool, *self._file_tools, *self._ours]
        table = tools.table(language, job.tools)
        self._checker = CallChecker(
            {name: table[name] for name in self._offered}, job.folder, supervisor, lambda _: False
        )

    def close(self):
        self._thread.shutdown(wait=False)
        self.tree.release()

    async def reset(self, job):
        if job.conversation_id != self.conversation_id:
            raise BrainFailure("It has one conversation for each start.")

    async def switch(self, model):
        self.model = model

    async def turn(self, text):
        supervisor = self._supervisor
        self._add("user", text)
        while calls := await self._ask_model():
            for call_id, name, arguments in calls:
                result = await self._call(call_id, name, arguments)
                self._add("user", [{"type": "tool_result", "content": result}])
            if not (await supervisor.before_model_call(self.model)).allowed:
                return
            self._add("user", await supervisor.take_whispers())
            self._add("user", await supervisor.reminder())

    def _add(self, role, content):
        if content:
            self._messages.append({"role": role, "content": content})
            (new := self._file.with_suffix(".new")).write_text(json.dumps(self._messages))
            new.replace(self._file)

    async def _ask_model(self):
        """Returns the reply's tool calls."""
        body = {
            "model": self.model.id,
            "system": [self._job.role, self._job.instructions],
            "tools": [{"name": name} for name in self._offered],
            "messages": list(self._messages),
        }
        request = Request("/messages", {}, body, Anthropic())
        reply = await asyncio.wrap_future(self._thread.submit(self._server.answer, request))
        self._supervisor.reset_idle_timer()
        if isinstance(reply, Fail):
            raise provider_failure(self.model.id, reply.status, reply.message, "Sign in.")
        price, read, written = MODEL.price, reply.input_tokens, reply.output_tokens
        self._usage = Usage(
            self._usage.fresh + read + written,
            cost=self._usage.cost + (read * price.input + written * price.output) / 1e6,
        )
        self._supervisor.spent(self._usage)
        self._supervisor.said(reply.text)
        self._add("assistant", reply.text)
        for _, name, arguments in reply.calls:
            self._add("assistant", [{"type": "tool_use", "name": name, "input": arguments}])
        return reply.calls

    async def _call(self, call_id, name, arguments):
        """Returns what the model is told."""
        supervisor = self._supervisor
        supervisor.tool_began(call_id, self._checker.describe(name, arguments))
        try:
            actions = self._checker.actions(name, arguments)
            ruling = await self._checker.check(actions)
            if not ruling.allowed:
                raise InvalidCall(ruling.message)
            if refusal := await supervisor.tool_allowed(call_id, actions):
                raise InvalidCall(refusal)
        except InvalidCall as refusal:
            supervisor.tool_ended(call_id, "refused", str(refusal))
            return str(refusal)
        try:
            failed, output = False, await self._run(name, arguments, ruling.launch)
        except (UserError, OSError) as error:
            failed, output = True, str(error)
        output = await supervisor.redact(output, call_id)
        note = await supervisor.after_tool(call_id, failed)
        supervisor.tool_ended(call_id, "failed" if failed else "done", output)
        return "\n\n".join(filter(None, (output, note)))

    async def _run(self, name, arguments, launch):
        if name == self._shell_tool:
            return await self._run_command(arguments["command"], launch)
        if name in self._ours:
            async with delivery() as reply:
                result = await self._ours[name].call(arguments)
                reply.arrived = True
            return result.text if isinstance(result, Picture) else result
        path = self._checker.call().absolute(arguments["file_path"])
        return self._file_tools[name](path, arguments)

    async def _run_command(self, command, launch):
        argv = [launch.program or self._shell, "-c", command]
        async with spawn(
            argv, cwd=self._job.folder, env=launch.env, stderr=subprocess.STDOUT
        ) as process:
            output = (await process.communicate(b""))[0].decode(errors="replace")
        if process.returncode:
            raise UserError(f"{output}\nThe command failed with exit code {process.returncode}")
        return output


def _read(path, _):
    return path.read_bytes().decode(errors="replace")


def _write(path, arguments):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(arguments["content"].encode())
    return "Written."


def _edit(path, arguments):
    text, old = path.read_bytes().decode(), arguments["old_string"]
    if text.count(old) != 1:
        raise UserError(f"`old_string` occurs {text.count(old)} times, and must occur once.")
    return _write(path, {"content": text.replace(old, arguments["new_string"])})


class ModelOverHttp:
    """The test's model, as a host in another process reaches it."""

    def __init__(self, url):
        self._url = url

    def answer(self, request):
        body = json.dumps(request.body).encode()
        with urllib.request.urlopen(f"{self._url}/messages", body) as response:
            blocks = json.load(response)["content"]
        calls = [(it["id"], it["name"], it["input"]) for it in blocks if "input" in it]
        return Reply("".join(it.get("text", "") for it in blocks), calls)


def replace_brains(model, set_attribute=setattr):
    build = Brains.__init__

    def build_with_scripted(self, by_name, *rest):
        build(self, dict.fromkeys(by_name, ScriptedBrain(model)), *rest)

    set_attribute(Brains, "__init__", build_with_scripted)


@pytest.fixture
def scripted_brain(model, monkeypatch):
    """Stands in for every brain. List it before the fixtures that open a workspace or `runs`."""
    replace_brains(model, monkeypatch.setattr)


@pytest.fixture
def scripted_hosts(model, monkeypatch, tmp_path):
    """Each host that the test starts has the scripted brain."""
    script = f"""import sys
if {HOST_MODULE!r} in sys.orig_argv:
    sys.path.append({str(Path(__file__).parents[2])!r})
    from tests.support.scripted_brain import ModelOverHttp, replace_brains
    replace_brains(ModelOverHttp({model.url!r}))
"""
    write_files(tmp_path, {"site/sitecustomize.py": script})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
