"""The processes on the terminal of one of the user's own panes.

Only these end with it. An editor or a browser that was opened from there goes on, as it would
after any terminal.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Sequence

import psutil

if sys.platform == "win32":
    # Only a process on a console can list the others, and the host must keep its own.
    _LIST = """
import ctypes, os, sys
kernel, pids = ctypes.WinDLL("kernel32"), (ctypes.c_ulong * 16384)()
for root in sys.argv[1:]:
    if kernel.AttachConsole(int(root)):
        for pid in set(pids[: kernel.GetConsoleProcessList(pids, len(pids))]) - {os.getpid()}:
            print(root, pid)
        kernel.FreeConsole()
"""

    def on_terminals(roots: Sequence[psutil.Process]) -> dict[int, list[psutil.Process]]:
        """By each root's pid. Blocks. Once a root has ended, ConPTY ends the others by itself."""
        found = {root.pid: [root] for root in roots if root.is_running()}
        if not found:
            return found
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            python = getattr(sys, "_base_executable", sys.executable)
            listed = subprocess.check_output(
                [python, "-I", "-S", "-c", _LIST, *map(str, found)],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=subprocess.DETACHED_PROCESS,
                timeout=10,
            )
            for root, pid in (map(int, line.split()) for line in listed.splitlines()):
                with contextlib.suppress(psutil.Error):
                    found[root] += [psutil.Process(pid)] if pid != os.getpid() else []
        return found

else:

    def on_terminals(roots: Sequence[psutil.Process]) -> dict[int, list[psutil.Process]]:
        """By each root's pid. Blocks.

        It leaves out what has left its parent, as `xdg-open` has a browser do.
        """
        leaders = {root.pid: root for root in roots}
        found: dict[int, list[psutil.Process]] = {}
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if root := leaders.get(os.getsid(pid)):
                    process = psutil.Process(pid)
                    if process == root or root in process.parents():
                        found.setdefault(root.pid, []).append(process)
        return found
