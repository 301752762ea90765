"""Measures the code map beside semble, codegraph, Universal Ctags and Aider, in one run.

    python benchmarks/map.py CORPUS [--retrieval CASES.jsonl...] [--only PART...] [peers]

The corpus is copied first and never changed. Exits 1 if a target is missed.
"""

import argparse
import ast
import asyncio
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path

import map_answers
import map_peers
import psutil

from sweepspace_tui.codemap import tokens
from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.codemap.embedded import code_in
from sweepspace_tui.codemap.extract import parse
from sweepspace_tui.codemap.index import Index
from sweepspace_tui.codemap.savings import setup_text
from sweepspace_tui.codemap.scan import FileScanner
from sweepspace_tui.codemap.sources import read_as, reason_to_skip
from sweepspace_tui.codemap.tools import map_tools
from sweepspace_tui.core.events import Events

PARTS = ("speed", "definitions", "retrieval", "answers", "refs", "scale")
FORMS = ("whole", "titles")
SETTLING_SECONDS = 2.1

# Only the map is built: no model is called, and imports are not timed.
AIDER = """
import sys, time
from pathlib import Path
from aider.io import InputOutput
from aider.repomap import RepoMap

class Model:
    def token_count(self, text):
        return len(text) // 4

root, cache = sys.argv[1:]
RepoMap.TAGS_CACHE_DIR = cache
files = [str(file) for suffix in ("py", "js") for file in Path(root).rglob(f"*.{suffix}")]
wall, cpu = time.perf_counter(), time.process_time()
repo_map = RepoMap(1024, root, Model(), InputOutput(pretty=False, fancy_input=False))
assert repo_map.get_repo_map([], files)
print(time.perf_counter() - wall, time.process_time() - cpu)
"""

missed = []


def show(name, figure, target="", met=True):
    verdict = f"{'met' if met else 'MISSED'}: {target}" if target else ""
    print(f"{name:<40}{figure:<44}{verdict}".rstrip(), flush=True)
    if not met:
        missed.append(name)


def seconds(wall, cpu):
    return f"{wall:.2f} s ({cpu:.2f} s CPU)"


def medians(rows):
    return [statistics.median(column) for column in zip(*rows, strict=True)]


async def timed(work):
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


@asynccontextmanager
async def opened(root, cache):
    code_map = CodeMap(root, cache, Events())
    try:
        yield code_map
    finally:
        await code_map.close()


async def cold(root, scratch):
    """From nothing, with the start of the map's process: wall, CPU, memory and disk."""
    cache = Path(tempfile.mkdtemp(dir=scratch))
    async with opened(root, cache) as code_map:
        building = asyncio.create_task(timed(code_map.refresh()))
        memory = 0
        while not building.done():
            await asyncio.wait([building], timeout=0.1)
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process().children(recursive=True)
                memory = max(memory, sum(process.memory_info().rss for process in family))
        cpu = sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children())
    disk = sum(file.stat().st_size for file in cache.iterdir())
    shutil.rmtree(cache)
    return building.result(), cpu, memory / 1e6, disk / 1e6


def bare_parse(root):
    """The CPU seconds that tree-sitter takes over the mapped files, which are in memory."""
    contents = ((path, (root / path).read_bytes()) for path in FileScanner(root).scan().stamps)
    texts = [read_as(*file) for file in contents if not reason_to_skip(*file)]
    sources = [(it, code_in(it, text).encode()) for it, text in texts if it.grammar]
    start = time.process_time()
    for language, source in sources:
        parse(language, source)
    return time.process_time() - start


def ctags(root, scratch):
    before, start = os.times(), time.perf_counter()
    command = ["ctags", "-R", "--languages=Python,JavaScript", "-f", scratch / "tags", root]
    subprocess.run(command, check=True, capture_output=True)
    wall = time.perf_counter() - start
    (scratch / "tags").unlink()
    return wall, sum(os.times()[2:4]) - sum(before[2:4])


def aider(python, root, scratch):
    command = [python, "-c", AIDER, root, scratch / "aider"]
    done = subprocess.run(command, check=True, capture_output=True, text=True, input="")
    return map(float, done.stdout.splitlines()[-1].split())


