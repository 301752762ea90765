"""The subfolders of a project in which the user has opened Sweepspace, as in a monorepo.

The project is still the whole checkout. These folders add their own settings to it. All of it
blocks, and the command line imports it at start.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.paths import made_project_dir, project_dir

_SETTINGS = frozenset(
    ("sweep.yaml", ".sweepspace", ".claude", ".agents", "sweep.md", "claude.md", "agents.md",
     "claude.local.md")
)  # fmt: skip


class Subprojects(NamedTuple):
    """Folders that have settings of their own, relative to the project and outermost first."""

    current: tuple[str, ...] = ()
    """Those round the folder that was opened last."""
    known: tuple[str, ...] = ()
    """All that were ever opened, so that opening another turns off no check and no rule."""


def file_of(root: Path) -> Path:
    return project_dir(root) / "subprojects.json"


def read(root: Path) -> Subprojects:
    try:
        stored = json.loads(file_of(root).read_bytes())
        return Subprojects(tuple(stored["current"]), tuple(stored["known"]))
    except (OSError, ValueError, LookupError, TypeError):
        return Subprojects()


def record_opened(root: Path, folder: Path) -> None:
    """Notes that the user opened Sweepspace in `folder`. A command in a pane does not count."""
    if os.environ.keys() & {AGENT_MARK, "SWEEPSPACE_PANE"}:
        return
    folder = folder.resolve()
    chain = (each for each in (*reversed(folder.parents), folder) if root in each.parents)
    current = tuple(each.relative_to(root).as_posix() for each in chain if _has_settings(each))
    before = read(root)
    now = Subprojects(current, tuple(sorted({*before.known, *current})))
    if now != before:
        draft = made_project_dir(root) / f"subprojects.{os.getpid()}"
        draft.write_bytes(json.dumps(now._asdict()).encode())
        draft.replace(file_of(root))


def _has_settings(folder: Path) -> bool:
    return not _SETTINGS.isdisjoint(map(str.lower, os.listdir(folder)))
