"""What a shell would know at each point of a command line, and what has been found so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import NamedTuple

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.core.secrets import has_key_file_name, has_secret_name, is_secret_variable
from sweepspace_tui.rules.concerns import (
    UNKNOWN,
    Access,
    Concern,
    Effects,
    Finding,
    Reach,
    Span,
    Unreadable,
    Word,
    quoted,
)
from sweepspace_tui.rules.places import FRESH_TEMP, ScopePaths

MAX_COMMANDS = 2_000
MAX_PATHS = 20_000
MAX_NESTING = 8
MAX_POSSIBILITIES = 16
MAX_VALUE = 200_000
MAX_WILD_FOLDERS = 4
_GLOB_COST = 50

DATA = UNKNOWN * 3
"""Unknown text that comes out of a file or from the web, and so can be anything."""
SOME_FILE = f"./{UNKNOWN}"
"""A name that a search of the working folder would print."""
TOKEN = f"_{UNKNOWN}"
"""A short value such as a date. Never a path's first step: `$(date +%s).log` is a plain name."""

DOT_GLOB = " dotglob"
"""Among the variables once `*` matches hidden files too."""

_WINDOWS_PATH = regex(r"([A-Za-z]:|\.\.|~)\\|\\\\\w")
_CHARACTER_CLASS = regex(r"\[\[:\w+:\]\]")
_WILD_PART = regex(r"[*?]+|\[.*?\]")
_SAME_FOLDER = regex(r"/\.(?=/|$)")
_WILD = regex(r"[*?\[]")

Variables = Mapping[str, tuple[str, ...]]
Position = tuple[tuple[str, ...], Variables]
Reader = Callable[[str, "ShellState", str | None], str]
"""Walks a script with the given input, and returns what it would print."""


class Secret(NamedTuple):
    """A secret file in a folder that a command was given."""

    path: str
    name: str
    """Below that folder."""
    spelt: str
    """With the folder as the command wrote it."""


Listing = Callable[[bool], list[Secret]]
"""The secret files among some printed names; with True, also those in the folders among them."""


