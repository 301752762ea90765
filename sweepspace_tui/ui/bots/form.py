"""Writing a bot: the form, and its file as plain text."""

from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Input, Select, Static, TextArea

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count, one_line
from sweepspace_tui.services import Services
from sweepspace_tui.sessions.headless.spec import Budget
from sweepspace_tui.ui.bots import words
from sweepspace_tui.ui.bots.pickers import Brain, BrainPicker
from sweepspace_tui.ui.bots.routines import RoutinesDialog
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.form import Form, TextCheckbox, TextForm
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.settings.values import amount
from sweepspace_tui.work.bots import files
from sweepspace_tui.work.bots.bot import PLACES, Bot, Home
from sweepspace_tui.work.bots.library import Library

HOMES: dict[Home, str] = {
    "project": "This project: its file travels with the code",
    "personal": "Personal: yours in every project",
}
_PLACES = {
    "this-pc": "asks before anything risky",
    "own-computer": "a Linux desktop in Docker",
    "read-only": "changes nothing",
}
_BLANK = Bot("", "project", Path())


class BotFileForm(TextForm):
    DEFAULT_CSS = "BotFileForm TextArea { height: 55vh; }"

    def __init__(self, library: Library, bot: Bot) -> None:
        super().__init__(library.shown(bot.path), bot.text)
        self._library, self._bot = library, bot

    def on_mount(self) -> None:
        if self._bot.problem and self._bot.problem.line:
            self.area.move_cursor((self._bot.problem.line - 1, 0))

    async def store(self) -> str:
        await attempt(self._library.rewrite(self._bot, self.typed))
        return self._bot.name


