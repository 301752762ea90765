"""Takes the user to any pane, task, bot or card in any project, and shows the inbox's count."""

import time
from collections.abc import Awaitable, Callable

from textual.widget import Widget

from sweepspace_tui.api import places
from sweepspace_tui.api.monitor import Arrived, SummaryChanged
from sweepspace_tui.api.overview import AllProjects, ArrivedElsewhere, OthersChanged
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.summary import Summary, Waiting
from sweepspace_tui.system.desktop import shows_notifications
from sweepspace_tui.ui.console.driver import link_driver
from sweepspace_tui.ui.frame.dialogs import ExitRequest
from sweepspace_tui.ui.frame.top_bar import TopBar
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.work import flow, listen
from sweepspace_tui.ui.sidebar.entries import Entry
from sweepspace_tui.ui.sidebar.sidebar import ProjectsOverlay, Sidebar


class Navigator(Widget):
    """Draws nothing itself. Mount it once, in the main screen."""

    DEFAULT_CSS = "Navigator { display: none; }"

    def __init__(self, overview: AllProjects, show_view: Callable[[str], Awaitable[None]]) -> None:
        super().__init__()
        self._overview, self._show_view = overview, show_view
        self._workspace = overview.monitor.workspace
        self._count: int | None = None
        self._visited = (overview.own.place, overview.target.key if overview.target else "")

    def on_mount(self) -> None:
        monitor, events = self._overview.monitor, self._workspace.events
        driver = link_driver(self.app)
        monitor.window_has_focus = lambda: driver.outer.focused
        opened = time.monotonic()
        monitor.last_input = lambda: max(opened, driver.router.last_input)
        for kind in (SummaryChanged, OthersChanged):
            listen(self, events, kind, lambda _: self._show_count())
        listen(self, events, Arrived, self._arrived)
        listen(self, events, ArrivedElsewhere, lambda it: self._ring(it.summary, it.item))
        # What is in front has changed, and news there has been seen.
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._looked())
        self.call_later(self._show_count)

    def on_unmount(self) -> None:
        monitor = self._overview.monitor
        last_input = monitor.last_input()
        monitor.window_has_focus, monitor.last_input = bool, lambda: last_input

    def next_waiting(self) -> tuple[Summary, Waiting] | None:
        """The item after the one last gone to, and round again."""
        items = self._overview.inbox
        keys = [(summary.place, item.key) for summary, item in items]
        after = keys.index(self._visited) + 1 if self._visited in keys else 0
        return min(items[after:] + items[:after], key=self._is_at_hand, default=None)

    @flow
    async def go_to_next(self) -> None:
        if not (found := self.next_waiting()):
            return
        summary, item = found
        self._visited = summary.place, item.key
        if item.about == "card" and self._overview.can_call(summary):
            from sweepspace_tui.ui.inbox.cards import answer_card

            await answer_card(self, self._overview, summary, item)
        else:
            await self._go(summary, item)

    @flow
    async def show_inbox(self) -> None:
        from sweepspace_tui.ui.inbox.dialog import Inbox

        if chosen := await show(self, Inbox(self._overview)):
            await self._go(*chosen)

    @flow
    async def show_projects(self) -> None:
        chosen = await show(self, ProjectsOverlay(self._overview))
        if chosen == "fold":
            await self.screen.query_one(Sidebar).fold_or_unfold()
        elif chosen == "folder":
            await self.screen.run_action("open_folder")
        elif isinstance(chosen, Entry):
            await self._go(chosen.summary, chosen.target)

    @flow
    async def go_to(self, entry: Entry) -> None:
        await self._go(entry.summary, entry.target)

    async def _go(self, summary: Summary, target: Waiting | None) -> None:
        if summary.problem:
            raise UserError(summary.problem)
        if not self._overview.is_own(summary):
            self.app.exit(ExitRequest(False, summary.project, summary.machine, target))
        elif target and target.about == "card":
            await self.screen.run_action("cards")
        elif target:
            await self._show_view(await places.select(self._workspace, target))

    def _is_at_hand(self, found: tuple[Summary, Waiting]) -> bool:
        """Whether going there would change nothing: it is the pane in front, or out of reach."""
        summary, item = found
        is_pane_here = item.about == "pane" and self._overview.is_own(summary)
        return bool(summary.problem) or (is_pane_here and places.is_shown(self._workspace, item))

    def _looked(self) -> None:
        if any(item.news for item in self._overview.own.waiting):
            self._overview.monitor.refresh()

    def _show_count(self) -> None:
        if (count := len(self._overview.inbox)) != self._count:
            self._count = self.screen.query_one(TopBar).waiting = count
            lead = f"({count}) " if count else ""
            link_driver(self.app).outer.set_title(f"{lead}{self._overview.own.name} · Sweepspace")
            self.screen.refresh_bindings()

    def _arrived(self, event: Arrived) -> None:
        if not event.in_view:
            self._ring(self._overview.own, event.item)

    def _ring(self, summary: Summary, item: Waiting) -> None:
        """Notifies through the terminal, unless the item's own host does so on this desktop."""
        driver, chosen = link_driver(self.app), self._workspace.settings.current.notify
        if not summary.machine and chosen.desktop and shows_notifications(driver.link.environment):
            driver.outer.write("\a")
        else:
            where = "" if self._overview.is_own(summary) else f"{summary.name}: "
            driver.outer.notify(where + (item.text if chosen.details else item.title))
