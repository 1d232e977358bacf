"""Elementwise functions of one tensor. The ULP limits are OpenCL's."""

import numpy as np

from opgate.api import (
    ALL,
    AT_KINKS,
    FLOATS,
    FORMATS,
    INTEGERS,
    NUMBERS,
    UNSIGNED,
    Array,
    Draw,
    Tails,
    Tensor,
    above,
    call,
    dtypes,
    exact,
    identical,
    past,
    plain,
    plant,
    repeated_rows,
    ulp,
)
from opgate.ops import families
from opgate.ops.elementwise.inputs import integers_at_one_size, small_integers
from opgate.ops.sizes import DEEP, HALF_AND_SINGLE, NINE_DEEP, SQUARE

unary = families.unary.but(dtypes=FLOATS, elementwise=True, exhaustive=True)
# An integer's result is a float.
real = unary.but(dtypes=NUMBERS, types="T->real", admits=integers_at_one_size)


def is_whole(x: Tensor) -> bool:
    """Integers need no rounding, and a float could not hold every one of them."""
    return bool(plain(x).dtype.kind in "iu")


@unary(
    accuracy=identical,
    dtypes=NUMBERS,
    gradient_data=AT_KINKS,
    model_sizes={HALF_AND_SINGLE: [call(SQUARE), call((1,)), call((1, 1))]},
    large=[repeated_rows("int8", call(past(31, 1)))],
)
def abs_(x: Tensor) -> Tensor:
    return np.abs(x)


@unary(
    accuracy=identical,
    dtypes=NUMBERS,
    model_sizes={HALF_AND_SINGLE: [call(SQUARE), call((1,)), call((1, 1))]},
    large=[repeated_rows("int8", call(past(32)))],
)
def negative(x: Tensor) -> Tensor:
    return -x


@unary(
    accuracy=exact,
    dtypes=NUMBERS,
    admits=integers_at_one_size,
    model_sizes={HALF_AND_SINGLE: [call(SQUARE), call((1,)), call((1, 1))]},
)
def round_(x: Tensor) -> Tensor:
    """The nearest integer; halves go to the even one."""
    return x if is_whole(x) else np.rint(x)


@real(
    accuracy=ulp(3),
    domain=above(0),
    inputs=small_integers(1, 100),
    model_sizes={HALF_AND_SINGLE: [call(SQUARE)]},
    tails=Tails(lambda x: 0.5 / np.sqrt(x)),
)
def sqrt(x: Tensor) -> Tensor:
    return np.sqrt(x)


@real(
    accuracy=ulp(2.5),  # CUDA's is within 2 of the correctly rounded result
    domain=above(0),
    inputs=small_integers(1, 4),
    model_sizes={HALF_AND_SINGLE: [call(DEEP)]},
    tails=Tails(lambda x: -0.5 / x / np.sqrt(x)),
)
def rsqrt(x: Tensor) -> Tensor:
    return 1 / np.sqrt(x)


@real(
    accuracy=ulp(2.5),
    inputs=small_integers(1, 4),
    model_sizes={HALF_AND_SINGLE: [call((1, 1024))]},
    tails=Tails(lambda x: -1 / x / x),
)
def reciprocal(x: Tensor) -> Tensor:
    return 1 / x


@real(
    accuracy=ulp(3),
    inputs=small_integers(-4, 4),
    model_sizes={HALF_AND_SINGLE: [call((1024, width)) for width in (4096, 4095, 799)]},
    tails=Tails(np.exp),
)
def exp(x: Tensor) -> Tensor:
    return np.exp(x)


@real(
    accuracy=ulp(3),
    domain=above(0),
    inputs=small_integers(1, 100),
    model_sizes={HALF_AND_SINGLE: [call(NINE_DEEP)]},
    tails=Tails(np.reciprocal),
)
def log(x: Tensor) -> Tensor:
    return np.log(x)


def _castable(draw: Draw) -> list[Array]:
    """Values that the target dtype can take: C leaves the rest undefined for integers."""
    (shape,), (source, target) = draw.shapes, draw.variables
    x = draw.tensor(shape, source)
    if target in INTEGERS and source != "bool":
        room = np.iinfo(target)
        wide = dtypes.widened(x)
        wide = wide * 4 if source in FLOATS and draw.recipe == "normal" else wide
        wide = np.abs(wide) if target in UNSIGNED else wide
        with np.errstate(invalid="ignore"):
            fits = (wide > room.min - 1) & (
                wide < room.max + (source in INTEGERS and room.bits < 64)
            )
        return [dtypes.convert(np.where(fits, wide, 1), source)]
    if target in FLOATS and source != "bool" and draw.recipe in ("wide", "large"):
        # Halfway between two of the target's numbers, and just beside: rounding twice, or in
        # the wrong direction, shows only there.
        digits = FORMATS[source].digits if source in FLOATS else np.iinfo(source).bits - 2
        if (spare := digits - FORMATS[target].digits) > 1:
            halves = [(1 << digits - 1) + (odd << spare - 1) for odd in (1, 3)]
            near = np.array([half + step for half in halves for step in (-1, 0, 1)])
            values = near / 2 ** (digits - 1) if source in FLOATS else near
            x = plant(draw.rng, x.reshape(-1), dtypes.convert(values, source), 0.2).reshape(shape)
    return [x]


@unary(
    accuracy=identical,
    dtypes=ALL,
    other_dtypes=ALL,
    types="T->U",
    inputs=_castable,
    data=("normal", "wide", "special", "large"),
    model_sizes={"float16+float32, float32+float16": [call((32, 32, 14, 14, 16))]},
    large=[
        repeated_rows("int8+int16", call(past(31))),
        repeated_rows("int8+float16", call(past(31))),
    ],
)
def cast(x: Tensor) -> Tensor:
    """x as U: rounded once to a float, truncated to an integer, or compared with zero."""
    return x
