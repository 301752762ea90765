"""What programs do, loaded from `commands/*.yaml`. docs/extending.md has the fields."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.store.package_data import package_yaml


@dataclass(frozen=True, slots=True)
class Operands:
    """The role of each argument that is no option: `text read... write`."""

    first: tuple[str, ...] = ()
    rest: str = "any"
    last: str = ""
    is_uniform: bool = True
    """All have one role, and it begins no other command line."""

    @classmethod
    def parse(cls, text: str) -> "Operands":
        head, dots, last = text.partition("...")
        roles = head.split()
        is_uniform = len(roles) == 1 and not dots and roles[0] not in COMMAND_ROLES
        return cls(tuple(roles[:-1]), roles[-1], last.strip() if dots else "", is_uniform)


@dataclass(frozen=True, slots=True)
class Case:
    """Conditions on a command's arguments, and the fields that apply when they all hold."""

    flags: frozenset[str]
    also: frozenset[str]
    without: frozenset[str]
    operand: re.Pattern[str] | None
    """Searched for in the operands, joined by single spaces."""
    value: tuple[frozenset[str], re.Pattern[str]] | None
    exists: bool
    fed: bool
    concern: str | None
    why: str
    operands: Operands | None
    options: dict[str, str]
    prints: str
    searches: str
    takes: str
    lists: str
    queries: str


@dataclass(slots=True)
class CommandEntry:
    name: str = ""
    style: str = "posix"
    options: dict[str, str] = field(default_factory=dict)
    """Those that take a value, and the value's role."""
    known: tuple[str, ...] = ()
    """Every option that an abbreviation may stand for."""
    operands: Operands = Operands()
    positions: tuple[str, ...] = ()
    stops_at: int = -1
    """From this operand on, options belong to another program."""
    concern: str = ""
    why: str = ""
    cases: tuple[Case, ...] = ()
    subcommands: dict[str, "CommandEntry"] = field(default_factory=dict)
    shares_options: bool = True
    builtin: str = ""
    interprets: str = ""
    prints: str = ""
    searches: str = ""
    takes: str = ""
    lists: str = ""
    queries: str = ""
    launches: bool = False
    scripts: str = ""
    greedy: frozenset[str] = frozenset()
    """Options whose values run on to the next option."""
    only_looks: bool = False
    loopback_is_fine: bool = False
    shadows: bool = False
    in_this_shell: bool = False
    confined_needs: str = ""


COMMAND_ROLES = frozenset({"run", "program", "bash-line", "powershell-line", "cmd-line"})
"""Roles whose word begins another program's command line."""
UNLISTED = CommandEntry()
_PLAIN_FIELDS = (
    "style", "why", "shares_options", "builtin", "interprets", "prints", "only_looks",
    "loopback_is_fine", "shadows", "in_this_shell", "confined_needs", "searches", "takes",
    "lists", "queries", "launches", "scripts",
)  # fmt: skip


def rows() -> Iterator[dict[str, Any]]:
    for file in sorted(Path(__file__).with_name("commands").iterdir()):
        yield from package_yaml(file)


@cache
def table() -> dict[str, dict[str, CommandEntry]]:
    """Returns the commands of each shell by name. Plain programs are under the empty key."""
    shells: dict[str, dict[str, CommandEntry]] = {"": {}, "bash": {}, "powershell": {}, "cmd": {}}
    for row in rows():
        fields = _fields(row)
        for name in row["names"].split(","):
            for path in itertools.product(*(word.split("|") for word in name.split())):
                _add(shells[row.get("shell", "")], path, fields)
    return {shell: shells[""] | entries for shell, entries in shells.items()}


@cache
def wiping_programs() -> frozenset[str]:
    """The programs that have a way to wipe data, and the shells, which can run them."""

    def wipes(entry: CommandEntry) -> bool:
        concerns = {entry.concern, *(case.concern for case in entry.cases)}
        own = bool(entry.queries) or not concerns.isdisjoint(("wipe", "remote-wipe"))
        return own or entry.interprets == "bash" or any(map(wipes, entry.subcommands.values()))

    return frozenset(name for name, entry in table()[""].items() if wipes(entry))


def _add(level: dict[str, CommandEntry], path: tuple[str, ...], fields: dict[str, Any]) -> None:
    parent = UNLISTED
    for depth, word in enumerate(path, 1):
        if word not in level:
            level[word] = CommandEntry(" ".join(path[:depth]), parent.style)
            if parent.shares_options:
                level[word].options = parent.options
                level[word].confined_needs = parent.confined_needs
        parent = level[word]
        level = parent.subcommands
    for key, value in fields.items():
        setattr(parent, key, parent.options | value if key == "options" else value)


def _fields(row: dict[str, Any]) -> dict[str, Any]:
    cases = tuple(map(_case, row.get("cases", ())))
    options, operands = _options(row), Operands.parse(row.get("operands", "any"))
    roles = (*operands.first, operands.rest)
    flags = [flag for case in cases for flag in sorted(case.flags | case.also | case.without)]
    if row.get("style") == "powershell":
        flags = [*options, *flags]
    stops_at = next((at for at, role in enumerate(roles) if role in COMMAND_ROLES), -1)
    return {key: row[key] for key in _PLAIN_FIELDS if key in row} | {
        "options": options,
        "operands": operands,
        "positions": tuple(row.get("positions", "").split()),
        "greedy": frozenset(row.get("greedy", "").split()),
        "known": tuple(dict.fromkeys(flags)),
        "stops_at": row.get("stops_at", stops_at),
        "concern": row.get("is", ""),
        "cases": cases,
    }


def _options(row: dict[str, Any]) -> dict[str, str]:
    return {name: role for role, names in row.get("options", {}).items() for name in names.split()}


def _case(row: dict[str, Any]) -> Case:
    def names(key: str) -> frozenset[str]:
        return frozenset(row.get(key, "").split())

    return Case(
        names("with"),
        names("and_with"),
        names("without"),
        regex(row["operand"], re.IGNORECASE) if "operand" in row else None,
        (names("option"), regex(row["value"], re.IGNORECASE)) if "value" in row else None,
        row.get("exists", False),
        row.get("fed", False),
        row.get("is"),
        row.get("why", ""),
        Operands.parse(row["operands"]) if "operands" in row else None,
        _options(row),
        row.get("prints", ""),
        row.get("searches", ""),
        row.get("takes", ""),
        row.get("lists", ""),
        row.get("queries", ""),
    )
