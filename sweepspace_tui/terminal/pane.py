"""One program, its terminal, and what it is doing."""

import asyncio
import contextlib
import re
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import psutil

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Attention, Events, Notice
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.system.pty import Pty
from sweepspace_tui.system.trees import ProcessTree, UsersTree, end_trees, find_members
from sweepspace_tui.terminal.emulator import Emulator
from sweepspace_tui.terminal.events import Copied, PaneChanged
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.terminal.reports import Activity, ProgramReports

State = Activity | Literal["exited"]

_JUDGE_SECONDS = 0.2
_REPORT_SECONDS = 0.01
_QUIET_SECONDS = 1.5
_ECHO_SECONDS = 0.3
_ENTER_SECONDS = 0.1
_MOST_ENTER_SECONDS = 3
# A program that asks questions and never reads the answers does not get them kept for ever.
_MOST_UNREAD_REPLIES = 1024 * 1024
# A terminal in line mode drops the rest of a longer line. macOS has the lowest limit.
_LONGEST_LINE = 1000
_CLEARS_THE_LINE = (b"\r", b"\x03", b"\x15")
# As a plain byte, and in the kitty and xterm keyboard protocols.
_CTRL_Z = re.compile(rb"\x1a|\x1b\[(?:122[:0-9]*;5[:0-9]*u|27;5;122~)")
# Nothing tells when a busy program has got round to suspending itself.
_WAKE_SECONDS = (0.1, 0.4, 1.5, 5)


