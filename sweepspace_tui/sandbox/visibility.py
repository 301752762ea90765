"""Which of the user's folders a confined command may read. Every system's backend follows this.

The home folder and other projects are hidden, and toolchains in them are shown again. All of it
blocks.
"""

import os
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path

from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system import paths
from sweepspace_tui.system.paths import real
from sweepspace_tui.system.project_keys import read_record

_BASES = {".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME", ".cache": "XDG_CACHE_HOME"}
_SYSTEM = re.compile(r"/(usr(/[^/]+)?|etc|s?bin|lib\w*|var(/[^/]+)?|opt|nix|run|tmp|snap|mnt(/.)?)")
"""Commands need these, even if the user has once opened one as a project."""
_MOST_SIBLINGS = 3
"""Of more projects side by side, their folder is hidden instead, which is quicker."""
_SYSTEM_PROGRAMS = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")
"""Always visible, and too full to look at each program."""
_PROGRAM_FOLDERS = ("bin", ".bin", "sbin", "condabin", "Scripts", "cmd")
_ENVIRONMENTS = (".venv", "venv", "env")
_BASE_PYTHON = re.compile(r"(?m)^home\s*=\s*(.*\S)")
_NAMES_A_FILE = re.compile(
    r"""(?imx)^[ \t]*(?:(path) | excludesfile | attributesfile | hookspath | template(?:dir)?
    | sslcainfo | cafile | cainfo | cert | identityfile | include)[ \t=]+"?([^"\r\n]*[^"\s])"""
)


@cache
def _rows() -> dict[str, list[str]]:
    return tomllib.loads(
        resources.files(__package__).joinpath("visibility.toml").read_text("utf-8")
    )


def homes() -> set[Path]:
    if sys.platform == "win32":
        return {Path.home()}
    import pwd

    found = {Path.home()}
    # ssh and Java take their home from the password database, not from HOME.
    with suppress(KeyError):
        found.add(Path(pwd.getpwuid(os.getuid()).pw_dir))
    return found


def expand(names: Iterable[str], environment: Mapping[str, str]) -> Iterator[Path]:
    """Those that exist of paths that start from the home folder or from a `$VARIABLE`."""
    starts = list(map(str, homes()))
    for name in names:
        if name.startswith("$"):
            variable, slash, rest = name[1:].partition("/")
            found = [environment[variable] + slash + rest] if environment.get(variable) else []
        else:
            found = [f"{home}/{name}" for home in starts]
            for usual, variable in _BASES.items():
                if name.startswith(f"{usual}/") and environment.get(variable):
                    found.append(environment[variable] + name.removeprefix(usual))
        yield from (Path(it) for it in found if os.access(it, os.F_OK) and os.path.isabs(it))


def files_named_in(settings: Path) -> Iterator[tuple[Path, bool]]:
    """Each file or folder that a settings file names, and whether it holds more settings."""
    for included, name in _NAMES_A_FILE.findall(os.fsdecode(read_small_or_empty(settings))):
        path = Path(os.path.expanduser(name))
        if (included or path.is_absolute()) and os.path.exists(path := settings.parent / path):
            yield path, bool(included)


