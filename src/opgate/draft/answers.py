"""Guesses at what a wrong answer is, or how far off. Each is a `where` to try on the failures."""

from collections.abc import Iterator, Sequence

import numpy as np

from opgate.dtypes import Array
from opgate.library import conditions
from opgate.library.conditions import Scope

Parts = Sequence[tuple[Scope, Array]]  # each part's scope, and its mask of wrong elements

_MARGIN = 1.5  # other inputs may be somewhat further off than those that were seen
_SLIGHT = 0.1
_ERROR = "abs(got - want)"


def wrong_values(expression: str, parts: Parts) -> Array:
    found = (
        np.broadcast_to(conditions.evaluate(expression, scope), wrong.shape)[wrong]
        for scope, wrong in parts
    )
    return np.concatenate([np.asarray(one, np.float64) for one in found])


def descriptions(parts: Parts, inputs: Sequence[str]) -> Iterator[str]:
    """The usual wrong answers, the most telling first. `inputs` match the output by element."""
    yield from ("isnan(got)", "isinf(got)", "got == 0")
    yield from (f"got == {x}" for x in inputs)
    yield "got == -want"
    if parts[0][0]["grad"]:
        yield from ("got == buffer", "close(got, want - added_to)", "got == added_to")
    got, want = (wrong_values(name, parts) for name in ("got", "want"))
    with np.errstate(all="ignore"):
        ratios, gaps = (one[np.isfinite(one)] for one in (got / want, got - want))
    # A single wrong element is any multiple of the right one, and that tells nothing.
    if len(np.unique(want)) > 1:
        yield from [f"got == {float(got[0])!r}"] * bool(np.isfinite(got[0]))
        yield from (f"close(got, {np.median(one):.4g} * want)" for one in [ratios] if one.size)
        yield from (f"close(got, want + {np.median(one):.4g})" for one in [gaps] if one.size)
        yield "got == np.trunc(want)"
    yield "~isfinite(got)"
    yield from _distances(parts, relative=_SLIGHT, absolute=_SLIGHT)


def limits(parts: Parts) -> Iterator[str]:
    """For where no description holds. An error far above the values themselves is no limit."""
    sizes = wrong_values("abs(want)", parts)
    largest = float(np.max(sizes, where=np.isfinite(sizes), initial=1))
    yield from _distances(parts, relative=1 / _MARGIN, absolute=2 * largest)


def _distances(parts: Parts, relative: float, absolute: float) -> Iterator[str]:
    whole = any(scope["got"].dtype.kind in "biu" for scope, _ in parts)
    error = "abs(got.astype(float) - want)" if whole else _ERROR
    if (found := wrong_values(f"{error} / abs(want)", parts).max()) < relative:
        yield f"{error} <= {found * _MARGIN:.2g} * abs(want)"
    elif (found := wrong_values(error, parts).max()) < absolute:
        yield f"{error} <= {found * _MARGIN:.2g}"
