"""A dialog that narrows a list as the user types."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.dom import DOMNode
from textual.widgets import Input, OptionList, Static

from sweepspace_tui.core.text import one_line
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, show
from sweepspace_tui.ui.kit.text import unwrapped

T = TypeVar("T")

MAX_TYPED = 4096
_LABEL_COLUMN_LIMIT = 56
_NOTHING = "Nothing matches."


@dataclass(frozen=True)
class PickerItem(Generic[T]):
    value: T
    label: str
    detail: str = ""


class Picker(Dialog[T]):
    KEYS = [
        Command("enter", "Choose", "choose", "Choose", priority=True),
        Command("up", "Previous", "move(-1)", priority=True),
        Command("down", "Next", "move(1)", priority=True),
        Command("pageup", "Previous page", "move(-10)", priority=True),
        Command("pagedown", "Next page", "move(10)", priority=True),
    ]
    COMING = ""
    """Said in place of an empty list, until `offer` brings the rest."""
    DEFAULT_CSS = """
    Picker { align: center top; }
    Picker > #box { width: 100; margin-top: 2; }
    Picker Input { margin-bottom: 1; }
    Picker OptionList { text-wrap: nowrap; text-overflow: ellipsis; }
    Picker #nothing { color: $text-muted; }
    """

    def __init__(
        self, title: str, choices: Sequence[PickerItem[T]] = (), placeholder: str = "Type to narrow"
    ) -> None:
        super().__init__(title)
        self.choices = choices
        self.input = Input(
            placeholder=placeholder, compact=True, select_on_focus=False, max_length=MAX_TYPED
        )
        self._list = OptionList(compact=True, classes="grows")
        self._list.can_focus = False
        self._nothing = Static(self.COMING or _NOTHING, id="nothing")
        self._shown: Sequence[PickerItem[T]] = ()
        self._shown_for: str | None = None
        self._narrowing = asyncio.Lock()

    def body(self) -> ComposeResult:
        yield from (self.input, self._list, self._nothing)

    async def matches(self, typed: str) -> Sequence[PickerItem[T]]:
        """Those that hold every word; those whose label starts that way come first."""
        typed = typed.strip().casefold()
        found = [
            choice
            for choice in self.choices
            if all(word in f"{choice.label} {choice.detail}".casefold() for word in typed.split())
        ]
        return sorted(found, key=lambda choice: not choice.label.casefold().startswith(typed))

    async def highlighted(self) -> PickerItem[T] | None:
        await self._narrow()
        return None if self._list.highlighted is None else self._shown[self._list.highlighted]

    async def offer(self, choices: Sequence[PickerItem[T]]) -> None:
        """Replaces the choices, and keeps the highlighted one."""
        before = await self.highlighted()
        self.choices, self._shown_for = choices, None
        self._nothing.update(_NOTHING)
        await self._narrow()
        if before in self._shown:
            self._list.highlighted = self._shown.index(before)

    async def on_mount(self) -> None:  # type: ignore[override]
        await self._narrow()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.answer(self._shown[event.option_index].value)

    async def action_choose(self) -> None:
        if choice := await self.highlighted():
            self.answer(choice.value)

    async def action_move(self, step: int) -> None:
        await self._narrow()
        if self._list.highlighted is not None:
            self._list.highlighted = max(0, self._list.highlighted + step)

    @on(Input.Changed)
    def _typed(self) -> None:
        """Keys do not wait for a slow search, and those typed meanwhile make one more."""
        self.run_worker(self._narrow)  # type: ignore[arg-type]

    async def _narrow(self) -> None:
        async with self._narrowing:
            if (typed := self.input.value) != self._shown_for:
                self._shown, self._shown_for = await self.matches(typed), typed
                self._list_shown()

    def _list_shown(self) -> None:
        labels = [Content(one_line(choice.label)) for choice in self._shown]
        column = min(max((label.cell_length for label in labels), default=0), _LABEL_COLUMN_LIMIT)
        rows = (
            Content.assemble(
                " ",
                label,
                " " * (max(column - label.cell_length, 0) + 3),
                (one_line(choice.detail), "$text-muted"),
            )
            for label, choice in zip(labels, self._shown, strict=True)
        )
        self._list.set_options(map(unwrapped, rows))
        self._list.highlighted = 0 if self._shown else None
        self._list.display = bool(self._shown)
        self._nothing.display = not self._shown


async def choose(node: DOMNode, title: str, choices: Sequence[PickerItem[T]]) -> T | None:
    return await show(node, Picker(title, choices))
