"""Writes the project's summary where clients read it, and sends the notifications."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from sweepspace_tui.api.monitor import Monitor, MonitorState, SummaryChanged
from sweepspace_tui.core.background import Background, CoalescedJob
from sweepspace_tui.core.renaming import replace
from sweepspace_tui.core.summary import read_summary
from sweepspace_tui.host.notifier import Notifier
from sweepspace_tui.system.paths import private_dir
from sweepspace_tui.workspace import Workspace

log = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 5
"""For what changes with no event, such as a pane's branch."""
_AT_WORK = ("planning", "building", "reviewing", "working", "asking", "held", "waiting")
"""The states of tasks and bots that a host's end turns into a pause."""


@asynccontextmanager
async def publishing(workspace: Workspace, file: Path) -> AsyncIterator[Monitor]:
    monitor = Monitor(workspace, await asyncio.to_thread(_recall, file, workspace.root))
    turn, saved = asyncio.Lock(), None

    async def save(running: bool = True) -> None:
        nonlocal saved
        async with turn:
            # Each of the items that arrive together asks for a save.
            memory = monitor.memory
            if saved != (state := (memory.summary, set(memory.seen), memory.complete, running)):
                saved = state if await asyncio.to_thread(_write, file, memory, running) else None

    async def look_again() -> None:
        while True:
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            monitor.refresh()

    async with Background(workspace.events) as background:
        saving = CoalescedJob(background, save, "Saving the summary")
        notifier = Notifier(monitor, background, save)
        background.start(look_again(), "Updating the summary")
        with (
            closing(monitor),
            workspace.events.listening(SummaryChanged, lambda _: saving.wanted()),
        ):
            saving.wanted()
            yield monitor
        await monitor.update()
        await notifier.finish()
        await save(running=False)


def _recall(file: Path, root: Path) -> MonitorState | None:
    """Returns what the last host left, without its panes and cards, which ended with it."""
    try:
        stored = json.loads(file.read_bytes())
        last = read_summary(stored)
        rows = tuple(
            row._replace(state="paused", waits=False) if row.state in _AT_WORK else row
            for row in last.rows
            if row.kind != "pane"
        )
        summary = last.stopped()._replace(project=str(root), running=True, rows=rows)
        return MonitorState(summary, set(stored["seen"]), bool(stored["complete"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _write(file: Path, memory: MonitorState, running: bool) -> bool:
    """Returns whether it was saved."""
    summary = memory.summary._replace(running=running, updated=time.time())
    stored = {**summary.to_json(), "seen": sorted(memory.seen), "complete": memory.complete}
    try:
        draft = private_dir(file.parent) / f"{file.stem}.draft"
        draft.write_text(json.dumps(stored), encoding="utf-8")
        replace(draft, file)
    except OSError as error:
        log.warning("The summary was not saved: %s", error)
        return False
    return True
