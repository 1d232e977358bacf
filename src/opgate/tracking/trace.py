"""Running programs under the tracer, and turning its log into what they depend on."""

import io
import marshal
import os
import platform
import re
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from opgate.tracking import reads
from opgate.tracking.reads import UNKNOWN, Reads

SWITCH = "OPGATE_NO_TRACE"
PRIVILEGED = "it runs a set-user-ID program"
_TRACER = Path(__file__).with_name("tracer.py")
_READING, _WRITING = {"open", "run", "update"}, {"make", "change", "update"}
# Python checks a module's source each time, so its cached bytecode adds nothing.
_NO_INPUT = re.compile(r"^/dev/(?!shm/)|/__pycache__(/|$)|\.\w+-\d+(\.opt-\d)?\.pyc(\.\d+)?$")


@cache
def _lacking() -> str:
    if os.environ.get(SWITCH):
        return f"{SWITCH} is set"
    release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if sys.platform != "linux" or release < (5, 8):
        return "only Linux 5.8 and later can tell what a program reads"
    from opgate.tracking.tracer import MACHINES

    known = platform.machine() in MACHINES and sys.maxsize > 1 << 32
    return "" if known else f"programs cannot be traced on {platform.machine()}"


@dataclass
class _Touched:
    first: str  # the kind of the first event
    stamp: Any  # how that found it
    kinds: set[str] = field(default_factory=set)
    readers: set[str] = field(default_factory=set)  # the names of the programs that opened it


