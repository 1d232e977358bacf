"""What a backward pass should leave in each gradient buffer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.data import probes
from opgate.dtypes import FLOATS, FORMATS, Array, Shape
from opgate.oracle.accuracy import as_stored, carried, declared, entering
from opgate.oracle.error_bounds import Arithmetic, Bounded
from opgate.oracle.error_bounds.derivatives import backward
from opgate.oracle.error_bounds.noise import Noise
from opgate.oracle.problem import Allowance, Expected, Problem, exactly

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
        recipe: str = "",
    ) -> "Backward":
        """Random values or, for a witness, plain ones: cotangents 1, 2, 3… and buffers of ½.

        Some recipes have cotangents to match. Those of one sign make the sums of a backward pass
        grow, `opposed` ones then make them cancel, and `sparse` ones leave each sum a few terms.
        """

        def values(shape: Shape, dtype: str, plain: Array) -> Array:
            if rng is None:
                return dtypes.convert(np.resize(plain, shape), dtype)
            drawn = rng.uniform(0.5, 1.5, shape) * rng.choice([-1, 1], shape)
            return dtypes.convert(
                np.abs(drawn) if recipe in ("positive", "offset") else drawn, dtype
            )

        buffers = [
            values(x.shape, dtypes.name_of(x), np.array([0.5])) if request else None
            for x, request in zip(inputs, requests, strict=True)
        ]
        cotangents = [values(one[1], one[0], np.arange(1, 8)) if one else None for one in outputs]
        if rng and recipe == "opposed":
            cotangents = [x if x is None else probes.opposed(x).astype(x.dtype) for x in cotangents]
        if rng and recipe == "sparse":
            for x in (one for one in cotangents if one is not None and one.ndim):
                x[rng.random(x.shape) * max(x.shape) > 3] = 0
        return cls(requests, buffers, cotangents)


class ForwardPass:
    """The reference's steps, traced so that one backward pass can go through them."""

    def __init__(
        self, problem: Problem, requests: Sequence[str | None], even_ties: bool = False
    ) -> None:
        self._problem = problem
        self._arithmetic = replace(_arithmetic(problem), even_ties=even_ties)
        with np.errstate(all="ignore"):
            operands = carried.operands(problem, self._arithmetic)
            self._leaves = [x for x, request in zip(operands, requests, strict=True) if request]
            for leaf in self._leaves:
                leaf.traced = True
            self._results = problem.reference(*operands)

    @property
    def shapes(self) -> list[Shape]:
        return [y.shape if isinstance(y, Bounded) else np.shape(y) for y in self._results]

    def gradients(self, given: Backward, own_loss: bool, overlap: int = 0) -> list[Expected]:
        """One for each input that has a buffer. With `own_loss`, cotangents are ignored."""
        arithmetic, precision = self._arithmetic, self._problem.precision
        with np.errstate(all="ignore"):
            weights = [
                (y, np.ones(y.shape) if own_loss else _like(cotangent, y))
                for y, cotangent in zip(self._results, given.cotangents, strict=False)
                if isinstance(y, Bounded) and cotangent is not None
            ]
            seeds = [(y, entering(weight, precision, arithmetic)) for y, weight in weights]
            fan = sum(seed.size for _, seed in seeds)
            # The forward pass is held to its own range. Only the steps back may overflow float16.
            arithmetic.overflows = arithmetic.working == FORMATS["float16"]
            gradients = iter(backward(seeds, self._leaves))
            found = []
            for place, (request, old) in enumerate(zip(given.requests, given.buffers, strict=True)):
                if request and old is not None:
                    # A factor's gradient sums the products of the cotangent and the other factor.
                    others = [x for n, x in enumerate(self._problem.inputs[:2]) if n != place]
                    factors = [*(weight for _, weight in weights[:1]), *others[: place < 2]]
                    own = _in_buffer(next(gradients), request, old, fan, overlap)
                    found.append(declared(own, precision, factors))
            return found


def expect_gradients(
    problem: Problem, given: Backward, own_loss: bool, overlap: int = 0, even_ties: bool = False
) -> list[Expected]:
    return ForwardPass(problem, given.requests, even_ties).gradients(given, own_loss, overlap)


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
    arithmetic = carried.arithmetic(replace(problem, precision=precision))
    # The gradient of a gather or of a sliding window is added up in its own buffer.
    scattered = min(arithmetic.accumulator, FORMATS[narrow], key=lambda one: one.digits)
    return replace(arithmetic, inner=FORMATS[problem.working], scattered=scattered)


def _in_buffer(gradient: Bounded, request: str, buffer: Array, fan: int, overlap: int) -> Expected:
    dtype, before = dtypes.name_of(buffer), buffer.astype(np.float64)
    if request == "null":
        return exactly(buffer, dtype)
    found = as_stored(gradient, dtype)
    value, noise = found.value, found.noise
    bound = np.zeros(value.shape) if found.bound is None else found.bound
    if request == "add":
        # Each output that an element reaches may be added to the buffer by itself.
        additions = 1 + max(math.ceil(fan / max(buffer.size, 1)), overlap)
        gap = FORMATS[dtype].ulp(np.abs(before) + np.abs(value) + bound)
        bound = bound + additions * gap / 2
        noise = noise and noise + Noise.systematic(additions * gap / 4)
        value = value + before
    # Where the derivative does not exist or is infinite, no answer is wrong.
    undefined = ~np.isfinite(value)
    return Expected(
        dtype,
        np.asarray(value),
        np.asarray(bound),
        allowances=(*found.allowances, Allowance(undefined)),
        noise=noise,
        before=before if request == "add" else None,
    )
