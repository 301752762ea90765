"""Tells the user of each new inbox item: on the desktop, by their command and through Apprise."""

import asyncio
import html
import json
import logging
import os
import sys
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from sweepspace_tui.api.monitor import Arrived, Monitor
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.summary import Waiting
from sweepspace_tui.core.text import one_line
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.system.desktop import has_desktop
from sweepspace_tui.system.processes import run
from sweepspace_tui.system.programs import script_command

log = logging.getLogger(__name__)

AWAY_SECONDS = 120
"""A window in which nothing is pressed for so long after an item came has nobody at it."""
SEND_SECONDS = 30
_KEPT_BYTES = 64 * 1024
_FINISH_SECONDS = 10
_SHOW = """import asyncio, json, sys
from desktop_notifier import DesktopNotifier
asyncio.run(DesktopNotifier("Sweepspace", app_icon=None).send(*json.load(sys.stdin)))
"""


class Notifier:
    def __init__(
        self, monitor: Monitor, background: Background, save: Callable[[], Awaitable[None]]
    ) -> None:
        """`save` stores the monitor's memory, so that no later host sends an item again."""
        self._monitor, self._background, self._save = monitor, background, save
        self._sending: set[asyncio.Task[None]] = set()
        self._finishing = asyncio.Event()
        monitor.workspace.events.subscribe(Arrived, self._arrived)

    async def finish(self) -> None:
        """Gives what is being sent some time to arrive."""
        self._finishing.set()
        if self._sending:
            await asyncio.wait(self._sending, timeout=_FINISH_SECONDS)

    def _arrived(self, event: Arrived) -> None:
        item = event.item
        work = self._send_if_away(item, time.monotonic()) if event.in_view else self._send(item)
        task = self._background.start(work, "A notification")
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _send_if_away(self, item: Waiting, came: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._finishing.wait(), AWAY_SECONDS)
        # News that is in view leaves the inbox at once, whether or not anybody is there.
        waits = item.news or any(it.key == item.key for it in self._monitor.summary.waiting)
        if waits and self._monitor.last_input() < came:
            await self._send(item)

    async def _send(self, item: Waiting) -> None:
        settings, summary = self._monitor.workspace.settings, self._monitor.summary
        await self._save()
        await settings.reload()
        chosen = settings.current.notify
        item = item if chosen.details else item._replace(detail="")
        title = f"Sweepspace: {summary.name}"
        ways: dict[str, Coroutine[Any, Any, None]] = {}
        if chosen.desktop and has_desktop(os.environ):
            ways["A desktop notification"] = _show(title, item.text)
        if chosen.command:
            ways["`notify.command`"] = _run_command(chosen.command, summary.json_of(item))
        if chosen.urls:
            ways["`notify.urls`"] = asyncio.to_thread(_apprise, chosen.urls, title, item.text)
        if ways:
            await asyncio.wait([self._background.start(it, name) for name, it in ways.items()])


async def _show(title: str, text: str) -> None:
    """In a process of its own, since the system's library can abort the one that calls it."""
    # A Linux desktop reads the body as markup.
    body = html.escape(text, quote=False) if sys.platform == "linux" else text
    argv, stdin = [sys.executable, "-P", "-c", _SHOW], json.dumps([title, body]).encode()
    with suppress(TimeoutError):
        if (done := await run(argv, cwd=Path.home(), stdin=stdin, timeout=SEND_SECONDS)).code:
            log.warning("The desktop took no notification (status %s)", done.code)


async def _run_command(line: str, event: dict[str, Any]) -> None:
    stdin = json.dumps(event).encode() + b"\n"
    try:
        # Not in the project, whose files a relative name would run.
        done = await run(
            script_command(line),
            cwd=Path.home(),
            stdin=stdin,
            timeout=SEND_SECONDS,
            keep=_KEPT_BYTES,
        )
    except TimeoutError:
        raise UserError(f"`notify.command` was ended after {SEND_SECONDS} seconds.") from None
    if done.code:
        said = one_line(mask(done.stderr.decode(errors="replace")))[-200:]
        raise UserError(f"`notify.command` exited with status {done.code}. {said}".strip())


def _apprise(urls: list[str], title: str, text: str) -> None:
    """An address holds its password, so a failure names it by its number."""
    import apprise

    failed = []
    for number, url in enumerate(urls, 1):
        sender = apprise.Apprise()
        if not sender.add(url):
            failed.append(f"Address {number} of `notify.urls` is not one that Apprise knows.")
        elif not sender.notify(text, title, body_format=apprise.NotifyFormat.TEXT):
            failed.append(f"Address {number} of `notify.urls` did not take the notification.")
    if failed:
        raise UserError(" ".join(failed))
