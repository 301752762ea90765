"""Which theme a window uses: the chosen one, a preview, or none."""

import asyncio
import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.store.user_files import suggestion
from sweepspace_tui.ui.themes.catalog import ThemeCatalog, shipped
from sweepspace_tui.ui.themes.paint import Paint

DEFAULT = "dark"

# Caches of what was drawn hold on to a paint, so each window must not bring a new one.
_paint = functools.lru_cache(16)(Paint)


class ThemeSelector:
    def __init__(
        self, folder: Path, client: Mapping[str, str], depth: str, changed: Callable[[], None]
    ) -> None:
        self.catalog = ThemeCatalog(folder)
        self.chosen = DEFAULT
        self.no_colour = bool(client.get("NO_COLOR"))
        self.paint = _paint(None, depth)
        self._depth = depth
        self._previewed: str | None = None
        self._changed = changed

    @property
    def overruled(self) -> str:
        """Why this terminal shows no theme as it is written."""
        if self.no_colour:
            return "NO_COLOR is set, so this window shows no theme."
        if self._depth == "standard":
            return "This terminal has 16 colours, so this window shows its own."
        return ""

    async def read(self, wanted: Callable[[], str]) -> None:
        """Rereads the themes. `wanted` is called last, so that a choice made meanwhile holds."""

        def read() -> ThemeCatalog:
            self.catalog.get(wanted())
            return self.catalog.read_again()

        catalog, chosen = await asyncio.to_thread(read), wanted()
        changed = catalog is not self.catalog or chosen != self.chosen
        self.catalog, self.chosen = catalog, chosen
        if not self._apply_theme() and changed:
            self._changed()

    def preview(self, name: str | None) -> None:
        """Shows a theme without saving it. None goes back to the chosen one."""
        self._previewed = name
        self._apply_theme()

    def set_depth(self, depth: str) -> None:
        self._depth = depth
        self._apply_theme()

    def problems(self) -> Iterator[FileProblem | str]:
        yield from self.catalog.problems.values()
        if self.chosen not in self.catalog.names:
            hint = suggestion(self.chosen, self.catalog.names)
            yield f"settings.yaml: there is no theme `{self.chosen}`. {hint}"

    def _apply_theme(self) -> bool:
        theme = self.catalog.get(self._previewed or self.chosen) or shipped(DEFAULT)
        if self._depth == "standard":
            theme = shipped("terminal")
        wanted = (None if self.no_colour else theme, self._depth)
        if wanted == (self.paint.theme, self.paint.depth):
            return False
        self.paint = _paint(*wanted)
        self._changed()
        return True
