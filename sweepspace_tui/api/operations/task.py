"""The Board's tasks, and the crew's work on them."""

import asyncio
import base64
import time
from typing import Any

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import first_commit
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.git.merging import Conflict, Method
from sweepspace_tui.git.saved_work import SavedWork
from sweepspace_tui.git.worktrees import UnmergedWork
from sweepspace_tui.services import Services
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.work.crew import batches, comparing, task_list
from sweepspace_tui.work.crew.issues import tasks_from_issues
from sweepspace_tui.work.crew.preflight import PreflightFinding
from sweepspace_tui.work.crew.review import Review
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Hold, Planning, Reason, Task, TaskStep
from sweepspace_tui.work.evidence.model import Status

DIFF_BYTES = 8 * 1024 * 1024


class StepInfo(Result):
    role: str
    reason: Reason
    state: RunState
    run: int
    model: str
    seconds: float
    why: str
    tokens: int
    cost: float
    account: str
    resets_at: float | None
    verdict: str | None
    note: str


class WhisperInfo(Result):
    text: str
    waiting: bool


class EvidenceInfo(Result):
    status: Status
    reason: str
    command: str | None
    commit: str | None
    proving: tuple[str, ...]
    failed: tuple[str, ...]
    failed_on_base: tuple[str, ...]
    flaky: tuple[str, ...]
    log: str
    findings: list[str]
    report: str
    denied: tuple[str, ...]


class LandingInfo(Result):
    id: int
    title: str
    state: State
    merged: bool
    detail: str


class TaskRow(Result):
    """What a line of `task list` shows."""

    id: int
    title: str
    state: State
    branch: str | None
    queued: bool
    asking: bool
    archived: bool
    hold: Hold | None
    conflicts: tuple[str, ...]
    agent: str | None


class TaskInfo(TaskRow):
    base: str | None
    steps: list[StepInfo]
    body: str
    note: str
    plan: str
    review: Review | None
    whispers: list[WhisperInfo]
    worktree: str | None
    checks: str
    evidence: EvidenceInfo
    flags: tuple[str, ...]
    pull_request: str | None
    after: tuple[int, ...]
    unattended: bool


class NightInfo(Result):
    preflight: list[PreflightFinding]
    tasks: list[TaskInfo]


class PullRequestInfo(Result):
    id: int
    detail: str
    url: str | None


class DiffFileInfo(Result):
    path: str
    status: str
    added: int | None
    removed: int | None


class DiffInfo(Result):
    files: list[DiffFileInfo]
    patch: str


class ComparisonInfo(Result):
    task: TaskInfo
    files: list[DiffFileInfo]
    same_as: int | None


class FirstCommitInfo(Result):
    committed: bool
    files: list[str]
    left_out: list[str]


class SavedWorkInfo(Result):
    name: str
    branch: str
    folder: str
    files: list[str]
    file_count: int
    commits: list[str]
    expires_at: float
    detail: str


@operation("task.add")
async def add(
    services: Services, *, title: str, body: str, after: list[int] | None = None
) -> TaskInfo:
    return await _info(services, await services.crew.add(title, body, after or ()))


@operation("task.add_list")
async def add_list(
    services: Services, *, text: str, source: str, after: list[int]
) -> list[TaskInfo]:
    found = await asyncio.to_thread(task_list.parse, text, source)
    return await _infos(services, await batches.add_all(services.crew, found, after))


@operation("task.add_issues")
async def add_issues(services: Services, *, wanted: list[str], after: list[int]) -> list[TaskInfo]:
    crew = services.crew
    found = await tasks_from_issues(crew.repository, wanted, crew.board.all())
    return await _infos(services, await batches.add_all(crew, found, after))


@operation("task.list", agents_may=True)
async def list_(
    services: Services, *, archived: bool, words: str, brief: bool = False
) -> list[TaskRow]:
    await services.crew.merger.find_conflicts()
    tasks = (task for task in services.crew.board.all() if task.archived == archived)
    return [
        TaskRow(**_row(it)) if brief else await _info(services, it)
        for it in tasks
        if it.matches(words)
    ]


@operation("task.show", agents_may=True)
async def show(services: Services, *, task: int) -> TaskInfo:
    await services.crew.merger.find_conflicts()
    return await _info(services, services.crew.board.get(task))


