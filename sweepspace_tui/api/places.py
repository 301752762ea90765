"""Where the window shows a pane, a task or a bot."""

from sweepspace_tui.core.summary import Waiting
from sweepspace_tui.workspace import Workspace

_TASK_PAGES = {"plan": "Plan", "ready": "Diff"}


async def select(workspace: Workspace, target: Waiting) -> str:
    """Selects what `target` is about, if that is still there. Returns the view that shows it."""
    if target.about in ("pane", "chat"):
        if target.about == "pane" and any(it.id == target.id for it in workspace.panes.all()):
            workspace.panes.focus(str(target.id))
        return "Agents"
    if target.about == "bot":
        (await workspace.services()).bots.view_state.selected = str(target.id)
        return "Bots"
    if target.about == "task":
        crew = (await workspace.services()).crew
        if isinstance(target.id, int) and crew.board.find(target.id):
            from sweepspace_tui.work.crew.tasks import TaskChanged

            place = crew.view_state
            place.selected, place.page = target.id, _TASK_PAGES.get(target.kind, "Steps")
            place.filter, place.archive, place.branch = "", False, None
            workspace.events.emit(TaskChanged(target.id))
        return "Board"
    return workspace.view


def is_shown(workspace: Workspace, item: Waiting) -> bool:
    """Whether the window, if one is open, has the item in front."""
    view, services = workspace.view, workspace.loaded
    if item.about == "pane":
        return view == "Agents" and workspace.panes.tab_set.focus == item.id
    if item.about == "task" and services:
        place = services.crew.view_state
        return (
            view == "Board" and not place.branch and (not place.page or place.selected == item.id)
        )
    if item.about == "bot" and services:
        return view == "Bots" and services.bots.view_state.selected == item.id
    return item.about == "card" or (item.about == "chat" and view == "Agents")
