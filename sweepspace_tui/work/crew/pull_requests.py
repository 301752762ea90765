"""Opens a task's pull request, and follows its runs in GitHub Actions."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.text import count
from sweepspace_tui.git import diffs
from sweepspace_tui.git.github import GitHub
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.work.crew import commit_messages, prompts
from sweepspace_tui.work.crew.flags import flags_in
from sweepspace_tui.work.crew.merger import NotPassed
from sweepspace_tui.work.crew.pipeline import current_fork
from sweepspace_tui.work.crew.states import Move
from sweepspace_tui.work.crew.task_locks import locked, require
from sweepspace_tui.work.crew.tasks import Task

if TYPE_CHECKING:
    from sweepspace_tui.work.crew.crew import Crew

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
    def __init__(self, crew: "Crew", checks: Checks) -> None:
        self._crew, self._checks = crew, checks
        self._board, self._repository, self._merger = crew.board, crew.repository, crew.merger
        self.locks, self._events = crew.locks, crew.events
        self._watches = Background(crew.events)

    async def close(self) -> None:
        await self._watches.close()

    @locked
    async def propose(self, task: Task, *, anyway: bool = False) -> Proposal:
        """Describes the pull request without pushing. Raises `NotPassed` as a merge does."""
        require(task, Move.OVERRULE)
        github = await GitHub.of(self._repository, task.branch.base)
        tip, _ = await self._merger.approved_tip(task, anyway)
        task = self._board.get(task.id)
        fork = await current_fork(self._repository, task, tip)
        flags = await flags_in(await diffs.compare(self._repository, fork, tip))
        if flags and not anyway:
            raise NotPassed(f"Sweepspace flags this: {'; '.join(flags[:3])}.")
        message = await commit_messages.for_branch(self._repository, task, fork, tip)
        title = commit_messages.subject(message)
        body = prompts.pull_request_text(task, await self._checks.config(), tip)
        lines = [f"This pushes {task.branch.name} to {github.remote} ({await github.push_url()})."]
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
        await self.locks.run(task_id, lambda now: self._merger.accept(now, proposal.commit))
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
            log = f"GitHub Actions failed on this branch.\n{mask(actions.log)}"
            await self._crew.go_on(await self._board.set_failures(task_id, log), by_user=False)
            who = now.agent or "Forge"
            return f"{failed}. {who} has the log, and nothing is pushed until you say so."

        return await self.locks.run(task_id, work), True
