"""What a target's verdict is worth: the cases that were checked, and why the others were not."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from opgate.results.grouping import group
from opgate.results.record import Record
from opgate.results.run import Run, TargetResult
from opgate.results.unchecked import NO_CASE, has_verdict
from opgate.results.verdict import state_line
from opgate.text import headline

Reason = Literal["unbound", "limit", "known", "blunt", "not_run"]
REASONS: dict[Reason, str] = {
    "unbound": "Unbound",
    "limit": "A binding's limit",
    "known": "A known issue",
    "blunt": "Too blunt a check",
    "not_run": "Not run",
}
_NOT_RUN = {
    "not_built": "the library was not built",
    "given_up": "given up, after too many crashes or hangs",
    "unrecorded": "their job left no result",
    "judge": "a fault in a reference, a condition or opgate itself",
    "all_skipped": "the operator is bound, but its limits leave it no case",
}


@dataclass
class Share:
    """Some cases of a target. Their number is not known if they were never planned."""

    cases: int | None
    operators: list[str]
    why: str = ""


@dataclass
class Worth:
    checked: Share
    by_check: dict[str, int]  # the checked cases
    left_out: dict[Reason, list[Share]]  # every reason, each with its largest share first

    def total(self, reason: Reason) -> Share:
        shares = self.left_out[reason]
        counted = [one.cases for one in shares if one.cases is not None]
        operators = _distinct(op for one in shares for op in one.operators)
        return Share(sum(counted) if counted or not shares else None, operators)


def left_out(record: Record) -> tuple[Reason, str] | None:
    """Why its cases do not count as checked, in general and in particular. A failure does count."""
    if record.status == "known":
        return "known", ""
    if record.status == "skipped":
        kinds: dict[str | None, Reason] = {"blunt": "blunt", "unfit": "not_run"}
        return kinds.get(record.kind, "limit"), headline(record.message, 400)
    return None if record.ran else ("not_run", _NOT_RUN[str(record.kind)])


def worth(run: Run, target: TargetResult) -> Worth:
    pairs, left = target.records.pairs, {reason: list[Share]() for reason in REASONS}
    if target.unbound:
        left["unbound"].append(Share(None, target.unbound))
    planned = run.origin.share.get(target.name, list(pairs))
    if target.state != "ran":
        left["not_run"].append(Share(None, planned, state_line(target)))
        return Worth(Share(0, []), {}, left)
    if idle := [op for op in planned if op not in pairs]:
        left["not_run"].append(Share(None, idle, NO_CASE))
    sorted_out = group(target.records.census, left_out)
    checked, by_check = sorted_out.pop(None, []), Counter[str]()
    for record in checked:
        by_check[record.check] += record.covers
    for key, alike in sorted_out.items():
        assert key
        cases = sum(one.covers for one in alike)
        left[key[0]].append(Share(cases, _distinct(one.op for one in alike), key[1]))
    for shares in left.values():
        shares.sort(key=lambda one: -(one.cases or 0))
    operators = [op for op in _distinct(one.op for one in checked) if has_verdict(pairs[op].census)]
    return Worth(Share(by_check.total(), operators), dict(by_check.most_common()), left)


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
