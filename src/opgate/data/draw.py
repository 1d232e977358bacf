"""The inputs of a case, made from hash(seed, id) so that nothing else can change them."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgate import dtypes
from opgate.data import recipes
from opgate.data.envelope import Envelope
from opgate.data.recipes import Domain
from opgate.dtypes import FLOATS, FORMATS, INTEGERS, SCALARS, UNSIGNED, Array, Shape

_CHUNK = 1 << 20  # elements made at a time, to keep a model-sized tensor's float64 form small
_MOST_TERMS = 48  # non-zero terms in one exact sum: few enough that a lost one shows in a mean


def generator(seed: int, name: str) -> np.random.Generator:
    key = hashlib.sha256(f"{seed}:{name}".encode()).digest()
    return np.random.default_rng(int.from_bytes(key[:16], "little"))


@dataclass
class Draw:
    """What an operator's `inputs` function makes tensors with."""

    rng: np.random.Generator  # seeded by the run's seed and the case's id
    recipe: str
    shapes: tuple[Shape, ...]  # of the call
    variables: tuple[str, ...]  # the dtypes that T and U stand for
    types: Sequence[str]  # of each input
    attrs: Mapping[str, Any]
    domain: Domain
    _endings: Iterator[tuple[float, ...]]

    def tensors(self) -> list[Array]:
        """One independent tensor for each of the case's shapes."""
        return [self.tensor(*pair) for pair in zip(self.shapes, self.types, strict=False)]

    def tensor(
        self,
        shape: Shape,
        dtype: str,
        recipe: str | None = None,
        *,
        domain: Domain | None = None,
        limit: int | None = None,
    ) -> Array:
        """A tensor by the case's recipe. `limit` is the largest size of an integer in it."""
        recipe, domain = recipe or self.recipe, domain or self.domain
        if dtype in SCALARS:
            return self._scalar(dtype, recipe, domain, limit)
        # In a case of mixed dtypes, the recipe may not be one that this dtype has.
        recipe = recipe if recipes.applies(recipe, dtype) else "normal"
        if recipe == "distinct":
            return dtypes.convert(
                recipes.distinct(self.rng, math.prod(shape), dtype), dtype
            ).reshape(shape)
        flat = np.empty(math.prod(shape), dtypes.numpy_dtype(dtype))
        if limit is None and dtype in INTEGERS:
            limit = domain.headroom(int(np.iinfo(dtype).max))
        for start in range(0, flat.size, _CHUNK):
            size = min(_CHUNK, flat.size - start)
            if dtype in FLOATS:
                values = recipes.floats(self.rng, recipe, size, dtype, domain)
            elif dtype == "bool":
                values = (self.rng.random(size) < 0.5) | (flat.size == 1)
            else:
                values = recipes.integers(self.rng, recipe, size, dtype, limit or 0)
            flat[start : start + size] = dtypes.convert(values, dtype)
        return self._finished(flat.reshape(shape), Envelope(recipe, dtype, domain, limit or 0))

    def _finished(self, x: Array, envelope: Envelope) -> Array:
        """Give the tensor the case's last values, as far as they fit it and its recipe."""
        for place, value in zip(range(x.size)[::-1], next(self._endings, ())[::-1], strict=False):
            if envelope.admits(value):
                x.flat[place] = value
        return x

    def _scalar(self, kind: str, recipe: str, domain: Domain, limit: int | None) -> Array:
        """A Python number that the partner's dtype holds, whether or not it is converted first."""
        partner = next((one for one in self.variables if one not in SCALARS), "float64")
        if kind == "pyfloat":
            dtype = partner if partner in FLOATS else "float16"
        else:
            dtype = partner if partner in INTEGERS else "int8"
        recipe = recipe if recipes.applies(recipe, dtype) else "normal"
        return dtypes.convert(self.tensor((), dtype, recipe, domain=domain, limit=limit), kind)

    def indices(self, shape: Shape, dtype: str, length: int) -> Array:
        """Indices into an axis of that length. The first is the highest one."""
        reach = min(length, 127) if dtype == "int8" else length
        found = np.asarray(self.rng.integers(0, max(reach, 1), shape))
        found.reshape(-1)[:1] = reach - 1
        return dtypes.convert(found, dtype)

    def terms(self, shape: Shape, dtype: str, axis: Any, *, power: int = 1) -> Array:
        """A tensor whose `power`th powers will be summed over `axis`, without overflow."""
        axes = normalize_axis_tuple(range(len(shape)) if axis is None else axis, len(shape))
        length = max(math.prod(shape[i] for i in axes), 1)
        if self.recipe == "exact":
            return self.sparse(shape, dtype, axes, exact_total(dtype), power=power)
        if dtype in FLOATS:
            x = self.tensor(shape, dtype)
            # float16 overflows at 65,504, which a long sum of ordinary values would reach.
            room = FORMATS[dtype].largest / 8 / length
            return x if room >= 1 else dtypes.convert(x * room ** (1 / power), dtype)
        largest = int(np.iinfo(dtype).max)
        if largest < length:
            return self.sparse(shape, dtype, axes, largest, power=power)
        return self.tensor(shape, dtype, limit=largest // length)

    def sparse(
        self, shape: Shape, dtype: str, axes: Sequence[int], total: int, *, power: int = 1
    ) -> Array:
        """Small integers whose `power`th powers total at most `total` in size over `axes`.

        Most elements of a long sum are then zero. The others stand where kernels lose them:
        first, last, and on either side of block edges.
        """
        reduced = [shape[i] for i in axes]
        kept = [size for i, size in enumerate(shape) if i not in axes]
        rows, length = math.prod(kept), math.prod(reduced)
        largest = 3 if total >= 3**power * 8 else 1
        count = min(length, _MOST_TERMS, total // largest**power)
        x = np.zeros((rows, length), dtypes.numpy_dtype(dtype))
        if x.size:
            values = self.rng.integers(1, largest, (rows, count), endpoint=True)
            if dtype not in UNSIGNED:
                # One term in four is negative, never enough of them to cancel the rest.
                flip = self.rng.random((rows, count)) < 0.25
                flip &= (values * flip).sum(1, keepdims=True) * 2 < values.sum(1, keepdims=True)
                values = np.where(flip, -values, values)
            x[:, self.edges(length, count)] = values
        ordered = np.moveaxis(x.reshape(kept + reduced), range(len(kept), len(shape)), axes)
        return dtypes.convert(ordered, dtype)

    def edges(self, length: int, count: int) -> Array:
        """`count` distinct places along `length`: the ends, block edges, then random ones."""
        widths = [1 << bits for bits in range(2, length.bit_length())]
        blocks = {edge for width in widths for edge in (width, length // width * width)}
        beside = [place for edge in sorted(blocks) for place in (edge - 1, edge)]
        places = [length - 1, 0, *self.rng.permutation(beside)[: count * 3 // 4]]
        places += list(self.rng.choice(length, count, replace=False))
        return np.array([p for p in dict.fromkeys(map(int, places)) if p < length][:count])


def exact_total(dtype: str) -> int:
    """The total up to which sums of integers are exact, in any accumulator a library may use."""
    if dtype not in FLOATS:
        return min(int(np.iinfo(dtype).max), 2048)
    return 1 << min(FORMATS[dtype].digits, FORMATS["float16"].digits)
