"""The user's own terminal, in raw mode."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


def console_size() -> tuple[int, int]:
    columns, rows = os.get_terminal_size(sys.stdout.fileno())
    return columns or 80, rows or 24


def console_pixels() -> tuple[int, int]:
    """The terminal's size in pixels, or zeros. xterm sets this, but answers no query for it."""
    if sys.platform == "win32":
        return 0, 0
    import fcntl
    import struct
    import termios

    with suppress(OSError):
        size = fcntl.ioctl(sys.stdout.fileno(), termios.TIOCGWINSZ, bytes(8))
        _, _, width, height = struct.unpack("4H", size)
        return width, height
    return 0, 0


def console_address() -> tuple[str, int, int] | None:
    """How another process can open this terminal, and know that it is the same one."""
    if sys.platform != "win32" and os.path.sameopenfile(0, 1):
        with suppress(OSError):
            status = os.fstat(0)
            if (name := os.ttyname(0)) != os.ctermid():
                return name, status.st_dev, status.st_ino
    return None


def write_console(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


if sys.platform == "win32":
    import codecs
    import ctypes
    import msvcrt
    import threading
    import time
    from ctypes import wintypes

    _VIRTUAL_TERMINAL_INPUT = 0x0200
    # Processed output, wrapping, escape sequences, and no carriage return added to a line feed.
    _VIRTUAL_TERMINAL_OUTPUT = 0x0001 | 0x0002 | 0x0004 | 0x0008
    _kernel = ctypes.WinDLL("kernel32")

    def _handle(descriptor: int) -> wintypes.HANDLE:
        return wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))

    def _mode(descriptor: int) -> int | None:
        mode = wintypes.DWORD()
        found = _kernel.GetConsoleMode(_handle(descriptor), ctypes.byref(mode))
        return mode.value if found else None

    def has_console() -> bool:
        """Whether input and output are a console. `isatty` would also say yes to NUL."""
        return _mode(0) is not None and _mode(1) is not None

    @contextmanager
    def raw_console() -> Iterator[None]:
        before = [_mode(0), _mode(1)]
        _kernel.SetConsoleMode(_handle(0), _VIRTUAL_TERMINAL_INPUT)
        _kernel.SetConsoleMode(_handle(1), _VIRTUAL_TERMINAL_OUTPUT)
        try:
            yield
        finally:
            for descriptor, mode in enumerate(before):
                _kernel.SetConsoleMode(_handle(descriptor), mode)

    def console_input() -> Iterator[bytes]:
        """Read as UTF-16 from the console itself: `sys.stdin` takes Ctrl+Z for the end."""
        buffer, length = ctypes.create_string_buffer(16384), wintypes.DWORD()
        decoder = codecs.getincrementaldecoder("utf-16-le")("replace")
        while _kernel.ReadConsoleW(_handle(0), buffer, 8192, ctypes.byref(length), None):
            yield decoder.decode(buffer.raw[: length.value * 2]).encode()

    def on_resize(callback: Callable[[], None]) -> None:
        """Polls the size, as resize events do not arrive through `ReadConsoleW`."""

        def watch() -> None:
            size = console_size()
            while True:
                time.sleep(0.1)
                if size != (size := console_size()):
                    callback()

        threading.Thread(target=watch, daemon=True).start()

else:
    import signal
    import termios
    import threading
    import tty

    def has_console() -> bool:
        return os.isatty(0) and os.isatty(1)

    @contextmanager
    def raw_console() -> Iterator[None]:
        before = termios.tcgetattr(0)
        tty.setraw(0, termios.TCSADRAIN)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        try:
            yield
        finally:
            # The terminal may be gone. Flushing drops replies that the shell would take as typing.
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSAFLUSH, before)

    def console_input() -> Iterator[bytes]:
        with suppress(OSError):
            yield from iter(lambda: os.read(0, 65536), b"")

    def on_resize(callback: Callable[[], None]) -> None:
        """The callback runs in a thread, so it may wait for a lock that the main one holds."""
        signal.signal(signal.SIGWINCH, lambda *_: threading.Thread(target=callback).start())
