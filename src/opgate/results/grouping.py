"""Sorting results into the groups that reports show."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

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


def by_pair(run: Run) -> dict[tuple[str, str], Pair]:
    """Each (target, operator) that has records."""
    return {
        (target.name, op): pair
        for target in run.targets
        for op, pair in target.records.pairs.items()
    }
