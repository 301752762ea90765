"""One caller on the control channel, as the host sees it."""

import asyncio
from collections.abc import Callable
from typing import cast

from sweepspace_tui.client.wire import Decoder, Frame, encode
from sweepspace_tui.system.channel_server import caller_pid


class Peer(asyncio.Protocol):
    def __init__(self, on_connected: Callable[["Peer"], object]) -> None:
        self._on_connected = on_connected
        self._decoder = Decoder()
        self._waiting: asyncio.Queue[Frame] = asyncio.Queue()
        self._deliver: Callable[[Frame], None] = self._waiting.put_nowait
        self._writable = asyncio.Event()
        self._writable.set()
        self.gone = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.pid = caller_pid(transport)
        self._on_connected(self)

    def data_received(self, data: bytes) -> None:
        try:
            frames = list(self._decoder.feed(data))
        except (ValueError, RecursionError):
            self._transport.abort()
            return
        for frame in frames:
            self._deliver(frame)

    def connection_lost(self, exc: Exception | None) -> None:
        self.gone.set_result(None)

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    async def drain(self) -> None:
        """Waits while the caller is behind with reading."""
        await self._writable.wait()

    async def receive(self) -> Frame:
        return await self._waiting.get()

    def stream_to(self, deliver: Callable[[Frame], None]) -> None:
        """Passes queued frames to `deliver`, and then each new one as it arrives."""
        self._deliver = deliver
        while not self._waiting.empty():
            deliver(self._waiting.get_nowait())

    def send(self, frame: Frame) -> None:
        if not self._transport.is_closing():
            self._transport.write(encode(frame))

    @property
    def unsent_bytes(self) -> int:
        return self._transport.get_write_buffer_size()

    def close(self) -> None:
        """Closes the connection once all that was sent has been written."""
        self._transport.close()

    def drop(self) -> None:
        self._transport.abort()
