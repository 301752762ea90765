"""The parts of a workspace that load after the first frame, since they are slow to import."""

from functools import partial
from typing import TYPE_CHECKING

from sweepspace_tui.brains.brain import Brain
from sweepspace_tui.brains.claude_code.launch import ClaudeCode
from sweepspace_tui.brains.opencode.launch import OpenCode
from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.computer.computers import Computers
from sweepspace_tui.core.tools import ToolServer
from sweepspace_tui.plugins.browser import Browsers
from sweepspace_tui.plugins.changes.changes import Changes
from sweepspace_tui.plugins.checks import ChecksPlugin
from sweepspace_tui.plugins.code_map import MapPlugin
from sweepspace_tui.plugins.computer import OwnComputers
from sweepspace_tui.plugins.context.plugin import ContextPlugin
from sweepspace_tui.plugins.conversations import keep_messages
from sweepspace_tui.plugins.mcp_servers import attach_servers
from sweepspace_tui.plugins.memory.memory import Memory
from sweepspace_tui.plugins.memory.plugin import MemoryPlugin
from sweepspace_tui.plugins.screens import Screens
from sweepspace_tui.plugins.servers import attach_network
from sweepspace_tui.plugins.team import team_plugin
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.plugins.undo.plugin import UndoPlugin
from sweepspace_tui.plugins.usage.ledger import Ledger
from sweepspace_tui.plugins.usage.plugin import UsagePlugin
from sweepspace_tui.policy.asks import Question
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.policy.trust import ProjectFile, Trust
from sweepspace_tui.sessions.headless.brains import Brains
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spending import Spending
from sweepspace_tui.sessions.plugin import Plugin, by_kind
from sweepspace_tui.sessions.session import Session
from sweepspace_tui.store.database import Database
from sweepspace_tui.system import paths
from sweepspace_tui.work.bots.bots import Bots
from sweepspace_tui.work.bots.library import Library
from sweepspace_tui.work.bots.records import Records
from sweepspace_tui.work.bots.routines.routines import Routines
from sweepspace_tui.work.bots.routines.scheduler import Scheduler
from sweepspace_tui.work.bots.runner import BotRunner
from sweepspace_tui.work.bots.serving import Servers
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.evidence.tester import Tester

if TYPE_CHECKING:
    from sweepspace_tui.workspace import Workspace


class Services:
    """Rules, checks, plugins, runs, crew and bots. `await workspace.services()` gives them."""

    def __init__(
        self, workspace: "Workspace", tool_server: ToolServer, database: Database, shared: Database
    ) -> None:
        self.workspace, self.database = workspace, database
        root, events, asks = workspace.root, workspace.events, workspace.asks
        installs, settings, context = workspace.installs, workspace.settings, workspace.context
        stored = paths.project_dir(root)

        self.rulebook = Rulebook(root, paths.app_dir())
        self.gatekeeper = Gatekeeper(
            self.rulebook, asks, database, events, installs.path, installs.confinement
        )
        self.trust = Trust(root, asks, database, stored / "trusted")
        self.checks = Checks(
            root,
            events,
            settings,
            installs.path,
            self.trust.require,
            self._confirm,
            self._accept,
            self.gatekeeper.callers("A check", "checks"),
        )
        self.checkpoints = Checkpoints(root, stored / "checkpoints", database)
        self.changes = Changes(root, stored / "changes", self.checkpoints)
        self.usage = UsagePlugin(Ledger(root, shared), events)
        self.computers = Computers(root, shared, events)
        self.memory = Memory(root)

        screens = Screens(asks, events)
        # Undo must see an edit before the checks' formatter rewrites the file. It is left after
        # the others, so its last snapshot follows the end of whatever they started.
        self.plugins: list[Plugin] = [
            screens.attach,
            self.usage.attach,
            UndoPlugin(self.checkpoints, events).attach,
            by_kind(bot=attach_network, role=attach_network),
            MapPlugin(workspace.savings, events).attach,
            team_plugin(workspace.team),
            ContextPlugin(context, events).attach,
            MemoryPlugin(self.memory, self._is_sent_back).attach,
            ChecksPlugin(self.checks, settings, asks, events).attach,
            by_kind(pane=partial(keep_messages, database)),
        ]
        """Attached to every session, in this order."""
        brains: dict[str, Brain] = {
            "claude-code": ClaudeCode(tool_server, installs),
            "opencode": OpenCode(tool_server, installs),
        }
        self.runs = runs = Runs(
            Brains(brains, stored / "conversations", installs, settings),
            self.plugins,
            self.gatekeeper,
            Spending(paths.project_key(root), shared, settings, events),
            workspace.preferences,
            database,
            events,
        )

        callers = partial(self.gatekeeper.callers, "A test", "checks")
        tester = Tester(root, database, self.rulebook, self.trust, installs.path, asks, callers)
        self.crew = Crew(
            runs,
            self.checks,
            tester,
            database,
            context,
            workspace.panes,
            workspace.code_map,
            events,
        )
        # First, so that what it installs is not taken for the agent's work.
        self.plugins.insert(0, by_kind(pane=self.crew.by_hand.attach))
        workspace.agents.branches.release = self.crew.by_hand.release
        runner = BotRunner(
            Library(root, self.trust, database, events),
            Records(database),
            runs,
            Browsers(root, screens, installs, events),
            OwnComputers(self.computers, screens),
            {
                "browser": by_kind(bot=Servers(self.crew, self.gatekeeper).attach),
                "mcp": partial(attach_servers, root, self.trust),
            },
            events,
        )
        routines = Routines(root, runner.library, self.trust, database, events)
        self.bots = Bots(runner, screens, routines, self.memory, self.crew, context, events)
        self.scheduler = Scheduler(routines, self.bots, self.crew, self.checks, events)

    async def load(self) -> None:
        await self.gatekeeper.load()
        await self.runs.load()
        self.checkpoints.list_after(
            self.workspace.background.start(self.checkpoints.recover(), "Tidying the checkpoints")
        )
        await self.crew.load()
        await self.bots.load()
        await self.scheduler.load()

    def _is_sent_back(self, session: Session) -> bool:
        task = session.name == "forge" and self.crew.board.find(int(session.driver.owner.key))
        return bool(task and task.review)

    async def _accept(self, name: str, text: str) -> None:
        await self.trust.accept(ProjectFile(name, text))

    async def _confirm(self, title: str, text: str, detail: str) -> bool:
        question = Question("Sweepspace", title, text, detail=detail)
        return (await self.workspace.asks.ask(question)).yes
