"""Takes a task through Scout, Forge and Warden, and handles each one's failures."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress

from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.checks.run_checks import RunChecks
from sweepspace_tui.core.actions import Intent
from sweepspace_tui.core.background import Background, cancel_all, ignore_unheard_failure
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.moments import AfterTool, BeforeTool, Moment
from sweepspace_tui.git import diffs
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktree import Committed, Worktree
from sweepspace_tui.git.worktrees import UnmergedWork, Worktrees
from sweepspace_tui.plugins.checks import TaskChecksPlugin
from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.policy.asks import on_behalf_of
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.sessions.headless.transcript import EntryKind, TranscriptEntry, shortened
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.work.crew import commit_messages, dependencies, omissions, prompts
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.flags import LOOSENS, flags_in
from sweepspace_tui.work.crew.review_tools import ReviewTools
from sweepspace_tui.work.crew.runner import TaskRunner
from sweepspace_tui.work.crew.states import Move, Role
from sweepspace_tui.work.crew.tasks import UNCHECKED, Hold, Reason, Task
from sweepspace_tui.work.evidence.model import Evidence, Status
from sweepspace_tui.work.evidence.tester import Tester

log = logging.getLogger(__name__)

MAX_ROUNDS = 3
MAX_FAILED_CHECKS = 3
QUOTED_CHARACTERS = 600
_INSTALLING = "Installing the worktree's dependencies"


class Pipeline:
    """Each role is reminded once. A `UserError` from any step pauses the task with its message."""

    def __init__(
        self,
        runner: TaskRunner,
        board: Board,
        checks: Checks,
        tester: Tester,
        worktrees: Worktrees,
        background: Background,
    ) -> None:
        self._runner = runner
        self._board = board
        self._checks = checks
        self._tester = tester
        self._background = background
        self._worktrees = worktrees
        self._actions = runner.runs.gatekeeper.log
        self._id = runner.task_id
        self._beside: list[asyncio.Task[None]] = []
        self._untouched = False
        """The worktree was made for the current role."""

    async def run(self, turn: Callable[[], Awaitable[None]]) -> Task:
        """`turn` is awaited before each role. It may move the branch, or change the state."""
        work = {Role.SCOUT: self._plan, Role.FORGE: self._build, Role.WARDEN: self._review}
        try:
            # Asked while the user is still here, and before Scout spends anything.
            await self._runner.between_steps("Reading sweep.yaml", self._checks.trusted_config)
            while self._runner.task.at_work:
                await self._runner.between_steps("", turn)
                if not (role := self._runner.task.at_work):
                    break
                worktree = await self._worktree()
                if role is not Role.SCOUT and self._runner.task.setup is None:
                    install = functools.partial(self._install, worktree)
                    await self._runner.between_steps(_INSTALLING, install)
                await work[role](worktree)
                self._untouched = False
        except UserError as error:
            await self._pause(str(error))
        except OSError as error:
            await self._pause(f"{in_words(error)} Then Continue.")
        except Exception as error:
            log.exception("Task %d failed", self._id)
            note = f"Sweepspace failed: {error!r}. The work is kept, and Continue tries again."
            await self._pause(note)
        finally:
            await self._end_side_work()
        return self._runner.task

    async def _end_side_work(self) -> None:
        await cancel_all(*self._beside)
        await self._runner.end_brain()

    async def _pause(self, note: str) -> None:
        await self._end_side_work()
        await self._board.pause(self._id, note)

    def _start_beside(self, work: Coroutine[object, object, None]) -> asyncio.Task[None]:
        """For work that goes on while a role does its own. It ends when the task stops."""
        with on_behalf_of(("task", self._id)):
            self._beside.append(started := asyncio.create_task(work))
        started.add_done_callback(ignore_unheard_failure)
        return started

    async def _worktree(self) -> Worktree:
        """All three roles work in it, so the plan is of the code that Forge will find."""
        task = self._runner.task
        if task.branch.worktree:
            return await self._worktrees.open(task.branch.worktree)
        name = f"task-{task.id}"
        # A host may have been killed between making it and noting that.
        left = await self._worktrees.record(name)
        if left and await left.repository.tip(left.branch) == task.branch.fork:
            with suppress(UnmergedWork):
                await self._worktrees.remove(name, task.branch.base)
        made = await self._worktrees.create(name, f"{task.id} {task.title}", task.branch.fork)
        await self._board.set_worktree(task.id, made.name, made.branch)
        self._untouched = True
        return made

    async def _install(self, worktree: Worktree) -> None:
        """Once, so that each role can run the project's code."""
        if self._runner.task.setup is None:
            gatekeeper = self._runner.runs.gatekeeper
            setup = await dependencies.prepare(worktree, gatekeeper, untouched=self._untouched)
            await self._board.set_setup(self._id, setup)

    async def _plan(self, worktree: Worktree) -> None:
        opening = Reason.CONTINUED if self._runner.task.steps else Reason.FIRST
        config = await self._checks.config()
        installing, untold = self._start_beside(self._install(worktree)), False

        def prompt(reason: Reason, task: Task) -> str:
            nonlocal untold
            untold = task.setup is None
            return prompts.for_scout(task, reason, config)

        async def wait_for_install(moment: Moment) -> str:
            nonlocal untold
            if isinstance(moment, BeforeTool | AfterTool) and _is_command(moment):
                await asyncio.wait([installing])
                if untold and isinstance(moment, AfterTool):
                    untold = False
                    return prompts.read_only_folder(self._runner.task)
            return ""

        waits = Attachment(on=wait_for_install).attach
        for reason in (opening, Reason.REMINDED):
            outcome = await self._runner.step(
                Role.SCOUT, reason, worktree, functools.partial(prompt, reason), waits
            )
            self._runner.require_done(outcome)
            plan = _plan_in(await self._runner.runs.transcript(outcome.id))
            # "Let me look at the tests:" is a model that stopped short.
            if plan and not plan.endswith(":"):
                await self._runner.between_steps(_INSTALLING, lambda: installing)
                await self._board.finish_plan(self._id, plan)
                return
        raise UserError(
            "Scout gave no plan, even when reminded. Whisper a hint or make the task more "
            "concrete, then Continue."
        )

    async def _build(self, worktree: Worktree) -> None:
        """The task's head moves only to a commit that passes the checks and the tests."""
        task = await with_failing_base(self._board, self._runner.task, worktree)
        fork = await current_fork(worktree.repository, task, task.branch.head)
        checks = await self._equip(worktree, fork)
        self._start_beside(self._tester.run_ahead(fork))
        config = await self._checks.config()
        reason, reminded, failures = _why_forge_starts(task), False, 0
        subjects = await commit_messages.examples(worktree.repository, task.branch.fork)
        left_out: list[str] = []
        advised = False
        while True:
            prompt = functools.partial(
                prompts.for_forge,
                reason=reason,
                config=config,
                checks=checks.instructions,
                subjects=subjects,
                left_out=left_out,
            )
            outcome = await self._runner.step(
                Role.FORGE, reason, worktree, prompt, TaskChecksPlugin(checks).attach
            )
            self._runner.require_done(outcome)
            worktree = await self._worktree()
            if not advised and (advised := await self._advise_on_omissions(worktree)):
                reason = Reason.MENDING
                continue
            if not (failure := await self._failure(worktree, checks)):
                saved = await commit(worktree, self._runner.task, task.branch.head)
                diff = await diffs.compare(worktree.repository, task.branch.fork, saved.commit)
                failure = await self._failing_tests(worktree, saved.commit) if diff.files else ""
            if failure:
                await self._board.close_step(task.id, f"Not committed. {failure}")
                failures += 1
                if failures == MAX_FAILED_CHECKS:
                    await self._end_side_work()
                    await worktree.rewind(task.branch.head)
                    now = self._runner.task
                    tests = failure == now.evidence.reason
                    what, output = ("tests", now.failures) if tests else ("checks", now.checks)
                    note = f"The {what} failed {failures} times, so nothing was committed.\n"
                    note += shortened(output, QUOTED_CHARACTERS)
                    await self._board.move(task.id, Move.BLOCK, note, hold=Hold.CHECKS)
                    return
                reason = Reason.MENDING
                continue
            left_out = saved.left_out
            summary = self._runner.task.checks.partition("\n")[0]
            await self._board.close_step(task.id, f"{summary} {_noticed(saved, worktree)}".strip())
            if diff.files and (saved.commit != task.branch.head or _may_stand(self._runner.task)):
                if await self._should_ask_for_a_test():
                    await worktree.rewind(task.branch.head)
                    reason = Reason.PROVING
                    continue
                await self._board.finish_build(task.id, Move.FINISH, saved.commit)
                return
            if reminded:
                break
            reason, reminded = Reason.REMINDED, True
        await self._end_side_work()
        said = shortened(outcome.reply.strip(), QUOTED_CHARACTERS)
        note = "Forge changed nothing, even when reminded."
        if found := await omissions.find(worktree, self._runner.task, self._actions):
            note = f"Forge changed nothing that can be committed. {omissions.summary(found)}"
        note += f" It said: {said}" if said else ""
        await self._board.finish_build(task.id, Move.BLOCK, saved.commit, note)

    async def _gather(self, worktree: Worktree, tip: str) -> Evidence:
        task = self._runner.task
        fork = await current_fork(worktree.repository, task, tip)
        found = await self._runner.between_steps(
            "Running the tests", lambda: self._tester.gather(fork, tip)
        )
        found = found.replace(asked_for_test=task.evidence.asked_for_test)
        return (await self._board.set_evidence(task.id, found)).evidence

    async def _failing_tests(self, worktree: Worktree, tip: str) -> str:
        """Gathers the evidence. Returns in a line what fails, and gives the task the log."""
        evidence = await self._gather(worktree, tip)
        if evidence.status is not Status.FAILING:
            return ""
        await worktree.rewind(self._runner.task.branch.head)
        await self._board.set_failures(self._id, evidence.for_forge)
        return evidence.reason

    async def _should_ask_for_a_test(self) -> bool:
        """True once at most for a task."""
        evidence = self._runner.task.evidence
        if evidence.asked_for_test or not evidence.wants_test:
            return False
        await self._board.set_evidence(self._id, evidence.replace(asked_for_test=True))
        await self._board.set_failures(self._id, "")
        return True

    async def _equip(self, worktree: Worktree, base: str) -> RunChecks:
        task = self._runner.task
        checks = await self._runner.between_steps(
            "Getting the checks ready", lambda: self._checks.for_task(worktree, base)
        )
        if checks.unchecked:
            await self._board.set_checks(task.id, f"{UNCHECKED} {checks.unchecked}")
        if checks.can_offer and not task.unattended:
            self._background.start(self._checks.offer_config(), "Offering a sweep.yaml")
        return checks

    async def _advise_on_omissions(self, worktree: Worktree) -> bool:
        """Sends Forge the files that a commit would lack, if it can do something about them."""
        found = await omissions.find(worktree, self._runner.task, self._actions)
        if advice := omissions.advice(found):
            await self._board.close_step(self._id, f"Not committed. {omissions.summary(found)}")
            await self._board.set_failures(self._id, advice)
        return bool(advice)

    async def _failure(self, worktree: Worktree, checks: RunChecks) -> str:
        """In a line, what stands in the way of a commit. The task gets the whole of it."""
        task = self._runner.task
        if marked := await worktree.with_markers(task.branch.head, task.branch.conflicts):
            failure = f"Conflict markers are still in {listing(marked)}."
            await self._board.fail_checks(task.id, failure, failure)
            return failure
        report = await self._runner.between_steps("Running the checks", checks.before_commit)
        if report.passed:
            flags = tuple(f"{plain_path(name)}: {LOOSENS}" for name in report.loosened)
            await self._board.pass_checks(task.id, report.log, flags)
            return ""
        await self._board.fail_checks(task.id, report.log, report.for_model)
        return report.summary

    async def _review(self, worktree: Worktree) -> None:
        task = self._runner.task
        # The branch may have moved since Forge's commit, or a host died before it sent it back.
        passed = task.evidence.commit == task.branch.head
        passed &= task.evidence.status is not Status.FAILING
        if not passed and await self._failing_tests(worktree, task.branch.head):
            await self._board.move(task.id, Move.SEND_BACK)
            return
        fork = await current_fork(worktree.repository, task, task.branch.head)
        diff = await diffs.compare(worktree.repository, fork, task.branch.head)
        flags = await all_flags(worktree, self._runner.task, diff, self._actions)
        await self._board.set_flags(task.id, flags)
        config = await self._checks.config()
        review_tools = ReviewTools(diff, self._runner.verdict_given)
        change = await review_tools.presentation()
        left_out = (await worktree.snapshot(task.branch.head)).left_out
        for reason in (Reason.FIRST, Reason.REMINDED):
            prompt = functools.partial(
                prompts.for_warden, reason=reason, config=config, change=change, left_out=left_out
            )
            outcome = await self._runner.step(
                Role.WARDEN, reason, worktree, prompt, Attachment(review_tools.tools).attach
            )
            if review_tools.review:
                await self._board.close_step(task.id, review_tools.note, review_tools.review)
                await self._board.set_reviewed(task.id, task.branch.head)
                await self._follow_verdict(review_tools.note)
                return
            self._runner.require_done(outcome)
        raise UserError(
            "Warden gave no verdict, even when reminded, so the change is not reviewed. "
            "Continue starts a new review."
        )

    async def _follow_verdict(self, caveat: str) -> None:
        task = self._runner.task
        assert task.review
        if task.review.verdict == "block":
            note = f"Warden blocked it: {shortened(task.review.summary, QUOTED_CHARACTERS)}"
            await self._board.move(task.id, Move.BLOCK, note)
        elif task.review.verdict == "changes" and task.rounds + 1 >= MAX_ROUNDS:
            note = f"Warden still asks for changes after {MAX_ROUNDS} reviews, so it is up to you."
            await self._board.move(task.id, Move.BLOCK, note)
        elif task.review.verdict == "changes":
            await self._board.request_changes(task.id)
        elif task.waiting_whispers:
            # It came too late for Warden, and the work is not done without it.
            await self._board.move(task.id, Move.SEND_BACK)
        elif task.flags:
            note = f"Warden passed it, but Sweepspace flags this: {'; '.join(task.flags[:3])}."
            await self._board.move(task.id, Move.BLOCK, f"{note} {caveat}".strip())
        else:
            await self._board.move(task.id, Move.FINISH, caveat)


