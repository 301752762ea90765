"""The project, tasks and log that the load benchmarks start from."""

import asyncio
import json
import random
import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import dataclass

from sweepspace_tui.store.database import Database
from sweepspace_tui.system.paths import project_key

WORDS = ("cart", "price", "coupon", "order", "stock", "invoice", "refund", "label", "tax", "route")
BOTS = ("first", "second")
ROLES = ("Scout", "Forge", "Warden")
_FILES_A_FOLDER, _FOLDERS_A_PACKAGE = 50, 20
_BUDGETS = {"run_usd": 1000, "day_usd": 1000, "run_tokens": 10**9, "day_tokens": 10**9}


@dataclass(frozen=True)
class Size:
    files: int
    to_do: int
    ready: int
    merged: int
    entries: int
    """Of the log. What the next two leave over is spread over the other tasks."""
    calls_a_step: int
    """In the last task, whose page is the one that is opened."""
    turns: int
    """Of the first bot, which is the one that is shown."""
    calls_a_turn: int
    others: int = 1
    """Scales the rest: bots, routines, notes, chat, usage, reports and changes."""
    ready_state: str = "ready"


# Its open tasks are blocked, or the first merge queue would take them.
FULL = Size(30_000, 300, 30, 670, 100_000, 500, turns=400, calls_a_turn=100, ready_state="blocked")
EMPTY = Size(1, 0, 0, 1, 4, calls_a_step=1, turns=1, calls_a_turn=1)
USUAL = Size(1000, 15, 10, 30, 3000, calls_a_step=50, turns=20, calls_a_turn=20)
TENFOLD = Size(10_000, 150, 100, 300, 30_000, 500, turns=200, calls_a_turn=20, others=10)


def source_path(number):
    folder = number // _FILES_A_FOLDER
    return f"shop{folder // _FOLDERS_A_PACKAGE}/part{folder}/module{number}.py"


def prepare(subject, size):
    """Fills the subject's project and app folder. No host runs yet."""
    app = subject.folder.parent / "app"
    subject.env |= {"SWEEPSPACE_HOME": str(app), "SWEEPSPACE_NO_FETCH": "1"}
    (app / "bots").mkdir(mode=0o700, parents=True)
    app.chmod(0o700)
    settings = {"brain": {"name": "opencode"}, "budgets": _BUDGETS}
    (app / "settings.yaml").write_text(json.dumps(settings))
    for name in BOTS:
        text = f"---\nbrain: claude-code\n---\nYou are the {name} bot.\n"
        (app / "bots" / f"{name}.md").write_text(text)
    fork, head = _write_project(subject, size)
    own = app / "projects" / project_key(subject.folder.resolve())
    own.mkdir(mode=0o700, parents=True)
    _write_bots(app, own, size.others)
    with _created(own / "project.db", "project") as database, database:
        _History(database, size).write(fork, head)
    with _created(app / "shared.db", "shared") as database, database:
        _History(database, size).write_usage(subject.folder.resolve())
    subject.call("map", "search", "price")


def _created(file, kind):
    async def create():
        await (await Database.open(file, kind)).close()

    asyncio.run(create())
    return closing(sqlite3.connect(file))


def _write_bots(app, own, times):
    for number in range(5 * times):
        (app / "bots" / f"spare-{number}.md").write_text("You wait for work.\n")
    jobs = (f"Count the stock of aisle {number}." for number in range(5 * times))
    routines = [{"bot": BOTS[0], "job": job, "cron": "0 0 29 2 *"} for job in jobs]
    (own / "routines.yaml").write_text(json.dumps(routines))
    (own / "memory").mkdir()
    notes = (
        f"- Aisle {number} holds the labels and the coupons.\n" for number in range(12 * times)
    )
    (own / "memory" / f"{BOTS[0]}.md").write_text("".join(notes))


def change_files(subject, size):
    """One long diff, which is listed first, and many short ones."""
    lines = (f"rate_{number} = other.rate * {number}\n" for number in range(500 * size.others))
    (subject.folder / "prices.py").write_text("".join(lines))
    for number in range(min(20 * size.others, size.files)):
        with (subject.folder / source_path(number)).open("a") as file:
            file.write("rate += 1\n")


