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
from sweepspace_tui.ui.kit.frames import framed
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.kit.work import attempt, flow, listen

SHOWN_MESSAGES = 100
_LAPSE_CHECK_SECONDS = 15
"""Short, since asyncio keeps a cancelled timer, and so the closed window, until it is due."""


class _Line(Input):
    def on_paste(self, event: events.Paste) -> None:
        """Joins the pasted lines, as an `Input` would keep only the first."""
        event.text = visible(" ".join(event.text.splitlines()))


class TeamChat(HasCommands, Vertical):
    """One line with the latest message. It opens over the panes, so that none is resized."""

    KEYS = [
        Command("enter", "Send the message", "send", "Send", priority=True),
        Command("escape", "Back to the pane", "leave", "Back"),
        Command("tab", "Write to the next agent", "next_recipient", "To whom", priority=True),
        Command("up pageup", "Older messages", "scroll(-1)", "Older", priority=True),
        Command("down pagedown", "Newer messages", "scroll(1)", priority=True),
        Command("ctrl+o", "Make Team chat larger, or smaller", "enlarge", "Larger"),
    ]
    DEFAULT_CSS = """
    TeamChat { display: none; height: 1; layer: over; dock: bottom; background: $background; }
    TeamChat > * { display: none; }
    TeamChat > #latest, TeamChat > #holders {
        height: 1; padding: 0 1; color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis;
    }
    TeamChat > #latest { display: block; }
    TeamChat > VerticalScroll { height: 1fr; padding: 0 1; }
    TeamChat.framed { height: 40%; min-height: 7; max-height: 16; }
    TeamChat.framed.large { height: 100%; max-height: 100%; }
    TeamChat.framed > * { display: block; }
    TeamChat.framed > #latest { display: none; }
    """

    class Left(message.Message):
        pass

    def __init__(self, team: Team, events: Events) -> None:
        super().__init__()
        self._team, self._events = team, events
        self._holders, self._messages = Static(id="holders"), Static()
        self._latest = Static(id="latest")
        self._scroller = VerticalScroll(self._messages, can_focus=False)
        self._input = _Line(
            placeholder="To everyone. Start with @name for one agent",
            compact=True,
            select_on_focus=False,
        )

    def compose(self) -> ComposeResult:
        yield from (self._latest, self._holders, self._scroller, self._input)

    async def on_mount(self) -> None:
        listen(self, self._events, TeamChanged, lambda _: self._update())
        self.set_interval(_LAPSE_CHECK_SECONDS, self._update)
        self._scroller.anchor()
        await self._update()

    @on(events.Click)
    def write(self) -> None:
        framed(self, "Team chat")
        self.screen.set_focus(self._input)

    def on_descendant_blur(self) -> None:
        self.remove_class("framed")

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

    async def _update(self) -> None:
        if self.display != self._team.in_use:
            if self.has_focus_within:
                self.action_leave()
            self.display = self._team.in_use
            self.query_ancestor(View).set_class(self.display, "with-chat")
            self.refresh_bindings()
        if not self.display:
            return
        holders = [
            Content.assemble((member.name, "$foreground"), " ", one_line(", ".join(files[::-1])))
            for member in self._team.members
            if (files := self._team.files_of(member))
        ]
        claims = Content("   ").join(holders)
        self._holders.update(claims or "No agent holds a file.", layout=False)
        present = {member.name for member in self._team.members}
        lines = [_line(each, present) for each in await self._team.history(SHOWN_MESSAGES)]
        latest = lines[-1].split("\n")[0] if lines else claims or with_keys(_FOLDED)
        title = Content.styled("▸ Team chat  ", "bold $foreground")
        self._latest.update(title + latest, layout=False)
        self._messages.update(Content("\n").join(lines) or Content.styled(_EMPTY, "$text-muted"))


_EMPTY = "The agents write to each other here. Write to all of them, or to one by @name."
_FOLDED = "Agents talk here. Press the prefix, then {agents.chat}, to join in."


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
        (
            one_line(" → ".join(names)),
            "$warning" if said.sender == SWEEPSPACE else "bold $secondary",
        ),
        "  ",
        (visible(said.text), "$foreground"),
        (f"  (not yet read by {waiting})" if waiting else "", "$text-muted"),
    )