async def commit(worktree: Worktree, task: Task, parent: str) -> Committed:
    return await worktree.commit(
        parent, commit_messages.for_round(task), amend=parent == task.branch.draft
    )


async def all_flags(
    worktree: Worktree, task: Task, diff: diffs.Diff, actions: ActionLog
) -> tuple[str, ...]:
    from_checks = [flag for flag in task.flags if flag.endswith(LOOSENS)]
    omitted = omissions.flags(await omissions.find(worktree, task, actions))
    return (*omitted, *from_checks, *task.evidence.flags, *await flags_in(diff))


async def with_failing_base(board: Board, task: Task, worktree: Worktree) -> Task:
    """Merges the base into the worktree, if a merge failed its tests on that base."""
    base = task.evidence.on_top_of and await worktree.repository.tip(task.branch.base)
    if not base or task.branch.draft:
        return task
    if await worktree.repository.contains(task.branch.head, base):
        return task
    return await merge_base_in(board, task, worktree, task.branch.head, base)


async def merge_base_in(board: Board, task: Task, worktree: Worktree, tip: str, base: str) -> Task:
    """Merges the commit `base` into the worktree, with markers where it conflicts."""
    draft, files = await worktree.merge_in(tip, base, commit_messages.for_update(task))
    board.show_conflicts(task.id, ())
    return await board.set_conflicts(task.id, draft, tuple(files))


