"""Finds a search of many files that would print lines of a secret one.

A confined shell sees secret files as blank. Elsewhere, to ask about every `grep -r` would teach
people to say yes, so it asks only if a secret file in its way could match its pattern.
"""

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Concern, Span, Word, quoted
from sweepspace_tui.rules.shell.arguments import ParsedCommand
from sweepspace_tui.rules.shell.reach import is_picked, reached, words_of
from sweepspace_tui.rules.shell.roles import Uses
from sweepspace_tui.rules.shell.state import Secret, ShellState

_PRINT_ANY_LINE = frozenset(
    {
        "-v",
        "--invert-match",
        "--passthru",
        "-notmatch",
        "/v",
        "-f",
        "--file",
        "-L",
        "--files-without-match",
    }
)
_OPTIONAL_GROUP = regex(r"\)\\?[?*{]|\(\?")
_NOT_LITERAL = regex(r"\\[xupP]\w*|\\[^|?{]|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|.\\?(?:[?*]|\{[^}]*)")
_LITERAL = regex(r"[a-z0-9_]+")


def judge_search(
    call: ParsedCommand, reach: str, uses: Uses, span: Span, state: ShellState
) -> None:
    """Flags a search that may print a secret. `reach` is the table's `searches`."""
    for secret in searched(call, reach, uses, state.cwds, state):
        reason = (
            f"The search would print lines of {quoted(secret.name or secret.spelt)}, which may "
            "hold keys or passwords. One that leaves that file out runs without asking."
        )
        state.flag(Concern.SECRET, reason, span).path = secret.path


def searched(
    call: ParsedCommand, reach: str, uses: Uses, cwds: tuple[str, ...], state: ShellState
) -> list[Secret]:
    """The secret files that the search may match."""
    targets = words_of(uses, "read")
    if not targets and reach != "named" and not call.fed:
        targets = [Word(".", (0, 0))]
    return [
        secret
        for cwd in cwds
        for target in targets
        for secret in reached(target, reach, call.entry.style, cwd, state)
        if is_picked(secret, uses, cwd, state)
        and may_match(call, uses, state.places.disk.text(secret.path))
    ]


def may_match(call: ParsedCommand, uses: Uses, content: str | None) -> bool:
    patterns = [word.text for word in words_of(uses, "pattern")]
    if not content or not patterns or not _PRINT_ANY_LINE.isdisjoint(call.flags):
        return content != ""
    pattern = "|".join(patterns)
    if call.entry.style == "dos":
        pattern = pattern.replace(" ", "|")
    return holds_words_of(pattern, content)


def holds_words_of(pattern: str, text: str) -> bool:
    """Whether `text` has the pattern's literal words. The pattern itself might never finish."""
    if UNKNOWN in pattern or _OPTIONAL_GROUP.search(pattern):
        return True
    choices, text = _NOT_LITERAL.sub(" ", pattern.replace("\n", "|")).lower(), text.lower()
    return any(all(word in text for word in _LITERAL.findall(it)) for it in choices.split("|"))
