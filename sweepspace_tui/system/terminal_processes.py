"""The processes on the terminal of one of the user's own panes.

Only these end with it. An editor or a browser that was opened from there goes on, as it would
after any terminal.
"""

import contextlib
import os
import subprocess
import sys

import psutil

if sys.platform == "win32":
    # Only a process on a console can list the others, and the host must keep its own.
    _LIST = """
import ctypes, os, sys
kernel, pids = ctypes.WinDLL("kernel32"), (ctypes.c_ulong * 16384)()
if kernel.AttachConsole(int(sys.argv[1])):
    print(*set(pids[: kernel.GetConsoleProcessList(pids, len(pids))]) - {os.getpid()})
"""

    def on_terminal(root: psutil.Process) -> list[psutil.Process]:
        """Blocks. Once `root` has ended, ConPTY ends the others by itself."""
        if not root.is_running():
            return []
        found = [root]
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            python = getattr(sys, "_base_executable", sys.executable)
            listed = subprocess.check_output(
                [python, "-I", "-S", "-c", _LIST, str(root.pid)],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=subprocess.DETACHED_PROCESS,
                timeout=10,
            )
            for pid in map(int, listed.split()):
                with contextlib.suppress(psutil.Error):
                    found.append(psutil.Process(pid))
        return [process for process in found if process.pid != os.getpid()]

else:

    def on_terminal(root: psutil.Process) -> list[psutil.Process]:
        """Blocks. It leaves out what has left its parent, as `xdg-open` has a browser do."""
        found = []
        with contextlib.suppress(psutil.Error):
            for process in (root, *root.children(recursive=True)):
                with contextlib.suppress(OSError):
                    if os.getsid(process.pid) == root.pid:
                        found.append(process)
        return found
