"""Whole numbers and remainders of extended numbers. All are exact."""

from fractions import Fraction

import numpy as np

from opgate.oracle.extended.number import UFUNCS, Extended, where
from opgate.oracle.extended.pairs import of_fraction

_ALL_WHOLE = 200  # an exponent from which on no digit is left for a fraction


def _floor(x: Extended) -> Extended:
    high, low = Extended(x.high, x.low, np.clip(x.exponent, -_ALL_WHOLE, _ALL_WHOLE)).pair()
    below = Extended(np.floor(high), np.where(np.floor(high) == high, np.floor(low), 0))
    return where(x.exponent > _ALL_WHOLE, x, below)


def _rint(x: Extended) -> Extended:
    below = _floor(x)
    rest, half = x - below, below.scaled(-1)
    upwards = (rest > 0.5) | ((rest == 0.5) & (_floor(half) != half))
    rounded: Extended = np.copysign(below + upwards, x)
    return rounded


def _fmod(x: Extended, y: Extended) -> Extended:
    """NumPy's is exact for float64 operands. Only a 64-bit integer has more digits."""
    parts = x_high, x_low, y_high, y_low = np.broadcast_arrays(*x.pair(), *y.pair())
    high, low = np.array(np.fmod(x_high, y_high)), np.zeros(x_high.shape)
    longer = ((x_low != 0) | (y_low != 0)) & np.isfinite(high) & np.isfinite(y_high)
    for place in map(tuple, np.argwhere(longer)):
        a, a_low, b, b_low = (Fraction(part[place]) for part in parts)
        size = abs(a + a_low) % abs(b + b_low)
        high[place], low[place] = of_fraction(size if a > 0 else -size)
    return where(np.isinf(y) & np.isfinite(x), x, Extended(high, low))


def _remainder(x: Extended, y: Extended) -> Extended:
    rest = _fmod(x, y)
    rest = where((rest != 0) & (np.signbit(rest) != np.signbit(y)), rest + y, rest)
    signed: Extended = np.copysign(rest, y)  # type: ignore[assignment]
    return signed


UFUNCS |= {
    np.floor: _floor,
    np.ceil: lambda x: -_floor(-x),
    np.trunc: lambda x: np.copysign(_floor(abs(x)), x),
    np.rint: _rint,
    np.fmod: _fmod,
    np.remainder: _remainder,
}
