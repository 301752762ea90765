"""The languages that the map reads, from `languages.toml`."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent

_INTERPRETER = re.compile(r"#! *\S*/(?:env +(?:-\S+ +|\w+=\S* +)*)?([a-z-]+)")


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    suffixes: Sequence[str] = ()
    interpreters: Sequence[str] = ()
    imports: str = "paths"
    lexer: str = "text"
    grammar: str = ""
    queries: Sequence[str] = ()
    embedded: str = ""
    implicit: bool = False
    folder_is_package: bool = False
    bare_calls: bool = False
    constructors: Sequence[str] = ()
    lead: Sequence[str] = ("//", "/*", "*", "@")
    rescue: str = ""
    defines: str = ""
    opens: str = ""
    members: Sequence[str] = ()
    by_lines: bool = False
    prose: bool = False
    mapped: bool = True


@functools.cache
def by_name() -> dict[str, Language]:
    entries = tomllib.loads((FOLDER / "languages.toml").read_text(encoding="utf-8"))
    for name, entry in entries.items():
        entries[name] = entries.get(entry.pop("like", ""), {}) | {"interpreters": ()} | entry
    return {name: Language(name, **entry) for name, entry in entries.items()}


@functools.cache
def by_suffix() -> dict[str, Language]:
    return {suffix: language for language in by_name().values() for suffix in language.suffixes}


def suffix_of(path: str) -> str:
    """In lower case, with its dot. A name without one stands for itself, as `rakefile` does."""
    name = path.rpartition("/")[2]
    return name[max(0, name.rfind(".")) :].lower()


def language_of(path: str, text: str = "") -> Language:
    """By the file's suffix, else by the `#!` line of its text, else plain text."""
    if language := by_suffix().get(suffix_of(path)):
        return language
    if program := _INTERPRETER.match(text):
        for language in by_name().values():
            if program[1] in language.interpreters:
                return language
    return by_name()["Text"]


def is_mapped(path: str) -> bool:
    return language_of(path).mapped
