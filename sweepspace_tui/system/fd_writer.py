"""Writes to a non-blocking descriptor on the event loop. POSIX only."""

import asyncio
import os


class FdWriter:
    """Keeps what the descriptor cannot take yet. After an error, that is dropped."""

    def __init__(self, descriptor: int) -> None:
        self.unsent = bytearray()
        self._fd = descriptor

    def write(self, data: bytes) -> None:
        waiting = bool(self.unsent)
        self.unsent += data
        if not waiting and not self._send():
            asyncio.get_running_loop().add_writer(self._fd, self._send_more)

    def _send(self) -> bool:
        try:
            del self.unsent[: os.write(self._fd, self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.unsent.clear()
        return not self.unsent

    def _send_more(self) -> None:
        if self._send():
            asyncio.get_running_loop().remove_writer(self._fd)
