"""The Desktop tools. The gate judges each step by the page element that it acts on."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from playwright.async_api import Error, Keyboard
from pydantic import Field

from sweepspace_tui.browser.addresses import host_and_port, host_of
from sweepspace_tui.browser.browser import Browser, DialogOpen
from sweepspace_tui.browser.controls import PageControl
from sweepspace_tui.browser.secrets import has_card_number
from sweepspace_tui.browser.sending import Purpose
from sweepspace_tui.browser.steps import Sends, Words
from sweepspace_tui.computer import pages
from sweepspace_tui.computer.access import ComputerToolContext
from sweepspace_tui.computer.inside.constants import HEIGHT, WIDTH
from sweepspace_tui.computer.keys import x_chord
from sweepspace_tui.computer.screen import BUTTONS, picture, wheel_turn
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import Picture, Tool
from sweepspace_tui.core.typed_tools import ToolCall, method_tool
from sweepspace_tui.sandbox.containers.link import ContainerLink

X = Annotated[int, Field(ge=0, lt=WIDTH)]
Y = Annotated[int, Field(ge=0, lt=HEIGHT)]
Wait = Annotated[float, Field(ge=0, le=60, description="Seconds to wait first")]
Button = Literal["left", "right"]
Notches = Annotated[int, Field(ge=-50, le=50, description="Down is positive")]
Text = Annotated[
    str,
    Field(
        min_length=1, max_length=5000, coerce_numbers_to_str=True, description="A newline is Enter"
    ),
]

_ANSWER_SECONDS = 10
_TYPING_SECONDS = 600
_REACTION_SECONDS = 0.3
"""X says nothing of when a window has taken in its input."""
_ARRIVAL_SECONDS = 2.0
"""A page does say so. The browser's own bar and other windows are waited for this long."""
_DRAG_STEPS = 8
_MOST_KEY_BY_KEY = 24
_LEAVING_KEYS = re.compile(r"(shift\+|alt\+)?Tab|Escape|F5|alt\+Left|ctrl\+U00(6C|74|77)")
_QUIET_KEYS = re.compile(rf"{_LEAVING_KEYS.pattern}|Prior|Next|Home|End|Left|Right|Up|Down")
_PASTING_KEYS = re.compile(r".*ctrl.*\+U0076|.*shift.*\+Insert")
_CHARACTER_KEYS = re.compile(r"(shift\+)?U[0-9A-F]+")
_IN_THE_TERMINAL = (
    "Nothing was typed: the terminal is the user's. Run commands with `computer_shell`, if you "
    "have it. Alt+Tab goes back to the browser."
)


class _HandedBack(Exception):
    """The user has done the step that the bot may not do."""


