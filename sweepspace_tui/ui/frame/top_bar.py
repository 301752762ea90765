"""The views with their keys, the project's name, and how much waits in the inbox."""

from collections.abc import Mapping, Sequence

from textual import events
from textual.content import Content
from textual.reactive import reactive

from sweepspace_tui.core.text import one_line
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.tabs import TabStrip


class TopBar(TabStrip):
    DEFAULT_CSS = "TopBar { background: $panel; }"

    waiting = reactive(0)

    class Chosen(TabStrip.Chosen):
        pass

    def __init__(self, titles: Sequence[str], project: str) -> None:
        super().__init__(titles)
        self._project = one_line(project)
        self._keys: Mapping[str, str] = {}

    def show_keys(self, keys: Mapping[str, str]) -> None:
        if keys != self._keys:
            self._keys = keys
            self.refresh()

    def label(self, title: str) -> Content:
        key = self._keys.get(title) or "·"
        label = Content(f" {key} {title} ")
        if title == self.current:
            return label.stylize("bold reverse $primary")
        return label.stylize("bold $primary", 1, 1 + len(key))

    def render(self) -> Content:
        tabs, count = super().render(), self._count()
        room = max(self.size.width - tabs.cell_length - count.cell_length - 2, 0)
        name = Content.styled(self._project, "bold $foreground").truncate(room, ellipsis=True)
        if name.cell_length + len("Sweepspace · ") <= room:
            name = Content("Sweepspace · ") + name
        return tabs + " " * (room - name.cell_length + 1) + name + " " + count

    async def on_click(self, event: events.Click) -> None:  # type: ignore[override]
        if event.x >= self.size.width - self._count().cell_length:
            await self.screen.run_action("inbox")
        elif event.x >= super().render().cell_length:
            await self.screen.run_action("projects")

    def _count(self) -> Content:
        if not self.waiting:
            return Content()
        mark = Mark.NEEDS_YOU
        return Content.styled(f" {mark.symbol} {self.waiting} ", f"bold reverse {mark.style}")
