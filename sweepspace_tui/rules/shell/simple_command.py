"""Judges one simple command by the table, and opens the commands that it wraps."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sweepspace_tui.core.actions import Allowance
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import (
    TEXT,
    UNKNOWN,
    Access,
    Concern,
    Effects,
    Finding,
    Reach,
    Span,
    Unreadable,
    Word,
    quoted,
)
from sweepspace_tui.rules.shell import listings
from sweepspace_tui.rules.shell.arguments import ParsedCommand, matching_cases, parse
from sweepspace_tui.rules.shell.builtins import BUILTINS, set_variable
from sweepspace_tui.rules.shell.bulk_reads import judge_bulk_read
from sweepspace_tui.rules.shell.output import PRINTS
from sweepspace_tui.rules.shell.project_scripts import scripts_of
from sweepspace_tui.rules.shell.queries import judge_queries
from sweepspace_tui.rules.shell.roles import ROLES, Uses, stays_on_this_machine
from sweepspace_tui.rules.shell.searches import judge_search
from sweepspace_tui.rules.shell.state import DATA, SOME_FILE, ShellState
from sweepspace_tui.rules.shell.table import (
    COMMAND_ROLES,
    UNLISTED,
    CommandEntry,
    Operands,
    table,
    wiping_programs,
)
from sweepspace_tui.rules.written import program_name

# The table's `is`: the concern, the flag of `Needs`, and what completes "`git push` ...".
CONCERNS = {
    "push": (Concern.PUSH, "credentials", "sends commits to another repository"),
    "upload": (Concern.UPLOAD, "credentials", "sends data or orders to another machine"),
    "wipe": (Concern.WIPE, "", "deletes a whole database, with all its data"),
    "remote-wipe": (Concern.WIPE, "credentials", "deletes cloud resources, with the data in them"),
    "discard": (Concern.DISCARD, "", "throws away git work that may be saved nowhere else"),
    "revert": (Concern.DISCARD, "", "throws away git work that may be saved nowhere else"),
    "clear": (Concern.DELETE, "", "deletes whole folders"),
    "delete": (Concern.DELETE, "", "deletes whole folders"),
    "secret": (Concern.SECRET, "credentials", "handles keys or passwords"),
    "password": (Concern.PASSWORD, "credentials", "signs in or sets a password"),
    "payment": (Concern.PAYMENT, "credentials", "can move money"),
    "settings": (Concern.SETTINGS, "", "can change what agents are allowed to do"),
    "git-settings": (Concern.SETTINGS, "git_settings", "changes git's hooks or config"),
    "machine": (Concern.MACHINE, "machine", "acts on this computer, outside the project"),
    "processes": (Concern.MACHINE, "", "can end any of your programs"),
    "unreadable": (Concern.UNREADABLE, "", "runs something that cannot be judged beforehand"),
}
_CONFINED_NEEDS = {
    "machine": "only works outside the confinement",
    "git_settings": "writes git's config, which commands can only read",
}
_OFTEN_WRAPPED = frozenset({"git", "rm", "sh", "bash", "curl", "npm", "gh"})
_LAUNCHER_WORDS = 40
_LAUNCHER_TRIES = 3
_ASSIGNMENT = regex(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_KIND_WORD = regex(r"[a-z][a-z-]{1,19}")
_REMOTE_NAME = regex(r"[\w.-]{1,40}")
_SHELL_SCRIPT = regex(r"(?!#!)|#![^\n]*\b(ba|z|da)?sh\b")


def run(words: list[Word], stdin: str | None, state: ShellState) -> str:
    """Judges the command. Returns what it would print, as far as that can be known."""
    state.count_command()
    first = words[0]
    span = first.span[0], words[-1].span[1]
    state.words = words
    state.effects.commands.append((words, span))
    if state.functions and (function := state.functions.get(first.text)):
        function(words[1:], stdin)
    entries = table()[state.dialect]
    entry = entries.get(first.text) or _look_up(first, entries, state)
    if entry.shadows and not any(word.text.lower() in entry.known for word in words):
        entry = table()[""][entry.name]
    if state.dialect == "powershell" and entry.style != "powershell":
        words = [each for word in words for each in (word, *word.more)]
    if entry is UNLISTED and not _OFTEN_WRAPPED.isdisjoint(map(TEXT, words)):
        _look_inside(words, stdin, state)
    call = parse(entry, words, state)
    entry = call.entry
    if (entry is UNLISTED or entry.launches) and call.end < len(words):
        _look_for_wipes(words, range(call.end, len(words)), stdin, state)
    if stdin:
        call.fed = True
    if entry.builtin:
        return BUILTINS[entry.builtin](call, stdin, state, run)
    saved = state.cwds, state.fallback_cwds, state.variables
    printed = _judge(call, stdin, span, state)
    if not entry.in_this_shell:
        state.cwds, state.fallback_cwds, state.variables = saved
    return printed


def _look_up(first: Word, entries: dict[str, CommandEntry], state: ShellState) -> CommandEntry:
    text = first.text.replace("\\", "/")
    name = program_name(text)
    if UNKNOWN in name or (first.glob and re.search(r"[*?]|\[.*\]", name)):
        state.cannot_read("a program's name is only known when the command runs", first.span)
    elif "/" in text and not text.startswith(("@", UNKNOWN)):
        path = state.places.locate(text, state.cwds[0])
        state.effects.runs_more = True
        if path in state.files:
            language = "bash" if _SHELL_SCRIPT.match(state.files[path]) else "code"
            with state.subshell():
                state.read(language, state.files[path], first.span)
        if not state.places.is_program(path) and not state.places.is_program(text):
            findings, before = state.effects.findings, len(state.effects.findings)
            if all(map(state.places.runs_confined, state.touch(Word(text, first.span), "list"))):
                findings[before:] = [
                    each for each in findings[before:] if each.concern is not Concern.OUTSIDE
                ]
    # `npx wrangler@3`, `python3.12`
    return entries.get(name) or entries.get(name.partition("@")[0].rstrip("0123456789."), UNLISTED)


def _look_inside(words: list[Word], stdin: str | None, state: ShellState) -> None:
    """Judges a known command among an unknown program's arguments, as in `retry git push`."""
    findings, own = state.effects.findings, state.words
    before = len(findings)
    start = next(at for at, word in enumerate(words) if word.text in _OFTEN_WRAPPED)
    with state.subshell():
        run(words[start:], stdin, state)
    findings[before:] = [f for f in findings[before:] if f.concern.safety and f.concern.changes]
    state.words = own


