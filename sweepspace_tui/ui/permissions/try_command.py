"""Tries a command against the rules and the remembered answers. Nothing runs."""

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Input, Static

from sweepspace_tui.core.actions import Decision, Do
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog

VERDICTS = {
    Do.ALLOW: ("✓ allow", "$success"),
    Do.ASK: ("? ask", "$accent"),
    Do.BLOCK: ("✗ block", "$error"),
}
_PAUSE_SECONDS = 0.15
_INVITATION = "Type a command to see what would happen. It is not run."


class TryCommandDialog(Dialog[None]):
    KEYS = [
        Command("tab", "Next field", "app.focus_next", "Next field"),
        Command("escape", "Close", "cancel", "Close"),
    ]
    DEFAULT_CSS = """
    TryCommandDialog Horizontal { height: 1; margin-bottom: 1; }
    TryCommandDialog .label { width: 9; color: $text-muted; }
    TryCommandDialog Input { width: 1fr; }
    TryCommandDialog #verdict { min-height: 5; }
    """

    def __init__(self, gatekeeper: Gatekeeper, bot: str) -> None:
        super().__init__("Try a command")
        self._gatekeeper = gatekeeper
        self._pause: Timer | None = None
        self._command = Input(placeholder="npm test && git push", compact=True)
        self._bot = Input(bot, compact=True)
        self._verdict = Static(_INVITATION, id="verdict")

    def body(self) -> ComposeResult:
        yield Horizontal(Static("Command", classes="label"), self._command)
        yield Horizontal(Static("Bot", classes="label"), self._bot)
        yield VerticalScroll(self._verdict, classes="grows", can_focus=False)

    def on_input_changed(self) -> None:
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(_PAUSE_SECONDS, self._judge)

    async def _judge(self) -> None:
        if not self._command.value.strip():
            self._verdict.update(_INVITATION)
            return
        try:
            decision = await self._gatekeeper.try_command(self._command.value, self._bot.value)
        except UserError as error:
            self._verdict.update(Content(one_line(str(error))))
        else:
            self._verdict.update(_explained(decision))


def _explained(decision: Decision) -> Content:
    verdict, colour = VERDICTS[decision.do]
    remarks = [decision.reason, decision.no_always]
    if labels := " and to ".join(allowance.label for allowance in decision.allowances):
        remarks.append(f"Always allow would let it {labels}.")
    heading = Content.assemble((verdict, f"bold {colour}"), "  ", (one_line(decision.rule), "bold"))
    return Content("\n").join([heading, *(Content(one_line(each)) for each in remarks if each)])