async def current_fork(repository: Repository, task: Task, tip: str) -> str:
    """The commit to diff against: `task.branch.fork`, or a later base that was merged in."""
    base = await repository.tip(task.branch.base)
    fork = base and await repository.fork_point(base, tip)
    if not fork or fork == tip:
        return task.branch.fork
    if task.branch.stack:
        # It starts from other tasks' commits, which the base may never get.
        merged_in = not await repository.contains(task.branch.fork, fork)
    else:
        merged_in = await repository.contains(fork, task.branch.fork)
    return fork if merged_in else task.branch.fork


def _is_command(moment: BeforeTool | AfterTool) -> bool:
    return any(action.intent is Intent.SHELL for action in moment.actions)


def _plan_in(entries: list[TranscriptEntry]) -> str:
    """The last message. If a late whisper got only a short answer, what came before it too."""
    closing: list[str] = []
    for entry in entries:
        if entry.kind is EntryKind.TOOL:
            closing.clear()
        elif entry.kind is EntryKind.REPLY and (text := entry.text.strip()):
            closing = [*closing, text] if closing and len(text) < len(closing[0]) / 2 else [text]
    return "\n\n".join(closing)


def _why_forge_starts(task: Task) -> Reason:
    if not task.last_step(Role.FORGE):
        return Reason.FIRST
    last = task.steps[-1]
    cut_short = last.role is Role.FORGE and last.run.state is not RunState.DONE
    return Reason.CONTINUED if cut_short else Reason.SENT_BACK


def _may_stand(task: Task) -> bool:
    """Whether unchanged work is worth another review: it passed, or the user has whispered."""
    if task.branch.pushed == task.branch.head and task.failures:
        return False
    if task.branch.head != task.branch.reviewed:
        return True
    reviewed = next((step for step in reversed(task.steps) if step.review), None)
    if not reviewed or not reviewed.review or reviewed.review.verdict == "pass":
        return True
    return any((whisper.step_id or 0) > reviewed.id for whisper in task.whispers)


def _noticed(saved: Committed, worktree: Worktree) -> str:
    notes = []
    if saved.strayed_to:
        notes.append(
            f"Forge had switched to {saved.strayed_to}. Its files are on {worktree.branch}."
        )
    if saved.left_out:
        notes.append(f"Left out of the commit: {listing(saved.left_out)}.")
    return " ".join(notes)