def _look_for_wipes(words: list[Word], starts: range, stdin: str | None, state: ShellState) -> None:
    """Judges what a launcher may run from one of `starts` on, as in `docker exec db dropdb shop`.

    Only wipes count, since its paths may be a container's and its words may be no command at all.
    """
    programs = wiping_programs()
    found = [at for at in starts[:_LAUNCHER_WORDS] if program_name(words[at].text) in programs]
    for at in found[:_LAUNCHER_TRIES]:
        with _only_wipes(state) as wipes:
            run(words[at:], stdin, state)
        # A last word such as `dropdb` names a package or a file, not a command.
        if at < len(words) - 1 or stdin:
            state.effects.findings += wipes


def _judge_scripts(call: ParsedCommand, span: Span, state: ShellState) -> None:
    """Judges the project's scripts that it runs. Only wipes count: undo covers their files."""
    for script in scripts_of(call, state):
        with _only_wipes(state) as wipes:
            state.cwds = (script.folder,)
            state.read("bash", script.text, span)
        for wipe in wipes[:1]:
            wipe.reason = f"It runs the script {quoted(script.name)}. {wipe.reason}"
            wipe.span, wipe.words = span, state.words
            state.effects.findings.append(wipe)


@contextmanager
def _only_wipes(state: ShellState) -> Iterator[list[Finding]]:
    """Drops all that is found in the block. Afterwards, the list holds the wipes among it."""
    wipes: list[Finding] = []
    outer, own = state.effects, state.words
    state.effects = inner = Effects()
    inner.paths += outer.paths
    try:
        with state.subshell(), suppress(Unreadable):
            yield wipes
    finally:
        state.effects, state.words = outer, own
    wipes += [each for each in inner.findings if each.concern is Concern.WIPE]


