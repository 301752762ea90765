"""The strip under the terminals: who holds which files, the messages, and a line to write in."""

import time

from textual import events, message, on
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.team.chat import SWEEPSPACE, USER, ChatMessage, TeamChanged
from sweepspace_tui.team.team import Team
from sweepspace_tui.ui.kit.commands import Command, HasCommands, with_keys
from sweepspace_tui.ui.kit.work import attempt, flow, listen

SHOWN_MESSAGES = 100
_ROOMY_ROWS = 36
_LAPSE_CHECK_SECONDS = 60


class _Line(Input):
    def on_paste(self, event: events.Paste) -> None:
        """Joins the pasted lines, as an `Input` would keep only the first."""
        event.text = visible(" ".join(event.text.splitlines()))


class TeamChat(HasCommands, Vertical):
    """Has a fixed height, since a change with focus or messages would resize every pane."""

    KEYS = [
        Command("enter", "Send the message", "send", "Send", priority=True),
        Command("escape", "Back to the pane", "leave", "Back"),
        Command("tab", "Write to the next agent", "next_recipient", "To whom", priority=True),
        Command("up pageup", "Older messages", "scroll(-1)", "Older", priority=True),
        Command("down pagedown", "Newer messages", "scroll(1)", priority=True),
        Command("ctrl+o", "Make Team chat larger, or smaller", "enlarge", "Larger"),
    ]
    DEFAULT_CSS = """
    TeamChat { display: none; height: 3; background: $surface; }
    TeamChat.roomy { height: 7; }
    TeamChat.large { height: 50%; }
    TeamChat > #holders {
        height: 1; padding: 0 1; background: $panel; color: $text-muted;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    TeamChat > VerticalScroll { height: 1fr; padding: 0 1; }
    TeamChat > Input { display: none; }
    TeamChat.writing > Input { display: block; }
    """

    class Left(message.Message):
        pass

    def __init__(self, team: Team, events: Events) -> None:
        super().__init__()
        self._team, self._events = team, events
        self._holders, self._messages = Static(id="holders"), Static()
        self._scroller = VerticalScroll(self._messages, can_focus=False)
        self._input = _Line(
            placeholder="To everyone. Start with @name for one agent",
            compact=True,
            select_on_focus=False,
        )

    def compose(self) -> ComposeResult:
        yield from (self._holders, self._scroller, self._input)

    async def on_mount(self) -> None:
        listen(self, self._events, TeamChanged, lambda _: self._update())
        self.set_interval(_LAPSE_CHECK_SECONDS, self._update)
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._fit())
        self._scroller.anchor()
        await self._update()

    @on(events.Click)
    def write(self) -> None:
        self.add_class("writing")
        self.screen.set_focus(self._input)

    def on_descendant_blur(self) -> None:
        self.remove_class("writing")

    @flow
    async def action_send(self) -> None:
        typed = self._input.value
        to, text = _address(typed)
        self._input.value = ""
        try:
            await attempt(self._team.send(USER, text, to))
        except UserError:
            self._input.value = typed
            self._input.action_end()
            raise
        self._scroller.anchor()

    def action_leave(self) -> None:
        self.post_message(self.Left())

    def action_next_recipient(self) -> None:
        to, text = _address(self._input.value)
        names = ["", *(member.name for member in self._team.members)]
        following = names[(names.index(to) + 1) % len(names)] if to in names else ""
        self._input.value = f"@{following} {text}" if following else text
        self._input.action_end()

    def action_scroll(self, direction: int) -> None:
        self._scroller.scroll_relative(y=direction * max(self._scroller.size.height - 1, 1))

    def action_enlarge(self) -> None:
        self.toggle_class("large")

    def _fit(self) -> None:
        self.set_class(self.screen.size.height >= _ROOMY_ROWS, "roomy")

    async def _update(self) -> None:
        if self.display != self._team.in_use:
            if self.has_focus_within:
                self.action_leave()
            self.display = self._team.in_use
            self.refresh_bindings()
        if not self.display:
            return
        holders = [
            Content.assemble((member.name, "$foreground"), " ", one_line(", ".join(files[::-1])))
            for member in self._team.members
            if (files := self._team.files_of(member))
        ]
        title = Content.styled("Team chat", "bold $foreground")
        self._holders.update(Content("   ").join([title, *holders]), layout=False)
        present = {member.name for member in self._team.members}
        lines = [_line(each, present) for each in await self._team.chat.history(SHOWN_MESSAGES)]
        self._messages.update(
            Content("\n").join(lines) or Content.styled(with_keys(_EMPTY), "$text-muted")
        )


_EMPTY = "The agents write to each other here. To join in, press the prefix, then {agents.chat}."


def _address(typed: str) -> tuple[str, str]:
    if not typed.startswith("@"):
        return "", typed
    name, _, text = typed[1:].partition(" ")
    return name, text


def _line(said: ChatMessage, present: set[str]) -> Content:
    names = [{USER: "you"}.get(name, name) for name in (said.sender, said.recipient) if name]
    waiting = ", ".join(name for name in said.unread_by if name in present)
    return Content.assemble(
        (time.strftime("%H:%M ", time.localtime(said.at)), "$text-muted"),
        (one_line(" → ".join(names)), "$warning" if said.sender == SWEEPSPACE else "bold $primary"),
        "  ",
        visible(said.text),
        (f"  (not yet read by {waiting})" if waiting else "", "$text-muted"),
    )
