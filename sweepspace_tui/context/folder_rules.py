"""Finds the rules besides the active file, in the places where Claude Code looks. All of it blocks.

Some apply from the start. Those of a subfolder, and those with `paths`, apply to certain files.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path, PurePosixPath

from sweepspace_tui.context import rules_file, texts
from sweepspace_tui.context.rules_file import Part
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.store.user_files import MAX_BYTES
from sweepspace_tui.system.agent_settings import claude_folder
from sweepspace_tui.system.paths import real

MAX_RULE_FILES = 200
_MAX_PATTERNS = 1000
_BESIDE_ACTIVE = (".claude/CLAUDE.md", ".claude/rules", "CLAUDE.local.md")
_IN_SUBFOLDER = (*rules_file.NAMES, *_BESIDE_ACTIVE)
_IN_PARENT = ("CLAUDE.md", *_BESIDE_ACTIVE)
_MANAGED = {
    "win32": "C:/Program Files/ClaudeCode",
    "darwin": "/Library/Application Support/ClaudeCode",
}.get(sys.platform, "/etc/claude-code")
_BRACES = regex(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class FolderRules:
    """Each text is in only one of these, and once."""

    personal: tuple[Part, ...] = ()
    """The user's and their organisation's, for all projects."""
    parents: tuple[Part, ...] = ()
    """From the folders above the project."""
    project: tuple[Part, ...] = ()
    """The active file's, then the rest of the project's and those of the opened subfolder."""
    problems: tuple[FileProblem, ...] = ()


def at_start(root: Path, active: Sequence[Part], opened: Sequence[str]) -> FolderRules:
    """`active` are the active file's parts, and `opened` the current subprojects."""
    reader = _Reader(root, {part.text for part in active})
    personal = reader.personal()
    project = [*active, *reader.read(root, _BESIDE_ACTIVE)]
    for folder in opened:
        project += reader.read(root / folder, _IN_SUBFOLDER)
    parents = reader.parents()
    return FolderRules(_always(personal), _always(parents), _always(project), (*reader.problems,))


def _always(parts: Sequence[Part]) -> tuple[Part, ...]:
    return tuple(part for part in parts if not part.paths)


def for_files(
    root: Path, names: Iterable[PurePosixPath], *, personal: bool
) -> tuple[list[Part], list[FileProblem]]:
    """The rules for these files of the project. Some may have applied from the start too."""
    reader, names = _Reader(root, set()), list(names)
    users = reader.personal()
    scoped = [*(users if personal else ()), *reader.parents(), *reader.read(root, _BESIDE_ACTIVE)]
    parts = [part for part in scoped if part.paths and _matches(part, names)]
    reader.problems.clear()  # Those were reported at the start.
    for folder in sorted({each for name in names for each in (name, *name.parents) if each.name}):
        if real(root / folder).is_relative_to(root) and "node_modules" not in folder.parts:
            inside = [name.relative_to(folder) for name in names if name.is_relative_to(folder)]
            found = reader.read(root / folder, _IN_SUBFOLDER)
            parts += [part for part in found if not part.paths or _matches(part, inside)]
    return parts, reader.problems


class _Reader:
    def __init__(self, root: Path, known: set[str]) -> None:
        self.problems: list[FileProblem] = []
        self._root = root
        self._known = known
        self._seen: set[Path] = set()
        self._room = MAX_BYTES
        self._excluded = list(_excluded(root))

    def personal(self) -> list[Part]:
        places = {Path(_MANAGED): ".claude/rules", claude_folder(): "rules"}
        return [
            part
            for folder, rules in places.items()
            # These are the user's own, so they may bring in files from anywhere.
            for part in self.read(folder, ("CLAUDE.md", rules), Path(real(folder).anchor))
        ]

    def parents(self) -> list[Part]:
        above = reversed(self._root.parents[:-1])
        return [part for folder in above for part in self.read(folder, _IN_PARENT, folder)]

    def read(self, folder: Path, names: Sequence[str], top: Path | None = None) -> list[Part]:
        """Imports and linked folders must stay inside `top`, which is the project by default."""
        top = top or self._root
        parts: list[Part] = []
        for name in names:
            try:
                for file in _files(folder, name, top):
                    if isinstance(file, FileProblem):
                        self.problems.append(file)
                    else:
                        parts += self._read_file(file, top)
            except FileProblem as problem:
                if folder.is_relative_to(self._root):
                    self.problems.append(problem)
        return parts

    def _read_file(self, file: Path, top: Path) -> Iterator[Part]:
        if file in self._seen or any(fnmatchcase(file.as_posix(), x) for x in self._excluded):
            return
        self._seen.add(file)
        in_project = top == self._root
        parts, problems = rules_file.read(file, top)
        self.problems += problems
        for part in parts:
            if part.text and part.text not in self._known:
                if len(part.text) > self._room:
                    cause = f"it is left out: the rules would pass {MAX_BYTES // 1024} KB in all."
                    self.problems.append(FileProblem(file, None, cause))
                    return
                self._room -= len(part.text)
                if not part.paths:
                    self._known.add(part.text)
                yield part if in_project else replace(part, name=(top / part.name).as_posix())


def _files(folder: Path, name: str, top: Path) -> list[Path | FileProblem]:
    """The file of that name, in any letter case, or the Markdown files under a `rules` folder."""
    path = folder / name
    if path.name == "rules":
        files: list[Path | FileProblem] = []
        for each in texts.folders_under(path, depth=8):
            # A clone could link to a folder of the user's private notes.
            if not real(each).is_relative_to(real(top)):
                if real(each.parent).is_relative_to(real(top)):
                    files.append(FileProblem(each, None, "it links out of the project."))
                continue
            files += [file for file in texts.entries(each) if file.suffix.lower() == ".md"]
            if len(files) > MAX_RULE_FILES:
                raise FileProblem(path, None, f"it has more than {MAX_RULE_FILES} rules files.")
        return files
    file = texts.named(texts.entries(path.parent), path.name)
    # `docs/agents.md` is a manual, not rules.
    is_manual = file and path.parent.name != ".claude" and file.stem.islower()
    return [file] if file and not (is_manual and name in rules_file.NAMES) else []


def _excluded(root: Path) -> Iterator[str]:
    """The patterns of `claudeMdExcludes` in Claude Code's settings."""
    files = (root / ".claude/settings.json", root / ".claude/settings.local.json")
    for file in (claude_folder() / "settings.json", *files):
        with suppress(FileProblem, ValueError, LookupError, TypeError, RecursionError):
            patterns = json.loads(texts.read_text(file))["claudeMdExcludes"]
            if isinstance(patterns, list):
                yield from (each.replace(os.sep, "/") for each in map(str, patterns))


def _matches(part: Part, names: Sequence[PurePosixPath]) -> bool:
    from pathspec import GitIgnoreSpec

    for pattern in islice((one for each in part.paths for one in _expand(each)), _MAX_PATTERNS):
        with suppress(ValueError, re.error):
            if any(map(GitIgnoreSpec.from_lines([pattern.removeprefix("./")]).match_file, names)):
                return True
    return False


def _expand(pattern: str) -> Iterator[str]:
    """`*.{ts,tsx}` gives two patterns."""
    if braces := _BRACES.search(pattern):
        for choice in braces[1].split(","):
            yield from _expand(pattern[: braces.start()] + choice.strip() + pattern[braces.end() :])
    else:
        yield pattern
