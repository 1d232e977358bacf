"""Sorting results into the groups that reports show."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import TypeVar

from opgate.results.record import Record
from opgate.results.records import Pair
from opgate.results.run import Run

Item = TypeVar("Item")
Key = TypeVar("Key")


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups in order of first appearance."""
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def in_turn(queues: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """The first of each queue, then the second of each, and so on."""
    return (item for item in chain.from_iterable(zip_longest(*queues)) if item is not None)


def by_check(records: Sequence[Record]) -> dict[tuple[str, str, str], list[Record]]:
    """One operator's records by call, mode and check: the order of the HTML report's rows."""
    return group(records, lambda one: (one.call, one.mode, one.check))


def by_pair(run: Run) -> dict[tuple[str, str], Pair]:
    """Each (target, operator) that has records."""
    return {
        (target.name, op): pair
        for target in run.targets
        for op, pair in target.records.pairs.items()
    }
