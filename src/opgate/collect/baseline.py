"""Comparing a run with its configured baseline."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from opgate.config.plan import Plan
from opgate.config.schema import Acknowledged
from opgate.errors import UserError
from opgate.files import shown
from opgate.results import stored
from opgate.results.changes import Change, RunDiff
from opgate.results.diff import check_comparable, compare
from opgate.results.grouping import group
from opgate.results.run import Run


def check(plan: Plan) -> None:
    """Refuse an unusable baseline before any work is done."""
    if plan.baseline:
        if stored.folder_of(plan.baseline) == plan.outdir:
            raise UserError("baseline: this run would overwrite it; copy it, or set `outdir`")
        check_comparable(stored.read(plan.baseline, with_records=False).tier, plan.tier)


def compared(plan: Plan, run: Run) -> RunDiff | None:
    if not plan.baseline:
        return None
    result = compare(stored.read(plan.baseline), run, (shown(plan.baseline), "this run"))
    result.changes = [part for one in result.changes for part in _excused(one, plan.acknowledged)]
    return result


def _excused(change: Change, entries: Sequence[Acknowledged]) -> Iterator[Change]:
    if change.sort != "lost":
        yield change
        return
    names = {"targets": change.target, "ops": change.op, "calls": change.call}
    fitting = [
        entry
        for entry in entries
        if all(any(fnmatchcase(v, one) for one in getattr(entry, k)) for k, v in names.items())
    ]

    def reason(case: str) -> str:
        return next((one.reason for one in fitting if any(_fits(case, p) for p in one.cases)), "")

    for excuse, cases in group(change.cases, reason).items():
        yield replace(change, cases=cases, excuse=excuse)


def _fits(case: str, pattern: str) -> bool:
    """Only `*` is special, since every case id has brackets."""
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), case))
