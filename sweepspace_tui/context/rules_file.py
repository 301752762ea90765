"""The project's rules file, and the files that it brings in with `@path`. All of it blocks."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sweepspace_tui.context import front_matter, texts
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.store.user_files import MAX_BYTES
from sweepspace_tui.system.paths import real

NAMES = ("SWEEP.md", "CLAUDE.md", "AGENTS.md")
"""In the order in which they are tried."""
MAX_HOPS = 4
MAX_FILES = 50
MAX_MENTIONS = 1000
_MAX_PATTERN = 500

_PATTERN = regex(r"(?:^|[,\n])[\s\[]*(?:- +)?((?:\{[^{}]*\}|\[[^][]*\]|[^,\n\]])+)")
_FENCE = regex(r"\s*(`{3,}|~{3,})")
_CODE_OR_MENTION = regex(r"`+[^`]*`+|(?<!\S)@((?:\\ |[^\s#`]){1,260})")


@dataclass(frozen=True)
class Part:
    """One rules file's name and text."""

    name: str
    text: str
    paths: tuple[str, ...] = ()
    """Patterns of the files that it applies to. Empty means all."""


@dataclass(frozen=True)
class Rules:
    present: tuple[str, ...] = ()
    """Which of `NAMES` the project has."""
    chosen: str | None = None
    """The user's choice. While that file is missing, the first that is present stands in."""
    name: str | None = None
    """The active one of `NAMES`."""
    path: Path | None = None
    parts: tuple[Part, ...] = ()
    """The active file, then those that it brings in."""
    problems: tuple[FileProblem, ...] = ()

    @property
    def text(self) -> str:
        """The active file's own."""
        return self.parts[0].text if self.parts else ""


def find(root: Path, chosen: str | None) -> Rules:
    try:
        paths = texts.entries(root)
    except FileProblem as problem:
        return Rules(chosen=chosen, problems=(problem,))
    found = {name: path for name in NAMES if (path := texts.named(paths, name))}
    name = chosen if chosen in found else next(iter(found), None)
    if name is None:
        return Rules(chosen=chosen)
    parts, problems = read(found[name], root)
    return Rules(tuple(found), chosen, name, found[name], tuple(parts), tuple(problems))


def read(path: Path, root: Path) -> tuple[list[Part], list[FileProblem]]:
    """The file and what it brings in, each once."""
    try:
        text, paths = texts.read_markdown(path, root), tuple[str, ...]()
        if "rules" in path.parent.parts and path.name not in NAMES:
            text, paths = _without_header(path, text)
    except FileProblem as problem:
        return [], [problem]
    reading = _ImportReader(real(root))
    name = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.as_posix()
    reading.add(path, name, text, 0)
    return [replace(part, paths=paths) for part in reading.parts], reading.problems


def _without_header(path: Path, text: str) -> tuple[str, tuple[str, ...]]:
    """The body of a file in `.claude/rules`, and the patterns in its header's `paths`."""
    header, body = front_matter.split(path, text)
    paths = header.values.get("paths") or []
    # On one line, or in a list that is not valid YAML, as with an unquoted `**/*.ts`.
    found = _PATTERN.findall(paths) if isinstance(paths, str) else paths
    patterns = [str(each).strip(" \"'") for each in found] if isinstance(found, list) else []
    return body, tuple(each for each in patterns if 0 < len(each) <= _MAX_PATTERN)


class _ImportReader:
    def __init__(self, root: Path) -> None:
        self.parts: list[Part] = []
        self.problems: list[FileProblem] = []
        self._root = root
        self._seen: set[Path] = set()
        self._size = self._mentions = 0

    def add(self, path: Path, name: str, text: str, hops: int) -> None:
        self._seen.add(real(path))
        self._size += len(text.encode())
        self.parts.append(Part(name, text.strip()))
        for line, mention in _mentions(text):
            self._mentions += 1
            if self._mentions > MAX_MENTIONS:
                return
            target = _target(real(path).parent, mention)
            if target is None or real(target) in self._seen:
                continue
            try:
                brought = self._bring(target, hops)
            except FileProblem as problem:
                cause = f"`@{mention}` is left out: {problem.cause}"
                self.problems.append(FileProblem(path, line, cause))
            else:
                shown = real(target).relative_to(self._root).as_posix()
                self.add(target, shown, brought, hops + 1)

    def _bring(self, target: Path, hops: int) -> str:
        if not real(target).is_relative_to(self._root):
            raise FileProblem(target, None, "it is outside the project.")
        if hops >= MAX_HOPS or len(self.parts) >= MAX_FILES:
            raise FileProblem(
                target, None, f"the limits are {MAX_HOPS} hops and {MAX_FILES} files."
            )
        text = texts.read_text(target)
        if self._size + len(text.encode()) > MAX_BYTES:
            raise FileProblem(target, None, f"the rules would pass {MAX_BYTES // 1024} KB in all.")
        return text


def _target(folder: Path, mention: str) -> Path | None:
    """The file that `@mention` names. None for `@someone` or `@scope/package`."""
    # Merely looking at `\\server\share` makes Windows sign in there.
    if re.match(r"[\\/]{2}", mention):
        return None
    for name in (mention, mention.rstrip(".,;:!?)")):
        path = folder / os.path.expanduser(name.replace("\\ ", " "))
        if os.path.isfile(path):
            return path
    return None


def _mentions(text: str) -> Iterator[tuple[int, str]]:
    """Each `@path` outside code, with its line."""
    fence = ""
    for number, line in enumerate(text.split("\n"), 1):
        mark = _FENCE.match(line)
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif mark and "`" not in line[mark.end() :]:
            fence = mark[1]
        elif "@" in line:
            yield from ((number, name) for name in _CODE_OR_MENTION.findall(line) if name)
