"""Edits one of the user's small files, for those who have no editor at hand."""

import asyncio
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content
from textual.dom import DOMNode
from textual.widgets import Static, TextArea

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.small_files import read_small
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.store.user_files import MAX_BYTES, write_atomically
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.commands import Command, key_of
from sweepspace_tui.ui.kit.dialog import Dialog, confirm_discard, show
from sweepspace_tui.ui.kit.work import attempt, flow


async def edit_file(node: DOMNode, path: Path, example: str) -> None:
    """Call it inside a `@flow`. A missing or empty file starts as `example`."""
    on_disk = await asyncio.to_thread(_read, path)
    await show(node, _FileEditor(path, on_disk, example))


def _read(path: Path) -> str:
    try:
        text = read_small(path, MAX_BYTES).decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise FileProblem(path, None, f"it cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise FileProblem(path, None, "it is not UTF-8. Open it in your own editor.") from None
    plain = text.replace("\r\n", "\n")
    if visible(plain) != plain:
        raise FileProblem(path, None, "it has control characters. Open it in your own editor.")
    return text


class _FileEditor(Dialog[None]):
    KEYS = [Command("ctrl+s", "Save", "save", "Save", priority=True)]
    DEFAULT_CSS = """
    _FileEditor > #box { width: 100; }
    _FileEditor TextArea { height: 60vh; }
    _FileEditor #problem { color: $error; display: none; }
    """

    def __init__(self, path: Path, on_disk: str, example: str) -> None:
        super().__init__(short_path(path))
        self._path, self._on_disk = path, on_disk
        self._area = TextArea(on_disk or example, compact=True, show_line_numbers=True)
        self._first = self._area.text
        self._problem = Static(id="problem")

    def body(self) -> ComposeResult:
        yield from (self._area, self._problem)

    @flow
    async def action_save(self) -> None:
        try:
            if (now := await asyncio.to_thread(_read, self._path)) != self._on_disk:
                self._on_disk = now
                raise UserError(
                    f"The file has changed meanwhile. {key_of('form.save')} again overwrites it."
                )
            content = self._area.text.encode()
            await attempt(asyncio.to_thread(write_atomically, self._path, content))
        except (UserError, OSError) as error:
            self._problem.update(Content(one_line(f"Not saved. {error}")))
            self._problem.display = True
        else:
            self.answer(None)

    @flow
    async def action_cancel(self) -> None:
        unchanged = self._area.text == self._first
        if unchanged or await confirm_discard(self):
            self.answer(None)
