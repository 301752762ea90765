"""Keeps five real agents at work against the scripted model, in the jobs of `JOBS`.

It is a process of its own, so that the model never holds the GIL of the one that times keys.
"""

import collections
import itertools
import json
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from load_history import BOTS, FULL, WORDS, source_path

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support import clis
from tests.support.machines import Machine, reachable
from tests.support.model import Call, ModelServer, read, shell, write
from tests.support.networks import serving
from tests.support.projects import until

THINKING_SECONDS = (1, 3)
CALLS = {"Scout": 15, "Forge": 40, "Warden": 10, "bot": 40, "pane": 10}
FULL_LENGTH_MINUTES = 20
"""A shorter run has fewer calls in a job, so that as many jobs begin and end."""
JOBS = {
    "night": "nights of two tasks, with their merge queue",
    "turn": "turns of a bot",
    "routine": "runs of a routine",
    "undo": "turns in a pane, each undone",
}
PANE = "writer"
_AT_WORK = ("queued", "planning", "building", "reviewing")
_PAGE = "stock " * 100_000
_SWITCHES = (
    "DISABLE_AUTOUPDATER",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
)


def offer_brains(subject):
    """The tests' pinned CLIs, and no agent of the user's."""
    links = subject.folder.parent / "bin"
    links.mkdir()
    for name in ("node", "git", "bwrap"):
        if program := shutil.which(name):
            (links / name).symlink_to(program)
    folders = [clis.installed("opencode"), clis.installed("claude"), links, "/usr/bin", "/bin"]
    subject.env |= dict.fromkeys(_SWITCHES, "1") | {
        "PATH": os.pathsep.join(map(str, folders)),
        "NO_PROXY": "127.0.0.1,localhost",
        "DOCKER_HOST": f"unix://{links}/none.sock",
    }


@contextmanager
def linked(subject, other):
    """Makes `other` the subject's second machine, behind an sshd on loopback."""
    with reachable(Machine(other.folder.parent), other.folder.parent) as programs:
        subject.env["PATH"] = f"{programs}{os.pathsep}{subject.env['PATH']}"
        subject.call("machine", "add", "box", "box")
        yield


