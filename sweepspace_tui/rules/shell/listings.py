"""Which secret files are among the names that a command prints.

Nothing looks at the disk until another command on the line reads the files of those names.
"""

import posixpath
import re
from fnmatch import fnmatch
from functools import cache
from pathlib import PurePosixPath

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.core.secrets import has_secret_name
from sweepspace_tui.rules.concerns import UNKNOWN, Span, Word
from sweepspace_tui.rules.shell.arguments import ParsedCommand
from sweepspace_tui.rules.shell.find_expression import finds
from sweepspace_tui.rules.shell.reach import below, is_ignored, is_picked, reached, words_of
from sweepspace_tui.rules.shell.roles import Uses
from sweepspace_tui.rules.shell.searches import may_match, searched
from sweepspace_tui.rules.shell.state import Listing, Secret, ShellState

_INVERTS = frozenset({"-v", "--invert-match"})
_WHERE = regex(
    r"(\?|where(-object)?) *(\{ *\$_\.)?(?P<of>name|extension) +-(eq|like|in) +"
    r"""(?P<values>['"][\w.*'", -]+)\}?""",
    re.IGNORECASE,
)


def of_find(root: Word, expression: list[str], state: ShellState) -> Listing:
    cwds = state.cwds

    def listing(opens_folders: bool) -> list[Secret]:
        found = [
            Secret(state.places.locate(text, cwds[0]), "", text)
            for text in state.expand(root)
            if has_secret_name(text)
        ]
        found += (secret for cwd in cwds for secret in reached(root, "all", "posix", cwd, state))
        return [
            each
            for each in found
            if finds(expression, each.spelt, len(PurePosixPath(each.name).parts), opens_folders)
        ]

    return listing


def of_folders(call: ParsedCommand, reach: str, uses: Uses, state: ShellState) -> Listing:
    """The secret files that a listing prints. `reach` is the table's `lists`."""
    cwds = state.cwds

    def in_folder(text: str, cwd: str, opens_folders: bool) -> list[Secret]:
        text = text.replace("\\", "/")
        last = posixpath.basename(text)
        if re.search(r"[*?]", last):
            found = reached(Word(text, (0, 0)), "all", "dos", cwd, state)
        else:
            found = below(text, cwd, state)
        if not (opens_folders or reach in ("visible", "unignored", "all")):
            found = [each for each in found if "/" not in each.name]
        if reach.endswith("visible"):
            found = [each for each in found if each.name[0] != "."]
            found = [each for each in found if opens_folders or "/." not in each.name]
        elif reach == "unignored":
            found = [each for each in found if not is_ignored(each.path, state)]
        return [each for each in found if is_picked(each, uses, cwd, state)]

    def listing(opens_folders: bool) -> list[Secret]:
        folders = [word.text for word in words_of(uses, "list")] or ["."]
        endings = tuple(word.text for word in words_of(uses, "ending")) or ("",)
        return [
            secret
            for cwd in cwds
            for text in folders
            for secret in in_folder(text, cwd, opens_folders)
            if opens_folders
            or (secret.name.endswith(endings) and may_match(call, uses, secret.spelt))
        ]

    return listing


def of_search(call: ParsedCommand, reach: str, uses: Uses, state: ShellState) -> Listing:
    cwds = state.cwds
    return lambda opens_folders: searched(call, reach, uses, cwds, state)


def passed_on(
    call: ParsedCommand, uses: Uses, stdin: str, span: Span, state: ShellState
) -> Listing | None:
    """The secret files that a filter prints, of the names piped into it."""
    fed = [each for line in stdin.split("\n") if (each := state.listings.get(line))]
    if not fed:
        return None
    where = _WHERE.fullmatch(state.script, *span)

    # Each line of a long pipe stands for all of those before it.
    @cache
    def listing(opens_folders: bool) -> list[Secret]:
        found = dict.fromkeys(secret for each in fed for secret in each(opens_folders))
        return [
            secret
            for secret in found
            if opens_folders or (_holds(where, secret) if where else _is_kept(call, uses, secret))
        ]

    return listing


def _holds(where: re.Match[str], secret: Secret) -> bool:
    name = posixpath.basename(secret.path).lower()
    value = name if where["of"].lower() == "name" else f".{name.rpartition('.')[2]}"
    return any(fnmatch(value, each) for each in re.findall(r"[\w.*-]+", where["values"].lower()))


def _is_kept(call: ParsedCommand, uses: Uses, secret: Secret) -> bool:
    if _INVERTS.isdisjoint(call.flags):
        return may_match(call, uses, secret.spelt)
    patterns = "|".join(word.text for word in words_of(uses, "pattern")).replace("\\", "")
    # A plain word surely drops a name that holds it. Of other patterns, nothing is assumed.
    return UNKNOWN in patterns or not any(
        fnmatch(f"^{secret.spelt}$", f"*{each}*")
        for each in patterns.split("|")
        if re.fullmatch(r"\^?[\w./-]+\$?", each)
    )
