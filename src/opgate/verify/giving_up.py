"""When a call's other cases are not run: after too many deaths, or too much lost time."""

from collections import Counter
from collections.abc import Sequence

from opgate.checks.check import CallMode
from opgate.results.finding import Finding
from opgate.results.record import Record
from opgate.worker.budget import CrashBudget

# After this many unexplained ones in one call of one operator, its other cases are not run.
GIVE_UP_AFTER = {"timeout": 3, "memory": 3, "flood": 20, "crash": 100, "protocol": 100}


class GivingUp:
    """For one operator on one target."""

    def __init__(self, op: str, call_modes: Sequence[CallMode], budget: CrashBudget | None) -> None:
        self._op, self._call_modes, self._budget = op, call_modes, budget
        self.never = False  # for a search, whose purpose is to meet failures
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._stopped: dict[tuple[str, str], Finding] = {}

    def on(self, call_mode: CallMode) -> Finding | None:
        """What to record for this call's cases, if they are no longer run."""
        return self._stopped.get(call_mode.key)

    def count(self, record: Record) -> None:
        if self.never or not record.bad or record.kind not in GIVE_UP_AFTER:
            return
        self._counts[key := (record.call, record.mode, record.kind)] += 1
        if (count := self._counts[key]) >= GIVE_UP_AFTER[record.kind]:
            text = f"not run: {count} cases of this call had ended in a {record.kind} error"
            self._stopped[record.call, record.mode] = Finding("error", text, "given_up")

    def charge(self, seconds: float) -> None:
        """Count the time that a dead worker has cost, and stop once the budget is spent."""
        if self._budget:
            if seconds:
                self._budget.spend(self._op, seconds)
            if finding := self._budget.exhausted(self._op):
                self.stop(finding)

    def stop(self, finding: Finding) -> None:
        for call_mode in self._call_modes:
            self._stopped.setdefault(call_mode.key, finding)
