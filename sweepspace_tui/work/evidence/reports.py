"""Reads what a test runner reports. No I/O."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from xml.etree import ElementTree

from sweepspace_tui.work.evidence.table import Runner

MAX_BYTES = 32 * 1024 * 1024
"""Of one report, and of what a command prints."""
IN_OUTPUT = ("go", "lines")
"""The formats that have no file."""


class Outcome(IntEnum):
    """Where two tests share a name, the greater counts."""

    PASSED = 0
    SKIPPED = 1
    FAILED = 2
    BROKEN = 3
    """Of a whole command: it failed, and named no test that did."""


Case = tuple[str, Outcome, str]
"""A test's name and outcome, and what it said if it failed."""

_WORDS = {
    **dict.fromkeys(("pass", "passed"), Outcome.PASSED),
    **dict.fromkeys(("fail", "failed", "error", "timeout", "aborted"), Outcome.FAILED),
}


def read(runner: Runner, reports: Iterable[bytes], output: str) -> tuple[list[Case], str]:
    """Returns the tests, and the output in a form for people. A broken report is passed over."""
    if runner.format == "go":
        return _go(output)
    if runner.format == "lines":
        return list(_lines(runner, output)), output
    cases: list[Case] = []
    for report in reports:
        with suppress(ElementTree.ParseError, ValueError, LookupError, TypeError, RecursionError):
            cases += list(_READERS[runner.format](report))
    return cases, output


def _outcome(word: object) -> Outcome:
    return _WORDS.get(str(word).lower(), Outcome.SKIPPED)


def _junit(report: bytes) -> Iterator[Case]:
    for suite in ElementTree.fromstring(report).iter():
        for case in suite.iterfind("testcase"):
            # Node gives every test the class `test`.
            group = suite.get("name") if case.get("classname") == "test" else case.get("classname")
            name = "::".join(filter(None, (group, case.get("name"))))
            if faults := [it for it in case if it.tag in ("failure", "error")]:
                yield name, Outcome.FAILED, faults[0].text or faults[0].get("message", "")
            else:
                yield name, Outcome.PASSED if case.find("skipped") is None else Outcome.SKIPPED, ""


def _trx(report: bytes) -> Iterator[Case]:
    for case in ElementTree.fromstring(report).iterfind(".//{*}UnitTestResult"):
        said = "\n".join(it.text or "" for it in case.iterfind(".//{*}ErrorInfo/*"))
        yield case.get("testName", ""), _outcome(case.get("outcome")), said


def _jest(report: bytes) -> Iterator[Case]:
    for file in json.loads(report)["testResults"]:
        if file["status"] == "failed" and not file["assertionResults"]:
            yield file["name"], Outcome.FAILED, file["message"]
        for case in file["assertionResults"]:
            said = "\n".join(case["failureMessages"])
            yield f"{file['name']}::{case['fullName']}", _outcome(case["status"]), said


def _rspec(report: bytes) -> Iterator[Case]:
    for case in json.loads(report)["examples"]:
        said = case["exception"]["message"] if "exception" in case else ""
        yield case["full_description"], _outcome(case["status"]), said


def _go(output: str) -> tuple[list[Case], str]:
    outcomes: dict[tuple[str, str], Outcome] = {}
    said: dict[tuple[str, str], list[str]] = {}
    others = []
    for line in output.splitlines():
        try:
            event = json.loads(line)
            key, action = (event.get("Package", ""), event.get("Test", "")), event["Action"]
        except (ValueError, LookupError, AttributeError, RecursionError):
            others.append(f"{line}\n")
            continue
        if "Output" in event:
            (said.setdefault(key, []) if key[1] else others).append(str(event["Output"]))
        elif action in ("run", "pass", "fail", "skip"):
            # A test that starts and never ends has crashed.
            outcomes[key] = Outcome.FAILED if action == "run" else _outcome(action)
    explained = {key[0] for key, it in outcomes.items() if key[1] and it is Outcome.FAILED}
    return [
        ("::".join(filter(None, key)), outcome, "".join(said.get(key, ())))
        for key, outcome in outcomes.items()
        if key[1] or (outcome is Outcome.FAILED and key[0] not in explained)
    ], "".join(others)


def _lines(runner: Runner, output: str) -> Iterator[Case]:
    output = output.replace("\r\n", "\n")
    heads = list(re.finditer(runner.section, output, re.MULTILINE)) if runner.section else []
    starts = [0, *(it.start() for it in heads), len(output)]
    patterns = {
        Outcome.PASSED: runner.passed,
        Outcome.SKIPPED: runner.skipped,
        Outcome.FAILED: runner.failed,
    }
    for at, section in enumerate(["", *(it["name"] for it in heads)]):
        for outcome, pattern in patterns.items():
            for found in re.finditer(pattern, output[starts[at] : starts[at + 1]], re.MULTILINE):
                name = next(filter(None, found.groupdict().values()))
                yield "::".join(filter(None, (section, name))), outcome, ""


_READERS: dict[str, Callable[[bytes], Iterator[Case]]] = {
    "junit": _junit,
    "trx": _trx,
    "jest": _jest,
    "rspec": _rspec,
}
