"""Background work on the left; what runs and what waits on the right."""

from textual.content import Content
from textual.widget import Widget
from textual.worker import Worker

from sweepspace_tui.core.events import Event, Progress
from sweepspace_tui.core.text import count, one_line
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.work import FLOWS
from sweepspace_tui.workspace import Workspace

_BAR_CELLS = 12
_REDRAW_SECONDS = 0.1
_SLOW_SECONDS = 0.3


class StatusLine(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    StatusLine {
        height: 1; padding: 0 1; color: $text-muted; text-wrap: nowrap;
    }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._place = one_line(short_path(workspace.root))
        self._due = False
        self._drawn = Content()
        self._flows: set[Worker[object]] = set()
        self._slow: set[Worker[object]] = set()

    def follow_flows(self) -> None:
        self._flow_timer.resume()

    def on_mount(self) -> None:
        self._flow_timer = self.set_interval(_SLOW_SECONDS, self._look_at_flows, pause=True)
        self._unsubscribe = self._workspace.events.subscribe(Event, self._changed)

    def on_unmount(self) -> None:
        self._unsubscribe()

    def render(self) -> Content:
        self._drawn = self._line()
        return self._drawn

    def _changed(self, _: Event) -> None:
        if not self._due:
            self._due = True
            self.call_later(self.set_timer, _REDRAW_SECONDS, self._redraw)

    def _look_at_flows(self) -> None:
        """Finds slow flows: those running at two checks in a row, with no dialog or card open."""
        running = {worker for worker in self.workers if worker.group == FLOWS}
        if not running:
            self._flow_timer.pause()
        if not self.screen.is_active or self._workspace.asks.open:
            running = set()
        self._flows, self._slow = running, running & self._flows
        self._redraw()

    def _redraw(self) -> None:
        self._due = False
        if self._line().plain != self._drawn.plain:
            self.refresh()

    def _line(self) -> Content:
        parts = list(map(Content, self._workspace.running))
        if cards := self._workspace.asks.open:
            parts.append(Mark.NEEDS_YOU.label(f"{count(len(cards), 'card')} waiting"))
        right = Content(" · ").join(parts)
        room = max(self.size.width - right.cell_length - 2, 0)
        progress = Content("   ").join(map(_progress, self._workspace.notice_log.progress.values()))
        slow = sorted({f"{worker.description}…" for worker in self._slow})
        progress = progress or Content.styled("   ".join(slow), "$foreground")
        place = self._place if len(self._place) <= room else f"…{self._place[-room:][1:]}"
        left = (progress or Content(place)).truncate(room, ellipsis=True)
        return left + " " * (room - left.cell_length + 2) + right


def _progress(progress: Progress) -> Content:
    label = Content.styled(one_line(progress.label), "$foreground")
    if not progress.total:
        return label + "…"
    filled = min(_BAR_CELLS * progress.done // progress.total, _BAR_CELLS)
    return Content.assemble(
        label,
        " ",
        ("━" * filled, Mark.WORKING.style),
        ("─" * (_BAR_CELLS - filled), "$text-disabled"),
        f" {min(100 * progress.done // progress.total, 100)}%",
    )
