"""Which of the rules and skills one agent must be given, by its data file. All of it blocks."""

import json
import os
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweepspace_tui.agents.definition import NamesInConfig, Reads
from sweepspace_tui.agents.templates import expand_path
from sweepspace_tui.context import briefing, native, texts
from sweepspace_tui.context.rules_file import Part
from sweepspace_tui.context.skills import Skill
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.jsonc import as_json


@dataclass(frozen=True)
class Unread:
    text: str
    """The rules and the list of skills, as the model gets them."""
    skills: list[Skill]
    files: list[Path]
    """Where else in its folder the agent could come upon those rules."""


def unread(
    reads: Reads, folder: Path, parts: list[Part], skills: list[Skill], *, has_tool: bool
) -> Unread:
    names = [*reads.rules, *(_names(reads.more_rules, folder) if reads.more_rules else ())]
    files = [file for name in names for file in _named(folder, name) if os.path.isfile(file)]
    files = files[:1] if reads.first_only else files
    parts = native.unread_rules(parts, folder, files, follows_imports=reads.imports)
    folders = [folder / expand_path(name) for name in reads.skills]
    skills = native.unlisted_skills(skills, folders, lenient=reads.loose_headers)
    copies = [file for file in native.copies(parts, folder) if file not in files]
    return Unread(briefing.whole(parts, skills, has_tool=has_tool), skills, copies)


def _named(folder: Path, name: str) -> list[Path]:
    is_pattern = "*" in name and not os.path.isabs(name)
    return sorted(folder.glob(name)) if is_pattern else [folder / expand_path(name)]


def _names(setting: NamesInConfig, folder: Path) -> list[str]:
    """Returns the names in the first config file that has the setting, skipping broken ones."""
    for name in setting.files:
        with suppress(FileProblem, ValueError, LookupError, TypeError, RecursionError):
            text = texts.read_text(folder / expand_path(name))
            is_toml = name.endswith(".toml")
            value: Any = tomllib.loads(text) if is_toml else json.loads(as_json(text))
            for key in setting.key:
                value = value[key]
            names = [value] if isinstance(value, str) else value
            return [each for each in names if isinstance(each, str) and Path(each).name == each]
    return []
