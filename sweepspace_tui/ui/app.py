"""The window on a workspace. It holds no state, and is made anew at each attach."""

import asyncio
from typing import Any

from rich.console import Console
from textual.css.query import NoMatches
from textual.notifications import Notify
from textual.screen import Screen
from textual.widget import MountError
from textual.worker import WorkerFailed

from sweepspace_tui.api.monitor import Monitor
from sweepspace_tui.api.overview import AllProjects
from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.link import ClientTerminal
from sweepspace_tui.ui.console.driver import driver_for, link_driver
from sweepspace_tui.ui.console.private import failure_of, forget_widgets, leave_streams
from sweepspace_tui.ui.frame.dialogs import ExitRequest
from sweepspace_tui.ui.frame.screen import MainScreen
from sweepspace_tui.ui.kit.base_app import NOTICE_MARKS, BaseApp
from sweepspace_tui.ui.kit.work import listen, workspace_background
from sweepspace_tui.workspace import Workspace

_NOTICE_SECONDS = {"information": 6, "warning": 12, "error": 20}


class WorkspaceApp(BaseApp[ExitRequest]):
    def __init__(
        self, workspace: Workspace, link: ClientTerminal, overview: AllProjects | None = None
    ) -> None:
        """Without an `overview`, it shows this project alone."""
        self._own_monitor: Monitor | None = None
        self._began_to_close_well = False
        if overview is None:
            self._own_monitor = Monitor(workspace)
            overview = AllProjects(self._own_monitor)
        super().__init__(workspace.settings, link.environment, driver_class=driver_for(link))
        self.workspace = workspace
        workspace_background.set(workspace.background)
        self.main = MainScreen(workspace, overview)
        # Textual's report of a failure lists local variables, which may hold a secret.
        self.error_console = Console(quiet=True)
        leave_streams(self)

    @property
    def failure(self) -> Exception | None:
        """A closing window mounts nothing, so a view that was still opening may lack widgets."""
        failure = failure_of(self)
        cause = failure.error if isinstance(failure, WorkerFailed) else failure
        was_cut_off = self._began_to_close_well and isinstance(cause, MountError | NoMatches)
        return None if was_cut_off else failure

    def exit(self, *arguments: Any, **options: Any) -> None:
        self._began_to_close_well |= failure_of(self) is None
        super().exit(*arguments, **options)

    def get_default_screen(self) -> Screen[Any]:
        return self.main

    def on_load(self) -> None:  # type: ignore[override]
        # From Python 3.12 Textual makes every task on the loop eager, the workspace's too.
        asyncio.get_running_loop().set_task_factory(None)

    def on_ready(self) -> None:
        listen(self, self.workspace.events, Notice, lambda _: self._show_notices())
        self._show_notices()
        driver, settings = link_driver(self), self.workspace.settings
        driver.router.open(lambda: settings.current.keys.prefix, self.main.show_prefix)
        self.workspace.window_opened()

    async def on_unmount(self) -> None:  # type: ignore[override]
        forget_widgets()
        if self._own_monitor:
            self._own_monitor.close()
        if self.return_value:
            await link_driver(self).outer.catch_up()

    def on_notify(self, event: Notify) -> None:
        toast = event.notification
        notice = Notice(toast.message.removeprefix(NOTICE_MARKS[toast.severity]), toast.severity)
        self.workspace.notice_log.shown.append((toast.raised_at, notice))
        self.main.refresh_bindings()

    def _show_notices(self) -> None:
        for notice in self.workspace.notice_log.take_notices():
            seconds = _NOTICE_SECONDS[notice.severity]
            self.notify(notice.text, severity=notice.severity, timeout=seconds)
