"""Reads the words and redirects of one Bash command, expanding what can be known."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Span, Unreadable, Word
from sweepspace_tui.rules.shell.bash_expansions import braces, edited, unescaped
from sweepspace_tui.rules.shell.bash_source import BashScript
from sweepspace_tui.rules.shell.state import MAX_VALUE, ShellState

_SPLIT = "\x01"
"""Marks where an unquoted expansion breaks a word in two."""
_BLANK = regex(r"(?:[ \t]|\\\n|\r(?=\n|$))*")
# Spelt out, since a class that holds `\w` is several times slower to match.
_SAFE = "-A-Za-z0-9_./:@%+,~^"
_QUOTES = r"""'([^']*+)'|"([^"$`\\]*+)\""""
_PLAIN_WORD = regex(rf"[ \t]*+(?:(-[{_SAFE}=]*+|[{_SAFE}]++)|{_QUOTES})(?![^ \t])")
_WHOLE_WORD = regex(rf"(?=[!-~])[{_SAFE}=]*+([*?][{_SAFE}*?]*+)?(?![^ \t])")
_BARE_WORDS = regex(rf"[{_SAFE}]++(?>(?: [{_SAFE}=*]++(?!>))*)")
_PLAIN_REST = regex(rf"((?: (?:[{_SAFE}=*]++(?!>)|{_QUOTES}))*)(?>(?: (?:2>&1|2?> ?/dev/null))*)")
_PLAIN_PART = regex(r"""'[^']*'|"[^"]*"|[^ ]+""")
_REDIRECT = regex(r"(?:\d+|\{\w+\})?(<<<|<<-?|<>|<&|>&|>>|>\||[<>](?!\())|(&>>?)")
_ASSIGNMENT = regex(r"([A-Za-z_]\w*)(\[[^\]\s]*\])?(\+?)=")
_BARE = regex(r"""(?:[^ \t\r\n'"\\$`;&|<>()]|\r(?!\n|$))+""")
_QUOTED = {'"': re.compile(r'[^"\\$`]+'), "": re.compile(r"[^\\$`]+")}
_IN_BRACES = regex(r"""[^}'"\\$`]+""")
_NAME = regex(r"[A-Za-z_]\w*|[\d@*#?$!-]")
_PARAMETER = regex(r"([#!]?)([A-Za-z_]\w*|\d+|[@*#?$!-])(\[[@*\d]\])?")
_ANSI_STRING = regex(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKTICKS = regex(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_DESCRIPTOR = regex(r"\d*-?")
_BRACKET = regex(r"[()]")
_SPACES = regex(r"\s+")
_GLOB = regex(r"[*?\[]")
_NUMBERS = frozenset({"#", "?", "$", "!", "RANDOM", "SECONDS", "LINENO", "UID"})


@dataclass(slots=True)
class CommandParts:
    words: list[Word]
    assignments: list[tuple[str, str, Span]]
    redirects: list[tuple[str, Word]]
    input: str | None = None


def plain_words(text: str, start: int, end: int) -> list[Word] | None:
    """The words of a command with nothing to expand and no file to open, as most are."""
    if not (bare := _BARE_WORDS.match(text, start, end)):
        return None
    words, at = [], bare.end()
    if at == end:
        for word in bare[0].split(" "):
            words.append(Word(word, (start, end := start + len(word)), "*" in word))
            start = end + 1
        return words
    if not (rest := _PLAIN_REST.fullmatch(text, at, end)):
        return None
    for word in _PLAIN_PART.findall(text, start, rest.end(1)):
        span = start, start + len(word)
        words.append(Word(word[1:-1], span) if word[0] in "'\"" else Word(word, span, "*" in word))
        start = span[1] + 1
    return words


class Lexer:
    def __init__(
        self, source: BashScript, state: ShellState, substitute: Callable[[Node], str]
    ) -> None:
        self._source = source
        self._text = source.text
        self._state = state
        self._substitute = substitute
        self.choice = 0
        """Which of a variable's possible values to take."""
        self.choices = 1

    def line(self, at: int, end: int, *, loose: bool = False) -> CommandParts:
        """Reads one command's words. With `loose`, as in `[[ ]]`, operators are skipped."""
        text, line = self._text, CommandParts([], [], [])
        words = line.words
        while at < end:
            if simple := _PLAIN_WORD.match(text, at, end):
                group, at = simple.lastindex or 1, simple.end()
                words.append(Word(simple[group], (simple.start(group) - (group > 1), at)))
                continue
            at = _BLANK.match(text, at, end).end()  # type: ignore[union-attr]
            if at == end:
                break
            if not loose and (redirect := _REDIRECT.match(text, at, end)):
                at = self._redirect(redirect, end, line)
            elif text[at] in ";&|<>()\n\r" and text[at : at + 2] not in ("<(", ">("):
                if not loose:
                    raise Unreadable("its commands cannot be told apart")
                at += 1
            elif text[at] == "#" and loose and text[at - 1] in " \t\n":
                at = newline if (newline := text.find("\n", at, end)) > 0 else end
            elif not words and not loose and (target := _ASSIGNMENT.match(text, at, end)):
                at = self._assignment(target, end, line)
            else:
                at = self._add_word(at, end, words)
        return line

    def _add_word(self, start: int, end: int, words: list[Word]) -> int:
        if whole := _WHOLE_WORD.match(self._text, start, end):
            words.append(Word(whole[0], whole.span(), whole[1] is not None))
            return whole.end()
        text, at, is_glob, has_braces = self._word(start, end)
        if words and words[0].text in ("export", "local", "declare") and _ASSIGNMENT.match(text):
            text = text.replace(_SPLIT, " ")
        for each in braces(text) if has_braces else (text,):
            if _SPLIT in each:
                words += [Word(part, (start, at), is_glob) for part in each.split(_SPLIT) if part]
            elif each or self._text[at - 1] in "'\"":
                words.append(Word(each, (start, at), is_glob))
        return at

    def _assignment(self, target: re.Match[str], end: int, line: CommandParts) -> int:
        value, at, _, _ = self._word(target.start(), end)
        value = value[len(target[0]) :].replace(_SPLIT, " ")
        if target[2] or target[3]:
            is_array = target[2] or self._text[target.end() : target.end() + 1] == "("
            value = self._variable(target[1], target.span(), "") + "\n" * bool(is_array) + value
        line.assignments.append((target[1], value, (target.start(), at)))
        return at

    def _redirect(self, found: re.Match[str], end: int, line: CommandParts) -> int:
        operator, targets = found[1] or found[2], list[Word]()
        start = _BLANK.match(self._text, found.end(), end).end()  # type: ignore[union-attr]
        at = self._add_word(start, end, targets) if start < end else end
        if operator == "<<<":
            line.input = " ".join(word.text for word in targets)
        elif operator.startswith("<<"):
            if not (doc := self._source.heredocs.get(found.start(1))):
                raise Unreadable("a here-document has no body")
            body = self._text[doc.start : doc.end]
            line.input = self._quoted(doc.start, doc.end, "")[0] if doc.expands else body
        else:
            for word in targets:
                if not (operator[-1] == "&" and _DESCRIPTOR.fullmatch(word.text)):
                    word.span = found.start(), at
                    line.redirects.append((found[0], word))
        return at

    def _word(self, at: int, end: int) -> tuple[str, int, bool, bool]:
        """Reads a word. Returns its text, its end, and whether it has wildcards and braces."""
        text, start, value, is_glob, has_braces = self._text, at, "", False, False
        while at < end:
            char = text[at]
            if bare := _BARE.match(text, at, end):
                piece, at = bare[0], bare.end()
                is_glob = is_glob or bool(_GLOB.search(piece))
                has_braces = has_braces or "{" in piece
            elif char in "'\"\\" or text[at : at + 2] in ("$'", '$"'):
                piece, at = self._quoting(at, end)
            elif char in "$`":
                piece, at = self._expansion(at, end)
                is_glob = is_glob or bool(_GLOB.search(piece))
                piece = _SPACES.sub(_SPLIT, piece)
            elif char in "<>" and text[at + 1 : at + 2] == "(":
                printed, at = self._substitution(at, end)
                piece = f"/dev/fd/{at}"
                self._state.files[piece] = printed
            elif char == "(" and at > start and text[at - 1] == "=":
                close = self._extent(at, "array").end_byte
                items = self.line(at + 1, close - 1, loose=True).words
                piece, at = "\n".join(word.text for word in items), close
            else:
                break
            value += piece
            if len(value) > MAX_VALUE:
                raise Unreadable(f"a value grows past {MAX_VALUE:,} characters")
        if at == start:
            raise Unreadable("its commands cannot be told apart")
        return value, at, is_glob, has_braces

    def _quoting(self, at: int, end: int) -> tuple[str, int]:
        text = self._text
        if text[at] == "\\":
            return text[at + 1 : at + 2].replace("\n", ""), min(at + 2, end)
        if text[at] == "'":
            if (close := text.find("'", at + 1, end)) >= 0:
                return text[at + 1 : close], close + 1
        elif text[at : at + 2] != "$'":
            return self._quoted(text.index('"', at) + 1, end, '"')
        elif found := _ANSI_STRING.match(text, at, end):
            return unescaped(found[1]), found.end()
        raise Unreadable("a quote is never closed")

    def _quoted(self, at: int, end: int, closing: str) -> tuple[str, int]:
        text, value, plain = self._text, "", _QUOTED[closing]
        while at < end:
            if found := plain.match(text, at, end):
                piece, at = found[0], found.end()
            elif text[at] == closing:
                return value, at + 1
            elif text[at] == "\\":
                escaped = text[at + 1 : at + 2]
                special = escaped in f"$`\\\n{closing}"
                piece, at = escaped.replace("\n", "") if special else f"\\{escaped}", at + 2
            else:
                start = at
                piece, at = self._expansion(at, end)
                if closing and "@" in text[start:at] and text[start + 1] in "{@":
                    piece = piece.replace("\n", _SPLIT)
            value += piece
            if len(value) > MAX_VALUE:
                raise Unreadable(f"a value grows past {MAX_VALUE:,} characters")
        if closing:
            raise Unreadable("a quote is never closed")
        return value, end

    def _expansion(self, at: int, end: int) -> tuple[str, int]:
        text = self._text
        if text[at] == "`":
            if not (found := _BACKTICKS.match(text, at, end)):
                raise Unreadable("a backtick is never closed")
            return self._nested(re.sub(r"\\([`\\$])", r"\1", found[1]), found.span()), found.end()
        if text[at + 1 : at + 2] == "(":
            return self._substitution(at, end)
        if text[at + 1 : at + 2] == "{":
            return self._parameter(at, end)
        if name := _NAME.match(text, at + 1, end):
            return self._variable(name[0], (at, name.end())), name.end()
        return "$", at + 1

    def _substitution(self, at: int, end: int) -> tuple[str, int]:
        token = self._source.root.descendant_for_byte_range(at, at + 2)
        node = token and token.parent
        if node and token and token.type in ("$(", "<(", ">(") and node.end_byte <= end:
            return self._substitute(node).strip("\n"), node.end_byte
        # In a here-document, which the grammar was not shown, or a sum.
        depth = 0
        for found in _BRACKET.finditer(self._text, at, end):
            depth += 1 if found[0] == "(" else -1
            if depth == 0:
                if self._text.startswith("$((", at) and self._text[found.start() - 1] == ")":
                    self._quoted(at + 3, found.start(), "")
                    return "0", found.end()
                inner = self._text[at + 2 : found.start()]
                return self._nested(inner, (at, found.end())), found.end()
        raise Unreadable("a bracket is never closed")

    def _nested(self, script: str, span: Span) -> str:
        with self._state.subshell():
            return self._state.read("bash", script, span).strip("\n")

    def _extent(self, at: int, kind: str) -> Node:
        token = self._source.root.descendant_for_byte_range(at, at + 1)
        if not (token and token.parent and token.parent.type == kind):
            raise Unreadable("its commands cannot be told apart")
        return token.parent

    def _parameter(self, start: int, end: int) -> tuple[str, int]:
        text = self._text
        head = _PARAMETER.match(text, start + 2, end)
        if not head:
            raise Unreadable("it has an expansion that is not understood")
        at, rest = head.end(), ""
        while at < end and text[at] != "}":
            if found := _IN_BRACES.match(text, at, end):
                piece, at = found[0], found.end()
            else:
                piece, at = self._expansion(at, end) if text[at] in "$`" else self._quoting(at, end)
            rest += piece
        if at >= end:
            raise Unreadable("a brace is never closed")
        if head[1]:
            return "0" if head[1] == "#" else UNKNOWN, at + 1
        if re.match(r":?\+", rest):
            return rest.removeprefix(":")[1:], at + 1
        value = self._variable(head[2], (start, at + 1))
        if head[3] and head[3][1].isdigit():
            value = (value.split("\n")[int(head[3][1]) :] or [""])[0]
        return edited(value, rest), at + 1

    def _variable(self, name: str, span: Span, unset: str | None = None) -> str:
        if values := self._state.variables.get(name):
            self.choices = max(self.choices, len(values))
            return values[self.choice % len(values)]
        if unset is not None:
            return unset
        return "0" if name in _NUMBERS else self._state.environment(name, span)
