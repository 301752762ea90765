"""Kills a busy host again and again, and checks after each time what must have survived.

The seed fixes what each kill waits for, how long after that it comes, and what it hits. Where in
the host's code it lands still depends on the machine.
"""

import random
import shutil
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import ask, connect, stop_host, wait_until_stopped
from sweepspace_tui.system.marks import is_users
from sweepspace_tui.system.paths import app_dir, project_dir, worktrees_dir
from sweepspace_tui.system.trees import is_alive, wait_until_gone
from tests.faults.workload import BOT, BOT_FILE, ERRANDS, FILES_A_TASK, Killed, Workload, answer
from tests.support.crew import FORGE, SCOUT, WARDEN, commit
from tests.support.projects import git, until, write_files

AIMS = {"crew": 0.8, "bot": 0.5, "merge": 0.35, "save": 1.0, "checkout": 0.02}
"""What a kill waits for, and the most seconds that it then lets pass."""
UNCOMMITTED = {"README.md": "mine\n", "staged.py": "staged\n", "untracked.py": "untracked\n"}
STATUS = [" M README.md", "A  staged.py", "?? untracked.py"]
PATIENCE_SECONDS = 240
MOST_MODEL_CALLS = 10_000


class Crashes:
    def __init__(self, project, model, seed, engine=None):
        """`engine` is a client of the Docker engine that the checks use, if there is one."""
        self.tally = Counter()
        self._project, self._model, self._engine = project, model, engine
        self._chance = random.Random(seed)
        self._user = Workload(project, random.Random(seed))
        self._calls = Counter()
        model.script("", *[self._answer] * MOST_MODEL_CALLS)

    def run(self, kills, among=("crew", "bot", "merge", "save")):
        self._set_up()
        aims = []
        for _ in range(kills):
            aims = aims or self._chance.sample(among, len(among))
            aim = aims.pop()
            # As Windows ends a host's job, or the machine loses power.
            everything = self._chance.random() < 0.3
            self._kill(aim, self._chance.uniform(0, AIMS[aim]), everything)
            self._check_remains(everything)
            self._check_restart()
            self.tally.update(["kills", f"aimed at: {aim}", *["of every process"] * everything])
        self._finish()
        return self.tally

    def _answer(self, request):
        self._calls["crew" if any(cue in request for cue in (SCOUT, FORGE, WARDEN)) else "bot"] += 1
        return answer(request)

    def _set_up(self):
        commit(self._project, {"sweep.yaml": "sandbox: {check: ['true']}\n"})
        write_files(self._project, UNCOMMITTED)
        git(self._project, "add", "staged.py")
        write_files(app_dir(), {f"bots/{BOT}.md": BOT_FILE})
        ask(self._project, "trust.all")
        self._user.card = ask(self._project, "task.add", title="Notes", body="0")["id"]
        pane = {"agent": None, "command": [], "focus": False, "size": None}
        self._pane = ask(self._project, "pane.new", folder=str(self._project), **pane)

    def _kill(self, aim, delay, everything):
        user, killed = self._user, threading.Event()
        with closing(connect(self._project)) as connection:
            host = psutil.Process(connection.host.pid)
        calls, merged = self._calls[aim], len(user.merged)
        user.merging.clear()
        saving = threading.Event()

        def work():
            user.add_work()
            user.carry_on()
            user.speak()
            while not killed.wait(0.4):
                user.answer_cards()
                if aim in ("merge", "checkout") and not user.merge():
                    user.carry_on()
                    if aim == "checkout":
                        user.add_work()

        def save():
            while not killed.wait(0 if aim == "save" else 0.4):
                user.save()
                saving.set()

        def is_time():
            if aim == "checkout":
                return user.merging.is_set() and self._git_begins_to_write(merged)
            cue = {"merge": user.merging, "save": saving}.get(aim)
            return cue.is_set() if cue else self._calls[aim] > calls

        with ThreadPoolExecutor() as pool:
            doing = [pool.submit(work), pool.submit(save)]
            try:
                until(lambda: is_time() or any(it.done() for it in doing), PATIENCE_SECONDS)
                time.sleep(delay)
                host.suspend()
                for process in [*host.children(recursive=True)] * everything:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            finally:
                host.kill()
                killed.set()
        for each in doing:
            with suppress(Killed):
                each.result()
        assert wait_until_stopped(HostFiles(self._project), host.pid)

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
        left = list(_started_in(Path.home()))
        # The user's shell ends by itself, as its terminal has gone.
        wait_until_gone([it for it in left if is_users(it.pid)], 60)
        assert wait_until_gone(left, 0), [it.cmdline() for it in left if is_alive(it)]
        for database in (app_dir() / "shared.db", project_dir(self._project) / "project.db"):
            assert _integrity(database) == "ok"
        if self._git_is_writing():
            self.tally["while git wrote to the checkout"] += 1
        if not everything:
            self._check_checkout()
        if self._engine:
            until(lambda: not self._engine.containers())

    def _check_restart(self):
        user, project = self._user, self._project
        tasks = {task["id"]: task for task in ask(project, "task.list", archived=False, words="")}
        self._check_checkout()
        assert not list(app_dir().rglob("*.damaged-*"))
        assert {number: tasks[number]["title"] for number in user.tasks} == user.tasks
        assert all(tasks[number]["state"] == "merged" for number in user.merged)
        assert int(tasks[user.card]["body"]) >= user.edit
        for number, whisper in user.whispers:
            assert whisper in [it["text"] for it in tasks[number]["whispers"]]
        assert set(user.chat) <= {it["text"] for it in user.ask("team.log", limit=100_000)}
        assert [pane["id"] for pane in user.ask("pane.list")] == [self._pane]
        for task in tasks.values():
            assert task["state"] not in ("planning", "building", "reviewing"), task
            assert task["state"] != "merged" or (project / task["title"] / "ledger").exists()
        for ledger in (*project.glob("*/ledger"), *worktrees_dir(project).glob("task*/*/ledger")):
            assert len(ledger.read_text().split()) <= 1, ledger
        assert max(self._errands().values(), default=0) <= 1, self._errands()

    def _check_checkout(self):
        project = self._project
        status = git(project, "--no-optional-locks", "status", "--porcelain").splitlines()
        assert [line for line in status if ERRANDS not in line] == STATUS
        assert {name: (project / name).read_text() for name in UNCOMMITTED} == UNCOMMITTED
        assert not [*project.glob(".git/*.lock"), *project.glob(".git/refs/heads/*.lock")]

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
        assert set(user.errands) <= self._errands().keys()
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
            "whispers": len(user.whispers),
            "saves": 2 * len(user.chat),
            "repeats that a card stopped": user.repeats_caught,
        }

    def _errands(self):
        file = self._project / ERRANDS
        return Counter(file.read_text().split() if file.exists() else [])


def _started_in(home):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("HOME") == str(home) and process != psutil.Process():
                yield process


def _integrity(database):
    """Of a copy, so that it is the next host that meets the file as the last one left it."""
    with tempfile.TemporaryDirectory() as folder:
        for file in database.parent.glob(f"{database.name}*"):
            shutil.copy(file, folder)
        with closing(sqlite3.connect(Path(folder, database.name))) as copy:
            return copy.execute("PRAGMA integrity_check").fetchone()[0]
