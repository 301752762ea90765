"""Searches files as text, for what no grammar can tell: templates, data, strings and comments."""

import codecs
import re
from collections.abc import Iterable, Iterator

from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.languages import by_name, language_of
from sweepspace_tui.codemap.words import words_of
from sweepspace_tui.core.small_files import read_small, read_start

MAX_CODE = 140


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
        # Markup writes the component `UserCard` as `<user-card>`.
        tag = "-".join(words_of(word))
        self._spellings = [word, f"<{tag}"] if "-" in tag and word[0].isupper() else [word]
        self.unread: list[str] = []
        """The text files that were too large, or could not be opened."""

    def lines(self, paths: Iterable[str]) -> Iterator[tuple[str, int, str]]:
        """The path, number and an excerpt of each line that has the word."""
        patterns = [
            whole_word(self._spellings[0]),
            *(rf"{it}(?![\w-])" for it in self._spellings[1:]),
        ]
        pattern = re.compile("|".join(patterns))
        for path in paths:
            text = self._text(path)
            if any(spelling in text for spelling in self._spellings):
                for row, line in enumerate(text.split("\n"), 1):
                    if found := pattern.search(line):
                        near = line[max(0, found.start() - MAX_CODE) : found.end() + MAX_CODE]
                        yield path, row, excerpt(near, found[0])

    def _text(self, path: str) -> str:
        if language_of(path) is by_name()["Binary"]:
            return ""
        try:
            content = read_small(self._folder / path)
        except OSError:
            if b"\0" not in (read_start(self._folder / path, 8000) or b""):
                self.unread.append(path)
            return ""
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return content.decode("utf-16", errors="replace")
        # Source may hold a NUL in a string, but has no run of them.
        return "" if b"\0\0" in content[:8000] else content.decode("utf-8-sig", errors="replace")
