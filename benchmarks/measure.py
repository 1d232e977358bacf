"""Run a command, and report its wall time, its CPU time, and its largest job's memory.

    python benchmarks/measure.py snakemake report --cores 8 --config tier=full only=native

A job's memory is the resident size of its process and all that it started, read every 200 ms.
"""

import contextlib
import resource
import sys
import time
from collections import Counter

import psutil


def resident(process: psutil.Process) -> int:
    return sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))


def main() -> int:
    start, peaks, most = time.monotonic(), Counter[str](), 0
    command = psutil.Popen(sys.argv[1:])
    while command.poll() is None:
        with contextlib.suppress(psutil.Error):
            most = max(most, resident(command))
            for process in command.children(recursive=True):
                # A job is a fork of the job server, and so is known by its log.
                logs = (one.path.partition("work/logs/")[2] for one in process.open_files())
                for job in filter(None, logs):
                    peaks[job] = max(peaks[job], resident(process))
        time.sleep(0.2)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"wall {time.monotonic() - start:.0f} s, CPU {used.ru_utime + used.ru_stime:.0f} s")
    print(f"all jobs together: {most / 2**30:.2f} GiB")
    for job, peak in peaks.most_common(5):
        print(f"{job}: {peak / 2**30:.2f} GiB")
    return int(command.returncode)


if __name__ == "__main__":
    sys.exit(main())
