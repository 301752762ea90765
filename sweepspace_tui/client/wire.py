"""Frames on the control channel: a kind, a length, then JSON or a terminal's bytes."""

import json
import struct
from collections.abc import Iterator
from typing import Any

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
