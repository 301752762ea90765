"""The Board and the crew, for `sweepspace task`."""

import asyncio
import base64
import time
from typing import Any

from sweepspace_tui.api.operation import request
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.crew.tasks import Planning, Step, Task
from sweepspace_tui.git import first_commit
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.git.merging import Conflict, Method
from sweepspace_tui.git.saved_work import SavedWork
from sweepspace_tui.git.worktrees import UnmergedWork
from sweepspace_tui.workspace import Workspace

DIFF_BYTES = 8 * 1024 * 1024

Json = dict[str, Any]


@request()
async def add(workspace: Workspace, *, title: str, body: str) -> Json:
    return await _described(workspace, await workspace.crew.add(title, body))


@request(agents_may=True)
async def list_(workspace: Workspace, *, archived: bool, words: str) -> list[Json]:
    await workspace.crew.look_for_clashes()
    tasks = (task for task in workspace.crew.board.all() if task.archived == archived)
    return [await _described(workspace, task) for task in tasks if task.matches(words)]


@request(agents_may=True)
async def show(workspace: Workspace, *, task: int) -> Json:
    await workspace.crew.look_for_clashes()
    return await _described(workspace, workspace.crew.board.get(task))


@request()
async def run(workspace: Workspace, *, task: int, planning: Planning) -> Json:
    return await _described(workspace, await workspace.crew.hand_over(task, planning))


@request(agents_may=True, only_waits=True)
async def wait(workspace: Workspace, *, task: int) -> Json:
    return await _described(workspace, await workspace.crew.wait(task))


@request()
async def whisper(workspace: Workspace, *, task: int, text: str) -> str:
    return await workspace.crew.whisper(task, text)


@request()
async def stop(workspace: Workspace, *, task: int) -> Json:
    return await _described(workspace, await workspace.crew.stop(task))


@request()
async def continue_(workspace: Workspace, *, task: int) -> Json:
    return await _described(workspace, await workspace.crew.resume(task))


@request()
async def merge(workspace: Workspace, *, task: int, anyway: bool, how: Method) -> Json:
    try:
        merged = await workspace.crew.merge(task, anyway=anyway, method=how)
    except Conflict as conflict:
        raise UserError(f"{conflict} `sweepspace task resolve {task}` sends it to Forge.") from None
    return await _described(workspace, merged)


@request()
async def resolve(workspace: Workspace, *, task: int) -> Json:
    return await _described(workspace, await workspace.crew.resolve(task))


@request()
async def edit(workspace: Workspace, *, task: int, title: str | None, body: str | None) -> Json:
    old = workspace.crew.board.get(task)
    title, body = old.title if title is None else title, old.body if body is None else body
    return await _described(workspace, await workspace.crew.edit(task, title, body))


@request()
async def plan(workspace: Workspace, *, task: int, text: str) -> Json:
    return await _described(workspace, await workspace.crew.edit_plan(task, text))


@request()
async def move(workspace: Workspace, *, task: int, other: int, after: bool) -> Json:
    await workspace.crew.board.put_beside(task, other, after=after)
    return await _described(workspace, workspace.crew.board.get(task))


@request()
async def archive(workspace: Workspace, *, task: int, archived: bool) -> Json:
    return await _described(workspace, await workspace.crew.archive(task, archived))


@request()
async def take_over(workspace: Workspace, *, task: int) -> str:
    return (await workspace.crew.take_over(task)).id


@request()
async def pr(workspace: Workspace, *, task: int, anyway: bool, yes: bool) -> Json:
    requests = workspace.crew.pull_requests
    proposal = await requests.propose(task, anyway=anyway)
    url = (await requests.open(task, proposal)).pull_request if yes else None
    return {"id": task, "detail": proposal.text, "url": url}


@request()
async def actions(workspace: Workspace, *, task: int) -> str:
    return await workspace.crew.pull_requests.look_at_actions(task)


@request()
async def delete(workspace: Workspace, *, task: int, discard: bool) -> Json | None:
    try:
        kept = await workspace.crew.delete(task, discard=discard)
    except UnmergedWork as loss:
        raise UserError(f"{loss} To delete that too, add --discard.") from None
    return _saved(kept) if kept else None


@request()
async def saved(workspace: Workspace, *, delete: str | None) -> list[Json]:
    if delete is not None:
        await workspace.crew.saved_work.delete(delete)
    return list(map(_saved, await workspace.crew.saved_work.all()))


@request(agents_may=True)
async def diff(workspace: Workspace, *, task: int) -> Json:
    change, content = await _patch(workspace, task, binary=False)
    files = [
        {"path": file.path, "status": file.status, "added": file.added, "removed": file.removed}
        for file in change.files
    ]
    return {"files": files, "patch": content.decode(errors="replace")}


@request(agents_may=True)
async def patch(workspace: Workspace, *, task: int) -> str:
    """The bytes that `git apply` takes, in base64."""
    return base64.b64encode((await _patch(workspace, task, binary=True))[1]).decode()


@request()
async def init(workspace: Workspace, *, yes: bool) -> Json:
    repository = workspace.crew.repository
    if (await repository.facts()).commit:
        raise UserError("The repository already has a commit.")
    selection = await first_commit.preview(repository)
    if yes:
        await first_commit.make(repository, selection.added)
    return {"committed": yes, "files": selection.added, "left_out": selection.left_out}


async def _patch(workspace: Workspace, task: int, *, binary: bool) -> tuple[Diff, bytes]:
    change = await workspace.crew.diff(task)
    if not change:
        raise UserError(f"Task {task} has no branch yet. Run it first.")
    content = await change.patch_bytes(DIFF_BYTES, binary=binary)
    if len(content) > DIFF_BYTES:
        raise UserError(
            f"The diff is larger than {DIFF_BYTES >> 20} MB. "
            f"Run `git diff {change.old[:12]} {change.new[:12]}` to read it."
        )
    return change, content


def _saved(work: SavedWork) -> Json:
    return {
        "name": work.name,
        "branch": work.branch,
        "folder": work.folder,
        "files": work.files,
        "file_count": work.file_count,
        "commits": work.commits,
        "expires_at": work.expires_at,
        "detail": work.message,
    }


async def _described(workspace: Workspace, task: Task) -> Json:
    folder = workspace.crew.folder_of(task)
    exists = folder is not None and await asyncio.to_thread(folder.is_dir)
    return {
        "id": task.id,
        "title": task.title,
        "state": task.state,
        "base": task.base,
        "branch": task.branch,
        "steps": [_step(step) for step in task.steps],
        "body": task.body,
        "note": task.note,
        "plan": task.plan,
        "review": task.review.model_dump() if task.review else None,
        "whispers": [
            {"text": whisper.text, "waiting": whisper.step_id is None} for whisper in task.whispers
        ],
        "worktree": str(folder) if exists else None,
        "queued": task.queued,
        "asking": task.asking,
        "archived": task.archived,
        "hold": task.hold or None,
        "checks": task.checks,
        "flags": list(task.flags),
        "conflicts": list(task.clashes),
        "pull_request": task.pull_request or None,
    }


def _step(step: Step) -> Json:
    run = step.run
    return {
        "role": step.role.lower(),
        "reason": step.reason,
        "state": run.state,
        "run": run.id,
        "model": run.model,
        "seconds": round((run.ended_at or time.time()) - run.started_at, 1),
        "why": step.why,
        "tokens": run.tokens,
        "cost": run.cost,
        "verdict": step.review.verdict if step.review else None,
        "note": step.note,
    }
