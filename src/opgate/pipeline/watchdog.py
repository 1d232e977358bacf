"""Ending a run's jobs with the run. After a `kill -9`, Snakemake's own would go on as orphans."""

import os
import platform
import sys
import threading
from pathlib import Path

from opgate import windows


def _path(folder: Path) -> Path:
    # A cluster's file system may not share locks, so only jobs on the same machine are tied.
    return folder / f"watchdog-{platform.node()}"


def hold(folder: Path) -> None:
    """Take a lock that lasts exactly as long as this process."""
    if sys.platform == "win32":
        windows.Job(os.getpid())  # which all jobs join by themselves, and end with
    else:
        import fcntl

        fcntl.flock(os.open(_path(folder), os.O_CREAT | os.O_RDWR, 0o666), fcntl.LOCK_EX)


def follow(folder: Path) -> None:
    """Exit when the holder does. Whatever this process has started then ends too."""
    if sys.platform != "win32" and _path(folder).exists():
        import fcntl

        def wait(descriptor: int) -> None:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            os._exit(1)

        threading.Thread(target=wait, args=[os.open(_path(folder), os.O_RDWR)], daemon=True).start()
