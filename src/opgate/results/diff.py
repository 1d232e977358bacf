"""Finding how a run differs from an earlier one, or one target from another."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from opgate.cases import matrix
from opgate.catalog import shipped
from opgate.data.forms import promise
from opgate.errors import UserError
from opgate.results.changes import RATIO_SCALE, TITLES, Change, RunDiff, Sort
from opgate.results.grouping import by_check, group
from opgate.results.record import Record
from opgate.results.records import Records
from opgate.results.run import Run, TargetResult
from opgate.results.verdict import state_line
from opgate.text import headline

# Error ÷ bound must grow by this factor, and by this much: sums on threads vary from run to run.
DRIFT_FACTOR, DRIFT_STEP = 2.0, 0.1

_GRAVEST_LAST = ("skipped", "passed", "known", "error", "failed")


class _Found(NamedTuple):
    sort: Sort
    record: Record
    detail: str
    excuse: str = ""


def check_comparable(old_tier: str, new_tier: str) -> None:
    if old_tier != new_tier and {old_tier, new_tier} != {"quick", "full"}:
        raise UserError(f"a `{old_tier}` run and a `{new_tier}` run have no cases in common")


def compare(
    old: Run, new: Run, names: tuple[str, str], pair: tuple[str, str] | None = None
) -> RunDiff:
    """Each target with its namesake or, given a `pair`, the old run's one with the new run's."""
    check_comparable(old.tier, new.tier)
    result = RunDiff(*names)
    if old.seed != new.seed:
        result.notes.append(
            f"The seeds are {old.seed} and {new.seed}, so a change may be in the data."
        )
    if old.origin.catalog != new.origin.catalog:
        result.notes.append("The catalogs differ, so a change may be in a case or its bound.")
    targets = {target.name: target for target in new.targets}
    for before in old.targets:
        name = pair[1] if pair else before.name
        unselected = name not in targets and name in new.origin.planned
        if not unselected and not (pair and before.name != pair[0]):
            for op, found, margins in _by_operator(old, new, before, targets.get(name)):
                result.changes += _grouped(name, found)
                if margins.strip(","):
                    result.margins.setdefault(name, {})[op] = margins
    known = {target.name for target in old.targets}
    result.notes += [f"{name} is new." for name in targets if name not in known and not pair]
    result.changes.sort(key=lambda change: list(TITLES).index(change.sort))
    return result


def _grouped(target: str, found: Iterator[_Found]) -> Iterator[Change]:
    def key(one: _Found) -> tuple[Sort, str, str, str, str]:
        return one.sort, one.record.op, one.record.call, one.record.check, one.excuse

    for (sort, op, call, check, excuse), alike in group(found, key).items():
        cases = list(dict.fromkeys(one.record.case for one in alike))
        yield Change(sort, target, op, call, check, cases, alike[0].detail, excuse)


def _outcome(record: Record) -> str:
    """A stale issue's witness fails its run, but the library gave it the right answer."""
    if record.kind == "stale_issue":
        return "passed" if " passes;" in record.message else "skipped"
    return record.status if record.ran else "skipped"


def _by_operator(
    old: Run, new: Run, before: TargetResult, after: TargetResult | None
) -> Iterator[tuple[str, Iterator[_Found], str]]:
    """Only one operator's records are read at a time."""
    sides = before.records, after.records if after else Records()
    # Unlike libraries share no call, so there each case counts by its gravest outcome.
    apart = not set.intersection(*({one.call for one in side.census} for side in sides))
    by_case = bool(apart and after and after.library != before.library)
    owed = _Scope(old, new, after)
    for op in dict.fromkeys([*sides[1].pairs, *sides[0].pairs]):
        own = [side.pairs[op].records() if op in side.pairs else () for side in sides]
        was, now = (_keyed(side, by_case) for side in own)
        found = _between(was, now, own[1], by_case, old.seed == new.seed, owed)
        yield op, found, _margins(was, own[1], by_case) if old.seed == new.seed else ""


def _keyed(own: Iterable[Record], by_case: bool) -> dict[object, Record]:
    if not by_case:
        return {one.key: one for one in own}
    return {one.case: one for one in sorted(own, key=lambda r: _GRAVEST_LAST.index(_outcome(r)))}