class Desktop:
    def __init__(self, desk: ContainerLink, browser: Browser, run: ComputerToolContext) -> None:
        self._desk, self._browser, self._run = desk, browser, run
        self._one_at_a_time = asyncio.Lock()
        self._tool = ""
        self._notes: list[str] = []

    def offered(self) -> list[Tool]:
        tools = []
        for step in (
            self._screenshot,
            self._click,
            self._drag,
            self._scroll,
            self._type,
            self._keys,
        ):
            name, looks = f"desktop{step.__name__}", step == self._screenshot
            tools.append(method_tool(name, step, read_only=looks, around=partial(self._take, name)))
        return tools

    async def _take(self, tool: str, step: ToolCall) -> str | Picture:
        async with self._one_at_a_time:
            await self._run.turn()
            await self._browser.start()
            self._tool, self._notes = tool, []
            try:
                with suppress(_HandedBack):
                    await step()
            except UserError as error:
                raise UserError("\n".join([*self._notes, str(error)])) from None
            return await self._result()

    async def _result(self) -> str | Picture:
        await self._run.turn()
        async with pages.secrets_covered(self._browser) as is_safe:
            _, jpeg = await picture(self._desk)
        lines = [*self._notes, *self._browser.take_notes(), *self._browser.problems.take()]
        if not is_safe:
            return "\n".join([*lines, "No picture, as a password or card number might show in it."])
        where = f" The browser is at {self._address[:300]}" if self._address else ""
        return Picture("\n".join([*lines, f"The screen now.{where}"]), jpeg)

    async def _screenshot(self, wait: Wait = 0) -> None:
        """See your computer's whole screen."""
        await asyncio.sleep(wait)
        await pages.shown_tabs(self._browser)
        await self._judge(Intent.ACTIVATE, "Look at the desktop", self._nothing("the desktop"))

    async def _click(
        self, x: X, y: Y, button: Button = "left", double: bool = False, sends: Sends = False
    ) -> None:
        """Click at a pixel of the screen."""
        control = await self._point_at(x, y)
        if control.file:
            raise UserError("That control takes a file, which only `browser_upload` can give it.")
        # Its menu has Paste.
        if button == "right" and control.secret:
            await self._hand_over(control)
        label = f'Click "{control.name}" at {x}, {y}'
        await self._judge(Intent.ACTIVATE, label, control, sends=not control.field)
        click = f"click --repeat {1 + double} --delay 60 {BUTTONS[button]}"
        purpose = Purpose.SEND if sends else control.purpose
        tabs = await self._browser.start()

        async def press() -> None:
            before, is_on_a_page = tabs.presses, tabs.pointer == (x, y)
            await self._desk.ask("act", script=f"mousemove {x} {y} {click}\n")
            await _arrival(lambda: tabs.presses > before or not is_on_a_page)

        await self._act(label, control, purpose, press)

    async def _drag(self, x: X, y: Y, to_x: X, to_y: Y, sends: Sends = False) -> None:
        """Drag from one pixel to another."""
        if (target := await self._point_at(to_x, to_y)).secret:
            await self._hand_over(target)
        control = await self._point_at(x, y)
        label = f'Drag "{control.name}" from {x}, {y} to {to_x}, {to_y}'
        await self._judge(Intent.ACTIVATE, label, control, sends=not control.field)
        across, down = to_x - x, to_y - y
        moves = [
            f"mousemove {x + across * at // _DRAG_STEPS} {y + down * at // _DRAG_STEPS}"
            for at in range(_DRAG_STEPS + 1)
        ]
        script = " sleep 0.03 ".join([moves[0], "mousedown 1", *moves[1:], "mouseup 1"])
        purpose = Purpose.SEND if sends else replace(control, browses=False).purpose
        await self._act(label, control, purpose, script)

    async def _scroll(self, x: X = WIDTH // 2, y: Y = HEIGHT // 2, notches: Notches = 5) -> None:
        """Turn the mouse wheel over a pixel."""
        control = await self._point_at(x, y)
        await self._judge(Intent.ACTIVATE, "Scroll", control)
        script = f"mousemove {x} {y} {wheel_turn(notches)}"
        await self._act("Scroll", control, control.quiet_purpose, script)

    async def _type(self, text: Text, sends: Sends = False) -> None:
        """Type into what has the focus."""
        # Each piece is judged by its field, since Tab and Enter move the focus.
        if re.search(r"[\x00-\x08\x0b-\x1f\x7f]", text := text.replace("\r\n", "\n")):
            raise UserError("That text has control characters. Press keys with `desktop_keys`.")
        pieces = list(filter(None, re.split(r"([\t\n])", text)))
        for number, piece in enumerate(pieces, 1):
            if piece in "\t\n":
                await self._press("Tab" if piece == "\t" else "Enter", sends, typed=True)
                continue
            control = await self._focus()
            if control.secret or has_card_number(piece):
                await self._hand_over(control)
            label = f'Type into "{control.name}"'
            await self._judge(Intent.TYPE, label, control, detail=piece)
            if await self._focus() != control:
                raise UserError("Nothing more was typed, as the focus has moved. Look again.")
            keys = self._keyboard(control)
            if control.field:
                self._browser.typed(piece, search=control.search)
            purpose = control.quiet_purpose if control.field else control.purpose
            if keys:
                rests = number == len(pieces)
                await self._act(label, control, purpose, partial(_enter, keys, piece), rests=rests)
            else:
                typing = partial(self._desk.ask, "type_text", text=piece)
                await self._act(label, control, purpose, typing)

    async def _keys(self, keys: Words, sends: Sends = False) -> None:
        """Press keys one after another, such as ["Control+l"] or ["Tab", "Enter"]."""
        # A slip in the last must not come to light after the first was pressed.
        for key in keys:
            x_chord(key)
        for key in keys:
            await self._press(key, sends)

    async def _press(self, key: str, sends: bool, *, typed: bool = False) -> None:
        if _PASTING_KEYS.fullmatch(chord := x_chord(key)):
            raise UserError("The clipboard is the user's. Use `desktop_type`.")
        submits = chord.endswith("Return")
        control = self._nothing("the desktop") if chord == "alt+Tab" else await self._focus()
        if control.secret and not (submits or _LEAVING_KEYS.fullmatch(chord)):
            await self._hand_over(control)
        if control.field and _CHARACTER_KEYS.fullmatch(chord):
            raise UserError("Use `desktop_type` to put text into a field.")
        keys = self._keyboard(control) if typed else None
        moves = bool(_QUIET_KEYS.fullmatch(chord))
        label, purpose = control.pressing(key, submits=submits, moves=moves)
        await self._judge(Intent.ACTIVATE, label, control, sends=submits)
        press = partial(keys.press, key) if keys else f"key {chord}"
        await self._act(label, control, Purpose.SEND if sends else purpose, press)

    def _keyboard(self, control: PageControl) -> Keyboard | None:
        """The focused page's keyboard. Unlike X's, it returns once the focus has moved."""
        tab = self._browser.tabs and self._browser.tabs.front
        return tab.page.keyboard if control.field and tab else None

    async def _point_at(self, x: int, y: int) -> PageControl:
        tabs = await self._browser.start()
        tabs.pointer = None
        # A pointer that is there already would tell the page nothing.
        await self._desk.ask("act", script=f"mousemove {x ^ 1} {y} mousemove {x} {y}\n")
        await _arrival(lambda: tabs.pointer == (x, y))
        return await self._found(pages.hovered(self._browser)) or self._nothing("the desktop")

    async def _focus(self) -> PageControl:
        window = await self._desk.ask("front_window")
        if window == "terminal":
            raise UserError(_IN_THE_TERMINAL)
        if window != "browser":
            return PageControl("a window", "")
        return await self._found(pages.focused(self._browser)) or self._nothing("the address bar")

    async def _found(self, looking: Coroutine[Any, Any, PageControl | None]) -> PageControl | None:
        try:
            control = await asyncio.wait_for(looking, _ANSWER_SECONDS)
        except (Error, TimeoutError):
            raise UserError("The page is loading, or does not answer. Look again first.") from None
        return control and replace(control, name=control.name or "the page")

    def _nothing(self, name: str) -> PageControl:
        """The target of a step that is on no page."""
        return PageControl(name, self._address, browses=True)

    @property
    def _address(self) -> str:
        tabs = self._browser.tabs
        return self._browser.redact(tabs.front.page.url) if tabs and tabs.front else ""

    async def _judge(
        self,
        intent: Intent,
        label: str,
        control: PageControl,
        *,
        detail: str = "",
        sends: bool = False,
    ) -> None:
        redact, to = self._browser.redact, host_of(control.posts_to) * sends
        action = Action(intent, redact(label), host=host_of(control.page), tool=self._tool, to=to)
        sites = (host_and_port(control.page),)
        await self._run.require(replace(action, detail=redact(detail), sites=sites))

    async def _act(
        self,
        label: str,
        control: PageControl,
        purpose: Purpose,
        work: str | Callable[[], Coroutine[Any, Any, object]],
        *,
        rests: bool = True,
    ) -> None:
        """`work` may be a script for xdotool."""
        if isinstance(work, str):
            work = partial(self._desk.ask, "act", script=f"{work}\n")
        async with self._browser.acting(label, purpose, control.page) as interaction:
            # The picture shows a dialog that opens, or a page that closes.
            with suppress(DialogOpen, Error, TimeoutError):
                await self._browser.with_timeout(work(), _TYPING_SECONDS)
            await asyncio.sleep(_REACTION_SECONDS * rests)
        self._notes += interaction.notes

    async def _hand_over(self, control: PageControl) -> None:
        wish = "sign in" if control.secret == "password" else "enter the card"
        await self._browser.hand_over(wish, control.page)
        raise _HandedBack


async def _arrival(has_arrived: Callable[[], bool]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_ARRIVAL_SECONDS):
            while not has_arrived():  # noqa: ASYNC110
                await asyncio.sleep(0.01)


async def _enter(keys: Keyboard, text: str) -> None:
    """Enters text by keys, which dates and codes need, or at once if it is long."""
    if len(text) > _MOST_KEY_BY_KEY:
        await keys.insert_text(text[:-1])
        text = text[-1]
    await keys.type(text)
