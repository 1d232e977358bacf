"""The job server: it imports opgate and reads the run's request once, and forks for each job.

Those take half a second, which is more than most jobs of a small run need for their work. A job's
script hands over its arguments, variables and streams, and then ends as the fork does. The fork
ends if the script is ended, so Snakemake keeps its hold on the job.
"""

import atexit
import gc
import importlib
import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from opgate import files
from opgate.pipeline.launch import SOCKET, TAKEN

# As Snakemake sets them for a job. NumPy reads them when it is imported.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_PRELOADED = ("pipeline.jobs", "stages.merge", "report.fragments", "report.junit", "render.jinja")
_ahead: "dict[Path, Server | None]" = {}  # by working folder, which Snakemake may yet change


class Server:
    """Start it early, so that it imports while the configuration is loaded."""

    def __init__(self) -> None:
        self._socket, self._is_open = socket.socket(socket.AF_UNIX), False
        script = files.ROOT / "scripts" / "job_server.py"
        self._process = subprocess.Popen(
            [sys.executable, script, str(self._socket.fileno())],
            env=os.environ | ONE_THREAD,
            pass_fds=[self._socket.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(self._stop, os.getpid())

    @staticmethod
    def is_possible() -> bool:
        """macOS's libraries are not safe to use in a fork."""
        return sys.platform == "linux"

    @classmethod
    def start_ahead(cls) -> None:
        """For a process that is about to run the workflow."""
        _ahead[Path.cwd()] = cls.where_possible()

    @classmethod
    def where_possible(cls) -> "Server | None":
        return _ahead.pop(Path.cwd(), None) or (cls() if cls.is_possible() else None)

    def open(self, folder: str) -> None:
        """`folder` is the run's, as jobs are given it. Where no socket can be, they do without."""
        assert self._process.stdin
        with suppress(OSError), self._socket:
            self._socket.bind(path := f"{folder}/{SOCKET}")
            Path(path).chmod(0o600)  # before it listens, since it runs what it is told
            self._socket.listen(socket.SOMAXCONN)
            self._process.stdin.write(os.fsencode(folder) + b"\0")
            self._process.stdin.flush()
            self._is_open = True

    def _stop(self, owner: int) -> None:
        if os.getpid() == owner:
            if not self._is_open:
                self._process.kill()
            self._process.communicate()


def preload() -> None:
    """All that is the same for every job."""
    from opgate import codebase
    from opgate.catalog import shipped

    for name in _PRELOADED:
        importlib.import_module(f"opgate.{name}")
    shipped.general()
    codebase.digest()


def main() -> None:
    """Serve until the input ends, which it does with the run."""
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    preload()
    from opgate.pipeline import jobs

    if not (folder := os.read(0, 1 << 16)).endswith(b"\0"):
        return
    jobs.request_in(Path(os.fsdecode(folder[:-1])))
    gc.freeze()
    gc.enable()
    with socket.socket(fileno=int(sys.argv[1])) as listener:
        script = _next_job(listener)
    name = _take_over(script)
    signal.signal(signal.SIGINT, usual)
    jobs.main(name)


def _next_job(listener: socket.socket) -> socket.socket:
    """Returns only in a fork. Between that and the server is another, which waits for it."""
    while 0 not in select.select([0, listener.fileno()], [], [])[0]:
        script, _ = listener.accept()
        if not os.fork():
            if not (job := os.fork()):
                return script
            listener.close()
            status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
            with suppress(OSError):
                script.sendall(bytes([status if status >= 0 else 128 - status]))
            os._exit(0)
        script.close()
        _reap()
    _reap()
    os._exit(0)


def _reap() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _take_over(script: socket.socket) -> str:
    """Become the script, and return its job's name."""
    for place, stream in enumerate(socket.recv_fds(script, len(TAKEN), 3)[1]):
        os.dup2(stream, place)
        os.close(stream)
    with script.makefile("rb") as told:
        name, sys.argv, variables, folder = marshal.load(told)
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    script.sendall(TAKEN)

    def follow() -> None:
        with suppress(OSError):
            script.recv(1)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
    return str(name)
