"""Turns the results of suites into evidence. No I/O."""

import posixpath

from sweepspace_tui.core.text import count
from sweepspace_tui.git.listing import listing
from sweepspace_tui.work.evidence.model import Evidence, Status
from sweepspace_tui.work.evidence.reports import MAX_BYTES, Outcome
from sweepspace_tui.work.evidence.results import SuiteResult


def compare(base: SuiteResult, result: SuiteResult, commit: str) -> Evidence:
    """Failing, untested, or tested: whether `result` is worse than `base`."""
    failed = [] if result.stopped else result.new_failures(base)
    evidence = Evidence(
        command=result.command,
        commit=commit,
        failed=tuple(failed),
        failed_on_base=tuple(sorted(set(result.failures).intersection(base.failures))),
        flaky=tuple(result.flaky),
        log=result.log.strip(),
    )
    caveat = _caveat(result)
    if failed:
        reason = f"The change fails {count(len(failed), 'test')}."
        if broken := [name for name in failed if name in result.broken]:
            reason = f"`{broken[0]}` fails with the change."
        return evidence.replace(status=Status.FAILING, reason=reason + caveat)
    if result.stopped and result.started and not base.problem:
        return evidence.replace(status=Status.FAILING, reason=result.stopped)
    if result.problem or result.broken:
        reason = result.problem or f"`{result.broken[0]}` fails, and names no test."
        reason += " The base fails too." * bool(evidence.failed_on_base)
        return evidence.replace(reason=reason + caveat)
    return evidence.replace(status=Status.TESTED, reason=f"{_passes(result)}.{caveat}", log="")


def unproven(evidence: Evidence, why: str = "", *, wants_test: bool = False) -> Evidence:
    passes, _, caveat = evidence.reason.partition(".")
    reason = f"{passes}, but {why or 'no test tells the change from the base'}.{caveat}"
    return evidence.replace(reason=reason, wants_test=wants_test)


def proof(
    evidence: Evidence,
    base: SuiteResult,
    result: SuiteResult,
    without: SuiteResult,
    files: list[str],
) -> Evidence:
    """`without` is the result of the change's tests on the base, and `files` hold those tests."""
    if without.stopped:
        return unproven(evidence, "the tests could not be run without the change")
    steady = set(result.passed).difference(result.flaky, base.flaky)
    proving = [name for name in without.failures if name in steady]
    how = f"{count(len(proving), 'test')} {'fails' if len(proving) == 1 else 'fail'}"
    if any(without.tests[name] is Outcome.BROKEN for name in proving):
        # An exit code does not say why, so the same command must pass on the base.
        proving = [name for name in proving if name in base.passed]
        how = "its new or changed tests fail"
    if not proving and _do_not_load(base, result, without, steady):
        proving = [path for path in files if posixpath.basename(path) in without.log]
        how = "its new or changed tests do not import or compile"
    if not proving:
        return unproven(evidence, wants_test=True)
    reason = f"{_passes(result)}, and {how} without the change.{_caveat(result)}"
    return evidence.replace(status=Status.PROVEN, reason=reason, proving=tuple(proving))


def lost_flags(gone: list[str], skipped: list[str]) -> list[str]:
    lists = {"Tests deleted": gone, "Tests skipped": skipped}
    return [f"{what}: {listing(names, 5)}" for what, names in lists.items() if names]


def _do_not_load(
    base: SuiteResult, result: SuiteResult, without: SuiteResult, steady: set[str]
) -> bool:
    """Whether tests that pass with the change are kept from running by a new error without it."""
    missing = steady - without.tests.keys()
    new = result.tests.keys() - base.tests.keys()
    errors = set(without.failures).difference(base.failures, result.tests)
    return bool(errors and (missing & new if new else missing))


def _caveat(result: SuiteResult) -> str:
    why = f"reports more than {MAX_BYTES >> 20} MB" if result.too_large else "is unknown"
    return f" The runner {why}, so only its exit code was read." * result.by_exit_code


def _passes(result: SuiteResult) -> str:
    if result.by_exit_code:
        return "The suite passes"
    number = len(result.passed)
    return f"{count(number, 'test')} {'passes' if number == 1 else 'pass'}"
