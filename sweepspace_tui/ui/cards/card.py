"""The modal card."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Button, Input, Static

from sweepspace_tui.core.actions import Intent
from sweepspace_tui.core.text import clipped, one_line
from sweepspace_tui.policy.asks import ActionCard, Answer, Asks, Card, Choice, Question, sentence
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.cards.guard import KeyGuard
from sweepspace_tui.ui.cards.request_view import RequestView, Sentence, detail_lines, marked_lines
from sweepspace_tui.ui.keys.spelling import key_label
from sweepspace_tui.ui.kit.commands import BoundCommand, Command, keymap, textual_name
from sweepspace_tui.ui.kit.dialog import Dialog
from sweepspace_tui.ui.kit.diff_lines import DiffLine
from sweepspace_tui.ui.kit.hints import Hints

_NOT_YET = "Keys work in a moment."
_STILL_TYPING = "Your typing stopped at this card. Pause, and its keys will work."

_NOTE = "note"
_RAW = "raw"
_CHOICES = {
    "allow_once": Choice.ONCE,
    "allow_site": Choice.RUN,
    "always_allow": Choice.ALWAYS,
    "deny": Choice.DENY,
}
_SCROLLING = frozenset({"up", "down", "pageup", "pagedown", "home", "end"})
_LONGEST_REMARK = 180
"""A longer one is cut, and given whole below the request, so that the buttons stay in sight."""


class CardDialog(Dialog[Answer]):
    """Returns None if it is put aside, or if its card has gone."""

    KEYS = [
        Command("y", "Allow once, or say yes", "press('allow_once')", name="allow_once"),
        Command("s", "Allow this site for this run", "press('allow_site')", name="allow_site"),
        Command("a", "Always allow", "press('always_allow')"),
        Command("n", "Deny, or say no", "press('deny')", name="deny"),
        Command("w", "Deny with a note", "press('note')", name="note"),
        Command("r", "Show the raw request, or hide it", "raw", "Raw request", name="raw"),
        Command("enter", "Send the note", "send_note", "Deny with this note", priority=True),
        Command("escape", "Put this card aside", "back", "Later", priority=True, name="later"),
    ]
    AUTO_FOCUS = "RequestView"
    DEFAULT_CSS = """
    CardDialog > #box {
        width: 100; max-width: 98%; max-height: 100%; padding: 0 1; border: heavy $accent;
        border-title-color: $accent; border-subtitle-color: $accent;
    }
    CardDialog > #box > Hints { padding-top: 0; }
    CardDialog #sentence { text-style: bold; }
    CardDialog .quiet { color: $text-muted; }
    CardDialog #opens { color: $warning; }
    CardDialog #buttons { height: 1; margin-top: 1; }
    CardDialog #buttons > Button {
        width: auto; min-width: 0; margin-right: 1; background: $block-cursor-background;
        &:hover { background: $border-blurred; }
        &:disabled { background: $surface; text-style: none; text-opacity: 40%; }
        &.off { text-style: strike; }
    }
    CardDialog Input { display: none; margin-top: 1; }
    """

    def __init__(self, card: Card, asks: Asks) -> None:
        super().__init__(card.title)
        self._asks = asks
        self.card = card
        self._guard = KeyGuard(self, self._show_readiness)
        self._remarks = _remarks(card)
        self._request = RequestView(_lines(card, self._remarks))
        self._is_raw = False
        self._note = Input(
            placeholder=f"What should {one_line(card.who)} do instead?", compact=True
        )
        self._buttons = {name: Button(name=name, compact=True) for name in _labels(card)}
        self.on_keys_changed()

    def body(self) -> ComposeResult:
        remarks = {name: clipped(text, _LONGEST_REMARK) for name, text in self._remarks.items()}
        if isinstance(self.card, ActionCard):
            self._request.border_title = Content(clipped(one_line(self.card.decision.rule), 60))
            yield Static(Content(remarks["sentence"]), id="sentence")
        yield self._request
        if "opens" in remarks:
            yield Static(Content(remarks["opens"]), id="opens")
        for name in ("run", "always"):
            if name in remarks:
                yield Static(Content(remarks[name]), classes="quiet")
        for button in self._buttons.values():
            button.can_focus = False
        yield Horizontal(*self._buttons.values(), id="buttons")
        yield self._note

    def hints(self) -> Sequence[BoundCommand]:
        if self._note.display:
            back = Command("escape", "Back", "back", "Back")
            return [*super().hints()[:1], BoundCommand(self, back)]
        return super().hints()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        writing = bool(self._note.display)
        has_raw = isinstance(self.card, ActionCard) and not writing
        offered = {"press": not writing, "raw": has_raw, "send_note": writing, "cancel": False}
        return offered.get(action, True)

    def on_keys_changed(self) -> None:
        for name, label in _labels(self.card).items():
            key = "".join(f"{key_label(key)} " for key in keymap().keys(f"card.{name}")[:1])
            self._buttons[name].label = Content.assemble((key, "bold $primary"), label)

    def queue_changed(self) -> None:
        self.call_later(self._follow_queue)

    def on_mount(self) -> None:
        self._show_readiness()

    def on_screen_resume(self) -> None:
        self._guard.start()
        self._follow_queue()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def on_key(self, event: events.Key) -> None:
        if self._note.display:
            return
        if event.key in _SCROLLING:
            self._guard.scrolled()
            return
        event.stop()
        for name in (*self._buttons, *([_RAW] if self.check_action(_RAW, ()) else [])):
            keys = keymap().keys(f"card.{name}")
            if event.key.lower() in (textual_name(key).lower() for key in keys):
                self.action_press(name)
                break
        else:
            self._guard.stray()

    def on_paste(self) -> None:
        if not self._note.display:
            self._guard.stray()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if self._guard.ready:
            self._choose(event.button.name or "")

    def action_press(self, name: str) -> None:
        self._guard.pressed(lambda: self._choose(name))

    def action_raw(self) -> None:
        self.action_press(_RAW)

    def action_send_note(self) -> None:
        self.answer(Answer(Choice.DENY, self._note.value))

    def action_back(self) -> None:
        if self._note.display:
            self._write_note(False)
        else:
            self.answer(None)

    def _follow_queue(self) -> None:
        cards = self._asks.open
        if self.card not in cards:
            self.answer(None)
        elif self.is_attached:
            others = len(cards) - 1
            self.query_one("#box").border_subtitle = f"{others} more waiting" if others else ""

    def _choose(self, name: str) -> None:
        if name == _NOTE:
            self._write_note(True)
        elif name == _RAW:
            self._is_raw = not self._is_raw
            self._request.show(_lines(self.card, self._remarks, raw=self._is_raw))
            self._fit()
        elif name in self._buttons and not self._buttons[name].disabled:
            self.answer(Answer(_CHOICES[name]))

    def _write_note(self, writing: bool) -> None:
        self._note.display = writing
        self.query_one("#buttons").display = not writing
        self.set_focus(self._note if writing else self._request)
        self._show_readiness()

    def _show_readiness(self) -> None:
        ready = self._guard.ready
        for name, button in self._buttons.items():
            off = _CHOICES.get(name) is Choice.ALWAYS and bool(self.card.why_not_always)
            button.set_class(off, "off")
            button.disabled = off or not ready
        self._show_hints()

    def _show_hints(self) -> None:
        waits = _STILL_TYPING if self._guard.caught_typing else _NOT_YET
        lead = "" if self._guard.ready or self._note.display else waits
        self.query_one("#box > Hints", Hints).show(self.hints(), lead=lead)

    def _fit(self) -> None:
        box = self.query_one("#box")
        others = [child for child in box.children if child.display and child is not self._request]
        taken = sum(child.outer_size.height + child.styles.margin.height for child in others)
        # A row is left above and below, where the top bar and the status line show through.
        self._request.fit(box.size.width, self.size.height - taken - box.gutter.height - 2)


def _labels(card: Card) -> dict[str, str]:
    if isinstance(card, Question):
        return {"allow_once": one_line(card.yes), "deny": one_line(card.no)}
    return {
        "allow_once": "Allow once",
        **({"allow_site": "This run"} if card.for_run else {}),
        "always_allow": "Always allow",
        "deny": "Deny",
        _NOTE: "With a note" if card.for_run else "Deny with a note",
    }


def _remarks(card: Card) -> dict[str, str]:
    if isinstance(card, Question):
        return {}
    off = card.why_not_always
    always = f"Always allow is disabled. {off}" if off else card.remembers
    remarks = {"sentence": sentence(card), "always": always}
    if card.for_run:
        remarks["run"] = card.for_run
    if card.opens:
        remarks["opens"] = card.opens
    return {name: one_line(text) for name, text in remarks.items()}


def _lines(card: Card, remarks: dict[str, str], *, raw: bool = False) -> Iterator[DiffLine]:
    if isinstance(card, Question):
        yield from marked_lines(card.text, kind=Sentence)
        if card.diff:
            yield from (DiffLine("", ""), DiffLine("@", "What changed:"))
            yield from detail_lines(card.diff)
            yield from (DiffLine("", ""), DiffLine("@", "The whole file:"))
        if card.detail:
            yield DiffLine("", "")
            yield from marked_lines(card.detail)
        return
    action = card.action
    if raw:
        yield from _raw_lines(card)
        return
    yield from marked_lines(action.text, card.decision.spans)
    if action.detail:
        yield DiffLine("", "")
        yield from detail_lines(action.detail)
    notes = [text for text in remarks.values() if len(text) > _LONGEST_REMARK]
    if action.on_own_computer and action.intent in (Intent.SHELL, Intent.FILE):
        notes.insert(0, "On its own computer")
    elif action.intent is Intent.SHELL:
        notes.insert(0, f"Runs in {one_line(short_path(Path(card.folder)))}")
    for note in notes:
        yield from (DiffLine("", ""), DiffLine("@", note))


def _raw_lines(card: ActionCard) -> Iterator[DiffLine]:
    """The call as the rules got it, and all that they said of it."""
    action, decision = card.action, card.decision
    fields = {
        "Tool": action.tool,
        "Intent": action.intent,
        "Shell": action.shell if action.intent is Intent.SHELL else "",
        "Host": action.host,
        "Folder": card.folder,
        "Rule": decision.rule,
        "Reason": decision.reason,
    }
    for name, value in fields.items():
        if value:
            yield from marked_lines(f"{name:<8}{one_line(value)}")
    yield DiffLine("", "")
    yield from marked_lines(action.text, decision.spans)
    if action.detail:
        yield DiffLine("", "")
        yield from marked_lines(action.detail)
