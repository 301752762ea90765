"""Judges the files that the shell opens for a redirect."""

from sweepspace_tui.rules.concerns import Access, Concern, Word
from sweepspace_tui.rules.shell.bulk_reads import flag_included
from sweepspace_tui.rules.shell.roles import stays_on_this_machine
from sweepspace_tui.rules.shell.state import DATA, MAX_VALUE, ShellState

_SOCKETS = ("/dev/tcp/", "/dev/udp/")


def read_from(word: Word, state: ShellState) -> str:
    paths = _open(word, "read", state)
    if listing := state.listings.get(word.text):
        for secret in listing(False):
            flag_included(secret, "read", word.span, state)
    return state.files.get(paths[0], DATA) if paths else DATA


def write_to(word: Word, printed: str, appends: bool, state: ShellState) -> None:
    if word.text == "/dev/null":
        return
    for path in _open(word, "write", state):
        text = f"{state.files.get(path, '')}\n{printed}" if appends or not printed else printed
        state.files[path] = text if len(text) <= MAX_VALUE else DATA


def _open(word: Word, access: Access, state: ShellState) -> list[str]:
    # A rule that allows a program does not allow whatever its output is sent to.
    state.words = ()
    if word.text.startswith(_SOCKETS):
        if not stays_on_this_machine([("url", Word(word.text.split("/")[3], word.span))]):
            state.flag(Concern.UPLOAD, "It would open a connection to another machine.", word.span)
        return []
    return state.touch(word, access)
