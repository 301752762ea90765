"""A user who keeps a host busy, and remembers all that it has acknowledged.

Each task and each message to the bot is a job: one shell command that appends the job's name to a
file. The model repeats that command until it sees its output, so only Sweepspace stands between
a crash and a second line.
"""

import contextlib
import itertools
import re
import threading

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import find_host
from sweepspace_tui.core.errors import UserError
from tests.support.crew import FORGE, SCOUT, WARDEN, verdict
from tests.support.model import shell

BOT, ERRANDS = "runner", "errands.txt"
BOT_FILE = "---\nwhere: this-pc\ntools: [shell, files]\n---\nYou run errands.\n"
FILES_A_TASK = 100
TASKS_AT_ONCE = 2


class Killed(Exception):
    pass


def answer(request):
    if SCOUT in request:
        return "Append the line."
    if WARDEN in request:
        return "Passed." if request.results else verdict("pass")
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
            return shell(f"{work}; sleep 0.1; echo DID-{job} | tr A-Z a-z")
    return "Done."


class Workload:
    def __init__(self, project, chance):
        self.project, self.chance = project, chance
        self.tasks, self.merged = {}, set()
        self.whispers, self.errands, self.chat = [], [], []
        self.card, self.edit = None, 0
        self.repeats_caught = 0
        self.merging = threading.Event()
        self._numbers = itertools.count(1)
        # Connecting changes the current folder for a moment.
        self._connecting = threading.Lock()

    def ask(self, method, **params):
        """Unlike a command, it never starts a host."""
        with self._connecting:
            connection = find_host(HostFiles(self.project))
        if connection is None:
            raise Killed
        with contextlib.closing(connection):
            try:
                return connection.call(method, **params)
            except UserError as error:
                if "ended before it answered" in str(error):
                    raise Killed from None
                raise

    def board(self):
        return self.ask("task.list", archived=False, words="job")

    def save(self):
        number = next(self._numbers)
        self.ask("task.edit", task=self.card, title=None, body=str(number))
        self.edit = number
        self.ask("team.send", text=f"said{number}x", to="")
        self.chat.append(f"said{number}x")

    def merge(self):
        """False if no task is ready."""
        for task in self.board():
            if task["state"] == "ready" and not any(it["waiting"] for it in task["whispers"]):
                self.merging.set()
                how = self.chance.choice(["merge", "squash", "rebase"])
                self.ask("task.merge", task=task["id"], anyway=False, how=how)
                self.merged.add(task["id"])
                return True
        return False

    def carry_on(self):
        """Presses Continue wherever it is offered. Returns whether anything is unfinished."""
        self.answer_cards()
        tasks = [task for task in self.board() if task["state"] != "merged"]
        for task in tasks:
            assert task["state"] != "blocked", task
            if task["state"] == "paused":
                assert "Sweepspace closed" in task["note"], task
            unheard = task["state"] == "ready" and any(it["waiting"] for it in task["whispers"])
            if task["state"] == "todo":
                planning = self.chance.choice(["scout", "skip"])
                self.ask("task.run", task=task["id"], planning=planning)
            elif task["state"] == "paused" or unheard:
                self.ask("task.continue", task=task["id"])
        [bot] = self.ask("bot.list")
        assert bot["state"] != "failed", bot
        if bot["state"] == "paused":
            self.ask("bot.continue", name=BOT)
        return bool(tasks) or bot["state"] != "idle"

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
            self.ask("task.whisper", task=going[0]["id"], text=whisper)
            self.whispers.append((going[0]["id"], whisper))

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
