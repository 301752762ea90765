"""Kills a host during tasks, merges, a bot's turns and a routine, and checks what survives."""

import json
import random
import threading
import time
from collections import Counter
from contextlib import ExitStack

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import ask, stop_host
from sweepspace_tui.system.paths import app_dir, project_dir, worktrees_dir
from tests.faults.callers import Caller, CallerOverSsh
from tests.faults.kills import PATIENCE_SECONDS, Kills
from tests.faults.workload import (
    BOT,
    BOT_FILE,
    ERRANDS,
    FILES_A_TASK,
    ROUTINE_BOT,
    ROUTINE_JOB,
    TICKS,
    Workload,
    answer,
)
from tests.support.crew import FORGE, SCOUT, WARDEN, commit
from tests.support.networks import serving
from tests.support.projects import git, until, write_files

UNCOMMITTED = {"README.md": "mine\n", "staged.py": "staged\n", "untracked.py": "untracked\n"}
STATUS = [" M README.md", "A  staged.py", "?? untracked.py"]
POST = 'curl -s -d "$1" "$2"; curl -s -d "$1" "$3" >/dev/null; true\n'
MOST_MODEL_CALLS = 10_000


class Crashes(Kills):
    AIMS = {
        "crew": 0.8, "bot": 0.5, "routine": 0.5, "proxy": 0.1, "merge": 0.35, "queue": 0.6,
        "save": 1.0, "checkout": 0.02,
    }  # fmt: skip

    def __init__(self, project, model, seed, engine=None, unattended=False, over_ssh=False):
        """`engine` is a client of the Docker engine that the checks use, if there is one."""
        super().__init__(project, seed)
        self._model, self._engine, self._over_ssh = model, engine, over_ssh
        caller = (CallerOverSsh if over_ssh else Caller)(project)
        self._user = Workload(project, random.Random(seed), caller, unattended)
        self._seen, self._posted, self._leaked = Counter(), Counter(), []
        self._routine_results = {}
        model.script("", *[self._answer] * MOST_MODEL_CALLS)

    def run(self, kills, among=None):
        with ExitStack() as stack:
            self._allowed = stack.enter_context(serving(self._take_post))
            self._blocked = stack.enter_context(
                serving(lambda _, body: self._leaked.append(body) or (200, ""))
            )
            if self._over_ssh:
                stack.callback(lambda: self._user.ask.drop())
            return super().run(kills, among or [it for it in self.AIMS if it != "checkout"])

    def _take_post(self, _, body):
        self._posted[body.decode()] += 1
        self._seen["proxy"] += 1
        time.sleep(0.1)
        return 200, ""

    def _answer(self, request):
        is_crew = any(cue in request for cue in (SCOUT, FORGE, WARDEN))
        self._seen["crew" if is_crew else "routine" if ROUTINE_JOB in request else "bot"] += 1
        return answer(request, self._allowed, self._blocked)

    def _set_up(self):
        project, user = self._project, self._user
        commit(project, {"sweep.yaml": "sandbox: {check: ['true']}\n", "post.sh": POST})
        write_files(project, UNCOMMITTED)
        git(project, "add", "staged.py")
        rules = [
            {"when": {"intent": "connect", "text": url.removeprefix("http://")}, "do": do}
            for url, do in ((self._allowed, "allow"), (self._blocked, "block"))
        ]
        bots = {f"bots/{name}.md": BOT_FILE for name in (BOT, ROUTINE_BOT)}
        write_files(app_dir(), {"rules.yaml": json.dumps(rules), **bots})
        ask(project, "trust.all")
        user.card = ask(project, "task.add", title="Notes", body="0")["id"]
        routine = {"name": ROUTINE_BOT, "job": ROUTINE_JOB, "cron": None, "when": "task-merges"}
        user.routine = ask(project, "routine.add", **routine)["id"]
        pane = {"agent": None, "command": [], "focus": False, "size": None}
        self._pane = ask(project, "pane.new", folder=str(project), **pane)
        if self._over_ssh:
            user.ask.connect()

    def _keep_busy(self, aim, killed):
        user, saving = self._user, threading.Event()
        seen, merged = self._seen[aim], len(user.merged)
        user.merging.clear()

        def work():
            user.add_work()
            user.carry_on()
            user.speak()
            if aim == "routine":
                user.start_routine()
            while not killed.wait(0.4):
                user.answer_cards()
                if aim in ("merge", "queue", "checkout") and not user.merge(aim == "queue"):
                    user.carry_on()
                    if aim == "checkout":
                        user.add_work()
                elif aim == "proxy" and self._seen[aim] == seen:
                    user.speak()
                elif aim == "routine" and self._seen[aim] == seen:
                    user.start_routine()

        def save():
            while not killed.wait(0 if aim == "save" else 0.4):
                user.save()
                saving.set()

        def is_time():
            if aim == "checkout":
                return user.merging.is_set() and self._git_begins_to_write(merged)
            cue = {"merge": user.merging, "queue": user.merging, "save": saving}.get(aim)
            return cue.is_set() if cue else self._seen[aim] > seen

        return (work, save), is_time

    def _wait(self, delay):
        if self._over_ssh:
            time.sleep(part := self._chance.uniform(0, delay))
            self._user.ask.drop()
            self.tally["after the ssh link was cut"] += 1
            delay -= part
        time.sleep(delay)

    def _git_is_writing(self):
        return any(project_dir(self._project).glob("merges/*.json"))

    def _git_begins_to_write(self, merged):
        """That lasts too short a time for `until` to see it."""
        for _ in range(2000):
            if self._git_is_writing() and (self._project / ".git/index.lock").exists():
                return True
            time.sleep(0.001)
        return len(self._user.merged) > merged

    def _check_remains(self, everything):
        super()._check_remains(everything)
        if self._git_is_writing():
            self.tally["while git wrote to the checkout"] += 1
        if not everything:
            self._check_checkout()
        if self._engine:
            until(lambda: not self._engine.containers())

    def _check_restart(self):
        user, project = self._user, self._project
        ask(project, "task.wait_for_merges", tasks=[])
        if self._over_ssh:
            user.ask.drop()
            user.ask.connect()
        tasks = {task["id"]: task for task in user.ask("task.list", archived=False, words="")}
        self._check_checkout()
        assert {number: tasks[number]["title"] for number in user.tasks} == user.tasks
        for number in user.merged | user.queued:
            assert tasks[number]["state"] == "merged", tasks[number]
        assert int(tasks[user.card]["body"]) >= user.edit
        for number, whisper in user.whispers:
            assert whisper in [it["text"] for it in tasks[number]["whispers"]]
        assert set(user.chat) <= {it["text"] for it in user.ask("team.log", limit=100_000)}
        assert [pane["id"] for pane in user.ask("pane.list")] == [self._pane]
        for task in tasks.values():
            at_work = task["state"] in ("planning", "building", "reviewing")
            assert task["unattended"] or not at_work, task
            assert task["state"] != "merged" or (project / task["title"] / "ledger").exists()
        for ledger in (*project.glob("*/ledger"), *worktrees_dir(project).glob("task*/*/ledger")):
            assert len(ledger.read_text().split()) <= 1, ledger
        assert max(self._lines(ERRANDS).values(), default=0) <= 1, self._lines(ERRANDS)
        assert max(self._posted.values(), default=0) <= 1, self._posted
        assert not self._leaked
        self._check_routine(sum(task["state"] == "merged" for task in tasks.values()))

    def _check_routine(self, merges):
        """Each run has a result and a cause: the user, or a merge."""
        user, ticks = self._user, self._lines(TICKS).total()
        results = self._routine_results
        results |= {it["started_at"]: it for it in user.ask("routine.log", id=user.routine)}
        assert max(ticks, user.routine_runs) <= len(results), results
        assert len(results) <= user.routine_runs + merges + self.tally["aimed at: routine"] + 1
        assert not any(it["state"] == "failed" for it in results.values()), results

    def _check_checkout(self):
        project = self._project
        status = git(project, "--no-optional-locks", "status", "--porcelain").splitlines()
        assert [line for line in status if ERRANDS not in line] == STATUS
        assert {name: (project / name).read_text() for name in UNCOMMITTED} == UNCOMMITTED
        # The lock of a git that is still at work goes by itself.
        until(lambda: not [*project.glob(".git/*.lock"), *project.glob(".git/refs/heads/*.lock")])

    def _finish(self):
        """Continue, and nothing else, must bring all the work to its end."""
        user, project = self._user, self._project
        deadline = time.monotonic() + PATIENCE_SECONDS
        while user.carry_on():
            assert time.monotonic() < deadline, user.board()
            if not user.merge():
                time.sleep(0.5)
        self._check_restart()
        tasks = user.board()
        for task in tasks:
            job = task["title"]
            assert (project / job / "ledger").read_text() == f"{job}\n"
            assert len(list((project / job).iterdir())) == FILES_A_TASK + 1
            assert len(git(project, "log", "--format=%h", "--", job).split()) == 1
        assert set(user.errands) <= self._lines(ERRANDS).keys()
        for _, whisper in user.whispers:
            assert self._model.turns(whisper), f"No model heard {whisper}."
        branches = git(project, "branch", "--list", "sweep/*", "--format=%(refname:short)")
        assert sorted(branches.split()) == sorted(task["branch"] for task in tasks)
        git(project, "fsck", "--strict")
        stop_host(HostFiles(project))
        self._check_remains(everything=False)
        assert not (self._engine and self._engine.containers(all=True))
        self.tally += {
            "tasks merged": len(tasks),
            "messages to the bot": len(user.errands),
            "tasks merged by the queue": len(user.queued),
            "runs of the routine": len(self._routine_results),
            "posts through the proxy": len(self._posted),
            "whispers": len(user.whispers),
            "saves": 2 * len(user.chat),
            "repeats that a card stopped": user.repeats_caught,
        }

    def _lines(self, name):
        file = self._project / name
        return Counter(file.read_text().split() if file.exists() else [])
