"""A bot's transcript, with keys for its tool calls."""

from textual.message import Message

from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.transcript.view import TranscriptView


class Reader(HasCommands, TranscriptView):
    class LatestWanted(Message):
        """The end of the conversation may not be loaded."""

    KEYS = [
        Command("p", "Previous tool call", "choose(-1)", "Previous call"),
        Command("n", "Next tool call", "choose(1)", "Next call"),
        Command("space", "Open or fold the tool call", "fold", "Open"),
    ]
    DEFAULT_CSS = "Reader { height: 1fr; overflow-x: hidden; scrollbar-gutter: stable; }"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("choose", "fold") or bool(self._calls)

    def action_choose(self, step: int) -> None:
        keys = list(self._calls)
        at = keys.index(self._chosen) + step if self._chosen in keys else len(keys) - 1
        self._chosen = keys[min(max(at, 0), len(keys) - 1)]
        self._reveal_chosen()

    def action_scroll_end(self) -> None:
        super().action_scroll_end()
        self.post_message(self.LatestWanted())
