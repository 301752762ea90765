"""A bot's next turn, a tool call and a one-line task, against the brain alone.

See docs/benchmarks-runs.md. Needs Linux or macOS, git and npm. Exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from load_runs import offer_brains
from pane_rig import Sweepspace, now

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.model import Call, ModelServer, shell, write

CALLS = 20
ALONE = {
    "opencode": ("opencode", "run", "--standalone", "--auto"),
    "claude-code": ("claude", "--print", "--allowedTools=Bash,Write"),
}
TARGETS = {("turn", "opencode"): 0.5, ("call", "opencode"): 1.5, ("task", "opencode"): 1}
TITLES = {"turn": "A bot's next turn", "call": "A tool call", "task": "A one-line task"}


class Bench:
    """One project with a running host. Each job returns our seconds, then the brain's alone."""

    def __init__(self, scratch, model, brain):
        self.ours, self._model, self._brain = Sweepspace(scratch), model, brain
        self._numbers = itertools.count(1)
        offer_brains(self.ours)
        model.serve_opencode(scratch)
        app = scratch / "app"
        self.ours.env |= model.claude_environment()
        self.ours.env |= {"SWEEPSPACE_HOME": str(app), "SWEEPSPACE_NO_FETCH": "1"}
        app.mkdir(mode=0o700)
        (app / "bots").mkdir()
        (app / "bots" / "helper.md").write_text("You are the helper bot.\n")
        (app / "settings.yaml").write_text(json.dumps({"brain": {"name": brain}}))
        (scratch / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.com\n")
        (self.ours.folder / "notes.md").write_text("# Notes\n")
        for words in (("init", "-q"), ("add", "."), ("commit", "-qm", "Start")):
            self._run("git", *words)

    def turn(self):
        return self._both_turns(lambda: ["Hello."])

    def call(self):
        """The median time from one of the model's replies to its next request."""
        asked = []

        def noting(step):
            return lambda _: asked[-1].append(now()) or step

        def steps():
            asked.append([])
            commands = (shell(f"wc -l notes.md && echo {number}") for number in range(CALLS))
            return map(noting, [*commands, "Counted."])

        # OpenCode's own undo would slow each of its calls, and runs have it off.
        self._both_turns(steps, OPENCODE_CONFIG_CONTENT='{"snapshots": false}')
        for request in self._model.turns()[-CALLS - 2], self._model.turns()[-1]:
            assert "1 notes.md" in request.results[-1], request.results[-1]
        return [median(b - a for a, b in itertools.pairwise(times)) for times in asked]

    def task(self):
        name = f"line{next(self._numbers)}.md"
        roles = {
            "Scout": ["Plan: add the file."],
            "Forge": [write(name, "A line.\n"), "Added it."],
            "Warden": [Call("submit_review", verdict="pass", summary="Good."), "Reviewed."],
        }
        for role, steps in roles.items():
            self._model.script(f"You are {role}", *steps)
        task = str(json.loads(self.ours.call("task", "add", "--json", f"Add {name}"))["id"])
        ours = self._timed(*self.ours.program, "task", "run", "--wait", task)
        assert json.loads(self.ours.call("task", "show", "--json", task))["state"] == "ready"
        alone = 0
        for role, steps in roles.items():
            # It has no tool for a verdict.
            self._model.script("", *(steps[1:] if role == "Warden" else steps))
            alone += self._timed(*ALONE[self._brain], f"Add {name}")
        (self.ours.folder / name).unlink()
        return ours, alone

    def _both_turns(self, steps, **variables):
        message, times = f"Message {next(self._numbers)}.", []
        for program in (
            (*self.ours.program, "bot", "run", "--wait", "helper"),
            (*ALONE[self._brain], "--continue"),
        ):
            self._model.script(message, *steps())
            times.append(self._timed(*program, message, **variables))
            assert message in self._model.turns()[-1]
        return times

    def _timed(self, *argv, **variables):
        started = now()
        self._run(*argv, **variables)
        return now() - started

    def _run(self, *argv, **variables):
        quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(argv, cwd=self.ours.folder, env=self.ours.env | variables, **quiet)
        if done.returncode:
            sys.exit(f"{argv} failed:\n{done.stdout}{done.stderr}")


def measure(brain, jobs, rounds):
    """Yields each job's medians: our seconds, the brain's alone, and the ratio in a round."""
    with tempfile.TemporaryDirectory(prefix="runs") as scratch, ModelServer() as model:
        bench, pairs = Bench(Path(scratch).resolve(), model, brain), defaultdict(list)
        # A shell pane keeps the host up, as a window would.
        bench.ours.begin()
        try:
            bench.turn()
            for job in jobs:
                pairs[job] += (getattr(bench, job)() for _ in range(rounds))
        finally:
            bench.ours.stop()
    for job, times in pairs.items():
        yield job, *map(median, zip(*times, strict=True)), median(a / b for a, b in times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--brains", nargs="+", choices=list(ALONE), default=list(ALONE))
    parser.add_argument("--jobs", nargs="+", choices=list(TITLES), default=list(TITLES))
    arguments, missed = parser.parse_args(), False
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("| Median ms | Brain | Sweepspace | Alone | Ratio |\n|---|---|---|---|---|")
    for brain in arguments.brains:
        for job, ours, alone, ratio in measure(brain, arguments.jobs, arguments.rounds):
            verdict = ""
            if most := TARGETS.get((job, brain)):
                missed |= ratio > most
                verdict = f" ({'met' if ratio <= most else 'MISSED'}: at most {most}x)"
            times = f"{ours * 1000:,.0f} | {alone * 1000:,.0f}"
            print(f"| {TITLES[job]} | {brain} | {times} | {ratio:.2f}x{verdict} |", flush=True)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")
    return missed


if __name__ == "__main__":
    sys.exit(main())
