"""`opgate run --watch`: Snakemake again on each save, from a process that has done its imports."""

import atexit
import gc
import importlib
import multiprocessing
import os
import signal
import stat
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from opgate import hiding
from opgate.cli import snakemake, watched
from opgate.config.schema import ConfigFile
from opgate.documents.check import adapter
from opgate.errors import UserError
from opgate.files import shown
from opgate.library.schema import BindingsFile, IssuesFile
from opgate.pipeline import server, start
from opgate.text import one_line, some
from opgate.tracking import reads

_LOOK_EVERY = 0.05  # seconds
_MOST_IN_A_ROW = 3  # runs for a file that changes during each, and so is taken for their product
_GRACE_SECONDS = 3
_CONTEXT: Any = multiprocessing.get_context("fork" if server.Server.is_possible() else "spawn")
_OF_SNAKEMAKE = ("cli", "api", "workflow", "executors.local", "scheduling.job_scheduler")

Stamps = dict[str, tuple[int | str, ...]]


def watch(words: Sequence[str]) -> NoReturn:
    """Until it is interrupted."""
    if any(word.startswith(("-d", "--directory")) for word in words):
        raise UserError("--watch works in the current folder; leave out --directory")
    with suppress(KeyboardInterrupt):
        _preload()
        _loop(words)
    sys.exit(130)


def _loop(words: Sequence[str]) -> None:
    keys, again, run = _to_watch(words, []), Counter[str](), _Run(words)
    try:
        while True:
            before, began = _stamps(keys), time.time_ns()
            run.to_its_end()
            keys = _to_watch(words, keys)
            now, run = _stamps(keys), _Run(words)
            during = [key for key in keys if _has_changed(key, before, now, began)]
            again = Counter({key: again[key] + 1 for key in during})
            if restless := [key for key in during if again[key] > _MOST_IN_A_ROW]:
                _say(f"{_named(restless)} changed during each run, so that starts no more of them")
            if not (changed := [key for key in during if key not in restless]):
                _say("Watching for changes. Ctrl-C ends it.")
                changed = _next_change(now)
                again.clear()
            _say(f"\nChanged: {_named(changed)}")
    finally:
        run.cancel()


def _preload() -> None:
    """Nothing of the user's is loaded here, so each run starts as clean as a new process."""
    for name in _OF_SNAKEMAKE:
        with suppress(ImportError):  # they only save time
            importlib.import_module(f"snakemake.{name}")
    server.preload()
    for schema in (ConfigFile, BindingsFile, IssuesFile):
        adapter(schema)
    gc.freeze()


class _Run:
    """One run of Snakemake, which is made ready before it is wanted."""

    def __init__(self, words: Sequence[str]) -> None:
        waiting, self._go = _CONTEXT.Pipe(duplex=False)
        self._process = _CONTEXT.Process(target=_when_told, args=(waiting, self._go, words))
        with _deaf():
            self._process.start()
        waiting.close()

    def to_its_end(self) -> None:
        with suppress(OSError):  # it has been killed meanwhile, and the next one will not be
            self._go.send(True)
        self._process.join()
        self._go.close()

    def cancel(self) -> None:
        """Ctrl-C reaches a run too, and it then ends its jobs. Any other is ended here."""
        self._go.close()
        self._process.join(_GRACE_SECONDS)
        self._process.kill()


def _when_told(waiting: Connection, other_end: Connection, words: Sequence[str]) -> None:
    other_end.close()
    try:
        with suppress(EOFError, KeyboardInterrupt):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            start.watched()
            server.Server.start_ahead()
            waiting.recv()
            snakemake.run_here(list(words))
    except UserError as error:
        _say(hiding.scrub(f"opgate: {error}"))
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        atexit._run_exitfuncs()  # the run's closing words, which such a process would leave out


def _to_watch(words: Sequence[str], otherwise: Iterable[str]) -> list[str]:
    """While the configuration cannot be loaded, all that was watched before is too."""
    with ProcessPoolExecutor(1, _CONTEXT) as apart:
        with _deaf():
            found = apart.submit(watched.keys, words)
        keys, whole = found.result()
    return keys if whole else list(dict.fromkeys([*keys, *otherwise]))


@contextmanager
def _deaf() -> Iterator[None]:
    """A process that is started meanwhile takes no notice of Ctrl-C, and so prints no traceback."""
    heard: list[object] = []
    usual = signal.signal(signal.SIGINT, lambda *told: heard.append(told))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if heard:
        raise KeyboardInterrupt


def _stamps(keys: Iterable[str]) -> Stamps:
    return {key: _stamp(key) for key in keys}


def _stamp(key: str) -> tuple[int | str, ...]:
    """A file's begins with the time of its last change."""
    kind, _, path = key.partition(":")
    try:
        if kind == "list":
            return (reads.listing(path, os.listdir(path), Path("/")),)  # noqa: PTH208
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return ()
    if stat.S_ISDIR(found.st_mode):
        return ("folder",)
    return max(found.st_ctime_ns, found.st_mtime_ns), found.st_ctime_ns, found.st_size, found.st_ino


def _has_changed(key: str, before: Stamps, now: Stamps, began: int) -> bool:
    if key in before:
        return before[key] != now[key]
    return any(isinstance(one, int) and began <= one <= time.time_ns() for one in now[key][:1])


def _next_change(stamps: Stamps) -> list[str]:
    """Once things are still again: an editor may save in several steps."""
    now = stamps
    while True:
        began = time.monotonic()
        earlier, now = now, _stamps(stamps)
        if now == earlier and now != stamps:
            return [key for key in stamps if now[key] != stamps[key]]
        # With many thousands of files, looking takes at most a fifth of a core.
        time.sleep(max(_LOOK_EVERY, 4 * (time.monotonic() - began) * (now == stamps)))


def _named(keys: Iterable[str]) -> str:
    return one_line(some([*dict.fromkeys(shown(Path(key.partition(":")[2])) for key in keys)]))


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
