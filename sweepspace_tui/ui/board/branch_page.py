"""The review of an agent's own branch."""

import itertools

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from sweepspace_tui.core.text import visible
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.git.merging import can_rebase
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.ui.board.actions import remove_worktree
from sweepspace_tui.ui.board.change_view import ChangeView
from sweepspace_tui.ui.board.merge_dialog import MergeDialog, extent
from sweepspace_tui.ui.board.remarks import Remark
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.dialog import confirm, show
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.work.crew.agent_branches import AgentBranches

_LOOK_SECONDS = 3


class BranchChange(ChangeView):
    def __init__(self, branches: AgentBranches, name: str) -> None:
        super().__init__()
        self._branches, self._worktree_name = branches, name
        self._looks = itertools.count()
        self._sent: list[Remark] = []

    async def load(self) -> Diff:
        return await self._branches.diff(self._worktree_name)

    async def send(self, text: str) -> None:
        self._branches.tell(self._worktree_name, text)
        self._sent.append(Remark("You", text))
        self.look()
        self.notify("It is at the agent's prompt. Press Enter there to send it.")

    def look(self) -> None:
        self.update(next(self._looks), list(self._sent))


class BranchPage(HasCommands, Vertical):
    KEYS = [
        Command("escape", "Back to the Board", "close", "Back"),
        Command("m", "Merge the branch", "merge", "Merge"),
        Command("x delete", "Delete the branch and its worktree", "delete", "Delete"),
    ]
    DEFAULT_CSS = """
    BranchPage > Static { height: 1; padding: 0 1; text-style: bold; }
    """

    class Closed(Message):
        pass

    def __init__(self, branches: AgentBranches, worktree: Worktree) -> None:
        super().__init__()
        self.worktree = worktree
        self._branches = branches
        self._change = BranchChange(branches, worktree.name)
        self.front = self._change.front

    def compose(self) -> ComposeResult:
        yield Static(Content(visible(f"{self.worktree.branch} → {self._base}")))
        yield self._change

    def on_mount(self) -> None:
        self._change.look()
        self.set_interval(_LOOK_SECONDS, self._look)

    def action_close(self) -> None:
        self.post_message(self.Closed())

    @flow
    async def action_merge(self) -> None:
        if not (seen := self._change.diff):
            return
        text = (
            f"{extent(self.worktree.branch, seen)}\nWhat the agent has not committed is included."
        )
        linear = await can_rebase(self.worktree.repository, self._base, self.worktree.branch)
        if method := await show(self, MergeDialog(self._base, text, linear)):
            self.notify(await attempt(self._branches.merge(self.worktree.name, seen, method)))
            self.action_close()

    @flow
    async def action_delete(self) -> None:
        name, branch = self.worktree.name, self.worktree.branch
        if not await confirm(self, f"Delete {branch}?", "Its worktree goes with it.", "Delete"):
            return
        if await remove_worktree(self, lambda it: self._branches.delete(name, discard=it)):
            self.action_close()

    @property
    def _base(self) -> str:
        return self.worktree.base or "your current branch"

    def _look(self) -> None:
        if self.is_on_screen and self.screen.is_active:
            self._change.look()
