"""What a command costs."""

import ctypes
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36  # see prctl(2)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # the kernel's own count, of the largest process

    def __str__(self) -> str:
        peak = f"largest process {self.peak_bytes / 2**30:.2f} GiB"
        return f"{self.seconds:.1f} s (CPU {self.cpu_seconds:.1f} s, {peak})"


def timed(command: list, folder: Path, env: dict[str, str], status: int = 0) -> Cost:
    # Workers are killed together with their parents, and would then be counted by nobody.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    start = time.monotonic()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | env, stdout=log, stderr=log
        )
        _, ending, used = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        raise SystemExit(f"the exit status should be {status}; see {log.name}")
    seconds, every = time.monotonic() - start, [used]
    with suppress(ChildProcessError):
        while (orphan := os.wait4(-1, os.WNOHANG))[0]:
            every.append(orphan[2])
    cpu_seconds = sum(one.ru_utime + one.ru_stime for one in every)
    return Cost(seconds, cpu_seconds, max(one.ru_maxrss for one in every) << 10)
