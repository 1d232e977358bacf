"""Running sums, their inverse the differences, and sums along diagonals."""

from collections.abc import Iterator

import numpy as np

from opgate.data.draw import Draw
from opgate.data.recipes import ACCUMULATING, Domain
from opgate.dtypes import ALL, NUMBERS, Array, Shape
from opgate.ops.reduction.totals import AS_DTYPE, terms
from opgate.oracle.accuracy import carried
from opgate.spec.calls import single_axes
from opgate.spec.operator import Family, Form, Tensor, form


def along_one_axis(shape: Shape) -> Iterator[Form]:
    """None stands for the flattened tensor."""
    last = [len(shape) - 1] if len(shape) == 2 else []
    return (form(shape, axis=axis) for axis in (*single_axes(len(shape)), None, *last))


scan = Family(
    "reduction",
    accuracy=carried,
    dtypes=NUMBERS,
    forms=along_one_axis,
    recipes=ACCUMULATING,
    inputs=terms,
)
difference = Family(
    "reduction",
    accuracy=carried,
    dtypes=NUMBERS,
    recipes=("normal", "inf", "nan", "large"),
    # A third difference is up to 8 times its terms. Unsigned ones wrap around, as in subtraction.
    domain=Domain(headroom=lambda largest: largest // 8),
)


@scan()
def cumsum(x: Tensor, *, axis: int | None = None) -> Tensor:
    return np.cumsum(x, axis)


@scan(**AS_DTYPE)
def cumsum_as(x: Tensor, *, axis: int | None = None) -> Tensor:
    return np.cumsum(x, axis)


def _orders(shape: Shape) -> Iterator[Form]:
    return (form(shape, n=n, axis=axis) for axis in single_axes(len(shape)) for n in (1, 2, 3, 0))


@difference(dtypes=ALL, forms=_orders)
def diff(x: Tensor, *, n: int = 1, axis: int = -1) -> Tensor:
    return np.diff(x, n, axis)


def _ends(shape: Shape) -> Iterator[Form]:
    yield form(shape)
    yield form(shape, (2,))
    yield form(shape, (1,), (2, 3))
    yield form(shape, first=7, last=9)
    yield form(shape, (3,), last=5)


@difference(forms=_ends)
def ediff1d(
    x: Tensor,
    to_begin: Tensor = None,
    to_end: Tensor = None,
    *,
    first: int | None = None,
    last: int | None = None,
) -> Tensor:
    """Differences of the flattened x. Each end may get a tensor's elements, or one number."""
    parts = first, to_begin, np.diff(np.ravel(x)), to_end, last
    return np.concatenate([np.ravel(part) for part in parts if part is not None])


def _diagonals(shape: Shape) -> Iterator[Form]:
    if len(shape) == 1:
        yield form((min(shape[0], 67), shape[0]))
    elif shape:
        yield form(shape)
        yield form(shape, offset=1, axis1=-1, axis2=0)
        yield form(shape, offset=-1, axis1=-2, axis2=-1)
        yield form(shape, offset=shape[1] + 1)


def _diagonal_terms(draw: Draw) -> list[Array]:
    (shape,), dtype, attrs = draw.shapes, draw.types[0], draw.attrs
    x = draw.tensor(shape, dtype, "normal")
    places = np.diagonal(np.arange(x.size).reshape(shape), **attrs)
    x.flat[places.ravel()] = draw.terms(places.shape, dtype, -1).ravel()
    return [x]


@scan(forms=_diagonals, inputs=_diagonal_terms)
def trace(x: Tensor, *, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return np.trace(x, offset, axis1, axis2)
