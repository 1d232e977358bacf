"""Gathering a fuzzing run's records. Programs let two searches meet the same case or cause."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import asdict

from opgate.collect.run import gather
from opgate.config.plan import Plan, Target
from opgate.fuzz.causes import cause_of
from opgate.results.record import Record
from opgate.results.records import Pair, Records
from opgate.results.run import Run


def collect(
    plan: Plan, read: Callable[[str, str], list[Record] | None], losses: Mapping[str, str]
) -> Run:
    """`read` gives the records of a target's search of an operator."""

    def searched_pair(target: Target, probed: object, op: str) -> Pair | None:
        records = read(target.name, op)
        return None if records is None else Pair(records)

    searched = {name: plan.ops_for(plan.targets[name]) for name in plan.only}
    run = gather(plan, searched, searched_pair, losses)
    run.tier = "fuzz"
    run.search = {f"fuzz_{k}": v for k, v in asdict(plan.fuzzing).items() if v is not None}
    for target in run.targets:
        target.records = Records.of(_once_each(target.records))
    return run


def _once_each(records: Iterable[Record]) -> list[Record]:
    chosen: dict[Hashable, Record] = {}
    for record in records:
        key = cause_of(record) if record.bad and record.ran else (record.key, record.status)
        if key not in chosen or len(record.case) < len(chosen[key].case):
            chosen[key] = record
    return list(chosen.values())
