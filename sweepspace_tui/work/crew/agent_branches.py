"""The worktrees that are no task's, such as that of a bot's computer, for the Board's review."""

from dataclasses import dataclass

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import diffs, merging
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.merging import Method
from sweepspace_tui.git.saved_work import SavedWork
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.work.crew.agent_panes import AgentPanes
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.merger import TaskMerger, outcome


@dataclass(frozen=True)
class AgentBranches:
    board: Board
    worktrees: Worktrees
    merger: TaskMerger
    agents: AgentPanes

    async def all(self) -> list[Worktree]:
        tasks = {task.branch.worktree for task in self.board.all()}
        return [it for it in await self.worktrees.records() if it.name not in tasks]

    async def diff(self, name: str) -> diffs.Diff:
        """Returns the agent's changes, committed or not."""
        worktree, base, tip = await self._open(name)
        fork = await self.worktrees.repository.fork_point(await self._tip(base), tip) or tip
        return await diffs.compare(
            self.worktrees.repository, fork, (await worktree.snapshot(tip)).tree
        )

    async def merge(self, name: str, seen: diffs.Diff, method: Method) -> str:
        """Commits the agent's edits and merges them. Keeps the worktree, and returns a note."""
        self.agents.require_idle(name)
        worktree, base, tip = await self._open(name)
        if not seen.files:
            raise UserError(f"There is nothing to merge: {worktree.branch} has no changes.")
        if (await worktree.snapshot(tip)).tree != seen.new:
            raise UserError(f"{worktree.branch} has just changed. Read the diff again, then merge.")
        await worktree.require_fetchable(seen.old, seen.new)
        message = f"Work on {worktree.branch}"
        tip = await worktree.prepare_commit(tip, message)
        trusted = worktree.trusted_programs
        message = message if method is Method.SQUASH else ""
        async with self.merger.exclusive():
            merged = await merging.merge(
                self.worktrees.repository, base, tip, worktree.branch, trusted, method, message
            )
        await worktree.accept(tip)
        note = outcome(merged, method, base, self.worktrees.repository)
        if omitted := await worktree.omitted_work(seen.old, tip, ()):
            note += f" Not merged, and still in its worktree: {listing(list(omitted))}."
        return note

    async def delete(self, name: str, *, discard: bool = False) -> SavedWork | None:
        """Deletes the branch and worktree. Raises `UnmergedWork`, unless told to `discard`."""
        self.agents.require_closed(name)
        record = await self.worktrees.record(name)
        base = (record and record.base) or "HEAD"
        return await self.worktrees.remove(name, base, discard=discard)

    def tell(self, name: str, text: str) -> None:
        """Types `text` at the agent's prompt, without pressing Enter."""
        pane = self.agents.at(name)
        if not pane:
            raise UserError("No agent is open on this branch, so nobody would get the comment.")
        pane.prefill(text)

    async def _open(self, name: str) -> tuple[Worktree, str, str]:
        worktree = await self.worktrees.open(name)
        base = worktree.base or (await self.worktrees.repository.facts()).branch
        if not base:
            raise UserError("HEAD is detached. Switch to the branch that should get this work.")
        return worktree, base, await self._tip(worktree.branch)

    async def _tip(self, branch: str) -> str:
        if tip := await self.worktrees.repository.tip(branch):
            return tip
        raise UserError(f"The branch {branch} no longer exists.")
