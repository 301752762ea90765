"""Print the project's rules and skills, as agents get them."""

from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.cli.frame import Arguments, command, project, report, warn
from sweepspace_tui.core.text import one_line
from sweepspace_tui.system import paths

if TYPE_CHECKING:
    from sweepspace_tui.context.context import Context


@command()
def context(arguments: Arguments) -> None:
    import asyncio

    from sweepspace_tui.context import briefing

    found = asyncio.run(_read(project()))
    for problem in found.problems:
        warn(f"sweepspace: {one_line(str(problem))}")
    rules, skills = found.rules, [each for each in found.usable_skills if each.for_models]
    parts = [*found.all_rules.personal, *found.all_rules.parents, *found.all_rules.project]
    text = briefing.whole(parts, skills)
    value = {
        "rules_file": rules.path and rules.path.name,
        "rules": [{"path": part.name, "text": part.text} for part in parts],
        "skills": [skill.facts(found.root) for skill in skills],
        "text": text,
    }
    report(arguments, value, text or "Agents get no rules and no skills in this project.")


async def _read(root: Path) -> "Context":
    from sweepspace_tui.context.context import Context
    from sweepspace_tui.core.events import Events
    from sweepspace_tui.store.database import Database
    from sweepspace_tui.store.preferences import Preferences

    shared = await Database.open(paths.shared_database(), "shared")
    try:
        context = Context(root, Preferences(shared), Events())
        await context.refresh()
        return context
    finally:
        await shared.close()
