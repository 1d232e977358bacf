"""Choosing few cases that still meet every pair of factors."""

import random
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def cover(
    items: Sequence[Item], pairs: Callable[[Item], Sequence[Hashable]], met: set[Hashable]
) -> list[Item]:
    """Items, in their own order, that together have every pair not yet `met`, which they join.

    Those that bring the most are taken first. The shuffle spreads the choice, and is fixed: the
    same items always give the same choice.
    """
    shuffle = random.Random(len(items)).random
    left = sorted(((shuffle(), n, set(pairs(item)) - met) for n, item in enumerate(items)))
    chosen = []
    for least in range(max((len(own) for *_, own in left), default=0), 0, -1):
        waiting = []
        for entry in left:
            entry[2].difference_update(entry[2] & met)
            if len(entry[2]) >= least:
                chosen.append(entry[1])
                met |= entry[2]
            elif entry[2]:
                waiting.append(entry)
        left = waiting
    return [items[n] for n in sorted(chosen)]
