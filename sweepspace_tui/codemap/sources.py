"""Reads one file and prepares all that the cache keeps about it. Safe in any thread."""

import codecs
import functools
import hashlib
import json
import os
import re
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

from sweepspace_tui.codemap.embedded import shown_text
from sweepspace_tui.codemap.extract import extract
from sweepspace_tui.codemap.languages import Language, language_of
from sweepspace_tui.codemap.model import MAX_FILES, UNSETTLED
from sweepspace_tui.codemap.words import Row, search_rows, whole_file

MAX_BYTES = 1024 * 1024
LONG_LINE = 1000
INLINE_TEST = re.compile(r"(?:^|\.)tests?\.")
"""Finds the symbols in a source file's own module of tests, as Rust has."""

_TEST = re.compile(
    r"""
      (?:^|/) (?: tests | __tests__ | __mocks__ | testdata | e2e | \w+[_.][Tt]ests | Tests ) /
    | (?:^|/) (?: test | spec ) / (?! .*\.(?:pyi?|md)$ )  # in Python, `x.test` is often a library
    | ^test/
    | (?:^|/) (?: test_[^/]+ | tests\.py | conftest\.py ) $
    | (?: [._-](?:test|spec|unittest) | [A-Za-z]Tests? ) \.\w+ $
    """,
    re.VERBOSE,
)


@dataclass
class SourceFile:
    path: str
    stamp: int
    digest: bytes = b""
    skipped: str = ""
    """Why the file is left out, if it is."""
    text: str | None = None
    """None if it is skipped or the cache has this version already."""
    language: str = ""
    links: str = ""
    definitions: list[tuple[object, ...]] = field(default_factory=list)
    """Each `Definition` as a plain tuple, which passes between processes several times faster."""
    rows: list[Row] = field(default_factory=list)


@functools.lru_cache(MAX_FILES)
def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def wide_encoding(content: bytes) -> str:
    """UTF-16 or UTF-32 if a byte order mark says so, as in what Windows PowerShell saves."""
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else ""


def decode(content: bytes) -> str:
    text = content.decode(wide_encoding(content) or "utf-8", "replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n") if "\r" in text else text


def read_as(path: str, content: bytes) -> tuple[Language, str]:
    """A file's language, and its text as the map keeps it."""
    text = decode(content)
    language = language_of(path, text)
    return language, shown_text(language, text)


def load(folder: Path, path: str, stamp: int, cached: Container[tuple[str, bytes]]) -> SourceFile:
    try:
        with open(f"{folder}/{path}", "rb") as file:
            content = file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1)
    except OSError:
        # Another program may only be holding it for a moment.
        return SourceFile(path, UNSETTLED, b"unreadable", "unreadable")
    source = SourceFile(path, stamp, hashlib.sha1(content, usedforsecurity=False).digest())
    if (path, source.digest) in cached:
        return source
    source.skipped = reason_to_skip(path, content)
    if source.skipped:
        return source
    language, text = read_as(path, content)
    found = extract(language, text)
    source.language = language.name
    source.text = text
    source.links = json.dumps([found.package, found.imports, found.mentions])
    definitions = [whole_file(path, text), *found.definitions]
    source.definitions = list(map(tuple, definitions))
    source.rows = search_rows(path, text, definitions)
    return source


def reason_to_skip(path: str, content: bytes) -> str:
    if len(content) > MAX_BYTES:
        return "oversized"
    if b"\0" in content[:8000]:
        return "binary"
    if ".min." in path.rpartition("/")[2]:
        return "minified"
    # One long line of data in a written file is not minification: most of it must be such lines.
    if len(content) > 110 * (content.count(b"\n") + 1) and not language_of(path).prose:
        packed = [line for line in content.split(b"\n") if len(line) > LONG_LINE]
        signs = sum(line.count(b";") + line.count(b",") + line.count(b"(") for line in packed)
        size = sum(map(len, packed))
        if size > 0.8 * len(content) and signs * 100 > size:
            return "minified"
    return ""
