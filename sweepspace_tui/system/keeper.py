"""Sees to it that nothing the host started is left when it ends, even if it is killed.

What the user opened from a pane of their own, such as an editor, is spared.
"""

import os
import sys

if sys.platform == "win32":
    import ctypes

    from sweepspace_tui.system.trees import in_any_tree

    def keep_descendants() -> int:
        """Returns the pid from which all that the host starts descends.

        The host has no job of its own, which would take the user's editor with it. Each
        `ProcessTree` has, and Windows ends those when the host's handles close.
        """
        # Ignoring Ctrl+C is inherited, and would make it do nothing in every pane.
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        return os.getpid()

    def is_kept(pid: int) -> bool:
        """Whether the host started it, even if its line of parents no longer leads here."""
        return in_any_tree(pid)

else:
    import contextlib
    import signal

    from sweepspace_tui.system.marks import OWNER_MARK, mark_as_users

    _PR_SET_CHILD_SUBREAPER = 36

    def keep_descendants() -> int:
        """Forks. Only the child returns, with the pid from which all that it starts descends.

        The parent stays behind as the keeper. On Linux it also inherits every orphan, so a
        process cannot shed its ancestry by leaving its parent.
        """
        keeper = os.getpid()
        mark = os.urandom(8).hex()
        if sys.platform == "linux":
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        # It may have been started from a pane of another project.
        mark_as_users(False)
        host = os.fork()
        if host == 0:
            os.environ[OWNER_MARK] = mark
            return keeper

        def pass_on(*_: object) -> None:
            # The signal may come just after the host has ended.
            with contextlib.suppress(ProcessLookupError):
                os.kill(host, signal.SIGTERM)

        signal.signal(signal.SIGTERM, pass_on)
        while (ended := os.wait())[0] != host:
            pass
        signal.signal(signal.SIGTERM, signal.SIG_IGN)

        from sweepspace_tui.system.trees import ProcessTree, end_trees

        leftovers = ProcessTree(mark)
        leftovers.adopt(keeper)
        end_trees([leftovers], as_keeper=True)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        os._exit(1 if ended[1] else 0)

    def is_kept(pid: int) -> bool:
        """Always False here, where the caller checks the process's ancestors instead."""
        return False
