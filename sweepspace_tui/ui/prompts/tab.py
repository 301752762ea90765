"""The Custom Prompts tab of Settings."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Button, Input, TextArea

from sweepspace_tui.context.prompts import DEFAULTS, MAX_NAME, Prompt, Prompts
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.ui.kit.commands import Command, with_keys
from sweepspace_tui.ui.kit.dialog import confirm, show
from sweepspace_tui.ui.kit.file_editor import edit_file
from sweepspace_tui.ui.kit.form import Form, TextCheckbox, field
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.settings.list_tab import ListTab, column, problem_text

_NAME_WIDTH = 30
_ON_A_PROMPT = ("edit_prompt", "delete_prompt", "move_prompt")


class _PromptForm(Form):
    KEYS = [Command("ctrl+s", "Save Changes", "save", "Save Changes", priority=True)]
    DEFAULT_CSS = """
    _PromptForm TextArea { height: 25vh; }
    _PromptForm Button:focus { text-style: bold reverse; }
    """

    def __init__(self, prompts: Prompts, seen: Prompt | None = None) -> None:
        super().__init__("Edit a Custom Prompt" if seen else "Add a Custom Prompt")
        self._prompts, self._seen = prompts, seen
        first = seen or Prompt.model_construct(name="", text="")
        self._name_box = Input(
            visible(first.name),
            "As the menu shows it",
            max_length=MAX_NAME,
            compact=True,
            select_on_focus=False,
        )
        self._text = TextArea(
            visible(first.text),
            placeholder="What the agent or bot is asked to do",
            compact=True,
            highlight_cursor_line=False,
        )
        self._code = TextCheckbox(
            "Include selected code", first.include_selected_code, compact=True
        )
        self._changes = TextCheckbox(
            "Without it, include the current changes", first.include_changes, compact=True
        )
        self.first = self.typed

    def body(self) -> ComposeResult:
        yield field("Action Name", self._name_box)
        yield field("Prompt Text", self._text)
        yield field("", self._code, self._changes)
        yield field("", Button(Content("[ Save Changes ]"), compact=True))
        yield self.problem

    def on_button_pressed(self) -> None:
        self.action_save()

    async def store(self) -> str:
        name, text, code, changes = self.typed
        if not (name and text):
            raise UserError(f"Fill in the {'Prompt Text' if name else 'Action Name'}.")
        prompt = Prompt(name=name, text=text, include_selected_code=code, include_changes=changes)
        seen = self._seen
        await attempt(self._prompts.replace(seen, prompt) if seen else self._prompts.add(prompt))
        return prompt.name

    @property
    def typed(self) -> tuple[str, str, bool, bool]:
        name, text = self._name_box.value.strip(), self._text.text.strip()
        return name, text, self._code.value, self._changes.value


class PromptsTab(ListTab[Prompt]):
    KEYS = [
        Command("a", "Add a Custom Prompt", "add_prompt", "Add"),
        Command("e enter", "Edit this Custom Prompt", "edit_prompt", "Edit"),
        Command("x delete", "Delete this Custom Prompt", "delete_prompt", "Delete"),
        Command("K shift+up", "Move this Custom Prompt up", "move_prompt(-1)", "Up"),
        Command("J shift+down", "Move this Custom Prompt down", "move_prompt(1)", "Down"),
        Command("E", "Edit prompts.yaml", "edit_prompts_file", "prompts.yaml"),
        Command("", "Bring back the default Custom Prompts", "restore_prompts"),
    ]
    OPEN_ACTIONS = ("edit_prompt",)

    def __init__(self, prompts: Prompts) -> None:
        super().__init__()
        self._prompts = prompts

    async def look(self) -> None:
        before = bool(self._prompts.problem)
        await self._prompts.refresh()
        if before != bool(self._prompts.problem):
            self.refresh_bindings()

    def heading(self) -> Content:
        if problem := self._prompts.problem:
            return problem_text(problem) + " These stay in use until it is mended."
        if not self._prompts.all:
            return Content("No Custom Prompts.")
        return Content(
            with_keys(
                "Select code in the Map, a diff or a pane, then press {everywhere.prompts} "
                "or right-click."
            )
        )

    def rows(self) -> Sequence[tuple[Content, Prompt | None]]:
        prompts = self._prompts.all
        width = min(max((cell_len(prompt.name) for prompt in prompts), default=0), _NAME_WIDTH)
        return [
            (
                Content.assemble(
                    " ", column(it.name, width), "  ", (one_line(it.text[:300]), MUTED)
                ),
                it,
            )
            for it in prompts
        ]

    def detail(self, item: Prompt | None) -> Content:
        if item is None:
            return Content()
        adds = ["the selected code"] * item.include_selected_code
        adds += ["the current changes"] * item.include_changes
        remark = f"With it goes {', or else '.join(adds) or 'nothing more'}."
        return Content.assemble(visible(item.text).expandtabs(4), "\n\n", (remark, MUTED))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _ON_A_PROMPT:
            return self.current is not None and not self._prompts.problem
        return action not in ("add_prompt", "restore_prompts") or not self._prompts.problem

    @flow
    async def action_add_prompt(self) -> None:
        self._show(await show(self, _PromptForm(self._prompts)))

    @flow
    async def action_edit_prompt(self) -> None:
        self._show(await show(self, _PromptForm(self._prompts, self.current)))

    @flow
    async def action_delete_prompt(self) -> None:
        prompt = self.current
        if prompt and await confirm(self, f"Delete {prompt.name}?", prompt.text, "Delete"):
            await attempt(self._prompts.delete(prompt))
            self.redraw()

    @flow
    async def action_move_prompt(self, step: int) -> None:
        if prompt := self.current:
            await attempt(self._prompts.move(prompt, step))
            self.redraw()

    @flow
    async def action_edit_prompts_file(self) -> None:
        await edit_file(self, self._prompts.path, DEFAULTS)
        await self.reload()

    @flow
    async def action_restore_prompts(self) -> None:
        await attempt(self._prompts.restore_defaults())
        self.redraw()

    def _show(self, name: str | None) -> None:
        self.redraw(next((prompt for prompt in self._prompts.all if prompt.name == name), None))
