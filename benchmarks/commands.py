"""Times the quick commands and the MCP tools beside a bare Python. See docs/benchmarks-commands.md.

POSIX only. It works in a scratch home, and starts no agent.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter as now

from sweepspace_tui.client.hosts import ask
from sweepspace_tui.system.paths import app_dir, private_dir
from sweepspace_tui.terminal.panes import MOST_PANES

SWEEPSPACE = Path(sys.executable).with_name("sweepspace")
BARE = (sys.executable, "-c", "pass")
USUAL = {"tasks": 100, "panes": 6, "lines": 1000, "messages": 200, "rules": 50, "files": 60}
LIST, QUICK = 2, 5
"""The targets, as ratios to a bare Python's start."""

CHECK = "rules check --intent shell 'git status && rm -rf build | tee log'"
NEEDED = "argparse, json, pathlib, socket, typing, platformdirs"
TICKET = "parse the command line and print a usage message"
# The command, what it has to go through, and its target.
WITHOUT_HOST = [
    ("status", "", LIST),
    ("ls", "", LIST),
    ("--version", "", QUICK),
    ("--help", "", QUICK),
    ("paths", "", QUICK),
    ("Tab after `sweepspace `", "", QUICK),
    ("Tab after `sweepspace task `", "", QUICK),
    (CHECK, "rules", QUICK),
    ("skills list", "", QUICK),
    ("context", "", QUICK),
    ("savings", "", QUICK),
    ("agent list", "", QUICK),
    ("map outline argparse.py", "files", QUICK),
    ("map search 'usage message'", "files", None),
    ("map refs ArgumentParser", "files", None),
    (f"map context '{TICKET}'", "files", None),
]
WITH_HOST = [
    ("status", "", LIST),
    ("task list", "tasks", LIST),
    ("task list --json", "tasks", LIST),
    ("pane list", "panes", LIST),
    ("bot list", "", LIST),
    ("asks list", "", LIST),
    ("ls", "panes", LIST),
    ("inbox", "tasks", LIST),
    ("digest", "tasks", QUICK),
    ("usage", "", QUICK),
    ("changes", "files", QUICK),
    ("chat log --limit 100000", "messages", QUICK),
    ("task show 1", "tasks", QUICK),
    ("task add Another", "tasks", QUICK),
    ("pane read 1 --scrollback", "lines", QUICK),
    ("search 999", "lines", QUICK),
    ("events --after 0", "messages", QUICK),
]
FLOORS = {
    "Python with the imports of any command": f"import {NEEDED}",
    "The same with one pydantic model": f"import {NEEDED}, pydantic; pydantic.create_model('A')",
}
TOOLS = {
    "outline": {"path": "argparse.py"},
    "read": {"path": "argparse.py", "symbol": "ArgumentParser.parse_args"},
    "search": {"query": "usage message"},
    "refs": {"name": "ArgumentParser"},
    "context": {"query": TICKET},
}


def seconds_of(argv, **variables):
    """Until the command ends, or, for `events`, until its first line."""
    started, environment = now(), os.environ | variables
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=environment) as process:
        if "events" in argv:
            assert process.stdout.readline()
            process.kill()
        else:
            process.stdout.read()
            assert process.wait() == 0, argv
        return now() - started


def seconds_of_command(line):
    if not line.startswith("Tab"):
        return seconds_of([SWEEPSPACE, *shlex.split(line)])
    typed = line.split("`")[1]
    asked = {"_ARGCOMPLETE": "1", "COMP_LINE": typed, "COMP_POINT": str(len(typed))}
    return seconds_of([SWEEPSPACE], **asked, _ARGCOMPLETE_STDOUT_FILENAME=os.devnull)


def print_row(name, given, seconds, bare, target):
    ratio = seconds / bare
    verdict = f"{target}x | {'yes' if ratio <= target else 'no'}" if target else " | "
    print(f"| {name} | {given} | {seconds * 1000:.1f} | {ratio:.1f}x | {verdict} |", flush=True)


def time_commands(commands, host, size, options):
    for line, noun, target in commands:
        if options.only in line:
            seconds_of_command(line)
            pairs = [(seconds_of_command(line), seconds_of(BARE)) for _ in range(options.rounds)]
            taken, bare = map(median, zip(*pairs, strict=True))
            name = line if "`" in line else f"`{line.partition(chr(39))[0].strip()}`"
            given = f"{size[noun]:,} {noun}" if noun else ""
            print_row(name + host, given, taken, bare, target)


