"""Sweepspace's panes beside those of tmux, cmux and zellij. See docs/benchmarks-panes.md.

Needs Linux or macOS, tmux and bash. cmux and zellij take part if they are on the PATH.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
from pane_rig import PROMPT, Cmux, NeverCame, Outer, Sweepspace, Tmux, Zellij, cpu_seconds, now

WORDS = ("pane", "agent", "branch", "review", "merge", "task", "shell", "build", "map", "scout")
# In no flood, prompt or escape sequence, so the byte that comes back can only be the echo.
PROBES = b"&*{}^"
SLOW_LINK = 250_000
CAT_MB = 50
ONE_WIDGET_APP = f"""
from textual.app import App
from textual.widgets import Static
class One(App):
    def compose(self):
        yield Static("{PROMPT}")
One().run()
"""
# A peer that takes longer than this for a key, on average, is timed on fewer keys.
LONGEST_KEY_SECONDS = 0.25
FEW, MANY = 8, 64
# Each figure's target: a ratio to tmux's figure, or a limit of its own.
AT_MOST = {
    "flood echo, median ms": 0.5,
    "slow link echo, median ms": 0.25,
    "cat of 50 MB, s": 0.5,
    "idle echo, median ms": 1.5,
    "reattach, s": 0.75,
    "cold start, s": 1.7,
}
AT_LEAST = {"flood: the 3 panes advance, MB/s": 0.8}
IN_EVERY_ROUND = {"cat of 50 MB, s"}
LIMITS = {"8 full panes: idle CPU, %": 1, "8 full panes: server memory, MB": 300} | {
    f"{kind}: CPU a pane to {job}, {MANY} over {FEW}": 1.5
    for kind in ("shells", "agents")
    for job in ("open", "stop")
}


@contextmanager
def session(kind):
    with tempfile.TemporaryDirectory(prefix="panes") as scratch:
        subject = kind(Path(scratch))
        try:
            yield subject
        finally:
            subject.stop()


def coloured_lines(count, words):
    pick = random.Random(1)
    return "".join(
        "".join(f"\x1b[3{pick.randint(1, 7)}m{pick.choice(WORDS)} " for _ in range(words))
        + "\x1b[m\n"
        for _ in range(count)
    )


def echoes(outer, keys):
    """Milliseconds from each key to its echo, at the pace of a fast typist."""
    pause, times, started = random.Random(2), [], now()
    outer.patience = 10
    for number in range(keys):
        if now() - started > keys * LONGEST_KEY_SECONDS:
            break
        probe = bytes([PROBES[number % len(PROBES)]])
        sent = now()
        outer.type(probe)
        times.append((outer.time_of_byte(probe) - sent) * 1000)
        outer.rest(pause.uniform(0.03, 0.06))
        outer.type(b"\x7f")
        outer.rest(pause.uniform(0.03, 0.06))
    return sorted(times)


def echo_figures(name, times):
    return {
        f"{name} echo, median ms": median(times),
        f"{name} echo, p95 ms": times[-len(times) // 20],
    }


def idle(subject, keys):
    subject.begin()
    subject.attach()
    subject.settle()
    processes = subject.processes()
    before = cpu_seconds(processes)
    times = echoes(subject.outer, keys)
    per_key = (cpu_seconds(processes) - before) * 1000 / (2 * keys)
    return echo_figures("idle", times) | {"idle: CPU per key, ms": per_key}


def flood(subject, keys, name="flood", link=None):
    text, rounds = subject.folder.parent / "flood", subject.folder.parent / "rounds"
    text.write_text(coloured_lines(2000, 12))
    rounds.touch()
    go = subject.folder.parent / "go"
    waiting = f"until [ -e {go} ]; do sleep 0.2; done"
    subject.begin([f"{waiting}; while cat {text}; do printf . >> {rounds}; done"] * 3)
    subject.attach(link)
    subject.settle()
    go.touch()
    subject.outer.rest(0.5)
    before, started = rounds.stat().st_size, now()
    times = echoes(subject.outer, keys)
    rate = (rounds.stat().st_size - before) * text.stat().st_size / (now() - started) / 1e6
    return echo_figures(name, times) | {f"{name}: the 3 panes advance, MB/s": rate}


def slow(subject, keys):
    return flood(subject, keys // 2, "slow link", SLOW_LINK)


def cat(subject, keys):
    pick = random.Random(3)
    megabyte = "".join(" ".join(pick.choices(WORDS, k=16)) + "\n" for _ in range(12_000))[
        :1_000_000
    ]
    (subject.folder.parent / "big").write_text(megabyte * CAT_MB)
    subject.begin()
    subject.attach()
    subject.settle()
    processes = subject.processes()
    before, started = cpu_seconds(processes), now()
    subject.outer.type(b"cat ~/big; echo END$((6*7))\r")
    seconds = subject.outer.time_of_text("END42") - started
    per_mb = (cpu_seconds(processes) - before) * 1000 / CAT_MB
    return {"cat of 50 MB, s": seconds, "cat: CPU per MB, ms": per_mb}


def full(subject, keys):
    """Each pane is filled while it is as wide as the window, which makes its limit the largest."""
    (subject.folder.parent / "lines").write_text(coloured_lines(12_000, 30))
    subject.begin()
    subject.attach()
    for pane in range(8):
        if pane:
            subject.outer.type(subject.new_tab)
            subject.outer.rest(0.5)
        subject.outer.type(f"cat ~/lines; echo FULL$((10+{pane}))\r".encode())
        subject.outer.time_of_text(f"FULL{10 + pane}")
    subject.settle()
    processes = subject.processes()
    before, started = cpu_seconds(processes), now()
    subject.outer.rest(3)
    return {
        "8 full panes: idle CPU, %": (cpu_seconds(processes) - before) * 100 / (now() - started),
        "8 full panes: server memory, MB": processes[0].memory_info().rss / 1e6,
    }


def start(subject, keys):
    """Here the peer is the smallest Textual app, which stands in tmux's column."""
    subject.begin()
    if isinstance(subject, Tmux):
        outer = Outer([sys.executable, "-c", ONE_WIDGET_APP], subject.folder, subject.env)
        seconds = outer.time_of_text(PROMPT) - outer.started
        outer.process.kill()
        outer.hang_up()
        return {"cold start, s": seconds, "reattach, s": seconds}
    subject.stop()
    cold = subject.attach()
    subject.settle()
    subject.detach()
    subject.server_pid()
    return {"cold start, s": cold, "reattach, s": subject.attach()}


