"""A scripted model on loopback, for the real agent CLIs to talk to.

    model.serve_opencode(home)
    model.script("You are Scout", read("README.md"), Call("search", query="cart"), "The plan")

A request takes the next step of the newest unfinished script whose cue it contains. A step is
text, a `Call`, a list of calls made at once, a `Reply`, a `Fail`, a `Hold`, or a function from
the `Request` to one of those. Without a step the model says "Done.". Requests that offer no
tools, such as those for a title, never take a step.

Outside pytest: `with ModelServer() as model: ...`.
"""

import contextlib
import itertools
import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.model_formats import format_for

KEY = "dummy-key-for-the-scripted-model"
_call_numbers = itertools.count(1)


class Call:
    """A tool call. Sweepspace's own tools go by their plain name, whatever the CLI calls them."""

    def __init__(self, name, /, **arguments):
        self.name, self.arguments = name, arguments


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    input_tokens: int = 100
    output_tokens: int = 10


@dataclass
class Fail:
    """An HTTP error. `times=None` fails for good."""

    status: int
    message: str = "The scripted model refuses."
    kind: str = "api_error"
    headers: dict = field(default_factory=dict)
    times: int | None = 1


class Hold:
    """Keeps a request waiting: `reached` is set when it comes, and `release()` answers it."""

    def __init__(self, then="Done."):
        self.then = then
        self.reached, self.released = threading.Event(), threading.Event()

    def release(self):
        self.released.set()


def _in_either_cli(opencode, claude):
    return lambda request: claude if claude.name in request.tools else opencode


def shell(command, **options):
    tool = "PowerShell" if sys.platform == "win32" else "Bash"
    arguments = {"command": command, **options}
    return _in_either_cli(Call("shell", **arguments), Call(tool, **arguments))


def read(path):
    return _in_either_cli(Call("read", path=str(path)), Call("Read", file_path=str(path)))


def write(path, content):
    return _in_either_cli(
        Call("write", path=str(path), content=content),
        Call("Write", file_path=str(path), content=content),
    )


def edit(path, old, new):
    """Claude Code edits only a file that it has read."""
    return _in_either_cli(
        Call("edit", path=str(path), oldString=old, newString=new),
        Call("Edit", file_path=str(path), old_string=old, new_string=new),
    )


class Request:
    def __init__(self, path, headers, body, wire):
        self.path, self.headers, self.body = path, headers, body
        self.model = wire.model(path, body)
        self.tools = wire.tools(body)
        """The names on offer."""
        self.results = ["\n".join(_strings(result)) for result in wire.results(body)]
        """What each tool call of the conversation gave back, oldest first."""
        self.text = "\n".join(_strings({**body, "tools": None}))
        """The system prompt and the whole conversation."""

    def __contains__(self, words):
        return words in self.text


class ModelServer:
    def __init__(self, port=0, tls=None):
        self.requests = []
        self._scripts, self._holds = [], []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.model = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for hold in self._holds:
            hold.release()
        self._server.shutdown()
        self._server.server_close()

    def script(self, cue, *steps):
        """`cue` is text that the request contains ("" for any), or a function of the request."""
        matches = cue if callable(cue) else lambda request: cue in request
        with self._lock:
            self._scripts.insert(0, (matches, list(steps)))

    def turns(self, cue=""):
        """The requests that offered tools and contain `cue`."""
        return [request for request in self.requests if request.tools and cue in request]

    def results(self, cue=""):
        """The tool results in the last of those."""
        return self.turns(cue)[-1].results

    def opencode_config(self, *models, provider="mock", cost=3):
        """A provider with these models. The first is the default."""
        models = models or ("m1",)
        facts = {
            "limit": {"context": 10_000_000, "output": 4000},
            "cost": {"input": cost, "output": 5 * cost},
        }
        return {
            "model": f"{provider}/{models[0]}",
            "enabled_providers": [provider],
            "provider": {
                provider: {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": f"{self.url}/v1", "apiKey": KEY},
                    "models": dict.fromkeys(models, facts),
                }
            },
        }

    def serve_opencode(self, home, *models, **options):
        """Write the user's own OpenCode config into a scratch home."""
        path = home / ".config" / "opencode" / "opencode.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(self.opencode_config(*models, **options)))
        return path

    def claude_environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def serve_claude(self, monkeypatch):
        for name, value in self.claude_environment().items():
            monkeypatch.setenv(name, value)

    def answer(self, request):
        self.requests.append(request)
        step = self._next_step(request) if request.tools else "A title"
        while callable(step) or isinstance(step, Hold):
            if callable(step):
                step = step(request)
            else:
                self._holds.append(step)
                step.reached.set()
                step.released.wait()
                step = step.then
        if isinstance(step, Fail):
            return step
        if isinstance(step, str):
            step = Reply(step)
        elif not isinstance(step, Reply):
            step = Reply(calls=step if isinstance(step, list) else [step])
        calls = [call(request) if callable(call) else call for call in step.calls]
        named = [
            (f"call_{next(_call_numbers)}", _offered_name(call.name, request), call.arguments)
            for call in calls
        ]
        return Reply(step.text, named, step.input_tokens, step.output_tokens)

    def _next_step(self, request):
        with self._lock:
            for matches, steps in self._scripts:
                if steps and matches(request):
                    step = steps[0]
                    if not isinstance(step, Fail) or step.times == 1:
                        del steps[0]
                    elif step.times:
                        steps[0] = Fail(**vars(step) | {"times": step.times - 1})
                    return step
        return "Done."


def _offered_name(name, request):
    spellings = (name, f"sweep_{name}", f"mcp__sweep__{name}", f"mcp_sweep_{name}")
    return next((spelling for spelling in spellings if spelling in request.tools), name)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        yield from _strings([item for key, item in value.items() if key != "type"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = format_for(self.path)
        if wire is None:
            self._send(404, "application/json", "{}")
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body, wire)
        answer = self.server.model.answer(request)
        if isinstance(answer, Fail):
            error = {"type": "error", "error": {"type": answer.kind, "message": answer.message}}
            self._send(answer.status, "application/json", json.dumps(error), answer.headers)
        else:
            self._send(200, *wire.encode(request, answer))

    def _send(self, status, content_type, text, headers=None):
        content = text.encode()
        # A CLI that was stopped during a Hold has hung up.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(content)))
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
