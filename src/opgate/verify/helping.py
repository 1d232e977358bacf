"""Jobs that end early take operators from the far end of their target's other shards.

What an operator costs cannot be known beforehand, so one shard would otherwise end the run alone.
All of this is in the run's folder. An operator stays its own job's to account for.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from opgate import files


def expect(run: Path, target: str, shard: str) -> None:
    """Until this job has begun, a job that ends makes room for it, and helps no other."""
    files.write(run / "waiting" / f"{target}.{shard}", "")


class Team:
    """One job's view of those of its target. Unless it `is_open`, the job works alone."""

    def __init__(self, run: Path, target: str, shard: str, is_open: bool) -> None:
        self._waiting, self._folder = run / "waiting", run / "team" / target
        self._shard, self._is_open = shard, is_open
        (self._waiting / f"{target}.{shard}").unlink(missing_ok=True)

    def offer(self, ops: Sequence[str]) -> None:
        if self._is_open:
            files.write(self._folder / f"{self._shard}.json", json.dumps(ops))

    def offered(self) -> Iterator[str]:
        """Each time, the last operator of the job that has the most left."""
        tried: set[str] = set()
        while self._is_open and not any(self._waiting.glob("[!.]*")):
            begun = tried | {one.stem for one in self._folder.glob("*.begun")}
            lists = (json.loads(one.read_bytes()) for one in self._folder.glob("[!.]*.json"))
            left = ([op for op in ops if op not in begun] for ops in lists)
            if not (most := max(left, key=len, default=None)):
                return
            tried.add(most[-1])
            yield most[-1]

    @contextmanager
    def taken(self, op: str, own: bool) -> Iterator[bool]:
        """Whether it is for this job to run. Its own job waits for a helper, who may die."""
        if not self._is_open:
            yield True
            return
        begun, done, locked = (self._folder / f"{op}.{end}" for end in ("begun", "done", "lock"))
        lock = FileLock(locked)
        with suppress(Timeout):
            lock.acquire(blocking=own)
        try:
            due = lock.is_locked and not done.exists() and (own or not begun.exists())
            begun.touch()
            yield due
            if due:
                done.touch()
        finally:
            lock.release()
