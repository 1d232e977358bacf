"""What Windows has in place of process groups, signals and symbolic links."""

import ctypes
import string
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

IS_HOST = sys.platform == "win32"
CREATE_SUSPENDED = 0x4

# The exit statuses of a crash, from ntstatus.h, each with the signal that POSIX has for it.
CRASHES = {
    0x80000002: ("a misaligned access", "SIGBUS"),
    0x80000003: ("a breakpoint", "SIGTRAP"),
    0xC0000005: ("an access violation", "SIGSEGV"),
    0xC0000006: ("a page that could not be read", "SIGBUS"),
    0xC000001D: ("an illegal instruction", "SIGILL"),
    0xC000008E: ("a division of floats by zero", "SIGFPE"),
    0xC0000094: ("a division of integers by zero", "SIGFPE"),
    0xC0000095: ("an integer overflow", "SIGFPE"),
    0xC0000096: ("a privileged instruction", "SIGILL"),
    0xC00000FD: ("a stack overflow", "SIGSEGV"),
    0xC0000135: ("a DLL that was not found", None),
    0xC0000139: ("a function that a DLL lacks", None),
    0xC000013A: ("Ctrl-C", "SIGINT"),
    0xC0000374: ("a damaged heap", "SIGABRT"),
    0xC0000409: ("abort(), or a damaged stack", "SIGABRT"),
}

# From winnt.h and winbase.h.
_EXTENDED_LIMITS, _KILL_ON_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x101
_REMOVE_DEFINITION = 0x2


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION of a 64-bit process. Only its flags are used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("others", ctypes.c_uint64 * 15),
    )


@cache
def _kernel() -> Any:
    if sys.platform != "win32":
        raise OSError("this is not Windows")
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
    return kernel


def _call(name: str, *arguments: Any) -> int:
    result: int = getattr(_kernel(), name)(*arguments)
    if sys.platform == "win32" and not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class Job:
    """A process and all that it starts. They end when this is closed, or its maker ends."""

    def __init__(self, pid: int) -> None:
        self._handle = ctypes.c_void_p(_call("CreateJobObjectW", None, None))
        limits = _Limits(flags=_KILL_ON_CLOSE)
        given = _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        _call("SetInformationJobObject", self._handle, *given)
        process = ctypes.c_void_p(_call("OpenProcess", _SET_QUOTA_AND_TERMINATE, False, pid))
        try:
            _call("AssignProcessToJobObject", self._handle, process)
        finally:
            _call("CloseHandle", process)

    def end(self) -> None:
        _call("TerminateJobObject", self._handle, 1)
        _call("CloseHandle", self._handle)


@contextmanager
def as_drive(folder: Path) -> Iterator[Path]:
    """The folder under a spare drive letter, as `subst` gives it. A link would take a privilege."""
    taken = _call("GetLogicalDrives")
    spare = [name for bit, name in enumerate(string.ascii_uppercase) if not taken >> bit & 1]
    _call("DefineDosDeviceW", 0, drive := f"{spare[-1]}:", str(folder))
    try:
        yield Path(f"{drive}/")
    finally:
        _call("DefineDosDeviceW", _REMOVE_DEFINITION, drive, str(folder))
