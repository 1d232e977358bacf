"""Cases of the `large` tier, past 2^31 and 2^32 elements. Each is stretched from a small case.

Either the small case's rows *repeat* down a long axis, and so must the rows of its answer. They are
an odd prime in number, so an index that wraps at a power of two lands on another row. Or its rows
are *scattered* among zeros, at the ends of the axis and on both sides of 2^31 and 2^32.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from opgate.dtypes import Shape
from opgate.spec.calls import Call
from opgate.spec.case import Case, parse_dtypes

# Not a multiple of any vector's width, and enough elements that a wrapped index cannot be lucky.
_PAST = 67
_PERIOD = 1 << 18  # elements in the rows that repeat, at most

Role = Literal["plain", "repeated", "scattered", "places"]


@dataclass(frozen=True)
class LargeCase:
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
        return _places(self.length)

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

    def stretched(self, shape: Shape) -> Shape:
        """The output's real shape, from that of the small case's."""
        if self.axis is None:
            return shape
        return (*shape[: self.axis], self.length, *shape[self.axis + 1 :])


def _is_prime(n: int) -> bool:
    return all(n % factor for factor in range(2, math.isqrt(n) + 1))


def _places(length: int) -> list[int]:
    edges = [(1 << bits) + step for bits in (31, 32) for step in (-1, 0)]
    return [0, 1, *(one for one in edges if one < length), *range(length)[-3:]]


def past(bits: int, *row: int) -> Shape:
    """The shape of a little more than 2^bits elements, in rows of the given shape."""
    return ((1 << bits) // math.prod(row) + _PAST, *row)


SCATTERED_ROWS = len(_places(past(32)[0]))


def repeated_rows(dtypes: str, large: Call, axis: int = 0) -> LargeCase:
    """Inputs as long as the first repeat their rows, and the output must repeat along `axis`."""
    case = Case("", parse_dtypes(dtypes), large.shapes, "normal", large.attrs)
    length = large.shapes[0][0]
    roles: list[Role] = ["repeated" if one[:1] == (length,) else "plain" for one in large.shapes]
    return LargeCase(case, roles, axis)


def scattered_rows(
    dtypes: str, large: Call, *, finds_place: bool = False, **small: Any
) -> LargeCase:
    """The first input is zeros but for `SCATTERED_ROWS` values, and a second holds their indices.

    With `finds_place`, the output is such an index. `small` has the attributes that differ when the
    zeros are left out.
    """
    case = Case("", parse_dtypes(dtypes), large.shapes, "exact", large.attrs)
    roles: list[Role] = ["scattered", "places"]
    return LargeCase(case, roles[: len(case.shapes)], None, finds_place, small)