@operation("task.run")
async def run(services: Services, *, task: int, planning: Planning) -> TaskInfo:
    return await _info(services, await services.crew.hand_over(task, planning))


@operation("task.run_all")
async def run_all(services: Services, *, planning: Planning) -> list[TaskInfo]:
    tasks = batches.to_hand_over(services.crew)
    return await _infos(services, await batches.hand_over_all(services.crew, tasks, planning))


@operation("task.run_unattended")
async def run_unattended(
    services: Services, *, task: int | None, planning: Planning, budget: float | None
) -> NightInfo:
    crew = services.crew
    if not (tasks := batches.to_hand_over(crew, task)):
        return NightInfo([], [])
    batches.require_go(findings := await batches.preflight(crew, len(tasks), budget, may_ask=False))
    tasks = await batches.start_night(crew, tasks, planning, budget)
    return NightInfo(findings, await _infos(services, tasks))


@operation("task.wait", agents_may=True, only_waits=True)
async def wait(services: Services, *, task: int) -> TaskInfo:
    return await _info(services, await services.crew.wait(task))


@operation("task.whisper")
async def whisper(services: Services, *, task: int, text: str) -> str:
    return await services.crew.whisper(task, text)


@operation("task.stop")
async def stop(services: Services, *, task: int) -> TaskInfo:
    return await _info(services, await services.crew.stop(task))


@operation("task.continue")
async def continue_(services: Services, *, task: int) -> TaskInfo:
    return await _info(services, await services.crew.resume(task))


@operation("task.merge")
async def merge(services: Services, *, task: int, anyway: bool, how: Method) -> TaskInfo:
    try:
        merged = await services.crew.merger.merge(task, anyway=anyway, method=how)
    except Conflict as conflict:
        who = services.crew.board.get(task).agent or "Forge"
        raise UserError(f"{conflict} `sweepspace task resolve {task}` sends it to {who}.") from None
    return await _info(services, merged)


@operation("task.merge_all")
async def merge_all(services: Services, *, how: Method) -> list[LandingInfo]:
    return _landings(services, await services.crew.merge_queue.start(how))


@operation("task.wait_for_merges", only_waits=True)
async def wait_for_merges(services: Services, *, tasks: list[int]) -> list[LandingInfo]:
    await services.crew.merge_queue.wait()
    return _landings(services, tasks)


@operation("task.resolve")
async def resolve(services: Services, *, task: int) -> TaskInfo:
    return await _info(services, await services.crew.resolve(task))


@operation("task.test")
async def test(services: Services, *, task: int) -> TaskInfo:
    return await _info(services, await services.crew.by_hand.test(task))


@operation("task.finish")
async def finish(services: Services, *, task: int, message: str, review: bool) -> TaskInfo:
    return await _info(services, await services.crew.by_hand.finish(task, message, review=review))


@operation("task.compare")
async def compare(services: Services, *, tasks: list[int]) -> list[ComparisonInfo]:
    return [
        ComparisonInfo(
            await _info(services, it.task), list(map(DiffFileInfo.of, it.diff.files)), it.same_as
        )
        for it in await comparing.compare(services.crew, tasks)
    ]


@operation("task.edit")
async def edit(
    services: Services,
    *,
    task: int,
    title: str | None,
    body: str | None,
    after: list[int] | None = None,
) -> TaskInfo:
    old = services.crew.board.get(task)
    title, body = old.title if title is None else title, old.body if body is None else body
    return await _info(services, await services.crew.edit(task, title, body, after))


@operation("task.plan")
async def plan(services: Services, *, task: int, text: str) -> TaskInfo:
    return await _info(services, await services.crew.edit_plan(task, text))


@operation("task.move")
async def move(services: Services, *, task: int, other: int, after: bool) -> TaskInfo:
    await services.crew.board.put_beside(task, other, after=after)
    return await _info(services, services.crew.board.get(task))


@operation("task.archive")
async def archive(services: Services, *, task: int, archived: bool) -> TaskInfo:
    return await _info(services, await services.crew.archive(task, archived))


@operation("task.take_over")
async def take_over(services: Services, *, task: int) -> str:
    return (await services.crew.take_over(task)).id


@operation("task.pr")
async def pr(services: Services, *, task: int, anyway: bool, yes: bool) -> PullRequestInfo:
    requests = services.crew.pull_requests
    proposal = await requests.propose(task, anyway=anyway)
    url = (await requests.open(task, proposal)).branch.pull_request if yes else None
    return PullRequestInfo(id=task, detail=proposal.text, url=url)


