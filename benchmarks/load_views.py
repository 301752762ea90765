"""Each view and dialog, at the usual size and at ten times it. See docs/benchmarks-load.md."""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psutil
from load_history import TENFOLD, USUAL, change_files, prepare
from pane_rig import PROMPT, Sweepspace, cpu_seconds, now

MOST_RATIO = 2
PREFIX, ESCAPE = b"\x1c", b"\x1b[27u"
AGENT = {"title": "Plain", "command": "cat", "wiring": {"environment": {"TOOLS": "<mcp_url>"}}}
# A name, the keys from the screen before, and what shows once its content is there.
# A step without a name only leads to the next.
TOUR = [
    ("Team chat", PREFIX + b"c", "To everyone"),
    ("", ESCAPE, "▸ Team chat"),
    ("Search in scrollback", PREFIX + b"/needle\r", "needle of"),
    ("", ESCAPE + ESCAPE + b"q", PROMPT),
    ("Search everywhere", PREFIX + b"Sneedle", "needle of"),
    ("", ESCAPE, PROMPT),
    ("Board", PREFIX + b"b", "Merged ", "Mend the"),
    ("Palette", b":", "Commands", "New task"),
    ("Palette, narrowed", b"the digest zz", "Nothing matches."),
    ("", ESCAPE, "Merged "),
    ("Inbox", b"I", "Inbox", "Go there"),
    ("", ESCAPE, "Merged "),
    ("Sidebar's projects", b"O", "Projects", "Proven. "),
    ("", ESCAPE, "Merged "),
    ("Digest", b"d", "Digest", "reads the diff"),
    ("A task's steps", b"o", "✓ Read", "Done: "),
    ("Its plan", b"\t", "Scout's plan", "• Edit"),
    ("Its review and evidence", b"\t", "Tests prove it."),
    ("Its diff", b"\t", "rate_1 ="),
    ("Its next file", b"n", "rate += 1"),
    ("Its What it did", b"\t", "allowed · "),
    ("", b"\t", "✓ Read"),
    ("Back to the digest", ESCAPE, "reads the diff"),
    ("Back to the Board", ESCAPE, "Merged ", "To do "),
    ("Bots", b"3", "Today ", "▸ ✓ ", "allowed · "),
    ("Routines", b"r", "Run now", "At login"),
    ("", ESCAPE, "Today "),
    ("Notes", b"M", "Aisle 0"),
    ("", ESCAPE, "Today "),
    ("Savings and usage", b"5", "Usage by pane", "Task "),
    ("Usage by day", b"g", "Usage by day"),
    ("Settings", b"6", "Getting ready", "✓ ready"),
    ("Its Keys", b"\x1b[Z", "Go to Board"),
    ("Changes", b"7", "rate_1 ="),
    ("Help", b"?", "In a pane every key"),
    ("", ESCAPE, "rate_1 ="),
    ("Agents", b"1", PROMPT),
]


def begin(subject, size):
    agents = subject.folder.parent / "app/agents"
    agents.mkdir(mode=0o700, parents=True)
    (agents / "plain.yaml").write_text(json.dumps(AGENT))
    prepare(subject, size)
    change_files(subject, size)
    for _ in range(2 * size.others):
        subject.call("pane", "new", "--agent", "plain")
    lines = f"printf 'needle %s all\\n' of; seq {900 * size.others}; exec bash"
    subject.call("pane", "new", "--focus", "--", "sh", "-c", lines)


def tour(subject, figures):
    """Adds each step's seconds until it shows, and the host's CPU until it is at rest again."""
    host = [psutil.Process(subject.server_pid())]

    def cpu_at_rest():
        before = -1
        while (used := cpu_seconds(host)) - before > 0.01:
            before = used
            subject.outer.rest(0.15)
        return used

    cpu, seconds = cpu_seconds(host), subject.attach()
    subject.outer.patience = 30
    for name, keys, *texts in [("Attach", b""), *TOUR]:
        if keys:
            sent = now()
            subject.outer.type(keys)
            seconds = subject.outer.time_of_text(*texts) - sent
        before, cpu = cpu, cpu_at_rest()
        figures[name].append((seconds, cpu - before))
    subject.detach()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, sizes = parser.parse_args().rounds, {}
    with ExitStack() as ending:
        scratch = Path(ending.enter_context(tempfile.TemporaryDirectory(prefix="views"))).resolve()
        for name, size in (("usual", USUAL), ("tenfold", TENFOLD)):
            subject = Sweepspace(scratch / name)
            ending.callback(subject.stop)
            begin(subject, size)
            # A host's first window pays for the imports.
            tour(subject, defaultdict(list))
            sizes[subject] = defaultdict(list)
        for _ in range(rounds):
            for subject, figures in sizes.items():
                tour(subject, figures)
    return show(*sizes.values()) > MOST_RATIO


def show(usual, tenfold):
    """Returns the worst ratio of times."""
    print("| Median ms | Usual | Tenfold | Ratio | CPU, usual | CPU, tenfold |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for name in filter(None, usual):
        (small, small_cpu), (large, large_cpu) = (
            [median(it) * 1000 for it in zip(*figures[name], strict=True)]
            for figures in (usual, tenfold)
        )
        ratios.append(large / small)
        times = f"{small:.0f} | {large:.0f} | {ratios[-1]:.1f}x"
        print(f"| {name} | {times} | {small_cpu:.0f} | {large_cpu:.0f} |")
    return max(ratios)


if __name__ == "__main__":
    sys.exit(main())
