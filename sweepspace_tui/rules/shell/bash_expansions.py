"""Bash's brace, ANSI-C and parameter expansions."""

import re

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Unreadable

MAX_BRACE_WORDS = 256
_BRACES = regex(r"\{([^{}]*,[^{}]*|[A-Za-z]\.\.[A-Za-z])\}")
_ESCAPE = regex(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|[0-7]{1,3}|.)", re.DOTALL)
_NAMED = {"n": "\n", "t": "\t", "r": "\r", "U": UNKNOWN, "c": UNKNOWN}
_TRIM = regex(r"(##?|%%?)(\*?)([^*?\[]+)(\*?)", re.DOTALL)
_REPLACE = regex(r"/(/?)([^*?\[/#%]+)(?:/(.*))?", re.DOTALL)


def braces(text: str) -> list[str]:
    """Expands `a{b,c}` to `ab` and `ac`."""
    done, pending = list[str](), [text]
    while pending:
        word = pending.pop()
        if not (found := _BRACES.search(word)):
            done.append(word)
            continue
        inner = found[1]
        low, high = sorted((ord(inner[0]), ord(inner[-1])))
        items = inner.split(",") if "," in inner else list(map(chr, range(low, high + 1)))
        pending += [word[: found.start()] + item + word[found.end() :] for item in reversed(items)]
        if len(done) + len(pending) > MAX_BRACE_WORDS:
            raise Unreadable(f"braces make more than {MAX_BRACE_WORDS} words")
    return done


def unescaped(text: str) -> str:
    """Decodes the escapes inside `$'...'`."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if len(code) > 1 else _NAMED.get(code, code)

    return _ESCAPE.sub(character, text)


def edited(value: str, operation: str) -> str:
    """Evaluates `${value<operation>}`. An unknown variable gets its default."""
    if not operation or re.match(r":?\?", operation):
        return value
    if default := re.match(r":?[-=]", operation):
        return operation[default.end() :] if value in ("", UNKNOWN) else value
    if value == UNKNOWN:
        return value
    if operation in (",,", "^^"):
        return value.lower() if operation == ",," else value.upper()
    if found := _REPLACE.fullmatch(operation):
        if value.count(found[2]) * len(found[3] or "") > 100_000:
            return UNKNOWN
        return value.replace(found[2], found[3] or "", -1 if found[1] else 1)
    if found := _TRIM.fullmatch(operation):
        operator, star_before, middle, star_after = found.groups()
        if not star_before and not star_after:
            return value.removeprefix(middle) if operator[0] == "#" else value.removesuffix(middle)
        at = value.find(middle) if operator in ("#", "%%") else value.rfind(middle)
        if at < 0:
            return value
        if operator[0] == "#" and not star_after:
            rest = value[at + len(middle) :]
            return f"_{rest}" if rest.startswith(UNKNOWN) else rest
        if operator[0] == "%" and not star_before:
            return value[:at]
    return UNKNOWN
