"""The top bar's screens, in order. Each is imported when it is first shown."""

from collections.abc import Callable

from sweepspace_tui.core.background import preload
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.workspace import Workspace


def _agents(workspace: Workspace) -> View:
    from sweepspace_tui.ui.panes.view import AgentsView

    return AgentsView(workspace)


def _board(workspace: Workspace) -> View:
    from sweepspace_tui.ui.board.view import BoardView

    return BoardView(workspace.crew, workspace.gatekeeper.log)


def _bots(workspace: Workspace) -> View:
    from sweepspace_tui.ui.bots.view import BotsView

    return BotsView(workspace)


def _map(workspace: Workspace) -> View:
    from sweepspace_tui.ui.map.view import MapView

    return MapView(workspace.code_map, workspace.events)


def _savings(workspace: Workspace) -> View:
    from sweepspace_tui.ui.savings.view import SavingsView

    return SavingsView(workspace.savings, workspace.events, workspace.agents)


def _settings(workspace: Workspace) -> View:
    from sweepspace_tui.ui.settings.tabs import settings_view

    return settings_view(workspace)


VIEWS: dict[str, Callable[[Workspace], View]] = {
    "Agents": _agents,
    "Board": _board,
    "Bots": _bots,
    "Map": _map,
    "Savings": _savings,
    "Settings": _settings,
}


async def prepare(title: str, workspace: Workspace) -> None:
    """Loads a view's services and modules off the event loop. Agents needs none."""
    if title != "Agents":
        await workspace.complete()
        module = "settings.tabs" if title == "Settings" else f"{title.lower()}.view"
        await preload(f"sweepspace_tui.ui.{module}")
