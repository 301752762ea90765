"""Walks a command line of Windows' cmd.exe, which has no grammar to parse it with."""

import re

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Unreadable, Word
from sweepspace_tui.rules.shell.redirects import read_from, write_to
from sweepspace_tui.rules.shell.simple_command import run
from sweepspace_tui.rules.shell.state import ShellState

_TOKEN = regex(
    r"""(?P<joint>&&|\|\||[&|\n()])|\d?>&\d|(?P<redirect>\d?>>?|<)"""
    r"""|(?P<word>(?:"[^"\n]*"?|\^.|[^\s&|<>()"^])+)""",
    re.DOTALL,
)
_VARIABLE = regex(r"%(\w+)(:[^%]*)?%|!(\w+)!|%%?(?:~[a-z]*)?([A-Za-z])\b")
_SPECIAL = regex(r'[%!^",;]')
_GLUED_SWITCH = regex(r"(rd|rmdir|del|erase|dir|cd)([/\\].*|\.\.)", re.IGNORECASE)


def read(text: str, state: ShellState, stdin: str | None) -> str:
    # Quotes round the whole line are cmd's own, and it takes them off.
    if text.count('"') % 2 == 0 and text.startswith('""'):
        text = f" {text[1:-1]}"
    words: list[Word] = []
    redirects: list[tuple[str, Word]] = []
    pending, printed, before = "", "", state.position()
    for token in (*_TOKEN.finditer(text), None):
        if token and token["word"]:
            expanded = _words(token["word"], token.span(), state)
            if pending:
                redirects += [(pending, word) for word in expanded]
            else:
                words += expanded
            pending = ""
        elif token and token["redirect"]:
            pending = token["redirect"]
        elif not token or token["joint"]:
            joint = token["joint"] if token else ""
            if joint in "()" and joint and _is_loop_header(words):
                continue
            printed = _command(words, redirects, stdin, state)
            words, redirects, stdin = [], [], printed if joint == "|" else None
            if joint in ("||", ")"):
                state.merge(before)
            if joint != "&&":
                state.merge_fallbacks()
    return printed


def _is_loop_header(words: list[Word]) -> bool:
    texts = [word.text.lower() for word in words]
    return texts[:1] == ["for"] and "do" not in texts


def _words(raw: str, span: tuple[int, int], state: ShellState) -> list[Word]:
    if not _SPECIAL.search(raw):
        return [Word(raw, span, "*" in raw or "?" in raw)]

    def value(found: re.Match[str]) -> str:
        if found[4]:
            return state.variables.get(f"%{found[4]}", (found[0],))[0]
        name = (found[1] or found[3]).upper()
        known = state.variables.get(name)
        text = known[0] if known else state.environment(name, span)
        # cmd expands variables before it looks for `&` and `|`.
        return UNKNOWN if found[2] or re.search(r"[&|<>]", text) else text

    text = _VARIABLE.sub(value, re.sub(r"\^(.)", r"\1", raw, flags=re.DOTALL))
    parts = [text.replace('"', "")] if '"' in raw else re.split(r"[\s,;]+", text)
    return [Word(part, span, "*" in part or "?" in part) for part in parts if part]


def _command(
    words: list[Word], redirects: list[tuple[str, Word]], stdin: str | None, state: ShellState
) -> str:
    for operator, word in redirects:
        if operator == "<":
            stdin = read_from(word, state)
    printed = _statement(words, stdin, state)
    for operator, word in redirects:
        if operator != "<":
            write_to(word, printed, ">>" in operator, state)
    return printed


def _statement(words: list[Word], stdin: str | None, state: ShellState) -> str:
    if not words:
        return ""
    first = words[0].text.lstrip("@").lower()
    if first in ("rem", "::", ""):
        return ""
    if first in ("else", "call"):
        return _statement(words[1:], stdin, state)
    if first == "if":
        before = state.position()
        printed = _statement(_after_condition(words[1:]), stdin, state)
        state.merge(before)
        return printed
    if first == "for":
        return _loop(words, state)
    if glued := _GLUED_SWITCH.fullmatch(first):
        return run([Word(part, words[0].span) for part in glued.groups()] + words[1:], stdin, state)
    return run([Word(words[0].text.lstrip("@"), words[0].span), *words[1:]], stdin, state)


def _after_condition(words: list[Word]) -> list[Word]:
    while words and words[0].text.lower() in ("/i", "not"):
        words = words[1:]
    texts = [word.text.lower() for word in words[:2]]
    if texts[:1] and texts[0] in ("exist", "defined", "errorlevel"):
        return words[2:]
    if texts[1:] and texts[1] in ("==", "equ", "neq", "lss", "leq", "gtr", "geq"):
        return words[3:]
    if texts and "==" in texts[0]:
        return words[1:]
    raise Unreadable("its `if` is not understood")


def _loop(words: list[Word], state: ShellState) -> str:
    texts = [word.text.lower() for word in words]
    if "/f" in texts or "in" not in texts or "do" not in texts:
        raise Unreadable("its `for` is not understood")
    start, end = texts.index("in"), texts.index("do")
    name = f"%{words[start - 1].text.lstrip('%')}"
    for item in words[start + 1 : end]:
        state.assign(name, f"**/{item.text}" if "/r" in texts[:start] else item.text)
        body = [
            each for word in words[end + 1 :] for each in _words(f'"{word.text}"', word.span, state)
        ]
        _statement(body, None, state)
    return UNKNOWN
