"""Judges how likely a mention of a method's name is to mean that method, without types."""

import functools
import re
from collections.abc import Sequence

from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.model import CALLABLE_KINDS, Definition, Hit
from sweepspace_tui.codemap.replies import declaration
from sweepspace_tui.codemap.uses import Code, Mention, Uses
from sweepspace_tui.codemap.words import words_of

LIKELY = 2.0
"""From this score on, there is evidence for the method."""

_CERTAIN = 6.0
_SELF = frozenset({"self", "this", "cls", "Self", "static"})
_SUPER = frozenset({"super", "base", "parent"})
_DOT = re.compile(r"(?:[?!]?\.|->|::) ?\Z|(?<=\))\.\s+\Z")
_RECEIVER = re.compile(r"(\w+)(\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])?\s*$")
_MODULE = re.compile(r"^[ \t]*import (?:[\w.*]+ as )?(\w+)(?:$|\.|, \w)", re.MULTILINE)
# A variable's type: after a colon, an equals sign or as in Go; or before it, as in Java.
_TYPED = r"{0}\b(?:\s*(?::=|[:=])\s*|\s+)(?:new\s+|await\s+|mut\s+|[&*\"'])*(?:[a-z_]\w*\.)*(?:New)?([A-Z]\w*)|\b([A-Z]\w*)(?:<[^;()]*>)?[?*&\s]+\$?{0}\b"  # noqa: E501


class Receivers:
    def __init__(self, checkout: MapCheckout, uses: Uses, methods: Sequence[Hit]) -> None:
        self._checkout, self._uses = checkout, uses
        name = methods[0].definition.name
        self._owners = {hit.definition.owner for hit in methods}
        self._homes = {hit.path for hit in methods}
        self._style = checkout.known_graph.language(methods[0].path).imports
        namesakes = [(path, one.owner) for path, one in checkout.named(name) if one.name == name]
        self._rivals = {owner for _, owner in namesakes} - self._owners
        # The files where another class of the same name has the method.
        self._twins = {path for path, owner in namesakes if owner in self._owners} - self._homes
        self._bases = functools.cache(self._find_bases)
        self._types = functools.cache(_types_of)
        self._modules = functools.cache(lambda code: set(_MODULE.findall(code.text)))
        self._by_name = functools.cache(self._find_by_name)
        self._nearness = functools.cache(self._find_nearness)

    def score(self, mention: Mention) -> float:
        return self._by_receiver(mention) + self._nearness(mention.code)

    def _by_receiver(self, mention: Mention) -> float:
        code, around = mention.code, mention.around
        called = mention.after.startswith("(")
        inside = _classes_around(around)
        if not (dot := _DOT.search(mention.before)):
            in_class_body = around and around.kind not in CALLABLE_KINDS
            if code.language.bare_calls or (in_class_body and code.path in self._homes):
                return self._verdict(inside) * (1 if called else 0.5) or -_CERTAIN / 2
            return -_CERTAIN
        found = _RECEIVER.search(mention.before[: dot.start()])
        receiver = found[1] if found else ""
        if receiver in _SELF:
            return self._verdict(inside) or -1
        if receiver in _SUPER:
            return self._verdict([base for one in inside for base in self._bases(one)]) or -1
        if receiver[:1].isupper() and (verdict := self._verdict([receiver])):
            return verdict
        is_field = bool(found and _DOT.search(mention.before[: found.start()]))
        if receiver and (verdict := self._verdict(self._types(code, around, receiver, is_field))):
            return verdict * 0.8
        if receiver.islower() and not is_field and receiver in self._modules(code):
            return -LIKELY
        return self._by_name(receiver) + 0.3 * called + (0 if self._rivals else LIKELY) - 0.5

    def _find_by_name(self, receiver: str) -> float:
        """Positive if a variable is named after our class, negative if rather after a rival."""
        ours, theirs = (
            max((_likeness(receiver, name) for name in names), default=0)
            for names in (self._owners, self._rivals)
        )
        return ours if ours >= theirs else ours - theirs

    def _verdict(self, classes: Sequence[str]) -> float:
        """Positive if the first of these classes to have such a method has ours; 0 if none has."""
        waiting, seen = list(classes), set()
        while waiting:
            name = waiting.pop(0)
            if name in self._owners:
                return _CERTAIN
            if name in self._rivals:
                return -_CERTAIN
            if name not in seen:
                seen.add(name)
                waiting[:0] = self._bases(name)
        return 0

    def _find_bases(self, name: str) -> list[str]:
        """The capitalised names in the declarations of the classes of a name."""
        bases = []
        for path, one in self._checkout.named(name)[:5]:
            if (
                one.name == name
                and one.kind not in CALLABLE_KINDS
                and (code := self._uses.code(path))
            ):
                written = declaration(code.lines, one).partition(name)[2].partition("{")[0]
                bases += re.findall(r"\b_?[A-Z]\w*", written)
        return bases

    def _find_nearness(self, code: Code) -> float:
        imports = self._checkout.known_graph.imports[code.path]
        imports_it = not self._homes.isdisjoint(imports)
        sees_it = imports_it or code.path in self._homes
        has_twin = code.path in self._twins or not (sees_it or self._twins.isdisjoint(imports))
        return (
            0.6 * (code.path in self._homes)
            + 0.3 * imports_it
            - _CERTAIN * has_twin
            + 0.6 * any(owner in code.text for owner in self._owners)
            - _CERTAIN * (code.language.imports != self._style)
        )


def _likeness(variable: str, name: str) -> float:
    """3 if a variable has all of a class's name, 1.5 if a word of it, else 0."""
    own, words = ([word.removesuffix("s") for word in words_of(it)] for it in (variable, name))
    shared = set(own).intersection(words)
    if name and (shared == set(words) or variable.strip("_").lower() == name.strip("_").lower()):
        return 3
    return 1.5 * bool(shared)


def _classes_around(around: Definition | None) -> list[str]:
    """Innermost first."""
    names = around.symbol.split(".")[::-1] if around else []
    return [name for name in names if name.lstrip("_")[:1].isupper() or len(names) == 2][:2]


def _types_of(code: Code, around: Definition | None, variable: str, is_field: bool) -> list[str]:
    """The types that a variable is given in the definition, or in the file if it is not local."""
    pattern = re.compile(r"\b" + _TYPED.format(re.escape(variable)))
    own = code.lines[around.first_line - 1 : around.end_line] if around else []
    assigned = re.compile(rf"(?<![\w.]){re.escape(variable)} :?= ")
    is_local = not is_field and any(map(assigned.search, own))
    for lines in (own,) if is_local else (own, code.lines):
        having = (line[:300] for line in lines if variable in line)
        if found := [a or b for line in having for a, b in pattern.findall(line)]:
            return found
    return []
