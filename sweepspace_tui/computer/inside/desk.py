"""The container's main process: the display and the browser. When it ends, so does the computer."""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from PIL import ImageGrab

from sweepspace_tui.sandbox.containers.frames import Handler, Refused, send, serve
from sweepspace_tui.sandbox.portable import LARGEST_FILE

from .constants import BOTS_DISPLAY_KEY, DISPLAY, DOWNLOADS, HEIGHT, WIDTH
from .keyboard import Keyboard

assert sys.platform == "linux"

_KEY = Path.home() / ".Xauthority"
_PROFILE = Path.home() / "browser"
_BROWSER = (
    # The container is its sandbox: its own needs privileges that the container is denied.
    "chromium", "--no-sandbox", "--remote-debugging-pipe", f"--user-data-dir={_PROFILE}",
    "--no-first-run", "--no-default-browser-check", "--start-maximized", "--disable-gpu",
    "--password-store=basic", "--hide-crash-restore-bubble", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-extensions",
    "--disable-backgrounding-occluded-windows", "--disable-back-forward-cache",
    "--disable-popup-blocking",
    # With the second, a request that was paused for judging fails at a cross-origin redirect.
    "--disable-features=SpareRendererForSitePerProcess,AvoidCorsURLLoaderRestartOnRedirect",
    "--restore-last-session", "about:blank",
)  # fmt: skip
_CLOSING_SECONDS = 10


def free_memory() -> int:
    """The free memory of the engine's machine, in MB."""
    return int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0]) // 1024


def start_display() -> None:
    for stale in Path.home().glob(".Xauthority*"):
        stale.unlink()
    _run("xauth", "source", "-", given=f"add {DISPLAY} . {os.urandom(16).hex()}\n")
    screen = ("-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp", "-noreset")
    server = subprocess.Popen(
        ["Xvfb", DISPLAY, *screen, "-auth", _KEY, "-displayfd", "1"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    if not (server.stdout and server.stdout.readline()):
        raise Refused("Its display did not start.")
    # An untrusted client can show windows, but not read others, watch the keys or press them.
    _run("xauth", "-f", BOTS_DISPLAY_KEY, "generate", DISPLAY, ".", "untrusted", "timeout", "0")
    os.chmod(BOTS_DISPLAY_KEY, 0o644)
    manager = subprocess.Popen(
        ["openbox", "--config-file", Path(__file__).with_name("openbox.xml"), "--startup", "echo"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    if not (manager.stdout and manager.stdout.readline()):
        raise Refused("Its window manager did not start.")
    _keyboard()


def picture(unless: str = "") -> bytes:
    """A digest of 16 characters, then a JPEG. Empty if the digest is `unless`."""
    image = ImageGrab.grab(xdisplay=DISPLAY)
    digest = hashlib.sha1(image.tobytes()).hexdigest()[:16]
    if digest == unless:
        return b""
    image.save(jpeg := io.BytesIO(), "JPEG", quality=70)
    return digest.encode() + jpeg.getvalue()


def act(script: str) -> None:
    """Runs an xdotool script from stdin, since any process may read another's arguments."""
    _run("xdotool", "-", given=script)


@cache
def _keyboard() -> Keyboard:
    return Keyboard()


def type_text(text: str) -> None:
    _keyboard().type_text(text)


def front_window() -> str:
    return _keyboard().front_window()


def take_download(name: str) -> bytes:
    file = Path(DOWNLOADS, name)
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise Refused(f"It is larger than {LARGEST_FILE >> 20} MB")
        return file.read_bytes()
    finally:
        file.unlink(missing_ok=True)


class BrowserProcess:
    """Chromium, driven through a pipe so that no command can reach it by a port."""

    def __init__(self) -> None:
        self._turn = threading.RLock()
        self._open: tuple[subprocess.Popen[bytes], threading.Thread] | None = None

    def open(self) -> None:
        with self._turn:
            self.close()
            # They name the container that ran it last.
            for lock in _PROFILE.glob("Singleton*"):
                lock.unlink()
            # Restoring a session keeps its cookies. Its tabs would load before any judge is there.
            shutil.rmtree(_PROFILE / "Default" / "Sessions", ignore_errors=True)
            process = subprocess.Popen(
                ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *_BROWSER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            listener = threading.Thread(target=self._pass_on, args=(process,), daemon=True)
            listener.start()
            self._open = process, listener

    def tell(self, message: bytes) -> None:
        if self._open and (pipe := self._open[0].stdin):
            pipe.write(message + b"\0")
            pipe.flush()

    def close(self) -> None:
        """Closes the browser, after giving it time to write its cookies."""
        with self._turn:
            if self._open:
                process, listener = self._open
                with suppress(OSError, subprocess.TimeoutExpired):
                    self.tell(b'{"id": 2000000000, "method": "Browser.close"}')
                    process.wait(_CLOSING_SECONDS)
                process.kill()
                process.wait()
                listener.join(_CLOSING_SECONDS)
                self._open = None

    def _pass_on(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        begun = bytearray()
        while chunk := os.read(process.stdout.fileno(), 1 << 20):
            *ends, rest = chunk.split(b"\0")
            for end in ends:
                send({}, bytes(begun + end))
                begun.clear()
            begun += rest
        send({})


def _run(*argv: str, given: str = "") -> None:
    done = subprocess.run(argv, input=given.encode(errors="replace"), stdout=subprocess.DEVNULL)
    if done.returncode:
        raise Refused(f"{argv[0]} failed on its desktop.")


if __name__ == "__main__":
    os.environ["DISPLAY"] = DISPLAY
    browser = BrowserProcess()
    plain = (free_memory, start_display, picture, act, type_text, front_window, take_download)
    handlers: dict[str, Handler] = {each.__name__: each for each in plain}
    handlers.update(
        open_browser=browser.open, tell_browser=browser.tell, close_browser=browser.close
    )
    serve(handlers, silence=float(sys.argv[1]))
    # Nothing may keep the computer alive now, not even a pipe that nobody reads.
    closing = threading.Thread(target=browser.close, daemon=True)
    closing.start()
    closing.join(_CLOSING_SECONDS)
    os._exit(0)
