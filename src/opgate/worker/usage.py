"""What a worker's processes are using.

Linux is asked directly, since psutil gives neither a peak nor the states of threads there.
"""

import mmap
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_IS_LINUX, _PROC = sys.platform == "linux", Path("/proc")
# Places in /proc/PID/stat, counted from the field after the program's name. See proc_pid_stat(5).
_STATE, _TIMES, _RESIDENT = 0, slice(11, 15), 21


class Usage(NamedTuple):
    cpu_seconds: float = 0.0
    resident: int = 0  # bytes, of the largest process: forks share most of theirs
    runnable: bool = False  # some thread has a core, or is waiting for one
    peak: int = 0  # the most bytes that any of them has had resident

    def charge(self, earlier: "Usage", seconds: float) -> float:
        """How much of the `seconds` since `earlier` count: not those spent waiting for a core."""
        used = max(self.cpu_seconds - earlier.cpu_seconds, 0.0)
        return min(used, seconds) if self.runnable else seconds


def of_group(group: int) -> Usage:
    if not _IS_LINUX:
        return _by_psutil(group)
    if not (members := dict(_stats(_members(group)))):
        return Usage()
    ticks = sum(int(time) for stat in members.values() for time in stat[_TIMES])
    threads = (stat for path in members for _, stat in _stats(path.glob("task/*")))
    return Usage(
        ticks / os.sysconf("SC_CLK_TCK"),
        max(int(stat[_RESIDENT]) for stat in members.values()) * mmap.PAGESIZE,
        any(stat[_STATE] == b"R" for stat in threads),
        peak_of_group(group),
    )


def peak_of_group(group: int) -> int:
    """Only that part of the usage, which is far cheaper for a library with many threads."""
    if not _IS_LINUX:
        return _by_psutil(group).peak
    return (
        max((_figure(path / "status", "VmHWM:") or 0 for path in _members(group)), default=0) << 10
    )


def _by_psutil(group: int) -> Usage:
    """Nothing tells whether a process waits for a core, so all of its time counts."""
    import psutil

    members, sizes = [], []
    if sys.platform == "win32":
        with suppress(psutil.Error):
            members = [first := psutil.Process(group), *first.children(recursive=True)]
    else:
        for one in psutil.process_iter():
            with suppress(OSError):
                members += [one] * (os.getpgid(one.pid) == group)
    for one in members:
        with suppress(psutil.Error):
            sizes.append(one.memory_info())
    peak = max((getattr(one, "peak_wset", one.rss) for one in sizes), default=0)  # macOS has none
    return Usage(resident=max((one.rss for one in sizes), default=0), peak=peak)


def offer_first(group: int) -> None:
    """If the machine runs out of memory, the kernel is to kill this worker and not its judge."""
    for path in _members(group):
        with suppress(OSError):
            (path / "oom_score_adj").write_text("1000")


def oom_kills() -> int:
    """How many processes the kernel has killed for memory: in our control group, or else in all."""
    counts = (_figure(path, "oom_kill") for path in _oom_counters())
    return next((count for count in counts if count is not None), 0)


def _oom_counters() -> Iterator[Path]:
    with suppress(OSError):
        for line in (_PROC / "self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if "memory" in controllers.split(","):
                yield Path(f"/sys/fs/cgroup/memory{group}/memory.oom_control")
            elif not controllers:
                yield Path(f"/sys/fs/cgroup{group}/memory.events")
    yield _PROC / "vmstat"


def _figure(path: Path, name: str) -> int | None:
    with suppress(OSError):
        if found := re.search(rf"(?m)^{name}\s+(\d+)", path.read_text(errors="replace")):
            return int(found[1])
    return None


def _members(group: int) -> Iterator[Path]:
    with suppress(OSError):
        for name in filter(str.isdigit, os.listdir(_PROC) if _IS_LINUX else ()):  # noqa: PTH208
            with suppress(OSError):  # it has just ended
                if os.getpgid(int(name)) == group:
                    yield _PROC / name


def _stats(folders: Iterable[Path]) -> Iterator[tuple[Path, list[bytes]]]:
    with suppress(OSError):
        for path in folders:
            with suppress(OSError):
                if fields := (path / "stat").read_bytes().rpartition(b")")[2].split():
                    yield path, fields