async def against_parse(name, root, scratch, rounds):
    rows = [(*await cold(root, scratch), bare_parse(root)) for _ in range(rounds)]
    *once, bare = wall, cpu, *_ = medians(rows)
    figure = f"{cpu / bare:.2f}x CPU ({wall / bare:.2f}x wall), of {bare:.2f} s"
    show(f"Cold / bare parse, {name}", figure, "at most 1.5x", cpu <= 1.5 * bare)
    return once


async def speed(root, scratch, options):
    once = await against_parse(options.corpus.name, root, scratch, options.rounds)
    wall, cpu, memory, disk = once
    show("Cold index", f"{seconds(wall, cpu)}, {memory:.0f} MB")
    show("Cache on disk", f"{disk:.0f} MB")
    async with opened(root, scratch / "cache") as code_map:
        searchable = await timed(code_map.search("open file", 10))
    show("Source searchable after", f"{searchable:.2f} s", "before the end", searchable < wall)
    peers = [("ctags", 8, *medians(ctags(root, scratch) for _ in range(options.rounds)))]
    if options.aider:
        peers.append(("Aider", 0.2, *aider(options.aider, root, scratch)))
    for name, limit, their_wall, their_cpu in peers:
        show(name, seconds(their_wall, their_cpu))
        ratio = f"{wall / their_wall:.2f}x ({cpu / their_cpu:.2f}x CPU)"
        show(f"Cold index / {name}", ratio, f"at most {limit}x", wall / their_wall <= limit)

    source = [file for file in root.rglob("*.py") if "tests" not in file.parts]
    largest = max(source, key=lambda file: file.stat().st_size)
    original = largest.read_bytes()
    async with opened(root, scratch / "cache") as code_map:
        await code_map.refresh()
        unchanged = statistics.median([await timed(code_map.refresh()) for _ in range(9)])
        edits = []
        for number in range(9):
            largest.write_bytes(original + b"\ndef added_%d():\n    pass\n" % number)
            edits.append(await timed(code_map.refresh()))
    largest.write_bytes(original)
    for name, taken, limit in (
        ("No change", unchanged, 0.03),
        (f"One file changed ({len(original) // 1000} KB)", statistics.median(edits), 0.05),
    ):
        figure = f"{taken * 1000:.0f} ms, {taken / wall:.1%} of cold"
        show(name, figure, f"at most {limit:.0%}", taken / wall <= limit)
    return once


def python_definitions(node, prefix=""):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + child.name, child.lineno
            yield from python_definitions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from python_definitions(child, prefix)


def definitions(checkout):
    expected, versions = set(), checkout.versions()
    for file in checkout.folder.rglob("*.py"):
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(file.read_bytes())
        except SyntaxError:
            continue
        path = file.relative_to(checkout.folder).as_posix()
        expected |= {(path, *found) for found in python_definitions(tree)}
    ours = {
        (path, one.symbol, one.line)
        for path, version in versions.items()
        for one in checkout.cache.definitions(version)
    }
    figure = f"{len(expected & ours):,} of {len(expected):,}"
    show("Definitions, against ast", figure, "all", expected <= ours)


def read_cases(file, most):
    lines = file.read_text("utf-8-sig").splitlines()
    return [json.loads(line) for line in lines if line.strip()][:most]


