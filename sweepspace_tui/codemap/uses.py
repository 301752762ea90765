"""Finds the lines of code that use a name, also where an import has renamed it."""

import functools
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tree_sitter import Node

from sweepspace_tui.codemap import lookup
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.embedded import code_in
from sweepspace_tui.codemap.extract import is_prose, parse
from sweepspace_tui.codemap.languages import Language
from sweepspace_tui.codemap.model import Definition
from sweepspace_tui.codemap.plain_matches import whole_word
from sweepspace_tui.codemap.sources import is_test

_TEXTS_KEPT = 2000
# The parts of the grammars in which a name is imported, exported or renamed.
_IMPORT = re.compile(r"import|^use_|using_dir|namespace_use|export_spec|pair_pattern")
_RENAMED_AFTER = re.compile(r"(?:\s+as\s+|\s*:\s*(?=[\w$]+\s*[,}]))([\w$]+)")
_RENAMED_BEFORE = re.compile(r"\busing (\w+) *= *[\w.]*$|\b([\w$]+) *= *require\([^()]*\)\.$")
_DEFAULT_EXPORT = r"(?:export\s+default\s+(?:async\s+|function[\s*]*|class\s+|\w+\()*|module\.exports\s*=\s*(?:async\s+|function\s+|class\s+)*){0}\b|\b{0}\s+as\s+default\b"  # noqa: E501
_DEFAULT_IMPORT = re.compile(
    r"""(?:\bimport\s+(?:type\s+)?([\w$]+)[^;'"]*?from\s*|\bdefault\s+as\s+([\w$]+)[^;'"]*?from\s*"""
    r"""|\b([\w$]+)\s*=\s*require\()['"]([^'"]+)"""
)


def used_as(language: Language, symbol: str) -> str:
    """The name that callers write: for a constructor, its class's."""
    *owners, name = symbol.split(".")
    if owners and name in language.constructors:
        return owners[-1]
    # Ruby's `def title=` is called as `post.title = 1`.
    return re.sub(r"(?<=\w)=$", "", name)


class Code:
    """One file's code. It is parsed only when something has to be told from a comment."""

    def __init__(self, checkout: MapCheckout, path: str, version: int, text: str) -> None:
        self.path = path
        self.language = checkout.known_graph.language(path)
        self.text = code_in(self.language, text)
        self._cache, self._version = checkout.cache, version

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @functools.cached_property
    def definitions(self) -> list[Definition]:
        return self._cache.definitions(self._version)

    @functools.cached_property
    def root(self) -> Node:
        return parse(self.language, self.text.encode())

    def mentions(self, word: str) -> Iterator["Mention"]:
        """Each place that has the word, apart from where it is defined."""
        defining = {one.line for one in self.definitions if one.name == word}
        row, counted = 1, 0
        for match in re.finditer(whole_word(word), self.text):
            row, counted = row + self.text.count("\n", counted, match.start()), match.start()
            if row in defining:
                defining.remove(row)
            else:
                yield Mention(self, word, row, match.start())


class Mention(NamedTuple):
    code: Code
    word: str
    row: int
    start: int

    @property
    def before(self) -> str:
        return self.code.text[max(0, self.start - 120) : self.start]

    @property
    def after(self) -> str:
        return self.code.text[self.start + len(self.word) :][:120]

    @property
    def around(self) -> Definition | None:
        return lookup.enclosing(self.code.definitions, self.row)

    def _bytes(self) -> tuple[int, int]:
        text = self.code.text
        start = self.start if text.isascii() else len(text[: self.start].encode())
        return start, start + len(self.word.encode())

    def is_code(self) -> bool:
        return not is_prose(self.code.root, *self._bytes())

    def is_import(self) -> bool:
        node = self.code.root.descendant_for_byte_range(*self._bytes())
        for _ in range(3):
            node = node and node.parent
            if node and _IMPORT.search(node.type):
                return True
        return False

    def new_name(self) -> str:
        """The name that an import here gives it, if any."""
        if found := _RENAMED_BEFORE.search(self.before):
            return found[1] or found[2]
        found = _RENAMED_AFTER.match(self.after)
        return found[1] if found and self.is_import() else ""


class Uses:
    """The mentions of a name in the files that have a grammar."""

    def __init__(self, checkout: MapCheckout) -> None:
        self._checkout = checkout
        self._graph = checkout.graph()
        self._versions = checkout.versions()
        self._text = functools.lru_cache(_TEXTS_KEPT)(checkout.cache.text)
        self._opened: dict[str, Code] = {}

    def code(self, path: str, having: str = "") -> Code | None:
        if path not in self._opened:
            if path not in self._versions or not self._graph.language(path).grammar:
                return None
            if having not in (text := self._text(self._versions[path])):
                return None
            self._opened[path] = Code(self._checkout, path, self._versions[path], text)
        return self._opened[path]

    def in_file(self, path: str, word: str) -> list[Mention]:
        code = self.code(path, word)
        return list(code.mentions(word)) if code else []

    def everywhere(self, word: str, homes: Collection[str], tests: bool) -> list[Mention]:
        """`homes` are the files that define it."""
        paths = (path for path in self._versions if tests or not is_test(path))
        found = [one for path in paths for one in self.in_file(path, word)]
        waiting = [(one.code.path, name) for one in found if (name := one.new_name())]
        waiting += [pair for home in homes for pair in self._default_imports(home, word)]
        seen = set()
        while waiting:
            path, name = pair = waiting.pop()
            if pair in seen or name in (word, "default", "_"):
                continue
            seen.add(pair)
            mentions = self.in_file(path, name)
            found += mentions
            waiting += [(path, newer) for one in mentions if (newer := one.new_name())]
            # The file may pass the new name on.
            for user in self._graph.imported_by[path] if mentions else ():
                if any(
                    one.is_import() or one.before[-1:] == "." for one in self.in_file(user, name)
                ):
                    waiting.append((user, name))
        return found

    def _default_imports(self, home: str, word: str) -> Iterator[tuple[str, str]]:
        """The names that other files give to a JavaScript module's default export."""
        code = self.code(home)
        if not (code and re.search(_DEFAULT_EXPORT.format(re.escape(word)), code.text)):
            return
        for user in self._graph.imported_by[home]:
            importer = self.code(user)
            for *names, module in _DEFAULT_IMPORT.findall(importer.text if importer else ""):
                if home in self._graph.resolve(user, module):
                    yield user, "".join(names)
