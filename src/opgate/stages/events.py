"""What a stage says as it works."""

import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from opgate import hiding
from opgate.build.receipt import Receipt
from opgate.text import headline, tally


class Event(NamedTuple):
    """`name` is that of a target, or such as "build host". One group of the other fields is set."""

    name: str
    started: str = ""
    outcome: str = ""
    due: int | None = None  # so many more operators are to come
    op: str = ""
    totals: Mapping[str, int] | None = None  # of that operator's records

    @property
    def line(self) -> str:
        if self.totals is not None:
            return f"{self.name}: {self.op}: {tally(self.totals)}"
        text = headline(self.outcome) or self.started
        return text and f"{self.name}: {text}"


Say = Callable[[Event], None]


def silently(event: Event) -> None:
    pass


def announced(say: Say, name: str, doing: str, work: Callable[[], Receipt]) -> Receipt:
    start = time.monotonic()
    say(Event(name, started=doing))
    made = work()
    done = f"done in {time.monotonic() - start:.1f} s"
    outcomes = {"built": done, "not_run": "not made: ", "error": "failed: "}
    say(Event(name, outcome=outcomes[made.state] + hiding.scrub(made.reason)))
    return made


def on_stderr(event: Event) -> None:
    if event.line:
        print(event.line, file=sys.stderr, flush=True)
