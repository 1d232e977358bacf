"""The starter project: the time from saving its C file to the verdict."""

import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from timed import timed

OPGATE = str(Path(sys.executable).with_name("opgate"))
THINKING = 3  # seconds between a verdict and the next save


def save(folder: Path, number: int) -> None:
    """An edit that changes the library's bytes, so that every case is run again."""
    with (folder / "mylib/mylib.c").open("a") as source:
        source.write(f"int edit_{time.time_ns()}(void) {{ return {number}; }}\n")


def edits(folder: Path, repeats: int) -> None:
    if not (folder / "mylib").exists():
        timed([OPGATE, "init"], folder, {})
    timed([OPGATE, "run"], folder, {})
    seconds = []
    for number in range(repeats):
        save(folder, number)
        seconds.append(timed([OPGATE, "run"], folder, {}).seconds)
        assert "2 operators verified now" in (folder / "log").read_text()
    print(f"starter, after a save: {statistics.median(seconds):.1f} s", flush=True)
    print(
        f"the same under --watch: {statistics.median(watched(folder, repeats)):.1f} s", flush=True
    )


def watched(folder: Path, repeats: int) -> list[float]:
    seconds, saved = [], 0.0
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = [OPGATE, "run", "--watch"]
    with subprocess.Popen(command, cwd=folder, start_new_session=True, **streams) as process:
        try:
            for line in process.stdout:
                if line.startswith("Verdict: PASS") and saved:
                    seconds.append(time.monotonic() - saved)
                if len(seconds) == repeats:
                    return seconds
                if line.startswith("Watching"):
                    time.sleep(THINKING)
                    save(folder, len(seconds))
                    saved = time.monotonic()
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    raise SystemExit("--watch ended by itself")
