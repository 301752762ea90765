"""Keeps a task's branch on top of the branches of the tasks that it comes after."""

from dataclasses import replace

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import merging, programs
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.work.crew import commit_messages, order
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.pipeline import current_fork
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.tasks import Task

Stack = tuple[tuple[int, str], ...]


class Stacker:
    def __init__(self, board: Board, repository: Repository, worktrees: Worktrees) -> None:
        self._board = board
        self._repository = repository
        self._worktrees = worktrees
        self._same_work: dict[str, str] = {}
        """For each head that was only rebased past a merge, the head that it began as."""

    def unready(self, task: Task) -> list[Task]:
        """The tasks that it comes after, and that are neither ready nor merged."""
        earlier = map(self._board.get, task.after)
        return [each for each in earlier if each.state not in (State.READY, State.MERGED)]

    async def follow(self, task: Task, *, with_base: bool = False) -> Task:
        """Rebases the task if those before it have changed. None of them may be `unready`.

        A ready task stays ready if they were only merged, and otherwise goes to a new review.
        `with_base` also brings in the base's latest commit.
        """
        branch, repository = task.branch, self._repository
        earlier = list(map(self._board.get, task.after))
        ready = [it for it in earlier if it.state is State.READY]
        stack = tuple((it.id, it.branch.head) for it in ready)
        merged = {it.id for it in earlier if it.state is State.MERGED}
        if stack == branch.stack and not with_base and (branch.worktree or not merged):
            return task
        if other := next((it for it in ready if it.branch.base != branch.base), None):
            raise UserError(
                f"Task {task.id} merges into {branch.base}, so it cannot come after task "
                f"{other.id}, which merges into {other.branch.base}. Edit what it comes after."
            )
        base = await repository.tip(branch.base)
        if not base:
            raise UserError(f"The branch {branch.base} no longer exists. Create it again.")
        same_work = self._work_in(stack) == self._work_in(
            tuple(each for each in branch.stack if each[0] not in merged)
        )
        if (
            branch.worktree
            and same_work
            and not stack
            and await repository.contains(base, branch.fork)
        ):
            return await self._board.change(task.id, lambda it: _placed(it, stack, branch.fork))
        commits = [head for _, head in stack]
        onto = await self._combine(
            task, [base, *commits] if with_base or merged or not stack else commits
        )
        if not branch.worktree:
            return await self._board.change(task.id, lambda it: _placed(it, stack, onto, onto))
        return await self._rebase(task, stack, onto, same_work and not with_base)

    def _work_in(self, stack: Stack) -> set[str]:
        return {self._same_work.get(head, head) for _, head in stack}

    async def _combine(self, task: Task, commits: list[str]) -> str:
        """Returns one commit that holds all of these."""
        repository = self._repository
        independent = await repository.git.text("merge-base", "--independent", *commits)
        first, *others = independent.split()
        trusted = await programs.configured(repository.git)
        for name in (self._board.get(each).branch.worktree for each in (task.id, *task.after)):
            # As configured before any model could have changed that.
            if name and (record := await self._worktrees.record(name)):
                trusted = dict(record.trusted_programs)
        git = await repository.restricted(trusted)
        for other in others:
            tree, conflicts = await merging.merge_trees(git, first, other)
            if conflicts:
                raise UserError(
                    f"Task {task.id} comes after {order.named(task.after)}, but their work and "
                    f"{task.branch.base} conflict in {listing(conflicts, 3)}. Merge or resolve "
                    "those first, or put one after the other."
                )
            message = f'Merge the work that "{task.title}" builds on'
            first = await repository.write_commit(tree, [first, other], message)
        return first

    async def _rebase(self, task: Task, stack: Stack, onto: str, same_work: bool) -> Task:
        branch, repository = task.branch, self._repository
        worktree = await self._worktrees.open(branch.worktree)
        # Mid-build, later commits are Forge's own, and count as edits.
        building = State.BUILDING in (task.state, task.paused_in)
        tip = branch.head if building else await repository.tip(branch.name) or branch.head
        fork = await current_fork(repository, task, tip)
        message = await commit_messages.for_branch(repository, task, fork, tip)
        head, conflicts = await worktree.rebase(tip, fork, onto, message)
        still_passed = same_work and not conflicts and tip == branch.head
        same_files = await repository.tree(head) == await repository.tree(tip)
        if still_passed:
            self._same_work[head] = self._same_work.get(tip, tip)

        def rebased(task: Task) -> Task:
            task = _placed(task, stack, onto, head)
            if conflicts or branch.draft:
                marked = tuple(sorted({*conflicts, *branch.conflicts}))
                task = replace(task, branch=replace(task.branch, conflicts=marked, draft=head))
            if still_passed and branch.reviewed == tip:
                task = replace(task, branch=replace(task.branch, reviewed=head))
            if same_files and task.evidence.commit == tip:
                task = replace(task, evidence=task.evidence.model_copy(update={"commit": head}))
            # The work before it may have brought new dependencies.
            return task if same_work else replace(task, setup=None)

        again = task.state is State.READY and not still_passed
        return await self._board.change(task.id, rebased, Move.FOLLOW if again else None)


def _placed(task: Task, stack: Stack, fork: str, head: str = "") -> Task:
    branch = replace(task.branch, stack=stack, fork=fork, head=head or task.branch.head)
    return replace(task, branch=branch)
