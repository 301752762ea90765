"""A window in this process, and screens as text that can be compared and committed."""

import asyncio
import contextlib
import itertools
import string

import pytest

from sweepspace_tui.terminal.emulator import Emulator
from sweepspace_tui.ui.app import WorkspaceApp
from sweepspace_tui.ui.console.driver import typed_ahead
from sweepspace_tui.ui.console.private import is_idle

UPDATE = "uv run pytest tests/ui/test_snapshots.py tests/ui/keys --update-snapshots"
_LETTERS = [*string.ascii_letters, *(f"_{letter}" for letter in string.ascii_letters)]
TRUE_COLOUR = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="write, instead of compare")


@pytest.fixture
def updating(request):
    return request.config.getoption("--update-snapshots")


class Terminal:
    """A `Link` whose far end is an emulator. It answers no question, as a plain terminal."""

    backlog = 0

    def __init__(self, environment, size):
        self.environment, self.size = environment, size
        self.emulator = Emulator(size, lambda reply: None, lambda text: None)
        self.write = self.emulator.feed
        self.app = self._on_input = None

    def listen(self, on_input, on_resize):
        self._on_input = on_input

    def close(self):
        pass

    @property
    def text(self):
        return self.emulator.text().replace("\xa0", " ")

    @property
    def trimmed(self):
        return "\n".join(line.rstrip() for line in self.text.split("\n"))

    def press(self, *keys):
        for key in keys:
            self._on_input(key.encode())

    async def until(self, condition, seconds=60):
        """Returns whether it happened."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    assert not self.app.failure, repr(self.app.failure)
                    await asyncio.sleep(0.02)
                return True
        return False

    async def sees(self, *texts):
        """Once every key has been taken."""
        assert await self.until(lambda: not typed_ahead(self.app)), self.text
        assert await self.until(lambda: all(text in self.text for text in texts)), self.text

    async def stops_seeing(self, text):
        assert await self.until(lambda: text not in self.text), self.text

    async def settled(self):
        """Slow, and only for writing a snapshot. Comparing waits for the expected screen."""
        before = None
        while (now := self.picture()) != before or typed_ahead(self.app) or not is_idle(self.app):
            before = now
            await asyncio.sleep(0.4)
        return now

    def looks(self):
        """For each row, the SGR parameters of each run and its length."""
        return [
            [(look, end - start) for start, end, look in row.spans(0, len(row.cells))]
            for row in self.emulator.frame()[0]
        ]

    def picture(self):
        """The text; then a letter for each look, and each row as such letters with lengths."""
        rows = [_visible_runs(row) for row in self.emulator.frame()[0]]
        used = dict.fromkeys(look for row in rows for look, _ in row)
        letters = dict(zip(used, _LETTERS, strict=False))
        lines = [f"{letter} = {look[1:] or 'plain'}" for look, letter in letters.items()]
        lines += [" ".join(f"{letters[look]}{length}" for look, length in row) for row in rows]
        return self.trimmed, "\n".join(lines)


def _visible_runs(row):
    """A blank shows only its background, so how it was drawn must not count."""
    looks = (
        look if row.cells[x].strip() else _of_a_blank(look)
        for start, end, look in row.spans(0, len(row.cells))
        for x in range(start, end)
    )
    return [(look, len(list(same))) for look, same in itertools.groupby(looks)]


def _of_a_blank(look):
    attributes = set(look.partition(";38;")[0].partition(";48;")[0].split(";"))
    if attributes & {"4", "7", "9"}:
        return look
    _, mark, paper = look.partition(";48;")
    return mark + paper or "".join(f";{code}" for code in attributes if code[:-1] in ("4", "10"))


@contextlib.asynccontextmanager
async def attached(workspace, environment=TRUE_COLOUR, size=(80, 24)):
    terminal = Terminal(environment, size)
    app = terminal.app = WorkspaceApp(workspace, terminal)
    running = asyncio.create_task(app.run_async(size=size))
    try:
        await terminal.sees("Agents")
        yield terminal
    finally:
        app.exit()
        await running
    assert not app.failure