class Visibility:
    """Paths that are shown may lead through links. Those that are hidden are real."""

    def __init__(self, spec: SandboxSpec) -> None:
        self._own = (spec.root, spec.folder)
        self._environment = environment = spec.users_environment()
        self._homes = {real(home) for home in homes() if home.is_dir()}
        self._general = set(map(real, expand(_rows()["general"], environment)))
        self._bases: dict[tuple[Path, str], list[Path]] = {}
        self._roots: dict[str, Path] = {}
        self._projects = self._known_projects()
        self.skills = list(expand(_rows()["skills"], environment))
        self.settings = list(dict.fromkeys(expand(_rows()["settings"], environment)))
        """Files to show without their sign-ins."""
        shown = [*expand(_rows()["toolchains"], environment), *self._on_path()]
        for file in self.settings:
            for path, is_settings in () if self._is_own(file) else files_named_in(file):
                if not is_settings:
                    shown.append(path)
                elif real(path) not in map(real, self.settings) and path.is_file():
                    self.settings.append(path)
        self.linked = list(filter(self._is_own, self.settings))
        """Settings that are links into the project, as in a repository of dotfiles."""
        self.settings = [path for path in self.settings if not self._is_own(path)]
        self._toolchains = [
            path for path in dict.fromkeys(shown) if not (self._is_own(path) or self._is_wide(path))
        ]
        self._real_toolchains = set(map(real, self._toolchains))
        self._hidden: tuple[set[Path], list[Path]] | None = None

    def hidden(self) -> list[Path]:
        """The home folder, and the other projects that Sweepspace knows of."""
        projects = self._known_projects()
        if not self._hidden or self._hidden[0] != projects:
            self._hidden = projects, self._hidden_for(projects)
        return self._hidden[1]

    def _hidden_for(self, projects: set[Path]) -> list[Path]:
        others = {
            root
            for root in projects
            if not any(map(root.is_relative_to, self._own)) and os.path.isdir(root)
        }
        others -= self._real_toolchains
        parents = Counter(root.parent for root in others)
        others |= {folder for folder, count in parents.items() if count > _MOST_SIBLINGS}
        return sorted(
            folder
            for folder in (*self._homes, *(each for each in others if not paths.is_too_broad(each)))
            if folder != folder.parent
            and not _SYSTEM.fullmatch(folder.as_posix())
            and not any(map(folder.is_relative_to, self._own))
        )

    def toolchains(self) -> list[Path]:
        """Asked before each command, since the last one may have made a virtual environment."""
        environments = {top / name for top in self._own for name in _ENVIRONMENTS}
        bases = {base for each in environments for base in self._base_python(each)}
        return [*self._toolchains, *sorted(bases)]

    def _known_projects(self) -> set[Path]:
        folder = paths.app_dir() / "projects"
        for key in os.listdir(folder) if folder.is_dir() else ():
            if key not in self._roots and (record := read_record(folder / key)):
                self._roots[key] = real(record.root)
        return set(self._roots.values())

    def _on_path(self) -> Iterator[Path]:
        """Each folder on PATH, what the links in it lead to, and their installations."""
        entries = [
            Path(each) for each in os.get_exec_path(self._environment) if os.path.isabs(each)
        ]
        folders = {each for each in entries if each.is_dir() and not self._is_own(each)}
        for folder in list(folders):
            for target in _link_targets(folder):
                yield target
                if packages := [each for each in target.parents if each.name == "node_modules"]:
                    yield packages[-1]
                # A program that is unpacked into a folder of its own keeps its library there.
                elif target.parent.name in _PROGRAM_FOLDERS or (target.parent / "lib").is_dir():
                    folders.add(target.parent)
        for folder in folders:
            if self._is_project(real(folder)):
                continue
            yield folder
            top = real(folder).parent
            by_git = any((folder / name).exists() for name in _rows()["installed_by_git"])
            if real(folder).name in _PROGRAM_FOLDERS and (by_git or not self._is_project(top)):
                yield top
                yield from self._base_python(top)

    def _base_python(self, environment: Path) -> Iterator[Path]:
        """A command can write `pyvenv.cfg`, so what that names must really be a Python."""
        text = os.fsdecode(read_small_or_empty(environment / "pyvenv.cfg"))
        if text and (environment, text) not in self._bases:
            self._bases[environment, text] = list(self._pythons_named(environment, text))
        yield from self._bases.get((environment, text), ())

    def _pythons_named(self, environment: Path, text: str) -> Iterator[Path]:
        for name in filter(os.path.isabs, _BASE_PYTHON.findall(text)[:1]):
            # On Windows it names the installation, and elsewhere its `bin`.
            program = environment / "bin" / "python"
            for top in {Path(name), Path(name).parent, real(program).parent.parent}:
                if (top / "Lib/os.py").is_file() or any(top.glob("lib/py*/os.py")):
                    yield from () if self._is_wide(top) or self._is_own(top) else (top,)

    def _is_project(self, folder: Path) -> bool:
        return folder in self._projects or os.path.exists(folder / ".git")

    def _is_own(self, path: Path) -> bool:
        """Whether it is or leads through the project, where a command can make any link."""
        steps = (path, *map(real, (path, *path.parents)))
        return any(step.is_relative_to(top) for top in self._own for step in steps)

    def _is_wide(self, path: Path) -> bool:
        path = real(path)
        return path in self._general or any(home.is_relative_to(path) for home in self._homes)


def _link_targets(folder: Path) -> set[Path]:
    """Where the links in a folder lead out of it, by the next step and in the end."""
    targets, start = set(), real(folder)
    if start.as_posix() not in _SYSTEM_PROGRAMS:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink() and os.sep in (text := os.readlink(entry)):
                    step = os.path.normpath(os.path.join(start, text))
                    if os.path.dirname(step) not in _SYSTEM_PROGRAMS:
                        targets |= {Path(step), real(entry.path)}
    return set(filter(os.path.isfile, targets))
