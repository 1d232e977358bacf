"""Starting programs so that none outlives the process that started it."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from opgate import windows
from opgate.tracking.trace import Trace

# Waits for its input to end, which happens when we close it or die, even by SIGKILL. It then
# stops its process group: politely first, for programs that have children elsewhere.
_LIFELINE = "trap '' INT; read _; kill -INT 0; sleep 0.5; kill -KILL 0"
_SIGNAL_SECONDS = 0.2  # for a signal to a group to take effect in all its members


class Group:
    """A program and everything it starts, which end together."""

    def __init__(
        self, command: Sequence[str | Path], trace: Trace | None = None, **popen: Any
    ) -> None:
        self._lifeline, self._traced = None, bool(trace and trace.active)
        self._job: windows.Job | None = None
        if windows.IS_HOST:
            popen["creationflags"] = windows.CREATE_SUSPENDED  # or it could start others too early
        else:
            self._lifeline = subprocess.Popen(
                ["/bin/sh", "-c", _LIFELINE],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
            popen["process_group"] = self._lifeline.pid
        try:
            plain = contextlib.nullcontext((command, popen))
            with trace.wrapped(command, popen) if trace else plain as (words, given):
                self.process: subprocess.Popen[bytes] = subprocess.Popen(words, **given)
        except OSError:
            self._end_lifeline()
            raise
        self.id = (self._lifeline or self.process).pid
        if windows.IS_HOST:
            self._start_in_a_job()

    def _start_in_a_job(self) -> None:
        import psutil

        try:
            self._job = windows.Job(self.id)
            psutil.Process(self.id).resume()
        except BaseException:
            self.kill()
            raise

    def wait(self, seconds: float | None) -> int | None:
        """The exit status, or None if the program is still running after `seconds`."""
        try:
            return self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def tracer_was_killed(self) -> bool:
        """The tracer passes a program's signal on as a status, so one of its own is told apart."""
        return self._traced and (self.process.poll() or 0) < 0

    def lost_only_its_tracer(self) -> bool:
        """That is a signal to a process of ours. One to the whole group may be the program's."""
        if not (self._lifeline and self.tracer_was_killed()):
            return False
        time.sleep(_SIGNAL_SECONDS)
        flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
        return os.waitid(os.P_PID, self._lifeline.pid, flags) is None

    def kill(self) -> None:
        self._end_lifeline()
        if self._job:
            self._job.end()
            self._job = None
        self.process.kill()
        self.process.wait()

    def interrupt(self, seconds: float) -> None:
        """Ask the program to stop, and kill the group once it has or `seconds` have passed."""
        if os.name == "posix" and self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            self.wait(seconds)
        self.kill()

    def _end_lifeline(self) -> None:
        # Until the lifeline is waited for, its id cannot pass to another process or group.
        if self._lifeline:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._lifeline.pid, signal.SIGKILL)
            self._lifeline.communicate()
            self._lifeline = None


def run(
    command: Sequence[str | Path],
    log: IO[bytes],
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: float | None = None,
    trace: Trace | None = None,
) -> bool:
    """Run a program to its end with all its output in `log`, and say whether it succeeded."""
    log.write(f"$ {subprocess.list2cmdline(command)}\n".encode(errors="replace"))
    log.flush()
    try:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        group = Group(command, trace, env=env, cwd=cwd, **streams)
    except OSError as error:
        log.write(f"error: cannot run {command[0]}: {error.strerror}\n".encode(errors="replace"))
        return False
    try:
        status = group.wait(timeout)
        if status and (status < 0 or status - 128 in (9, 15)):
            log.write(f"error: Killed: {command[0]}\n".encode(errors="replace"))
        return status == 0
    finally:
        group.interrupt(2)
