"""What a Python worker needs of its operating system. The library's environment has no psutil."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

_MOST_MODULES, _LONGEST_PATH = 8192, 32768
_NO_ERROR_BOXES = 0x8003  # SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SEM_NOOPENFILEERRORBOX


def native_files() -> list[str]:
    """The libraries that this process has loaded."""
    if sys.platform == "win32":
        return _on_windows()
    if sys.platform == "darwin":
        loader = ctypes.CDLL(None)
        loader._dyld_get_image_name.restype = ctypes.c_char_p
        names = map(loader._dyld_get_image_name, range(loader._dyld_image_count()))
        return [os.fsdecode(name) for name in names if name]
    maps = Path("/proc/self/maps")
    lines = os.fsdecode(maps.read_bytes()).splitlines() if maps.exists() else []
    return [line[line.index("/") :] for line in lines if "/" in line]


def _on_windows() -> list[str]:
    kernel, this_process = ctypes.WinDLL("kernel32"), ctypes.c_void_p(-1)
    modules, used = (ctypes.c_void_p * _MOST_MODULES)(), ctypes.c_uint32()
    kernel.K32EnumProcessModules(this_process, modules, ctypes.sizeof(modules), ctypes.byref(used))
    found, name = [], ctypes.create_unicode_buffer(_LONGEST_PATH)
    for module in filter(None, modules):
        if kernel.GetModuleFileNameW(ctypes.c_void_p(module), name, _LONGEST_PATH):
            found.append(name.value)
    return found


def crash_quietly() -> None:
    """On Windows, a crash would otherwise wait in a dialog, and be taken for a hang."""
    if sys.platform == "win32":
        ctypes.WinDLL("kernel32").SetErrorMode(_NO_ERROR_BOXES)
