"""Finding the case at fault, when a failure does not recur in a fresh worker.

The failure stands whatever is found: races and memory corruption look just like this.
"""

import time
from collections.abc import Callable, Sequence

from opgate.worker.protocol import Request
from opgate.worker.session import History

NOTE = "\nblame: "  # what follows it in a message is no part of the failure itself
UNTRACED = "unsure. It passes alone, so an earlier case or chance is at fault"

# Whether the failure recurs in a fresh worker, after these calls.
Recurs = Callable[[Sequence[Request]], bool]


def trace_back(history: History, recurs: Recurs, seconds: float) -> str:
    """Replay the worker's earlier calls, and halve them until the one that matters is left."""
    calls, deadline = list(history.calls), time.monotonic() + seconds
    count = f"{'the' if history.whole else 'the last'} {len(calls):,} calls before it"
    if not calls:
        before = "no call came before it" if history.whole else "the calls before it were too large"
        return f"unsure. It passes when tried again, and {before}"
    if not recurs(calls):
        return f"unsure. It passes alone, and after {count} too, as a race would"
    needed, spare = 0, len(calls)  # it recurs from the first of these places, and not the second
    while spare - needed > 1:
        if time.monotonic() > deadline:
            return f"unsure. It passes alone, but fails again after {count}"
        middle = (needed + spare) // 2
        needed, spare = (middle, spare) if recurs(calls[middle:]) else (needed, middle)
    first, rest = calls[needed], len(calls) - needed
    if rest == 1 or recurs([first]):
        return (
            f"the earlier case {first.name} is at fault. This one passes alone, and fails after it"
        )
    return (
        f"unsure. It passes alone, but fails again after the {rest:,} calls from {first.name} on, "
        "as with a count or a leak"
    )
