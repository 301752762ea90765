"""The processes that a test has left running."""

import contextlib

import psutil

from sweepspace_tui.system.trees import is_alive


def descendants():
    """Without the private Docker engines, which last from one test to the next."""
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.name() != "dockerd":
                found += [child, *child.children(recursive=True)]
    return [process for process in found if is_alive(process)]


def running_module(name):
    """The descendants that run this module. Any other may end while it is looked at."""
    found = []
    for process in descendants():
        with contextlib.suppress(psutil.Error, OSError):
            if name in process.cmdline():
                found.append(process)
    return found
