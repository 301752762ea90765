"""Settings: one tab for each topic. What is in a tab belongs to its own feature."""

import yaml
from textual.app import ComposeResult
from textual.widget import Widget

from sweepspace_tui.core.events import Notice
from sweepspace_tui.services import Services
from sweepspace_tui.store.settings import Settings, SettingsChanged
from sweepspace_tui.ui.keys.tab import KeysTab
from sweepspace_tui.ui.kit.commands import Command, with_keys
from sweepspace_tui.ui.kit.file_editor import edit_file
from sweepspace_tui.ui.kit.frames import framed
from sweepspace_tui.ui.kit.tabs import TabStrip
from sweepspace_tui.ui.kit.text import OptionalText
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.kit.work import attempt, flow, listen
from sweepspace_tui.ui.permissions.tab import Permissions
from sweepspace_tui.ui.prompts.tab import PromptsTab
from sweepspace_tui.ui.settings.budgets import BudgetsTab
from sweepspace_tui.ui.settings.list_tab import problem_text
from sweepspace_tui.ui.settings.ready import ReadyTab
from sweepspace_tui.ui.settings.rules import RulesTab
from sweepspace_tui.ui.settings.skills import SkillsTab
from sweepspace_tui.ui.themes.tab import AppearanceTab

_ADVICE = "The last good settings stay in force. Press {settings.edit_settings} to mend it."


class SettingsView(View):
    KEYS = [
        Command("tab ]", "Next tab of Settings", "turn(1)", "Next tab", name="next_tab"),
        Command("shift+tab [", "Previous tab of Settings", "turn(-1)", name="previous_tab"),
        Command("comma", "Edit settings.yaml", "edit_settings", "settings.yaml"),
    ]
    DEFAULT_CSS = """
    SettingsView > #broken { padding: 0 2; }
    """

    def __init__(self, services: Services) -> None:
        super().__init__()
        workspace = services.workspace
        self._settings, self._events = workspace.settings, workspace.events
        self._tabs: dict[str, Widget] = {
            "Getting ready": ReadyTab(workspace),
            "Rules": RulesTab(workspace),
            "Custom Prompts": PromptsTab(workspace.prompts),
            "Skills": SkillsTab(workspace),
            "Permissions": Permissions(services.gatekeeper),
            "Budgets": BudgetsTab(workspace.settings, services.runs.spending),
            "Appearance": AppearanceTab(),
            "Keys": KeysTab(),
        }
        self._strip = TabStrip(list(self._tabs))
        self._broken = OptionalText(id="broken")

    def compose(self) -> ComposeResult:
        """The other tabs are mounted when they are first shown."""
        first = self._strip.current
        yield from (self._strip, self._broken, framed(self._tabs[first], first))

    def on_mount(self) -> None:
        # A file that has broken changes no setting, and is told of in a notice.
        for kind in (SettingsChanged, Notice):
            listen(self, self._events, kind, lambda _: self._show_problem())
        self._show_problem()

    def on_keys_changed(self) -> None:
        self._show_problem()

    async def reveal(self, kinds: tuple[type, ...]) -> None:
        def holds_one(tab: Widget) -> bool:
            return any(isinstance(node, kinds) for node in tab.walk_children(with_self=True))

        await self._mount_tabs(*self._tabs)
        fitting = [title for title, tab in self._tabs.items() if holds_one(tab)]
        if fitting and self._strip.current not in fitting:
            await self._show(fitting[0])

    async def on_tab_strip_chosen(self, event: TabStrip.Chosen) -> None:
        await self._show(event.title)

    async def action_turn(self, step: int) -> None:
        with self.prevent(TabStrip.Chosen):
            self._strip.turn(step)
        await self._show(self._strip.current)

    @flow
    async def action_edit_settings(self) -> None:
        # As comments, so that a later release's defaults still apply.
        lines = yaml.safe_dump(Settings().model_dump(), sort_keys=False).splitlines()
        defaults = "".join(f"# {line}\n" for line in lines)
        example = f"# The defaults. To change one, take the # off it and off its group.\n{defaults}"
        await edit_file(self, self._settings.path, example)
        await attempt(self._settings.reload())

    async def _mount_tabs(self, *titles: str) -> None:
        new = [framed(self._tabs[it], it) for it in titles if not self._tabs[it].parent]
        for tab in new:
            tab.display = False
        await self.mount_all(new)

    async def _show(self, wanted: str) -> None:
        self._strip.current = wanted
        await self._mount_tabs(wanted)
        for title, tab in self._tabs.items():
            tab.display = title == wanted
        self.entered()

    def _show_problem(self) -> None:
        problem = self._settings.problem
        self._broken.show(problem_text(problem) + f" {with_keys(_ADVICE)}" if problem else "")