class BotForm(Form):
    KEYS = [Command("tab", "Next field", "app.focus_next", "Next field")]
    DEFAULT_CSS = """
    BotForm .grows { max-height: 65vh; }
    BotForm Horizontal { height: auto; }
    BotForm .label { width: 16; color: $text-muted; }
    BotForm .unit { width: auto; padding: 0 1; color: $text-muted; }
    BotForm Input, BotForm Select, BotForm TextArea { width: 1fr; }
    BotForm TextArea { height: 20vh; min-height: 4; margin: 1 0; }
    BotForm .amount { width: 14; }
    BotForm TextCheckbox { background: transparent; margin-left: 1; }
    BotForm Select > SelectCurrent { background: $panel; }
    BotForm Select #label { margin-left: 1; }
    BotForm Select:focus #label { text-style: reverse; }
    BotForm Button { min-width: 0; text-style: none; }
    BotForm Button:focus { text-style: reverse; }
    """

    def __init__(self, services: Services, bot: Bot = _BLANK) -> None:
        super().__init__(f"Edit {bot.title}" if bot.name else "Write your own bot")
        self._services, self._bot = services, bot
        settings, defaults = bot.settings, services.workspace.settings.current.budgets
        self._brain: Brain = settings.brain, settings.model
        self._heading = Input(
            one_line(bot.written_title),
            "Such as Coupon Checker",
            compact=True,
            select_on_focus=False,
        )
        self._role = TextArea(
            bot.role,
            placeholder="Brief it as you would a person: what it does, and what to say "
            "when it is not sure.",
            compact=True,
            highlight_cursor_line=False,
        )
        self._where = _select(
            {each: f"{PLACES[each]}: {text}" for each, text in _PLACES.items()}, settings.where
        )
        self._home = _select({str(home): text for home, text in HOMES.items()}, bot.home)
        self._tools = {
            tool: TextCheckbox(label, tool in settings.tools, compact=True)
            for tool, label in words.TOOLS.items()
        }
        self._brain_button = Button(self._brain_label, compact=True)
        self._routines_button = Button(self._routines_label, compact=True)
        self._budget = {
            name: Input(
                _amount(getattr(settings.budget, name)),
                _amount(getattr(defaults, name)),
                compact=True,
                classes="amount",
            )
            for name in Budget.model_fields
        }
        self.first = self.typed | {"where": settings.where}
        self._tried = self.first

    def body(self) -> ComposeResult:
        with VerticalScroll(classes="grows", can_focus=False):
            yield _row("Name", self._heading)
            yield _row("\nRole", self._role)
            yield _row("Where it works", self._where)
            *own, servers = self._tools.values()
            yield from (_row("It may use", *own), _row("", servers))
            yield _row("Its brain", self._brain_button)
            for span in ("run", "day"):
                usd, tokens = self._budget[f"{span}_usd"], self._budget[f"{span}_tokens"]
                units = Static("dollars", classes="unit"), Static("tokens", classes="unit")
                yield _row(f"Budget per {span}", usd, units[0], tokens, units[1])
            if self._bot.name:
                yield _row("Routines", self._routines_button)
            else:
                yield _row("Kept in", self._home)
        yield self.problem

    @flow
    async def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button is self._routines_button:
            await show(self, RoutinesDialog(self._services, self._bot))
            self._routines_button.label = self._routines_label
            self._routines_button.refresh(layout=True)
        elif brain := await show(self, BrainPicker(self._services)):
            self._brain = brain
            self._brain_button.label = self._brain_label
            self._brain_button.refresh(layout=True)

    def on_input_changed(self) -> None:
        # News of the last key typed can come after the save that followed it.
        if self.typed != self._tried:
            self.problem.show()

    async def store(self) -> str:
        library, bot, typed = self._services.bots.library, self._bot, self.typed
        self._tried = typed
        if not typed["name"]:
            raise UserError("Give it a name.")
        if "desktop" in typed["tools"] and typed["where"] != "own-computer":
            raise UserError("Desktop needs Its own computer. Choose that, or untick Desktop.")
        fields = {
            key: value
            for key, value in typed.items()
            if key not in ("role", "budget") and (not bot.name or value != self.first[key])
        }
        if typed["budget"] != self.first["budget"]:
            fields["budget"] = _budget(typed["budget"]) or None
        if bot.name:
            await attempt(library.change(bot, fields, typed["role"]))
            return bot.name
        if not typed["role"]:
            raise UserError("Write its role: what it does.")
        text = files.changed(bot.path, "", fields, typed["role"])
        home: Home = "personal" if self._home.value == "personal" else "project"
        return (await attempt(library.create(typed["name"], home, text))).name

    @property
    def _brain_label(self) -> Content:
        return Content(f"{one_line(words.brain(*self._brain))} ▼")

    @property
    def _routines_label(self) -> Content:
        routines = self._services.bots.routines.of(self._bot.name)
        return Content(f"{count(len(routines), 'routine') if routines else 'None'} ▼")

    @property
    def typed(self) -> dict[str, Any]:
        others = [tool for tool in self._bot.settings.tools if tool not in self._tools]
        return {
            "name": " ".join(self._heading.value.split()),
            "role": self._role.text.strip(),
            "where": self._where.value,
            "tools": [tool for tool, box in self._tools.items() if box.value] + others,
            "brain": self._brain[0],
            "model": self._brain[1],
            "budget": {name: box.value.strip() for name, box in self._budget.items()},
        }


def _row(label: str, *widgets: Widget) -> Horizontal:
    return Horizontal(Static(label, classes="label"), *widgets)


def _select(options: dict[str, str], value: str) -> Select[str]:
    pairs = [(text, each) for each, text in options.items()]
    return Select(pairs, value=value, allow_blank=False, compact=True)


def _amount(number: float | None) -> str:
    return "" if number is None else f"{Decimal(str(number)):f}".removesuffix(".0")


def _budget(typed: dict[str, str]) -> dict[str, Any]:
    try:
        budget = Budget.model_validate({name: amount(text) for name, text in typed.items() if text})
    except ValidationError as error:
        text = typed[str(error.errors()[0]["loc"][0])]
        raise UserError(
            f"`{text}` is no budget. Give an amount above 0, in whole numbers for tokens, or "
            "leave it empty for the default."
        ) from None
    return budget.model_dump(exclude_none=True)
