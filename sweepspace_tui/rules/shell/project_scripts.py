"""Finds the command lines behind a project's named scripts, as in `npm run reset`."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.shell.arguments import ParsedCommand
from sweepspace_tui.rules.shell.state import ShellState

_RUNS_TESTS = regex(r"(?<![a-z])(tests?|e2e|specs?)(?![a-z])", re.IGNORECASE)
_PICKS_PACKAGE = ("-w", "--workspace", "-F", "--filter")
_ALL_PACKAGES = ("-r", "--recursive", "--workspaces")
_RULE = regex(r"^([^\s:=#][^:=#\n]*)::?(?![:=])([^\n]*)\n((?:\t.*\n|#.*\n|\n)*)", re.MULTILINE)
_MAKE_VARIABLE = regex(r"^(\w+)[ \t]*[:?]?=[ \t]*(.*)", re.MULTILINE)


class Script(NamedTuple):
    name: str
    folder: str
    text: str


def scripts_of(call: ParsedCommand, state: ShellState) -> Iterator[Script]:
    """Leaves out those that run tests, whose databases are made to be emptied."""
    for cwd in state.cwds:
        found = _FINDERS[call.entry.scripts](call, cwd, state)
        yield from (script for script in found if not _RUNS_TESTS.search(script.name))


def _in_package_json(call: ParsedCommand, cwd: str, state: ShellState) -> Iterator[Script]:
    names = [word.text for word in call.operands]
    picked = [word.text for option, _, word in call.values if option in _PICKS_PACKAGE]
    if call.entry.name == "yarn workspace":
        picked, names = names[:1], [name for name in names[1:] if name != "run"]
    if not names:
        return
    disk, top = state.places.disk, cwd
    while "/" in top and not _text(f"{top}/package.json", state):
        top = top.rpartition("/")[0]
    files = [f"{top}/package.json"]
    if picked or not call.flags.isdisjoint(_ALL_PACKAGES):
        # Two levels hold a workspace's packages: `api`, `packages/api`.
        folders = [it for it in disk.matches(top, ["*"]) or () if not it.endswith("/node_modules")]
        files += [f"{it}/package.json" for it in folders]
        files += [file for it in folders for file in disk.matches(it, ["*", "package.json"]) or ()]
    for file in files:
        folder, manifest = file.rpartition("/")[0], _json(file, state)
        label = f"{folder[len(top) :]} {manifest.get('name')}"
        if not picked or any(each.strip("./*^{}") in label for each in picked):
            for name in (f"pre{names[0]}", names[0], f"post{names[0]}"):
                yield from (Script(names[0], folder, it) for it in _lines(manifest, name))


def _in_composer_json(call: ParsedCommand, cwd: str, state: ShellState) -> Iterator[Script]:
    for word in call.operands[:1]:
        for line in _lines(_json(f"{cwd}/composer.json", state), word.text):
            yield Script(word.text, cwd, re.sub("^@", "composer ", line.removeprefix("@php ")))


def _in_makefile(call: ParsedCommand, cwd: str, state: ShellState) -> Iterator[Script]:
    given = [word.text for _, role, word in call.values if role == "read"]
    files = (
        state.places.locate(it, cwd) for it in given or ("GNUmakefile", "makefile", "Makefile")
    )
    text = next(filter(None, (_text(file, state) for file in files)), "").replace("\\\n", " ")
    variables = dict(_MAKE_VARIABLE.findall(text), MAKE="make")
    rules = [(it[0].split(), it[1].split(), it[2]) for it in _RULE.findall(f"{text}\n")]
    default = [names[0] for names, _, _ in rules if not names[0].startswith(".")][:1]
    targets = [word.text for word in call.operands if "=" not in word.text] or default
    for target in targets:  # Grows with what each one needs.
        for names, needs, recipe in rules:
            if target in names and not _RUNS_TESTS.search(target):
                targets += [name for name in needs if name not in targets]
                lines = re.sub(r"(?m)^\t[@+\s-]*", "", recipe)
                plain = re.sub(r"\$[({](\w+)[)}]", lambda it: variables.get(it[1], "_"), lines)
                yield Script(target, cwd, plain.replace("$$", "$"))


def _text(path: str, state: ShellState) -> str:
    return (state.files.get(path) or state.places.disk.text(path) or "").removeprefix("\ufeff")


def _json(path: str, state: ShellState) -> dict[str, Any]:
    try:
        data = json.loads(_text(path, state))
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}


def _lines(manifest: dict[str, Any], name: str) -> list[str]:
    scripts = manifest.get("scripts")
    value = scripts.get(name) if isinstance(scripts, dict) else None
    return [it for it in (value if isinstance(value, list) else [value]) if isinstance(it, str)]


_FINDERS: dict[str, Callable[[ParsedCommand, str, ShellState], Iterator[Script]]] = {
    "package.json": _in_package_json,
    "composer.json": _in_composer_json,
    "Makefile": _in_makefile,
}
