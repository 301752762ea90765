"""A page as lines of text with named controls: whole, in parts, searched, or what changed."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.screens import FOCUS_MARK
from sweepspace_tui.core.text import count

PART_CHARACTERS = 12_000
_LINE_CHARACTERS = 2000
_MOST_OPTIONS = 25
_MOST_MATCHES = 40

Node = dict[str, Any] | str
"""A node of Playwright's accessibility snapshot."""
BLOCK = "block"
"""The key under which a node has its exact text, with line breaks."""
NUMBER = "number"
"""The key under which an item of a numbered list has its number."""

_PLACEHOLDER = re.compile(r"(loading|please wait|fetching)\b[\w ]{0,30}(\.\.\.|…)|loading", re.I)
_TYPED_IN = {"textbox", "searchbox", "spinbutton"}
FIELDS = _TYPED_IN | {"combobox", "slider"}
CONTROLS = FIELDS | {
    "link", "button", "checkbox", "radio", "switch", "tab", "option", "listbox", "treeitem",
    "menuitem", "menuitemcheckbox", "menuitemradio",
}  # fmt: skip
_ANNOUNCED = {"dialog", "alertdialog", "alert", "iframe"}
_ON_ONE_LINE = {"paragraph": " ", "heading": " ", "listitem": " ", "navigation": " ", "row": " | "}
_INLINE = {"strong", "emphasis", "code", "mark", "time", "subscript", "superscript"}
_CLOSING = tuple(".,;:!?)")
_REF = re.compile(r"\[(f\d+)?e\d+\]")
_STATES = ("checked", "selected", "pressed", "expanded", "disabled", "invalid")


@dataclass(frozen=True)
class Renderer:
    is_secret: Callable[[str], bool]
    redact: Callable[[str], str]
    link: Callable[[str], str]
    for_user: bool = False
    """If set, the focus is marked, and references and addresses are left out."""

    def lines(self, tree: Sequence[Node]) -> list[str]:
        return [
            line[at : at + _LINE_CHARACTERS]
            for node in tree
            for text in filter(None, self._lines(node))
            for line in text.split("\n")
            for at in range(0, len(line) or 1, _LINE_CHARACTERS)
        ]

    def _lines(self, node: Node) -> list[str]:
        if isinstance(node, str):
            return [self._text(node)]
        role, name = node["role"], self._text(node.get("name", ""))
        if role in CONTROLS:
            return self._control(node, name)
        children = node.get("children", ())
        if BLOCK in node:
            links = [it for it in reversed([*all_nodes(children)]) if _is_control(it)]
            return [self._text(node[BLOCK]), *(line for it in links for line in self._lines(it))]
        named = {each.get("name") for each in children if _is_control(each)}
        parts = self._parts([it for it in children if not (isinstance(it, str) and it in named)])
        if role == "row":
            parts = [[" ".join(cell)] for cell in parts]
        lines = [line for part in parts for line in part]
        if text := self._text(node.get("text", "")):
            lines.insert(0, text)
        if role == "img":
            lines = [f'image "{name}"'] if name else lines
        elif role in _ANNOUNCED and (lines or name):
            title = f'{role} "{name}":' if name else f"{role}:"
            return [title, *(f"  {line}" for line in lines)]
        elif name and not lines:
            lines = [name]
        if role in _ON_ONE_LINE and lines and (role == "row" or all(len(p) < 2 for p in parts)):
            lines = [_ON_ONE_LINE[role].join(lines)]
        # A summary or an editor has no role, and may have no pointer.
        usable = node.get("cursor") == "pointer" or (role == "generic" and name)
        if usable and "ref" in node and not self.for_user:
            if not (lines and _REF.search(lines[0])):
                lines[:1] = [f"{lines[0] if lines else 'clickable'} [{node['ref']}]"]
            elif name or text or len(children) > 1:
                # On the first control's line it would pass for a second reference of that one.
                lines.insert(0, f"{name or 'clickable'} [{node['ref']}], around:")
        if lines and role in ("heading", "listitem"):
            bullet = f"{node[NUMBER]}." if NUMBER in node else "-"
            lines[0] = f"{'#' * node.get('level', 1) if role == 'heading' else bullet} {lines[0]}"
        return lines

    def _parts(self, children: Sequence[Node]) -> list[list[str]]:
        """Each child's lines. Words in bold or the like stay in their sentence."""
        parts: list[list[str]] = []
        for at, child in enumerate(children):
            lines, roles = self._lines(child), set(map(_role, children[max(at - 1, 0) : at + 1]))
            in_sentence = len(roles) == 2 and "" in roles and roles - {""} <= _INLINE
            if in_sentence and len(lines) == len(parts[-1]) == 1:
                parts[-1][0] += " " * (not lines[0].startswith(_CLOSING)) + lines[0]
            else:
                parts.append(lines)
        return parts

    def _control(self, node: dict[str, Any], name: str) -> list[str]:
        role, children = node["role"], node.get("children", ())
        words = [f'{role} "{name}"' if name else role]
        if self.for_user and node.get("active"):
            words.insert(0, FOCUS_MARK)
        if "ref" in node and not self.for_user:
            words.append(f"[{node['ref']}]")
        words += [f"({each})" for each in _STATES if node.get(each) and node[each] != "false"]
        texts = [node.get("text", ""), *(each for each in children if isinstance(each, str))]
        inner = [each for each in children if isinstance(each, dict)]
        if BLOCK in node:
            words += [f'= "{self._value(node[BLOCK])}"'] if node[BLOCK] else []
            inner = []
        elif value := " ".join(filter(None, texts)):
            if role in FIELDS:
                words.append(f'= "{self._value(value)}"')
            elif value not in node.get("name", ""):
                words.append(self._text(value))
        if inner and all(each["role"] == "option" and "ref" not in each for each in inner):
            words.append(self._options(inner))
            inner = []
        if (address := node.get("url")) and not self.for_user and address != "#":
            words.append(self.link(address))
        below = [line for each in inner for line in self._lines(each) if line not in name]
        return [" ".join(words), *(f"  {line}" for line in below)]

    def _options(self, options: list[dict[str, Any]]) -> str:
        names = [self._text(each.get("name", "")) for each in options]
        chosen = [name for name, each in zip(names, options, strict=True) if each.get("selected")]
        more = f" and {len(names) - _MOST_OPTIONS} more" * (len(names) > _MOST_OPTIONS)
        return f'= "{", ".join(chosen)}" of: {", ".join(names[:_MOST_OPTIONS])}{more}'

    def _value(self, value: str) -> str:
        if not self.is_secret(value):
            return self._text(value)
        return "•" * (len(value) if self.for_user else 8)

    def _text(self, text: str) -> str:
        return self.redact(text).replace(FOCUS_MARK, ">")


