"""What one invocation of the workflow was asked for, and the files that its jobs share."""

import json
import pickle
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgate import files
from opgate.config.layout import Layout
from opgate.config.plan import Plan
from opgate.errors import UserError


@dataclass(frozen=True)
class Order:
    plan: Plan
    run: str  # names the folder
    rerun_failed: bool = False
    force: bool = False
    wanted: tuple[tuple[str, str], ...] = ()  # the (target, operator) files that were named
    reporting: bool = True
    fuzzing: bool = False
    benching: bool = False
    releasing: bool = False
    cores: int = 1
    parallel: int = 1  # how many jobs can really run at once: `cores` may overstate the machine

    @property
    def layout(self) -> Layout:
        return Layout(self.plan.outdir)

    @property
    def folder(self) -> Path:
        return Layout(self.plan.home).runs / self.run

    @property
    def ops(self) -> list[str]:
        """The operators whose modules are needed."""
        selected = self.plan.bound_ops if self.reporting else []
        return list(dict.fromkeys([*selected, *(op for _, op in self.wanted)]))

    def save(self) -> None:
        files.write(self.folder / "order.pickle", pickle.dumps(self), private=True)

    @staticmethod
    def load(folder: Path) -> "Order":
        try:
            order: Order = pickle.loads((folder / "order.pickle").read_bytes())
        except FileNotFoundError:
            raise UserError(f"this job's run is over, or {folder} is not shared with it") from None
        order.plan.activate()
        return order

    def owe(self, target: str, ops: Sequence[str]) -> None:
        """Tell the jobs what is due. It is decided once, since files may change as they run."""
        if self.folder.exists():
            files.write(self.folder / "due" / target, json.dumps(ops))

    def owed(self, target: str) -> list[str]:
        path = self.folder / "due" / target
        return list(json.loads(path.read_bytes())) if path.exists() else []

    def announce(self, job: str, **event: Any) -> None:
        """Add to a job's own log of events: appends to a shared file are not safe over NFS."""
        (self.folder / "events").mkdir(exist_ok=True)
        with (self.folder / "events" / f"{job}.jsonl").open("a", encoding="utf-8") as log:
            log.write(json.dumps({**event, "at": time.time()}) + "\n")


class Events:
    """Reads what the jobs have announced since it was last asked."""

    def __init__(self, order: Order) -> None:
        self.folder, self.read = order.folder / "events", dict[Path, int]()

    def new(self) -> list[dict[str, Any]]:
        return sorted(self._unread(), key=lambda event: event["at"])

    def _unread(self) -> Iterator[dict[str, Any]]:
        for path in self.folder.glob("*.jsonl"):
            with path.open("rb") as log:
                log.seek(self.read.get(path, 0))
                complete = log.read().rpartition(b"\n")[0]
            if complete:
                self.read[path] = self.read.get(path, 0) + len(complete) + 1
                for line in complete.splitlines():
                    with suppress(ValueError):  # cut short by a full disk
                        yield json.loads(line)
