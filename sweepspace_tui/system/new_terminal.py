"""The variables that a new terminal would have, which lack all that was exported by hand."""

import os
import sys

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _QUERY_AND_DUPLICATE = 0x0008 | 0x0002

    def new_terminal_environment() -> dict[str, str]:
        """Returns the account's variables, as Windows gives them to a program on the desktop."""
        userenv = ctypes.WinDLL("userenv")
        token, block = wintypes.HANDLE(), ctypes.c_void_p()
        this_process = wintypes.HANDLE(-1)
        if not ctypes.WinDLL("advapi32").OpenProcessToken(
            this_process, _QUERY_AND_DUPLICATE, ctypes.byref(token)
        ):
            raise ctypes.WinError()
        try:
            if not userenv.CreateEnvironmentBlock(ctypes.byref(block), token, False):
                raise ctypes.WinError()
        finally:
            ctypes.WinDLL("kernel32").CloseHandle(token)
        variables, at = {}, block.value or 0
        while entry := ctypes.wstring_at(at):
            at += len(entry.encode("utf-16-le", "surrogatepass")) + 2
            name, _, value = entry.partition("=")
            if name:
                variables[name.upper()] = value
        userenv.DestroyEnvironmentBlock(block)
        # Over SSH, this is how programs know that no desktop is in front of the user.
        return variables | {name: it for name, it in os.environ.items() if name.startswith("SSH_")}

else:
    import json
    import shlex
    import signal
    import subprocess
    import tempfile
    from contextlib import suppress

    import psutil

    SHELL_SECONDS = 5
    _PRINT = "import json, os; print(); print(chr(30) + json.dumps(dict(os.environ)))"

    def new_terminal_environment() -> dict[str, str]:
        """Returns what this terminal's shell began with, and what its start-up files set. Blocks.

        If they take too long, it returns the first alone, with this process's PATH.
        """
        if not (shell := _first_shell()):
            return dict(os.environ)
        argv, began_with = shell
        is_login = argv[0].startswith("-") or bool({"-l", "--login"} & set(argv))
        without_files = began_with | {"PATH": os.environ.get("PATH", os.defpath)}
        return _after_start_up(began_with, is_login) or without_files

    def _first_shell() -> tuple[list[str], dict[str, str]] | None:
        """The arguments and first variables of the oldest ancestor on this terminal, if any."""
        found = None
        for parent in psutil.Process().parents():
            # On macOS the oldest is `login`, which is root's.
            with suppress(psutil.Error, OSError):
                if os.getsid(parent.pid) != os.getsid(0):
                    break
                if (argv := parent.cmdline()) and (variables := parent.environ()):
                    found = argv, variables
        return found

    def _after_start_up(variables: dict[str, str], is_login: bool) -> dict[str, str] | None:
        line = f"exec {shlex.join([sys.executable, '-ISc', _PRINT])}"
        argv = [os.environ.get("SHELL", "/bin/sh"), *["-l"] * is_login, "-i", "-c", line]
        # Not a pipe, which an agent that those files start would hold open.
        with suppress(OSError, ValueError, IndexError), tempfile.TemporaryFile() as output:
            with subprocess.Popen(
                argv,
                cwd=os.path.expanduser("~"),
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as shell:
                try:
                    shell.wait(SHELL_SECONDS)
                except subprocess.TimeoutExpired:
                    os.killpg(shell.pid, signal.SIGKILL)
            output.seek(0)
            return dict(json.loads(output.read().rpartition(b"\x1e")[2].splitlines()[0]))
        return None
