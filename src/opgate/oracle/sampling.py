"""The statistical tests that judge every sampler.

A sample's *rank* is its distribution function's value there. Under the right law the ranks are
independent and uniform, whatever the law and however its parameters vary between elements, so
one set of tests serves all. A rank is known only to within an interval, since a sample is
rounded; each test takes the reading that favours the library.

Every bound is a finite-sample inequality at the level `LEVEL`, and a case has at most 40 tests.
A run of up to 25,000 sampler cases thus raises a false alarm with probability at most 1e-6.

A sampler's first input is its seed, and its outputs are those of four calls: see `CALLS`.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opgate.data.draw import Draw, generator
from opgate.dtypes import FLOATS, FORMATS, Array
from opgate.oracle import special
from opgate.oracle.accuracy import ByProperties, Property
from opgate.oracle.problem import Problem

LEVEL = 1e-12
# Two calls after seeding, one after the same seed again, and one after the seed plus 1.
CALLS = ("first", "second", "repeated", "reseeded")

_LOG_ODDS = math.log(2 / LEVEL)
_CUTS = np.array([0.001, 0.01, 0.05, 0.125, 0.25, 0.375, 0.5])
_CUTS = np.concatenate([_CUTS, 1 - _CUTS[-2::-1]])
_ROUNDING = 2  # ULPs by which a sample may differ from the exact one behind it

Cdf = Callable[[Array], Array]


class Ranks(NamedTuple):
    """Each sample's rank lies between `low` and `high`. `mass` is the chance of its value."""

    low: Array
    high: Array
    mass: Array


# Given the three independent calls' samples, stacked: exact properties, and their ranks.
Analysis = Callable[[Problem, Array], Iterable[Property | Ranks]]


def draw_seed(draw: Draw) -> Array:
    return np.array(draw.rng.integers(0, 2**31 - 1))


def dice(problem: Problem) -> np.random.Generator:
    """The judge's own randomness, which follows from the case and is unrelated to the library's."""
    return generator(int(problem.inputs[0]), "ranks")


def none_of(name: str, wrong: Array) -> Property:
    return Property(name, int(np.sum(wrong)), 0)


def continuous(problem: Problem, x: Array, cdf: Cdf) -> Ranks:
    format_ = FORMATS[problem.outputs[0]]
    finite = np.clip(x, -format_.largest, format_.largest)
    slack = _ROUNDING * format_.ulp(finite)
    low, high = cdf(np.minimum(x, finite) - slack), cdf(np.maximum(x, finite) + slack)
    return Ranks(low, high, high - low)


def within_step(problem: Problem, below: Array, above: Array) -> Ranks:
    """A discrete sample's rank is drawn uniformly from the step that the distribution takes."""
    rank = below + dice(problem).random(below.shape) * (above - below)
    return Ranks(rank, rank, above - below)


def discrete(problem: Problem, x: Array, cdf: Cdf) -> Ranks:
    """For counts, from 0. In a narrow float dtype, one value may stand for several."""
    dtype = problem.outputs[0]
    reach = np.floor(FORMATS[dtype].ulp(x) / 2) if dtype in FLOATS else 0
    below, above = (np.where(k < 0, 0, cdf(np.maximum(k, 0))) for k in (x - reach - 1, x + reach))
    rank, _, mass = within_step(problem, below, above)
    return Ranks(np.where(reach, below, rank), np.where(reach, above, rank), mass)


def squares_bound(count: int) -> float:
    """How far a mean of squares, or of products, of standard normals strays (Laurent, Massart)."""
    return 2 * math.sqrt(_LOG_ODDS / count) + 2 * _LOG_ODDS / count


def _fit(low: Array, high: Array) -> Property:
    """The share of ranks below each cut, by Bernstein's inequality."""
    least, most = (
        np.array([np.count_nonzero(one < cut) for cut in _CUTS]) / low.size for one in (high, low)
    )
    third = _LOG_ODDS / low.size / 3
    bound = third + np.sqrt(third**2 + 6 * third * _CUTS * (1 - _CUTS))
    return Property("fit", np.clip(_CUTS, least, most), _CUTS, bound)


def _moments(low: Array, high: Array) -> Iterator[Property]:
    """Of the normal scores: unlike the samples' own, these exist and have known tails."""
    low, high = (special.ndtri(np.clip(one, 1e-15, 1 - 1e-15)) for one in (low, high))
    mean = np.clip(0, low.mean(), high.mean())
    yield Property("mean", mean, 0.0, math.sqrt(2 * _LOG_ODDS / low.size))
    least, most = np.mean(np.clip(0, low, high) ** 2), np.mean(np.maximum(low**2, high**2))
    yield Property("variance", np.clip(1, least, most), 1.0, squares_bound(low.size))


def _independence(low: Array, high: Array) -> Property:
    """The strongest agreement of signs at any lag, as a share of Hoeffding's bound.

    The lags include the neighbours along each axis, the starts of parallel streams, and the same
    element of another call. At one lag, the products of signs are independent fair coins.
    """
    signs = (low > 0.5) * 1.0 - (high < 0.5)
    count, unsure = signs.size, np.sum(signs == 0)
    step = 1 << max(count.bit_length() - 3, 0)  # lengths with only small factors are fast
    padded = -(-2 * count // step) * step
    agreement = np.fft.irfft(np.abs(np.fft.rfft(signs, padded)) ** 2, padded)[1:count]
    bound = np.sqrt(2 * np.arange(count - 1, 0, -1) * (_LOG_ODDS + math.log(count))) + 2 * unsure
    return Property("independence", np.max(np.abs(agreement) / bound, initial=0), 0.0, 1.0)


def _tests(ranks: Ranks, outputs: Sequence[Array]) -> Iterator[Property]:
    if not ranks.low.size:
        return
    # A NaN has no rank; the test of the support reports it.
    low, high = np.nan_to_num(ranks.low.ravel(), nan=0), np.nan_to_num(ranks.high.ravel(), nan=1)
    yield _fit(low, high)
    yield from _moments(low, high)
    yield _independence(low, high)
    if np.sum(np.log(np.maximum(ranks.mass[0], LEVEL))) < math.log(LEVEL) - 1:
        first, second, _, reseeded = outputs
        yield none_of("same_in_next_call", np.array(np.array_equal(first, second)))
        yield none_of("same_with_other_seed", np.array(np.array_equal(first, reseeded)))


def distributed(analysis: Analysis, picks: bool = False) -> ByProperties:
    """The accuracy class of a sampler."""

    def properties(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
        first, second, repeated, reseeded = outputs
        yield none_of("differs_with_same_seed", (first != repeated) & ~np.isnan(first))
        for found in analysis(problem, np.stack([first, second, reseeded])):
            yield from _tests(found, outputs) if isinstance(found, Ranks) else [found]

    about = "support, moments, fit, independence and seeding"
    return ByProperties(properties, about, check="distribution", picks=picks)


def calls(seed: Array, sample: Callable[[np.random.Generator], Array]) -> list[Array]:
    """A right answer for each of `CALLS`, from NumPy's own sampler."""
    rng, again, other = (np.random.default_rng(int(seed) + step) for step in (0, 0, 1))
    return [np.asarray(sample(one)) for one in (rng, rng, again, other)]
