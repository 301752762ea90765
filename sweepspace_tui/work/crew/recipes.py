"""Picks a project's install commands from `dependencies.toml`. All of it blocks."""

import re
import shlex
import sys
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from sweepspace_tui.system.programs import find_program

MANIFEST_BYTES = 4 * 1024 * 1024
PYTHON = "python" if sys.platform == "win32" else "python3"
_PIP = ".venv/Scripts/pip" if sys.platform == "win32" else ".venv/bin/pip"
_FIELD = re.compile(r"\{\??(\w+)\}")


@dataclass(frozen=True)
class Recipe:
    install: str
    installer: str
    folder: str
    """Where the dependencies go."""
    run: str
    """Starts a script of a workspace's package. Empty where there are none."""
    runtime: str
    """Prints the version of the language that the dependencies are installed for."""
    again: str
    """In place of `install`, on a copy of an earlier install."""

    @property
    def is_movable(self) -> bool:
        """On Windows, each .exe in a virtual environment holds the path of its Python."""
        return sys.platform != "win32" or self.folder != ".venv"


def recipes_for(folder: Path, path: str) -> list[Recipe]:
    """One for each kind of dependency that the project declares."""
    text = resources.files(__package__).joinpath("dependencies.toml").read_text("utf-8")
    table = tomllib.loads(text)
    values = _python_values(folder, table["groups"])
    recipes: dict[str, Recipe] = {}
    for row in table["recipe"]:
        files = [file for file in folder.glob(row["file"]) if file.is_file()]
        if "holding" in row:
            files = [it for it in files if any(map(_start_of(it).__contains__, row["holding"]))]
        if files and ("needs" not in row or find_program(row["needs"], path)):
            commands = row["commands"]
            again = row.get("again", [it for it in commands if it != table["makes_venv"]])
            recipe = Recipe(
                _joined(commands, values),
                row["installer"],
                row["folder"],
                row.get("run", ""),
                _filled(table["runtimes"][row["folder"]], values),
                _joined(again, values),
            )
            recipes.setdefault(recipe.folder, recipe)
    return list(recipes.values())


def read_manifest(file: Path, parse: Callable[[str], object]) -> dict[str, Any]:
    """Empty if it is missing or broken. The package manager reports that better."""
    try:
        return table_at(parse(_start_of(file)))
    except (OSError, ValueError, RecursionError):
        return {}


def table_at(data: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _start_of(file: Path) -> str:
    with file.open("rb") as opened:
        return opened.read(MANIFEST_BYTES).decode("utf-8-sig", errors="replace")


def _joined(commands: list[str], values: dict[str, list[str]]) -> str:
    return " && ".join(filter(None, (_filled(it, values) for it in commands)))


def _filled(command: str, values: dict[str, list[str]]) -> str:
    words = []
    for word in command.split():
        field = _FIELD.fullmatch(word)
        if field and "?" in word and not values[field[1]]:
            return ""
        words += values[field[1]] if field else [word]
    return shlex.join(words)


def _python_values(folder: Path, wanted: list[str]) -> dict[str, list[str]]:
    def chosen(names: Iterable[str]) -> list[str]:
        """Without a plain `test`, a name such as `unit-tests` stands for it."""
        plain = [name for name in names if name.lower() in wanted]
        if any("test" in name.lower() for name in plain):
            return plain
        return plain + [name for name in names if re.search(r"(?i)\btests?\b", _normal(name))][:1]

    project = read_manifest(folder / "pyproject.toml", tomllib.loads)
    groups = table_at(project, "dependency-groups")
    poetry = table_at(project, "tool", "poetry")
    extras = chosen(table_at(project, "project", "optional-dependencies"))
    poetry_extras = extras or chosen(table_at(poetry, "extras"))
    requirements = _requirements(groups, chosen(groups))
    direct = _requirements(table_at(project, "project"), ["dependencies"])
    return {
        "python": [PYTHON],
        "pip": [_PIP],
        "requirement_files": _each("-r", sorted(f.name for f in folder.glob("requirements*.txt"))),
        # A setup.py does not say which extras it has, and pip passes over unknown ones.
        "with_extras": [f".[{','.join(poetry_extras or wanted)}]"],
        "group_requirements": requirements,
        "pins": _pins(folder, ["pytest", *requirements, *direct]),
        "uv_groups": _each("--group", chosen(groups)),
        "uv_extras": _each("--extra", extras),
        "poetry_groups": _each("--with", chosen(table_at(poetry, "group"))),
        "poetry_extras": _each("--extras", poetry_extras),
    }


def _requirements(groups: dict[str, Any], names: list[str]) -> list[str]:
    """Those of these groups and of the ones they include. pip has `--group` only since 25.1."""
    left = {_normal(name): items for name, items in groups.items() if isinstance(items, list)}
    queue, found = list(names), []
    for name in queue:
        for item in left.pop(_normal(name), []):
            if isinstance(item, dict):
                queue.append(str(item.get("include-group")))
            elif isinstance(item, str) and item.strip()[:1].isalnum():
                found.append(item.strip())
    return list(dict.fromkeys(found))


def _pins(folder: Path, requirements: list[str]) -> list[str]:
    """Holds pip to the versions in a lock file whose own tool the user does not have."""
    versions: dict[str, set[str]] = {}
    for lock in ("uv.lock", "poetry.lock"):
        packages = read_manifest(folder / lock, tomllib.loads).get("package")
        for package in map(table_at, packages if isinstance(packages, list) else ()):
            source = table_at(package, "source")
            if "version" in package and (not source or "registry" in source):
                versions.setdefault(_normal(str(package.get("name"))), set()).add(
                    str(package["version"])
                )
    pins = []
    for requirement in requirements:
        name = re.split(r"[^\w.-]", requirement)[0]
        if len(locked := list(versions.get(_normal(name), ()))) == 1:
            pins.append("".join((f"{name}=={locked[0]}", *requirement.partition(";")[1:])))
    return list(dict.fromkeys(pins))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _each(option: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (option, value)]
