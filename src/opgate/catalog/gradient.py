"""What a backward pass should leave in each gradient buffer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.catalog.accuracy import declared, summed
from opgate.catalog.carry import Arithmetic, Bounded, rounded_to
from opgate.catalog.carry.derivatives import backward
from opgate.catalog.problem import Expected, Problem, exactly
from opgate.dtypes import FLOATS, FORMATS, Array, Shape

REQUESTS = ("write", "add", "null")


@dataclass(frozen=True)
class Backward:
    """What a backward pass is given. Each list has None for a tensor that takes no part."""

    requests: Sequence[str | None]  # by input
    buffers: Sequence[Array | None]  # by input: what its gradient's buffer holds before
    cotangents: Sequence[Array | None]  # by output

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator | None,
        requests: Sequence[str | None],
        inputs: Sequence[Array],
        outputs: Sequence[tuple[str, Shape] | None],
    ) -> "Backward":
        """Random values or, for a witness, plain ones: cotangents 1, 2, 3… and buffers of ½."""

        def values(shape: Shape, dtype: str, plain: Array) -> Array:
            if rng is None:
                return dtypes.convert(np.resize(plain, shape), dtype)
            return dtypes.convert(rng.uniform(0.5, 1.5, shape) * rng.choice([-1, 1], shape), dtype)

        buffers = [
            values(x.shape, dtypes.name_of(x), np.array([0.5])) if request else None
            for x, request in zip(inputs, requests, strict=True)
        ]
        cotangents = [values(one[1], one[0], np.arange(1, 8)) if one else None for one in outputs]
        return cls(requests, buffers, cotangents)


def expect_gradients(
    problem: Problem, given: Backward, own_loss: bool, overlap: int = 0
) -> list[Expected]:
    """One for each input that has a buffer. With `own_loss`, cotangents are ignored."""
    arithmetic = _arithmetic(problem)
    with np.errstate(all="ignore"):
        operands = summed.operands(problem, arithmetic)
        leaves = [x for x, request in zip(operands, given.requests, strict=True) if request]
        for leaf in leaves:
            leaf.traced = True
        results = problem.reference(*operands)
        seeds = [
            (y, Bounded(np.ones(y.shape) if own_loss else _like(cotangent, y), 0.0, arithmetic))
            for y, cotangent in zip(results, given.cotangents, strict=False)
            if isinstance(y, Bounded) and cotangent is not None
        ]
        fan = sum(seed.size for _, seed in seeds)
        gradients = iter(backward(seeds, leaves))
        return [
            declared(_in_buffer(next(gradients), request, buffer, fan, overlap), problem.precision)
            for request, buffer in zip(given.requests, given.buffers, strict=True)
            if request and buffer is not None
        ]


def _like(cotangent: Any, y: Bounded) -> Array:
    return np.asarray(cotangent, np.float64).reshape(y.shape)


def _arithmetic(problem: Problem) -> Arithmetic:
    """A backward pass reads what the forward pass stored, so each step may round to its dtype."""
    precision = problem.precision
    stored = [name for name in problem.outputs if name in FLOATS] or problem.floats
    narrow = min(stored, key=lambda name: FORMATS[name].digits)
    working: Any = min(narrow, problem.working, key=lambda name: FORMATS[name].digits)
    accumulator: Any = precision.accumulator or problem.working
    precision = replace(precision, working=working, accumulator=accumulator)
    return summed.arithmetic(replace(problem, precision=precision))


def _in_buffer(gradient: Bounded, request: str, buffer: Array, fan: int, overlap: int) -> Expected:
    dtype, before = dtypes.name_of(buffer), buffer.astype(np.float64)
    if request == "null":
        return exactly(buffer, dtype)
    if FORMATS[dtype].digits < FORMATS["float32"].digits < gradient.arithmetic.working.digits:
        # A 16-bit result is owed the float32 error plus one rounding, from float64 operands too.
        gradient = rounded_to(gradient, "float32")
    gradient = rounded_to(gradient, dtype)
    value, bound = gradient.value, gradient.errors
    if request == "add":
        # Each output that an element reaches may be added to the buffer by itself.
        additions = 1 + max(math.ceil(fan / max(buffer.size, 1)), overlap)
        bound = bound + additions * FORMATS[dtype].ulp(np.abs(before) + np.abs(value) + bound) / 2
        value = value + before
    # Where the derivative does not exist or is infinite, no answer is wrong.
    undefined = ~np.isfinite(value)
    return Expected(
        dtype, np.asarray(value), np.asarray(bound), allowances=(lambda got: undefined,)
    )
