"""Finds a command that would pack, copy, print or rewrite a secret file along with the rest."""

import posixpath
from collections import Counter

from sweepspace_tui.core.secrets import has_secret_name
from sweepspace_tui.rules.concerns import UNKNOWN, Concern, Span, Word, quoted
from sweepspace_tui.rules.shell.arguments import ParsedCommand
from sweepspace_tui.rules.shell.reach import is_picked, reached, words_of
from sweepspace_tui.rules.shell.roles import Uses, is_remote
from sweepspace_tui.rules.shell.state import Secret, ShellState


def judge_bulk_read(
    call: ParsedCommand, reach: str, uses: Uses, span: Span, state: ShellState
) -> None:
    """Flags the secret files that it would include. `reach` is the table's `takes`."""
    targets = words_of(uses, "read", "copy", "move")
    if reach == "here":
        targets = [Word(".", span)]
    elif reach and call.fed and not targets:
        targets = [Word(line, span) for line in (state.input or "").split("\n") if line]
    for file in words_of(uses, "name-list"):
        written = state.files.get(state.places.locate(file.text, state.cwds[0]), "")
        targets += [Word(line, span) for line in written.split("\n") if line]
    found = [
        (target, cwd, secret)
        for target in targets
        if state.listings.get(target.text) or (reach and UNKNOWN not in target.text)
        for cwd in _bases(target, uses, state)
        for secret in reached(target, reach or "named", call.entry.style, cwd, state)
        if is_picked(secret, uses, cwd, state)
    ]
    names = Counter(secret.name for _, _, secret in found) if reach == "pairs" else None
    for target, cwd, secret in found:
        into = words_of(uses, "into", "onto")
        # `copy folder file` joins the files into one.
        if words_of(uses, "onto") and not state.is_folder(state.places.locate(into[-1].text, cwd)):
            into = []
        if (names and names[secret.name] < 2) or (
            into and _stays_secret(secret, target, into[-1], cwd, state)
        ):
            continue
        flag_included(secret, "copy" if into else "read", span, state)
    for target in words_of(uses, "write"):
        if listing := state.listings.get(target.text):
            for secret in listing(False):
                flag_included(secret, "change", span, state)


def flag_included(secret: Secret, verb: str, span: Span, state: ShellState) -> None:
    wish = f"{verb} {quoted(posixpath.normpath(secret.spelt))}"
    reason = (
        f"It would {wish}, which may hold keys or passwords, along with the rest. That file can "
        "be left out."
    )
    finding = state.flag(Concern.SECRET, reason, span)
    finding.path, finding.wish = secret.path, f"{wish} along with other files"
    finding.cause = "It may hold keys or passwords."


def _bases(target: Word, uses: Uses, state: ShellState) -> tuple[str, ...]:
    """The folders that `target` is relative to, after each `-C` of tar."""
    cwds = state.cwds
    for base in words_of(uses, "base"):
        if base.span[0] <= target.span[0]:
            cwds = tuple(state.places.locate(base.text, cwd) for cwd in cwds)
    return cwds


def _stays_secret(secret: Secret, source: Word, into: Word, cwd: str, state: ShellState) -> bool:
    """Whether the copy is in the project and still has a secret file's name."""
    places = state.places
    if UNKNOWN in into.text or is_remote(into.text):
        return False
    folder = places.locate(into.text.replace("\\", "/"), cwd)
    name = secret.name
    if source.text in state.listings:
        name = posixpath.basename(name) if state.is_folder(folder) else ""
    elif state.is_folder(folder) and not source.glob:
        name = posixpath.join(posixpath.basename(source.text.replace("\\", "/")), name)
    copy = posixpath.normpath(posixpath.join(folder, name))
    state.copied += (copy,)
    return has_secret_name(places.within(copy, places.folder) or "")