def _write_project(subject, size):
    def git(*words):
        run = {"cwd": subject.folder, "env": subject.env, "text": True}
        return subprocess.check_output(["git", *words], **run).strip()

    pick = random.Random(1)
    for number in range(size.files):
        other = source_path(pick.randrange(size.files)).removesuffix(".py").replace("/", ".")
        names = ("_".join([*pick.sample(WORDS, 2), str(number)]) for _ in range(5))
        functions = (f"\n\ndef {name}(total):\n    return other.rate * total\n" for name in names)
        file = subject.folder / source_path(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"import {other} as other\n\nrate = {number}\n{''.join(functions)}")
    git("config", "--global", "user.name", "Load")
    git("config", "--global", "user.email", "load@example.com")
    git("init", "-qb", "main")
    git("add", ".")
    git("-c", "gc.auto=0", "commit", "-qm", "The shop")
    fork = git("rev-parse", "HEAD")
    git("checkout", "-q", "--detach")
    change_files(subject, size)
    git("add", ".")
    git("-c", "gc.auto=0", "commit", "-qm", "New prices")
    head = git("rev-parse", "HEAD")
    git("checkout", "-q", "main")
    for number in range(size.ready):
        git("branch", f"ready-{number}", head)
    return fork, head


class _History:
    def __init__(self, database, size):
        self._database, self._size = database, size
        self._pick, self._at = random.Random(2), time.time() - 3600

    def write(self, fork, head):
        size = self._size
        for _ in range(size.to_do):
            self._task("todo")
        tests = [f"tests/test_cart.py::test_{number}" for number in range(20 * size.others)]
        evidence = {"status": "proven", "reason": "Tests prove it.", "commit": head}
        branch = {"base": "main", "worktree": "gone", "fork": fork, "head": head}
        branch["evidence"] = json.dumps(evidence | {"proving": tests})
        tasks = [
            self._task(size.ready_state, branch=f"ready-{n}", **branch) for n in range(size.ready)
        ]
        tasks += [self._task("merged", branch=f"done-{n}", **branch) for n in range(size.merged)]
        steps = [(task, role) for task in tasks[:-1] for role in ROLES]
        left = size.entries - len(ROLES) * size.calls_a_step - size.turns * size.calls_a_turn
        for number, (task, role) in enumerate(steps):
            self._step(task, role, len(range(number, left, len(steps))))
        for role in ROLES:
            self._step(tasks[-1], role, size.calls_a_step)
        for task in {tasks[0], tasks[size.ready - 1]}:
            self._database.execute("UPDATE tasks SET plan = ? WHERE id = ?", (self._list(), task))
            self._step(task, "Forge", size.calls_a_step, reply=self._list())
        for _ in range(100 * size.others):
            self._add("chat_messages", at=self._at, sender="plain", text=self._words(30))
        run = None
        for _ in range(size.turns):
            run = self._run(BOTS[0], size.calls_a_turn, continues=run)
            self._add("bot_turns", run_id=run, bot=BOTS[0], sender="You", said=self._words(8))

    def write_usage(self, root):
        for number in range(1000 * self._size.others):
            owner = {"project": str(root), "kind": "task", "key": number // 30}
            day = time.strftime("%Y-%m-%d", time.localtime(self._at - number * 600))
            figures = {"day": day, "tokens": 9000, "usd": 0.02, "estimated": 0}
            self._add("usage", id=number, who=f"Task {number // 30}", **owner, **figures)

    def _list(self):
        """About 4 KB of Markdown at the usual size."""
        paths = map(source_path, range(40 * self._size.others))
        return "".join(f"- Edit `{path}`: **add** {self._words(9)}\n" for path in paths)

    def _add(self, table, **values):
        marks = ", ".join("?" * len(values))
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
        return self._database.execute(sql, list(values.values())).lastrowid

    def _words(self, count):
        return " ".join(self._pick.choices(WORDS, k=count))

    def _task(self, state, **more):
        title = f"Mend the {self._words(self._pick.randint(2, 7))}"
        return self._add("tasks", title=title, body=self._words(60), state=state, **more)

    def _step(self, task, role, calls, **more):
        run = self._run(role, calls, **more)
        self._add(
            "task_steps", task_id=task, role=role, reason="", run_id=run, why="", usual_model=1
        )

    def _run(self, who, calls, **more):
        times = {"started_at": self._at, "ended_at": self._at + 60}
        run = self._add(
            "runs", who=who, brain="claude-code", token_cap=10**6, state="done", **times, **more
        )
        entry = {"run_id": run, "state": "done", "detail": ""}
        call = entry | {"kind": "tool", "tool": "Read"}
        action = {"run_id": run, "at": self._at, "who": who, "intent": "file", "writes": 0}
        verdict = {"verdict": "allow", "rule": "Reading the project", "reason": ""}
        for number in range(calls):
            path = source_path(self._pick.randrange(FULL.files))
            self._add("actions", **action, tool="Read", text=path, **verdict)
            self._add("run_entries", **call, number=number, text=path, output=self._words(60))
        reply = {"kind": "reply", "text": f"Done: {self._words(30)}", "tool": "", "output": ""}
        self._add("run_entries", **entry, number=calls, **reply)
        return run