class Pane:
    def __init__(self, pane_id: str, launch: Launch, size: tuple[int, int], events: Events) -> None:
        self.id = pane_id
        self.launch = launch
        self.name = ""
        """The name that the user gave it."""
        self.own_size: tuple[int, int] | None = None
        """The size that it has while no window is attached."""
        self.state: State = "exited"
        self.exit_code: int | None = None
        """Set when the program ended by itself. Negative for a signal."""
        self.unseen = False
        """It finished, or rang, while the user was looking elsewhere."""
        self.used = False
        """Something has been typed into it."""
        self.loading = False
        """Its agent has started, and does not take a prompt yet."""
        self.ready_at = 0.0
        """When it last became idle other than at the end of a turn, by the monotonic clock."""
        self.in_turn = False
        self.interrupted = False
        """The last host ended during its agent's turn, and no turn has begun since."""
        self.may_have_draft = False
        self.bytes_printed = 0
        self.intercept: Callable[[bytes], bool] | None = None
        """Sees input first. True means that it keeps it, to pass on later with `write`."""
        self.on_output: Callable[[Pane], None] | None = None
        # Without a cycle, a closed pane's scrollback is freed at once.
        pane = weakref.proxy(self)
        self.emulator = Emulator(
            size, lambda data: pane._reply(data), lambda text: events.emit(Copied(pane_id, text))
        )
        self.emulator.win32_input.shift_enter = launch.windows_shift_enter
        self._events = events
        self._loop = asyncio.get_running_loop()
        self._pty: Pty | None = None
        self._process: psutil.Process | None = None
        self._tree: ProcessTree | UsersTree | None = None
        self._watched = False
        self._judging: asyncio.TimerHandle | None = None
        self._judging_soon = False
        self._entering: asyncio.Task[None] | None = None
        self._known = ("", False)
        self._input_at = self._output_at = 0.0

    @property
    def agent(self) -> str | None:
        return self.launch.agent

    @property
    def address(self) -> str:
        """An agent's name until it is given one, such as `claude-2`. It never changes."""
        return f"{self.agent}-{self.id}"

    @property
    def title(self) -> str:
        """Its one name, wherever it is shown or addressed."""
        if self.agent:
            return self.name or self.address
        return self.name or self.launch.label

    @property
    def pid(self) -> int | None:
        return self._pty.pid if self._pty else None

    @property
    def reports(self) -> ProgramReports:
        return self.emulator.reports

    @property
    def printing(self) -> bool:
        """It printed a moment ago, other than in answer to a key or a new size."""
        return time.monotonic() - self._output_at < _QUIET_SECONDS

    @property
    def asks(self) -> bool:
        """Its agent shows a question. A fresh report counts before the state has caught up."""
        waits = "waiting" in (self.state, self.reports.status)
        return bool(self.agent and self._pty) and waits and not self.reports.failed

    async def start(self, variables: Mapping[str, str], on_exit: Callable[["Pane"], None]) -> None:
        launch, tree = self.launch, ProcessTree() if self.agent else UsersTree()
        env = tree.environment(launch.environment(self.id, variables))

        def open_pty() -> Pty:
            pty = Pty(launch.argv, launch.cwd, env, self.emulator.size)
            # Without waiting for the event loop: on Windows, what it starts before this escapes.
            tree.adopt(pty.pid)
            return pty

        try:
            pty = await asyncio.to_thread(open_pty)
        except (OSError, ValueError) as error:
            tree.release()
            if launch.on_end:
                launch.on_end()
            raise UserError(_why_not(launch, error)) from error
        with contextlib.suppress(psutil.Error):
            self._process = psutil.Process(pty.pid)
        self._pty, self._tree, self.state = pty, tree, "idle"
        self.ready_at = time.monotonic()

        def exited(code: int) -> None:
            self.exit_code = code
            self._hang_up()
            self.unseen = not self._watched
            on_exit(self)

        pty.listen(self._take, exited)
        self._judge()

    async def end(self) -> None:
        """Ends all that an agent started, or what is on the terminal of the user's own pane."""
        await end_panes([self])

    def text(self, scrollback: bool = False) -> str:
        return self.emulator.text(scrollback)

    def send(self, text: str, enter: bool = False) -> None:
        """Type the text. An agent gets a prompt as a paste, and an answer to its dialog as keys."""
        if not self._pty:
            raise UserError(f"The program in pane {self.id} has exited, so nothing was sent.")
        whole = self.agent and ("\n" in text or (enter and text and not self.asks))
        self.type(self.emulator.encode_paste(text) if whole else text.encode(errors="replace"))
        if enter and self.agent and text:
            self._entering = asyncio.create_task(self._press_enter(self.asks, self.bytes_printed))
        elif enter:
            self.type(b"\r")

    async def sent(self) -> None:
        """Returns once the Enter of the last `send` has been pressed."""
        if self._entering:
            await asyncio.wait([self._entering])

    def prefill(self, text: str, short: str | None = None) -> bool:
        """Put the text at the prompt, after any draft, with nothing in it that could send it.

        A program that takes no pastes gets `short`, or the text, on one line. Returns whether it
        got the text as it is.
        """
        if not self._pty:
            raise UserError(f"{self.title} has exited.")
        if self.state == "waiting":
            raise UserError(f"{self.title} is asking you something. Answer it first.")
        if self.loading:
            raise UserError(f"{self.title} is still starting. Try again in a moment.")
        if self.emulator.brackets_pastes:
            gap = "\n\n" * self.may_have_draft
            self.type(self.emulator.encode_paste(f"{gap}{visible(text)}\n"))
            return True
        line = one_line(short or text)
        if len(line.encode()) > _LONGEST_LINE:
            raise UserError(f"{self.title} takes no pastes, and this is too long to type into it.")
        self.type(f"{' ' * self.may_have_draft}{line} ".encode())
        return line == text

    def type(self, data: bytes) -> None:
        """Input from the user, already encoded."""
        if data and not (self.intercept and self.intercept(data)):
            self.write(data)

    def write(self, data: bytes) -> None:
        if self._pty and data:
            self._pty.write(self.emulator.win32_input.unambiguous(data))
            self.used, self._input_at = True, time.monotonic()
            if self.state != "waiting" and (data[0] != 0x1B or data.startswith(b"\x1b[200~")):
                self.may_have_draft = not data.endswith(_CLEARS_THE_LINE)
            if not self.launch.shell and _CTRL_Z.search(data):
                # There is no shell here to type `fg` into.
                for seconds in _WAKE_SECONDS:
                    self._loop.call_later(seconds, self._pty.wake)
            if self.reports.rang:
                self.reports.rang = False
                self._judge_soon()

    def pause(self, seconds: float) -> None:
        if self._pty:
            self._pty.pause(seconds)

    def resize(self, size: tuple[int, int]) -> None:
        if size != self.emulator.size:
            self._input_at = time.monotonic()
            self.emulator.resize(size)
            if self._pty:
                self._pty.resize(size)

    def set_watched(self, watched: bool) -> None:
        """Call with whether the pane has the keyboard in a focused window."""
        if watched != self._watched:
            self._watched, self._input_at = watched, time.monotonic()
            self._reply(self.emulator.encode_focus(watched))
            if watched and self.unseen:
                self.unseen = False
                self._events.emit(PaneChanged(self.id))

    def folder(self) -> Path:
        """Where its program is now."""
        with contextlib.suppress(psutil.Error):
            if self._pty and self._process:
                return Path(self._process.cwd())
        return self.launch.cwd

    def running(self) -> str | None:
        """The name of what closing it would end. A shell at its prompt is nothing. Blocks."""
        if not self.launch.shell:
            return self.title if self.pid else None
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(self.pid).children() if self.pid else ():
                return one_line(child.name())
        return None

    async def _press_enter(self, is_answer: bool, printed: int) -> None:
        # An Enter that an agent reads together with text counts as part of a paste, so this waits
        # until the agent has shown the text.
        deadline = time.monotonic() + _MOST_ENTER_SECONDS
        while self._pty and self.bytes_printed == printed and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_REPORT_SECONDS)
        await asyncio.sleep(_ENTER_SECONDS)
        if is_answer or not self.asks:
            self.type(b"\r")
        else:
            text = f"{self.title} began to ask you something, so your prompt was not sent."
            self._events.emit(Notice(text, "warning"))

    def _reply(self, data: bytes) -> None:
        if self._pty and data and self._pty.backlog < _MOST_UNREAD_REPLIES:
            self._pty.write(data)

    def _take(self, data: bytes) -> None:
        status = self.reports.status
        self.emulator.feed(data)
        self.bytes_printed += len(data)
        if self.on_output:
            self.on_output(self)
        if (now := time.monotonic()) - self._input_at > _ECHO_SECONDS:
            self._output_at = now
        if self.reports.status != status:
            # A report is whole, where a screen may be half drawn.
            self._judge_soon(_REPORT_SECONDS)
        elif not self._judging_soon:
            self._judge_soon()

    def _judge_soon(self, seconds: float = _JUDGE_SECONDS) -> None:
        if self._judging:
            self._judging.cancel()
        self._judging, self._judging_soon = self._loop.call_later(seconds, self._judge), True

    def _judge(self) -> None:
        self._judging, self._judging_soon = None, False
        judge, reports = self.launch.judge, self.reports
        if judge and self.printing:
            self._judging = self._loop.call_later(_QUIET_SECONDS, self._judge)
        before = (self.state, self.unseen, self.in_turn, self._known)
        verdict = (judge(self) if judge else None) or reports.status or "idle"
        state = "working" if verdict == "starting" else verdict
        news = None
        if state == "waiting" != self.state:
            news = "is waiting for you"
        elif state == "idle" and self.in_turn:
            news = "is done"
        elif reports.rang and not self._known[1] and state == "idle":
            news = "wants your attention"
        if state == "idle" != self.state and not self.in_turn:
            self.ready_at = time.monotonic()
        self.loading = verdict == "starting"
        self.interrupted &= verdict != "working"
        # A turn can end so soon after its dialog that no more work is seen.
        self.in_turn = verdict == "working" or (state == "waiting" and self.in_turn)
        self.state, self._known = state, (reports.title, reports.rang)
        # What finished unseen before a restore stays so while its agent starts again.
        unseen = (self.unseen and not self.in_turn) or (state == "idle" and bool(news))
        self.unseen = unseen and not self._watched
        if before != (self.state, self.unseen, self.in_turn, self._known):
            self._events.emit(PaneChanged(self.id))
        if news and not self._watched:
            detail = f": {reports.message}" if reports.message else ""
            self._events.emit(Attention(f"{self.title} {news}{detail}"))

    def _hang_up(self) -> None:
        if self._judging:
            self._judging.cancel()
        if self._pty:
            self._pty.close()
            self._pty, self.state = None, "exited"
            if self.launch.on_end:
                self.launch.on_end()


async def end_panes(panes: Sequence[Pane]) -> None:
    """Ends them together, so that they share each search for processes and each wait."""
    if users := [pane._tree for pane in panes if isinstance(pane._tree, UsersTree)]:
        await asyncio.to_thread(find_members, users)
    for pane in panes:
        pane._hang_up()
    if trees := [pane._tree for pane in panes if pane._tree]:
        await asyncio.shield(asyncio.to_thread(end_trees, trees))
    for pane in panes:
        pane._tree = None


def _why_not(launch: Launch, error: Exception) -> str:
    program = one_line(launch.argv[0])
    if not launch.cwd.is_dir():
        return f"{program} cannot start: the folder {launch.cwd} is gone."
    if isinstance(error, FileNotFoundError):
        return f"{program} was not found. Check its name, or install it."
    return f"{program} cannot start: {getattr(error, 'strerror', None) or error}."
