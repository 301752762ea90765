"""What the Map opens on: the overview that agents get, set out for reading."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.kit.commands import with_keys
from sweepspace_tui.ui.kit.text import MUTED

OVERVIEW_TOKENS = 1500

_ABOUT = (
    "The map lets agents find code without reading whole files. "
    "Choose a file, or press {map.search} to search."
)
_NO_FILES = "No source files yet. They appear here as they are written."


class Overview(VerticalScroll):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._text = Static()
        self._shown = Content("Building the map…")

    def compose(self) -> ComposeResult:
        yield self._text

    def on_mount(self) -> None:
        self.on_keys_changed()

    def on_keys_changed(self) -> None:
        self._text.update(Content.assemble((with_keys(_ABOUT), MUTED), "\n\n", self._shown))

    def show(self, overview: str) -> None:
        first, *rest = visible(overview or _NO_FILES).split("\n")
        # The last line may tell an agent how to ask for more.
        lines = [_styled(line) for line in rest if " not shown. " not in line]
        self._shown = Content("\n").join([Content.styled(first, "bold"), *lines])
        self.on_keys_changed()


def _styled(line: str) -> Content:
    if line.endswith(":"):
        return Content.styled(f"\n{line}", "bold")
    name, colon, detail = line.partition(": ")
    return Content.assemble((name, "$secondary"), (colon + detail, MUTED))
