"""Empties the blocks in braces that define nothing, since parsing them is most of the work."""

import re

from sweepspace_tui.codemap.languages import Language

# A brace that ends a line, and the lines that are indented as far as the next one, with labels.
_BLOCK = re.compile(r"\{(?=\n+([ \t]+))((?>(?:\n\1.*|\n[ \t]*\w+:$|\n$)*))(\n[ \t]*\})?", re.M)
_PASSES = 12


def without_plain_blocks(language: Language, code: str) -> str:
    """The code with the same definitions and imports, each on the line where it was."""
    if not language.defines:
        return code
    opens, defines = re.compile(language.opens), re.compile(language.defines)
    parts: list[str] = []
    copied = position = defined = 0
    # Blocks that stay are searched again for smaller ones, which deep nesting would make slow.
    allowance = _PASSES * len(code)
    while allowance > 0 and (block := _BLOCK.search(code, position)):
        position, end = block.span(2)
        allowance -= end - position
        if defined < position:
            defined = found.start() if (found := defines.search(code, position)) else len(code)
        if block[3] and defined >= end:
            head = code[max(0, position - 200) : position - 1].rstrip().rpartition("\n")[2]
            if opens.match(head) and _is_balanced(inside := block[2]):
                parts += code[copied:position], "\n" * inside.count("\n")
                copied = position = end
    return "".join([*parts, code[copied:]])


def _is_balanced(code: str) -> bool:
    """Whether every block, comment and string that starts in the code seems to end in it."""
    count = code.count
    paired = count("{") == count("}") and count("/*") == count("*/")
    return paired and not (count("`") % 2 or count('"') % 2)
