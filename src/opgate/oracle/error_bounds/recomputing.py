"""Trading time for memory on the way back."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from opgate.oracle.error_bounds.bounded import Bounded, detached, is_traced
from opgate.oracle.error_bounds.derivatives import backward


def recomputed(function: Callable[..., Sequence[Any]], *tensors: Any) -> Sequence[Any]:
    """The results of a function of some tensors. Its steps are not kept, but redone for gradients.

    A reference that works in blocks so holds only one block's steps at a time.
    """
    if not any(map(is_traced, tensors)):
        return function(*tensors)

    def back(place: int, g: Bounded) -> list[Any]:
        given = list(map(detached, tensors))
        leaves = [new for new, x in zip(given, tensors, strict=True) if is_traced(x)]
        for leaf in leaves:
            leaf.traced = True
        # Only the steps back may overflow.
        overflows, g.arithmetic.overflows = g.arithmetic.overflows, False
        output = function(*given)[place]
        g.arithmetic.overflows = overflows
        found = iter(backward([(output, g)], leaves))
        return [next(found) if is_traced(x) else None for x in tensors]

    results = function(*map(detached, tensors))
    return [y.following(tensors, partial(back, place)) for place, y in enumerate(results)]