def _judge(call: ParsedCommand, stdin: str | None, span: Span, state: ShellState) -> str:
    entry = call.entry
    concern, why, operands, prints = entry.concern, entry.why, entry.operands, entry.prints
    if entry.positions:
        _bind_positions(call, stdin, span)
    for _, role, word in call.values:
        if role == "cwd":
            state.enter(word)
    recast: dict[str, str] = {}
    searches, takes, lists, queries = entry.searches, entry.takes, entry.lists, entry.queries
    if entry.cases:
        for case in matching_cases(call, state):
            if case.concern is not None:
                concern, why = case.concern, case.why
            recast |= case.options
            operands, prints = case.operands or operands, case.prints or prints
            searches, takes = case.searches or searches, case.takes or takes
            lists, queries = case.lists or lists, case.queries or queries
    for case in call.outer_cases:
        if case.concern in CONCERNS:
            _raise(case.concern, case.why, call, span, state)

    uses: Uses = []
    for name, role, word in call.values:
        uses.append((recast.get(name, role), word))
    tail = (call.operands and _assign_roles(call.operands, operands, uses)) or call.tail
    needs, effects, places = entry.confined_needs, state.effects, state.places
    if concern == "plain-git-settings":
        concern, needs = "", "" if all(map(places.is_own_temp, state.cwds)) else "git_settings"
    elif (
        concern == "none"
        or call.wants_help
        # A confined command sees only the run's own processes.
        or (concern == "processes" and places.scope.confined)
        or (concern == "upload" and entry.loopback_is_fine and stays_on_this_machine(uses))
    ):
        concern = ""
    if concern:
        _raise(concern, why, call, span, state)
    elif needs == "credentials":
        effects.signs_in = True
    elif needs and places.scope.confined:
        _raise_confined(entry, needs, span, state)
    elif not entry.only_looks:
        effects.runs_more = True
    if state.cwds != (state.places.folder,) and not (tail and tail[0] == "run"):
        _judge_working_folder(entry, span, state)

    for role, word in uses:
        if role != "text":
            state.input = stdin
            ROLES[role](word, state, uses)
            for item in word.more:
                ROLES[role](item, state, uses)
    if entry.scripts:
        _judge_scripts(call, span, state)
    if queries and queries != "none":
        judge_queries(queries, uses, stdin, span, state)
    if (searches or takes or state.listings) and not state.places.scope.confined:
        state.input = stdin
        if searches and searches != "none" and lists != "matches":
            judge_search(call, searches, uses, span, state)
        elif not searches and takes != "none":
            judge_bulk_read(call, takes, uses, span, state)
    inner = table()[""].get(tail[1][0].text, UNLISTED) if tail and lists else UNLISTED
    if tail and (inner.only_looks or inner.operands.rest == "remove"):
        found = state.note_listing(SOME_FILE, listings.of_folders(call, lists, uses, state))
        tail = tail[0], [*tail[1], Word(found, span)]
    if tail:
        runs_more = effects.runs_more
        printed = _run_inner(*tail, entry, stdin, state)
        # What `sudo` runs is what its card showed.
        effects.runs_more = runs_more if concern else effects.runs_more
        return printed
    if entry.interprets and stdin is not None and not _was_given_a_script(uses):
        with state.subshell():
            return state.read(entry.interprets, stdin, span)
    if not prints:
        return UNKNOWN
    printed = PRINTS[prints](uses, stdin, state)
    if lists == "matches":
        return state.note_listing(printed, listings.of_search(call, searches, uses, state))
    if lists:
        return state.note_listing(printed, listings.of_folders(call, lists, uses, state))
    if (printed == SOME_FILE and prints != "input") or (state.listings and printed == stdin):
        return state.note_listing(printed, listings.passed_on(call, uses, stdin or "", span, state))
    return printed


def _assign_roles(
    words: list[Word], operands: Operands, uses: Uses
) -> tuple[str, list[Word]] | None:
    """Give each operand its role. Returns the words that are another program's, if any are."""
    if operands.is_uniform:
        for word in words:
            uses.append((operands.rest, word))
        return None
    first, last = operands.first, len(words) - 1
    for index, word in enumerate(words):
        role = first[index] if index < len(first) else operands.rest
        if role in COMMAND_ROLES:
            return role, words[index:]
        uses.append((operands.last if index == last > 0 and operands.last else role, word))
    return None


def _bind_positions(call: ParsedCommand, stdin: str | None, span: Span) -> None:
    """Assigns a cmdlet's unnamed arguments, then its input, to the parameters not named."""
    entry = call.entry
    if call.flags & {"-literalpath", "-lp", "-pspath"}:
        call.flags.add("-path")
    free = [name for name in entry.positions if name not in call.flags]
    # Select-String and Set-Content take text as their input too, and text is no path.
    takes_text = "-pattern" in entry.options or "-value" in entry.positions
    is_paths = not takes_text or (entry.only_looks and (stdin or "").startswith("./"))
    if stdin and is_paths and "-path" in free and len(call.operands) < len(free):
        lines = [Word(line, span, "*" in line) for line in stdin.split("\n")]
        lines[0].more = tuple(lines[1:])
        call.operands.insert(free.index("-path"), lines[0])
    for index, word in enumerate(call.operands):
        name = free[min(index, len(free) - 1)] if free else entry.positions[0]
        call.flags.add(name)
        call.values.append((name, entry.options[name], word))
    call.operands.clear()


