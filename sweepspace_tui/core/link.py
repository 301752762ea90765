"""The terminal at the other end of an attach."""

from collections.abc import Callable, Mapping
from typing import Protocol


class ClientTerminal(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows."""

    @property
    def pixels(self) -> tuple[int, int]:
        """The width and height of all its cells. Zeros if unknown."""

    @property
    def environment(self) -> Mapping[str, str]:
        """The client's variables that describe its terminal, such as `COLORTERM`."""

    @property
    def backlog(self) -> int:
        """Bytes written that the terminal has had no room for yet."""

    def listen(self, on_input: Callable[[bytes], None], on_resize: Callable[[], None]) -> None:
        """Start receiving. What was typed before this call comes first."""

    def write(self, data: bytes) -> None:
        """Never blocks."""

    def browse(self, address: str) -> None:
        """Have the client open its user's web browser."""

    def close(self) -> None:
        """Stop reading and writing: the terminal is about to be its shell's again."""
