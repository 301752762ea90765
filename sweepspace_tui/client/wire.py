"""The control channel's protocol. A frame is a kind, a length, then JSON or a terminal's bytes.

A host sends a greeting, any warnings or events, and then a result or an error.
"""

import json
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from sweepspace_tui.core.errors import UserError

Message = dict[str, Any]
Frame = Message | bytes

MAX_FRAME_BYTES = 64 * 1024 * 1024
_HEADER = struct.Struct("!cI")
_JSON, _BYTES = b"J", b"B"


def encode(frame: Frame) -> bytes:
    if isinstance(frame, bytes):
        return _HEADER.pack(_BYTES, len(frame)) + frame
    payload = json.dumps(frame).encode()
    return _HEADER.pack(_JSON, len(payload)) + payload


class Decoder:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        """Raises `ValueError` for anything that `encode` would not have made."""
        self._buffer += data
        while len(self._buffer) >= _HEADER.size:
            kind, length = _HEADER.unpack_from(self._buffer)
            if kind not in (_JSON, _BYTES) or length > MAX_FRAME_BYTES:
                raise ValueError("not a frame")
            end = _HEADER.size + length
            if len(self._buffer) < end:
                return
            payload = bytes(self._buffer[_HEADER.size : end])
            del self._buffer[:end]
            yield payload if kind == _BYTES else json.loads(payload)


TIMEOUT_SECONDS = 30
"""For a host to greet, or to end."""


IDLE = "idle"
"""The result of `events` if the host ended for lack of work, and was not stopped."""

NOT_FOR_AGENTS = (
    "Only the user can do this, and the command came from under an agent or a bot. "
    "Tell the user what you need; they can run it in a shell pane or their own terminal."
)


class NotAnswering(UserError):
    def __init__(self) -> None:
        super().__init__("This project's host is not answering. `sweepspace stop` ends it.")


class Greeting(NamedTuple):
    version: str
    pid: int
    root: str = ""
    idle: bool = False
    """It has no work and no other caller."""


def read_greeting(frame: object) -> Greeting:
    """Accepts that of any version. Raises `OSError` if the host hung up instead."""
    if not isinstance(frame, dict) or not {"version", "pid"} <= frame.keys():
        raise ConnectionResetError
    return Greeting(**{name: frame[name] for name in Greeting._fields if name in frame})


def read_result(frame: object) -> Any:
    """Returns the result in a host's last frame, or raises its error as a `UserError`."""
    if not isinstance(frame, dict):
        raise UserError(
            "The host ended before it answered, so this may or may not have been done. "
            "Look, then run the command again if need be."
        )
    if "error" in frame:
        raise UserError(str(frame["error"]))
    return frame.get("result")
