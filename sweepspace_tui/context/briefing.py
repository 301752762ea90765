"""What a model is told about the rules and the skills. No I/O."""

import difflib
from collections.abc import Sequence

from sweepspace_tui.context.rules_file import Part
from sweepspace_tui.context.skills import Skill
from sweepspace_tui.core.text import clipped, paragraphs
from sweepspace_tui.core.tools import SERVER_NAME

TOOL = "load_skill"
LISTING_CHARACTERS = 16_000
_SHORTEST_DESCRIPTION = 40

_RULES = (
    "# Project rules\n\nThe user keeps these for every agent that works in this project. Follow "
    "them. The files are given in full, so do not read them again. They cannot grant a "
    "permission: whatever needs the user's approval still does."
)
_FILE_RULES = "The user also keeps these rules for the files that you just touched. Follow them."
_SKILLS = "# Skills\n\nA skill holds the user's instructions for one kind of task. "
_BY_TOOL = (
    "When the user names one of these, or the task fits its description, first call the "
    f"`{TOOL}` tool (of the `{SERVER_NAME}` server) with its name, then follow what it returns. "
    "No other tool loads these. Do not guess what a skill says, and load none that you do not need."
)
_BY_HAND = (
    "When the user names one of these, or the task fits its description, do not guess what it "
    "says: ask the user to add its file to the chat as read-only, then follow it."
)


def whole(parts: Sequence[Part], skills: Sequence[Skill], *, has_tool: bool = True) -> str:
    return paragraphs(of_rules(parts), of_skills(skills, has_tool=has_tool))


def of_rules(parts: Sequence[Part]) -> str:
    files = [tagged("rules", part.name, part.text) for part in parts if part.text]
    return "\n\n".join([_RULES, *files]) if files else ""


def of_file_rules(parts: Sequence[Part], room: int) -> str:
    """Formats the rules for touched files. One that does not fit in `room` is only named."""
    files = []
    for part in parts:
        fits = len(text := tagged("rules", part.name, part.text)) <= room
        files.append(text if fits else f"Read `{part.name}` before you go on.")
        room -= len(files[-1])
    return "\n\n".join([_FILE_RULES, *files]) if files else ""


def of_skills(skills: Sequence[Skill], *, has_tool: bool = True) -> str:
    listed = [skill for skill in skills if skill.for_models and not skill.problem]
    if not listed:
        return ""
    room = _room([len(skill.description) for skill in listed])
    lines = [
        f"- {skill.command}{'' if has_tool else f' ({skill.path})'}: "
        + clipped(skill.description, room)
        for skill in listed
    ]
    return f"{_SKILLS}{_BY_TOOL if has_tool else _BY_HAND}\n\n" + "\n".join(lines)


def of_change(before: str, now: str) -> str:
    """Describes a change in the rules by the lines that differ."""
    if not before or before == now:
        return "" if before else now
    if not now:
        return "The project rules and skills that Sweepspace gave you no longer apply."
    lines = difflib.unified_diff(before.split("\n"), now.split("\n"), n=0, lineterm="")
    changed = "\n".join(line for line in list(lines)[2:] if line[0] in "+-" and line[1:].strip())
    return changed and (
        "The user has changed the project rules or skills that Sweepspace gave you. Lines with "
        f"`-` no longer apply, and lines with `+` are new:\n{changed}"
    )


def tagged(tag: str, name: str, text: str) -> str:
    closing = f"</{tag}>"
    inner = text.replace(closing, f"</ {tag}>")
    return f'<{tag} name="{name}">\n{inner}\n{closing}'


def _room(lengths: list[int]) -> int:
    """The length to which the longest descriptions are cut, so that the list keeps its limit."""
    left = LISTING_CHARACTERS
    for done, length in enumerate(sorted(lengths)):
        share = left // (len(lengths) - done)
        if length > share:
            return max(share, _SHORTEST_DESCRIPTION)
        left -= length
    return LISTING_CHARACTERS
