"""What an agent reads by itself, which is left out so that it gets nothing twice.

Text is compared, not names: one file may be a link to another, a copy of it, or bring it in, and a
worktree's may be older than the user's own. All of it blocks.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from sweepspace_tui.context import rules_file, skills
from sweepspace_tui.context.rules_file import Part
from sweepspace_tui.context.skills import Skill


def unread_rules(
    parts: Sequence[Part], folder: Path, files: Sequence[Path], *, follows_imports: bool
) -> list[Part]:
    """The parts that are not in `files`, which the agent reads when it starts in `folder`."""
    known = set()
    for file in files:
        read, _ = rules_file.read(file, folder)
        known |= {part.text for part in (read if follows_imports else read[:1])}
    return [part for part in parts if part.text not in known]


def copies(parts: Sequence[Part], folder: Path) -> list[Path]:
    """The files in `folder` that hold these rules, under their own name or another."""
    given, files = {part.text for part in parts}, [folder / part.name for part in parts]
    for file in (folder / name for name in rules_file.NAMES):
        read, _ = rules_file.read(file, folder)
        if read and read[0].text in given and file not in files:
            files.append(file)
    return files


def unlisted_skills(
    usable: Sequence[Skill], folders: Sequence[Path], *, lenient: bool
) -> list[Skill]:
    """The skills that the agent does not find in `folders`, of which the first wins."""

    def is_listed(skill: Skill) -> bool:
        files = (folder / skill.folder.name / skills.FILE for folder in folders)
        file = next(filter(os.path.isfile, files), None)
        if file is None:
            return False
        theirs = skill if file == skill.path else skills.read(file, skill.scope)
        is_read = theirs.form == "plain" or (lenient and theirs.form == "loose")
        return is_read and (theirs.description, theirs.body) == (skill.description, skill.body)

    return [skill for skill in usable if not is_listed(skill)]


def hold_commands(folder: Path) -> bool:
    """Whether an agent in `folder` could run a command by loading a skill by itself."""
    return any(
        # It may read a file that we cannot.
        skill.has_commands or (not skill.body and os.path.isfile(skill.path))
        for skill in skills.SkillScanner(folder).scan()
        if ".agents" not in skill.path.parts
    )
