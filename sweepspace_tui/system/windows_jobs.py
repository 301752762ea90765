"""Windows job objects: every process in one ends when its handle closes, crashes included."""

import ctypes
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_PROCESS_ID_LIST = 3
_EXTENDED_LIMIT_INFORMATION = 9
_BREAKAWAY_OK = 0x0800
_KILL_ON_JOB_CLOSE = 0x2000
_PROCESS_TERMINATE_AND_SET_QUOTA = 0x0101
_MOST_PROCESSES = 16384

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE
_kernel.OpenProcess.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("active_processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Members(ctypes.Structure):
    _fields_ = (
        ("assigned", wintypes.DWORD),
        ("listed", wintypes.DWORD),
        ("pids", ctypes.c_size_t * _MOST_PROCESSES),
    )


class JobObject:
    """What a member starts is a member too, whatever becomes of its parent."""

    def __init__(self, *, may_leave: bool = False) -> None:
        self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        limits = _Limits(flags=_KILL_ON_JOB_CLOSE | (_BREAKAWAY_OK if may_leave else 0))
        if not _kernel.SetInformationJobObject(
            self._handle, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        ):
            raise ctypes.WinError(ctypes.get_last_error())

    def add(self, pid: int) -> None:
        """A process that has already ended is passed over."""
        process = wintypes.HANDLE(_kernel.OpenProcess(_PROCESS_TERMINATE_AND_SET_QUOTA, 0, pid))
        if process:
            _kernel.AssignProcessToJobObject(self._handle, process)
            _kernel.CloseHandle(process)

    def pids(self) -> list[int]:
        """The job's processes, including those of the jobs inside it."""
        members = _Members()
        # Without a handle, Windows would answer for the caller's own job.
        if self._handle:
            _query(self._handle, _PROCESS_ID_LIST, members)
        return list(members.pids[: members.listed])

    def terminate(self) -> None:
        _kernel.TerminateJobObject(self._handle, 1)

    def close(self) -> None:
        handle, self._handle = self._handle, wintypes.HANDLE()
        if handle:
            _kernel.CloseHandle(handle)


def ends_with_a_job() -> bool:
    """Whether this process is in a job that will end it, such as an SSH login's."""
    inside, limits = wintypes.BOOL(), _Limits(flags=_KILL_ON_JOB_CLOSE)
    _kernel.IsProcessInJob(wintypes.HANDLE(-1), None, ctypes.byref(inside))
    _query(wintypes.HANDLE(), _EXTENDED_LIMIT_INFORMATION, limits)
    return bool(inside and limits.flags & _KILL_ON_JOB_CLOSE)


def _query(job: wintypes.HANDLE, kind: int, answer: ctypes.Structure) -> None:
    _kernel.QueryInformationJobObject(job, kind, ctypes.byref(answer), ctypes.sizeof(answer), None)
