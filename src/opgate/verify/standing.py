"""A failure stands for as long as nothing changes, whatever a later try gives."""

from collections.abc import Sequence
from dataclasses import replace

from opgate.results.record import Record


def standing(records: Sequence[Record], earlier: Sequence[Record]) -> list[Record]:
    """Nothing has changed since `earlier`, which are the library's failures, so they stand."""
    faults = {one.key: one for one in sorted(earlier, key=lambda one: len(one.attempts))}
    result = [_after(faults.pop(one.key), one) if one.key in faults else one for one in records]
    # The others are of cases that this run does not have, or of the operator as a whole.
    return [*result, *(one for one in faults.values() if one.case.endswith("[*]"))]


_STANDS = (
    "\nIt passed in a later run with nothing changed, so it fails only now and then. "
    "The failure stands until the library, its binding or its known issues change."
)
_ATTEMPTS_KEPT = 10


def _after(old: Record, new: Record) -> Record:
    if not new.ran:
        return old
    attempts = [*old.attempts, new.as_attempt()][-_ATTEMPTS_KEPT:]
    if new.bad:
        return replace(old, attempts=attempts)
    message = old.message.removesuffix(_STANDS) + _STANDS
    return replace(old, attempts=attempts, flaky=True, message=message)
