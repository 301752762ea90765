"""The browsers of bots that work on this PC. Each stays open for a while after a run."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.browser.profiles import Profile
from sweepspace_tui.core.background import Background, preload
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.screens import Screen
from sweepspace_tui.installs import Installs
from sweepspace_tui.plugins.screens import ScreenOwner, Screens
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.session import Session
from sweepspace_tui.system.paths import project_key
from sweepspace_tui.system.web_browser import is_at_hand

if TYPE_CHECKING:
    from sweepspace_tui.browser.browser import Browser

IDLE_SECONDS = 600.0
_LOOK_SECONDS = 1.0


class Browsers:
    def __init__(self, root: Path, screens: Screens, installs: Installs, events: Events) -> None:
        self._root, self._screens, self._installs = root, screens, installs
        self._browsers: dict[str, tuple[Profile, Browser]] = {}
        self._titles: dict[str, str] = {}
        """A browser outlives a run, and its bot may be retitled between two."""
        self._background = Background(events)

    @asynccontextmanager
    async def attach(self, bot: ScreenOwner, session: Session) -> AsyncIterator[Attachment]:
        await preload("sweepspace_tui.browser.steps")
        from sweepspace_tui.browser.steps import browser_tools

        self._titles[bot.name] = bot.title
        browser = await self._of(bot)
        async with browser.attending(session.driver):
            yield Attachment(browser_tools(browser))

    async def stop(self, name: str) -> None:
        if name in self._browsers:
            await self._browsers.pop(name)[1].close()

    async def remove_profile(self, bot: ScreenOwner) -> None:
        """Deletes its logins, so that the next bot of that name does not get them."""
        await self.stop(bot.name)
        await self._profile(bot).remove()

    async def close(self) -> None:
        for _, browser in self._browsers.values():
            # Its run is ended only later, and must not start it again.
            browser.run = None
        await asyncio.gather(*map(self.stop, list(self._browsers)))
        await self._background.close()

    def _profile(self, bot: ScreenOwner) -> Profile:
        """Returns a bot's profile. A project's bot can take any name, so it gets its own."""
        return Profile(
            f"{bot.name}@{project_key(self._root)}" if bot.home == "project" else bot.name
        )

    async def _of(self, bot: ScreenOwner) -> "Browser":
        from sweepspace_tui.browser.browser import Browser
        from sweepspace_tui.browser.this_pc import ThisPC
        from sweepspace_tui.system.loopback_http import is_own_port

        name, screens, profile = bot.name, self._screens, self._profile(bot)
        if name in self._browsers and self._browsers[name][0].folder == profile.folder:
            return self._browsers[name][1]
        await self.stop(name)

        def shown(screen: Screen | None) -> None:
            if screen:
                screens.show(name, screen)
                self._background.start(self._close_when_idle(browser, profile), "The browser")
            elif screens.of(name) is browser.screen:
                screens.hide(name)

        async def call_user(wish: str) -> bool:
            return await screens.call_user(name, self._titles[name], wish)

        place = ThisPC(profile, self._root, self._installs, is_own_port)
        has_window = is_at_hand(os.environ)
        browser = Browser(place, screens.control(name), call_user, shown, has_window=has_window)
        self._browsers[name] = profile, browser
        return browser

    async def _close_when_idle(self, browser: "Browser", profile: Profile) -> None:
        tabs = browser.tabs
        while browser.tabs is tabs:
            wanted = await asyncio.to_thread(profile.is_wanted)
            if not (browser.run or browser.control.with_user) and (
                wanted or time.monotonic() - browser.used_at > IDLE_SECONDS
            ):
                await browser.close()
            await asyncio.sleep(_LOOK_SECONDS)