class Trace:
    """All that the commands given to `wrapped` have touched so far."""

    def __init__(self, outdir: Path, ignored: Iterable[Path] = (), blind: str = "") -> None:
        """Paths at or below `ignored` are left out. With a reason to be `blind`, all are."""
        self.outdir, self.blind = outdir, blind or _lacking()
        self._ignored = tuple(f"{one}/" for path in ignored for one in {path, path.resolve()})
        self._log, self._read = None if self.blind else _memory_file(), 0
        self._touched: dict[str, _Touched] = {}
        self._listed: dict[str, list[str]] = {}
        self._links: set[str] = set()
        self._connected = False
        self._programs: set[str] = set()
        self._commands: set[str] = set()
        self._search_starts: set[str] = set()  # the first folder of each command's `PATH`
        self._latest: tuple[tuple[int, int], Reads] | None = None
        if self._log:
            import fcntl

            fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)

    @contextmanager
    def wrapped(self, command: Sequence[str | Path], popen: Mapping[str, Any]) -> Iterator[Any]:
        """The arguments for `Popen` that run this command under the tracer."""
        if not self._log:
            yield command, popen
            return
        # The command's variables, such as LD_PRELOAD, are not for the tracer's own Python.
        env = dict(popen.get("env") or os.environ)
        self._commands.add(str(command[0]))
        self._search_starts.add(os.path.abspath(os.get_exec_path(env)[0]))  # noqa: PTH100
        with _memory_file() as request:
            request.write(marshal.dumps((list(map(str, command)), env)))
            request.seek(0)
            shared = request.fileno(), self._log.fileno()
            tracer = [sys.executable, "-I", "-S", str(_TRACER), *map(str, shared)]
            yield tracer, {**popen, "env": None, "pass_fds": shared}

    @property
    def active(self) -> bool:
        return self._log is not None

    def add_programs(self, names: Iterable[str]) -> None:
        """Programs that were looked up on `PATH` for the commands, before they ran."""
        self._programs.update(name for name in names if Path(name).name == name)

    def missed(self, path: Path) -> bool:
        """Whether commands were run, and none touched this file."""
        self._catch_up()
        return bool(self._commands) and str(path.resolve()) not in self._touched

    def opened(self) -> dict[str, set[str]]:
        """Each file that was there to be read, with the names of the programs that read it."""
        self._catch_up()
        return {
            path: one.readers
            for path, one in self._touched.items()
            if one.readers and isinstance(one.stamp, tuple) and not self._is_ignored(path)
        }

    def needed_privileges(self) -> bool:
        """Whether a set-user-ID program was run. Under the tracer, it does not get its rights."""
        self._catch_up()
        for path in (path for path, one in self._touched.items() if "run" in one.kinds):
            with suppress(OSError):
                if Path(path).stat().st_mode & (stat.S_ISUID | stat.S_ISGID):
                    return True
        return False

    def reads(self, network: bool = True) -> Reads:
        """What came over the `network` cannot be checked, unless the caller answers for it."""
        self._catch_up()
        if self._commands and not self._touched:
            self.blind = self.blind or "the tracer saw nothing"
        progress = self._read, len(self._programs)
        if not self._latest or self._latest[0] != progress:
            self._latest = progress, self._collected()
        found, online = self._latest[1], "it used the network" * (network and self._connected)
        return Reads(dict(found.found), dict(found.rewritten), self.blind or online)

    def _collected(self) -> Reads:
        result = Reads()
        written = {path for path, one in self._touched.items() if one.kinds & _WRITING}
        new = {path for path in written if self._touched[path].stamp is None}
        for path, one in self._touched.items():
            if not self._is_ignored(path):
                self._add(result, path, one, path in written or _is_below(path, new))
        filled = {path.rpartition("/")[0] for path in written}
        for path, names in self._listed.items():
            # nvcc lists the system's temporary folder, to find its own files there.
            scratch = path in filled and path in ("/tmp", tempfile.gettempdir())
            if not (scratch or self._is_ignored(path) or _is_below(f"{path}/", new)):
                now = reads.state(key := f"list:{path}", self.outdir)
                same = path in filled or now == reads.listing(path, names, self.outdir)
                result.found[key] = now if same else UNKNOWN
        for path in self._links - written:
            if not (self._is_ignored(path) or _is_below(path, new)):
                result.found[f"link:{path}"] = reads.state(f"link:{path}", self.outdir)
        for name in self._programs | self._searched():
            result.found[f"program:{name}"] = reads.state(f"program:{name}", self.outdir)
        return result

    def _add(self, result: Reads, path: str, one: _Touched, own: bool) -> None:
        from opgate.tracking.tracer import stamp

        was_read = bool(one.kinds & _READING)
        if one.stamp == "special" or (own and one.first in ("make", "change") and not one.stamp):
            return
        key = f"{'open' if was_read else 'look'}:{path}"
        value, now = reads.state(key, self.outdir), stamp(path)
        if not own:
            result.found[key] = value if now == one.stamp else UNKNOWN
        elif one.first == "make" or not any(isinstance(each, tuple) for each in (now, one.stamp)):
            return
        elif was_read and now == one.stamp:
            result.found[key] = value
        elif was_read or one.stamp is None:
            # Such as a cache of compiled kernels: the next run finds what this one did not.
            result.rewritten[key] = value

    def _searched(self) -> set[str]:
        """The names that were looked up on `PATH`, which may list other folders next time."""
        parts = (path.rpartition("/") for path in self._touched if path not in self._commands)
        return {name for folder, _, name in parts if folder in self._search_starts}

    def _is_ignored(self, path: str) -> bool:
        return f"{path}/".startswith(self._ignored) or bool(_NO_INPUT.search(path))

    def _catch_up(self) -> None:
        if not self._log:
            return
        size = os.fstat(self._log.fileno()).st_size
        stream, start = io.BytesIO(os.pread(self._log.fileno(), size, self._read)), self._read
        with suppress(EOFError):
            while True:
                self._take(*marshal.load(stream))
                self._read = start + stream.tell()

    def _take(self, kind: str, name: bytes, found: Any, program: bytes) -> None:
        path = _plain(os.fsdecode(name))
        if path.startswith(self._ignored):  # a link may lead out again, as Wine's drives do
            path = os.path.realpath(path)
        if kind == "blind":
            self.blind = name.decode()
        elif kind == "connect":
            self._connected = True
        elif kind == "list":
            self._listed.setdefault(path, list(map(os.fsdecode, found)))
        elif kind == "link":
            self._links.add(path)
        else:
            one = self._touched.setdefault(path, _Touched(kind, found))
            one.kinds.add(kind)
            if kind in _READING:
                one.readers.add(os.fsdecode(program).rpartition("/")[2])


def _memory_file() -> io.FileIO:
    return io.FileIO(os.memfd_create("opgate-trace"), "r+")


def _plain(path: str) -> str:
    """Without `.` and `..`, where the latter follows links as the kernel does."""
    before, up, rest = f"{path}/".rpartition("/../")
    return os.path.normpath(f"{_real(f'{before}/..')}/{rest}" if up else path).replace("//", "/")


_real = cache(os.path.realpath)


def _is_below(path: str, folders: set[str]) -> bool:
    while path := path.rpartition("/")[0]:
        if path in folders:
            return True
    return False