def retrieval(index, sets, options):
    """Asks each contestant every ticket, whole and by its title."""
    asked = {
        (name, form): [
            case["query"].partition("\n")[0] if form == "titles" else case["query"]
            for case in cases
        ]
        for name, cases in sets.items()
        for form in options.forms
    }
    times = {}
    for who, *how in map_peers.contestants(options):
        # codegraph asks for names or a short question, and does worse with a whole ticket.
        own_part = [key for key in asked if key[1] == "titles" or not who.startswith("codegraph")]
        queries = [query for key in own_part for query in asked[key]]
        wall, cpu, answers = map_peers.run(*how, index.root, queries)
        show(f"{who}: index", seconds(wall, cpu))
        for name, form in own_part:
            cases = sets[name]
            own, answers = answers[: len(cases)], answers[len(cases) :]
            counts = index.answer(partial(map_answers.retrieval, cases=cases, answers=own))
            files, functions, first = (100 * count / len(cases) for count in counts)
            taken = statistics.median(taken for taken, _ in own) * 1000
            figure = (
                f"{files:.1f} / {functions:.1f} / {first:.1f}% of {len(cases)}, {taken:.0f} ms CPU"
            )
            target = "92 / 80%" if (who, form) == ("The map", "whole") else ""
            show(
                f"  {name}, {form}", figure, target, not target or (files >= 92 and functions >= 80)
            )
            times.setdefault((who, form), []).extend(taken for taken, _ in own)
    shutil.rmtree(index.root / ".codegraph", ignore_errors=True)
    if options.before and "whole" in options.forms:
        now, before = (
            statistics.median(times[who, "whole"]) for who in ("The map", "The map before")
        )
        show(
            "A whole ticket / before", f"{now / before:.2f}x CPU", "at most 0.5x", now <= before / 2
        )


def answers(checkout, sets):
    cost = tokens.estimate(setup_text(map_tools(None, None)))
    show("Tools and instruction", f"{cost} tokens a request", "at most 355", cost <= 355)
    for name, cases in sets.items():
        show(name, "")
        for score in (map_answers.context, map_answers.tests, map_answers.savings):
            for title, figure in score(checkout, cases):
                show(f"  {title}", figure)


def refs(checkout, options):
    for title, figure in map_answers.refs(checkout, options.jedi, options.methods):
        target = "at least 85%" if "as many as exist" in title else ""
        show(title, figure, target, not target or float(figure.partition("%")[0]) >= 85)


async def scale(root, scratch, copies, once):
    for number in range(copies):
        shutil.copytree(root, scratch / "many" / f"copy{number}", copy_function=os.link)
    time.sleep(SETTLING_SECONDS)
    wall, cpu, memory, disk = await cold(scratch / "many", scratch)
    limit = 1.1 * copies
    for name, figure, ratio in (
        ("time", seconds(wall, cpu), cpu / once[1]),
        ("memory", f"{memory:.0f} MB; {disk:.0f} MB on disk", memory / once[2]),
    ):
        show(
            f"{copies} copies, {name}",
            f"{figure}, {ratio:.1f}x",
            f"at most {limit:.0f}x",
            ratio <= limit,
        )


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="a Python project, such as Django's sdist")
    parser.add_argument("--retrieval", type=Path, nargs="+", default=[], help="files of tickets")
    parser.add_argument("--projects", type=Path, nargs="+", default=[], help="more to map cold")
    parser.add_argument("--tickets", type=int, help="at most this many of each file")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--before", type=Path, help="a checkout of an earlier Sweepspace")
    parser.add_argument("--semble", help="a Python that has semble installed")
    parser.add_argument("--semble-model", default="", help="another model's folder, or none")
    parser.add_argument("--codegraph", type=Path, help="codegraph's npm package for this system")
    parser.add_argument("--jedi", help="a Python that has jedi installed")
    parser.add_argument("--methods", type=int, default=40, help="how many jedi is asked about")
    parser.add_argument("--aider", help="a Python that has aider-chat installed")
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        root = scratch / "corpus"
        shutil.copytree(options.corpus, root, ignore=shutil.ignore_patterns(".git"))
        time.sleep(SETTLING_SECONDS)
        once = await speed(root, scratch, options) if "speed" in options.only else None
        for project in options.projects:
            await against_parse(project.name, project.resolve(), scratch, options.rounds)
        if "scale" in options.only:
            await scale(root, scratch, options.copies, once or await cold(root, scratch))
        with closing(Index(root, scratch / "cache")) as index:
            if "definitions" in options.only:
                index.answer(definitions)
            sets = {file.stem: read_cases(file, options.tickets) for file in options.retrieval}
            if "retrieval" in options.only and sets:
                retrieval(index, sets, options)
            if "answers" in options.only:
                index.answer(partial(answers, sets=sets))
            if "refs" in options.only and options.jedi:
                index.answer(partial(refs, options=options))
    return bool(missed)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