def _margins(was: dict[object, Record], records: Sequence[Record], by_case: bool) -> str:
    def margin(now: Record) -> str:
        old = was.get(now.case if by_case else now.key)
        if not old or not old.status == now.status == "passed":
            return ""
        same = old.error_ratio == now.error_ratio
        return "=" if same else str(round((old.error_ratio or 0) * RATIO_SCALE))

    return ",".join(margin(one) for alike in by_check(records).values() for one in alike)


def _between(
    was: dict[object, Record],
    now: dict[object, Record],
    records: Sequence[Record],
    by_case: bool,
    same_data: bool,
    owed: "_Scope",
) -> Iterator[_Found]:
    for key, record in now.items():
        yield from _changed(was.get(key), record, same_data)
    # In which further modes a case runs depends on the other cases, and is no loss by itself.
    still = {(key if by_case else (r.call, r.case)) for key, r in now.items() if r.ran}
    modes = {(one.op, one.call, one.mode) for one in records if one.ran}
    why = _reasons(records)
    for key, record in was.items():
        own = (record.op, record.call, record.mode)
        kept = key in still if by_case else (record.call, record.case) in still and own in modes
        # Whether a case is sharp enough to count depends on its data, and on the judge's release.
        blunt = key in now and now[key].kind == "blunt"
        kept = kept or (blunt and (not same_data or record.resolution is None))
        if record.ran and not kept and owed.holds(record):
            declined = now.get(key) or next(filter(None, map(why.get, _standing_for(record))), None)
            reason = _why_absent(owed.target, record.op) if declined is None else declined.message
            yield _Found("lost", record, headline(reason))


def _reasons(records: Iterable[Record]) -> dict[tuple[str, str], Record]:
    """By call and name, the records that stand for many cases that did not run."""
    return {(one.call, one.case): one for one in records if one.case.endswith("*]") and not one.ran}


def _standing_for(record: Record) -> list[tuple[str, str]]:
    """The names that such a record could have, for this case."""
    dtypes, view = re.split(r"[\[,]", record.case)[1], re.findall(r"view=\w+", record.case)
    kinds = [dtypes, *[record.check] * (record.check == "gradient"), *view]
    kinds += [f"form={promise(form)}" for form in re.findall(r"form=(\w+)", record.case)]
    kinds += ["gradient_views"] * bool(view and record.check == "gradient")
    names = [f"{record.op}[*]", *(f"{record.op}[{kind},*]" for kind in kinds)]
    return [(record.call, name) for name in names]


def _why_absent(target: TargetResult | None, op: str) -> str:
    if not target:
        return "the target is no longer configured"
    if target.state != "ran":
        return f"the target: {state_line(target)}"
    return "the operator is no longer bound" if op in target.unbound else "it is no longer planned"


def _changed(before: Record | None, after: Record, same_data: bool) -> Iterator[_Found]:
    was, now = _outcome(before) if before else "skipped", _outcome(after)
    if now in ("failed", "error") and was not in ("failed", "error"):
        yield _Found("new_failure", after, headline(after.message))
    elif now == "known" and was == "passed":
        excuse = f"known issue {', '.join(after.issues)}"
        yield _Found("new_failure", after, headline(after.message), excuse)
    elif before and now == "passed" and was in ("failed", "error", "known"):
        yield _Found("mended", after, f"was: {headline(before.message)}")
    elif before and now == was == "passed" and same_data:
        old, new = before.error_ratio or 0, after.error_ratio or 0
        if new >= max(old * DRIFT_FACTOR, old + DRIFT_STEP) and before.kind != "stale_issue":
            yield _Found("drifted", after, f"error ÷ bound rose from {old:g} to {new:g}")


class _Scope:
    """Which of the old run's cases the new one was meant to cover. A selection loses nothing."""

    def __init__(self, old: Run, new: Run, target: TargetResult | None) -> None:
        self.target = target
        self.origin, name = new.origin, target.name if target else ""
        self.elsewhere = {*self.origin.planned.get(name, ())} - {*self.origin.share.get(name, ())}
        lower = (old.tier, new.tier) == ("full", "quick")
        sized = (matrix.from_models(op) for op in shipped.general().values() if lower)
        self.higher_tier = {case.id for cases in sized for case in cases}

    def holds(self, record: Record) -> bool:
        ops, dtypes = self.origin.ops, self.origin.dtypes
        first = re.split(r"[\[,+=]", record.case)[1]
        return (
            first != "witness"  # it goes when its issue is mended
            and record.op not in self.elsewhere
            and record.case not in self.higher_tier
            and (ops is None or record.op in ops)
            and (dtypes is None or first in dtypes)
        )
