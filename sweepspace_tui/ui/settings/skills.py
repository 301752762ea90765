"""The Skills tab."""

from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input

from sweepspace_tui.context import skills
from sweepspace_tui.context.context import Context
from sweepspace_tui.context.skills import Skill
from sweepspace_tui.core.text import count, one_line, visible
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.form import Form, TextCheckbox, field
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.settings.list_tab import ListTab, column, problem_text
from sweepspace_tui.ui.settings.own_editor import OwnEditor
from sweepspace_tui.workspace import Workspace

_NAME_WIDTH = 28
_SHOWN_CHARACTERS = 10_000


class _NewSkill(Form):
    def __init__(self, project: Context) -> None:
        super().__init__("New skill")
        self._project = project
        self._name_box = Input(placeholder="Such as create-pr", compact=True)
        self._about = Input(placeholder="When to use it. Models choose it by this", compact=True)
        self._personal = TextCheckbox("Personal: yours in every project", compact=True)

    def body(self) -> ComposeResult:
        yield field("Name", self._name_box)
        yield field("Description", self._about)
        yield field("", self._personal)
        yield self.problem

    @property
    def edited(self) -> bool:
        return bool(self._name_box.value or self._about.value)

    async def store(self) -> str:
        scope: skills.Scope = "personal" if self._personal.value else "project"
        create = self._project.create_skill(self._name_box.value, self._about.value, scope)
        return str((await attempt(create)).path)


class SkillsTab(ListTab[Path]):
    KEYS = [
        Command("a", "Create a skill", "new_skill", "New skill"),
        Command("enter e", "Open this skill in your editor", "edit_skill", "Edit"),
    ]
    OPEN_ACTIONS = ("edit_skill",)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._project = workspace.context
        self._editor = OwnEditor(workspace)

    def compose(self) -> ComposeResult:
        yield from (*super().compose(), self._editor)

    async def look(self) -> None:
        await self._project.refresh()

    def heading(self) -> Content:
        if not self._project.skills:
            return Content("No skills yet.")
        flawed = sum(bool(skill.problems) for skill in self._project.skills)
        text = f"{count(len(self._project.usable_skills), 'skill')} in use."
        return Content(f"{text} {flawed:,} to look at." if flawed else text)

    def rows(self) -> Sequence[tuple[Content, Path | None]]:
        listed = self._project.skills
        width = min(max((cell_len(skill.name) for skill in listed), default=0), _NAME_WIDTH)
        return [(_row(skill, width), skill.path) for skill in listed]

    def detail(self, item: Path | None) -> Content:
        skill = next((each for each in self._project.skills if each.path == item), None)
        if skill is None:
            folders = skills.folders(self._project.root).items()
            places = "".join(f"\n  {scope:10}{short_path(folder)}" for scope, folder in folders)
            about = "A skill holds the steps of one job. A model loads it when it needs them."
            return Content.styled(visible(f"{about}\nEach is a folder in:\n{places}"), MUTED)
        style = "$error" if skill.problem else "$warning"
        parts = [
            Content.styled(self._place(skill.path), MUTED),
            *(problem_text(problem, style) for problem in skill.problems),
            Content(one_line(skill.description)),
            Content.styled(_how_to_use(skill), MUTED),
            Content(skill.body and f"\n{visible(skill.body[:_SHOWN_CHARACTERS]).expandtabs(4)}"),
        ]
        return Content("\n").join(filter(None, parts))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "edit_skill" or self.current is not None

    @flow
    async def action_new_skill(self) -> None:
        if path := await show(self, _NewSkill(self._project)):
            self.redraw(Path(path))
            self.action_edit_skill()

    @flow
    async def action_edit_skill(self) -> None:
        if path := self.current:
            await self._editor.open(path)
            await self.reload()

    def _place(self, path: Path) -> str:
        root = self._project.root
        return one_line(str(path.relative_to(root)) if root in path.parents else short_path(path))


def _row(skill: Skill, width: int) -> Content:
    if skill.problem:
        state = Content.styled(f"✗ not in use: {one_line(skill.problem.cause)}", "$error")
    elif skill.warnings:
        state = Content.styled(f"! {one_line(skill.warnings[0].cause)}", "$warning")
    else:
        state = Content.styled(one_line(skill.description[:300]), MUTED)
    return Content.assemble(" ", column(skill.name, width), f"  {skill.scope:10}", state)


def _how_to_use(skill: Skill) -> str:
    name = one_line(skill.command)
    ways = [f"Ask for “the {name} skill”."] * skill.for_models
    ways += [f"Start a message with /{name}."] * skill.for_users
    return "" if skill.problem else " ".join(ways)
