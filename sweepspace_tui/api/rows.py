"""A project's panes, tasks and bots, as the sidebar and `sweepspace ls` list them."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.core.small_files import read_start
from sweepspace_tui.core.summary import SummaryRow
from sweepspace_tui.system.secret_files import git_folder
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.workspace import Workspace

if TYPE_CHECKING:
    from sweepspace_tui.services import Services

_LONGEST_HEAD = 4096


async def rows(workspace: Workspace) -> list[SummaryRow]:
    """Tasks and bots are left out until the services have loaded."""
    panes = workspace.panes.all()
    folders = {pane.launch.cwd for pane in panes}
    branches = await asyncio.to_thread(lambda: {it: _branch_at(it) for it in folders})
    found = [_pane(workspace, pane, branches[pane.launch.cwd]) for pane in panes]
    if services := workspace.loaded:
        found += [*_tasks(services), *_bots(services)]
    return found


def _pane(workspace: Workspace, pane: Pane, branch: str | None) -> SummaryRow:
    message = pane.reports.message or pane.reports.title
    row = SummaryRow(pane.id, "pane", pane.title, pane.state, branch, message=message)
    if workspace.loaded and (driver := workspace.agents.driver_of(pane.id)):
        used = workspace.loaded.usage.of_pane(driver.owner)
        row = row._replace(tokens=used.tokens, cost=used.cost)
        if pane.state in ("idle", "exited") and driver.last_message:
            row = row._replace(message=driver.last_message)
    return row


def _tasks(services: "Services") -> Iterator[SummaryRow]:
    for task in services.crew.board.all():
        if not task.archived:
            replies = (step.run.reply for step in reversed(task.steps))
            yield SummaryRow(
                task.id,
                "task",
                task.title,
                str(task.state),
                task.branch.name or None,
                task.tokens if task.steps else None,
                task.cost or None,
                task.live.doing or task.remark or next(filter(None, replies), ""),
                waits=task.live.asking,
                queued=task.live.queued,
            )


def _bots(services: "Services") -> Iterator[SummaryRow]:
    for name, bot in services.bots.library.bots.items():
        state = str(services.bots.status(name))
        row = SummaryRow(name, "bot", bot.title, state, waits=state == "asking")
        if run := services.bots.runner.current(name):
            message = run.problem or run.reply
            row = row._replace(tokens=run.tokens, cost=run.cost or None, message=message)
        yield row


def _branch_at(folder: Path) -> str | None:
    """Reads git's files, since running git for each pane at each change would cost too much."""
    head = (git := git_folder(folder)) and read_start(git / "HEAD", _LONGEST_HEAD)
    _, is_branch, name = (
        (head or b"").decode(errors="replace").strip().partition("ref: refs/heads/")
    )
    # A repository in the reftable format keeps this placeholder there.
    return name if is_branch and name != ".invalid" else None
