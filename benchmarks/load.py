"""Everything at once, through the real client and host. See docs/benchmarks-load.md.

Needs Linux or macOS, tmux, bash, git, npm and sshd. Exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import random
import shlex
import signal
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

import psutil
from load_history import EMPTY, FULL, prepare
from load_replay import PROBES
from load_runs import Runs, linked, offer_brains
from pane_rig import PROMPT, Sweepspace, Tmux, cpu_seconds, now

REPLAYS_BY_TAB = (12, 11, 11, 11)
"""Each tab has a shell too, and one has an agent: 50 panes."""
FRAMES_IN_FRONT, FRAMES_BEHIND = 20, 2
REATTACHES_A_MINUTE = 10
FEWEST_KEYS, TOURS_WHEN_EMPTY = 8, 9
MOST_GROWTH, MOST_OPENING, MOST_ECHO = 1.05, 2, 3
LAST_JOB_SECONDS = 300
ATTACH = "Attach"
# The keys that open each screen from the one before, and what shows once its content is there.
TOUR = {
    "Board": (b"\x1cb\x1b[27u", "Merged ", "Mend the"),
    "A task's steps": (b"\r", "✓ Read", "Done: "),
    "A task's What it did": (b"\x1b[Z", "allowed · "),
    "Map": (b"4", "▸ shop0/"),
    "Bots, with What it did": (b"3", "Today ", "▸ ✓ ", "allowed · "),
    "Savings": (b"5", "✓ on "),
    "Settings": (b"6", "Getting ready", "✓ ready"),
    "Back to the Board": (b"2\x1b[27u", "Merged ", "Mend the"),
    "Agents": (b"1", PROMPT),
}


def tour(subject, times):
    """Attaches, and opens each screen for the first time in that window."""
    times[ATTACH].append(subject.attach())
    outer = subject.outer
    for name, (keys, *texts) in TOUR.items():
        outer.rest(0.1)
        sent = now()
        outer.type(keys)
        times[name].append(outer.time_of_text(*texts) - sent)
    outer.rest(0.1)


def fold_sidebar(subject):
    """The second machine has opened it, which leaves no room to tile the panes in front."""
    outer = subject.outer
    outer.time_of_text("─ Projects")
    outer.type(b"\x1cO")
    outer.time_of_text("f Fold")
    outer.type(b"f")
    outer.rest(2)


def type_in_turns(echoes, until, pace):
    """One key for each multiplexer in turn, so that both meet the same load."""
    for number in itertools.count():
        if number >= FEWEST_KEYS and now() > until:
            return
        probe = bytes([PROBES[number % len(PROBES)]])
        for subject, times in echoes.items():
            sent = now()
            subject.outer.type(probe)
            times.append(subject.outer.time_of_byte(probe) - sent)
            subject.outer.rest(pace.uniform(0.02, 0.04))
            subject.outer.type(b"\x7f")
            subject.outer.rest(pace.uniform(0.02, 0.04))


def replays(folder):
    recordings = sorted(file.resolve() for file in folder.glob("*.raw"))
    if not recordings:
        raise SystemExit(f"{folder} holds no .raw recording.")
    player = [sys.executable, "-S", str(Path(__file__).resolve().with_name("load_replay.py"))]
    chosen = enumerate(itertools.cycle(recordings))
    return [
        [
            shlex.join(
                [*player, str(file), str(seed), str(FRAMES_BEHIND if tab else FRAMES_IN_FRONT)]
            )
            for seed, file in itertools.islice(chosen, count)
        ]
        for tab, count in enumerate(REPLAYS_BY_TAB)
    ]


def open_panes(subject, tabs, last_pane, to_first_tab):
    subject.begin(f"exec {script}" for script in tabs[0])
    subject.attach()
    for scripts in tabs[1:]:
        subject.outer.type(subject.new_tab)
        subject.outer.rest(3)
        for script in scripts:
            subject.add_pane("sh", "-c", f"exec {script}")
            subject.outer.rest(0.05)
    last_pane()
    subject.outer.type(to_first_tab)
    subject.outer.rest(3)
    subject.detach()


class Figures:
    def __init__(self, ours, tmux):
        self.quiet, self.beside, self.loaded = (defaultdict(list) for _ in range(3))
        self.echoes = {ours: [], tmux: []}
        self.samples = []
        self.missed = False

    def sample(self, host, minutes):
        memory = host.memory_info().rss / 1e6
        self.samples.append((minutes, memory, host.num_fds(), host.num_threads()))

    def show(self):
        print("\n| Minutes | Host's memory, MB | Open files | Threads |\n|---|---|---|---|")
        for part in _parts(self.samples, 10):
            _, *columns = map(median, zip(*part, strict=True))
            print(f"| To {part[-1][0]:.1f} | {' | '.join(f'{one:.0f}' for one in columns)} |")
        quarters = [median(sample[1] for sample in part) for part in _parts(self.samples, 4)]
        growth = self._verdict(quarters[-1] / quarters[1], MOST_GROWTH)
        print(f"\nMemory in the last quarter, against the second: {growth}\n")
        print("| Screen, median ms | Loaded | Empty, beside it | Ratio | Empty, quiet | Ratio |")
        print("|---|---|---|---|---|---|")
        for name in self.loaded:
            loaded, beside, quiet = (
                median(times[name]) * 1000 for times in (self.loaded, self.beside, self.quiet)
            )
            cells = f"{beside:.0f} | {self._verdict(loaded / beside, MOST_OPENING)} | {quiet:.0f}"
            print(f"| {name} | {loaded:.0f} | {cells} | {loaded / quiet:.2f}x |")
        print("\n| Key echo, ms | Sweepspace | tmux | Ratio |\n|---|---|---|---|")
        cuts = [quantiles(times, n=100, method="inclusive") for times in self.echoes.values()]
        for percentile in (50, 90, 99):
            ours, tmux = (cut[percentile - 1] * 1000 for cut in cuts)
            judged = percentile == 99
            ratio = self._verdict(ours / tmux, MOST_ECHO) if judged else f"{ours / tmux:.2f}x"
            print(f"| p{percentile} | {ours:.2f} | {tmux:.2f} | {ratio} |")

    def _verdict(self, ratio, most):
        self.missed |= ratio > most
        return f"{ratio:.2f}x ({'met' if ratio <= most else 'MISSED'}: at most {most}x)"


def _parts(items, count):
    count = min(count, len(items))
    return [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]


def measure(ours, empty, tmux, scripts, minutes):
    figures, runs, pace = Figures(ours, tmux), Runs(ours, minutes), random.Random(1)
    empty.begin()
    for times in (defaultdict(list), *[figures.quiet] * TOURS_WHEN_EMPTY):
        tour(empty, times)
        empty.detach()
    open_panes(ours, scripts, runs.begin, b"\x1c1")
    open_panes(tmux, scripts, tmux.add_pane, b"\x020")
    host = psutil.Process(ours.server_pid())
    reattaches = max(round(minutes * REATTACHES_A_MINUTE), 4)
    # A host's first window pays for the imports.
    tour(ours, defaultdict(list))
    fold_sidebar(ours)
    # Before the fork, which would keep a terminal open.
    ours.detach()
    with runs.going():
        tmux.attach()
        started, cpu = now(), cpu_seconds([host])
        for number in range(1, reattaches + 1):
            ours.detach()
            if number % 4 == 1:
                tour(empty, figures.beside)
                empty.detach()
            if number % 2:
                while not runs.board.acquire(block=False):
                    tmux.outer.rest(0.1)
                tour(ours, figures.loaded)
                runs.board.release()
            else:
                figures.loaded[ATTACH].append(ours.attach())
            type_in_turns(figures.echoes, started + 60 * minutes * number / reattaches, pace)
            figures.sample(host, (now() - started) / 60)
            print(f"\r{number} of {reattaches}", end="", file=sys.stderr, flush=True)
        seconds, cpu = now() - started, cpu_seconds([host]) - cpu
        panes = len(json.loads(ours.call("pane", "list", "--json")))
        # In a short run, the longest job may not have ended yet.
        while not runs.tried_each and now() - started < seconds + LAST_JOB_SECONDS:
            ours.outer.rest(1)
    figures.show()
    print(
        f"\n{seconds / 60:.1f} minutes, {panes} panes, {reattaches} reattaches and "
        f"{len(figures.echoes[ours]):,} keys each. {runs} "
        f"The host used {cpu / seconds:.0%} of a core. "
        f"{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f}.",
        flush=True,
    )
    return figures.missed or bool(runs.failures.value) or not runs.tried_each


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=Path, required=True, help="a folder of .raw recordings")
    parser.add_argument("--minutes", type=float, default=20)
    arguments = parser.parse_args()
    scripts = replays(arguments.streams)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as ending:
        scratch = Path(ending.enter_context(tempfile.TemporaryDirectory(prefix="load"))).resolve()
        ours, empty = Sweepspace(scratch / "full"), Sweepspace(scratch / "empty")
        tmux = Tmux(scratch / "tmux")
        for subject, size in ((ours, FULL), (empty, EMPTY)):
            offer_brains(subject)
            prepare(subject, size)
        ending.enter_context(linked(ours, empty))
        for subject in (tmux, empty, ours):
            ending.callback(subject.stop)
        return measure(ours, empty, tmux, scripts, arguments.minutes)


if __name__ == "__main__":
    sys.exit(main())
