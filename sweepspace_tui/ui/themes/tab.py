"""The Appearance tab. While it is shown, the window previews the highlighted theme."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path

from textual.content import Content

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.base_app import window_of
from sweepspace_tui.ui.kit.commands import Command, with_keys
from sweepspace_tui.ui.kit.dialog import ask_until_taken
from sweepspace_tui.ui.kit.file_editor import edit_file
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.settings.list_tab import ListTab, column, problem_text
from sweepspace_tui.ui.themes.catalog import shipped
from sweepspace_tui.ui.themes.selector import DEFAULT, ThemeSelector
from sweepspace_tui.ui.themes.theme import SIXTEEN, as_yaml

_NAME_WIDTH = 24
# Windows keeps some names for devices.
_FILE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[\w-]{1,40}")
_SAMPLE = Content.from_markup(
    " ".join(
        f"[{mark.style}]{mark.symbol} {mark.name.lower().replace('_', ' ')}[/]" for mark in Mark
    )
    + "\n\n"
    "[$text-disabled]1[/]   [$code-keyword]def[/] [b $code-definition]discount[/](coupon):  "
    "[i $code-comment]# in per cent[/]\n"
    "[on $diff-removed][$text-muted]2[/] [b $error]-[/]     [$code-keyword]return[/] "
    "[$code-number]5[/]                                 [/]\n"
    "[on $diff-added][$text-muted]2[/] [b $success]+[/]     [$code-keyword]return[/] "
    '[$code-builtin]int[/](coupon.get([$code-string]"off"[/], [$code-number]10[/]))        [/]'
)
_SWATCHES = Content.from_markup(
    "[$text-muted]In panes[/]  " + " ".join(f"[ansi_{name}]██[/]" for name in SIXTEEN)
)


class AppearanceTab(ListTab[str]):
    KEYS = [
        Command("enter space", "Use this theme", "use_theme", "Use"),
        Command("a", "Make a theme of your own, from this one", "new_theme", "New theme"),
        Command("e", "Edit this theme", "edit_theme", "Edit"),
    ]
    OPEN_ACTIONS = ("use_theme",)

    _in_sight = False

    @property
    def _selector(self) -> ThemeSelector:
        return window_of(self).theme_selector

    async def on_show(self) -> None:
        self.redraw(self._selector.chosen)
        self._in_sight = True

    def on_hide(self) -> None:
        self._in_sight = False
        self._selector.preview(None)

    def on_theme_changed(self) -> None:
        self.redraw()

    def on_option_list_option_highlighted(self) -> None:
        if self._in_sight:
            self._selector.preview(self.current)

    def heading(self) -> Content:
        selector = self._selector
        if selector.overruled:
            return Content.styled(f"! {selector.overruled}", "$warning")
        if selector.chosen not in selector.catalog.names:
            text = f"✗ There is no theme “{one_line(selector.chosen)}”, so {DEFAULT} is in use."
            return Content.styled(text, "$error")
        return Content(with_keys("Move to try a theme on. {appearance.use_theme} keeps it."))

    def rows(self) -> Sequence[tuple[Content, str | None]]:
        catalog, rows = self._selector.catalog, []
        width = min(max(map(len, catalog.names)), _NAME_WIDTH)
        for name in catalog.names:
            theme = catalog.get(name)
            about = Content.styled(one_line(theme.description[:200]) if theme else "", MUTED)
            if problem := catalog.problems.get(name):
                about = problem_text(problem)
            state = "● in use" if name == self._selector.chosen else ""
            lead = Content.assemble(" ", column(name, width), (f"  {state:10}", "$primary"))
            rows.append((lead + about, name))
        return rows

    def detail(self, item: str | None) -> Content:
        catalog = self._selector.catalog
        place = Content(f"Your own themes go in {one_line(short_path(catalog.folder))}")
        if problem := catalog.problems.get(item or ""):
            place = problem_text(problem)
        elif item and item in catalog.files:
            place = Content(one_line(short_path(catalog.files[item])))
        swatches = [] if self._selector.no_colour else [_SWATCHES]
        return Content("\n\n").join([_SAMPLE, *swatches, place.stylize_before(MUTED)])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "edit_theme" or self.current in self._selector.catalog.files

    @flow
    async def action_use_theme(self) -> None:
        name, catalog = self.current or DEFAULT, self._selector.catalog
        if catalog.get(name) is None:
            raise catalog.problems[name]
        await attempt(window_of(self).settings.change({("theme",): name}))
        await window_of(self).read_files()

    @flow
    async def action_new_theme(self) -> None:
        catalog = self._selector.catalog
        model = catalog.get(self.current or DEFAULT) or shipped(DEFAULT)

        def name_of(typed: str) -> str:
            return "-".join(typed.lower().split())

        async def take(typed: str) -> None:
            if not _FILE_NAME.fullmatch(name := name_of(typed)):
                raise UserError("Name it with up to 40 letters, digits and hyphens.")
            if name in catalog.names:
                raise UserError(f"There is a theme called {name} already.")

        if typed := await ask_until_taken(self, "New theme", "", "A name, such as dusk", take):
            await self._edit(catalog.folder / f"{name_of(typed)}.yaml", as_yaml(model))

    @flow
    async def action_edit_theme(self) -> None:
        if path := self._selector.catalog.files.get(self.current or ""):
            await self._edit(path, "")

    async def _edit(self, path: Path, example: str) -> None:
        await edit_file(self, path, example)
        await window_of(self).read_files()
        if await asyncio.to_thread(path.exists):
            self.redraw(path.stem.lower())
