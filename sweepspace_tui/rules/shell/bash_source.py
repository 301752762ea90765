"""Parses Bash, working round what tree-sitter's grammar gets wrong.

The grammar is shown a stand-in of the same length as the script: ASCII only, with here-documents
turned into plain redirects. The tree then gives the structure, and words are read from the script.
"""

import re
import threading
from dataclasses import dataclass

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import Unreadable

MAX_REPAIRS = 20
LANGUAGE = Language(tree_sitter_bash.language())
_parsers = threading.local()

_NEEDS_STAND_IN = regex(r"[^ -\[\]-~]")
_TIMED_BLOCK = regex(r"\btime( +-p)?(?= +(\(|(\{|!|for|while|until|if|case)\s))")
_CONFUSING = regex(r"\\[\\ \tA-Za-z]|\r(?!\n)")
_NOT_ASCII = regex(r"[^ -~\t\n\r]")
_HEREDOC = regex(
    r"""<<(?<!<<<)(-?)[ \t]*((?:[^\s<>|&;()'"\\]|\\.|'[^'\n]*'|"[^"\n]*")+)""",
)
_UNUSUAL_INPUT = regex(rb"<<[<-]?|<>")
_QUOTING = regex(r"""\\(.)|['"]""")
_REST_OF_LINE = regex(r"(?>(?:[^\n\\]|\\.)*)\n", re.DOTALL)
_LINE_BREAK = regex(r"(?<!\\)\n")
_ONE_LINE = frozenset({"command", "file_redirect", "redirected_statement", "declaration_command"})
_INSIDE_A_WORD = frozenset({"string", "raw_string", "ansi_c_string", "string_content", "expansion"})


@dataclass(slots=True)
class Heredoc:
    start: int
    end: int
    expands: bool
    line_end: int
    """The newline after which the body starts."""


@dataclass(slots=True)
class BashScript:
    text: str
    root: Node
    heredocs: dict[int, Heredoc]
    """By the offset of each `<<`."""


def parse(text: str) -> tuple[Node, dict[int, Heredoc]]:
    try:
        parser = _parsers.bash
    except AttributeError:
        parser = _parsers.bash = Parser(LANGUAGE)
    if _NEEDS_STAND_IN.search(text) or "<<" in text or "<>" in text or "time " in text:
        root, heredocs = _parse_stand_in(text, parser)
    else:
        root, heredocs = parser.parse(text.encode()).root_node, {}
    if root.has_error:
        raise Unreadable("it is not Bash that can be parsed")
    return root, heredocs


def _parse_stand_in(text: str, parser: Parser) -> tuple[Node, dict[int, Heredoc]]:
    plain = _CONFUSING.sub(lambda found: "x" * len(found[0]), text)
    plain = _NOT_ASCII.sub("x", plain).replace("\r", " ")
    if "time " in plain:
        plain = _TIMED_BLOCK.sub(lambda found: " " * len(found[0]), plain)
    not_heredocs: set[int] = set()
    breaks: list[int] = []
    for _ in range(MAX_REPAIRS):
        stand_in = bytearray(plain, "ascii")
        heredocs = _blank_heredocs(text, stand_in, not_heredocs)
        for offset in breaks:
            stand_in[offset] = ord(";")
        shown = _UNUSUAL_INPUT.sub(lambda found: b"<".ljust(len(found[0])), stand_in)
        root = parser.parse(shown).root_node
        wrong = next((at for at, doc in heredocs.items() if not _is_real(root, at, doc)), None)
        if wrong is not None:
            not_heredocs.add(wrong)
        elif text.count("|") > 1 and (missed := _missed_line_breaks(root, shown.decode())):
            breaks += missed
        else:
            return root, heredocs
    raise Unreadable("its lines and here-documents cannot be told apart")


def _blank_heredocs(text: str, stand_in: bytearray, skipped: set[int]) -> dict[int, Heredoc]:
    heredocs: dict[int, Heredoc] = {}
    position = line_end = body_start = 0
    while found := _HEREDOC.search(text, position):
        if line_end <= found.start() < body_start:
            position = body_start
            continue
        position = found.end()
        if found.start() in skipped:
            continue
        if found.start() >= body_start:
            if not (line := _REST_OF_LINE.match(text, found.end())):
                break
            line_end = body_start = line.end()
        name = (
            found[2] if found[2].isalnum() else _QUOTING.sub(lambda each: each[1] or "", found[2])
        )
        indent = r"\t*" if found[1] else ""
        closing = re.compile(rf"^{indent}{re.escape(name)}\r?$", re.MULTILINE)
        # Without its closing line, a here-document runs to the end of the script.
        last = closing.search(text, body_start)
        end, after = last.span() if last else (len(text), len(text))
        body = text[body_start:end]
        if name == found[2] and "\\\n" in body and closing.search(body.replace("\\\n", "")):
            raise Unreadable("a here-document's closing line is broken in two")
        heredocs[found.start()] = Heredoc(body_start, end, name == found[2], line_end - 1)
        stand_in[body_start:after] = b" " * (after - body_start)
        body_start = min(after + 1, len(text))
    return heredocs


def _is_real(root: Node, offset: int, heredoc: Heredoc) -> bool:
    """Whether this `<<` starts a here-document, and is not in a string, a comment or a sum."""
    token = root.descendant_for_byte_range(offset, offset + 1)
    if not (token and token.type == "<" and token.parent and token.parent.type == "file_redirect"):
        return False
    holder = root.descendant_for_byte_range(heredoc.line_end, heredoc.line_end + 1)
    if holder and holder.type in _INSIDE_A_WORD:
        raise Unreadable("a here-document starts inside a quoted string")
    return True


def _missed_line_breaks(root: Node, shown: str) -> list[int]:
    """Finds the line ends that the grammar skipped, as it can after a pipeline of three."""
    missed = []
    for found in _LINE_BREAK.finditer(shown):
        holder = root.descendant_for_byte_range(found.start(), found.end())
        if holder and holder.type in _ONE_LINE:
            before = [child for child in holder.children if child.end_byte <= found.start()]
            while before and before[-1].type == "comment":
                before.pop()
            if before:
                # One `;` for each gap, however many blank lines and comments it holds.
                missed.append(before[-1].end_byte)
    return [offset for offset in dict.fromkeys(missed) if shown[offset] in " \t\n"]
