"""Showing the jobs' events: live bars on a terminal, and plain lines anywhere else."""

import os
import threading
from collections import Counter, defaultdict
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from opgate.pipeline.order import Events, Order
from opgate.text import headline, tally

_INTERVAL = 0.1


class Progress:
    def __init__(self, order: Order) -> None:
        self._events, self._done = Events(order), threading.Event()
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(24),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            console=self._console,
            transient=True,
            disable=not self._console.is_interactive or bool(os.environ.get("CI")),
        )
        self._tasks: dict[str, TaskID] = {}
        self._planned: Counter[str] = Counter()
        self._totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._done.set()
        self._thread.join()
        self._show_new()
        if self._tasks:
            self._bars.stop()

    def _follow(self) -> None:
        while not self._done.wait(_INTERVAL):
            self._show_new()

    def _show_new(self) -> None:
        for event in self._events.new():
            (self._plain if self._bars.disable else self._live)(event)

    def _plain(self, event: dict[str, Any]) -> None:
        if "outcome" in event:
            self._console.print(f"{event['name']}: {headline(event['outcome'])}")
        elif "totals" in event:
            self._console.print(f"{event['name']}: {event['op']}: {tally(event['totals'])}")
        elif "started" in event:
            self._console.print(f"{event['name']}: {event['started']}")

    def _live(self, event: dict[str, Any]) -> None:
        name = event["name"]
        if not self._tasks:
            self._bars.start()
        if name not in self._tasks:
            self._tasks[name] = self._bars.add_task(name, total=None, note="")
        task = self._tasks[name]
        if "started" in event:
            self._bars.update(task, note=event["started"])
        elif "outcome" in event:
            self._bars.remove_task(self._tasks.pop(name))
            self._plain(event)
        elif "due" in event:
            self._bars.update(task, total=event["due"] + self._planned[name])
            self._planned[name] += event["due"]
        elif "totals" in event:
            self._totals[name].update(event["totals"])
            self._bars.update(task, advance=1, note=tally(self._totals[name]))
