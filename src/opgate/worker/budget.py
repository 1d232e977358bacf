"""The time that dead workers may cost a run: for each operator, and then for its target.

Giving up on one call is not enough for a library that hangs in each of a thousand. But a few bad
operators must not keep the sound ones from running. Times count in the target's `timeout`s.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

from opgate import files
from opgate.results.finding import Finding

FOR_AN_OPERATOR = 15
FOR_A_TARGET = 30  # past this, an operator may cost one more, and no case is tried twice
IN_A_ROW = 10  # past that too, so many operators that each cost a timeout end the target


def most_timeouts(operators: int) -> int:
    """That a job of so many operators can lose."""
    return FOR_A_TARGET + FOR_AN_OPERATOR + operators


class CrashBudget:
    def __init__(self, file: Path, timeout: float) -> None:
        """Each job has a file of its own, in a folder that the target's jobs share."""
        self._file, self._timeout = file, timeout
        self._costs: dict[str, tuple[float, float]] = {}  # by operator: when, and how much
        self.strained = self._ended = False

    def begin(self, op: str) -> None:
        """Settle what the operator may cost, by what those before it have."""
        costs: list[list[float]] = []
        for path in self._file.parent.glob("[!.]*"):
            with suppress(OSError, ValueError):
                costs += json.loads(path.read_bytes())
        self.strained = sum(cost for _, cost in costs) >= FOR_A_TARGET
        latest = [cost for _, cost in sorted(costs)[-IN_A_ROW:]]
        self._ended = self.strained and len(latest) == IN_A_ROW and min(latest) >= 1

    def spend(self, op: str, seconds: float) -> None:
        self._costs[op] = time.time(), self._cost(op) + seconds / self._timeout
        files.write(self._file, json.dumps(list(self._costs.values())))

    def end(self, op: str) -> None:
        """A sound operator breaks a row of bad ones."""
        if not self._ended and self._file.parent.exists():
            self.spend(op, 0.0)

    def exhausted(self, op: str) -> Finding | None:
        """What to record for the operator's other cases, once they are not to be run."""
        if self._ended:
            text = f"not run: {IN_A_ROW} operators in a row had hung or kept crashing"
            return Finding("error", text, "unrecorded")
        if self.strained and self._cost(op) >= 1:
            text = "not run: this operator has hung or kept crashing, as had others of its target"
            return Finding("error", text, "unrecorded")
        if self._cost(op) >= FOR_AN_OPERATOR:
            text = f"not run: crashes and hangs had cost this operator {FOR_AN_OPERATOR} timeouts"
            return Finding("error", text, "given_up")
        return None

    def _cost(self, op: str) -> float:
        return self._costs.get(op, (0.0, 0.0))[1]
