"""Print the project's rules and skills, as agents get them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.cli import frame
from sweepspace_tui.core.text import one_line
from sweepspace_tui.system import paths

if TYPE_CHECKING:
    from sweepspace_tui.context.context import Context


def configure(parser: frame.Parser) -> None:
    frame.command(parser, run)


def run(arguments: frame.Arguments) -> None:
    import asyncio

    from sweepspace_tui.context import briefing

    context = asyncio.run(_read(frame.project()))
    for problem in context.problems:
        print(f"sweepspace: {one_line(str(problem))}", file=sys.stderr)
    rules, skills = context.rules, [each for each in context.usable_skills if each.for_models]
    parts = [*context.all_rules.personal, *context.all_rules.parents, *context.all_rules.project]
    text = briefing.whole(parts, skills)
    value = {
        "rules_file": rules.path and rules.path.name,
        "rules": [{"path": part.name, "text": part.text} for part in parts],
        "skills": [skill.facts(context.root) for skill in skills],
        "text": text,
    }
    frame.report(arguments, value, text or "Agents get no rules and no skills in this project.")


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
