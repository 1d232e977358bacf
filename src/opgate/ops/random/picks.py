"""Samplers that pick among given things: integers, classes, elements and rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from opgate.api import (
    ALL,
    COMPUTE_FLOATS,
    INDICES,
    Array,
    Call,
    Draw,
    Problem,
    Property,
    Shape,
    Tensor,
    call,
    dtypes,
    sampling,
    special,
)
from opgate.ops import families
from opgate.ops.sizes import TILED_SAMPLE

sampler = families.random.but(outputs=sampling.CALLS, differentiable=False, data=("normal",))

# Drawing without replacement is judged in time that is quadratic in the population.
_LARGEST_POPULATION = 400
# A bias among three or four things shows only over many calls.
_MANY_CALLS = 96


def _intervals(shape: Shape) -> Iterator[Call]:
    yield call((), size=shape, low=-3, high=4)
    yield call((), size=shape, high=10)
    if math.prod(shape) > 100:
        yield call((), size=shape, low=5, high=6)
        for bits in (31, 63):
            # Three quarters of a power of two is where reducing by a modulus is most biased.
            yield call((), size=shape, high=3 << (bits - 2))
            yield call((), size=shape, low=-(1 << bits), high=1 << (bits - 1))
            yield call((), size=shape, low=(1 << bits) - 8, high=(1 << bits) - 1)
        yield call((), size=shape, low=-(1 << 40), high=1 << 41)


def _holds_interval(variables: Sequence[str], call: Call) -> bool:
    return bool(call.attrs["high"] <= np.iinfo(variables[0]).max)


def _integers(problem: Problem, x: Array) -> Iterator[Property | sampling.Ranks]:
    low, high = problem.attrs["low"], problem.attrs["high"]
    yield sampling.none_of("outside_support", (x < low) | (x >= high))
    offset, width = (x - low).view(np.uint64), float(high - low)
    # A wide range is cut into its leading part and its last four bits, which floats would lose.
    if width > 1 << 20 and (high - low) % 16 == 0:
        parts = np.stack([offset // 16 / (width / 16), offset % 16 / 16], -1)
        yield sampling.within_step(problem, parts, parts + np.array([16 / width, 1 / 16]))
    else:
        yield sampling.within_step(problem, offset / width, (offset + 1) / width)


@sampler(
    accuracy=sampling.distributed(_integers),
    dtypes=INDICES,
    types="pyint->T",
    calls=_intervals,
    admits=_holds_interval,
    inputs=lambda draw: [sampling.draw_seed(draw)],
    tiled=TILED_SAMPLE,
)
def random_integers(seed: Tensor, *, high: int, low: int = 0, size: Shape = ()) -> Tensor:
    return sampling.calls(seed, lambda rng: rng.integers(low, high, size))


def probabilities(draw: Draw, shape: Shape, dtype: str) -> Array:
    """Multiples of 1/256 that sum to exactly 1. With `zeros`, the first and last classes are 0."""
    weights = np.arange(1.0, shape[-1] + 1) ** 2
    if draw.recipe == "zeros" and shape[-1] > 2:
        weights[[0, -1]] = 0
    counts = draw.rng.multinomial(256, weights / weights.sum(), shape[:-1])
    return dtypes.convert(counts / 256, dtype)


def _with_probabilities(draw: Draw) -> list[Array]:
    return [sampling.draw_seed(draw), probabilities(draw, draw.shapes[1], draw.types[1])]


def _picked(problem: Problem, places: Array, weights: Array) -> Iterator[Property | sampling.Ranks]:
    """For places along the last axis of `weights`, picked independently of each other."""
    shares = weights / weights.sum(-1, keepdims=True)
    index = np.clip(np.nan_to_num(places), 0, shares.shape[-1] - 1).astype(np.int64)[..., None]
    own, above = (
        np.take_along_axis(np.broadcast_to(one, (*places.shape, one.shape[-1])), index, -1)[..., 0]
        for one in (shares, np.cumsum(shares, -1))
    )
    yield sampling.none_of("outside_support", (index[..., 0] != places) | (own == 0))
    yield sampling.within_step(problem, above - own, above)


def _classes(shape: Shape) -> Iterator[Call]:
    yield call((), (5,), size=shape)
    if shape:
        yield call((), (*shape, 2))
        yield call((), (shape[-1], 7), size=shape[:-1])


@sampler(
    accuracy=sampling.distributed(
        lambda problem, x: _picked(problem, x, problem.inputs[1].astype(float))
    ),
    dtypes=("uint8", "int32", *COMPUTE_FLOATS),
    other_dtypes=COMPUTE_FLOATS,
    types="pyint,U->T",
    calls=_classes,
    inputs=_with_probabilities,
    data=("normal", "zeros"),
)
def random_categorical(seed: Tensor, p: Tensor, *, size: Shape = ()) -> Tensor:
    """The last axis of p holds the classes. The result's shape is `size`, then p's other axes."""
    shape, edges = (*size, *p.shape[:-1], 1), np.cumsum(p, -1)
    return sampling.calls(seed, lambda rng: np.sum(rng.random(shape) >= edges, -1))


def _experiments(shape: Shape) -> Iterator[Call]:
    size = shape[:-1] if math.prod(shape) > 100 else shape
    yield call((), (4,), size=size, n=20)
    yield call((), (3,), size=size, n=1, as_list=True)
    yield call((), (1,), size=size, n=300)
    yield call((), (5,), size=size, n=0)


def _counts(problem: Problem, x: Array) -> Iterator[Property | sampling.Ranks]:
    """Given the counts before it, each count is binomial. That settles their covariance too."""
    n, p = problem.attrs["n"], problem.inputs[1].astype(np.float64)
    yield sampling.none_of("wrong_total", x.sum(-1) != n)
    yield sampling.none_of("outside_support", (x < 0) | ((x > 0) & (p == 0)))
    left, share = n - np.cumsum(x, -1) + x, np.nan_to_num(p / np.cumsum(p[::-1])[::-1])
    yield sampling.discrete(
        problem, x, lambda k: np.where(k < left, special.betainc(left - k, k + 1, 1 - share), 1)
    )


@sampler(
    accuracy=sampling.distributed(_counts),
    dtypes=COMPUTE_FLOATS,
    types="pyint,T->int64",
    calls=_experiments,
    inputs=_with_probabilities,
    data=("normal", "zeros"),
)
def random_multinomial(
    seed: Tensor, p: Tensor, *, n: int, size: Shape = (), as_list: bool = False
) -> Tensor:
    """How often each class comes up in n trials. `as_list` passes p as Python numbers."""
    return sampling.calls(seed, lambda rng: rng.multinomial(n, p.astype(np.float64), size))


def _places(x: Array, among: Array) -> Array:
    """Where each value stands in the sorted `among`, or -1."""
    places = np.minimum(np.searchsorted(among, x), len(among) - 1)
    return np.where(among[places] == x, places, -1)


def _removed(
    problem: Problem, places: Array, weights: Array, copies: Array
) -> Iterator[Property | sampling.Ranks]:
    """For picks along the last axis, each from what the earlier ones have left."""
    picks = places[..., None] == np.arange(len(weights))
    left = np.maximum(copies - np.cumsum(picks, -2, dtype=np.int16) + picks, 0)
    return _picked(problem, places, left * weights)


def _choices(shape: Shape) -> Iterator[Call]:
    count = math.prod(shape)
    calls: list[tuple[int, Shape, bool, int]] = [(7, shape, True, 1)]
    if count > _LARGEST_POPULATION:
        calls += [(_LARGEST_POPULATION, (10, 30), False, 1), (4, (2,), False, _MANY_CALLS)]
    else:
        calls += [(max(count, 1), shape, False, 1)]
    for population, size, replace, repeats in calls:
        attrs = {"size": size, "replace": replace, "calls": repeats}
        for weights in ([], [(population,)]):
            yield call((), (population,), *weights, **attrs)
            if repeats == 1:
                yield call((), (population,), *weights, by_count=True, **attrs)


def _choice_dtypes(variables: Sequence[str], call: Call) -> bool:
    if call.attrs["calls"] > 1:
        return tuple(variables) == ("float32", "float32")
    unweighted = len(call.shapes) < 3
    by_count = call.attrs.get("by_count", False)
    return (variables[0] == "int64" or not by_count) and (
        variables[1] == "float32" or not unweighted
    )


def _population(draw: Draw) -> list[Array]:
    (count,) = draw.shapes[1]
    values = np.arange(count) if draw.attrs["by_count"] else draw.rng.permutation(count) - 3
    inputs = [sampling.draw_seed(draw), dtypes.convert(values, draw.types[1])]
    if len(draw.shapes) < 3:
        return inputs
    if draw.attrs["replace"]:
        return [*inputs, probabilities(draw, (count,), draw.types[2])]
    weights = np.geomspace(1, 16, count)
    return [*inputs, dtypes.convert(weights / weights.sum(), draw.types[2])]


def _chosen(problem: Problem, x: Array) -> Iterator[Property | sampling.Ranks]:
    _, population, *given = (one.astype(np.float64) for one in problem.inputs)
    weights = given[0] if given else np.ones(len(population))
    order = np.argsort(population)
    places = _places(x, population[order])
    places = np.where(places < 0, -1, order[places])
    if problem.attrs["replace"]:
        return _picked(problem, places, weights)
    places = places.reshape(len(x), problem.attrs["calls"], math.prod(problem.attrs["size"]))
    return _removed(problem, places, weights, np.ones(len(weights), np.int16))


def _stacked(samples: list[Array]) -> Array:
    return samples[0] if len(samples) == 1 else np.stack(samples)


@sampler(
    accuracy=sampling.distributed(_chosen),
    dtypes=("int32", "int64", "float16", "float32", "float64"),
    other_dtypes=COMPUTE_FLOATS,
    types="pyint,T,U->T",
    calls=_choices,
    admits=_choice_dtypes,
    inputs=_population,
    data=("normal", "zeros"),
)
def random_choice(
    seed: Tensor,
    population: Tensor,
    p: Tensor = None,
    *,
    size: Shape = (),
    replace: bool = True,
    by_count: bool = False,
    calls: int = 1,
) -> Tensor:
    """`by_count` passes only the length of a population 0, 1, 2… Several `calls` are stacked."""
    p = None if p is None else p / np.sum(p)
    return sampling.calls(
        seed,
        lambda rng: _stacked([rng.choice(population, size, replace, p) for _ in range(calls)]),
    )


def _decks(shape: Shape) -> Iterator[Call]:
    if math.prod(shape) > _LARGEST_POPULATION:
        yield call((), (_LARGEST_POPULATION,))
        yield call((), (_LARGEST_POPULATION // 4, *shape[1:]))
        yield call((), (3,), calls=_MANY_CALLS)
        yield call((), (3, 2), calls=_MANY_CALLS)
    elif shape:
        yield call((), shape)


def _deck(draw: Draw) -> list[Array]:
    return [sampling.draw_seed(draw), draw.tensor(draw.shapes[1], draw.types[1], "distinct")]


def _shuffled(problem: Problem, x: Array) -> Iterator[Property | sampling.Ranks]:
    deck = problem.inputs[1].astype(x.dtype)
    if not deck.size:
        return
    rows = np.concatenate([deck.reshape(len(deck), -1), x.reshape(-1, deck[0].size)])
    kinds = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    known, copies = np.unique(kinds[: len(deck)], return_counts=True)
    places = _places(kinds[len(deck) :], known).reshape(len(x), -1, len(deck))
    yield from _removed(problem, places, np.ones(len(known)), copies)


@sampler(
    accuracy=sampling.distributed(_shuffled, picks=True),
    dtypes=ALL,
    types="pyint,T->T",
    calls=_decks,
    admits=lambda variables, call: "calls" not in call.attrs or variables[0] == "float32",
    inputs=_deck,
)
def random_permutation(seed: Tensor, x: Tensor, *, calls: int = 1) -> Tensor:
    """Along the first axis. Several `calls` are stacked."""
    return sampling.calls(seed, lambda rng: _stacked([rng.permutation(x) for _ in range(calls)]))
