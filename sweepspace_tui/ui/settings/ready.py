"""The Getting ready tab: what is installed, and what bots and the crew work with."""

import sys
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.store.settings import SettingsChanged, SettingsFile
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.ui.agents.getting_ready import GettingReady
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.dialog import Dialog
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import attempt, flow, listen
from sweepspace_tui.ui.settings.values import SettingRow, ValueList
from sweepspace_tui.workspace import Workspace

_BRAIN = SettingRow("brain.name", "Brain", "brain", "Automatic is Claude Code if it is installed.")
_MODEL = SettingRow(
    "brain.model", "Model", "text", "As the brain names it: opus, or PROVIDER/MODEL for OpenCode."
)
_DOCKER = SettingRow("checks.docker", "Checks in Docker", "switch", "Only if an engine answers.")
_GROUPS = {
    "Bots and the crew": [
        _BRAIN,
        _MODEL,
        *(
            SettingRow(
                f"crew.models.{role.lower()}", f"{role}'s model", "text", "Else Ledger picks."
            )
            for role in ("Scout", "Forge", "Warden")
        ),
    ],
    "The checks in sweep.yaml": [
        _DOCKER,
        SettingRow("checks.panes", "Checks in panes", "switch", "Check the edits of agents too."),
    ],
}


class _Choices(Dialog[None]):
    KEYS = [Command("escape", "Close", "cancel", "Close")]
    DEFAULT_CSS = "_Choices ValueList { height: 13; padding: 0; }"

    def __init__(self, settings: SettingsFile) -> None:
        super().__init__("Brain and checks")
        self._settings = settings

    def body(self) -> ComposeResult:
        yield ValueList(self._settings, _GROUPS)


class _Summary(Static):
    ALLOW_SELECT = False

    def on_click(self) -> None:
        self.query_ancestor(ReadyTab).action_choices()


class ReadyTab(HasCommands, Vertical):
    KEYS = [
        Command("b", "Choose the brain, its models and the checks", "choices", "Brain"),
        Command("t", "Test the brains with one tiny real job", "self_test", "Self-test"),
    ]
    DEFAULT_CSS = """
    ReadyTab > GettingReady { padding: 0 1 0 0; }
    ReadyTab > Static { padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._summary = _Summary()

    def compose(self) -> ComposeResult:
        yield from (GettingReady(self._workspace.agents), self._summary)

    def on_mount(self) -> None:
        listen(self, self._workspace.events, SettingsChanged, lambda _: self._show())
        self._show()

    def action_choices(self) -> None:
        self.app.push_screen(_Choices(self._workspace.settings))

    @flow
    async def action_self_test(self) -> None:
        argv = [sys.executable, "-P", "-m", "sweepspace_tui", "doctor", "--live"]
        await attempt(self._workspace.panes.open(Launch(argv, Path.home(), title="Self-test")))
        await self.screen.run_action("show_view('Agents')")

    def _show(self) -> None:
        now = self._workspace.settings.current
        parts = (
            Content.assemble((f"{value.label} ", MUTED), value.shown(now))
            for value in (_BRAIN, _MODEL, _DOCKER)
        )
        self._summary.update(Content("   ").join(parts))
