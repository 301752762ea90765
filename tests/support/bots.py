"""Bots that are put in a state without running a brain."""

from sweepspace_tui.store.database import Database
from sweepspace_tui.system.paths import project_dir
from sweepspace_tui.work.bots.records import Turn


async def researcher_with_a_turn(bots, project, said):
    """Hires Researcher, and records a finished turn of it as run 1."""
    await bots.library.hire("researcher", "personal")
    database = await Database.open(project_dir(project) / "project.db", "project")
    await database.execute(
        "INSERT INTO runs (who, brain, started_at, token_cap, state) "
        "VALUES ('Researcher', 'opencode', 0, 1, 'done')"
    )
    await database.close()
    await bots.records.add_turn(Turn(1, "researcher", "You", said))
