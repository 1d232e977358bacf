"""Showing the jobs' events: live bars on a terminal, and plain lines anywhere else."""

import os
import threading
from collections import Counter, defaultdict

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from opgate.pipeline import event_log
from opgate.pipeline.request import RunRequest
from opgate.stages.events import Event
from opgate.text import tally

_INTERVAL = 0.1


class Progress:
    def __init__(self, request: RunRequest) -> None:
        self._events, self._done = event_log.Reader(request.folder), threading.Event()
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

    def _plain(self, event: Event) -> None:
        if event.line:
            self._console.print(event.line)

    def _live(self, event: Event) -> None:
        name = event.name
        if not self._tasks:
            self._bars.start()
        if name not in self._tasks:
            self._tasks[name] = self._bars.add_task(name, total=None, note="")
        task = self._tasks[name]
        if event.started:
            self._bars.update(task, note=event.started)
        elif event.outcome:
            self._bars.remove_task(self._tasks.pop(name))
            self._plain(event)
        elif event.due is not None:
            self._bars.update(task, total=event.due + self._planned[name])
            self._planned[name] += event.due
        elif event.totals is not None:
            self._totals[name].update(event.totals)
            self._bars.update(task, advance=1, note=tally(self._totals[name]))
