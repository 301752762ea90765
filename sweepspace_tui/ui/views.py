"""The top bar's screens, in order. Each is imported when it is first shown."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sweepspace_tui.core.background import preload
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.workspace import Workspace

if TYPE_CHECKING:
    from sweepspace_tui.services import Services


def _board(services: "Services") -> View:
    from sweepspace_tui.ui.board.view import BoardView

    return BoardView(services.crew, services.gatekeeper.log)


def _bots(services: "Services") -> View:
    from sweepspace_tui.ui.bots.view import BotsView

    return BotsView(services)


def _map(services: "Services") -> View:
    from sweepspace_tui.ui.map.view import MapView

    return MapView(services.workspace.code_map, services.workspace.events)


def _savings(services: "Services") -> View:
    from sweepspace_tui.ui.savings.view import SavingsView

    return SavingsView(
        services.workspace.savings, services.workspace.events, services.workspace.agents
    )


def _settings(services: "Services") -> View:
    from sweepspace_tui.ui.settings.tabs import settings_view

    return settings_view(services)


_BUILDERS: dict[str, Callable[["Services"], View]] = {
    "Board": _board,
    "Bots": _bots,
    "Map": _map,
    "Savings": _savings,
    "Settings": _settings,
}
VIEWS = ("Agents", *_BUILDERS)


async def make_view(title: str, workspace: Workspace) -> View:
    """Only the first view is made without waiting for the services or for an import."""
    if title == "Agents":
        from sweepspace_tui.ui.panes.view import AgentsView

        return AgentsView(workspace)
    services = await workspace.services()
    module = "settings.tabs" if title == "Settings" else f"{title.lower()}.view"
    await preload(f"sweepspace_tui.ui.{module}")
    return _BUILDERS[title](services)
