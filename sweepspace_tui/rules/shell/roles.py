"""Judges an argument by its role in the command table: a file, an address or a script."""

import re
from collections.abc import Callable

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules import web
from sweepspace_tui.rules.concerns import UNKNOWN, Access, Concern, Reach, Span, Word, quoted
from sweepspace_tui.rules.shell.state import DATA, ShellState

Uses = list[tuple[str, Word]]
"""Each argument of one command, with its role."""
Role = Callable[[Word, ShellState, Uses], object]

_ADDRESS = regex(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_REMOTE_PATH = regex(r"(?:[\w.-]+@)?([\w.-]{2,}):(?!\\)")
_LOOPBACK = regex(r"localhost|127\.\d+\.\d+\.\d+|::1|0\.0\.0\.0|[\w.-]+\.localhost")
_SENT_FILE = regex(r"(?:^[\w.-]*=?@|=<)\"?([^;\"]+)")
_NAMED_FILE = regex(r"(^|/)\w[\w.-]*$")
_EVERYTHING = regex(r"(^|[/\\])[.*]+$")
_LEFTOVERS = regex(
    r"(\.(py[co]|py\[\w+\]|o|obj|class|gc(da|no)|tsbuildinfo|orig|rej|bak|log|te?mp|sw[op]"
    r"|DS_Store|coverage(\.?\*)?)|~|Thumbs\.db)$",
    re.IGNORECASE,
)
_MOUNT_SOURCE = regex(r"(?:^|,)(?:source|src)=([^,]+)|^((?:[A-Za-z]:)?[^:=/.~\\]*+[/.~\\][^:]*+):")


def stays_on_this_machine(uses: Uses) -> bool:
    """Whether every address in the command is a loopback one."""
    hosts = [web.host_of(word.text) for role, word in uses if role in ("url", "proxy")]
    return bool(hosts) and all(map(_LOOPBACK.fullmatch, hosts))


def is_remote(text: str) -> bool:
    return bool(_REMOTE_PATH.match(text))


def _any(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges an argument that may be a path, an address or neither."""
    text = word.text
    if ":" in text and _ADDRESS.match(text):
        _url(word, state, uses)
    elif "=" in text:
        state.touch(Word(text.rpartition("=")[2], word.span, word.glob), "use")
    elif text and "\n" not in text and len(text) < 1024:
        state.touch(word, "use")


def _url(word: Word, state: ShellState, uses: Uses) -> None:
    if word.text[:5].lower() == "file:":
        state.touch(word, "read")
        return
    before = len(state.effects.findings)
    web.visit(word.text, word.span, state.effects)
    for finding in state.effects.findings[before:]:
        finding.words = state.words
    if not word.text.startswith(DATA):
        _header(word, state, uses)


def _header(word: Word, state: ShellState, uses: Uses) -> None:
    if (DATA in word.text or word.text[:1] == "@") and not stays_on_this_machine(uses):
        reason = "It would put a file's content, or a command's output, into a web request."
        state.flag(Concern.UPLOAD, reason, word.span)
    _sent(word, state, uses)


def _sent(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges the file in curl's `@file` or `name=@file`."""
    if (found := _SENT_FILE.search(word.text)) and found[1] != "-":
        state.touch(Word(found[1], word.span), "read")


def _file(access: Access) -> Role:
    return lambda word, state, uses: word.text != "-" and state.touch(word, access)


def _download(word: Word, state: ShellState, uses: Uses) -> None:
    if word.text != "-":
        state.files.update(dict.fromkeys(state.touch(word, "write"), DATA))


def _fetched(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges an address, and the file of the same name that it is saved to."""
    _url(word, state, uses)
    name = word.text.partition("?")[0].rpartition("/")[2]
    if name and "://" in word.text:
        _download(Word(f"./{name}", word.span), state, uses)


def _make(word: Word, state: ShellState, uses: Uses) -> None:
    state.made += tuple(state.touch(word, "write"))


def _into(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges a copy's or a move's destination, and each file that would land in it."""
    if _goes_remote(word, state):
        return
    paths = state.touch(word, "list" if _adds_to_temp(word, state, uses) else "write")
    for role, source in uses:
        if role in ("read", "move", "copy", "link-target"):
            name = source.text.replace("\\", "/").rstrip("/").rpartition("/")[2]
            if name not in ("", ".", "..") and any(map(state.is_folder, paths)):
                state.touch(Word(f"{word.text}/{name}", word.span), "write")


def _adds_to_temp(into: Word, state: ShellState, uses: Uses) -> bool:
    """Whether it only adds named files to a temporary folder, as `cp a.py /tmp` does."""
    return (
        into.text.rstrip("/") == "/tmp"
        and state.words[0].text in ("cp", "mv")
        and all(_NAMED_FILE.search(word.text) for _, word in uses if word is not into)
    )


def _link_target(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges a symbolic link's target, which is relative to the link."""
    link = uses[-1][1].text
    is_folder = state.is_folder(state.places.locate(link, state.cwds[0]))
    folder = link if is_folder else link.rpartition("/")[0]
    if folder and uses[-1][1] is not word and not word.text.startswith(("/", "~", UNKNOWN)):
        word = Word(f"{folder}/{word.text}", word.span, word.glob)
    state.touch(word, "read")


def _copy(word: Word, state: ShellState, uses: Uses) -> None:
    if not _goes_remote(word, state):
        state.touch(word, "read")


def _goes_remote(word: Word, state: ShellState) -> bool:
    if found := _REMOTE_PATH.match(word.text):
        address = word.text if "://" in word.text else found[1]
        state.effects.addresses.append((address, word.span))
    return bool(found)


def _remove(word: Word, state: ShellState, uses: Uses) -> None:
    paths = state.touch(word, "write")
    state.effects.removals += paths
    if any(map(state.is_folder, paths)):
        _deletes_folder(word, paths, state)
    elif word.text.endswith(f"/{UNKNOWN}"):
        reason = "It would delete whatever a search finds, which may be a folder's whole content."
        state.flag(Concern.DELETE, reason, word.span, state.reach_of([word.text]))
    elif f"/{UNKNOWN}/" in word.text or (word.glob and "**" in word.text):
        pattern = word.text.rpartition("/")[2].replace(UNKNOWN, "*")
        flag_mass_deletion(pattern, word.span, state.reach_of([word.text]), state)


def flag_mass_deletion(pattern: str, span: Span, reach: Reach, state: ShellState) -> None:
    """Flags deleting the matching files in every subfolder, unless they are leftovers."""
    if not _LEFTOVERS.search(pattern):
        reason = f"It would delete every file named {quoted(pattern)}, in all subfolders."
        state.flag(Concern.DELETE, reason, span, reach)


def _erase(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges a recursive removal. A missing path counts as a folder, as it may become one."""
    paths = state.touch(word, "write")
    state.effects.removals += paths
    empties = word.glob and _EVERYTHING.search(word.text)
    if folders := [path for path in paths if empties or state.places.disk.kind(path) != "file"]:
        _deletes_folder(word, folders, state)


def _deletes_folder(word: Word, paths: list[str], state: ShellState) -> None:
    wish = f"delete {quoted(word.text)} and everything in it"
    reach, places = state.reach_of([word.text]), state.places
    span = state.effects.commands[-1][1] if state.dialect != "code" else word.span
    for path in paths:
        finding = state.flag(Concern.DELETE, f"It would {wish}.", span, reach)
        is_elsewhere = places.within(path, places.folder) is None
        if is_elsewhere and (reach is Reach.FOLDER or places.scope.confined):
            finding.reach = Reach.TEMP if places.is_own_temp(path) else Reach.ANYWHERE
        finding.wish, finding.cause = wish, "It may hold the only copy of some work."
        finding.path, finding.write = "" if UNKNOWN in word.text else path, True


def _revision(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges the path in a git revision, such as `HEAD:.env`."""
    if not word.text.startswith((":!", ":^", ":(", UNKNOWN)):
        state.touch(Word(word.text.rpartition(":")[2], word.span), "read")


def _mount(word: Word, state: ShellState, uses: Uses) -> None:
    if found := _MOUNT_SOURCE.search(word.text):
        read_only = re.search(r"[:,](ro|readonly)\b", word.text)
        state.touch(Word(found[1] or found[2], word.span), "read" if read_only else "write")


def _setting(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges the file in dd's `if=file` or `of=file`."""
    name, _, value = word.text.partition("=")
    if name in ("if", "of"):
        state.touch(Word(value, word.span), "read" if name == "if" else "write")


def _script(dialect: str) -> Role:
    def read(word: Word, state: ShellState, uses: Uses) -> None:
        with state.subshell():
            state.pass_arguments([each for role, each in uses if role == "argument"], first=0)
            state.read(dialect, word.text, word.span, state.input)

    return read


def _snippet(word: Word, state: ShellState, uses: Uses) -> None:
    """Judges an awk or sed program. An unknown value in it counts as text, not code."""
    state.read("code", word.text.replace(UNKNOWN, "_"), word.span)


def _variable(word: Word, state: ShellState, uses: Uses) -> None:
    state.environment(word.text, word.span)


# `attached` is a value only in the option's own word, as in `mysql -psecret`.
_NO_EFFECT = (
    "text name pattern ending keep skip skip-folder skip-path argument attached query "
    "query-file proxy cwd"
)
ROLES: dict[str, Role] = {
    **dict.fromkeys(_NO_EFFECT.split(), lambda word, state, uses: None),
    "any": _any,
    "database": _any,
    "skip-list": _file("read"),
    "base": _file("list"),
    "archive": _file("read"),
    "name-list": _file("read"),
    "list": _file("list"),
    "read": _file("read"),
    "write": _file("write"),
    "move": _file("write"),
    # After `jq --arg a b`, the last word is a file or else the filter.
    "json": lambda word, state, uses: word.text.endswith(".json") and state.touch(word, "read"),
    "pick": lambda word, state, uses: state.pick(word),
    "make": _make,
    "copy": _copy,
    "link-target": _link_target,
    "into": _into,
    "onto": _into,
    "remove": _remove,
    "erase": _erase,
    "download": _download,
    "revision": _revision,
    "mount": _mount,
    "setting": _setting,
    "url": _url,
    "fetched": _fetched,
    "header": _header,
    "sent": _sent,
    "variable": _variable,
    "bash": _script("bash"),
    "code": _script("code"),
    "snippet": _snippet,
}
