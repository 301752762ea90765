"""The files that decide what a check finds. A task must not pass by changing them."""

import configparser
import json
import re
import tomllib
from collections.abc import Sequence
from typing import Any

from sweepspace_tui.checks import linters
from sweepspace_tui.checks.commands import split_folder, words_in
from sweepspace_tui.sandbox.files import File, Files

_STARTED = re.compile(
    r"(?:^|[;&|(\n]|\b(?:(?:ba|z)?sh|source|python[\d.]*|node|ruby|perl|run)(?=\s))"
    r"(?=\s*(?:\./)?([\w./-]+))"
)
_RECIPES = {"makefile": "make", "justfile": "just", "tox.ini": "tox", "noxfile.py": "nox"}
_NODE_KEYS = ("scripts", "eslintConfig", "prettier", "jest")


def held_to_base(commands: Sequence[str], names: Sequence[str]) -> list[str]:
    """The linter settings and check scripts among `names`. Checks use the base's version."""
    lines = map(split_folder, commands)
    started = {folder + name for folder, line in lines for name in _STARTED.findall(line)}
    return [n for n in names if n in started or any(it.is_set_by(n) for it in linters.known())]


def loosened(commands: Sequence[str], names: Sequence[str], base: Files, now: Files) -> list[str]:
    """The files among `names` whose linter settings have changed. Blocks.

    They also hold dependencies or build steps, so the base's version cannot be used.
    """
    words = words_in(commands)
    return [n for n in names if _part(n, base.get(n), words) != _part(n, now.get(n), words)]


def _part(name: str, file: File | None, words: set[str]) -> Any:
    name = name.rpartition("/")[2].lower()
    tools = {"pytest", "coverage", *(linter.name for linter in linters.known())}
    if not file:
        return {}
    try:
        if _RECIPES.get(name) in words or name in ("pytest.ini", "tsconfig.json"):
            return file.digest
        if name == "pyproject.toml":
            table = tomllib.loads(file.read().decode("utf-8-sig")).get("tool", {})
            return {tool: table[tool] for tool in tools if tool in table}
        if name == "package.json":
            package = json.loads(file.read())
            return {key: package[key] for key in _NODE_KEYS if key in package}
        if name in ("setup.cfg", "tox.ini"):
            parser = configparser.ConfigParser(interpolation=None)
            parser.read_string(file.read().decode("utf-8-sig"))
            return {s: dict(parser[s]) for s in parser if tools & set(re.split(r"\W", s))}
    except (ValueError, TypeError, OSError, configparser.Error):
        return file.digest
    return {}
