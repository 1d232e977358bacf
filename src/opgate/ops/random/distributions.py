"""What the samplers of one number at a time share: their calls, parameters and analysis.

The parameters broadcast, and each set of them gives `size` samples: the result's shape is `size`
followed by theirs. `numbers` says which parameters are passed as Python numbers. The result is
float32, the usual default, unless the call is `typed`.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    FORMATS,
    Array,
    Call,
    Draw,
    Operator,
    Problem,
    Property,
    Shape,
    call,
    dtypes,
    sampling,
)
from opgate.ops import families

Range = tuple[float, float]
# Samplers change algorithm with their parameters. A regime gives each parameter's range.
Regimes = Mapping[str, Sequence[Range]]

sampler = families.random.but(outputs=sampling.CALLS, types="pyint,U->T", differentiable=False)

EVERYWHERE: Range = (-math.inf, math.inf)
_FROM_ZERO: Range = (0, math.inf)


def _calls(count: int) -> Callable[[Shape], Iterator[Call]]:
    def calls(shape: Shape) -> Iterator[Call]:
        size, last = shape[:-1], shape[-1:]
        yield call((), *[()] * count, size=shape, numbers="all")
        yield call((), *[shape] * count)
        yield call((), *[()] * count, size=shape, numbers="all", typed=True)
        if len(shape) > 1:
            yield call((), *[last] * count, size=size)
            yield call((), *[last] * count, size=size, typed=True)
        if len(shape) > 1 and count == 2 and 0 not in shape:
            yield call((), (*size, 1), last)
            yield call((), (), last, size=size, numbers="first")
            yield call((), last, (), size=size, numbers="second")

    return calls


def _admits(variables: Sequence[str], call: Call) -> bool:
    typed, numbers = call.attrs.get("typed", False), call.attrs.get("numbers") == "all"
    return (variables[0] != "float32", variables[1] == "pyfloat") == (typed, numbers)


def _parameters(regimes: Regimes, whole: bool) -> Callable[[Draw], list[Array]]:
    def inputs(draw: Draw) -> list[Array]:
        dtype, found = draw.types[1], [sampling.draw_seed(draw)]
        for limits, shape in zip(regimes[draw.recipe], draw.shapes[1:], strict=True):
            # Every float dtype holds these, so it does not matter how they reach a kernel.
            values = FORMATS["bfloat16"].nearest(np.asarray(draw.rng.uniform(*limits, shape)))
            integer = dtype == "int32" or (whole and len(found) == 1)
            found.append(dtypes.convert(np.ceil(values) if integer else values, dtype))
        return found

    return inputs


def distribution(
    cdf: Callable[..., Array],
    regimes: Regimes,
    support: Range | None = _FROM_ZERO,
    *,
    counts: bool = False,
    whole_first: bool = False,
    integer_parameters: bool = True,
    outputs: Sequence[str] = COMPUTE_FLOATS,
    tiled: Sequence[Shape] = (),
) -> Callable[[Callable[..., Any]], Operator]:
    """`support` is None where it is the half-open interval between the two parameters."""

    def analysis(problem: Problem, x: Array) -> Iterator[Property | sampling.Ranks]:
        parameters = [one.astype(np.float64) for one in problem.inputs[1:]]
        dtype, x = problem.outputs[0], x.astype(np.float64)
        low, high = support or [dtypes.convert(one, dtype) for one in parameters]

        def at(x: Array) -> Array:
            return cdf(np.clip(x, *support) if support else x, *parameters)

        largest = np.float64(FORMATS[dtype].largest if dtype in COMPUTE_FLOATS else 0)
        overflow = (x == np.inf) & (at(np.asarray(largest)) < 1)
        yield sampling.none_of("not_finite", ~np.isfinite(x) & ~overflow)
        yield sampling.none_of(
            "outside_support", (x < low) | (x > high) | (counts & (x > np.floor(x)))
        )
        if not support:
            yield sampling.none_of("at_upper_limit", (x == high) & (low < high))
        yield (sampling.discrete if counts else sampling.continuous)(problem, x, at)

    return sampler(
        accuracy=sampling.distributed(analysis),
        dtypes=outputs,
        other_dtypes=("pyfloat", *COMPUTE_FLOATS, *["int32"] * integer_parameters),
        calls=_calls(len(next(iter(regimes.values())))),
        admits=_admits,
        inputs=_parameters(regimes, whole_first),
        data=tuple(regimes),
        tiled=tiled,
    )


def drawn(method: Callable[..., Any], seed: Array, size: Shape, *parameters: Array) -> list[Array]:
    shape = size + np.broadcast_shapes(*map(np.shape, parameters))
    return sampling.calls(seed, lambda rng: method(rng, *parameters, shape))