def _raise(name: str, why: str, call: ParsedCommand, span: Span, state: ShellState) -> None:
    concern, opens, usual = CONCERNS[name]
    finding = state.flag(concern, f"{quoted(call.entry.name)} {why or usual}.", span)
    finding.opens = opens
    if name == "unreadable":
        finding.reach, state.effects.runs_more = Reach.CONFINEMENT, True
    elif name in ("revert", "clear"):
        elsewhere = [UNKNOWN for each in ("GIT_DIR", "GIT_WORK_TREE") if each in state.variables]
        finding.reach = state.reach_of([*map(TEXT, call.words), *elsewhere])
    elif concern is Concern.PUSH:
        remote = call.operands[0].text if call.operands and call.entry.name == "git push" else ""
        finding.wish = f"push to {remote}" if _REMOTE_NAME.fullmatch(remote) else ""
    elif concern in (Concern.MACHINE, Concern.SETTINGS, Concern.SECRET):
        finding.wish = f"run {quoted(' '.join(map(TEXT, call.words)), 60)}"
    elif concern is Concern.UPLOAD:
        finding.wish = f"use {quoted(call.entry.name)} to send data"
    if why and concern is not Concern.WIPE:
        finding.cause = finding.reason
    if concern is Concern.WIPE:
        finding.reason += " Undo cannot bring it back."
        finding.opens = opens or call.entry.confined_needs
    if not concern.safety and (kind := _kind(call)):
        finding.allowance = _allowance(" ".join(kind))


def _kind(call: ParsedCommand) -> list[str]:
    """The words that Always allow remembers: the program and its subcommands, never a value."""
    name, texts = call.entry.name.split(), [word.text for word in call.operands[:2]]
    if call.entry.operands.rest != "run":
        return name + [text for text in texts[:1] if call.end == 1 and _KIND_WORD.fullmatch(text)]
    if not texts or not _KIND_WORD.fullmatch(texts[0]):
        return []
    # `sudo sh` or `sudo env` would stand for every command.
    inner = table()[""].get(texts[0], UNLISTED)
    if inner.interprets or inner.builtin or inner.stops_at >= 0:
        return []
    return name + [text for text in texts if _KIND_WORD.fullmatch(text)]


def _raise_confined(entry: CommandEntry, needs: str, span: Span, state: ShellState) -> None:
    reason = f"{quoted(entry.name)} {_CONFINED_NEEDS[needs]}."
    finding = state.flag(Concern.UNCONFINED, reason, span)
    finding.opens, finding.allowance = needs, _allowance(entry.name)
    finding.wish, finding.cause = f"run {quoted(entry.name)}", f"It {_CONFINED_NEEDS[needs]}."


def _allowance(kind: str) -> Allowance:
    return Allowance(f"run:{kind}", f"run `{kind}` commands")


def _judge_working_folder(entry: CommandEntry, span: Span, state: ShellState) -> None:
    places = state.places
    for cwd in state.cwds:
        if places.within(cwd, places.folder) is None:
            looks = entry.only_looks or cwd in places.temp_folders
            state.touch(Word(cwd, span), "list" if looks else "write")


def _run_inner(
    role: str, words: list[Word], entry: CommandEntry, stdin: str | None, state: ShellState
) -> str:
    span = words[0].span[0], words[-1].span[1]
    if role == "run":
        for at, word in enumerate(words):
            if found := _ASSIGNMENT.fullmatch(word.text):
                set_variable(found[1], found[2], word.span, state)
            elif word.text not in ("--", "-", ""):
                return run(words[at:], stdin, state)
        return DATA
    if role == "program":
        return _run_script(words, entry, stdin, state)
    dialect = role.removesuffix("-line")
    texts = [word.text for word in words]
    if dialect == "cmd" and len(texts) > 1:
        texts = [f'"{text}"' if " " in text else text for text in texts]
    if texts == ["-"]:
        return state.read(dialect, stdin or "", span)
    return state.read(dialect, " ".join(texts), span, stdin)


def _run_script(
    words: list[Word], entry: CommandEntry, stdin: str | None, state: ShellState
) -> str:
    script = words[0]
    _look_for_wipes(words, range(1), stdin, state)
    if script.text in ("-", "/dev/stdin"):
        texts = [stdin or ""]
    else:
        is_program = script.text[:1] == UNKNOWN or state.places.is_program(script.text)
        access: Access = "use" if is_program else "read"
        texts = [state.files[path] for path in state.touch(script, access) if path in state.files]
    for word in words[1:]:
        value = word.text.partition("=")[2] if word.text[:1] == "-" else word.text
        if value:
            ROLES["any"](Word(value, word.span, word.glob), state, [])
    for text in texts:
        with state.subshell():
            state.pass_arguments(words[1:])
            state.read(entry.interprets or "code", text, script.span)
    return UNKNOWN


def _was_given_a_script(uses: Uses) -> bool:
    return any(role in ("bash", "code") for role, _ in uses)
