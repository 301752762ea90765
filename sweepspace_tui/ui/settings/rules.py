"""The Rules tab: the project's rules files, and which of them is in use."""

import asyncio
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.content import Content

from sweepspace_tui.context import rules_file
from sweepspace_tui.context.rules_file import NAMES, Rules
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.settings.list_tab import ListTab, column, problem_text
from sweepspace_tui.ui.settings.own_editor import OwnEditor
from sweepspace_tui.ui.settings.rules_draft import RulesDraft
from sweepspace_tui.workspace import Workspace

_SHOWN_CHARACTERS = 30_000
_EXAMPLE = """\
# Project rules

## Commands

## Code style
"""


class RulesTab(ListTab[str]):
    KEYS = [
        Command("space enter", "Use this rules file", "use_rules", "Use"),
        Command("e", "Open this rules file in your editor", "edit_rules", "Edit"),
        Command("g", "Generate SWEEP.md", "generate_rules", "Generate SWEEP.md"),
    ]
    OPEN_ACTIONS = ("use_rules", "edit_rules")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._project = workspace, workspace.context
        self._editor = OwnEditor(workspace)
        self._files: dict[str, Rules] = {}
        self._looked = False

    def compose(self) -> ComposeResult:
        yield from (*super().compose(), self._editor)

    async def look(self) -> None:
        await self._project.refresh()
        root, rules = self._project.root, self._project.rules
        self._files = await asyncio.to_thread(
            lambda: {name: rules_file.find(root, name) for name in rules.present}
        )
        if not self._looked:
            self._looked = True
            self.redraw(rules.name)

    def heading(self) -> Content:
        if name := self._project.rules.name:
            return Content(f"Every agent, bot and crew role in this project is given {name}.")
        return Content("This project has no rules file. Write one, or have it generated.")

    def rows(self) -> Sequence[tuple[Content, str | None]]:
        return [
            (Content.assemble(" ", column(name, 12), self._state(name)), name) for name in NAMES
        ]

    def detail(self, item: str | None) -> Content:
        rules = self._files.get(item or "")
        if rules is None:
            about = "A rules file holds what every conversation should know: commands, code style "
            return Content.styled(f"{about}and layout. It cannot grant a permission.", MUTED)
        parts = list(map(problem_text, rules.problems))
        if others := ", ".join(part.name for part in rules.parts[1:]):
            parts.append(Content.styled(f"It brings in {one_line(others)}.", MUTED))
        parts.append(Content(visible(rules.text[:_SHOWN_CHARACTERS]).expandtabs(4)))
        if len(rules.text) > _SHOWN_CHARACTERS:
            parts.append(Content.styled("… Your editor shows the rest.", MUTED))
        return Content("\n").join(parts)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "use_rules":
            return self.current in self._files and self.current != self._project.rules.name
        return True

    @flow
    async def action_use_rules(self) -> None:
        await attempt(self._project.choose(self.current))
        self.redraw()

    @flow
    async def action_edit_rules(self) -> None:
        if name := self.current:
            path = self._files[name].path if name in self._files else None
            await self._editor.open(path or self._project.root / name, _EXAMPLE)
            await self.reload()

    @flow
    async def action_generate_rules(self) -> None:
        if saved := await show(self, RulesDraft(self._workspace)):
            await self.reload(saved)

    def _state(self, name: str) -> Content:
        if name not in self._files:
            return Content.styled("- not in this project", MUTED)
        active = name == self._project.rules.name
        state = Content.styled("● active", "$success") if active else Content("○ not used")
        return state + Content.styled(
            "  ✗ has a problem" * bool(self._files[name].problems), "$error"
        )
