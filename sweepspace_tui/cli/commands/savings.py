"""Show the tokens that the map has saved, by agent, tool and day."""

from contextlib import AsyncExitStack
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.cli.frame import Arguments, command, project, report, table
from sweepspace_tui.core.text import count
from sweepspace_tui.system import paths

if TYPE_CHECKING:
    from sweepspace_tui.codemap.savings import SavingsEntry, Tally


@command()
def savings(arguments: Arguments) -> None:
    import asyncio

    from sweepspace_tui.codemap.savings import BASELINE, total, totals_by

    entries, off = asyncio.run(_read(project()))
    whole = total(entries)
    value: dict[str, object] = {**_fields(whole), "method": BASELINE, "switched_off": off}
    outcome = "lost" if whole.saved < 0 else "saved"
    parts = [f"{count(abs(whole.saved), 'token')} {outcome} ({BASELINE})."]
    for key in ("agent", "tool", "day"):
        tallies = totals_by(entries, attrgetter(key))
        value[f"{key}s"] = [{key: name, **_fields(tally)} for name, tally in tallies.items()]
        rows = [(name, *(f"{n:,}" for n in _fields(t).values())) for name, t in tallies.items()]
        if rows:
            parts.append(table([(key.title(), "Calls", "Baseline", "Sent", "Saved"), *rows]))
    if off:
        parts.append(f"Switched off: {', '.join(off)}.")
    report(arguments, value, "\n\n".join(parts))


def _fields(tally: "Tally") -> dict[str, int]:
    return {**vars(tally), "saved": tally.saved}


async def _read(root: Path) -> tuple[list["SavingsEntry"], list[str]]:
    from sweepspace_tui.codemap.savings import read_entries, switched_off
    from sweepspace_tui.store.database import Database
    from sweepspace_tui.store.preferences import Preferences

    folder = paths.made_project_dir(root)
    async with AsyncExitStack() as closing:
        project = await Database.open(folder / "project.db", "project")
        closing.push_async_callback(project.close)
        shared = await Database.open(paths.shared_database(), "shared")
        closing.push_async_callback(shared.close)
        return await read_entries(project), sorted(await switched_off(Preferences(shared)))
