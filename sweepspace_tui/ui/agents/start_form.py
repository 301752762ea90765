"""Everything that a start can be given: a name, a first prompt, a branch and arguments."""

import shlex

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Input, TextArea

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.sessions.terminal.starting import StartRequest, checked_names
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.form import Form, field

_FIELDS = {
    "Agent": "One, or several to compare: claude, codex",
    "Name": "Optional: what to call it in panes and chat",
    "New branch": "Optional: what it is for",
    "Or on branch": "Optional: a branch that exists",
    "Arguments": "Optional: the agent's own, such as --model opus",
    "Save as": "Optional: a name for this preset",
}


class StartForm(Form):
    """Once it has answered, `request` is what to start."""

    KEYS = [Command("ctrl+s", "Start", "save", "Start", priority=True)]
    DEFAULT_CSS = """
    StartForm .grows { max-height: 70vh; }
    StartForm TextArea { height: 3; }
    """

    def __init__(self, agents: Agents, request: StartRequest, preset: str = "") -> None:
        super().__init__("Start an agent")
        self._agents, self.request = agents, request
        values = (
            ", ".join(request.agents), request.name, request.branch, request.on,
            shlex.join(request.arguments), preset,
        )  # fmt: skip
        self._inputs = [
            Input(value or "", placeholder=hint, compact=True, select_on_focus=False)
            for value, hint in zip(values, _FIELDS.values(), strict=True)
        ]
        self._prompt = TextArea(
            request.prompt,
            placeholder="Optional: sent once the agent is ready",
            compact=True,
            highlight_cursor_line=False,
        )
        self.first = self.typed

    def body(self) -> ComposeResult:
        fields = [field(*each) for each in zip(_FIELDS, self._inputs, strict=True)]
        first = field("First prompt", self._prompt)
        yield VerticalScroll(first, *fields, classes="grows", can_focus=False)
        yield self.problem

    @property
    def typed(self) -> list[str]:
        return [self._prompt.text, *(each.value.strip() for each in self._inputs)]

    async def store(self) -> str:
        prompt, kinds, name, branch, on, arguments, preset = self.typed
        words = shlex.shlex(arguments, posix=True)
        # A backslash is part of a path on Windows.
        words.whitespace_split, words.escape, words.commenters = True, "", ""
        try:
            own = list(words)
        except ValueError:
            raise UserError("A quote in Arguments is not closed.") from None
        agents = [each.strip() for each in kinds.split(",") if each.strip()]
        self.request = StartRequest(agents, name, prompt, branch or None, on or None, own)
        await checked_names(self._agents, self.request)
        if preset:
            await self._agents.presets.save(preset, self.request)
        return kinds
