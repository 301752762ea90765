"""Searches files as text, for what no grammar can tell: templates, data, strings and comments."""

import re
from collections.abc import Container, Iterable, Iterator

from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.languages import by_name, language_of, suffix_of
from sweepspace_tui.codemap.sources import decode, wide_encoding
from sweepspace_tui.codemap.words import words_of
from sweepspace_tui.core.small_files import read_small, read_start

MAX_CODE = 140

_START = 8000
_ANY_CASE = frozenset({".php", ".ps1", ".psm1", ".bat", ".cmd", ".sql", ".vb", ".pas", ".f90"})
"""The suffixes of languages that ignore the letter case of names."""


def whole_word(word: str) -> str:
    """A pattern for the word alone. It starts with the word, so that the engine can skip ahead."""
    name = re.escape(word)
    # In JSON, a line of code may start after an escape.
    return rf"{name}(?:(?<!\w{name})|(?<=\\[nt]{name}))(?!\w)"


def excerpt(line: str, word: str) -> str:
    code = line.strip()
    start = max(0, code.find(word) - MAX_CODE // 2) if len(code) > MAX_CODE else 0
    return code[start : start + MAX_CODE]


class PlainSearch:
    """Reads files from disk, since the cache lacks the ones that the map leaves out."""

    def __init__(self, checkout: MapCheckout, word: str) -> None:
        self._folder = checkout.folder
        self._spellings = {word: whole_word(word)}
        # Markup writes the component `UserCard` as `<user-card>`.
        if "-" in (tag := "-".join(words_of(word))) and word[0].isupper():
            self._spellings[f"<{tag}"] = rf"<{tag}(?![\w-])"
        # C# writes the class `AuditedAttribute` as `[Audited]`.
        if short := word.removesuffix("Attribute"):
            self._spellings[short] = whole_word(short)
        self.unread = list(checkout.scan.unread)
        """The text files that were too large, and the files and folders that would not open."""

    def lines(
        self, paths: Iterable[str], defining: Container[tuple[str, int]] = ()
    ) -> Iterator[tuple[str, int, str]]:
        """The path, number and an excerpt of each line that has the word.

        A line in `defining` has to have it twice.
        """
        written = "|".join(self._spellings.values())
        for path in paths:
            text, any_case = self._text(path), suffix_of(path) in _ANY_CASE
            if any_case or any(spelling in text for spelling in self._spellings):
                pattern = re.compile(written, re.IGNORECASE if any_case else 0)
                for row, line in enumerate(text.split("\n"), 1):
                    found = pattern.search(line)
                    if found and (path, row) in defining:
                        found = pattern.search(line, found.end())
                    if found:
                        near = line[max(0, found.start() - MAX_CODE) : found.end() + MAX_CODE]
                        yield path, row, excerpt(near, found[0])

    def _text(self, path: str) -> str:
        if language_of(path) is by_name()["Binary"]:
            return ""
        try:
            content = read_small(self._folder / path)
        except OSError:
            if not _is_binary(read_start(self._folder / path, _START) or b""):
                self.unread.append(path)
            return ""
        # Without a byte order mark, UTF-16 reads as its letters with a NUL between each two.
        return "" if _is_binary(content) else decode(content).replace("\0", "")


def _is_binary(content: bytes) -> bool:
    """Source may hold a NUL in a string, but has no run of them."""
    return b"\0\0" in content[:_START] and not wide_encoding(content)
