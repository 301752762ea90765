"""What is kept of the panes between one host and the next. Never their screens or environments."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from sweepspace_tui.store.database import Database
from sweepspace_tui.system.paths import moved
from sweepspace_tui.terminal.layout import Split, Tree
from sweepspace_tui.terminal.tabs import PaneTab, TabSet


@dataclass(frozen=True)
class SavedPane:
    id: str
    argv: list[str]
    cwd: str
    title: str
    name: str
    agent: str | None
    shell: bool
    size: tuple[int, int] | None
    interrupted: bool = False
    """Its agent was in a turn."""
    unseen: bool = False
    """Its agent had finished, and the user had not looked."""


@dataclass(frozen=True)
class SavedLayout:
    tab_set: TabSet
    panes: list[SavedPane]
    last_id: int

    @classmethod
    async def read(cls, database: Database) -> Self:
        row = await database.row("SELECT saved FROM pane_desk")
        if row is None:
            return cls(TabSet(), [], 0)
        data = json.loads(row["saved"])
        tabs = tuple(PaneTab(**tab | {"tree": _tree(tab["tree"])}) for tab in data["desk"]["tabs"])
        panes = [
            SavedPane(**pane | {"size": pane["size"] and tuple(pane["size"])})
            for pane in data["panes"]
        ]
        return cls(TabSet(tabs, data["desk"]["current"]), panes, data["last_id"])

    def after_move(self, old_root: Path, root: Path) -> Self:
        panes = [replace(it, cwd=str(moved(Path(it.cwd), old_root, root))) for it in self.panes]
        return replace(self, panes=panes)

    async def write(self, database: Database) -> None:
        # `desk` is its name in the stored format. `asdict` would take ten times as long.
        data = {"desk": self.tab_set, "panes": self.panes, "last_id": self.last_id}
        text = json.dumps(data, default=_as_dict)
        await database.execute("REPLACE INTO pane_desk VALUES (1, ?)", [text])


def _as_dict(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _tree(data: Any) -> Tree:
    if isinstance(data, str):
        return data
    return Split(data["across"], tuple(map(_tree, data["parts"])), tuple(data["shares"]))
