"""The likely size of a rounding error, where a `Bounded`'s `error` is the worst case.

The worst case has every rounding fall the same way, which in 16 bits or over a long sum allows
any answer at all. Real roundings are nearly independent, so their variances add.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from opgate.dtypes import Array, Format

# An error is taken to stay within this many standard deviations. Roundings are bounded, so their
# sum strays further less often than a normal variable does: at most 2·exp(-REACH²/2), or 2.5e-14.
REACH = 8.0
# A constant's rounding error is known. It counts as this many deviations, which leaves room in
# REACH for two that fall the same way.
KNOWN = 5.0
_SAMPLED = 1024


class Noise:
    """Each element's variance, and how much of it the tensor's elements have in common.

    The rounding of a statistic that one of R rows shares adds 1/R of its variance to `common`.
    That of a constant adds all of it. So `common / variance` is 1 over the number of independent
    errors that a test of the whole tensor can count on.

    A term that is added to a whole row, such as its mean, shifts the row by one and the same error.
    `shift` follows that error with its sign, so that a later sum sees whether it adds up.
    """

    __slots__ = ("common", "shift", "variance")

    def __init__(self, variance: Any, common: Any, shift: Any = None) -> None:
        self.variance, self.common, self.shift = variance, common, shift

    @classmethod
    def systematic(cls, deviation: Any) -> "Noise":
        """An error that may fall the same way in every element."""
        variance = np.square(deviation)
        return cls(variance, variance)

    @property
    def is_systematic(self) -> bool:
        return self.common is self.variance

    @property
    def deviation(self) -> Array:
        return np.asarray(np.sqrt(self.variance))

    @property
    def share(self) -> float:
        """The part of a typical element's variance that is common."""
        if self.is_systematic:
            return 1.0
        shares = np.ravel(np.divide(self.common, self.variance))
        shares = shares[np.isfinite(shares)]
        return float(shares.mean()) if shares.size else 1.0

    def map(self, change: Callable[[Any], Any]) -> "Noise":
        variance = change(self.variance)
        common = variance if self.is_systematic else change(self.common)
        return Noise(variance, common, None if self.shift is None else change(self.shift))

    def shifting(self) -> "Noise":
        """The noise of a term that is about to be broadcast."""
        if self is SILENT:
            return self
        return Noise(self.variance, self.common, self.deviation)

    def negated(self) -> "Noise":
        return self if self.shift is None else Noise(self.variance, self.common, -self.shift)

    def times(self, factor: Any) -> "Noise":
        """The noise of a value that is multiplied by `factor`."""
        if self is SILENT:
            return self
        square = np.square(factor, dtype=np.float64)
        variance = self.variance * square
        common = variance if self.is_systematic else self.common * square
        return Noise(variance, common, None if self.shift is None else self.shift * factor)

    def where(self, condition: Any) -> "Noise":
        return self if self is SILENT else self.map(lambda v: np.where(condition, v, 0.0))

    def __add__(self, other: "Noise") -> "Noise":
        if self is SILENT or other is SILENT:
            return other if self is SILENT else self
        variance = self.variance + other.variance
        alike = self.is_systematic and other.is_systematic
        shifts = [one.shift for one in (self, other) if one.shift is not None]
        shift = sum(shifts[1:], shifts[0]) if shifts else None
        return Noise(variance, variance if alike else self.common + other.common, shift)


SILENT = Noise.systematic(0.0)


def with_share(variance: Any, share: float) -> Noise:
    return Noise(variance, variance if share >= 1 else variance * share)


def of_rounding(value: Array, squares: Any, format_: Format, floor: float) -> Noise:
    """Rounding `value` to a narrow format, relative to the root of `squares`.

    The error is at most one unit roundoff, and 0.42 of one on average. This takes it for a half.
    What underflows is lost in one direction.
    """
    variance = squares * (format_.epsilon / 4) ** 2
    lost = (floor / 2) ** 2
    return Noise(variance + lost, variance * correlation(value, format_) + lost)


def correlation(value: Array, format_: Format) -> float:
    """How alike the errors are that two of these values get from rounding, judged by a sample.

    Values with equal digits round alike. Values just beside the format's own numbers, such as
    those of a saturated sigmoid, all round one way.
    """
    flat = np.ravel(value)
    step = (flat.size // _SAMPLED) | 1
    digits = np.abs(np.frexp(flat[::step])[0])
    digits = np.sort(digits[(digits > 0) & (digits < 1)])
    if (count := digits.size) < 2:
        return 1.0
    equals = np.arange(count) - np.searchsorted(digits, digits)
    steps = digits * 2.0**format_.digits
    bias = float(np.mean(np.rint(steps) - steps))
    # The last term is for the equal values that so small a sample would miss.
    found = 1 / (count * step) + 2 * int(equals.sum()) / (count * (count - 1)) + bias**2
    return min(found + 1 / (4 * _SAMPLED), 1.0)
