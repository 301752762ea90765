"""The results of checks, and their wording for the user and the model."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sweepspace_tui.checks.commands import CheckStep
from sweepspace_tui.core.text import count, one_line, visible
from sweepspace_tui.git.listing import listing

TIMED_OUT = 124
NOT_FOUND = 127
MODEL_CHARACTERS = 6000
LOG_CHARACTERS = 20_000
NOTE_CHARACTERS = 300

_FINDING = re.compile(
    r"[\w)]:\d+|\(\d+,\d+\)|^\s*\d+:\d+\s|\b[A-Z]{1,4}\d{3,4}\b"
    r"|^\s*(FAIL|ERROR|--- FAIL|not ok|[✕●]|error\b|warning\b)|^[a-z][\w-]+: \S"
)
# Source that a tool quotes round a finding, and its advice, change with edits nearby.
_QUOTED = re.compile(r"^\s*(\d*\s*[|│]|\d+ +[-+] |help:|note:|info:|[>E] {3})")
_WORD = re.compile(r"\b[^\W\d]\w*")


@dataclass(frozen=True)
class CheckResult:
    step: CheckStep
    code: int
    output: str
    seconds: float
    in_base: bool = False
    """It fails on the base too, and with nothing less."""

    @property
    def could_not_run(self) -> bool:
        """Whether the check's program is missing for a reason other than the change."""
        return self.code == NOT_FOUND and self.in_base

    @property
    def blocks(self) -> bool:
        return bool(self.code) and not self.in_base and not self.could_not_run

    @property
    def verdict(self) -> str:
        if self.could_not_run:
            return "could not run"
        if not self.code:
            return "passed"
        failed = "timed out" if self.code == TIMED_OUT else f"failed (exit {self.code})"
        return f"{failed}, as on the base" if self.in_base else failed

    def told(self, characters: int) -> str:
        head = f"`{one_line(self.step.shown)}` {self.verdict}"
        body = trimmed(self.output, characters) if self.code else ""
        return f"{head}:\n{body}" if body else f"{head}."


@dataclass(frozen=True)
class Rewrite:
    """A formatter's change to one file."""

    path: str
    before: bytes
    after: bytes

    @property
    def diff(self) -> str:
        old, new = (t.decode(errors="replace").splitlines() for t in (self.before, self.after))
        lines = difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", n=2, lineterm="")
        return visible("\n".join(lines) or f"{self.path}: only its line endings changed")

    @property
    def lost_words(self) -> tuple[str, ...]:
        """The words that it removes or renames. Empty if it only lays out, sorts or adds."""
        old, new = (
            Counter(_WORD.findall(text.decode(errors="replace").casefold()))
            for text in (self.before, self.after)
        )
        return tuple(old - new)


@dataclass(frozen=True)
class Report:
    results: Sequence[CheckResult] = ()
    rewrites: Sequence[Rewrite] = ()
    unchecked: str = ""
    """Why the project's commands did not run."""
    where: str = ""
    """Completes "Checked in ..."."""
    notes: Sequence[str] = ()
    loosened: Sequence[str] = ()
    """Files in which the change alters how the checks are set up."""
    deferred: Sequence[Rewrite] = ()
    """Not applied, because they may remove what the next edit needs."""

    @property
    def passed(self) -> bool:
        return not any(result.blocks for result in self.results)

    @property
    def summary(self) -> str:
        if failed := sum(result.blocks for result in self.results):
            return f"{failed} of {count(len(self.results), 'check')} failed."
        if self.unchecked:
            return f"Edits are unchecked: {self.unchecked.splitlines()[0]}"
        if not self.results:
            return "No check applies to the changed files."
        numbers = {
            "passed": sum(not result.code for result in self.results),
            "failed as on the base": sum(r.in_base and not r.could_not_run for r in self.results),
            "could not run": sum(result.could_not_run for result in self.results),
        }
        return ", ".join(f"{count(n, 'check')} {what}" for what, n in numbers.items() if n) + "."

    @property
    def log(self) -> str:
        """The full results, for the user and the reviewer."""
        share = LOG_CHARACTERS // max(1, sum(bool(result.code) for result in self.results))
        lines = [self.summary, *self.unchecked.splitlines()[1:], *self.notes]
        lines += [f"Checked in {self.where}."] if self.where else []
        worst_first = sorted(self.results, key=lambda result: (not result.blocks, not result.code))
        lines += [result.told(max(share, 500)) for result in worst_first]
        return trimmed("\n".join(lines), 2 * LOG_CHARACTERS)

    @property
    def for_user(self) -> str:
        """A few lines that sum up `for_model`."""
        lines = list(self.notes)
        if self.rewrites:
            lines.append(f"Formatted {listing([each.path for each in self.rewrites], 3)}.")
        if failed := [result for result in self.results if result.blocks]:
            lines.append(f"{self.summary} {failed[0].told(NOTE_CHARACTERS)}")
        return "\n".join(lines)

    @property
    def for_model(self) -> str:
        """The failures for the model to fix, only the first for each file. Empty if none."""
        first: dict[str, CheckResult] = {}
        for result in self.results:
            if result.blocks:
                first.setdefault(result.step.path or result.step.command, result)
        parts = list(self.notes)
        if self.rewrites:
            diff = trimmed("\n".join(each.diff for each in self.rewrites), MODEL_CHARACTERS)
            parts.append(
                "The project's formatters rewrote your edit, and the files on disk now hold the "
                "new text. Keep it. Read a file again before you next edit it.\n" + diff
            )
        if self.deferred:
            diff = trimmed("\n".join(each.diff for each in self.deferred), MODEL_CHARACTERS)
            parts.append(
                "The project's fixers would make this change. It was not applied, since your next "
                "edits may need what it removes. Make it if it still fits when you are done.\n"
                + diff
            )
        if first:
            share = max(MODEL_CHARACTERS // len(first), 500)
            told = "\n\n".join(result.told(share) for result in first.values())
            parts.append(
                "Your edit is saved, but the project's checks fail. Mend the cause in the code; "
                "do not silence a check. If you are midway through a change, finish it first.\n"
                + trimmed(told, 2 * MODEL_CHARACTERS)
            )
        return "\n\n".join(parts)


def trimmed(text: str, characters: int) -> str:
    """Cuts out the middle, since the start has the first error and the end the summary."""
    text = text.strip("\n").rstrip()
    if len(text) <= characters:
        return text
    head, tail = text[: characters * 2 // 3], text[-(characters // 3) :]
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out]\n{tail}"


def adds_nothing(result: CheckResult, on_base: CheckResult) -> bool:
    """Whether every finding of a failure is in the base's too, wherever its line has moved."""
    if result.code != on_base.code:
        return False
    if result.code == NOT_FOUND:
        return True
    ours, theirs = _lines(result.output), _lines(on_base.output)
    findings = Counter({line: n for line, n in ours.items() if _FINDING.search(line)})
    return not (findings or ours) - theirs


def _lines(output: str) -> Counter[str]:
    lines = (line for line in output.splitlines() if line.strip() and not _QUOTED.match(line))
    # Numbers move with the lines. Those in a word, such as F401, say what the finding is.
    return Counter(" ".join(re.sub(r"\b\d[\d.]*(m?s)?\b", "0", line).split()) for line in lines)
