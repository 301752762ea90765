"""The subfolders of a project in which the user has opened Sweepspace, as in a monorepo.

The project is still the whole checkout. These folders add their own settings to it. All of it
blocks, and the command line imports it at start.
"""

from __future__ import annotations

import os

from sweepspace_tui.core.quick import TYPE_CHECKING, NamedTuple, dumps, loads, read_bytes
from sweepspace_tui.system.folders import data_folder, upwards
from sweepspace_tui.system.marks import AGENT_MARK

if TYPE_CHECKING:
    from _typeshed import StrPath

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


def file_of(root: StrPath) -> str:
    return os.path.join(data_folder(root), "subprojects.json")


def read(root: StrPath) -> Subprojects:
    try:
        stored = loads(read_bytes(file_of(root)))
        return Subprojects(tuple(stored["current"]), tuple(stored["known"]))
    except (OSError, ValueError, LookupError, TypeError):
        return Subprojects()


def record_opened(root: StrPath, folder: StrPath) -> None:
    """Notes that the user opened Sweepspace in `folder`. A command in a pane does not count."""
    if AGENT_MARK in os.environ or "SWEEPSPACE_PANE" in os.environ:
        return
    inside = os.path.normcase(os.path.join(root, ""))
    current = tuple(
        each[len(inside) :].replace(os.sep, "/")
        for each in reversed(upwards(os.path.realpath(folder)))
        if os.path.normcase(each).startswith(inside) and _has_settings(each)
    )
    before = read(root)
    now = Subprojects(current, tuple(sorted({*before.known, *current})))
    if now != before:
        from pathlib import Path

        from sweepspace_tui.system.paths import made_project_dir

        draft = made_project_dir(Path(root)) / f"subprojects.{os.getpid()}"
        draft.write_bytes(dumps(now._asdict()).encode())
        draft.replace(file_of(root))


def _has_settings(folder: str) -> bool:
    return not _SETTINGS.isdisjoint(map(str.lower, os.listdir(folder)))
