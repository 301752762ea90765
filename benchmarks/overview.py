"""Measures the sidebar, the inbox and `ls` with 20 projects and 100 agents. POSIX only.

    python benchmarks/overview.py [--projects 20] [--agents 100]

Each agent is a small shell script in an agent's pane, which reports its state as real ones do.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pane_rig import Outer, Sweepspace, cpu_seconds, now

from sweepspace_tui.client.hosts import ask
from sweepspace_tui.system.paths import app_dir

ROUNDS = 15
IDLE_SECONDS = 15

# It passes on each line of its own named pipe as its state.
AGENT = r"""
pipe="$HOME/${PWD##*/}-$SWEEPSPACE_PANE"; mkfifo "$pipe"; exec 3<>"$pipe"
printf '\033]7501;state=working\033\\'
while read -r state <&3; do printf '\033]7501;state=%s\033\\' "$state"; done
"""


def start_projects(rig, home, projects, agents):
    (home / "agent.sh").write_text(AGENT)
    agent = {"title": "Agent", "command": "sh", "arguments": [str(home / "agent.sh")]}
    (app_dir() / "agents").mkdir(parents=True)
    (app_dir() / "agents/mock.yaml").write_text(json.dumps(agent))

    def start(number):
        root = home / f"project{number}" if number else rig.folder
        root.mkdir(exist_ok=True)
        subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        for _ in range(agents // projects):
            ask(
                root, "pane.new", agent="mock", command=[], folder=str(root), focus=False, size=None
            )
        return root

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(start, range(projects)))


def median_ms(times):
    return f"{statistics.median(times) * 1000:.0f} ms (worst {max(times) * 1000:.0f})"


def time_command(rig, *argv):
    started = now()
    subprocess.run(argv, cwd=rig.folder, stdout=subprocess.DEVNULL, check=True)
    return now() - started


def measure_ls(rig):
    program = Path(sys.executable).with_name("sweepspace")
    commands = {"Bare Python": (sys.executable, "-c", "pass"), "ls": (program, "ls")}
    commands["ls --json"] = (program, "ls", "--json")
    times = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, argv in commands.items():
            times[name].append(time_command(rig, *argv))
    bare = statistics.median(times["Bare Python"])
    for name, taken in times.items():
        print(f"{name}: {median_ms(taken)}, {statistics.median(taken) / bare:.1f}x")


def measure_changes(rig, home, roots):
    """From an agent's report in another project to the count in this window."""
    times = []
    for number in range(ROUNDS):
        pipe = home / f"{roots[1 + number % (len(roots) - 1)].name}-1"
        rig.outer.rest(0.6)
        started = now()
        pipe.write_text("blocked\n")
        times.append(rig.outer.time_of_text("◆ 1") - started)
        pipe.write_text("working\n")
        rig.outer.time_of_byte(b"\x1b]2;project ")
    print(f"A change shows in {median_ms(times)}")


def measure_switching(rig, home, roots):
    """They take turns, and each is timed until the same screen of the same project shows."""
    here, there = roots[:2]
    # An agent that waits in each gives the key somewhere to go.
    for root in (here, there):
        (home / f"{root.name}-2").write_text("blocked\n")
        rig.outer.rest(1)
    rig.outer.type(b"\x1cw")
    reattaches, switches = [], []
    for root in [there, here] * 4:
        screen = (f"▸ {root.name} ", "┏━")
        rig.outer.rest(2)
        started = now()
        rig.outer.type(b"\x1cw")
        switches.append(rig.outer.time_of_text(*screen) - started)
        rig.outer.rest(1)
        rig.detach()
        rig.outer = Outer(rig.program, root, rig.env)
        reattaches.append(rig.outer.time_of_text(*screen) - rig.outer.started)
    print(f"A reattach takes {median_ms(reattaches)}")
    print(f"A switch takes {median_ms(switches[1:])}")
    print(f"The first, which loads that host's window, takes {switches[0] * 1000:.0f} ms")


def measure_idle(rig):
    processes = rig.processes()
    rig.outer.rest(3)
    before = cpu_seconds(processes)
    rig.outer.rest(IDLE_SECONDS)
    print(f"Idle, host and client: {(cpu_seconds(processes) - before) / IDLE_SECONDS:.2%} CPU")


def measure_echo(rig):
    times = []
    for _ in range(100):
        started = now()
        rig.outer.type(b"z")
        times.append(rig.outer.time_of_byte(b"z") - started)
        rig.outer.type(b"\x7f")
        rig.outer.rest(0.03)
    print(f"Key echo: {statistics.median(times) * 1000:.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=20)
    parser.add_argument("--agents", type=int, default=100)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        rig = Sweepspace(home)
        rig.env["SWEEPSPACE_NO_FETCH"] = "1"
        os.environ.clear()
        os.environ.update(rig.env)
        try:
            roots = start_projects(rig, home, given.projects, given.agents)
            rig.call("pane", "new", "--focus")
            rig.attach()
            rig.outer.rest(3)
            print(f"{len(json.loads(rig.call('ls', '--json')))} rows in {len(roots)} projects")
            measure_ls(rig)
            measure_changes(rig, home, roots)
            measure_idle(rig)
            measure_echo(rig)
            measure_switching(rig, home, roots)
        finally:
            rig.detach()
            rig.call("stop", "--all")


if __name__ == "__main__":
    main()
