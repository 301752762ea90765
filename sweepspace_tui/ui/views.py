"""The top bar's screens, in order. Each is imported when it is first shown."""

from sweepspace_tui.core.background import preload
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.workspace import Workspace

VIEWS = ("Agents", "Board", "Bots", "Map", "Savings", "Settings", "Changes")


async def make_view(title: str, workspace: Workspace) -> View:
    """Only the first view is made without waiting for the services or for an import."""
    if title == "Agents":
        from sweepspace_tui.ui.panes.view import AgentsView

        return AgentsView(workspace)
    services = await workspace.services()
    await preload(f"sweepspace_tui.ui.{title.lower()}.view")
    if title == "Board":
        from sweepspace_tui.ui.board.view import BoardView

        return BoardView(services.crew, services.gatekeeper.log)
    if title == "Bots":
        from sweepspace_tui.ui.bots.view import BotsView

        return BotsView(services)
    if title == "Map":
        from sweepspace_tui.ui.map.view import MapView

        return MapView(workspace.code_map, workspace.events)
    if title == "Savings":
        from sweepspace_tui.ui.savings.view import SavingsView

        return SavingsView(workspace.savings, workspace.events, workspace.agents, services.usage)
    if title == "Changes":
        from sweepspace_tui.ui.changes.view import ChangesView

        return ChangesView(services)
    from sweepspace_tui.ui.settings.view import SettingsView

    return SettingsView(services)
