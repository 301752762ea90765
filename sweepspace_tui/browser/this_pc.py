"""The bot's own browser window on this PC, with a profile that only this bot uses."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from playwright.async_api import BrowserContext, Download, Error, Playwright

from sweepspace_tui.browser.browser import first_line
from sweepspace_tui.browser.location import MOST_FILE_BYTES
from sweepspace_tui.browser.profiles import Profile
from sweepspace_tui.core.background import ignore_unheard_failure
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import ToolContext
from sweepspace_tui.installs import Installs
from sweepspace_tui.system.chromium import can_sandbox
from sweepspace_tui.system.removal import remove_if_possible
from sweepspace_tui.system.web_browser import is_at_hand, mark_as_downloaded

MAX_DOWNLOAD_BYTES = 2 * 1024**3
_LOOK_SECONDS = 0.5

# Edge would sign a new profile in to the user's Microsoft account. Only the last such list counts,
# so the rest are those that Playwright turns off.
_FEATURES_OFF = """msImplicitSignin
AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
msEdgeUpdateLaunchServicesPreferredVersion msForceBrowserSignIn NetworkTimeServiceQuerying
OptimizationHints PaintHolding PreconnectToSearch SuppressFullscreenFromUnfocusedView
TcpPortRandomizationWin ThirdPartyStoragePartitioning"""
_ARGUMENTS = [
    # It keeps session cookies, in the browser's own store.
    "--restore-last-session",
    "--window-size=1280,900",
    "--hide-crash-restore-bubble",
    f"--disable-features={','.join(_FEATURES_OFF.split())}",
]
_CLOSE_SECONDS = 10
_NO_SANDBOX = (
    "The browser cannot start its sandbox on this system, and is not run without it. Tell the user "
    "to install Edge, Chrome or the system's own Chromium package."
)


class ThisPC:
    def __init__(
        self, profile: Profile, folder: Path, installs: Installs, is_own_port: Callable[[int], bool]
    ) -> None:
        """`folder` is where relative paths start."""
        self.profile = profile
        self._folder, self._installs, self._is_own_port = folder, installs, is_own_port
        self._too_large: Download | None = None

    def is_own_port(self, port: int) -> bool:
        return self._is_own_port(port)

    @asynccontextmanager
    async def open(self, playwright: Playwright, run: ToolContext) -> AsyncIterator[BrowserContext]:
        with run.waiting_for_user():
            program = await self._installs.browser()
        async with self.profile.lease(run.note) as folder:
            downloads = folder / "Sweepspace downloads"
            await asyncio.to_thread(remove_if_possible, downloads)
            try:
                context = await playwright.chromium.launch_persistent_context(
                    folder,
                    executable_path=program,
                    args=_ARGUMENTS,
                    downloads_path=downloads,
                    headless=not is_at_hand(os.environ),
                    no_viewport=True,
                    chromium_sandbox=can_sandbox(),
                    timeout=60_000,
                )
            except Error as error:
                if "sandboxing failed" in error.message or "No usable sandbox" in error.message:
                    raise UserError(_NO_SANDBOX) from None
                said = re.findall(r"\[err\] (?:\[.*?\] )?(.+)", error.message)
                cause = " ".join(list(dict.fromkeys(said))[-2:]) or first_line(error)
                raise UserError(f"{program.name} did not start: {cause[:300]}") from None
            context.on("download", partial(self._watch, downloads))
            try:
                yield context
            finally:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(context.close(), _CLOSE_SECONDS)

    async def read(self, path: str) -> bytes:
        def read() -> bytes:
            file = self._file(path)
            if not file.is_file():
                raise UserError(f"There is no file {path}.")
            if file.stat().st_size > MOST_FILE_BYTES:
                raise UserError(f"{path} is larger than {MOST_FILE_BYTES // 10**6} MB.")
            return file.read_bytes()

        try:
            return await asyncio.to_thread(read)
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}.") from None

    async def save(self, download: Download, path: str) -> None:
        def copy(fetched: Path) -> None:
            file = self._file(path)
            file.parent.mkdir(parents=True, exist_ok=True)
            with fetched.open("rb") as source, file.open("xb") as target:
                shutil.copyfileobj(source, target)
            mark_as_downloaded(file)

        if await download.failure() and download is self._too_large:
            raise UserError(f"Not saved: a download can have {MAX_DOWNLOAD_BYTES >> 30} GB.")
        try:
            await asyncio.to_thread(copy, await download.path())
        except OSError as error:
            raise UserError(f"{path} was not saved: {error.strerror}. Give another path.") from None

    async def _watch(self, folder: Path, download: Download) -> None:
        """A page starts a download unasked, and one without end would fill the disk."""
        ended = asyncio.create_task(download.failure())
        ended.add_done_callback(ignore_unheard_failure)
        while not (await asyncio.wait([ended], timeout=_LOOK_SECONDS))[0]:
            with suppress(OSError, Error):
                if await asyncio.to_thread(_unfinished_bytes, folder) > MAX_DOWNLOAD_BYTES:
                    self._too_large = download
                    await download.cancel()

    def _file(self, path: str) -> Path:
        """Resolves `path` the same way as the rules did."""
        return self._folder / os.path.expanduser(path.strip().replace("\\", "/"))


def _unfinished_bytes(folder: Path) -> int:
    return sum(it.stat().st_size for it in folder.glob("*.crdownload"))
