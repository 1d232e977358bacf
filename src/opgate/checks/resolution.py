"""A check's resolution: the smallest relative error of a whole output that it would reject."""

from collections.abc import Iterable

import numpy as np

from opgate.checks import whole_output
from opgate.dtypes import FORMATS, Array
from opgate.oracle.problem import Expected

# A case that would accept this much has checked nothing, and does not count as passed.
BLUNT = 0.1
TOO_BLUNT = "too blunt: on this data, and at the declared precision, a 10% error would pass"
_RESIDUE = 1e-12  # what a float64 reference leaves of a result that is zero


def of_output(expected: Expected) -> float | None:
    """At most 1, where zeros would pass. None: it has no finite value other than zero."""
    if expected.bound is None:
        value = expected.value
        return 0.0 if value.any() and (np.isfinite(value) & (value != 0)).any() else None
    with np.errstate(all="ignore"):
        size = np.abs(expected.signal)
        finite = np.isfinite(size) & _in_range(expected)
        found = float(np.min(expected.bound / size, where=finite & (size > 0), initial=1))
        if whole := whole_output.limits(expected):
            found = min(found, whole.resolution)
        if found <= BLUNT or np.max(size, where=finite, initial=0) > _RESIDUE:
            return found
        # Inputs are about 1 in size, so a zero is checked if it is held well below that.
        return (
            1.0
            if finite.any() and (np.broadcast_to(expected.bound, size.shape)[finite] > BLUNT).all()
            else None
        )


def of_each(expected: Expected, starts: Array) -> list[float | None]:
    """For flat outputs that are joined, and have no noise. It holds only if at most `BLUNT`."""
    size = np.abs(expected.value) if expected.bound is not None else expected.value
    telling = np.isfinite(size) & (size != 0)
    if expected.bound is None:
        return [0.0 if one else None for one in np.logical_or.reduceat(telling, starts)]
    telling = telling & _in_range(expected)
    with np.errstate(all="ignore"):
        shares = np.where(telling, expected.bound / size, 1)
    return [float(one) if one <= BLUNT else 1.0 for one in np.minimum.reduceat(shares, starts)]


def _in_range(expected: Expected) -> Array | bool:
    """A value that overflows its dtype is infinite however wrong it is, so it tells nothing."""
    format_ = FORMATS.get(expected.dtype)
    return np.asarray(np.abs(expected.value) <= format_.largest) if format_ else True


def of_case(parts: Iterable[tuple[str, float | None]]) -> float | None:
    """That of its bluntest output, given each part's with the name of its output."""
    finest: dict[str, float] = {}
    for output, found in parts:
        if found is not None:
            finest[output] = min(found, finest.get(output, found))
    return float(f"{max(finest.values()):.2g}") if finest else None
