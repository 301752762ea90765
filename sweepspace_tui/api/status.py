"""A project's panes, cards, tasks and bots in brief. It is read from memory and loads nothing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sweepspace_tui.workspace import Workspace

if TYPE_CHECKING:
    from sweepspace_tui.work.crew.tasks import Task


@dataclass(frozen=True)
class ItemStatus:
    id: str | int
    name: str
    state: str


@dataclass(frozen=True)
class ProjectStatus:
    panes: list[ItemStatus]
    cards: list[ItemStatus]
    tasks: list[ItemStatus] | None
    """None, like `bots`, until the services are loaded. Till then none of them is at work."""
    bots: list[ItemStatus] | None


def project_status(workspace: Workspace) -> ProjectStatus:
    if not (services := workspace.loaded):
        return ProjectStatus(panes(workspace), cards(workspace), None, None)
    tasks = [task_status(task) for task in services.crew.board.all() if not task.archived]
    return ProjectStatus(panes(workspace), cards(workspace), tasks, bots(workspace))


def panes(workspace: Workspace) -> list[ItemStatus]:
    return [ItemStatus(pane.id, pane.title, pane.state) for pane in workspace.panes.all()]


def cards(workspace: Workspace) -> list[ItemStatus]:
    return [ItemStatus(card.id, card.title, "waiting") for card in workspace.asks.open]


def bots(workspace: Workspace) -> list[ItemStatus]:
    if not (services := workspace.loaded):
        return []
    known = services.bots.library.bots.items()
    return [ItemStatus(name, bot.title, services.bots.status(name)) for name, bot in known]


def task_status(task: "Task") -> ItemStatus:
    return ItemStatus(task.id, task.title, task.state)
