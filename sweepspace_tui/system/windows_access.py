"""Windows access lists that name the user, whether or not the process is elevated."""

import ctypes
import functools
import sys
from ctypes import wintypes
from pathlib import Path

assert sys.platform == "win32"

_THIS_PROCESS = wintypes.HANDLE(-1)
_TOKEN_QUERY = 8
_TOKEN_USER = 1
_SDDL_REVISION = 1

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)


class _Attributes(ctypes.Structure):
    _fields_ = (
        ("length", wintypes.DWORD),
        ("descriptor", wintypes.LPVOID),
        ("inherit_handle", wintypes.BOOL),
    )


def create_for_user(folder: Path) -> None:
    """Creates a folder for the user, the system and administrators. Its contents inherit that."""
    grants = "".join(f"(A;OICI;FA;;;{who})" for who in (user_sid(), "SY", "BA"))
    descriptor = wintypes.LPVOID()
    _check(
        _security.ConvertStringSecurityDescriptorToSecurityDescriptorW(
            f"D:P{grants}", _SDDL_REVISION, ctypes.byref(descriptor), None
        )
    )
    try:
        attributes = _Attributes(ctypes.sizeof(_Attributes), descriptor, False)
        _check(_kernel.CreateDirectoryW(str(folder), ctypes.byref(attributes)), str(folder))
    finally:
        _kernel.LocalFree(descriptor)


@functools.cache
def user_sid() -> str:
    token, size, text = wintypes.HANDLE(), wintypes.DWORD(), wintypes.LPWSTR()
    # TOKEN_USER starts with a pointer to the SID, which follows it and has at most 68 bytes.
    user = (wintypes.LPVOID * 32)()
    _check(_security.OpenProcessToken(_THIS_PROCESS, _TOKEN_QUERY, ctypes.byref(token)))
    try:
        _check(
            _security.GetTokenInformation(
                token, _TOKEN_USER, user, ctypes.sizeof(user), ctypes.byref(size)
            )
        )
        _check(_security.ConvertSidToStringSidW(wintypes.LPVOID(user[0]), ctypes.byref(text)))
        return str(text.value)
    finally:
        _kernel.LocalFree(text)
        _kernel.CloseHandle(token)


def _check(succeeded: int, path: str | None = None) -> None:
    if not succeeded:
        code = ctypes.get_last_error()
        raise OSError(None, ctypes.FormatError(code), path, code)
