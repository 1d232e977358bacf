"""Carrying the jobs' events to Snakemake's own process, through the run's folder."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from opgate.stages.events import Event


def append(folder: Path, job: str, event: Event) -> None:
    """Each job has a file of its own: appends to a shared one are not safe over NFS."""
    (folder / "events").mkdir(exist_ok=True)
    with (folder / "events" / f"{job}.jsonl").open("a", encoding="utf-8") as log:
        log.write(json.dumps([time.time(), *event]) + "\n")


class Reader:
    def __init__(self, folder: Path) -> None:
        self._folder, self._read = folder / "events", dict[Path, int]()

    def new(self) -> list[Event]:
        """What the jobs have said since it was last asked."""
        return [event for _, event in sorted(self._unread(), key=lambda one: one[0])]

    def _unread(self) -> Iterator[tuple[float, Event]]:
        for path in self._folder.glob("*.jsonl"):
            with path.open("rb") as log:
                log.seek(self._read.get(path, 0))
                complete = log.read().rpartition(b"\n")[0]
            if complete:
                self._read[path] = self._read.get(path, 0) + len(complete) + 1
                for line in complete.splitlines():
                    with suppress(ValueError):  # cut short by a full disk
                        at, *fields = json.loads(line)
                        yield at, Event(*fields)