@operation("task.actions")
async def actions(services: Services, *, task: int) -> str:
    return await services.crew.pull_requests.look_at_actions(task)


@operation("task.delete")
async def delete(services: Services, *, task: int, discard: bool) -> SavedWorkInfo | None:
    try:
        kept = await services.crew.delete(task, discard=discard)
    except UnmergedWork as loss:
        raise UserError(f"{loss} To delete that too, add --discard.") from None
    return _saved(kept) if kept else None


@operation("task.saved")
async def saved(services: Services, *, delete: str | None) -> list[SavedWorkInfo]:
    if delete is not None:
        await services.crew.saved_work.delete(delete)
    return list(map(_saved, await services.crew.saved_work.all()))


@operation("task.diff", agents_may=True)
async def diff(services: Services, *, task: int) -> DiffInfo:
    change, content = await _patch(services, task, binary=False)
    return DiffInfo(list(map(DiffFileInfo.of, change.files)), content.decode(errors="replace"))


@operation("task.patch", agents_may=True)
async def patch(services: Services, *, task: int) -> str:
    """The bytes that `git apply` takes, in base64."""
    return base64.b64encode((await _patch(services, task, binary=True))[1]).decode()


@operation("task.init")
async def init(services: Services, *, yes: bool) -> FirstCommitInfo:
    repository = services.crew.repository
    if (await repository.facts()).commit:
        raise UserError("The repository already has a commit.")
    selection = await first_commit.preview(repository)
    if yes:
        await first_commit.make(repository, selection.added)
    return FirstCommitInfo(committed=yes, files=selection.added, left_out=selection.left_out)


async def _patch(services: Services, task: int, *, binary: bool) -> tuple[Diff, bytes]:
    change = await services.crew.merger.diff(task)
    if not change:
        raise UserError(f"Task {task} has no branch yet. Run it first.")
    content = await change.patch_bytes(DIFF_BYTES, binary=binary)
    if len(content) > DIFF_BYTES:
        raise UserError(
            f"The diff is larger than {DIFF_BYTES >> 20} MB. "
            f"Run `git diff {change.old[:12]} {change.new[:12]}` to read it."
        )
    return change, content


def _landings(services: Services, task_ids: list[int]) -> list[LandingInfo]:
    outcomes = services.crew.merge_queue.outcomes
    return [
        LandingInfo.of(
            task,
            merged=task.state is State.MERGED,
            detail=outcomes.get(task.id, "In the merge queue."),
        )
        for task in filter(None, map(services.crew.board.find, task_ids))
    ]


def _saved(work: SavedWork) -> SavedWorkInfo:
    return SavedWorkInfo.of(work, detail=work.message)


async def _infos(services: Services, tasks: list[Task]) -> list[TaskInfo]:
    return [await _info(services, task) for task in tasks]


def _row(task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "title": task.title,
        "state": task.state,
        "branch": task.branch.name or None,
        "queued": task.live.queued,
        "asking": task.live.asking,
        "archived": task.archived,
        "hold": task.hold or None,
        "conflicts": task.live.conflicts,
        "agent": task.agent or None,
    }


async def _info(services: Services, task: Task) -> TaskInfo:
    folder = services.crew.folder_of(task)
    exists = folder is not None and await asyncio.to_thread(folder.is_dir)
    return TaskInfo.of(
        task,
        **_row(task),
        base=task.branch.base or None,
        steps=list(map(_step, task.steps)),
        whispers=[WhisperInfo(it.text, waiting=it.step_id is None) for it in task.whispers],
        worktree=str(folder) if exists else None,
        evidence=EvidenceInfo.of(
            task.evidence,
            command=task.evidence.command or None,
            commit=task.evidence.commit or None,
            report=task.report,
            denied=task.denied,
        ),
        pull_request=task.branch.pull_request or None,
    )


def _step(step: TaskStep) -> StepInfo:
    run = step.run
    return StepInfo.of(
        run,
        role=step.role.lower(),
        reason=step.reason,
        run=run.id,
        seconds=round((run.ended_at or time.time()) - run.started_at, 1),
        why=step.why,
        verdict=step.review.verdict if step.review else None,
        note=step.note,
    )
