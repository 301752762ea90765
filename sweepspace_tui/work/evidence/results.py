"""The result of running a suite, and what two results show side by side. No I/O."""

import re

from pydantic import BaseModel

from sweepspace_tui.work.evidence.reports import Outcome


class SuiteResult(BaseModel):
    command: str = ""
    tests: dict[str, Outcome] = {}
    """A command that names no tests stands here itself, as one test."""
    by_exit_code: bool = False
    """Whether a runner was unknown, or its report too large."""
    too_large: bool = False
    flaky: list[str] = []
    log: str = ""
    stopped: str = ""
    """Why the suite did not start, or did not end."""
    timed_out: bool = False

    @property
    def started(self) -> bool:
        """False if there was no command, or it was refused."""
        return bool(self.command or self.log)

    @property
    def passed(self) -> list[str]:
        return [name for name, it in self.tests.items() if it is Outcome.PASSED]

    @property
    def failures(self) -> list[str]:
        return [name for name, it in self.tests.items() if it >= Outcome.FAILED]

    @property
    def broken(self) -> list[str]:
        return [name for name, it in self.tests.items() if it is Outcome.BROKEN]

    @property
    def problem(self) -> str:
        """Why it shows nothing about the code. Empty if some test passed."""
        if self.stopped or self.passed:
            return self.stopped
        if self.broken:
            return f"`{self.broken[0]}` fails, and names no test."
        return f"`{self.command}` {'passed' if self.tests else 'found'} no test."

    def new_failures(self, base: "SuiteResult") -> list[str]:
        """What fails here, and not on the base."""
        if base.stopped:
            # Nothing is known of the base, so only a test that is seen to fail counts.
            return [name for name in self.failures if name not in self.broken]
        known = set(base.failures)
        return [name for name in self.failures if name not in known]

    def after_rerun(self, again: "SuiteResult") -> "SuiteResult":
        """What failed once and passed once counts as passed, and as flaky."""
        if again.stopped:
            return self
        tests: dict[str, Outcome]
        tests = {name: it for name, it in self.tests.items() if it is not Outcome.BROKEN}
        flaky = [name for name in self.broken if again.tests.get(name, 0) < Outcome.FAILED]
        for name, outcome in again.tests.items():
            first = self.tests.get(name, outcome)
            if min(first, outcome) is Outcome.PASSED and max(first, outcome) >= Outcome.FAILED:
                flaky.append(name)
                first = Outcome.PASSED
            tests[name] = first
        return self.model_copy(update={"tests": tests, "flaky": list(dict.fromkeys(flaky))})

    def lost_since(self, base: "SuiteResult") -> tuple[list[str], list[str]]:
        """The base's tests that are gone, and those that are now skipped. A move loses none."""
        here = set(map(_stem, self.tests))
        new = {_leaf(name) for name in here - set(map(_stem, base.tests))}
        gone = [
            name
            for name, outcome in base.tests.items()
            if outcome < Outcome.FAILED or _is_a_test(name)
            if _stem(name) not in here and own_name(name) not in new
        ]
        return gone, [name for name in base.passed if self.tests.get(name) is Outcome.SKIPPED]


def own_name(test: str) -> str:
    """A test's name as its source has it."""
    return _leaf(_stem(test))


def _is_a_test(name: str) -> bool:
    """False for a command, a file or a package that failed as a whole."""
    return bool(re.search(r"::|#|\w \((?!unittest\.loader)", name))


def _stem(name: str) -> str:
    """Without parameters and numbers, which may differ from one run to the next."""
    return re.sub(r"(?s)\[.*|(?<=\w)\(.*|\b(0x[0-9a-f]+|\d+)\b", "", name)


def _leaf(name: str) -> str:
    return re.split("::|#| > ", name.partition(" (")[0])[-1]
