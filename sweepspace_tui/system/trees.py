"""A process and all that it starts, found even when they leave their parent."""

import contextlib
import os
import sys
import time
from collections.abc import Iterable, Mapping, Sequence

import psutil

from sweepspace_tui.system.marks import AGENT_MARK as AGENT_MARK
from sweepspace_tui.system.marks import OWNER_MARK
from sweepspace_tui.system.terminal_processes import on_terminals

GRACE_SECONDS = 2.0
FINISH_SECONDS = 20.0


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def wait_until_gone(processes: Iterable[psutil.Process], seconds: float) -> bool:
    """Unlike `psutil.wait_procs`, this leaves a child's exit status for its owner to collect."""
    deadline = time.monotonic() + seconds
    for process in processes:
        while is_alive(process):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
    return True


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


class UsersTree:
    """In place of a `ProcessTree` for the user's own pane. It ends only what is on its terminal."""

    def __init__(self) -> None:
        self._root: psutil.Process | None = None
        self._members: list[psutil.Process] = []

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in base.items() if name != OWNER_MARK}

    def adopt(self, pid: int) -> None:
        with contextlib.suppress(psutil.Error):
            self._root = psutil.Process(pid)

    def release(self) -> None:
        """It holds no handles."""


def find_members(trees: Sequence[UsersTree]) -> None:
    """Call it before the terminals close, which makes orphans of the shells' jobs. Blocks."""
    found = on_terminals([tree._root for tree in trees if tree._root])
    for tree in trees:
        tree._members += found.get(tree._root.pid, []) if tree._root else []


def _split(
    trees: Sequence["ProcessTree | UsersTree"],
) -> tuple[list["ProcessTree"], set[psutil.Process]]:
    """Returns the trees that we own, and the members of the user's."""
    users = {it for tree in trees if isinstance(tree, UsersTree) for it in tree._members}
    return [tree for tree in trees if isinstance(tree, ProcessTree)], users


if sys.platform == "win32":
    from sweepspace_tui.system.windows_jobs import JobObject

    _open_jobs: set[JobObject] = set()

    def in_any_tree(pid: int) -> bool:
        return any(pid in job.pids() for job in _open_jobs.copy())

    class ProcessTree:
        """Start the process with `environment()`, `adopt()` it, and `end()` it when done."""

        def __init__(self) -> None:
            # A program that asks to leave its job, as Git Bash's may, fails to start if it is
            # refused. So it may leave the inner job, which leaves it in the outer one.
            self._outer, self._inner = JobObject(), JobObject(may_leave=True)
            self._root: psutil.Process | None = None

        def environment(self, base: Mapping[str, str]) -> dict[str, str]:
            return dict(base)

        def adopt(self, pid: int) -> None:
            _open_jobs.add(self._outer)
            self._outer.add(pid)
            self._inner.add(pid)
            with contextlib.suppress(psutil.Error):
                self._root = psutil.Process(pid)

        def release(self) -> None:
            """Frees the tree's handles after its root has ended by itself."""
            _open_jobs.discard(self._outer)
            self._inner.close()
            self._outer.close()

        def members(self) -> set[psutil.Process]:
            found = set()
            for pid in self._outer.pids():
                with contextlib.suppress(psutil.Error):
                    found.add(psutil.Process(pid))
            return found

        def end(self) -> None:
            """Blocks until all are gone, so call it in a thread."""
            end_trees([self])

    def end_trees(trees: Sequence[ProcessTree | UsersTree]) -> None:
        """Blocks until all are gone, so call it in a thread."""
        owned, others = _split(trees)
        for tree in owned:
            with contextlib.suppress(psutil.Error):
                # What the root started before it was adopted is not in the job.
                others.update(tree._root.children(recursive=True) if tree._root else ())
            tree._outer.terminate()
        _kill(others)
        deadline = time.monotonic() + GRACE_SECONDS
        for tree in owned:
            while tree._outer.pids() and time.monotonic() < deadline:
                time.sleep(0.01)
            tree.release()
        wait_until_gone(others, GRACE_SECONDS)

else:
    import signal

    from sweepspace_tui.system.marks import FINISH_MARK, HOST_MODULE, is_users

    class ProcessTree:
        """Start the process with `environment()`, `adopt()` it, and `end()` it when done."""

        def __init__(self, mark: str = "") -> None:
            self._mark = mark or os.urandom(8).hex()
            self._root: psutil.Process | None = None

        def environment(self, base: Mapping[str, str]) -> dict[str, str]:
            """Adds this tree's mark to any others, so a tree includes those started inside it."""
            return {**base, OWNER_MARK: f"{base.get(OWNER_MARK, '')}:{self._mark}"}

        def adopt(self, pid: int) -> None:
            with contextlib.suppress(psutil.NoSuchProcess):
                self._root = psutil.Process(pid)

        def release(self) -> None:
            """Frees the tree's handles after its root has ended by itself."""

        def members(self) -> set[psutil.Process]:
            """Blocks."""
            return _members([self], spare_users=False)

        def end(self) -> None:
            """Blocks until all are gone, so call it in a thread."""
            end_trees([self])

    def end_trees(trees: Sequence[ProcessTree | UsersTree], *, as_keeper: bool = False) -> None:
        """Sends SIGTERM, then SIGKILL. Blocks until all are gone, so call it in a thread.

        The keeper spares the user's own processes, and waits for those that must finish.
        """
        owned, members = _split(trees)
        members |= _members(owned, as_keeper)
        finishing = set(filter(_must_finish, members)) if as_keeper else set()
        _ask_to_end(members - finishing)
        wait_until_gone(finishing, FINISH_SECONDS)
        wait_until_gone(members, GRACE_SECONDS)
        for _ in range(5):
            # Looking again finds what was started while the others were ending.
            members = set(filter(is_alive, members | _members(owned, as_keeper)))
            if not members:
                return
            _kill(members)
            wait_until_gone(members, 1.0)

    def _members(trees: Sequence[ProcessTree], spare_users: bool) -> set[psutil.Process]:
        """Reads the table of processes once for all the trees."""
        marks = {tree._mark for tree in trees}
        roots = {tree._root for tree in trees if tree._root and tree._root.is_running()}
        children: dict[int, list[psutil.Process]] = {}
        found = list(roots)
        for pid in psutil.pids() if trees else ():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                if not (spare_users and is_users(pid)):
                    children.setdefault(process.ppid(), []).append(process)
                if not marks.isdisjoint(process.environ().get(OWNER_MARK, "").split(":")):
                    found.append(process)
        members: set[psutil.Process] = set()
        while found:
            process = found.pop()
            # Another project's host, started from a pane, holds work of its own.
            if process not in members and (process in roots or not _is_host(process)):
                members.add(process)
                found += children.get(process.pid, [])
        return {process for process in members if process.pid != os.getpid()}

    def _is_host(process: psutil.Process) -> bool:
        try:
            return HOST_MODULE in process.cmdline()[:4]
        except psutil.Error:
            return False

    def _must_finish(process: psutil.Process) -> bool:
        try:
            return FINISH_MARK in process.environ()
        except psutil.Error:
            return False

    def _ask_to_end(processes: Iterable[psutil.Process]) -> None:
        # Interactive shells ignore SIGTERM; stopped jobs hear nothing until they continue.
        for process in processes:
            with contextlib.suppress(psutil.Error):
                for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGCONT):
                    process.send_signal(number)
