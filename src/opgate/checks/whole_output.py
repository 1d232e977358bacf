"""Judging an output as a whole, by the size of its errors and by their bias.

Each error is measured in its element's standard deviations. An error that is too small to fail any
one element still shows in their root mean square, or in their slope against the wanted values.
"""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from opgate.dtypes import Array
from opgate.oracle.error_bounds.noise import REACH, Noise
from opgate.oracle.problem import Expected

# A right kernel may round more often than the reference does: this allows 2.25 times as often.
_MORE_STEPS = 1.5
_CLEAR = 4
_LOG_ODDS = REACH**2 / 2


class Limits(NamedTuple):
    judged: Array  # which elements count
    deviations: Array  # of those
    signals: Array  # their wanted values, in deviations
    rms: float  # in deviations
    slope: float

    @property
    def resolution(self) -> float:
        return min(self.slope, self.rms / math.sqrt(np.mean(self.signals**2)))


def limits(expected: Expected, among: Array | bool = True) -> Limits | None:
    if not expected.noise:
        return None
    if not np.all(among):
        return _limits(expected, expected.noise, among)
    if expected not in _OF_ALL:
        _OF_ALL[expected] = _limits(expected, expected.noise, True)
    return _OF_ALL[expected]


# An output's calls and modes share its limits.
_OF_ALL = WeakKeyDictionary[Expected, Limits | None]()


def _limits(expected: Expected, noise: Noise, among: Array | bool) -> Limits | None:
    signal = expected.signal
    variance, common = (
        np.broadcast_to(one, signal.shape) for one in (noise.variance, noise.common)
    )
    judged = np.asarray(among & np.isfinite(signal + variance) & (signal != 0) & (variance > 0))
    deviations, shares = np.sqrt(variance[judged]), common[judged] / variance[judged]
    signals = signal[judged] / deviations
    # A value that is about as small as its error may be rounded away, which looks like a bias.
    signals[np.abs(signals) < _CLEAR] = 0
    if (count := signals.size) < 2 or not (power := float(signals @ signals)) > 0:
        return None
    # The tail of a mean of squares (Laurent and Massart), for 1 / share independent errors.
    excess = _LOG_ODDS * max(float(shares.mean()), 1 / count)
    rms = _MORE_STEPS * math.sqrt(1 + 2 * math.sqrt(excess) + 2 * excess)
    share = max(float(signals**2 @ shares) / power, 1 / count)
    return Limits(judged, deviations, signals, rms, REACH * math.sqrt(share * count / power))


def measured(expected: Expected, got: Array, found: Limits) -> tuple[float, float]:
    """The RMS error in deviations, and the error's slope."""
    errors = (got.astype(np.float64) - expected.value)[found.judged] / found.deviations
    slope = errors @ found.signals / (found.signals @ found.signals)
    return math.sqrt(np.mean(errors**2)), float(slope)


def fault(expected: Expected, got: Array, among: Array) -> str | None:
    """What is wrong with these elements together, though each is within its bound."""
    if not (found := limits(expected, among)):
        return None
    rms, slope = measured(expected, got, found)
    if abs(slope) > found.slope:
        return f"they are biased by {slope:+.2%} (limit {found.slope:.2%})"
    if rms > found.rms:
        return f"their RMS error is {rms:.3g} times what rounding explains (limit {found.rms:.3g})"
    return None
