"""The values that a recipe could give. Any of them may stand in for one that it gave."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from opgate import dtypes
from opgate.data.recipes import Domain
from opgate.dtypes import FLOATS, FORMATS, INTEGERS, UNSIGNED, Array

Range = tuple[float, float]  # both ends included; (nan, nan) stands for NaN

_ORDINARY = np.array([[1 / 16, 6], [-6, -1 / 16]])
_INFINITIES: list[Range] = [(math.inf, math.inf), (-math.inf, -math.inf)]
_NAN: Range = math.nan, math.nan


class Envelope(NamedTuple):
    recipe: str
    dtype: str
    domain: Domain
    limit: int  # of an integer's size

    @property
    def ranges(self) -> list[Range]:
        """The plainest first. Their ends are numbers of the dtype."""
        return _ranges(self)

    def admits(self, values: npt.ArrayLike) -> Array:
        x = np.asarray(values)
        found = np.zeros(x.shape, bool)
        if self.dtype in FLOATS:
            rounded = dtypes.convert(x := x.astype(np.float64), self.dtype).astype(np.float64)
            x = np.where(np.isfinite(rounded), rounded, x)
        elif x.dtype.kind not in "iu":
            x = x.astype(object)  # Python compares a float with a long integer exactly
        with np.errstate(invalid="ignore"):
            for low, high in self.ranges:
                found |= np.isnan(x) if math.isnan(low) else (low <= x) & (x <= high)
            return np.asarray(found if self.dtype in FLOATS else found & (x % 1 == 0))


@cache
def _ranges(envelope: Envelope) -> list[Range]:
    recipe, dtype, domain, limit = envelope
    if dtype in INTEGERS:
        return _integers(recipe, dtype, limit)
    if dtype not in FLOATS:
        return []
    format_ = FORMATS[dtype]
    if recipe == "wide":
        return [(-format_.largest, format_.largest)]
    halves = np.array([0, 1, 2, 3, 4, 5, -1, -2, -3, -4, -5])[:, None].repeat(2, 1) / 2
    ends = domain.fold(halves if recipe == "ties" else _ORDINARY)
    if recipe in ("positive", "negative"):
        ends = np.abs(ends) if recipe == "positive" else -np.abs(ends)
    ends = dtypes.convert(np.sort(ends), dtype).astype(np.float64)
    points = [(0.0, 0.0), (-0.0, -0.0), (1.0, 1.0), (-1.0, -1.0)]
    points += [(value, value) for value in (format_.smallest, -format_.largest)]
    infinities = _INFINITIES if format_.has_infinity else []
    planted = {"inf": infinities, "nan": [_NAN], "special": [*points, *infinities, _NAN]}
    return [*map(tuple, ends.tolist()), *planted.get(recipe, [])]


def _integers(recipe: str, dtype: str, limit: int) -> list[Range]:
    sizes = {"large": (0, limit), "ties": (0, min(limit, 2))}
    low, high = sizes.get(recipe, (min(limit, 1), min(limit, 100)))
    if dtype in UNSIGNED or recipe == "positive":
        return [(low, high)]
    return [(-high, -low)] if recipe == "negative" else [(low, high), (-high, -low)]
