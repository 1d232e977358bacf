"""Sorting results into the groups that reports show."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from opgate.results.record import Record
from opgate.results.run import Run

Item = TypeVar("Item")
Key = TypeVar("Key")


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups in order of first appearance."""
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_pair(run: Run) -> dict[tuple[str, str], list[Record]]:
    """The records of each (target, operator) that has any."""
    return {
        (target.name, op): records
        for target in run.targets
        for op, records in group(target.records, lambda record: record.op).items()
    }
