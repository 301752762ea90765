"""Opens a task's pull request, and follows its runs in GitHub Actions."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.core.text import count
from sweepspace_tui.git import diffs
from sweepspace_tui.git.github import GitHub
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.work.crew import commit_messages, prompts
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.flags import flags_in
from sweepspace_tui.work.crew.merger import NotPassed, TaskMerger
from sweepspace_tui.work.crew.pipeline import current_fork
from sweepspace_tui.work.crew.states import Move
from sweepspace_tui.work.crew.task_locks import TaskLocks, require
from sweepspace_tui.work.crew.tasks import Task

LOOK_SECONDS = 60
MOST_LOOKS = 120
LOOKS_FOR_A_FIRST_RUN = 5


@dataclass(frozen=True)
class Proposal:
    """The commit and text that would be pushed, for the user to confirm."""

    github: GitHub
    commit: str
    title: str
    body: str
    text: str


class PullRequests:
    def __init__(
        self,
        board: Board,
        repository: Repository,
        merger: TaskMerger,
        locks: TaskLocks,
        checks: Checks,
        events: Events,
        send_log: Callable[[Task, str], Awaitable[Task]],
    ) -> None:
        self._board = board
        self._repository = repository
        self._merger = merger
        self._locks = locks
        self._checks = checks
        self._events = events
        self._send_log = send_log
        self._watches = Background(events)

    async def close(self) -> None:
        await self._watches.close()

    async def propose(self, task_id: int, *, anyway: bool = False) -> Proposal:
        """Describes the pull request without pushing. Raises `NotPassed` as a merge does."""

        async def work(task: Task) -> Proposal:
            require(task, Move.OVERRULE)
            github = await GitHub.of(self._repository, task.branch.base)
            tip, _ = await self._merger.approved_tip(task, anyway)
            task = self._board.get(task_id)
            fork = await current_fork(self._repository, task, tip)
            flags = await flags_in(await diffs.compare(self._repository, fork, tip))
            if flags and not anyway:
                raise NotPassed(f"Sweepspace flags this: {'; '.join(flags[:3])}.")
            message = await commit_messages.for_branch(self._repository, task, fork, tip)
            title = commit_messages.subject(message)
            body = prompts.pull_request_text(task, await self._checks.config(), tip)
            lines = [
                f"This pushes {task.branch.name} to {github.remote} ({await github.push_url()})."
            ]
            if own := await github.unpushed(fork):
                lines.append(
                    f"With it go {count(own, 'commit')} of your own on {task.branch.base} that "
                    f"{github.remote} does not have."
                )
            lines += (f"Flagged: {flag}" for flag in flags)
            if task.branch.pull_request:
                lines.append(f"That updates {task.branch.pull_request}.")
            else:
                lines.append(f"It then opens this in {github.url}, for {task.branch.base}:\n")
                lines.append(f"{title}\n\n{body}")
            return Proposal(github, tip, title, body, "\n".join(lines).strip())

        return await self._locks.run(task_id, work)

    async def open(self, task_id: int, proposal: Proposal) -> Task:
        """Pushes the commit that was proposed, whatever the branch holds by now."""
        task, github = self._board.get(task_id), proposal.github
        with self._events.progress(f"push-{task_id}", f"Pushing task {task_id}"):
            # Asked first, so that nothing is pushed where `gh` is signed out or it is not GitHub.
            url = await github.pull_request(task.branch.name)
            await github.push(proposal.commit, task.branch.name)
            url = url or await github.open_pull_request(
                task.branch.name, task.branch.base, proposal.title, proposal.body
            )
        await self._locks.run(task_id, lambda now: self._merger.accept(now, proposal.commit))
        task = await self._board.set_pushed(task_id, proposal.commit, url)
        if (await self._checks.config()).gha_enabled:
            self._watches.start(self._watch(task_id, proposal.commit), "Reading GitHub Actions")
        return task

    async def look_at_actions(self, task_id: int) -> str:
        """Reads the state of Actions, sends any failure to Forge, and returns a summary."""
        return (await self._look(task_id, LOOKS_FOR_A_FIRST_RUN))[0]

    async def _watch(self, task_id: int, commit: str) -> None:
        """Polls Actions until the runs end, or until the task changes."""
        for looks in range(MOST_LOOKS):
            await asyncio.sleep(LOOK_SECONDS)
            task = self._board.find(task_id)
            if not task or not await self._merger.is_unchanged_since(task, commit):
                return
            said, settled = await self._look(task_id, looks)
            if settled:
                self._events.emit(Notice(said))
                return

    async def _look(self, task_id: int, earlier_looks: int) -> tuple[str, bool]:
        task = self._board.get(task_id)
        if not (await self._checks.config()).gha_enabled:
            raise UserError("`gha_enabled` is false in sweep.yaml, so Actions logs are not read.")
        if not (task.branch.pushed and task.branch.base and task.branch.name):
            raise UserError(f"Task {task_id} has not been pushed. Open a pull request first.")
        github = await GitHub.of(self._repository, task.branch.base)
        actions = await github.actions(task.branch.name, task.branch.pushed)
        if not actions.runs:
            given_up = earlier_looks >= LOOKS_FOR_A_FIRST_RUN
            return f"GitHub Actions has no run for task {task_id}.", given_up
        if actions.pending:
            return f"{actions.pending} of {count(actions.runs, 'run')} have not ended.", False
        if not actions.log:
            return f"No run of GitHub Actions failed for task {task_id}.", True

        async def work(now: Task) -> str:
            failed = f"GitHub Actions failed for task {task_id}"
            if not await self._merger.is_unchanged_since(now, task.branch.pushed):
                return f"{failed}, which has moved on since it was pushed."
            await self._send_log(now, f"GitHub Actions failed on this branch.\n{mask(actions.log)}")
            who = now.agent or "Forge"
            return f"{failed}. {who} has the log, and nothing is pushed until you say so."

        return await self._locks.run(task_id, work), True
