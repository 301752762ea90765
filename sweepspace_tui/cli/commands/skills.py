"""List the skills that agents can load."""

from sweepspace_tui.cli.frame import Arguments, command, project, report, table, warn
from sweepspace_tui.core.text import one_line


@command()
def list_(arguments: Arguments) -> None:
    """List the skills in use. Problems go to stderr."""
    from sweepspace_tui.context.skills import SkillScanner

    root = project()
    skills = SkillScanner(root).scan()
    for skill in skills:
        for problem in skill.problems:
            warn(f"sweepspace: {one_line(str(problem))}")
    usable = [skill for skill in skills if not skill.problem]
    rows = [(skill.name, skill.scope, skill.description[:100]) for skill in usable]
    text = table(rows) or "No skills. Each is a file .claude/skills/NAME/SKILL.md."
    report(arguments, [skill.facts(root) for skill in usable], text)
