"""Generate SWEEP.md: a brain writes it, and the user reads it before anything is saved."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static, TextArea

from sweepspace_tui.context.context import AlreadyThere
from sweepspace_tui.context.rules_file import NAMES
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import confirm
from sweepspace_tui.ui.kit.form import Form
from sweepspace_tui.ui.kit.work import attempt
from sweepspace_tui.work.rules_draft import draft_rules
from sweepspace_tui.workspace import Workspace

_READING = (
    "A brain is reading this project's rules and build files, which can take a few minutes. "
    "It changes nothing."
)


class RulesDraft(Form):
    """Closing it stops the brain."""

    KEYS = [Command("ctrl+r", "Generate SWEEP.md again, after a failure", "try_again", "Try again")]
    DEFAULT_CSS = """
    RulesDraft TextArea { height: 55vh; margin-top: 1; display: none; }
    RulesDraft #news { color: $text-muted; }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Generate SWEEP.md")
        self._workspace = workspace
        self._failed = False
        self._news = Static(id="news")
        self._text = TextArea(compact=True, highlight_cursor_line=False)

    def body(self) -> ComposeResult:
        yield from (self._news, self._text, self.problem)

    def on_mount(self) -> None:
        self.action_try_again()

    def action_try_again(self) -> None:
        self._tell(_READING)
        self.run_worker(self._draft())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"save": self.edited, "try_again": self._failed}.get(action, True)

    @property
    def edited(self) -> bool:
        return bool(self._text.text.strip())

    async def store(self) -> str:
        project = self._workspace.context
        try:
            await attempt(project.save_rules(self._text.text))
        except AlreadyThere:
            warning = "The project has one already. What it says now will be gone."
            if not await confirm(self, "Replace SWEEP.md?", warning, "Replace"):
                raise UserError("Not saved. The project's SWEEP.md is as it was.") from None
            await attempt(project.save_rules(self._text.text, overwrite=True))
        return NAMES[0]

    async def _draft(self) -> None:
        try:
            services = await self._workspace.services()
            text = await draft_rules(services.runs, self._workspace.context)
        except UserError as error:
            self._tell(Content.styled(visible(f"✗ {error}"), "$error"), failed=True)
            return
        self._text.text, self._text.display = visible(text), True
        self._text.focus()
        self._tell("Nothing is saved yet. Read it, and change what is wrong.")

    def _tell(self, news: str | Content, failed: bool = False) -> None:
        self._failed = failed
        self._news.update(news)
        self.refresh_bindings()