class ShellState:
    """The working folders and variables of a walk. After a branch, each may have several values."""

    def __init__(
        self, cwd: str, places: ScopePaths, effects: Effects, readers: Mapping[str, Reader]
    ) -> None:
        self.places = places
        self.effects = effects
        self.readers = readers
        self.dialect = self.script = ""
        self.cwds: tuple[str, ...] = (cwd,)
        self.fallback_cwds: tuple[str, ...] = ()
        """Where the shell still is if the last `cd` failed."""
        self.variables: Variables = {}
        self.functions: dict[str, Callable[[list[Word], str | None], str]] = {}
        self.files: dict[str, str] = {}
        """What the command line itself has written, by real path."""
        self.made: tuple[str, ...] = ()
        self.copied: tuple[str, ...] = ()
        """The copies of secret files that the command line itself has made."""
        self.listings: dict[str, Listing | None] = {}
        """By the text that stands for the names. None where they cannot be known."""
        self.matched: tuple[str, ...] = ()
        """The texts that stand for a pattern's matches in a loop."""
        self.searched_elsewhere = False
        """Whether the names that a search has found may lie outside the run's folder."""
        self.words: Sequence[Word] = ()
        """The simple command that is being judged."""
        self.input: str | None = None
        """What is piped into it."""
        self.depth = 0
        self._tracks_searches = places.scope.worktree and not places.scope.confined
        self._secrets: dict[str, list[str]] = {}
        self._commands_left = MAX_COMMANDS
        self._paths_left = MAX_PATHS

    def flag(
        self, concern: Concern, reason: str, span: Span, reach: Reach = Reach.ANYWHERE
    ) -> Finding:
        finding = Finding(concern, reason, span, words=self.words, reach=reach)
        self.effects.findings.append(finding)
        return finding

    def cannot_read(self, why: str, span: Span, reach: Reach = Reach.CONFINEMENT) -> None:
        advice = "A plainer command, with names and values written out, may run without asking."
        self.flag(Concern.UNREADABLE, f"It cannot be judged, because {why}. {advice}", span, reach)
        self.effects.runs_more = True

    def reach_of(self, texts: Sequence[str]) -> Reach:
        """How far a command can get that deletes or discards only what `texts` name."""
        is_shown = all(map(self._is_bounded, texts)) and "…" not in "".join(self.cwds)
        return Reach.FOLDER if is_shown else Reach.CONFINEMENT

    def _is_bounded(self, text: str) -> bool:
        """Whether each unknown part is a name that a search has found, and so holds no `..`."""
        if UNKNOWN not in text and not self.searched_elsewhere:
            return True
        found = [it for it in (*self.listings, *self.matched) if text.startswith(it)]
        if found and self.searched_elsewhere:
            return False
        rest = text[max(map(len, found), default=0) :]
        return UNKNOWN not in rest.replace(TOKEN, "") and not (found and ".." in rest)

    def count_command(self) -> None:
        self._commands_left -= 1
        if self._commands_left < 0:
            raise Unreadable(f"it has more than {MAX_COMMANDS:,} commands")

    def read(self, dialect: str, text: str, span: Span, stdin: str | None = None) -> str:
        """Walk a script that stands at `span` of the current one."""
        if text.startswith(UNKNOWN) or DATA in text:
            self.cannot_read("it runs text that is only known when the command runs", span)
            return UNKNOWN
        if self.depth >= MAX_NESTING:
            raise Unreadable(f"it nests scripts more than {MAX_NESTING} deep")
        outer, mark = (self.dialect, self.script, self.words, self.depth), self.effects.mark()
        self.dialect, self.script, self.depth = dialect, text, self.depth + 1
        try:
            return self.readers[dialect](text, self, stdin)
        finally:
            self.dialect, self.script, self.words, self.depth = outer
            self.effects.move(mark, self.script, text, span)

    def position(self) -> Position:
        return self.cwds, self.variables

    def merge(self, other: Position) -> None:
        """Adds the folders and values of `other` to the possible ones."""
        cwds, variables = other
        if cwds is not self.cwds:
            self.cwds = _either(self.cwds, cwds)
        if variables is not self.variables:
            now = self.variables
            both = {name: _either(now.get(name, ()), values) for name, values in variables.items()}
            self.variables = {**now, **both}

    def merge_fallbacks(self) -> None:
        """Adds the folders where the shell would be if the last `cd` had failed."""
        if self.fallback_cwds:
            self.cwds, self.fallback_cwds = _either(self.cwds, self.fallback_cwds), ()

    def subshell(self) -> "_Subshell":
        return _Subshell(self, self.cwds, self.fallback_cwds, self.variables)

    def assign(self, name: str, value: str) -> None:
        if len(value) > MAX_VALUE:
            raise Unreadable(f"a value grows past {MAX_VALUE:,} characters")
        self.variables = {**self.variables, name: (value,)}

    def pass_arguments(self, words: list[Word], first: int = 1) -> None:
        numbered = {str(n): (word.text,) for n, word in enumerate(words[:10], first)}
        everything = ("\n".join(word.text for word in words[1 - first :]),)
        self.variables = {**self.variables, **numbered, "@": everything, "*": everything}

    def environment(self, name: str, span: Span) -> str:
        """Returns the value of a variable that the line has not set. Flags a secret one."""
        machine, upper = self.places.machine, name.upper()
        if upper in ("HOME", "USERPROFILE"):
            return machine.home
        if upper in ("PWD", "CD"):
            return self.cwds[0]
        if upper in ("TMPDIR", "TEMP", "TMP"):
            return "/tmp" if self.places.scope.confined else machine.variables.get(upper, "/tmp")
        if upper in machine.variables:
            return machine.variables[upper]
        if upper in ("APPDATA", "LOCALAPPDATA", "PROFILE"):
            return f"{machine.home}/AppData"
        if is_secret_variable(name):
            reason = f"It would read {quoted(name)}, which may hold a key or a password."
            finding = self.flag(Concern.SECRET, reason, span)
            finding.variable, finding.wish = name, f"read the variable {quoted(name)}"
        return UNKNOWN

    def touch(self, word: Word, access: Access) -> list[str]:
        """Judge a word as a path. Returns the real paths that it may mean."""
        text = word.text
        if "\\" in text and (
            self.dialect != "bash" or self.places.machine.windows or _WINDOWS_PATH.match(text)
        ):
            text = text.replace("\\", "/")
        is_partly_known = UNKNOWN in text
        if is_partly_known and text[0] == UNKNOWN:
            if access in ("read", "write"):
                why = "a file's name is only known when the command runs"
                self.cannot_read(why, word.span, _reach_of(access))
            text = f"./{text}"
        findings, paths = self.effects.findings, []
        before, matched = len(findings), True
        self._paths_left -= 1
        if self._paths_left < 0:
            raise Unreadable(f"it names more than {MAX_PATHS:,} files")
        for cwd in self.cwds:
            path = self.places.touch(text, cwd, access, word.span, self.effects)
            if word.glob and access != "list":
                matches = self._touch_matches(text, cwd, access, word.span)
                matched = matched and bool(matches)
                paths += matches or [path]
            else:
                paths.append(path)
        if self._tracks_searches:
            self._track_search(word, access, paths)
        # Where a pattern's matches are known, each has been judged by its content.
        judged = (
            word.glob and matched and not has_key_file_name(text.rpartition("/")[2].rstrip("*"))
        )
        if (is_partly_known or (word.glob and not judged)) and access != "list":
            self.pick(word)
        if len(findings) > before:
            for finding in findings[before:]:
                finding.words = self.words
        return paths

    def _track_search(self, word: Word, access: Access, paths: list[str]) -> None:
        """Some folders elsewhere are free to search, but what is found there is not to change."""
        places = self.places
        if access in ("list", "read"):
            self.searched_elsewhere |= not self._is_bounded(word.text) or any(
                places.within(path, places.folder) is None and not places.is_own_temp(path)
                for path in paths
            )
        elif access == "write" and self.searched_elsewhere and word.text in self.listings:
            self.cannot_read("it changes files that a search may find anywhere", word.span)

    def pick(self, word: Word) -> None:
        """Flags a name pattern that selects secret files, such as `.env*`."""
        name = word.text.rpartition("/")[2].replace(UNKNOWN, "*")
        if not name.startswith("!") and has_secret_name(name.rstrip("*")):
            reason = f"It would read files named {quoted(name)}, which may hold keys or passwords."
            self.flag(Concern.SECRET, reason, word.span)

    def expand(self, word: Word) -> list[str]:
        """The values that a loop over `word` needs to be walked with."""
        if not word.glob:
            return [word.text]
        probe = ShellState(self.cwds[0], self.places, Effects(), self.readers)
        probe.dialect, probe.variables = self.dialect, self.variables
        probe.touch(word, "use")
        self._paths_left -= MAX_PATHS - probe._paths_left
        # Of a pattern's matches, only those that would ask differ from the rest.
        risky = dict.fromkeys(each.path for each in probe.effects.findings if each.path)
        pattern = _WILD_PART.sub(UNKNOWN, word.text)
        pattern = f"./{pattern}" if pattern[0] == UNKNOWN else pattern
        if UNKNOWN not in word.text:
            self.matched += (pattern,)
        return [pattern, *list(risky)[:20]]

    def secrets(self, folder: str) -> list[str]:
        copies = [path for path in self.copied if self.places.within(path, folder)]
        if folder not in self._secrets:
            self._secrets[folder] = self.places.secrets(folder)
        return self._secrets[folder] + copies

    def note_listing(self, text: str, listing: Listing | None) -> str:
        """Records `listing` for the names in `text`. Returns them respelt to be unique."""
        if self.places.scope.confined:
            return text
        lines = []
        for line in text.split("\n"):
            if UNKNOWN in line or "*" in line:
                if line in self.listings:
                    folder, _, name = line.rpartition("/")
                    folder = _SAME_FOLDER.sub("", folder) or "."
                    line = f"{folder}{'/.' * len(self.listings)}/{name}"
                self.listings[line] = listing
            lines.append(line)
        return "\n".join(lines)

    def is_folder(self, path: str) -> bool:
        if self.made and any(self.places.within(each, path) is not None for each in self.made):
            return True
        return path == FRESH_TEMP or self.places.disk.kind(path) == "folder"

    def enter(self, word: Word) -> None:
        if word.text[:1] == UNKNOWN:
            self.cannot_read("its working folder is only known when the command runs", word.span)
            return
        before = len(self.effects.findings)
        folders = self.touch(word, "read" if word.glob else "list")
        places = self.places
        outside = [each for each in folders if places.within(each, places.folder) is None]
        if word.glob or len(outside) < len(folders):
            # Whatever then runs outside the project asks for itself.
            del self.effects.findings[before:]
        if UNKNOWN not in word.text and not all(map(self.is_folder, folders)):
            self.fallback_cwds = _either(self.fallback_cwds, self.cwds)
        self.variables = {**self.variables, "OLDPWD": self.cwds}
        self.cwds = _either(tuple(outside), tuple(folders[:4] if word.glob else folders))

    def _touch_matches(self, text: str, cwd: str, access: Access, span: Span) -> list[str]:
        steps = text.split("/")
        wild = [index for index, step in enumerate(steps) if _WILD.search(step)]
        if not wild:
            return []
        fixed = "/".join(steps[: wild[0]]) or ("/" if text.startswith("/") else ".")
        folder = self.places.locate(fixed, cwd).rstrip("/")
        is_private = self.places.scope.confined and folder in self.places.temp_folders
        if is_private or folder.startswith("//"):
            return []
        rest = "/".join(steps[wild[0] :]).replace(UNKNOWN, "*").replace("[^", "[!")
        patterns = _CHARACTER_CLASS.sub("?", rest).split("/")
        found = (
            self.places.disk.matches(folder, patterns) if len(wild) <= MAX_WILD_FOLDERS else None
        )
        if found and self.dialect == "bash" and self.places.machine.windows:
            # Git's bash passes over hidden names. With no match, the program gets the pattern.
            shown = [path for path in found if not _hides(path[len(folder) + 1 :], patterns)]
            found = shown or found
        if found is None:
            why = f"{quoted(text)} matches too many files to look at"
            self.cannot_read(why, span, _reach_of(access))
        elif "**" in patterns or DOT_GLOB in self.variables:
            # In zsh, and in Bash when told so, these match more than the plain reading has found.
            found += [
                path
                for path in self.secrets(folder)
                if fnmatch(name := path[len(folder) + 1 :], rest.replace("**/", "*"))
                and ("**" in patterns or name.count("/") == len(patterns) - 1)
                and (DOT_GLOB in self.variables or "/." in f"/{rest}" or "/." not in f"/{name}")
            ]
        self._paths_left -= _GLOB_COST + (MAX_PATHS if found is None else len(found))
        names = [self.places.within(each, cwd) or each for each in found or ()]
        return [self.places.touch(name, cwd, access, span, self.effects) for name in names]


@dataclass(slots=True)
class _Subshell:
    """Restores the working folder and the variables on exit."""

    state: ShellState
    cwds: tuple[str, ...]
    fallback_cwds: tuple[str, ...]
    variables: Variables

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        state = self.state
        state.cwds, state.fallback_cwds, state.variables = (
            self.cwds,
            self.fallback_cwds,
            self.variables,
        )


def _reach_of(access: Access) -> Reach:
    return Reach.READING if access == "read" else Reach.CONFINEMENT


def _hides(name: str, patterns: list[str]) -> bool:
    pairs = zip(name.split("/"), patterns, strict=False)
    return any(step[:1] == "." != pattern[:1] for step, pattern in pairs)


def _either(some: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    both = tuple(dict.fromkeys(some + others))
    if len(both) > MAX_POSSIBILITIES:
        raise Unreadable(
            f"a folder or a variable has more than {MAX_POSSIBILITIES} possible values"
        )
    return both
