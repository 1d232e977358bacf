"""The `large` tier: tensors past 2^31 and 2^32 elements, each stretched from a small case.

Either the small case's rows *repeat* down a long axis, and so must the rows of its answer. They are
an odd prime in number, so an index that wraps at a power of two lands on another row. Or its rows
are *scattered* among zeros, at the ends of the axis and on both sides of 2^31 and 2^32.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import numpy as np

from opgate import dtypes
from opgate.dtypes import Array, Shape
from opgate.spec.case import Case
from opgate.spec.operator import Operator

# Not a multiple of any vector's width, and enough elements that a wrapped index cannot be lucky.
_PAST = 67
_PERIOD = 1 << 18  # elements in the rows that repeat, at most

Role = Literal["plain", "repeated", "scattered", "places"]


@dataclass(frozen=True)
class Stretch:
    case: Case
    roles: Sequence[Role]  # by input. `places` holds indices of the scattered rows
    axis: int | None = 0  # of the output, along which it repeats
    finds_place: bool = False  # the output is the index of a scattered row
    small_attrs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def length(self) -> int:
        """Of the first input's first axis, which is the long one."""
        return self.case.shapes[0][0]

    @property
    def places(self) -> list[int]:
        edges = [(1 << bits) + step for bits in (31, 32) for step in (-1, 0)]
        return [0, 1, *(one for one in edges if one < self.length), *range(self.length)[-3:]]

    @property
    def rows(self) -> int:
        if "scattered" in self.roles:
            return len(self.places)
        # The answer's rows may be the longer ones.
        most = _PERIOD * self.length >> 32 if self.length < 1 << 28 else _PERIOD
        most = min(most, _PERIOD // math.prod(self.case.shapes[0][1:]))
        return next(n for n in range(max(most, 3), 2, -1) if _is_prime(n))

    @property
    def small(self) -> Case:
        shapes = tuple(
            (self.rows, *shape[1:]) if role in ("repeated", "scattered") else shape
            for shape, role in zip(self.case.shapes, self.roles, strict=True)
        )
        return replace(self.case, shapes=shapes, attrs={**self.case.attrs, **self.small_attrs})

    def small_inputs(self, op: Operator, seed: int) -> list[Array]:
        if "scattered" not in self.roles:
            return op.draw(self.small, seed)
        # Rising, so that the last row is the largest, and no row can stand in for a later one.
        types = op.input_dtypes(self.case.dtypes, len(self.roles))
        return [
            dtypes.convert(np.arange(self.rows) + (role != "places"), dtype).reshape(shape)
            for role, dtype, shape in zip(self.roles, types, self.small.shapes, strict=True)
        ]

    def stretched(self, shape: Shape) -> Shape:
        """The output's real shape, from that of the small case's."""
        if self.axis is None:
            return shape
        return (*shape[: self.axis], self.length, *shape[self.axis + 1 :])


def _is_prime(n: int) -> bool:
    return all(n % factor for factor in range(2, math.isqrt(n) + 1))


def _past(bits: int, *row: int) -> Shape:
    """A shape of a little more than 2^bits elements."""
    return ((1 << bits) // math.prod(row) + _PAST, *row)


def _repeated(op: str, types: str, *shapes: Shape, along: int = 0, **attrs: Any) -> Stretch:
    case = Case(op, tuple(types.split("+")), shapes, "normal", attrs)
    roles: list[Role] = ["repeated" if one[0] == shapes[0][0] else "plain" for one in shapes]
    return Stretch(case, roles, along)


def _scattered(op: str, types: str, *indices: Shape, **attrs: Any) -> Stretch:
    case = Case(op, tuple(types.split("+")), (_past(32), *indices), "exact", attrs)
    roles: list[Role] = ["scattered", "places"]
    return Stretch(case, roles[: len(case.shapes)], None)


def _all() -> Iterator[Stretch]:
    yield _repeated("negative", "int8", _past(32))
    yield _repeated("abs", "int8", _past(31, 1))
    yield _repeated("cast", "int8+int16", _past(31))
    yield _repeated("cast", "int8+float16", _past(31))
    yield _repeated("add", "int8", _past(31), _past(31))
    yield _repeated("subtract", "int8", _past(32, 1 << 16), (1, 1 << 16))
    yield _repeated("less_equal", "int8", _past(31, 128), (128,))

    yield _scattered("sum", "int8")
    yield _scattered("max", "int8")
    yield replace(_scattered("argmax", "int8", axis=0), finds_place=True)
    # An index that the input's own dtype holds, since some libraries give it in that.
    yield _repeated("argmax", "int8", _past(31, 128), axis=1)
    yield _repeated("min", "int8", _past(32, 128), axis=1)

    count = len(_scattered("take", "int8").places)
    yield _scattered("take", "int8+int64", (count,), axis=0)
    yield _scattered("gather_nd", "int8+int64", (1, count))
    yield _repeated("take", "int8+int32", _past(32, 128), (4,), axis=1)
    yield _repeated("one_hot", "int8+int32", (_past(31, 256)[0],), depth=256)

    end = _past(32)[0]
    last = _scattered("slice_axis", "int8", axis=0, begin=end - 3, end=end)
    yield replace(last, small_attrs={"begin": count - 3, "end": count})
    yield _repeated("reshape", "int8", _past(32, 16), shape=(-1, 2, 8))
    yield _repeated("transpose", "int8", _past(31, 4), along=1)
    yield _repeated("tile", "int8", _past(27, 64), reps=(1, 16))
    yield _repeated("concatenate", "int8", _past(30, 128), _past(30, 128), axis=1)

    batch = _past(31, 64, 64)
    yield _repeated("batch_matmul", "float32", batch, (batch[0], 64, 1))
    yield _repeated("dot", "float32", _past(31, 64), (64, 1))
    yield _repeated("dot", "float16", _past(32, 64), (64, 1))


@cache
def stretches() -> dict[str, Stretch]:
    """By case id."""
    return {one.case.id: one for one in _all()}


def cases(op: str) -> list[Case]:
    return [one.case for one in stretches().values() if one.case.op == op]
