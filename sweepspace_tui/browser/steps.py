"""What the bot can do in its browser. Each step is judged, done, and answered with the page."""

import asyncio
import mimetypes
import re
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from playwright.async_api import Error, FilePayload, Locator
from pydantic import BeforeValidator, Field

from sweepspace_tui.browser import addresses, controls, page_text
from sweepspace_tui.browser.browser import Browser
from sweepspace_tui.browser.controls import PageControl
from sweepspace_tui.browser.keys import MOVING_KEYS, PASTING_KEYS, SCROLLING_KEYS, key_name
from sweepspace_tui.browser.reporter import PageReporter
from sweepspace_tui.browser.secrets import has_card_number
from sweepspace_tui.browser.sending import Purpose
from sweepspace_tui.browser.tabs import BrowserTab, Tabs
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import Picture, Tool
from sweepspace_tui.core.typed_tools import method_tool

_CONTROL_MS = 5000
DOWNLOAD_SECONDS = 600
_TALLEST_PICTURE = 4000
_SAVE_PAGE = "Object.assign(document.createElement('a'), {href: location, download: ''}).click()"
_REQUESTS = {"password": "sign in", "card": "enter the card"}

Ref = Annotated[str, Field(description="Such as e12")]
Sends = Annotated[bool, Field(description="Only after a result said that a request was held back")]
Words = Annotated[
    list[str],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    Field(min_length=1, max_length=50),
]
Number = Annotated[int, Field(ge=1)]
Search = Annotated[str, Field(description="Only the lines with these words, from all parts")]
Text = Annotated[str, Field(max_length=100_000, coerce_numbers_to_str=True)]
Enter = Annotated[bool, Field(description="Press Enter afterwards")]
PromptAnswer = Annotated[str, Field(description="For a prompt")]
NewFile = Annotated[str, Field(description="A new file. By default the name that the site gave")]
DownloadRef = Annotated[str, Field(description="What to click, unless a file is on offer already")]
UsersJob = Literal["sign in", "enter a code", "enter the card", "pass a captcha"]

_TOOLS = (
    "open read click type select keys scroll back tabs wait dialog screenshot upload download "
    "phone ask_user"
)


def browser_tools(browser: Browser) -> list[Tool]:
    reporter = PageReporter(browser)
    steps = BrowserSteps(browser, reporter)
    return [
        method_tool(
            f"browser_{name}",
            getattr(steps, name),
            read_only=name in ("read", "screenshot", "wait"),
            around=reporter.take,
        )
        for name in _TOOLS.split()
    ]


