"""What a control on a page is, found out before the bot uses it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Frame, Locator, Page

from sweepspace_tui.browser.secrets import Secrets, has_card_number
from sweepspace_tui.browser.sending import Purpose, purpose_of

_LIBRARY = (Path(__file__).parent / "page.js").read_text(encoding="utf-8").partition(";")[2]
_DESCRIBE = f"(one) => {_LIBRARY}.describe(one)"
_FRAME_SECONDS = 2
_FIELDS = "input, textarea, [role=textbox], [role=searchbox], [role=spinbutton]"
BINDING = "tellSweepspace"
WATCH = f"{_LIBRARY}.watch((text) => globalThis.{BINDING}(text))"


@dataclass(frozen=True)
class PageControl:
    name: str
    page: str
    """The address of its own frame."""
    field: bool = False
    file: bool = False
    styled: bool = False
    """A checkbox or a radio button that hides under a picture of one, where no click reaches."""
    secret: str = ""
    """`password`, `card` or empty."""
    search: bool = False
    """A search field, or the button of a form that has only those."""
    declared: bool = False
    """The page's markup says that it is a search, and not only its label."""
    editor: bool = False
    """A field of many lines, whose text a script may keep elsewhere."""
    browses: bool = False
    """A link, a tab or a menu."""
    posts_to: str = ""
    """Where its form posts. Empty on a page with a script, which may do anything instead."""
    button: str = ""
    """For a field: the name of the button that Enter stands for."""
    options: list[list[str]] | None = None
    """A drop-down's labels and values."""

    @property
    def purpose(self) -> Purpose:
        """What a click on it counts as."""
        return purpose_of(
            self.name, search=self.search, browses=self.browses, declared=self.declared
        )

    @property
    def quiet_purpose(self) -> Purpose:
        """What typing and scrolling count as. Only a request that carries the text then sends."""
        return Purpose.SEARCH if self.search and self.declared else Purpose.BROWSE

    def pressing(self, key: str, *, submits: bool, moves: bool) -> tuple[str, Purpose]:
        """The label and the purpose of a key that is pressed in it."""
        if self.field and submits:
            label = f'for "{self.button}"' if self.button else f'in "{self.name}"'
            purpose = replace(self, name=self.button).purpose if self.search else Purpose.SEND
            return f"Press {key} {label}", purpose
        if self.field or moves:
            return f"Press {key}", self.quiet_purpose
        # A site's own shortcut may do anything.
        purpose = replace(self, browses=self.browses and submits).purpose
        return f'Press {key} in "{self.name or "the page"}"', purpose


@dataclass(frozen=True)
class Fields:
    """A page's input fields at one moment."""

    secret: list[Locator]
    sure: bool
    """Whether every frame has answered."""
    values: list[str]

    def hold(self, value: str) -> bool:
        """Whether a field contains `value`. Spaces are ignored, as a snapshot changes them."""
        return any("".join(value.split()) in "".join(each.split()) for each in self.values)


@dataclass(frozen=True)
class FrameLayout:
    """What a frame's snapshot leaves out."""

    base: str
    blocks: list[list[str]]
    busy: bool
    """It is still being parsed, or a part of it is marked as loading."""
    numbered: Sequence[tuple[str, int]] = ()
    """The text and the number of each numbered list's first item."""
    canvas: bool = False
    """A large one is in sight."""


async def describe(frame: Frame, selector: str) -> PageControl | None:
    """The control at `selector`, or None. A locator would wait, and take twice as long."""
    with suppress(Error):
        return PageControl(**await frame.eval_on_selector(selector, _DESCRIBE))
    return None


async def focused(page: Page) -> PageControl:
    frame: Frame | None = page.main_frame
    while frame:
        handle = await frame.evaluate_handle(f"{_LIBRARY}.focused()")
        element = handle.as_element()
        assert element
        frame, found = await asyncio.gather(element.content_frame(), element.evaluate(_DESCRIBE))
        await handle.dispose()
    return PageControl(**found)


async def fields(page: Page, secrets: Secrets) -> Fields:
    """Reads the page's fields, and adds the values of secret ones to `secrets`."""
    frames = [frame for frame in page.frames if frame.url]
    inputs = [frame.locator(_FIELDS) for frame in frames]
    answers = await asyncio.gather(*map(_values, inputs))
    for frame, answer in zip(frames, answers, strict=True):
        for at, (value, kind) in enumerate(answer or ()):
            if kind == "secret" or (kind == "line" and has_card_number(value)):
                secrets.seen(value, f"{frame.url} {at}")
    secret = [
        each.nth(at)
        for each, answer in zip(inputs, answers, strict=True)
        for at, (value, _) in enumerate(answer or ())
        if value and value in secrets
    ]
    values = [value for answer in answers for value, _ in answer or ()]
    return Fields(secret, None not in answers, values)


async def replace_text(target: Locator, text: str, timeout: float) -> None:
    """Selects all with the editor's own key: `fill` would select only what is drawn."""
    page, element = target.page, await target.element_handle(timeout=timeout)
    try:
        if not await element.evaluate(f"(one) => {_LIBRARY}.enter(one)"):
            raise Error("element is not editable")
        await page.keyboard.press("ControlOrMeta+a")
        if not text:
            await page.keyboard.press("Backspace")
        elif not await element.evaluate(f"(_, text) => {_LIBRARY}.paste(text)", text):
            await page.keyboard.insert_text(text)
    finally:
        await element.dispose()


async def layout(frame: Frame) -> FrameLayout:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(_FRAME_SECONDS if frame.parent_frame else None):
            return FrameLayout(**await frame.evaluate(f"{_LIBRARY}.layout()"))
    return FrameLayout(frame.url, [], busy=False)


async def _values(inputs: Locator) -> Any:
    try:
        async with asyncio.timeout(_FRAME_SECONDS):
            return await inputs.evaluate_all(f"(all) => {_LIBRARY}.values(all)")
    except (Error, TimeoutError):
        return None
