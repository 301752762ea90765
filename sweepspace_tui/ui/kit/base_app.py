"""What every window has: the user's theme and keys, kept in step with their files."""

import asyncio
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from textual import constants, events
from textual.app import App
from textual.dom import DOMNode
from textual.filter import LineFilter
from textual.message import Message
from textual.notifications import SeverityLevel

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.text import visible
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system.paths import keys_file, themes_dir
from sweepspace_tui.ui.console.private import rebind
from sweepspace_tui.ui.keys.user_keys import UserKeys
from sweepspace_tui.ui.kit.commands import editing_bindings, keymap, passed_on_as
from sweepspace_tui.ui.kit.stylesheet import SharedStylesheet
from sweepspace_tui.ui.themes.selector import ThemeSelector
from sweepspace_tui.ui.themes.variables import variables

T = TypeVar("T")

NOTICE_MARKS = {"information": "", "warning": "! ", "error": "✗ "}

_LOOK_AGAIN_SECONDS = 1.0


class ThemeChanged(Message, bubble=False):
    """Sent to every widget, for those that keep what they have drawn."""


class KeysChanged(Message, bubble=False):
    """Sent to every widget, for those whose text names a key."""


class BaseApp(App[T], inherit_bindings=False):
    CSS_PATH = Path(__file__).parents[1] / "app.tcss"
    # Textual's own keys, Ctrl+Q and Ctrl+P, belong to the programs in panes.
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, settings: SettingsFile, client: Mapping[str, str], **options: Any) -> None:
        """`client` holds the variables that describe the user's terminal."""
        constants.COLOR_SYSTEM = depth = _colour_system(client)  # type: ignore[misc]
        self.settings = settings
        self.theme_selector = ThemeSelector(themes_dir(), client, depth, self._apply_theme)
        self.paint = self.theme_selector.paint
        self.user_keys = UserKeys(keys_file(), settings, self._rekey)
        self._watching: asyncio.Task[None] | None = None
        self._told: set[str] = set()
        super().__init__(**options)
        self.stylesheet = SharedStylesheet(self.theme_variables)
        self.animation_level = "none"

    def get_css_variables(self) -> dict[str, str]:
        self.theme_variables = variables(self.paint)
        return self.theme_variables

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [self.paint]

    def notify(self, message: str, *, severity: SeverityLevel = "information", **more: Any) -> None:
        """Never markup. It gets a mark, as Textual shows its severity by colour alone."""
        more["markup"] = False
        super().notify(NOTICE_MARKS[severity] + visible(message), severity=severity, **more)

    async def on_load(self) -> None:
        await self.read_files()

    def on_ready(self) -> None:
        # Not on a timer, whose turn would keep keys waiting.
        self._watching = asyncio.create_task(self._watch_files())
        self._watching.add_done_callback(lambda end: end.cancelled() or self.call_later(end.result))

    def on_unmount(self) -> None:
        if self._watching:
            self._watching.cancel()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and self.screen_stack:
            from textual.widgets import Input, TextArea  # The first frame does not need them.

            if isinstance(field := self.focused, Input | TextArea):
                rebind(field, editing_bindings(isinstance(field, TextArea), keymap()))
            typed = (self.focused or self.screen).check_consume_key(event.key, event.character)
            if not typed and (stock := passed_on_as(event.key, self.screen)):
                event = events.Key(stock, None)
        await super().on_event(event)

    async def read_files(self) -> None:
        await self.theme_selector.read(lambda: self.settings.current.theme)
        await self.user_keys.read()

    async def _watch_files(self) -> None:
        while True:
            if self.user_keys.file.overrides:
                await self.user_keys.learn_all()
            self._tell([*self.theme_selector.problems(), *self.user_keys.problems()])
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            await self.read_files()

    def _rekey(self) -> None:
        for screen in self.screen_stack:
            screen.call_later(screen.bindings_updated_signal.publish, screen)
        self.call_later(self._tell_widgets, KeysChanged)

    def _apply_theme(self) -> None:
        if self.paint is not self.theme_selector.paint:
            self.paint = self.theme_selector.paint
            if not self.screen_stack:
                self.stylesheet.set_variables(self.get_css_variables())
                return
            self.mutate_reactive(App.theme)
        self.call_later(self._tell_widgets, ThemeChanged)

    def _tell_widgets(self, kind: type[Message]) -> None:
        for screen in self.screen_stack:
            for node in screen.walk_children(with_self=True):
                node.post_message(kind())

    def _tell(self, problems: Iterable[FileProblem | str]) -> None:
        """Notifies the user of each problem once, until it is mended."""
        told, now = self._told, [in_brief(problem) for problem in problems]
        self._told = set(now)
        if new := [text for text in now if text not in told]:
            more = f" Settings lists {len(new) - 1} more." if new[1:] else ""
            self.notify(new[0] + more, severity="error", timeout=20)


def window_of(node: DOMNode) -> BaseApp[Any]:
    assert isinstance(node.app, BaseApp)
    return node.app


def in_brief(problem: FileProblem | str) -> str:
    if isinstance(problem, FileProblem):
        problem = str(FileProblem(Path(problem.path).name, problem.line, problem.cause))
    return visible(problem[:500])


def _colour_system(client: Mapping[str, str]) -> str:
    # Windows consoles have true colour and do not say so.
    on_windows = "WT_SESSION" in client or (sys.platform == "win32" and "TERM" not in client)
    if on_windows or client.get("COLORTERM", "").lower() in ("truecolor", "24bit"):
        return "truecolor"
    return "standard" if client.get("TERM", "").startswith(("linux", "vt")) else "256"