def time_floor(name, code, options):
    argv = (sys.executable, "-c", code)
    pairs = [(seconds_of(argv), seconds_of(BARE)) for _ in range(options.rounds)]
    print_row(name, "", *map(median, zip(*pairs, strict=True)), None)


def time_tools(size, options):
    bare = median(seconds_of(BARE) for _ in range(options.rounds))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([SWEEPSPACE, "mcp"], **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def call(method, **params):
            started = now()
            send(id=1, method=method, params=params)
            reply = json.loads(server.stdout.readline())
            assert not reply["result"].get("isError"), reply
            return now() - started

        client = {"clientInfo": {"name": "benchmark", "version": "1"}, "capabilities": {}}
        hello = call("initialize", protocolVersion="2025-11-25", **client)
        send(method="notifications/initialized")
        print_row("MCP start", "", hello, bare, None)
        for name, arguments in TOOLS.items():
            times = [
                call("tools/call", name=name, arguments=arguments)
                for _ in range(options.rounds + 1)
            ]
            print_row(f"MCP `{name}`", f"{size['files']:,} files", median(times[1:]), bare, None)


def make_project(root, size):
    library = Path(sysconfig.get_path("stdlib"))
    files = [it.relative_to(library) for it in library.rglob("*.py")]
    files = [it for it in files if not {"site-packages", "test"} & set(it.parts)]
    for file in sorted(files, key=lambda it: (len(it.parts), it))[: size["files"]]:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(library / file, root / file)
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *words.split()], cwd=root, check=True)


def write_rules(size):
    rules = (f"- {{when: {{text: tool{n}}}, do: ask}}\n" for n in range(size["rules"]))
    (private_dir(app_dir()) / "rules.yaml").write_text("".join(rules))


def fill_host(root, size):
    script = ["sh", "-c", f"seq {size['lines']}; echo end; exec sleep 600"]
    for _ in range(size["panes"]):
        ask(root, "pane.new", agent=None, command=script, folder=str(root), focus=False, size=None)
    for first in range(0, size["tasks"], 100):
        text = "".join(f"- Mend fault {n} in the parser\n" for n in range(first, first + 100))
        ask(root, "task.add_list", text=text, source="list", after=[])
    with subprocess.Popen([SWEEPSPACE, "events"], stdout=subprocess.PIPE) as events:
        # A host keeps events from the first time that somebody follows them.
        os.set_blocking(events.stdout.fileno(), False)
        while not events.stdout.read():
            ask(root, "team.send", text="Is anybody there?", to="")
        events.kill()
    for number in range(size["messages"]):
        ask(root, "team.send", text=f"Message {number}", to="")


def measure(times, options):
    size = {noun: number * times for noun, number in USUAL.items()}
    size["panes"] = MOST_PANES if times >= 10 else size["panes"]

    def wanted(commands):
        return [it for it in commands if times == 1 or it[1]]

    with tempfile.TemporaryDirectory(prefix="commands") as home:
        os.environ.clear()
        os.environ.update(HOME=home, PATH=os.defpath, LANG="C.UTF-8", SWEEPSPACE_NO_FETCH="1")
        root = Path(home, "project").resolve()
        make_project(root, size)
        os.chdir(root)
        for name, code in FLOORS.items() if times == 1 and not options.only else ():
            time_floor(name, code, options)
        time_commands(wanted([(CHECK, "", QUICK)]), ", no rules file", size, options)
        write_rules(size)
        time_commands(wanted(WITHOUT_HOST), ", no host", size, options)
        if options.only in "mcp":
            time_tools(size, options)
        try:
            if any(options.only in line for line, *_ in WITH_HOST):
                fill_host(root, size)
                time_commands(wanted(WITH_HOST), "", size, options)
        finally:
            subprocess.run([SWEEPSPACE, "stop"], stdout=subprocess.DEVNULL, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the commands that hold this text, or mcp")
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="the usual size")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print("| Command | Input | ms | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for times in options.times:
        measure(times, options)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the end.")


if __name__ == "__main__":
    main()
