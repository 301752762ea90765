"""Empties the blocks in braces that define nothing, since parsing them is most of the work."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from sweepspace_tui.codemap.languages import Language

# A brace that ends a line, and the lines that are indented as far as the next one, with labels.
_BLOCK = re.compile(r"\{(?=\n+([ \t]+))((?>(?:\n\1.*|\n[ \t]*\w+:$|\n$)*))(\n[ \t]*\})?", re.M)
# A brace, a comment or a string. One that is not closed takes all the rest.
_TOKEN = re.compile(
    r"""\{ | \} | //.* | /\*(?s:.*?)(?:\*/|\Z) | '(?:[^'\\\n]|\\.){0,500}+'
    | "(?s:[^"\\]++|\\.)*+"? | `[^`]*+`?""",
    re.VERBOSE,
)
_RAW_QUOTES = ("`", '"#', '#"')
_PASSES = 12


class EmptiedBlock(NamedTuple):
    start: int
    end: int
    """In bytes of the shortened code, with the braces."""
    removed: str


def without_plain_blocks(language: Language, code: str) -> tuple[bytes, list[EmptiedBlock]]:
    """The code with every line where it was, and the blocks that were emptied."""
    source, emptied, copied = bytearray(), [], 0
    for block in _plain_blocks(language, code) if language.defines else ():
        source += code[copied : block.start()].encode()
        start, copied = len(source), block.end()
        source += b"{" + b"\n" * block[2].count("\n") + block[3].encode()
        emptied.append(EmptiedBlock(start, len(source), block[2]))
    return bytes(source) + code[copied:].encode(), emptied


def were_plain(language: Language, root: Node, emptied: Sequence[EmptiedBlock]) -> bool:
    """Whether the parser agrees that each was a block of code, or lay inside one string."""
    for start, end, removed in emptied:
        around = root.descendant_for_byte_range(start, end) or root
        if "string" in around.type:
            if any(quote in removed for quote in _RAW_QUOTES):
                return False
        else:
            brace = root.descendant_for_byte_range(start, start + 1) or root
            if brace.type != "{" or around.type in language.members:
                return False
    return True


def _plain_blocks(language: Language, code: str) -> Iterator[re.Match[str]]:
    opens, defines = re.compile(language.opens), re.compile(language.defines)
    position = defined = 0
    # Blocks that stay are searched again for smaller ones, which deep nesting would make slow.
    allowance = _PASSES * len(code)
    while allowance > 0 and (block := _BLOCK.search(code, position)):
        position, end = block.span(2)
        allowance -= end - position
        if defined < position:
            defined = found.start() if (found := defines.search(code, position)) else len(code)
        if block[3] and defined >= end:
            head = code[max(0, position - 200) : position - 1].rstrip().rpartition("\n")[2]
            if opens.match(head) and _is_one_block(block[0]):
                yield block
                position = end


def _is_one_block(code: str) -> bool:
    """Whether the brace that starts the code is closed by the one that ends it."""
    depth = 0
    tokens = _TOKEN.findall(code)
    for token in tokens[:-1]:
        if token == "{":
            depth += 1
        elif token == "}" and not (depth := depth - 1):
            return False
    return depth == 1 and tokens[-1] == "}"
