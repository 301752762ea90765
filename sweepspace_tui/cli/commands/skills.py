"""List the skills that agents can load."""

import sys

from sweepspace_tui.cli import frame
from sweepspace_tui.core.text import one_line


def configure(parser: frame.Parser) -> None:
    frame.subcommands(parser)("list", list_skills)


def list_skills(arguments: frame.Arguments) -> None:
    """List the skills in use. Problems go to stderr."""
    from sweepspace_tui.context.skills import SkillScanner

    root = frame.project()
    skills = SkillScanner(root).scan()
    for skill in skills:
        for problem in skill.problems:
            print(f"sweepspace: {one_line(str(problem))}", file=sys.stderr)
    usable = [skill for skill in skills if not skill.problem]
    rows = [(skill.name, skill.scope, skill.description[:100]) for skill in usable]
    text = frame.table(rows) or "No skills. Each is a file .claude/skills/NAME/SKILL.md."
    frame.report(arguments, [skill.facts(root) for skill in usable], text)
