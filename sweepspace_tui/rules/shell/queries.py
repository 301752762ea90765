"""Finds the statements that wipe data in what a database client is given. See `queries.yaml`."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Concern, Reach, Span, Word, quoted
from sweepspace_tui.rules.shell.roles import Uses
from sweepspace_tui.rules.shell.state import ShellState
from sweepspace_tui.store.package_data import package_yaml

_OTHER_DATABASE = regex(r"attach|\.open|\bmd:", re.IGNORECASE)
_MAX_FILES = 20
_FLAGS = re.IGNORECASE | re.MULTILINE
_NOTHING = "(?!)"


@dataclass(frozen=True)
class QueryLanguage:
    ignore: re.Pattern[str]
    include: re.Pattern[str]
    wipes: dict[re.Pattern[str], str]


@cache
def languages() -> dict[str, QueryLanguage]:
    table = package_yaml(Path(__file__).with_name("queries.yaml"))
    return {
        name: QueryLanguage(
            re.compile(row.get("ignore", _NOTHING), _FLAGS),
            re.compile(row.get("include", _NOTHING), _FLAGS),
            {re.compile(pattern, _FLAGS): loss for pattern, loss in row["wipes"].items()},
        )
        for name, row in table.items()
    }


def judge_queries(name: str, uses: Uses, stdin: str | None, span: Span, state: ShellState) -> None:
    """Looks at the `query` and `query-file` arguments, or else at the input."""
    language, before = languages()[name], len(state.effects.findings)
    texts = [word.text for role, word in uses if role == "query"]
    paths = [word.text for role, word in uses if role == "query-file" and word.text != "-"]
    if stdin and not (texts or paths):
        # `psql < a.sql` or `cat a.sql | psql`
        read = [path for path, _ in state.effects.paths if path.endswith((".sql", ".js", ".txt"))]
        texts, paths = ([], read) if stdin.startswith(UNKNOWN) and read else ([stdin], [])
    for text in texts:
        paths += _judge_text(language, text, "It", span, state)
    for path in paths:  # Grows with the files that each one includes.
        if len(paths) > _MAX_FILES:
            state.cannot_read(
                f"it gives a database more than {_MAX_FILES} files", span, Reach.ANYWHERE
            )
            return
        for real in state.touch(Word(path, span, "*" in path), "read"):
            content = state.files.get(real) or state.places.disk.text(real)
            subject = quoted(real.rpartition("/")[2])
            paths += _judge_text(
                language, UNKNOWN if content is None else content, subject, span, state
            )
    files = [word.text for role, word in uses if role == "database" and ":" not in word.text[2:]]
    if files and not _OTHER_DATABASE.search(state.script):
        # A database in a file can be put back like any other file.
        for finding in state.effects.findings[before:]:
            if finding.concern is Concern.WIPE:
                finding.reach = state.reach_of(files)


def _judge_text(
    language: QueryLanguage, text: str, subject: str, span: Span, state: ShellState
) -> list[str]:
    """Returns the files that it includes."""
    if text.lstrip().startswith(UNKNOWN):
        state.cannot_read(
            "it gives a database statements that cannot be seen beforehand", span, Reach.ANYWHERE
        )
    code = language.ignore.sub(" ", text.removeprefix("\ufeff"))
    for pattern, loss in language.wipes.items():
        if pattern.search(code):
            state.flag(Concern.WIPE, f"{subject} would {loss}. Undo cannot bring it back.", span)
            break
    return language.include.findall(code)