def shows_placeholder(lines: Sequence[str]) -> bool:
    """Whether the page is blank, or says that it is loading."""
    return not lines or any(map(_PLACEHOLDER.fullmatch, lines))


def has_filled_field(tree: Sequence[Node]) -> bool:
    """Whether any field holds text. A drop-down's options do not count."""
    return any(
        "text" in node or any(isinstance(each, str) for each in node.get("children", ()))
        for node in all_nodes(tree)
        if node["role"] in FIELDS
    )


def typed_values(tree: Sequence[Node]) -> list[str]:
    """The text of each field that could be secret."""
    return [
        text
        for node in all_nodes(tree)
        if node["role"] in _TYPED_IN
        for text in (node.get("text"), *node.get("children", ()))
        if text and isinstance(text, str)
    ]


def part(lines: Sequence[str], number: int) -> str:
    parts = _parts(lines)
    if number > len(parts):
        raise UserError(f"The page has only {count(len(parts), 'part')}.")
    text = "\n".join(parts[number - 1]) or "(The page shows no text. It may still be loading.)"
    if len(parts) == 1:
        return text
    return f"{text}\n(Part {number} of {len(parts)}. `browser_read` takes `part` and `find`.)"


def search(lines: Sequence[str], wanted: str) -> str:
    """The lines that hold all its words, each between its neighbours."""
    words = wanted.casefold().split()
    hits = [at for at, line in enumerate(lines) if all(each in line.casefold() for each in words)]
    if not hits:
        return f'No line of the page has "{wanted}". Try fewer words, or read it by `part`.'
    part_of = [number for number, each in enumerate(_parts(lines), 1) for _ in each]
    near = {at + step for at in hits[:_MOST_MATCHES] for step in (-1, 0, 1)}
    found = []
    for at in sorted(near & set(range(len(lines)))):
        if at - 1 not in near or not at:
            found.append(f"-- in part {part_of[at]}")
        found.append(lines[at])
    shown = _parts(found)[0]
    cut = len(hits) > _MOST_MATCHES or len(shown) < len(found)
    head = f"Found in {count(len(hits), 'line')}{', of which these are the first' * cut}:"
    return "\n".join([head, *shown])


def changes(before: Sequence[str], after: Sequence[str]) -> str:
    """What changed between two readings. Empty if the page itself would be shorter."""
    gone, new = _only_in(before, after), _only_in(after, before)
    if not (gone or new):
        return "Nothing on the page has changed." if list(before) == list(after) else ""
    lines = [*(f"gone: {line[:120]}" for line in gone), *(f"new: {line}" for line in new)]
    if sum(map(len, lines)) > min(PART_CHARACTERS, max(400, sum(map(len, after)) // 2)):
        return ""
    return "\n".join(["What changed (the rest and its references are as before):", *lines])


def _only_in(these: Sequence[str], those: Sequence[str]) -> list[str]:
    left, only = Counter(those), []
    for line in these:
        left[line] -= 1
        if left[line] < 0:
            only.append(line)
    return only


def _parts(lines: Sequence[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    size = 0
    for line in lines:
        if (size := size + len(line) + 1) > PART_CHARACTERS:
            parts.append([])
            size = len(line) + 1
        parts[-1].append(line)
    return parts


def _role(node: Node) -> str:
    """Empty for plain text."""
    return "" if isinstance(node, str) else node["role"]


def _is_control(node: Any) -> Any:
    return isinstance(node, dict) and node["role"] in CONTROLS


def all_nodes(tree: Sequence[Node], *, into_frames: bool = True) -> Iterator[dict[str, Any]]:
    waiting = list(tree)
    while waiting:
        if isinstance(node := waiting.pop(), dict):
            yield node
            if into_frames or node["role"] != "iframe":
                waiting += node.get("children", ())
