"""Products of 8-bit integers that are summed in int32, with the zero points of their operands."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from opgate.api import Array, Call, Draw, Shape, Tensor, call, exact
from opgate.ops import families
from opgate.ops.nn.convolution import convolution, convolutions
from opgate.ops.nn.windows import PerAxis, Windows, wrong_lengths
from opgate.ops.sizes import SMALL_IMAGE_BATCH

_BYTES = ("int8", "uint8")
_DEEPEST = (2**31 - 1) // 255**2  # so many products cannot overflow int32


def _bytes(draw: Draw) -> list[Array]:
    """`normal` fills the dtype's range, and `extreme` has only its two ends.

    Two products of the ends overflow int16, in which some instructions add them.
    """

    def one(shape: Shape, dtype: str) -> Array:
        limits = np.iinfo(dtype)
        if draw.recipe == "extreme":
            return np.asarray(draw.rng.choice([limits.min, limits.max], shape, p=[0.3, 0.7]))
        return np.asarray(draw.rng.integers(limits.min, limits.max, shape, endpoint=True))

    return list(map(one, draw.shapes, draw.types))


_of_bytes: dict[str, Any] = {
    "accuracy": exact,
    "dtypes": _BYTES,
    "other_dtypes": _BYTES,
    "types": "T,U,T,U->int32",
    "differentiable": False,
    "inputs": _bytes,
    "data": ("normal", "extreme"),
}


def _less(x: Tensor, zero: Tensor | None, axis: int) -> Tensor:
    """x less its zero point, which is one number or has one for each place along the axis."""
    if zero is None:
        return x
    return x - np.reshape(zero, (-1, *[1] * (x.ndim - 1 - axis % x.ndim)))


def _wrong_zeros(**zeros: tuple[Shape | None, int]) -> Iterator[str]:
    for name, (shape, length) in zeros.items():
        if shape not in (None, (), (length,)):
            yield f"{name} is one number, or a vector of {length}"


def _products(shape: Shape) -> Iterator[Call]:
    if len(shape) >= 3 and shape[-2] <= _DEEPEST:
        *batch, m, k, n = shape
        a, b = (*batch, m, k), (*batch, k, n)
        yield from (call(a, b), call(a, b, (), ()), call(a, (k, n), (m,), (n,)))


def _no_product(
    a: Shape, b: Shape, a_zero: Shape | None = None, b_zero: Shape | None = None
) -> Iterator[str]:
    if min(len(a), len(b)) < 2 or a[-1] != b[-2] or b[:-2] not in ((), a[:-2]):
        yield "a is (batch..., M, K), and b is (batch..., K, N) or (K, N)"
        return
    if a[-1] > _DEEPEST:
        yield f"a sum of over {_DEEPEST} products may overflow int32"
    yield from _wrong_zeros(a_zero=(a_zero, a[-2]), b_zero=(b_zero, b[-1]))


@families.matmul(
    **_of_bytes,
    calls=_products,
    impossible=_no_product,
    optional=("a_zero", "b_zero"),
    shapes=[(17, 16, 8), (1, 1, 1), (2, 0, 3), (0, 3, 2), (2, 3, 5, 7), (65, 33, 67), (2, 4097, 3)],
    tiled=[(131, 259, 67)],
    bench_shapes=[(512, 512, 512)],
)
def integer_matmul(
    a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    """(a - a_zero) @ (b - b_zero), exactly.

    A zero point is one number, or has one for each row of a or each column of b.
    """
    return _less(a, a_zero, -2) @ _less(b, b_zero, -1)


def _convolutions(shape: Shape) -> Iterator[Call]:
    for place, ((x, w, *_), attrs) in enumerate(convolutions(shape)):
        if math.prod(w[1:]) <= _DEEPEST:
            yield call(x, w, **attrs)
            if "pad" in attrs and place < 4:
                yield call(x, w, (), w[:1] if place % 2 else (), **attrs)


def _no_convolution(
    x: Shape,
    w: Shape,
    x_zero: Shape | None = None,
    w_zero: Shape | None = None,
    *,
    groups: int,
    **sliding: Any,
) -> Iterator[str]:
    if reasons := list(wrong_lengths(x, **sliding)):
        yield from reasons
    elif len(w) != len(x) or groups < 1 or w[0] % groups or w[1] * groups != x[1]:
        yield "w is (filters, C / groups, kernel...), and the groups divide its filters"
    elif min(sliding["stride"] or [1]) < 1 or not Windows(x[2:], w[2:], **sliding).fit:
        yield "the kernel must fit the padded input, and a stride is at least 1"
    elif math.prod(w[1:]) > _DEEPEST:
        yield f"a sum of over {_DEEPEST} products may overflow int32"
    elif x_zero:
        yield "x_zero is one number"
    else:
        yield from _wrong_zeros(w_zero=(w_zero, w[0]))


@families.nn(
    **_of_bytes,
    calls=_convolutions,
    impossible=_no_convolution,
    optional=("x_zero", "w_zero", "pad_end"),
    shapes=[(2, 4, 5, 7), (2, 4, 9), (1, 1, 1, 1), (0, 2, 5, 4), (2, 2, 4, 5, 6)],
    tiled=[(1, 66, 7, 9)],
    bench_shapes=SMALL_IMAGE_BATCH,
)
def integer_convolution(
    x: Tensor,
    w: Tensor,
    x_zero: Tensor | None = None,
    w_zero: Tensor | None = None,
    *,
    stride: PerAxis = None,
    pad: PerAxis = None,
    dilate: PerAxis = None,
    groups: int = 1,
    pad_end: PerAxis = None,
) -> Tensor:
    """The convolution of x - x_zero with w - w_zero, exactly. Padding stands for x_zero.

    x_zero is one number. w_zero is one too, or has one for each filter.
    """
    sliding = {"stride": stride, "pad": pad, "dilate": dilate, "pad_end": pad_end}
    return convolution.reference(_less(x, x_zero, 1), _less(w, w_zero, 0), groups=groups, **sliding)
