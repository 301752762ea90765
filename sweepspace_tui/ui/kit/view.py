"""The base of the views that the top bar switches between."""

from collections.abc import Sequence

from textual.containers import Container
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from sweepspace_tui.ui.kit.commands import HasCommands, key_of
from sweepspace_tui.ui.kit.text import MUTED


class View(HasCommands, Container, can_focus=True):
    """Mounted when first shown, and hidden while another is.

    Call `refresh_bindings()` when the answer of `check_action` or `owns_keyboard` changes.
    """

    DEFAULT_CSS = """
    View { width: 1fr; height: 1fr; }
    """

    PROMPT_BELOW = False
    """The user types on its last rows, so notices appear at its top."""

    _last_focused: Widget | None = None

    @property
    def owns_keyboard(self) -> bool:
        """Whether keys go to a program, so that commands need the prefix first."""
        return False

    def entered(self) -> None:
        """Called each time that it is shown. It must leave focus inside the view."""
        inside = [widget for widget in self.screen.focus_chain if self in widget.ancestors]
        first = inside[0] if inside else self
        self.screen.set_focus(self._last_focused if self._last_focused in inside else first)

    async def reveal(self, kinds: tuple[type, ...]) -> None:
        """Bring forward a widget of one of these classes, if the view keeps one behind a tab."""

    def left(self) -> None:
        self._last_focused = self.screen.focused


class Empty(Static):
    """Fills a view that has nothing to show, and says what to press."""

    DEFAULT_CSS = """
    Empty {
        width: 1fr; height: 1fr; padding: 0 1; content-align: center middle; text-align: center;
        border: round $border-blurred;
    }
    """

    def __init__(self, title: str, text: str, keys: Sequence[tuple[str, str]] = ()) -> None:
        """`keys` pairs the name of an action, such as `board.new`, with what it does."""
        super().__init__()
        self._heading = [Content.styled(title, "bold"), Content(), Content.styled(text, MUTED)]
        self._keys = keys

    def on_mount(self) -> None:
        self.on_keys_changed()

    def on_keys_changed(self) -> None:
        keys = [(key_of(name), does) for name, does in self._keys]
        key_width = max((len(key) for key, _ in keys), default=0)
        text_width = max((len(does) for _, does in keys), default=0)
        # Lines of one length stay aligned when centred; a no-break space is never trimmed.
        rows = [
            Content.assemble(
                (f"\xa0{key}\xa0".rjust(key_width + 2, "\xa0"), "bold $primary on $panel"),
                " ",
                does.ljust(text_width, "\xa0"),
            )
            for key, does in keys
        ]
        self.update(Content("\n").join([*self._heading, Content(), *rows]))
