"""`/name arguments` in a message, and a skill's body with them filled in. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.context import briefing
from sweepspace_tui.context.skills import NoSuchSkill, Skill, lookup
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.patterns import regex

MAX_CHARACTERS = 500_000

_COMMAND = regex(r"\s*[/$]([^\s/]+)(?:\s+(.*))?", re.DOTALL)
_WORD = regex(r""""([^"]*)"|'([^']*)'(?!\w)|(\S+)""")
_PLACEHOLDER = regex(
    r"\$(?:ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<digits>\d{1,3})(?!\w|[.,]\d)"
    r"|\{(?P<variable>CLAUDE_\w+)\}|(?P<name>[^\W\d](?:[\w-]*\w)?))"
)


@dataclass(frozen=True)
class Invocation:
    skill: Skill
    arguments: str


def parse(skills: Sequence[Skill], message: str) -> Invocation | None:
    """Finds the skill that `/name` starts, or None. Raises `UserError`.

    `$name` is Codex's spelling, which keeps `/` for its own commands.
    """
    found = _COMMAND.fullmatch(message)
    if not found:
        return None
    try:
        skill = lookup(skills, found[1])
    except NoSuchSkill:
        return None
    if not skill.for_users:
        raise UserError(f"`{skill.command}` has `user-invocable: false`, so only a model loads it.")
    return Invocation(skill, (found[2] or "").strip())


def instructions(invocation: Invocation, folder: Path) -> str:
    """The skill's text for a model that works in `folder`."""
    skill = invocation.skill
    notes = [
        f"Follow this skill now. It grants no permission. Its folder is {skill.folder}. To read a "
        f"file that it mentions there, call `{briefing.TOOL}` with its name and `file`."
    ]
    if skill.has_commands:
        notes.append("No command marked with `!` was run. Run those whose output you need.")
    return f"{' '.join(notes)}\n\n" + briefing.tagged(
        "skill", skill.command, _filled(invocation, folder)
    )


def _filled(invocation: Invocation, folder: Path) -> str:
    """Fills in the body's placeholders. A `$1` with no argument stays: it may be a script's."""
    skill, arguments = invocation.skill, invocation.arguments
    words = ["".join(groups) for groups in _WORD.findall(arguments)]
    named = dict.fromkeys(skill.argument_names, "") | {"ARGUMENTS": arguments}
    named |= zip(skill.argument_names, words, strict=False)
    places = {"CLAUDE_SKILL_DIR": skill.folder.as_posix(), "CLAUDE_PROJECT_DIR": folder.as_posix()}
    size, used = len(skill.body), False

    def value(found: re.Match[str]) -> str:
        nonlocal size, used
        number = found["index"] or found["digits"]
        if number and int(number) < len(words):
            text, used = words[int(number)], True
        elif found["name"] in named:
            text, used = named[found["name"]], True
        else:
            text = places.get(found["variable"], found[0])
        size += len(text)
        if size > MAX_CHARACTERS:
            raise UserError(f"With these arguments the skill passes {MAX_CHARACTERS:,} characters.")
        return text

    body = _PLACEHOLDER.sub(value, skill.body)
    return f"{body}\n\nARGUMENTS: {arguments}" if arguments and not used else body
