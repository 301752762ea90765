"""Sorts a program's arguments into subcommands, options and operands, as the program would."""

import re

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import TEXT, UNKNOWN, Word
from sweepspace_tui.rules.shell.state import ShellState
from sweepspace_tui.rules.shell.table import COMMAND_ROLES, Case, CommandEntry

_DOS_SWITCHES = regex(r"/?(/[a-z?-]{1,5}(:[^/]*)?)+|/[a-z]+:.*|/purge", re.IGNORECASE)
_ONLY_HELP = ("--help", "--version", "-?", "/?")


class ParsedCommand:
    tail: tuple[str, list[Word]] | None = None
    """The role and words of another command line, begun by an option such as `python -m`."""
    wants_help = False
    fed = False
    """Something is piped or redirected into it."""

    def __init__(self, entry: CommandEntry, words: list[Word]) -> None:
        self.entry, self.words = entry, words
        self.flags: set[str] = set()
        """Every option that was given, with or without a value."""
        self.values: list[tuple[str, str, Word]] = []
        """Option, role and value."""
        self.operands: list[Word] = []
        self.outer_cases: tuple[Case, ...] = ()
        """Cases that held for the options before a subcommand."""
        self.end = 1
        """Where the program's name and its subcommands end."""


def parse(entry: CommandEntry, words: list[Word], state: ShellState) -> ParsedCommand:
    call = ParsedCommand(entry, words)
    operands = call.operands
    index, count, options_ended, maybe_value = 1, len(words), False, False
    while index < count:
        word = words[index]
        text = word.text
        index += 1
        if text and text[0] in "-/" and not options_ended and _is_option(text, entry):
            if text == "--":
                options_ended = True
                call.flags.add(text)
                continue
            if entry.greedy and (name := text.lower().replace("//", "/")) in entry.greedy:
                while index < count and not _is_option(words[index].text, entry):
                    call.values.append((name, entry.options[name], words[index]))
                    index += 1
                continue
            before = len(call.values)
            index += _take_option(call, word, words[index] if index < count else None)
            maybe_value = len(call.values) == before
            if not maybe_value and call.values[-1][1] in COMMAND_ROLES:
                _, role, first = call.values.pop()
                call.tail = role, [first, *words[index:]]
                break
            continue
        if entry.subcommands and (not operands or (maybe_value and len(operands) == 1)):
            if inner := entry.subcommands.get(text):
                if operands or call.flags:
                    _leave_outer(call, state)
                entry = call.entry = inner
                call.end, maybe_value = index, False
                continue
            if not operands and (UNKNOWN in text or word.glob):
                state.cannot_read("a subcommand is only known when the command runs", word.span)
            # `npm --registry URL publish`: this may be the value of an option that we do not know.
            maybe_value = maybe_value and not operands
        if len(operands) == entry.stops_at:
            operands += words[index - 1 :]
            break
        operands.append(word)
    if count == call.end + 1 and words[-1].text in _ONLY_HELP:
        call.wants_help = True
    return call


def matching_cases(call: ParsedCommand, state: ShellState) -> list[Case]:
    flags, matched = call.flags, []
    for case in call.entry.cases:
        if (
            (case.flags and flags.isdisjoint(case.flags))
            or (case.also and flags.isdisjoint(case.also))
            or not flags.isdisjoint(case.without)
            or (case.operand and not case.operand.search(" ".join(map(TEXT, call.operands))))
            or (case.value and not _has_value(call, *case.value))
            or (case.fed and not call.fed)
            or (case.exists and not any(_exists(word, state) for word in call.operands))
        ):
            continue
        matched.append(case)
    return matched


def _is_option(text: str, entry: CommandEntry) -> bool:
    if entry.style == "dos":
        return bool(_DOS_SWITCHES.fullmatch(text)) or text[:2].lower() in entry.options
    return text[:1] == "-" and len(text) > 1 and entry.style != "plain"


def _leave_outer(call: ParsedCommand, state: ShellState) -> None:
    """Records the options and operands that came before a subcommand."""
    call.values += [("", "any", word) for word in call.operands]
    call.operands.clear()
    if call.flags:
        call.outer_cases += tuple(matching_cases(call, state))
        if not call.entry.shares_options:
            call.flags.clear()


def _take_option(call: ParsedCommand, word: Word, following: Word | None) -> int:
    """Records one option. Returns how many of the following words it used."""
    entry, text = call.entry, word.text
    options, attached = entry.options, None
    if entry.style == "dos":
        # Git Bash needs `//c`, lest it take the switch for a path.
        text = text.replace("//", "/", 1) if text.startswith("//") else text
        if text[:2].lower() not in options:
            call.flags.update(f"/{each.partition(':')[0]}" for each in text.lower().split("/"))
            return 0
        name, attached = text[:2].lower(), text[2:] or None
    elif entry.style == "powershell":
        name, colon, value = text.partition(":")
        name, attached = _in_full(name.lower(), entry), value if colon and value else None
    elif text in options:
        name = text
    elif text[1] == "-" or entry.style == "long":
        name, equals, value = text.partition("=")
        name = name if name in options else _in_full(name, entry)
        attached = value if equals else None
    else:
        for at, letter in enumerate(text[1:], 2):
            name = f"-{letter}"
            call.flags.add(name)
            if name in options:
                attached = text[at:].removeprefix("=") or text[at:] or None
                break
        else:
            name, _, value = text.partition("=")
            attached = value or None
    call.flags.add(name)
    if attached is not None:
        value_word = Word(attached, word.span, word.glob, word.more)
        call.values.append((name, options.get(name, "any"), value_word))
    elif following and options.get(name, "attached") != "attached":
        call.values.append((name, options[name], following))
        return 1
    return 0


def _in_full(name: str, entry: CommandEntry) -> str:
    """Expands an abbreviated option, as git, GNU tools and PowerShell do."""
    if name in entry.known or (entry.style != "powershell" and len(name) < 4):
        return name
    return next((known for known in entry.known if known.startswith(name)), name)


def _has_value(call: ParsedCommand, names: frozenset[str], pattern: re.Pattern[str]) -> bool:
    return any(name in names and pattern.search(word.text) for name, _, word in call.values)


def _exists(word: Word, state: ShellState) -> bool:
    places = state.places
    return (
        word.glob
        or word.text.startswith(("./", ":/"))
        or any(places.disk.kind(places.locate(word.text, cwd)) for cwd in state.cwds)
    )