class Runs:
    def __init__(self, subject, minutes):
        self._subject, self._length = subject, min(minutes / FULL_LENGTH_MINUTES, 1)
        clis.trust_in_claude(subject.folder.parent, subject.folder)
        self._model = ModelServer()
        self._model.requests = collections.deque(maxlen=0)
        self._model.serve_opencode(subject.folder.parent)
        subject.env |= self._model.claude_environment()
        self._forking = multiprocessing.get_context("fork")
        self.calls, self.pages, self.failures = (self._forking.Value("i") for _ in range(3))
        self.done = {job: self._forking.Value("i") for job in JOBS}
        self.board = self._forking.Lock()
        """A night's start turns the Board to the digest, which must not happen during a tour."""

    def begin(self):
        call, arguments = self._subject.call, ("--", "--permission-mode", "acceptEdits")
        call("agent", "start", "claude", "--name", PANE, *arguments)
        added = call("bot", "routine", "add", "--json", BOTS[1], "Go on.", "--cron", "0 0 29 2 *")
        self._routine_id = str(json.loads(added)["id"])

    @property
    def tried_each(self):
        return self.failures.value or all(count.value for count in self.done.values())

    def __str__(self):
        done = "; ".join(f"{self.done[job].value} {words}" for job, words in JOBS.items())
        return (
            f"{self.calls.value:,} model calls; {self.pages.value:,} pages fetched by commands. "
            f"Done: {done}. {self.failures.value} jobs failed."
        )

    @contextmanager
    def going(self):
        process = self._forking.Process(target=self._serve)
        process.start()
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.join()

    def _serve(self):
        # So that it ends together with the commands that wait for its jobs.
        os.setpgrp()
        with self._model, serving(lambda *_: _count(self.pages) or (200, _PAGE)) as self._site:
            for job in JOBS:
                threading.Thread(target=self._repeat, args=[job], daemon=True).start()
            multiprocessing.parent_process().join()

    def _repeat(self, job):
        pick = random.Random(job)
        for number in itertools.count():
            try:
                getattr(self, f"_{job}")(f"{job}-{number}.", pick)
                _count(self.done[job])
            except Exception as error:
                _count(self.failures)
                print(f"{job}: {error!r} {getattr(error, 'output', '')}", file=sys.stderr)
                time.sleep(5)

    def _night(self, title, pick):
        call = self._subject.call
        tasks = [self._add_task(f"{name}-{title}", pick) for name in ("one", "other")]
        with self.board:
            for task in tasks:
                call("task", "run", "--unattended", task, stderr=subprocess.STDOUT)
        for task in tasks:
            while json.loads(call("task", "show", "--json", task))["state"] in _AT_WORK:
                time.sleep(2)
        call("digest")
        merged = json.loads(call("task", "merge", "--all", "--wait", "--json"))
        assert [it["merged"] for it in merged] == [True, True], merged
        # The Board keeps its size, and its last task.
        for task in tasks:
            call("task", "delete", task)

    def _add_task(self, title, pick):
        endings = {
            "Scout": ["Plan: add a file."],
            "Forge": [write(f"{title}py", "added = 1\n"), "Added it."],
            "Warden": [Call("submit_review", verdict="pass", summary="Good."), "Reviewed."],
        }
        for role, ending in endings.items():
            self._model.script(
                lambda request, role=role: f"You are {role}" in request and title in request,
                *self._steps(pick, CALLS[role], ending),
            )
        return str(json.loads(self._subject.call("task", "add", "--json", title))["id"])

    def _turn(self, title, pick):
        self._script_bot(BOTS[0], title, pick)
        self._subject.call("bot", "run", "--wait", BOTS[0], title)

    def _routine(self, title, pick):
        self._script_bot(BOTS[1], title, pick)
        self._subject.call("bot", "routine", "run", "--wait", self._routine_id)

    def _script_bot(self, name, title, pick):
        steps = self._steps(pick, CALLS["bot"], [write(f"{title}md", "# Notes\n"), "Done: noted."])
        self._model.script(f"You are the {name} bot", *steps)

    def _undo(self, title, pick):
        call, file = self._subject.call, self._subject.folder / f"{title}txt"
        ending = [write(file, "A draft\n"), f"Wrote {title}"]
        self._model.script(
            f"Draft {title}", *self._steps(pick, CALLS["pane"], ending, commands=False)
        )
        call("pane", "send", PANE, f"Draft {title}", "--enter")
        # Its tile can be too small to show the reply.
        until(file.exists, 300)
        call("pane", "wait", PANE, "--state", "idle", "--timeout", "300")
        # The turn is listed once its end is recorded.
        while not (turns := [it for it in self._turns() if it["title"] == f"Draft {title}"]):
            time.sleep(1)
        call("undo", str(turns[0]["id"]), file.name)
        assert not file.exists()

    def _turns(self):
        return json.loads(self._subject.call("undo", "--json"))

    def _steps(self, pick, count, ending, commands=True):
        """Without `commands` it only reads, as an agent in a pane would ask before the rest."""

        def after_thought(step):
            def think(_):
                time.sleep(pick.uniform(*THINKING_SECONDS))
                _count(self.calls)
                return step

            return think

        def any_call():
            path = source_path(pick.randrange(FULL.files))
            asks_map = [
                Call("search", query=" ".join(pick.sample(WORDS, 2))),
                Call("outline", path=path),
            ]
            others = [shell(f"wc -l {path}"), fetch, *asks_map] if commands else []
            return pick.choice([*[read(path)] * 4, *others])

        fetch = shell(f"curl -sS {self._site}/stock | wc -c")
        calls = [any_call() for _ in range(round(count * self._length))]
        return map(after_thought, [*[fetch] * commands, *calls, *ending])


def _count(value):
    with value.get_lock():
        value.value += 1
