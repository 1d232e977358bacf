"""Inputs for the fused batch-norm kernels, with statistics derived from a real x.

N(1, 0.1) would never close a ReLU mask, and one tensor used for several arguments would hide
swapped arguments. So each argument gets values of its own, and y has exact zeros.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opgate.api import Array, Draw, Shape, dtypes

_EPSILON = 1e-3


@dataclass(frozen=True)
class Channels:
    """Where the channels are in a layout."""

    layout: str

    @property
    def axis(self) -> int:
        return self.layout.index("C")

    @property
    def others(self) -> tuple[int, ...]:
        return tuple(axis for axis in range(4) if axis != self.axis)

    def count(self, x: Array) -> int:
        return math.prod(x.shape[axis] for axis in self.others)

    def spread(self, vector: Array) -> Array:
        return np.expand_dims(vector, self.others)


def activations(draw: Draw, shape: Shape, axis: int) -> Array:
    """float16 values whose mean and spread differ from channel to channel."""
    along = [size if place == axis % len(shape) else 1 for place, size in enumerate(shape)]
    mean = draw.rng.uniform(-1, 1, along).astype(np.float32)
    spread = draw.rng.uniform(0.5, 2, along).astype(np.float32)
    x = np.empty(shape, np.float16)
    rows = max(1, (1 << 20) // max(math.prod(shape[1:]), 1))
    for start in range(0, len(x), rows):
        part = x[start : start + rows]
        part[...] = draw.rng.standard_normal(part.shape, np.float32) * spread + mean
    return x


def derived(names: str) -> Callable[[Draw], list[Array]]:
    """Make the arguments that `names` lists. A final digit tells two branches apart."""

    def inputs(draw: Draw) -> list[Array]:
        arguments = _Arguments(draw, names.split())
        made = [arguments[name] for name in names.split()]
        if draw.recipe == "nan":
            # After the statistics were taken, so that only one element is spoiled.
            spoiled = next(x for x in made if x.ndim == 4)
            spoiled.reshape(-1)[draw.rng.integers(spoiled.size)] = np.nan
        return made

    return inputs


class _Arguments(dict[str, Array]):
    def __init__(self, draw: Draw, names: list[str]) -> None:
        self.draw, self.names = draw, names
        self.on, self.shape = Channels(draw.attrs["layout"]), draw.shapes[0]
        self.vector = (self.shape[self.on.axis],)
        self.count = math.prod(self.shape) // self.vector[0]

    def __missing__(self, name: str) -> Array:
        role = name.rstrip("12")
        make = self._exact if self.draw.recipe == "exact" else self._real
        value = make(role, name.removeprefix(role))
        self[name] = dtypes.convert(value, "float16" if value.ndim == 4 else "float32")
        return self[name]

    def _real(self, role: str, branch: str) -> Array:
        draw = self.draw
        if role in ("x", "z", "dy"):
            return activations(draw, self.shape, self.on.axis)
        if role == "y":
            y = activations(draw, self.shape, self.on.axis)
            y[draw.rng.integers(0, 4, self.shape, np.uint8) == 0] = 0
            y.reshape(-1)[0] = 1
            return y
        if role in ("beta", "gamma", "a"):
            return draw.tensor(self.vector, "float32", "positive" if self.count == 1 else "normal")
        if role == "dbeta":
            return self._total(self._gradient)
        x = self["x" + branch]
        if role == "total":
            return self._total(lambda n: x[n].astype(np.float64))
        mean = self.on.spread(self["total" + branch].astype(np.float64) / self.count)
        if role == "var":
            return self._total(lambda n: np.square(x[n] - mean)) / self.count + _EPSILON
        if role == "dgamma":
            return self._total(lambda n: self._gradient(n) * (x[n] - mean))
        return 1 / np.sqrt(self["var" + branch])  # rstd, or b

    def _exact(self, role: str, branch: str) -> Array:
        """Small integers, with means of zero so that centring rounds nothing."""
        draw, on = self.draw, self.on
        if role == "z":
            return np.abs(draw.sparse(self.shape, "float16", on.others[1:], 256))
        if role == "dy" or self.names == ["x"]:
            return draw.sparse(self.shape, "float16", on.others, 256, power=2)
        if role == "y":
            return draw.rng.choice(np.array([0, -1, 1, 1, 2, 3], np.float16), self.shape)
        if role == "x" and "z" not in self.names:
            return draw.rng.choice(np.array([-2, -1, 1, 2, 3], np.float16), self.shape)
        # Under the pooled sum, batch norm adds nothing to the sparse z.
        return np.zeros(self.shape if role == "x" else self.vector, np.float16)

    def _gradient(self, n: slice) -> Array:
        g = self._incoming[0][n].astype(np.float64) + sum(dy[n] for dy in self._incoming[1:])
        return np.where(self["y"][n] > 0, g, 0) if "y" in self.names else g

    @cached_property
    def _incoming(self) -> list[Array]:
        return [self[name] for name in self.names if name.startswith("dy")]

    def _total(self, terms: Callable[[slice], Array]) -> Array:
        """Sum over each channel an image at a time, which keeps float64 copies small."""
        images = (terms(slice(n, n + 1)) for n in range(self.shape[0]))
        return sum((np.sum(image, self.on.others) for image in images), np.zeros(self.vector))
