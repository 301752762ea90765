"""Choosing a brain, and a file to name."""

import heapq
from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.installs.installs import OPENCODE_VERSION
from sweepspace_tui.services import Services
from sweepspace_tui.ui.bots import words
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from sweepspace_tui.ui.kit.work import attempt
from sweepspace_tui.work.bots.bot import BRAINS

Brain = tuple[str | None, str | None]

_SHOWN = 100


class BrainPicker(Picker[Brain]):
    """Each brain is asked for its models, which join the list as they come."""

    DEFAULT_CSS = "BrainPicker .news { color: $text-muted; }"

    def __init__(self, services: Services) -> None:
        self._runs, self._installs = services.runs, services.workspace.installs
        self._offered: dict[str, list[PickerItem[Brain]]] = {
            "": [PickerItem((None, None), "Default brain", "as in Settings")]
        }
        self._offered |= {
            name: [PickerItem((name, None), title, "its own default")]
            for name, title in BRAINS.items()
        }
        super().__init__("Its brain", self._all())

    async def on_mount(self) -> None:  # type: ignore[override]
        for name, title in BRAINS.items():
            news = Static(f"Asking {title} for its models…", classes="news")
            await self.query_one("#box").mount(news)
            self.run_worker(self._ask(name, news))

    def _all(self) -> list[PickerItem[Brain]]:
        return [choice for choices in self._offered.values() for choice in choices]

    async def _ask(self, name: str, news: Static) -> None:
        # Asking would install it, and looking at a list is no wish for that.
        if name == "opencode" and not await self._installs.find("opencode", OPENCODE_VERSION):
            news.update("OpenCode is installed when it is first used. Its models are listed then.")
            return
        try:
            models = await attempt(self._runs.brains.models(name))
        except UserError as error:
            news.update(Content(visible(str(error))))
            return
        news.display = False
        self._offered[name] += [
            PickerItem((name, model.id), words.brain(name, model.id), "free" if model.free else "")
            for model in sorted(models, key=lambda model: not model.free)
        ]
        await self.offer(self._all())


class FilePicker(Picker[str]):
    """Picks a project file. Text that matches none is returned as it was typed."""

    COMING = "Listing the files…"

    def __init__(self, code_map: CodeMap) -> None:
        super().__init__("Name a file", placeholder="Part of its path")
        self._code_map = code_map
        self._paths: list[str] = []

    async def on_mount(self) -> None:  # type: ignore[override]
        self.run_worker(self._list_files())

    async def matches(self, typed: str) -> Sequence[PickerItem[str]]:
        parts = typed.casefold().split()
        found = [path for path in self._paths if all(part in path.casefold() for part in parts)]

        def rank(path: str) -> tuple[bool, int]:
            name = path.rpartition("/")[2].casefold()
            return not (parts and name.startswith(parts[-1])), len(path)

        best = [PickerItem(path, path) for path in heapq.nsmallest(_SHOWN, found, key=rank)]
        return best or [PickerItem(typed, typed, "as typed")] * bool(typed)

    async def _list_files(self) -> None:
        try:
            self._paths = await attempt(self._code_map.files())
        except UserError as error:
            self.notify(str(error), severity="error")
        await self.offer(())
