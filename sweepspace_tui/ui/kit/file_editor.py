"""Edits one of the user's small files, for those who have no editor at hand."""

import asyncio
from pathlib import Path

from textual.dom import DOMNode

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.small_files import read_small
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.store.user_files import MAX_BYTES, write_atomically
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.commands import key_of
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.form import TextForm
from sweepspace_tui.ui.kit.work import attempt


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


class _FileEditor(TextForm):
    DEFAULT_CSS = "_FileEditor > #box { width: 100; }"

    def __init__(self, path: Path, on_disk: str, example: str) -> None:
        super().__init__(short_path(path), on_disk or example)
        self._path, self._on_disk = path, on_disk

    async def store(self) -> str:
        try:
            if (now := await asyncio.to_thread(_read, self._path)) != self._on_disk:
                self._on_disk = now
                raise UserError(
                    f"The file has changed meanwhile. {key_of('form.save')} again overwrites it."
                )
            await attempt(asyncio.to_thread(write_atomically, self._path, self.typed.encode()))
        except (UserError, OSError) as error:
            raise UserError(one_line(f"Not saved. {error}")) from None
        return self._path.name
