"""A user who keeps a host busy, and remembers all that it has acknowledged.

Each task, message to the bot and run of the routine is a job: one shell command that appends to a
file, and posts to a service through the proxy. The model repeats that command until it sees its
output, so only Sweepspace stands between a crash and a second line.
"""

import itertools
import re
import threading

from sweepspace_tui.core.errors import UserError
from tests.support.crew import FORGE, SCOUT, WARDEN, verdict
from tests.support.model import shell

BOT, ERRANDS = "runner", "errands.txt"
BOT_FILE = "---\nwhere: this-pc\ntools: [shell, files]\n---\nYou run errands.\n"
ROUTINE_BOT, ROUTINE_JOB, TICKS = "ticker", "Tick once.", f"{ERRANDS}.ticks"
FILES_A_TASK = 100
TASKS_AT_ONCE = 2


def answer(request, allowed, blocked):
    """`allowed` and `blocked` are the addresses of two services."""
    if SCOUT in request:
        return "Append the line."
    if WARDEN in request:
        return "Passed." if request.results else verdict("pass")
    if ROUTINE_JOB in request:
        return "Done." if request.results else shell(f"echo tick >> {TICKS}; sleep 0.1")
    crew = FORGE in request
    # A brain may also show the model other jobs' names, in the git log.
    for job in dict.fromkeys(
        re.findall(r"(?<=<task>\n)job\d+x" if crew else r"errand\d+x", request.text)
    ):
        if f"did-{job}" not in request:
            work = f"echo {job} >> {ERRANDS}"
            if crew:
                # Many files make a merge last long enough to be hit.
                many = f"seq {FILES_A_TASK} | split -l1 - {job}/"
                work = f"mkdir -p {job} && {many} && echo {job} >> {job}/ledger"
            work = f"{work} && sh post.sh {job} {allowed} {blocked}"
            if crew and "may have taken effect" in request:
                # Nobody is there to answer a card, so the model looks first.
                work = f": {len(request.results)}; grep -qs {job} {job}/ledger || {{ {work}; }}"
            return shell(f"{work}; sleep 0.1; echo DID-{job} | tr A-Z a-z")
    return "Done."


class Workload:
    def __init__(self, project, chance, ask, unattended):
        self.project, self.chance, self.ask, self.unattended = project, chance, ask, unattended
        self.tasks, self.merged, self.queued = {}, set(), set()
        self.whispers, self.errands, self.chat = [], [], []
        self.card, self.edit = None, 0
        self.routine, self.routine_runs = None, 0
        self.repeats_caught = 0
        self.merging = threading.Event()
        self._attended = set()
        self._numbers = itertools.count(1)

    def board(self):
        return self.ask("task.list", archived=False, words="job")

    def save(self):
        number = next(self._numbers)
        self.ask("task.edit", task=self.card, title=None, body=str(number))
        self.edit = number
        self.ask("team.send", text=f"said{number}x", to="")
        self.chat.append(f"said{number}x")

    def merge(self, queue=False):
        """Merges a ready task, or queues them all. False if none is ready."""
        ready = [it["id"] for it in self.board() if it["state"] == "ready" and not _unheard(it)]
        if ready:
            self.merging.set()
            how = self.chance.choice(["merge", "squash", "rebase"])
            if queue:
                self.ask("task.merge_all", how=how)
                self.queued.update(ready)
                self.ask("task.wait_for_merges", tasks=ready)
            else:
                self.ask("task.merge", task=ready[0], anyway=False, how=how)
                self.merged.add(ready[0])
        return bool(ready)

    def carry_on(self):
        """Presses Continue wherever it is offered. Returns whether anything is unfinished."""
        self.answer_cards()
        tasks = [task for task in self.board() if task["state"] != "merged"]
        for task in tasks:
            assert task["state"] != "blocked", task
            if task["state"] == "paused":
                assert "Sweepspace closed" in task["note"], task
                assert not self.unattended or task["id"] in self._attended, task
            if task["state"] == "todo":
                self._hand_over(task["id"], self.chance.choice(["scout", "skip"]))
            elif task["state"] == "paused" or (task["state"] == "ready" and _unheard(task)):
                self._attended.add(task["id"])
                self.ask("task.continue", task=task["id"])
        [bot] = [it for it in self.ask("bot.list") if it["name"] == BOT]
        assert bot["state"] != "failed", bot
        if bot["state"] == "paused":
            self.ask("bot.continue", name=BOT)
        return bool(tasks) or bot["state"] != "idle"

    def _hand_over(self, task, planning):
        if self.unattended:
            self.ask("task.run_unattended", task=task, planning=planning, budget=None)
        else:
            self.ask("task.run", task=task, planning=planning)

    def add_work(self):
        going = [task for task in self.board() if task["state"] not in ("ready", "merged")]
        for _ in range(TASKS_AT_ONCE - len(going)):
            job = f"job{next(self._numbers)}x"
            self.tasks[self.ask("task.add", title=job, body="")["id"]] = job

    def speak(self):
        """A message that starts or steers the bot, and sometimes a whisper."""
        errand = f"errand{next(self._numbers)}x"
        self.ask("bot.run", name=BOT, text=f"Run {errand}.")
        self.errands.append(errand)
        going = [task for task in self.board() if task["state"] in ("planning", "building")]
        if going and self.chance.random() < 0.5:
            whisper = f"hint{next(self._numbers)}x"
            self._attended.add(going[0]["id"])
            self.ask("task.whisper", task=going[0]["id"], text=whisper)
            self.whispers.append((going[0]["id"], whisper))

    def start_routine(self):
        try:
            self.ask("routine.run", id=self.routine)
            self.routine_runs += 1
        except UserError as error:
            assert "is at work" in str(error)

    def answer_cards(self):
        """Asked about a repeat, the user looks whether the first try took effect."""
        for card in self.ask("asks.list"):
            assert card["rule"] == "Repeating a call that was cut off", card
            job, file = re.search(r"echo (\w+) >> ([\w./]+)", card["text"]).groups()
            ledger = self.project / card["folder"] / file
            if ledger.exists() and job in ledger.read_text():
                self.ask("asks.answer", id=card["id"], choice="deny", note=f"did-{job}")
                self.repeats_caught += 1
            else:
                self.ask("asks.answer", id=card["id"], choice="once")


def _unheard(task):
    return any(it["waiting"] for it in task["whispers"])