class BrowserSteps:
    """Each public method is a tool, and the model reads its docstring."""

    def __init__(self, browser: Browser, reporter: PageReporter) -> None:
        self._browser, self._traffic = browser, browser.traffic
        self._reporter = reporter

    async def open(
        self, url: Annotated[str, Field(max_length=8000)], new_tab: bool = False
    ) -> None:
        """Open an address, or a link as the page shows it, and get the page as text."""
        front = self._browser.tabs.front if self._browser.tabs else None
        url = addresses.completed(self._browser.links.whole(url, front.page.url if front else ""))
        if refusal := await self._browser.bounds.refusal(url):
            raise UserError(f"Not opened. {refusal}")
        if url[:5].lower() == "file:":
            await self._must(Action(Intent.FILE, addresses.file_path(url)))
        else:
            await self._must(Action(Intent.READ, url, host=addresses.host_of(url)))
        tabs = await self._browser.start()
        if new_tab:
            await tabs.new()
        tab = await self._browser.with_timeout(tabs.current())
        if dialog := tab.dialog:
            tab.dialog = None
            await dialog.dismiss()
        self._traffic.cleared = url
        await self._go(tab, tab.page.goto(url, wait_until="commit", timeout=0))

    async def back(self) -> None:
        """Go back to the page before."""
        tab = await self._reporter.tab()
        await self._go(tab, tab.page.go_back(wait_until="commit", timeout=0))

    async def read(self, part: Number = 1, find: Search = "") -> str:
        """Read the open page again, a later part, or search it."""
        await self._may_look()
        tab, lines = await self._reporter.look()
        tab.seen = lines
        found = page_text.search(lines, find) if find.strip() else page_text.part(lines, part)
        return f"{await self._reporter.heading(tab)}\n{found}"

    async def click(self, ref: Ref, double: bool = False, sends: Sends = False) -> None:
        """Click a link, a button, a checkbox or another control."""
        target, control = await self._control(ref)
        if control.file:
            raise UserError("That control takes a file. Use `browser_upload`.")
        label = f'Click "{control.name}"'
        await self._use(Intent.ACTIVATE, label, control, to=control.posts_to * (not control.field))
        await self._act(
            label,
            control,
            Purpose.SEND if sends else control.purpose,
            lambda: (
                target.press("Space", timeout=_CONTROL_MS)
                if control.styled
                else _click(target, 1 + double)
            ),
        )

    async def type(self, ref: Ref, text: Text, enter: Enter = False, sends: Sends = False) -> None:
        """Replace a field's text. Not for passwords or cards."""
        target, control = await self._control(ref)
        if kind := control.secret or ("card" if has_card_number(text) else ""):
            await self._hand_over(_REQUESTS[kind], control.page)
            return
        if not control.field:
            raise UserError(f"`{ref}` takes no text. Use `browser_click` or `browser_select`.")
        label = f'Type into "{control.name}"'
        await self._use(Intent.TYPE, label, control, detail=text)
        self._browser.typed(text, search=control.search)
        purpose = Purpose.SEND if sends else control.quiet_purpose
        fill = partial(controls.replace_text, target) if control.editor else target.fill
        await self._act(label, control, purpose, lambda: fill(text, timeout=_CONTROL_MS))
        if enter:
            await self._press("Enter", control, sends)

    async def select(self, ref: Ref, options: Words, sends: Sends = False) -> None:
        """Choose options of a drop-down, by their labels."""
        target, control = await self._control(ref)
        if control.options is None:
            raise UserError(f"`{ref}` is no plain drop-down. Click it, then click the option.")
        places = {
            name.strip().casefold(): at for at, each in enumerate(control.options) for name in each
        }
        if unknown := [each for each in options if each.strip().casefold() not in places]:
            known = ", ".join(label for label, _ in control.options[:300])
            raise UserError(f'There is no option "{unknown[0]}". There are: {known}')
        label = f'Choose {", ".join(options)} in "{control.name}"'
        chosen = [places[each.strip().casefold()] for each in options]
        await self._use(Intent.TYPE, label, control)
        purpose = Purpose.SEND if sends else control.purpose
        await self._act(
            label, control, purpose, lambda: target.select_option(index=chosen, timeout=_CONTROL_MS)
        )

    async def keys(self, keys: Words, sends: Sends = False) -> None:
        """Press keys in turn, such as Enter, Escape or Shift+Tab."""
        for key in map(key_name, keys):
            if PASTING_KEYS.search(key):
                raise UserError("The clipboard is the user's. Use `browser_type`.")
            control = await self._browser.with_timeout(
                controls.focused((await self._reporter.tab()).page)
            )
            if control.secret and not (key == "Enter" or MOVING_KEYS.fullmatch(key)):
                await self._hand_over(_REQUESTS[control.secret], control.page)
                return
            if control.field and len(key.removeprefix("Shift+")) == 1:
                raise UserError("Use `browser_type` to put text into a field.")
            await self._press(key, control, sends)

    async def scroll(
        self,
        direction: Literal["down", "up", "bottom", "top", "none"] = "down",
        ref: Annotated[str, Field(description="Put the pointer on this control first")] = "",
    ) -> None:
        """Scroll, to load more or before a screenshot: the text has the whole page anyway. With
        `ref` and the direction none, it hovers.
        """
        page = (await self._may_look()).page
        if ref:
            target, _ = await self._control(ref)
            await self._browser.with_timeout(target.hover(timeout=_CONTROL_MS))
        width, height = await self._browser.with_timeout(page.evaluate("[innerWidth, innerHeight]"))
        if not ref:
            await page.mouse.move(width / 2, height / 2)
        screens = {"down": 0.9, "up": -0.9, "bottom": 1000, "top": -1000}.get(direction, 0)
        await self._browser.with_timeout(page.mouse.wheel(0, screens * height))
        await asyncio.sleep(0.2)

    async def tabs(self, switch: Number | None = None, close: Number | None = None) -> str | None:
        """List the tabs, or switch to or close one by number."""
        tabs = await self._reporter.tabs()
        for number in filter(None, (switch, close)):
            if number > len(tabs.all):
                raise UserError(f"There is no tab {number}.\n{_listed(tabs)}")
        front = tabs.all[switch - 1] if switch else None
        if close:
            await self._browser.with_timeout(tabs.close(tabs.all[close - 1]))
        if front not in tabs.all or front is None:
            return _listed(tabs)
        tabs.front, front.seen = front, None
        await front.page.bring_to_front()
        await self._may_look()
        return None

    async def wait(self, text: str = "", seconds: Annotated[float, Field(gt=0, le=60)] = 5) -> None:
        """Wait until `text` appears, or else for `seconds`."""
        await self._may_look()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if text and text.casefold() in " ".join((await self._reporter.look())[1]).casefold():
                return
            await asyncio.sleep(0.25)
        if text:
            self._traffic.note(f'"{text}" did not appear in {seconds:g} seconds.')

    async def dialog(self, accept: bool, text: PromptAnswer = "") -> None:
        """Answer the page's confirm or prompt dialog."""
        tab = await (await self._reporter.tabs()).current()
        if not (dialog := tab.dialog):
            raise UserError("No dialog is open. What is part of the page takes `browser_click`.")
        label = f'Answer {"OK" if accept else "Cancel"} to "{dialog.message[:100]}"'
        control = PageControl(dialog.message, tab.page.url)
        if accept and dialog.type == "prompt":
            if re.search(r"pass(word|code|phrase)", dialog.message, re.I) or has_card_number(text):
                await self._hand_over("answer its question", control.page)
                return
            await self._use(Intent.TYPE, label, control, detail=text)
            self._browser.typed(text)
        elif accept:
            await self._use(Intent.ACTIVATE, label, control)
        tab.dialog = None
        purpose = Purpose.SEND if accept else Purpose.BROWSE
        await self._act(
            label, control, purpose, lambda: dialog.accept(text) if accept else dialog.dismiss()
        )

    async def screenshot(self, whole_page: bool = False) -> Picture:
        """See the page as a picture."""
        tab, with_timeout = await self._may_look(), self._browser.with_timeout
        page, secrets = tab.page, self._browser.secrets
        fields = await with_timeout(controls.fields(page, secrets))
        hidden = fields.secret
        frames = [frame for frame in page.frames if frame.url]
        if not fields.sure:
            hidden = [page.locator("input, iframe")]
        elif secrets.pattern:
            hidden += [frame.get_by_text(secrets.pattern) for frame in frames]
        shoot = page.screenshot(
            type="jpeg",
            quality=70,
            scale="css",
            mask=hidden,
            full_page=whole_page,
            clip={"x": 0, "y": 0, "width": 2000, "height": _TALLEST_PICTURE},
            timeout=0,
        )
        jpeg, tab.unfinished = await with_timeout(shoot), ""
        return Picture(await self._reporter.heading(tab), jpeg)

    async def upload(self, ref: Ref, path: Annotated[str, Field(min_length=1)]) -> None:
        """Give a file to a file field or an upload button."""
        target, control = await self._control(ref)
        await self._must(Action(Intent.FILE, path))
        data, name = await self._browser.place.read(path), PureWindowsPath(path).name
        label, host = f'Upload {name} through "{control.name}"', addresses.host_of(control.page)
        # The page can read the file as soon as it has it.
        detail = f"{path} ({len(data):,} bytes) goes to {control.page.partition('?')[0]}"
        sites = (addresses.host_and_port(control.page),)
        await self._must(Action(Intent.SUBMIT, label, True, host, detail=detail, sites=sites))
        kind, _ = await asyncio.to_thread(mimetypes.guess_type, name)
        file = FilePayload(name=name, mimeType=kind or "application/octet-stream", buffer=data)

        async def choose() -> None:
            async with target.page.expect_file_chooser(timeout=_CONTROL_MS) as asked:
                await _click(target)
            await (await asked.value).set_files(file)

        async with self._browser.acting(label, Purpose.SEND, control.page) as interaction:
            interaction.uploads = True
            await self._browser.with_timeout(
                target.set_input_files(file) if control.file else choose()
            )
            await self._reporter.look()
        self._traffic.notes[:0] = [f"{name} is attached.", *interaction.notes]

    async def download(self, path: NewFile = "", ref: DownloadRef = "") -> str:
        """Save a file that the page offers."""
        tabs = await self._reporter.tabs()
        is_pdf = not ref and await self._reporter.shows_pdf(await self._reporter.tab())
        if ref or is_pdf:
            tabs.download = None
            if ref:
                await self.click(ref, sends=False)
            else:
                await self._browser.with_timeout((await self._may_look()).page.evaluate(_SAVE_PAGE))
            with suppress(TimeoutError):
                await self._browser.with_timeout(_download_begins(tabs), _CONTROL_MS / 1000)
        if not (download := tabs.download):
            raise UserError("No download has begun. Give the `ref` of what starts it.")
        if not path or path.endswith(("/", "\\")):
            path += PureWindowsPath(download.suggested_filename).name
        detail = f"A download from {download.url[:300]}"
        await self._must(Action(Intent.FILE, path, write=True, detail=detail))
        await self._browser.with_timeout(self._browser.place.save(download, path), DOWNLOAD_SECONDS)
        self._traffic.notes = [each for each in self._traffic.notes if "_download`" not in each]
        return f"Saved as {path}."

    async def phone(self, on: bool = True) -> None:
        """Reload this tab as a phone, or with on=false as before."""
        tab = await (await self._browser.start()).current()
        await self._browser.with_timeout(tab.emulate_phone(on))
        await self._go(tab, tab.page.reload(wait_until="commit", timeout=0))

    async def ask_user(self, to: UsersJob = "sign in") -> None:
        """Hand the open page to the user for what you may not do. Returns once it is back."""
        await self._hand_over(to, (await self._reporter.tab()).page.url)

    async def _control(self, ref: str) -> tuple[Locator, PageControl]:
        page = (await self._reporter.tab()).page
        if not (found := re.search(r"\b(f\d+)?e\d+\b", ref)):
            raise UserError("`ref` is what the page shows in square brackets, such as e12.")
        describing = controls.describe(page.main_frame, f"aria-ref={found[0]}")
        if not (control := await self._browser.with_timeout(describing)):
            raise UserError(
                f"There is no `{found[0]}` on the page now. Call `browser_read`, and use a "
                "reference that it shows in square brackets."
            )
        return page.get_by_ref(found[0]), control

    async def _go(self, tab: BrowserTab, moving: Coroutine[Any, Any, object]) -> None:
        self._traffic.by_user, tab.seen = False, None
        try:
            await self._browser.with_timeout(moving)
        except Error as error:
            # The notes tell of a download, and of a redirect that was refused.
            if not re.search("Download is starting|ERR_ABORTED", error.message):
                raise
            await asyncio.sleep(0.2)
        else:
            self._traffic.entered.clear()

    async def _must(self, action: Action) -> None:
        if not (ruling := await self._browser.check(action)).allowed:
            raise UserError(ruling.message)
        await self._browser.control.wait()

    async def _may_look(self) -> BrowserTab:
        """Checks that the bot may read this tab: the user may have opened it, or a rule be new."""
        tab = await self._reporter.tab()
        if (url := tab.page.url).startswith("file:"):
            await self._must(Action(Intent.FILE, addresses.file_path(url)))
        elif url.startswith("http"):
            site, host = addresses.site_of(url), addresses.host_of(url)
            await self._must(Action(Intent.READ, site, host=host))
        return tab

    async def _use(
        self, intent: Intent, label: str, control: PageControl, *, detail: str = "", to: str = ""
    ) -> None:
        host, to = addresses.host_of(control.page), addresses.host_of(to)
        sites = (addresses.host_and_port(control.page),)
        await self._must(Action(intent, label, host=host, detail=detail, to=to, sites=sites))

    async def _act(
        self,
        label: str,
        control: PageControl,
        purpose: Purpose,
        work: Callable[[], Coroutine[Any, Any, object]],
    ) -> None:
        async with self._browser.acting(label, purpose, control.page) as interaction:
            await self._browser.with_timeout(work())
        self._traffic.notes[:0] = interaction.notes

    async def _press(self, key: str, control: PageControl, sends: bool) -> None:
        page = (await self._reporter.tab()).page
        submits = key.endswith("Enter")
        moves = bool(MOVING_KEYS.fullmatch(key) or SCROLLING_KEYS.fullmatch(key))
        label, purpose = control.pressing(key, submits=submits, moves=moves)
        await self._use(Intent.ACTIVATE, label, control, to=control.posts_to * submits)
        await self._act(
            label, control, Purpose.SEND if sends else purpose, lambda: page.keyboard.press(key)
        )

    async def _hand_over(self, request: str, page: str) -> None:
        await self._browser.hand_over(request, page)
        (await self._reporter.tab()).seen = None


async def _click(target: Locator, times: int = 1) -> None:
    await target.click(click_count=times, timeout=_CONTROL_MS, no_wait_after=True)


async def _download_begins(tabs: Tabs) -> None:
    while not tabs.download:
        tabs.changed.clear()
        await tabs.changed.wait()


def _listed(tabs: Tabs) -> str:
    return "\n".join(
        f"{number}. {tab.page.url}{' (you are here)' * (tab is tabs.front)}"
        for number, tab in enumerate(tabs.all, 1)
    )
