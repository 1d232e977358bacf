"""Recipes for values, chosen to hurt. Each gives a flat array of 64-bit numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from opgate.dtypes import FLOATS, FORMATS, INTEGERS, UNSIGNED, Array, Format

# For one step per element, and for data movement.
ELEMENTWISE = ("normal", "ties", "wide", "special", "large")
# For sums, whose terms must not overflow in any order.
ACCUMULATING = ("normal", "positive", "exact", "inf", "nan", "large")
# For picking one element of many.
SELECTING = ("normal", "positive", "negative", "ties", "wide", "inf", "nan", "large")
# For gradients: `ties` lands on zeros and on equal operands.
AT_KINKS = ("normal", "ties")
# Sums of one sign, a large mean, masked or close logits, and sums of few terms.
HARD_BACKWARD = ("positive", "offset", "far", "masked", "flat", "sparse", "opposed")

_FLOATS_ONLY = {"wide", "special", "inf", "nan", "offset", "far", "sparse", "cancelling"}


def applies(recipe: str, dtype: str) -> bool:
    if dtype == "bool":
        return recipe not in _FLOATS_ONLY | {"ties", "large", "positive", "negative", "exact"}
    if recipe == "large":
        return dtype in INTEGERS
    if recipe == "inf" and dtype in FLOATS:
        return FORMATS[dtype].has_infinity
    return dtype in FLOATS or recipe not in _FLOATS_ONLY


@dataclass(frozen=True)
class Domain:
    """Where an operator's ordinary inputs lie. `wide` and `special` also step outside."""

    low: float = -math.inf
    high: float = math.inf
    # The largest integer input that cannot overflow, given the dtype's largest value.
    headroom: Callable[[int], int] = lambda largest: largest

    def fold(self, x: Array) -> Array:
        """Bring values from anywhere into the domain."""
        if math.isfinite(self.low) and math.isfinite(self.high):
            return np.asarray(self.low + (self.high - self.low) * (1 + np.tanh(x / 2)) / 2)
        if math.isfinite(self.low):
            return self.low + np.abs(x)
        return self.high - np.abs(x) if math.isfinite(self.high) else x


def above(low: float) -> Domain:
    return Domain(low=low)


def plant(rng: Generator, x: Array, values: Array | list[float], share: float) -> Array:
    """Overwrite about `share` of the elements with `values`, each in turn."""
    count = rng.binomial(x.size, share)
    planted = rng.permutation(values).take(np.arange(count), mode="wrap")
    x[rng.choice(x.size, count, replace=False)] = planted
    return x


def _signs(rng: Generator, size: int) -> Array:
    return np.asarray(rng.integers(0, 2, size) * 2 - 1)


def floats(rng: Generator, recipe: str, size: int, dtype: str, domain: Domain) -> Array:
    format_ = FORMATS[dtype]
    if recipe == "ties":
        halves = rng.integers(-5, 6, size) / 2
        return domain.fold(np.where(halves == 0, 0.0 * _signs(rng, size), halves))
    if recipe == "wide":
        return _wide(rng, size, dtype, domain)
    x = rng.standard_normal(size)
    # Kept off zero, so that an output of one element still tells an answer from none.
    x = domain.fold(x + np.copysign(1 / 16, x))
    if recipe in ("positive", "negative"):
        return np.abs(x) if recipe == "positive" else -np.abs(x)
    if recipe == "special":
        specials = [math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0]
        return _signed(plant(rng, x, [*specials, format_.smallest, -format_.largest], 0.6))
    if recipe in ("inf", "nan") and size:
        # Only a few, so that most rows of a reduction stay finite.
        places = [rng.choice([0, size - 1]), *rng.integers(0, size, min(size // 8, 3))]
        x[places] = math.nan if recipe == "nan" else math.inf * _signs(rng, len(places))
    return _signed(x)


def _signed(x: Array) -> Array:
    """A NaN at an odd place gets its sign set, as 0/0 has on x86. That trips a sort by bits."""
    x[1::2][np.isnan(x[1::2])] = -math.nan
    return x


MOST_DISTINCT = 28_000  # in a 16-bit float


def distinct(rng: Generator, size: int, dtype: str) -> Array:
    """No two equal, as far as the dtype has room: for orderings, and gradients that pick."""
    order = rng.permutation(size) - (0 if dtype in UNSIGNED else size // 2)
    if dtype not in FLOATS:
        return order + 1
    if (format_ := FORMATS[dtype]).narrow and size > 1 << format_.digits:
        # It holds no more even steps than that, so these are its own numbers, from 2 downwards.
        steps = 1 << (format_.digits - 1)
        octave, step = np.divmod(np.where(order < 0, ~order, order), steps)
        exponent = 1 - format_.digits - octave % -format_.min_exponent
        return np.asarray(np.copysign(np.ldexp(2.0 * steps - 1 - step, exponent), order))
    return np.asarray(np.ldexp(order + 0.5, -max(size.bit_length() - 2, 1)))


def _wide(rng: Generator, size: int, dtype: str, domain: Domain) -> Array:
    """The whole exponent range, the range where functions overflow, and the format's edges."""
    format_ = FORMATS[dtype]
    lowest = format_.min_exponent - format_.digits + 1
    exponents = np.where(
        rng.random(size) < 0.5,
        rng.integers(lowest, format_.max_exponent + 1, size),
        rng.integers(-10, 10, size),
    )
    x = np.minimum(np.ldexp(1 + rng.random(size), exponents), format_.largest) * _signs(rng, size)
    x = np.where(rng.random(size) < 0.8, domain.fold(x), x)
    return plant(rng, x, _edges(format_), 0.2)


@cache
def _edges(format_: Format) -> Array:
    last_half = 2.0 ** (format_.digits - 1)
    edges = np.array(
        [
            *(format_.smallest, format_.smallest_normal, format_.largest),
            format_.smallest_normal - format_.smallest,
            *(0.5 - format_.epsilon / 4, 0.5 + format_.epsilon / 2),
            *(1 - format_.epsilon / 2, 1 + format_.epsilon, 1 - 2**-7, 1 + 2**-7),
            *(last_half - 0.5, last_half - 1.5, last_half + 1),
            *(math.log(format_.largest) - 0.25, math.log(format_.smallest) + 2),
        ]
    )
    return np.concatenate([edges, -edges])


def integers(rng: Generator, recipe: str, size: int, dtype: str, limit: int) -> Array:
    """Integers no larger than `limit` in size; `large` ones reach past 2^24 and 2^53."""
    if recipe == "large":
        wide = np.uint64 if limit >> 63 else np.int64
        x = rng.integers(0, limit, size, wide, endpoint=True)
        shifts = rng.integers(0, max(limit.bit_length(), 1), size) * (rng.random(size) < 0.5)
        x >>= shifts.astype(wide)
        near = [limit, limit - 1, *(2**bits + odd for bits in (11, 24, 53) for odd in (0, 1))]
        plant(rng, x, np.array([n for n in near if 0 <= n <= limit], wide), 0.4)
    elif recipe == "ties":
        x = rng.integers(0, min(limit, 2), size, endpoint=True)
    else:
        x = rng.integers(min(limit, 1), min(limit, 100), size, endpoint=True)
    if dtype in UNSIGNED or recipe == "positive":
        return x
    return -x if recipe == "negative" else x * _signs(rng, size)
