"""The files that a user's Python reads inside opgate's own process, as `operators.py` does."""

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from opgate import files

_EVENTS = {"open": "open", "ctypes.dlopen": "open", "os.listdir": "list", "os.scandir": "list"}
_OURS = f"{files.PACKAGE}{os.sep}"

touched: dict[str, None] = {}  # as the keys of `Reads`, in order
_users_files: set[str] = set()


def follow(path: Path) -> None:
    """From now on, note what the code in this file reads, and the code that it imports."""
    if not _users_files:
        sys.addaudithook(_note)
    _users_files.add(str(path))


def is_installed(path: str) -> bool:
    """Whether a file is Python's, a package's or opgate's, which count by their versions."""
    return path.startswith(_installed()) or not {"site-packages", "dist-packages"}.isdisjoint(
        path.split(os.sep)  # noqa: PTH206
    )


@cache
def _installed() -> tuple[str, ...]:
    folders = Path(os.__file__).parent, files.PACKAGE, "/proc", "/sys", "/dev"
    return tuple(f"{folder}{os.sep}" for folder in folders)


@cache
def packages() -> list[str]:
    """With their versions: all that the user's code could import."""
    return sorted(one.name for folder in sys.path for one in Path(folder).glob("*.dist-info"))


def _note(event: str, args: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not isinstance(args[0], str | bytes | os.PathLike):
        return
    frame: FrameType | None = sys._getframe(1)
    importing = frame is not None and "importlib" in frame.f_code.co_filename
    while frame and frame.f_code.co_filename not in _users_files:
        # Nothing of opgate's reads a file on behalf of a user's code.
        frame = None if frame.f_code.co_filename.startswith(_OURS) else frame.f_back
    if not frame or (event == "open" and args[2] & os.O_WRONLY):
        return
    path = os.path.abspath(os.fsdecode(args[0]))  # noqa: PTH100
    with suppress(ValueError):
        path = source_from_cache(path)
    if not is_installed(path + os.sep) and not (importing and _EVENTS[event] == "list"):
        touched[f"{_EVENTS[event]}:{path}"] = None
        if path.endswith(".py"):
            _users_files.add(path)
