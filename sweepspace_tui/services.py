"""The parts of a workspace that load after the first frame, since they are slow to import."""

from typing import TYPE_CHECKING

from sweepspace_tui.bots.bots import Bots
from sweepspace_tui.bots.serving import Servers
from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.computer.computers import Computers
from sweepspace_tui.core.tools import AgentDoor
from sweepspace_tui.crew.crew import Crew
from sweepspace_tui.crew.means import Means
from sweepspace_tui.runs.asks import Question
from sweepspace_tui.runs.gate import Gatekeeper
from sweepspace_tui.runs.rulebook import Rulebook
from sweepspace_tui.runs.runs import Runs
from sweepspace_tui.runs.trust import Trust
from sweepspace_tui.store.database import Database
from sweepspace_tui.system import paths

if TYPE_CHECKING:
    from sweepspace_tui.workspace import Workspace


class Services:
    """Rules, checks, runs, crew and bots. `await workspace.services()` gives them."""

    def __init__(
        self, workspace: "Workspace", door: AgentDoor, database: Database, shared: Database
    ) -> None:
        self.workspace = workspace
        root, events = workspace.root, workspace.events
        self.rulebook = Rulebook(root, paths.app_dir())
        self.gatekeeper = Gatekeeper(self.rulebook, workspace.asks, database, events)
        self.trust = Trust(root, workspace.asks, database)
        self.checks = Checks(
            root,
            events,
            workspace.settings,
            workspace.installs.path,
            self.trust.require,
            self._confirm,
        )
        self.runs = Runs(
            root,
            door,
            self.gatekeeper,
            workspace.asks,
            workspace.installs,
            database,
            shared,
            self.trust,
            workspace.settings,
            workspace.context,
            events,
        )
        means = Means(
            self.runs,
            workspace.savings,
            workspace.installs,
            self.checks,
            self.rulebook,
            workspace.panes,
            workspace.settings,
        )
        self.crew = Crew(root, means, database, events)
        self.computers = Computers(root, shared, events)
        self.bots = Bots(
            root,
            self.runs,
            self.crew,
            workspace.team,
            workspace.savings,
            self.checks,
            self.computers,
            workspace.installs,
            Servers(root, self.crew, self.gatekeeper, workspace.installs),
            self.trust,
            workspace.asks,
            database,
            events,
        )

    async def load(self) -> None:
        await self.gatekeeper.load()
        await self.runs.load()
        await self.crew.load()
        await self.bots.load()

    async def _confirm(self, title: str, text: str, detail: str) -> bool:
        question = Question("Sweepspace", title, text, detail=detail)
        return (await self.workspace.asks.ask(question)).yes