def open_and_stop(subject, add, count):
    """CPU milliseconds to open that many panes and to stop them, and the seconds until they end."""
    if isinstance(subject, Sweepspace):
        subject.describe_agent()
    subject.begin()
    subject.attach()
    subject.settle()
    # The first one loads what all later ones use.
    add(subject)
    subject.settle()
    processes = subject.processes()
    before = cpu_seconds(processes)
    for _ in range(count - 2):
        add(subject)
        subject.outer.rest(0.01)
    subject.settle()
    opening = (cpu_seconds(processes) - before) * count / (count - 2)
    subject.detach()
    server = processes[0]
    keeper = [server.parent()] if isinstance(subject, Sweepspace) else []
    used = {process: cpu_seconds([process]) for process in (server, *keeper)}
    left = [*used, *server.children()]
    assert len(left) >= count + len(used)
    before, started = sum(used.values()), now()
    with subprocess.Popen(
        [*subject.program, *subject.stopping],
        cwd=subject.folder,
        env=subject.env,
        stdout=subprocess.DEVNULL,
    ):
        while left:
            # A process's clock goes with it, so it is read until then.
            for process in used:
                with suppress(OSError, psutil.Error):
                    used[process] = cpu_seconds([process])
            with suppress(psutil.NoSuchProcess):
                if left[-1].status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.001)
                    continue
            left.pop()
    seconds = now() - started
    return opening * 1000, (sum(used.values()) - before) * 1000, seconds


