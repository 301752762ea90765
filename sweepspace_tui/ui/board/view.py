"""The Board view: its columns, or the page of one task."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.widget import Widget

from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.ui.board import words
from sweepspace_tui.ui.board.branch_page import BranchPage
from sweepspace_tui.ui.board.columns import Columns
from sweepspace_tui.ui.board.digest_page import DigestPage
from sweepspace_tui.ui.board.many_tasks import ManyTaskActions
from sweepspace_tui.ui.board.page import TaskPage
from sweepspace_tui.ui.board.task_form import TaskForm
from sweepspace_tui.ui.kit.commands import Command, with_keys
from sweepspace_tui.ui.kit.dialog import ask_text, show
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.view import Empty
from sweepspace_tui.ui.kit.work import attempt, flow, listen
from sweepspace_tui.work.crew import batches, comparing, states
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.digest import Step
from sweepspace_tui.work.crew.nights import NightChanged
from sweepspace_tui.work.crew.order import predecessors_first
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.tasks import Hold, Task, TaskChanged

_OFFERED: dict[str, Callable[[Task], object]] = {
    "hand_over": lambda task: states.allows(task.state, Move.HAND_OVER),
    "hand_over_with_options": lambda task: states.allows(task.state, Move.HAND_OVER),
    "approve": lambda task: task.hold is Hold.PLAN,
    "edit_plan": lambda task: states.allows(task.state, Move.CONTINUE),
    "resume": lambda task: states.allows(task.state, Move.CONTINUE) and task.hold is not Hold.PLAN,
    "resolve": lambda task: task.live.conflicts and task.built and not task.at_work,
    "take_over": lambda task: task.branch.name and task.state is not State.MERGED,
    "pull_request": lambda task: task.built and states.allows(task.state, Move.OVERRULE),
    "actions": lambda task: task.branch.pushed and task.state is not State.MERGED,
    "archive": lambda task: not task.at_work and not task.archived,
    "bring_back": lambda task: task.archived,
    "stop": lambda task: task.at_work,
    "whisper": lambda task: task.state not in (State.TODO, State.MERGED),
    "merge": lambda task: task.built and states.allows(task.state, Move.OVERRULE),
    "finish": lambda task: task.agent and states.allows(task.state, Move.FINISH_BY_HAND),
    "review": lambda task: task.agent and states.allows(task.state, Move.ASK_FOR_REVIEW),
    "diff": lambda task: task.branch.name,
    "edit": lambda task: not task.at_work and task.state is not State.MERGED,
    "delete": lambda task: not task.at_work,
}
_ON_THE_BOARD = ("new", "filter", "turn_to_archive", "branches", "import_tasks")
_CLASH_SECONDS = 5


class BoardView(ManyTaskActions):
    KEYS = [
        Command("n", "New task", "new", "New"),
        Command("a", "Bring the task back from the archive", "bring_back", "Bring back"),
        Command("r", "Hand the task to the crew", "hand_over", "Run"),
        Command("R", "Hand it over: approve the plan, or skip Scout", "hand_over_with_options"),
        Command("U", "Hand over all of To do, unattended", "start_night", "Unattended"),
        Command("H", "Hand over all of To do", "hand_over_all"),
        Command(">", "Next ready diff", "step_ready(1)", "Next ready"),
        Command("<", "Previous ready diff", "step_ready(-1)"),
        Command("c", "Approve the plan", "approve", "Approve"),
        Command("F", "Send the conflict to Forge", "resolve", "Resolve"),
        Command("v", "Read the diff", "diff", "Diff"),
        Command("T", "Test and commit the agent's work", "finish", "Finish"),
        Command("W", "Have Warden review the agent's work", "review", "Review"),
        Command("C", "Compare the tasks that have this prompt", "compare", "Compare"),
        Command("m", "Merge the task", "merge", "Merge"),
        Command("M", "Merge all that is ready", "merge_all", "Merge all"),
        Command("c", "Continue the task", "resume", "Continue"),
        Command("w", "Whisper to the crew", "whisper", "Whisper"),
        Command("s", "Stop the task", "stop", "Stop"),
        Command("t", "Take the branch over in a pane", "take_over", "Take over"),
        Command("P", "Open or update a pull request", "pull_request", "Pull request"),
        Command("G", "Look at GitHub Actions, and send a failure to Forge", "actions"),
        Command("E", "Edit the plan", "edit_plan"),
        Command("e", "Edit the task", "edit", "Edit"),
        Command("x delete", "Delete the task", "delete", "Delete"),
        Command("a", "Archive the task", "archive", "Archive"),
        Command("d", "Show or leave the digest", "digest", "Digest"),
        Command("i", "Add tasks from a list or GitHub issues", "import_tasks", "Import"),
        Command("/", "Filter the tasks", "filter", "Filter"),
        Command("A", "Show or leave the archive", "turn_to_archive", "Show archive"),
        Command("escape", "Show the whole Board", "whole_board"),
        Command("b", "Review an agent's own branch", "branches", "Agents' branches"),
    ]

    def __init__(self, crew: Crew, log: ActionLog) -> None:
        super().__init__(crew)
        self._actions = log
        self._columns = Columns(crew)
        self._empty = Empty(
            "No tasks yet",
            "Scout plans a task, Forge builds it on a branch of its own,\n"
            "Warden reviews it, and you merge.",
            [
                ("board.new", "Write a task"),
                ("board.import_tasks", "Add a list, or GitHub issues"),
                ("board.branches", "Review an agent's own branch"),
            ],
        )
        self._digest = DigestPage(crew)
        self._digest.display = False
        self._page: TaskPage | None = None
        self._branch_page: BranchPage | None = None
        self._offered: object = None
        self._stale = False

    def compose(self) -> ComposeResult:
        yield from (self._empty, self._columns, self._digest)

    async def on_mount(self) -> None:
        listen(self, self._crew.events, TaskChanged, lambda _: self._task_changed())
        listen(self, self._crew.events, NightChanged, lambda _: self._task_changed())
        self.set_interval(_CLASH_SECONDS, self._look_for_clashes)
        await self._show()

    async def on_keys_changed(self) -> None:
        await self._show()

    def entered(self) -> None:
        self.screen.set_focus(self._front)
        if self._stale:
            self.call_next(self._show)

    def on_focus(self) -> None:
        # A click on a heading lands here, where the page's keys do not reach.
        self.entered()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        task = self._selected
        if self._view_state.branch:
            return False
        if action in _ON_THE_BOARD:
            return self._view_state.page is None
        if action in ("start_night", "hand_over_all"):
            return self._view_state.page is None and bool(batches.to_hand_over(self._crew))
        if action == "digest":
            return bool(self._crew.board.all())
        if action in ("step_ready", "merge_all"):
            return bool(self._crew.merge_queue.ready())
        if action == "compare":
            return bool(task and comparing.alike(self._crew, task)[1:])
        if action == "whole_board":
            return bool(self._view_state.filter or self._view_state.archive)
        if action == "diff" and self._view_state.page == "Diff":
            return False
        return action not in _OFFERED or bool(task and _OFFERED[action](task))

    async def on_columns_chosen(self, event: Columns.Chosen) -> None:
        task = self._selected
        first = "Plan" if task and task.hold is Hold.PLAN else "Steps"
        await self._open(first if event.opened else None)

    async def on_task_page_closed(self) -> None:
        await self._open(None)

    async def on_branch_page_closed(self) -> None:
        self._view_state.branch = None
        await self._show()

    async def on_digest_page_moved(self) -> None:
        await self._show()

    async def on_digest_page_closed(self) -> None:
        self._view_state.digest = False
        await self._show()

    async def on_digest_page_chosen(self, event: DigestPage.Chosen) -> None:
        self._view_state.selected = event.task_id
        match event.step:
            case Step.DIFF:
                await self._open("Diff")
            case Step.SHOW:
                await self.on_columns_chosen(Columns.Chosen(opened=True))
            case Step.CONTINUE:
                self.action_resume()
            case Step.RESOLVE:
                self.action_resolve()
            case Step.TAKE_OVER:
                self.action_take_over()
            case Step.ANSWER:
                await self.screen.run_action("cards")

    async def action_digest(self) -> None:
        self._view_state.digest, self._view_state.page = not self._digest.display, None
        await self.action_whole_board()

    async def action_step_ready(self, by: int) -> None:
        """From a diff it goes to the next in the order of merging. From elsewhere, to the first."""
        tasks, place = predecessors_first(self._crew.board.all())[::by], self._view_state
        ids = [task.id for task in tasks]
        at = ids.index(place.selected) + 1 if place.page and place.selected in ids else 0
        ready = [task.id for task in self._crew.merge_queue.ready()]
        if chosen := next((each for each in ids[at:] if each in ready), None):
            place.selected = chosen
            await self._open("Diff")
        else:
            self.notify(f"No ready task comes {'after' if by > 0 else 'before'} this one.")

    async def action_turn_to_archive(self) -> None:
        self._view_state.digest = False
        self._view_state.archive = not self._view_state.archive
        await self._show()

    async def action_whole_board(self) -> None:
        self._view_state.filter, self._view_state.archive = "", False
        await self._show()

    @flow
    async def action_filter(self) -> None:
        hint = "Words of the title, details, state or branch"
        if (typed := await ask_text(self, "Filter", self._view_state.filter, hint)) is not None:
            self._view_state.filter, self._view_state.digest = typed, False
            self.call_later(self._show)

    @flow
    async def action_branches(self) -> None:
        worktrees = {it.name: it for it in await self._crew.agent_branches.all()}
        choices = [PickerItem(name, it.branch, name) for name, it in worktrees.items()]
        if not choices:
            self.notify(
                with_keys(
                    "Every agent's own branch is a task on the Board. "
                    "In Start an agent, {start.own_branch} gives it one."
                ),
            )
        elif name := await choose(self, "Agents' branches", choices):
            self._view_state.branch = worktrees[name]
            self.call_later(self._show)

    @flow
    async def action_compare(self) -> None:
        outcomes = await attempt(comparing.compare(self._crew, [self._current.id]))
        choices = [PickerItem(it.task.id, *words.compared(it)) for it in outcomes]
        # The tests may have taken minutes, and the user may be typing elsewhere by now.
        if not self.display:
            self.notify(
                with_keys("The results are tested. {board.compare} on the Board shows them.")
            )
        elif chosen := await choose(self, "Compare: choose one to read its diff", choices):
            self._view_state.selected = chosen
            self.call_later(self._open, "Diff")

    async def action_diff(self) -> None:
        await self._open("Diff")

    @flow
    async def action_new(self) -> None:
        if written := await show(self, TaskForm(self._crew)):
            task = await attempt(self._crew.add(written.title, written.body, written.after))
            self._view_state.draft, self._view_state.selected = ("", "", ""), task.id
            self._view_state.digest = False
            self._view_state.filter, self._view_state.archive = "", False
            self.call_later(self._show)
            if written.hand_over:
                await self._hand_over(task)
                self.call_later(self._open, "Steps")

    @property
    def _selected(self) -> Task | None:
        return self._crew.board.find(self._view_state.selected or 0)

    @property
    def _front(self) -> Widget:
        page = self._branch_page or self._page or (self._digest if self._digest.display else None)
        return page.front if page else self._columns if self._selected else self

    async def _task_changed(self) -> None:
        self._stale = True
        if self.display:
            await self._show()

    def _look_for_clashes(self) -> None:
        if self.display and not any(worker.group == "clashes" for worker in self.workers):
            self.run_worker(attempt(self._crew.merger.find_conflicts()), group="clashes")

    async def _show_branch(self) -> None:
        wanted = self._view_state.branch
        if self._branch_page and not wanted:
            page, self._branch_page = self._branch_page, None
            page.display = False
            page.remove()
        elif wanted and not self._branch_page:
            page = BranchPage(self._crew.agent_branches, wanted)
            await self.mount(page)
            self._branch_page = page

    async def _open(self, tab: str | None) -> None:
        self._view_state.page = tab
        await self._show()

    async def _show(self) -> None:
        place, tasks = self._view_state, self._crew.board.all()
        self._stale, task = False, self._selected
        # An open page stays, even once its task no longer fits the filter.
        if not (task and (place.page or place.digest or place.shown([task]))):
            place.selected = self._columns.neighbour()
            place.page = None
        if self._page and (not place.page or self._page.task_id != place.selected):
            page, self._page = self._page, None
            page.display = False
            page.remove()
        await self._show_branch()
        self._empty.display = not tasks and not place.branch
        overview = bool(tasks) and not place.page and not place.branch
        self._columns.display = overview and not place.digest
        self._digest.display = overview and place.digest
        if place.page and place.selected and not self._page:
            page = TaskPage(self._crew, self._actions, place.selected)
            await self.mount(page)
            self._page = page
        if self._page:
            self._page.show()
        elif self._digest.display:
            self._digest.show()
        else:
            self._columns.show()
        if self.display and self.screen.focused is not self._front:
            self.entered()
        task = self._selected
        allowed = [bool(task and offer(task)) for offer in _OFFERED.values()]
        allowed += (
            self.check_action(it, ()) for it in ("merge_all", "start_night", "digest", "compare")
        )
        offered = (place.page, place.branch, place.filter, place.archive, allowed)
        if offered != self._offered:
            self._offered = offered
            self.refresh_bindings()
