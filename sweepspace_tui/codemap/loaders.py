"""Loads batches of files in the background: a few in threads, a whole project in processes.

Threads alone reach 1.2 times the speed of one core, since most of the work holds the GIL.
"""

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from sweepspace_tui.codemap.sources import SourceFile, load

AT_ONCE = min(4, os.cpu_count() or 1)
WORTH_PROCESSES = 500
"""With fewer files than this, starting them costs more than it saves."""

Stamps = dict[str, int]
Cached = set[tuple[str, bytes]]


def load_batch(folder: Path, stamps: Stamps, cached: Cached) -> list[SourceFile]:
    return [load(folder, path, stamp, cached) for path, stamp in stamps.items()]


class Loaders:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(AT_ONCE)
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()

    def submit(
        self, folder: Path, stamps: Stamps, cached: Cached, apart: bool
    ) -> Future[list[SourceFile]]:
        return self._threads.submit(
            self._load_apart if apart else load_batch, folder, stamps, cached
        )

    def stop_idle(self) -> None:
        """End the processes that have nothing to do."""
        while not self._idle.empty():
            _end(self._idle.get())

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self.stop_idle()

    def _load_apart(self, folder: Path, stamps: Stamps, cached: Cached) -> list[SourceFile]:
        try:
            process = self._idle.get_nowait()
        except queue.Empty:
            argv = [sys.executable, "-P", "-m", __name__]
            process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdin and process.stdout
        try:
            pickle.dump((folder, stamps, cached), process.stdin)
            process.stdin.flush()
            sources: list[SourceFile] = pickle.loads(
                process.stdout.read(int.from_bytes(process.stdout.read(8)))
            )
        except (EOFError, OSError, pickle.UnpicklingError):
            # It was killed, or it met a fault, which then shows here with its traceback.
            _end(process)
            return load_batch(folder, stamps, cached)
        self._idle.put(process)
        return sources


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()


def _serve() -> None:
    """Ends when its owner does, since that closes standard input."""
    gc.set_threshold(100_000)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            reply = pickle.dumps(load_batch(*pickle.load(sys.stdin.buffer)))
            sys.stdout.buffer.write(len(reply).to_bytes(8) + reply)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
