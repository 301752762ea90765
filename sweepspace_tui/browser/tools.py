"""The browser tools that a model gets: their names, descriptions and arguments."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from sweepspace_tui.browser.browser import Browser
from sweepspace_tui.browser.reporter import PageReporter
from sweepspace_tui.browser.steps import BrowserSteps
from sweepspace_tui.core.tools import Picture, Tool, TypedTool

Ref = Annotated[str, Field(description="Such as e12")]
Sends = Annotated[bool, Field(description="Only after a result said that a request was held back")]
Words = Annotated[
    list[str],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    Field(min_length=1, max_length=50),
]


class OpenArgs(BaseModel):
    url: str = Field(max_length=8000)
    new_tab: bool = False


class ReadArgs(BaseModel):
    part: int = Field(default=1, ge=1)
    find: str = Field(default="", description="Only the lines with these words, from all parts")


class ClickArgs(BaseModel):
    ref: Ref
    sends: Sends = False


class TypeArgs(BaseModel):
    ref: Ref
    text: str = Field(max_length=100_000, coerce_numbers_to_str=True)
    enter: bool = Field(default=False, description="Press Enter afterwards")
    sends: Sends = False


class SelectArgs(BaseModel):
    ref: Ref
    options: Words
    sends: Sends = False


class KeysArgs(BaseModel):
    keys: Words
    sends: Sends = False


class ScrollArgs(BaseModel):
    direction: Literal["down", "up", "bottom", "top", "none"] = "down"
    ref: str = Field(default="", description="Put the pointer on this control first")


class NoArgs(BaseModel):
    pass


class TabsArgs(BaseModel):
    switch: int | None = Field(default=None, ge=1)
    close: int | None = Field(default=None, ge=1)


class WaitArgs(BaseModel):
    text: str = ""
    seconds: float = Field(default=5, gt=0, le=60)


class DialogArgs(BaseModel):
    accept: bool
    text: str = Field(default="", description="For a prompt")


class ScreenshotArgs(BaseModel):
    whole_page: bool = False


class UploadArgs(BaseModel):
    ref: Ref
    path: str = Field(min_length=1)


class DownloadArgs(BaseModel):
    path: str = Field(default="", description="A new file. By default the name that the site gave")
    ref: str = Field(default="", description="What to click, unless a file is on offer already")


class PhoneArgs(BaseModel):
    on: bool = True


class AskUserArgs(BaseModel):
    to: Literal["sign in", "enter a code", "enter the card", "pass a captcha"] = "sign in"


def browser_tools(browser: Browser) -> list[Tool]:
    reporter = PageReporter(browser)
    steps = BrowserSteps(browser, reporter)

    def tool(
        name: str,
        step: Callable[..., Awaitable[str | Picture | None]],
        arguments: type[BaseModel],
        description: str,
    ) -> Tool:
        async def run(given: Any) -> str | Picture:
            return await reporter.take(lambda: step(**vars(given)))

        looks = arguments in (ReadArgs, ScreenshotArgs, WaitArgs)
        return TypedTool(f"browser_{name}", description, arguments, run, read_only=looks)

    return [
        tool(
            "open",
            steps.open,
            OpenArgs,
            "Open an address in your browser, and get the page as text.",
        ),
        tool("read", steps.read, ReadArgs, "Read the open page again, a later part, or search it."),
        tool(
            "click",
            steps.click,
            ClickArgs,
            "Click a link, a button, a checkbox or another control.",
        ),
        tool("type", steps.type, TypeArgs, "Replace a field's text. Not for passwords or cards."),
        tool("select", steps.select, SelectArgs, "Choose options of a drop-down, by their labels."),
        tool(
            "keys", steps.keys, KeysArgs, "Press keys in turn, such as Enter, Escape or Shift+Tab."
        ),
        tool(
            "scroll",
            steps.scroll,
            ScrollArgs,
            "Scroll, to load more or before a screenshot: the text has the whole page anyway. "
            "With `ref` and the direction none, it hovers.",
        ),
        tool("back", steps.back, NoArgs, "Go back to the page before."),
        tool("tabs", steps.tabs, TabsArgs, "List the tabs, or switch to or close one by number."),
        tool("wait", steps.wait, WaitArgs, "Wait until `text` appears, or else for `seconds`."),
        tool("dialog", steps.answer, DialogArgs, "Answer the page's confirm or prompt dialog."),
        tool("screenshot", steps.screenshot, ScreenshotArgs, "See the page as a picture."),
        tool(
            "upload", steps.upload, UploadArgs, "Give a file to a file field or an upload button."
        ),
        tool("download", steps.download, DownloadArgs, "Save a file that the page offers."),
        tool(
            "phone",
            steps.emulate,
            PhoneArgs,
            "Reload this tab as a phone, or with on=false as before.",
        ),
        tool(
            "ask_user",
            steps.call_user,
            AskUserArgs,
            "Hand the open page to the user for what you may not do. Returns once it is back.",
        ),
    ]
