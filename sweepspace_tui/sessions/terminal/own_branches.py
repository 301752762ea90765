"""A branch and worktree for an agent that is not to share the user's checkout."""

from collections.abc import Awaitable, Callable

from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.git.first_commit import NeedsFirstCommit
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.git.worktrees import UnmergedWork, Worktrees
from sweepspace_tui.installs import Installs
from sweepspace_tui.system.paths import worktrees_dir


class OwnBranches:
    def __init__(self, repository: Repository, installs: Installs, events: Events) -> None:
        self._repository = repository
        self._worktrees = Worktrees(self._repository)
        self._installs, self._events = installs, events
        self.release: Callable[[str], Awaitable[bool]] | None = None
        """Set by the Board. It tidies up after a worktree that is a task's, and returns True."""

    async def create(self, agent: str, title: str, existing: str | None) -> tuple[str, str]:
        """Returns the worktree's name, and the branch that the user is on."""
        await self._installs.runtime("git")
        facts = await self._repository.facts()
        if not facts.commit:
            raise NeedsFirstCommit(facts.is_repository, "this agent", "Then start it again.")
        if existing is None:
            worktree = await self._worktrees.create(agent, title, facts.commit)
        else:
            worktree = await self._worktrees.borrow(agent, existing)
        return worktree.name, facts.branch or "HEAD"

    async def open(self, name: str) -> Worktree:
        return await self._worktrees.open(name)

    async def remove_if_spent(self, name: str, base: str) -> None:
        """Removes the worktree unless it has unmerged work. Tells what is kept or saved."""
        if self.release and await self.release(name):
            return
        try:
            if saved := await self._worktrees.remove(name, base):
                self._events.emit(Notice(saved.message))
        except UnmergedWork as work:
            folder = worktrees_dir(self._repository.root) / name
            where = "It is kept." if str(folder) in str(work) else f"It is kept in {folder}."
            self._events.emit(Notice(f"{work} {where} On the Board you can merge or delete it."))
