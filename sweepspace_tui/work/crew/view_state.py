"""Where the user is on the Board. The window holds no state, so the next one starts from this."""

from collections.abc import Iterable
from dataclasses import dataclass

from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.work.crew.tasks import Task


@dataclass
class BoardViewState:
    selected: int | None = None
    page: str | None = None
    """The open tab of the selected task's page. None on the Board itself."""
    draft: tuple[str, str, str] = ("", "", "")
    """The title, details and After field of a task that has not been saved."""
    digest: bool = False
    """The digest shows in place of the columns."""
    filter: str = ""
    archive: bool = False
    """The Board shows the archived tasks in place of the others."""
    branch: Worktree | None = None
    """An agent's, while its review is open."""

    def shown(self, tasks: Iterable[Task]) -> list[Task]:
        here = [task for task in tasks if task.archived == self.archive]
        return [task for task in here if task.matches(self.filter)] if self.filter else here
