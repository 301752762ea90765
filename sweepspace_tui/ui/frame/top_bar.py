"""The views with their keys, and the project's name."""

from collections.abc import Mapping, Sequence

from textual.content import Content

from sweepspace_tui.core.text import one_line
from sweepspace_tui.ui.kit.tabs import TabStrip


class TopBar(TabStrip):
    DEFAULT_CSS = "TopBar { background: $panel; }"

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
        tabs = super().render()
        room = max(self.size.width - tabs.cell_length - 2, 0)
        name = Content.styled(self._project, "bold $foreground").truncate(room, ellipsis=True)
        if name.cell_length + len("Sweepspace · ") <= room:
            name = Content("Sweepspace · ") + name
        return tabs + " " * (room - name.cell_length + 1) + name
