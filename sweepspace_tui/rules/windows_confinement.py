"""Finds what the confinement on Windows cannot run. Each asks to run with less of it."""

from sweepspace_tui.core.actions import Allowance
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import Concern, Effects, Finding, Span
from sweepspace_tui.rules.written import program_name

_NEEDS_GIT_BASH = regex(r"bash|sh|dash|git-bash|wsl|.*\.sh")
_DECLARED = regex(r"(?im)^[ \t]*#[ \t]*needs:[ \t]*(loopback|no confinement)[ \t]*\r?$")
"""A comment by which a model asks, for a server or for a program that starts Git's bash itself."""
_OUTSIDE = "run a command outside the confinement"


def find_unconfinable(text: str, effects: Effects) -> None:
    for words, span in effects.commands:
        if words and _NEEDS_GIT_BASH.fullmatch(name := program_name(words[0].text)):
            finding = _finding(_OUTSIDE, f"`{name}` does not start inside it.", "machine", span)
            finding.words = words
            effects.findings.append(finding)
    for found in _DECLARED.finditer(text):
        if found[1].lower() == "loopback":
            cause = "On Windows it can then reach every service on this PC, such as a database."
            finding = _finding("run a server", cause, "loopback", found.span())
            finding.allowance = Allowance("loopback", "run servers, and reach this PC's services")
        else:
            cause = "It could then read, change and send whatever you can."
            finding = _finding(_OUTSIDE, cause, "machine", found.span())
        effects.findings.append(finding)


def _finding(wish: str, cause: str, opens: str, span: Span) -> Finding:
    reason = f"It would {wish}. {cause}"
    return Finding(Concern.UNCONFINED, reason, span, opens=opens, wish=wish, cause=cause)
