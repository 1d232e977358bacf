"""Elementwise functions that round, limit, classify or pass on their input."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from opgate.api import (
    ALL,
    AT_KINKS,
    FLOATS,
    FORMATS,
    INTEGERS,
    NUMBERS,
    SCALARS,
    Array,
    Call,
    Domain,
    Draw,
    Shape,
    Tensor,
    call,
    dtypes,
    exact,
    identical,
    plain,
    ulp,
)
from opgate.ops.elementwise.inputs import integers_at_one_size, starting_with
from opgate.ops.elementwise.unary import is_whole, unary

elementwise = unary.but(accuracy=exact, dtypes=NUMBERS, exhaustive=False)
rounding = elementwise.but(admits=integers_at_one_size, inputs=starting_with(1.75))
predicate = elementwise.but(dtypes=ALL, types="T->bool", admits=integers_at_one_size)


@rounding()
def floor(x: Tensor) -> Tensor:
    return x if is_whole(x) else np.floor(x)


@rounding()
def ceil(x: Tensor) -> Tensor:
    return x if is_whole(x) else np.ceil(x)


@rounding()
def trunc(x: Tensor) -> Tensor:
    return x if is_whole(x) else np.trunc(x)


def _decimal_places(shape: Shape) -> Iterator[Call]:
    return (call(shape, decimals=decimals) for decimals in (2, -1))


def _clear_of_halves(draw: Draw) -> list[Array]:
    """Scaling by a power of ten rounds, so no float may lie near a half."""
    (shape,), (dtype,), decimals = draw.shapes, draw.types, draw.attrs["decimals"]
    if dtype in INTEGERS:
        return starting_with(11)(draw)
    steps = draw.rng.integers(1, 40, shape) * draw.rng.choice([-1, 1], shape)
    return [dtypes.convert((steps + draw.rng.uniform(-0.4, 0.4, shape)) / 10.0**decimals, dtype)]


@rounding(
    accuracy=ulp(2.5),
    calls=_decimal_places,
    inputs=_clear_of_halves,
    domain=Domain(headroom=lambda largest: largest - 10),
)
def around(x: Tensor, *, decimals: int) -> Tensor:
    """To a number of decimal places; halves go to the even digit."""
    if not is_whole(x):
        return np.rint(x * 10**decimals) / 10**decimals
    unit = 10 ** max(-decimals, 0)
    below, rest = np.divmod(x, unit)
    return unit * (below + ((2 * rest > unit) | ((2 * rest == unit) & (below % 2 == 1))))


@elementwise(gradient_data=AT_KINKS)
def sign(x: Tensor) -> Tensor:
    return np.sign(x)


@elementwise(accuracy=ulp(0.5), domain=Domain(headroom=math.isqrt))
def square(x: Tensor) -> Tensor:
    return x * x


def _intervals(shape: Shape) -> Iterator[Call]:
    for low, high in ((1, 50), (-0.5, 1.0), (0.1, 0.7), (None, 1), (1, None), (2, 1)):
        yield call(shape, low=low, high=high)


def _limits_fit(variables: Sequence[str], call: Call) -> bool:
    whole = not any(isinstance(limit, float) for limit in call.attrs.values())
    return whole or variables[0] in (*FLOATS, "pyfloat")


@elementwise(
    dtypes=(*NUMBERS, *SCALARS),
    types="T->promoted",
    calls=_intervals,
    admits=_limits_fit,
    gradient_data=AT_KINKS,
)
def clip(x: Tensor, *, low: float | None, high: float | None) -> Tensor:
    """Where the limits cross, the upper one wins."""
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _replacements(shape: Shape) -> Iterator[Call]:
    yield call(shape)
    yield call(shape, nan=0.1, posinf=7.0, neginf=-2.5)
    yield call(shape, posinf=0.0)


@elementwise(
    accuracy=identical,
    dtypes=ALL,
    calls=_replacements,
    admits=integers_at_one_size,
    gradient_data=("normal", "special"),
)
def nan_to_num(
    x: Tensor, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """An infinity becomes the dtype's largest number, unless another is given."""
    if (dtype := dtypes.name_of(plain(x))) not in FLOATS:
        return x
    largest = FORMATS[dtype].largest
    x = np.where(np.isposinf(x), largest if posinf is None else posinf, x)
    x = np.where(np.isneginf(x), -largest if neginf is None else neginf, x)
    return np.where(np.isnan(x), nan, x)


@predicate(inputs=starting_with(math.nan))
def isnan(x: Tensor) -> Tensor:
    return np.isnan(x)


@predicate(inputs=starting_with(math.inf))
def isinf(x: Tensor) -> Tensor:
    return np.isinf(x)


@predicate(inputs=starting_with(math.inf))
def isposinf(x: Tensor) -> Tensor:
    return np.isposinf(x)


@predicate(inputs=starting_with(-math.inf))
def isneginf(x: Tensor) -> Tensor:
    return np.isneginf(x)


@predicate()
def isfinite(x: Tensor) -> Tensor:
    return np.isfinite(x)


@elementwise(dtypes=("bool", *INTEGERS), inputs=starting_with(0))
def invert(x: Tensor) -> Tensor:
    return np.invert(x)


@elementwise(accuracy=identical, dtypes=ALL)
def positive(x: Tensor) -> Tensor:
    """The identity."""
    return x


@elementwise(accuracy=identical, dtypes=ALL)
def stop_gradient(x: Tensor) -> Tensor:
    """The identity, with a gradient of zero."""
    return plain(x)


@elementwise(accuracy=identical, dtypes=ALL, loss=lambda x: x)
def as_loss(x: Tensor) -> Tensor:
    """The identity, whose sum is the loss: its gradient is 1 whatever the cotangent."""
    return x


def _with_a_vector(shape: Shape) -> Iterator[Call]:
    yield call(shape, (7,))
    yield call((7,), shape)


_IEEE = ("float16", "float32", "float64")
multicast = elementwise.but(
    accuracy=identical,
    other_dtypes=_IEEE,
    outputs=("x_cast", "y_cast"),
    calls=_with_a_vector,
    elementwise=False,
)


@multicast(dtypes=_IEEE, types="T,U->promoted")
def cast_to_widest(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    return x, y


@multicast(dtypes=("float16",), types="T,U->T")
def cast_to_narrowest(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    return x, y
