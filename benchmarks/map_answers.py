"""Scores the map's answers against tickets' fixes and against jedi, for `map.py`."""

import json
import random
import re
import statistics
import subprocess
import time

from sweepspace_tui.codemap import tokens
from sweepspace_tui.codemap.model import CONTEXT_TOKENS, Hit
from sweepspace_tui.codemap.refs import code_uses
from sweepspace_tui.codemap.related_tests import likely_tests
from sweepspace_tui.codemap.replies import read_text
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.codemap.task_context import context_text
from sweepspace_tui.codemap.uses import Uses

JEDI = """
import functools, json, sys, jedi

root = sys.argv[1]
project = jedi.Project(root, smart_sys_path=False, added_sys_path=[root, root + "/src"])
script = functools.lru_cache(20)(lambda path: jedi.Script(path=f"{root}/{path}", project=project))

def targets(path, row, column):
    try:
        return [[str(one.module_path), one.line] for one in script(path).goto(row, column)]
    except Exception:
        return []

print(json.dumps([targets(*place) for place in json.load(sys.stdin)]))
"""


def share(found, of):
    return f"{found / (of or 1):.1%} ({found} of {of})"


def targets(checkout, case):
    return [one for one in checkout.definitions(case["path"]) if one.symbol == case["symbol"]]


def retrieval(checkout, cases, answers):
    """Counts the files in the top 5, the functions in the top 10, and the functions first."""
    files = functions = first = 0
    for case, (_, results) in zip(cases, answers, strict=True):
        wanted = targets(checkout, case)
        right = [
            path == case["path"]
            and (
                place == [case["symbol"]]
                if len(place) == 1
                else any(
                    start <= one.end_line and one.first_line <= end
                    for start, end in zip(place[::2], place[1::2], strict=True)
                    for one in wanted
                )
            )
            for path, *place in results
        ]
        files += case["path"] in list(dict.fromkeys(path for path, *_ in results))[:5]
        functions += any(right[:10])
        first += any(right[:1])
    return files, functions, first


def context(checkout, cases):
    shown, sizes, seconds = 0, [], []
    for case in cases:
        start = time.process_time()
        text = context_text(checkout, case["query"], CONTEXT_TOKENS).text
        seconds.append(time.process_time() - start)
        sizes.append(tokens.estimate(text))
        heading = rf"(?m)^{re.escape(case['path'])}:\S+ \w+ {re.escape(case['symbol'])}$"
        shown += bool(re.search(heading, text.partition("\nOther matches:")[0]))
    yield "context shows the function", share(shown, len(cases))
    yield "context", f"at most {max(sizes)} tokens, {statistics.median(seconds) * 1000:.0f} ms CPU"


def tests(checkout, cases):
    """Whether a test file that the fix changed is named, given the function."""
    known = checkout.versions()
    cases = [case for case in cases if known.keys() & case.get("tests", ())]
    named = [likely_tests(checkout, case["path"], [case["symbol"]]) for case in cases]
    for most in (1, 5):
        pairs = zip(cases, named, strict=True)
        found = sum(not set(case["tests"]).isdisjoint(files[:most]) for case, files in pairs)
        yield f"tests: right file in top {most}", share(found, len(cases))


def savings(checkout, cases):
    """One `read` of each ticket's function."""
    answers = [read_text(checkout, case["path"], case["symbol"], 0, 0) for case in cases]
    credited = sum(sum(one.instead_of[0].tokens.values()) for one in answers)
    whole = sum(tokens.estimate(checkout.text(case["path"])) for case in cases)
    sent = sum(tokens.estimate(one.text) for one in answers)
    yield "read: sent, credited, whole files", f"{sent:,}, {credited:,}, {whole:,} tokens"


def _shared_methods(checkout, wanted):
    """Random methods whose name another class has too, with the 11 to 60 lines that use it."""
    methods = [
        Hit(path, one)
        for path in checkout.versions()
        if path.endswith(".py") and not is_test(path)
        for one in checkout.definitions(path)
        if one.kind == "method" and not one.name.startswith("__")
    ]
    random.Random(0).shuffle(methods)
    uses, names = Uses(checkout), set()
    for hit in methods:
        name = hit.definition.name
        if name in names or len({one.owner for _, one in checkout.named(name)}) < 2:
            continue
        if len(uses.everywhere(name, [], True)) < 200:
            found = list(code_uses(checkout, uses, name, [hit]))
            if 10 < len(found) <= 60:
                names.add(name)
                yield hit, found
        if len(names) == wanted:
            return


def refs(checkout, python, wanted):
    """Judges each use by where jedi says that it leads. Those it cannot follow are left out."""
    sample = list(_shared_methods(checkout, wanted))
    places = sorted(
        {_place(use) for _, found in sample for use in found if use.path.endswith(".py")}
    )
    command = [python, "-c", JEDI, checkout.folder]
    done = subprocess.run(command, input=json.dumps(places), stdout=subprocess.PIPE, text=True)
    leads = dict(zip(places, json.loads(done.stdout), strict=True))
    counts = {name: [0, 0] for name in ("ranked", "by path", "first ten", "likely", "found")}

    def add(name, verdicts):
        counts[name][0] += sum(verdicts)
        counts[name][1] += len(verdicts)

    for (path, one), found in sample:
        home = [str(checkout.folder / path), one.line]
        judged = [(use, home in to) for use in found if (to := leads.get(_place(use)))]
        room = min(10, sum(right for _, right in judged))
        by_path = sorted(judged, key=lambda it: (is_test(it[0].path), it[0].path, it[0].row))
        add("ranked", [right for _, right in judged[:room]])
        add("by path", [right for _, right in by_path[:room]])
        add("first ten", [right for use, right in judged if use in found[:10]])
        add("likely", [right for use, right in judged[:10] if use.heading.startswith("Likely")])
        add("found", [use.heading.startswith("Likely") for use, right in judged if right])
    followed = sum(map(bool, leads.values()))
    yield f"refs: {len(sample)} methods, jedi follows", share(followed, len(places))
    yield "refs: first ten, or as many as exist", share(*counts["ranked"])
    yield "refs: the same, in path order", share(*counts["by path"])
    yield "refs: first ten, however few exist", share(*counts["first ten"])
    yield "refs: first ten marked likely", share(*counts["likely"])
    yield "refs: true uses marked likely", share(*counts["found"])


def _place(use):
    mention = use.mention
    return use.path, use.row, mention.start - mention.code.text.rfind("\n", 0, mention.start)
