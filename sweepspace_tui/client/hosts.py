"""Finds, starts and stops hosts. Every command imports this, so it imports nothing heavy."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from sweepspace_tui.client.connection import Connection
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.version import code_version
from sweepspace_tui.client.wire import TIMEOUT_SECONDS, NotAnswering
from sweepspace_tui.core.errors import UserError, disk_is_full, is_full
from sweepspace_tui.system.file_ids import same_file
from sweepspace_tui.system.locks import is_locked
from sweepspace_tui.system.marks import AGENT_MARK, HOST_MODULE
from sweepspace_tui.system.paths import private_dir, project_key

CRASH_LOG_BYTES = 1024 * 1024
START_SECONDS = 120
"""A first start compiles every module, perhaps on a busy machine with a virus scanner."""


Purpose = Literal["attach", "call", "watch"]
Environment = Callable[[], Mapping[str, str]]
"""Gives a new host's variables. It may be slow, so it is called only if one has to start."""


def find_host(files: HostFiles) -> Connection | None:
    """Connects to the host if it is running. Never starts one."""
    try:
        return Connection(files.read_address())
    except OSError:
        return None


def connect(root: Path, environment: Environment = os.environ.copy) -> Connection:
    """Connects to a host that runs this code for this folder, and starts one if need be."""
    files, version = HostFiles(root), code_version()
    while True:
        connection = find_host(files) or _start_host(files, version, environment())
        if connection.host.version != version:
            why = f"runs Sweepspace {connection.host.version}, and this command is {version}"
        elif not same_file(connection.host.root, root):
            why = f"was started when the project was at {connection.host.root}"
        else:
            return connection
        _retire(files, connection, f"The host of {root.name} {why}.")


def reach(root: Path, purpose: Purpose, environment: Environment = os.environ.copy) -> Connection:
    """Connects to a listed project's host. Only an attach needs one that runs this very code."""
    if purpose != "attach" and (connection := find_host(HostFiles(root))):
        return connection
    if purpose == "watch":
        raise UserError(f"Sweepspace is not running for {root}.")
    if not root.is_dir():
        raise UserError(f"The folder {root} is gone.")
    return connect(root, environment)


def ask(root: Path, method: str, /, **params: object) -> Any:
    """Sends one request and returns its result. Starts the host if need be."""
    with contextlib.closing(connect(root)) as connection:
        return connection.call(method, **params)


def _retire(files: HostFiles, connection: Connection, why: str) -> None:
    """Stops a host that cannot serve this command, unless that would interrupt something."""
    with contextlib.closing(connection):
        if not connection.host.idle:
            raise UserError(
                f"{why} When its work can be interrupted, run `sweepspace stop` in that "
                "project and try again."
            )
        connection.call("stop")
    if not wait_until_stopped(files, connection.host.pid):
        raise NotAnswering


def hosts_of(root: Path) -> list[HostFiles]:
    """Any running host of a project that was at `root` before, and last the project's own."""
    key = project_key(root)
    others = [it for it in HostFiles.of_running_hosts() if it.root == root and it.key != key]
    return [*others, HostFiles(root, key)]


def stop_host(files: HostFiles) -> bool:
    """Returns when the host and all that it started are gone; False if there was none.

    It works on a host of any version, so the greeting's `pid` and the `stop` request never change.
    """
    if not is_locked(files.lock):
        return False
    pid = None
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with contextlib.suppress(NotAnswering):
        # A host that holds the lock and does not greet is starting, or already ending.
        while pid is None and is_locked(files.lock) and time.monotonic() < deadline:
            if connection := find_host(files):
                with contextlib.closing(connection):
                    connection.call("stop")
                pid = connection.host.pid
            time.sleep(0.02)
    if not (pid and wait_until_stopped(files, pid)) and is_locked(files.lock):
        _kill_host(files)
    return True


def wait_until_stopped(files: HostFiles, pid: int) -> bool:
    """Returns False on a timeout. A new host with another pid also counts as this one's end."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while is_locked(files.lock) and files.pid.read_text(encoding="utf-8") == str(pid):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _kill_host(files: HostFiles) -> None:
    import psutil

    pid = int(files.pid.read_text(encoding="utf-8"))
    with contextlib.suppress(psutil.NoSuchProcess):
        if HOST_MODULE in (host := psutil.Process(pid)).cmdline():
            host.kill()
    if not wait_until_stopped(files, pid):
        raise UserError(f"The host would not end. Its log is {files.log}.")


def _start_host(files: HostFiles, version: str, environment: Mapping[str, str]) -> Connection:
    from sweepspace_tui.system.detach import start_detached

    if AGENT_MARK in os.environ:
        # It would resume the user's agents and shells, with this agent's variables and tokens.
        raise UserError(
            f"Sweepspace is not running for {files.root}, and only the user can start it. "
            "Go on without it, or tell the user what you need."
        )
    for earlier in hosts_of(files.root)[:-1]:
        if connection := find_host(earlier):
            _retire(earlier, connection, "A host still runs for the project that was here before.")
    private_dir(files.folder)
    private_dir(files.log.parent)
    with contextlib.suppress(OSError):
        if files.crash_log.stat().st_size > CRASH_LOG_BYTES:
            files.crash_log.replace(f"{files.crash_log}.1")
    # -P keeps the current folder off the module path.
    argv = [sys.executable, "-P", "-m", HOST_MODULE, str(files.root), files.key, version]
    host = None
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        # Of two started at once, one finds the lock taken and leaves with status 0.
        if (host is None or host.poll() == 0) and not is_locked(files.lock):
            host = start_detached(argv, files.folder, files.crash_log, environment)
        time.sleep(0.005)
        with contextlib.suppress(NotAnswering):
            if connection := find_host(files):
                return connection
        if host and host.poll():
            if is_full(files.folder):
                raise UserError(disk_is_full(files.folder))
            raise UserError(f"The host could not start. The cause is in {files.crash_log}.")
    raise NotAnswering
