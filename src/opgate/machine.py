"""What this machine has."""

import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def processor() -> str:
    text = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    parts = re.findall(r"(?m)^(?:model name|cpu family|model|CPU part)\s*: (.*)", text)
    return " ".join([platform.machine(), *dict.fromkeys(parts or [platform.processor()])])


def memory_mb() -> int:
    """What a run may use: four fifths of the machine's, or of its container's."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.virtual_memory().total * 4 // 5 >> 20)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):  # no such control group, or the limit is "max"
            memory = min(memory, int(Path("/sys/fs/cgroup", name).read_text()))
    return memory * 4 // 5 >> 20
