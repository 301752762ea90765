"""Finds what a command line would do."""

from sweepspace_tui.core.actions import Shell
from sweepspace_tui.rules.concerns import UNKNOWN, Effects, Unreadable
from sweepspace_tui.rules.places import ScopePaths
from sweepspace_tui.rules.shell import bash, cmd, code, powershell
from sweepspace_tui.rules.shell.state import Reader, ShellState

_READERS: dict[str, Reader] = {
    "bash": bash.read,
    "powershell": powershell.read,
    "cmd": cmd.read,
    "code": code.read,
}


def find_effects(text: str, shell: Shell, cwd: str, places: ScopePaths, effects: Effects) -> None:
    state = ShellState(cwd, places, effects, _READERS)
    state.dialect, state.script = shell, text
    try:
        if UNKNOWN in text or "\x01" in text:
            raise Unreadable("it holds control characters")
        _READERS[shell](text, state, None)
    except Unreadable as error:
        state.cannot_read(str(error), (0, len(text)))
    except RecursionError:
        state.cannot_read("it nests too deeply", (0, len(text)))