def many(kind):
    figures = {}
    for name, add in (("shells", kind.add_pane), ("agents", kind.add_agent)):
        costs = {}
        for count in (FEW, MANY):
            with session(kind) as subject:
                costs[count] = open_and_stop(subject, add, count)
        for job, few, all_ in zip(("open", "stop"), costs[FEW], costs[MANY], strict=False):
            figures |= {
                f"{name}: CPU to {job} {FEW}, ms": few,
                f"{name}: CPU to {job} {MANY}, ms": all_,
                f"{name}: CPU a pane to {job}, {MANY} over {FEW}": all_ / MANY / (few / FEW),
            }
        figures[f"{name}: stopping {MANY}, s"] = costs[MANY][2]
    return figures


TRIALS = {trial.__name__: trial for trial in (flood, slow, cat, idle, full, start, many)}
ONE_ROUND = (full, many)
BESIDE_TMUX_ALONE = (full, start, many)


def run(trial, kind, keys):
    if trial is many:
        return many(kind)
    with session(kind) as subject:
        try:
            return trial(subject, keys)
        except NeverCame:
            if kind in (Sweepspace, Tmux):
                raise
            print(f"{kind.name} stopped answering in the trial `{trial.__name__}`.\n")
            return {}


def verdict(figure, ours, tmux):
    """The ratio, the target and whether it is met."""
    ratio = median(ours) / median(tmux) if median(tmux) else float("inf")
    shown = f"{ratio:.2f}x" if median(tmux) else ""
    if figure in IN_EVERY_ROUND:
        ratio = max(a / b for a, b in zip(ours, tmux, strict=True))
        shown += f", worst round {ratio:.2f}x"
    if figure in AT_MOST:
        target, met = f"at most {AT_MOST[figure]}x", ratio <= AT_MOST[figure]
    elif figure in AT_LEAST:
        target, met = f"at least {AT_LEAST[figure]}x", ratio >= AT_LEAST[figure]
    elif figure in LIMITS:
        target, met = f"under {LIMITS[figure]}", median(ours) < LIMITS[figure]
    else:
        return shown, "", ""
    return shown, target, "yes" if met else "no"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--peers", nargs="*", choices=("cmux", "zellij"), help="beside tmux")
    parser.add_argument("--rounds", type=int, default=3, help="of Sweepspace and tmux")
    parser.add_argument("--keys", type=int, default=40, help="timed keys in each round")
    arguments = parser.parse_args()
    peers, started = [], now()
    for peer in (Cmux, Zellij):
        if arguments.peers is None or peer.name in arguments.peers:
            if shutil.which(peer.name):
                peers.append(peer)
            else:
                print(f"{peer.name} is not installed, and is left out. Get it: {peer.source}\n")
    figures = defaultdict(lambda: defaultdict(list))
    for trial in map(TRIALS.get, arguments.only):
        turns = [Sweepspace, Tmux] * (1 if trial in ONE_ROUND else arguments.rounds)
        for kind in turns + ([] if trial in BESIDE_TMUX_ALONE else peers):
            for figure, value in run(trial, kind, arguments.keys).items():
                figures[figure][kind].append(value)
    kinds = [Sweepspace, Tmux, *peers]
    heads = ["Figure", *(kind.name for kind in kinds), "Ratio to tmux", "Target", "Met"]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for figure, values in figures.items():
        cells = [f"{float(f'{median(values[it]):.3g}'):g}" if values[it] else "" for it in kinds]
        cells += verdict(figure, values[Sweepspace], values[Tmux])
        print(f"| {figure} | {' | '.join(cells)} |")
    load = f"load average {os.getloadavg()[0]:.1f} at the end"
    print(f"\n{os.cpu_count()} cores, {load}. The run took {now() - started:.0f} s.")


if __name__ == "__main__":
    main()
