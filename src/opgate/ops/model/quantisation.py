"""Quantising and dequantising, as ONNX's QuantizeLinear and DequantizeLinear define them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgate.api import (
    FLOATS,
    FORMATS,
    Accuracy,
    Array,
    Call,
    Draw,
    Expected,
    Problem,
    Shape,
    Split,
    Tensor,
    call,
    dtypes,
    exactly,
    plant,
    rearranged,
)
from opgate.ops import families

FLOAT8 = ("float8_e4m3fn", "float8_e5m2")
MODEL_FLOATS = ("float16", "bfloat16", "float32")


def level_range(dtype: str, bits: int | None) -> tuple[float, float]:
    """The least and the greatest value that a quantised tensor may hold."""
    if dtype in FLOATS:
        return -FORMATS[dtype].largest, FORMATS[dtype].largest
    limits = np.iinfo(dtype)
    count = 2 ** min(bits or limits.bits, limits.bits)
    return (0, count - 1) if limits.min == 0 else (-count // 2, count // 2 - 1)


def spread(scale: Tensor, shape: Shape, axis: int | None, block: int | None) -> Tensor:
    """Scales or zero points, lined up with the tensor of that shape which they belong to."""
    if axis is None:
        return scale
    if block is None:
        return np.reshape(scale, (shape[axis], *[1] * (len(shape) - 1 - axis % len(shape))))
    return rearranged(lambda one: np.take(one, np.arange(shape[axis]) // block, axis), scale)


def scale_shape(shape: Shape, axis: int | None, block: int | None) -> Shape:
    if axis is None or block is None:
        return () if axis is None else (shape[axis],)
    axis %= len(shape)
    return *shape[:axis], math.ceil(shape[axis] / block), *shape[axis + 1 :]


def misfits(
    x: Shape,
    scale: Shape,
    zero_point: Shape | None = None,
    *,
    axis: int | None,
    block: int | None,
    bits: int | None,
) -> Iterator[str]:
    if bits is not None and not 1 <= bits <= 16:
        yield f"bits is {bits}, and must be from 1 to 16"
    elif axis is not None and not -len(x) <= axis < len(x):
        yield f"a tensor of rank {len(x)} has no axis {axis}"
    elif block is not None and (axis is None or block < 1):
        yield "a block needs an axis to lie along, and a size of 1 or more"
    elif scale != (wanted := scale_shape(x, axis, block)):
        each = "the whole tensor" if axis is None else f"each index of axis {axis}"
        each = f"each block of {block} along axis {axis}" if block else each
        yield f"one scale for {each} makes the shape {wanted}, and not {scale}"
    elif zero_point not in (None, scale):
        yield f"the zero points have the shape {zero_point}, and the scales {scale}"


def _call(shape: Shape, zero_point: bool = False, **attrs: int) -> Call:
    scale = scale_shape(shape, attrs.get("axis"), attrs.get("block"))
    return call(shape, *[scale] * (1 + zero_point), **attrs)


def _calls(shape: Shape) -> Iterator[Call]:
    yield from (_call(shape), _call(shape, True), _call(shape, True, bits=4))
    if shape:
        yield from (_call(shape, axis=0), _call(shape, True, axis=-1))
        yield from (_call(shape, axis=-1, block=32), _call(shape, True, axis=-1, block=32, bits=4))
    if len(shape) > 1:
        yield _call(shape, True, axis=-2, block=2)


def suits_levels(variables: Sequence[str], one: Call) -> bool:
    """An 8-bit float has no zero point, and 4 bits are held in a byte."""
    if variables[1] in FLOATS:
        return len(one.shapes) < 3 and "bits" not in one.attrs
    return "bits" not in one.attrs or variables[1] in ("int8", "uint8")


def levels(draw: Draw, shape: Shape, dtype: str, bits: int | None = None) -> Array:
    """Quantised values from the whole range, with both of its ends."""
    low, high = level_range(dtype, bits)
    size = math.prod(shape)
    if dtype in FLOATS:
        values = np.clip(draw.rng.standard_normal(size, np.float32) * high / 4, low, high)
    else:
        values = draw.rng.integers(int(low), int(high), size, np.int32, endpoint=True)
    return dtypes.convert(plant(draw.rng, values, [low, high], 1 / 64).reshape(shape), dtype)


def scales(draw: Draw, shape: Shape, typical: float) -> Array:
    """Within a factor of 2 of `typical`, so that each block counts and no two are alike."""
    return dtypes.convert(typical * 2 ** draw.rng.uniform(-1, 1, shape), "float32")


def zero_points(draw: Draw, shape: Shape, dtype: str, bits: int | None) -> Array:
    if dtype in FLOATS:
        return dtypes.convert(np.zeros(shape), dtype)
    low, high = level_range(dtype, bits)
    middle, reach = (low + high) / 2, (high - low) / 4
    return dtypes.convert(np.rint(draw.rng.uniform(middle - reach, middle + reach, shape)), dtype)


def _to_quantise(draw: Draw) -> list[Array]:
    """`normal` saturates a few values, and `wide` most. `ties` lie halfway between two levels."""
    (shape, of_scale, *zero), (dtype, target) = draw.shapes, draw.variables
    axis, block, bits = (draw.attrs[name] for name in ("axis", "block", "bits"))
    low, high = level_range(target, bits)
    zero_point = [zero_points(draw, one, target, bits) for one in zero]
    if draw.recipe != "ties":
        x = draw.tensor(shape, dtype, domain=None if low or zero else replace(draw.domain, low=0))
        return [x, scales(draw, of_scale, 5 / (high - low)), *zero_point]
    scale = 2.0 ** draw.rng.integers(-6, 0, of_scale)
    ratio = levels(draw, shape, target, bits).astype(np.float64)
    half = FORMATS[target].ulp(ratio) / 2 if target in FLOATS else 0.5
    ratio = ratio + half * draw.rng.choice([-1, 1], shape)
    ratio = ratio - (spread(zero_point[0], shape, axis, block) if zero else 0)
    return [ratio * spread(scale, shape, axis, block), scale, *zero_point]


def _to_dequantise(draw: Draw) -> list[Array]:
    (shape, of_scale, *zero), stored, bits = draw.shapes, draw.variables[1], draw.attrs["bits"]
    low, high = level_range(stored, bits)
    x = levels(draw, shape, stored, bits)
    if draw.recipe == "wide" and stored in FLOATS:
        x = draw.tensor(shape, stored)
    zero_point = (zero_points(draw, one, stored, bits) for one in zero)
    return [x, scales(draw, of_scale, 5 / (high - low)), *zero_point]


def _by_row(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split | None:
    x, *parameters = inputs
    along_rows = attrs["axis"] in (0, -x.ndim)
    if along_rows and attrs["block"]:
        return None
    cut = 0 if along_rows or attrs["block"] else None
    return Split(len(x), [0, *[cut] * len(parameters)], [0])


@dataclass(frozen=True)
class _Nearest(Accuracy):
    """Exact, but a value beside a half may round either way: the quotient has an error too.

    A library may multiply by the scale's reciprocal, and add the zero point before it rounds.
    Where the scale is a power of two, a half is still exact, and must round to even. With
    `ties: any`, that may be before or after the zero point is added.
    """

    def evaluate(self, problem: Problem) -> list[Expected]:
        (target,), (x, scale, *given) = problem.outputs, problem.inputs
        zero_point = given[0] if given else dtypes.convert(np.zeros(scale.shape), target)
        x, scale = x.astype(np.float64), scale.astype(np.float64)
        where = x.shape, problem.attrs["axis"], problem.attrs["block"]
        step, zero = spread(scale, *where), spread(zero_point.astype(np.float64), *where)
        is_exact = (np.frexp(step)[0] == 0.5) & ((zero == 0) | (2 * x / step % 1 == 0))
        if problem.precision.ties == "any":
            is_exact = is_exact & (zero % 2 == 0)
        slack = FORMATS[problem.working].epsilon * (3 * np.abs(x) + np.abs(zero * step))
        slack = np.where(is_exact | ~np.isfinite(x), 0, slack)
        usual, *others = (
            exactly(problem.reference(one, scale, zero_point)[0], target)
            for one in (x, x - slack, x + slack)
        )
        return [replace(usual, alternatives=tuple(others))]

    def __str__(self) -> str:
        return "exact, but for the quotient's own error"


_linear = families.model.but(
    dtypes=MODEL_FLOATS,
    other_dtypes=("int8", "uint8", "int16", "uint16", *FLOAT8),
    optional=("zero_point", "axis", "block", "bits"),
    differentiable=False,
    calls=_calls,
    admits=suits_levels,
    impossible=misfits,
    split=_by_row,
    shapes=[(3, 64), (2, 5, 40), (1,), (0, 32), (3, 1056)],
    model_sizes={
        # Llama 3.1 8B: a weight by channel and in groups of 128, and activations as a whole.
        "bfloat16+int8": [_call((14336, 4096), axis=0), _call((2048, 4096))],
        "float16+uint8": [_call((4096, 14336), True, axis=-1, block=128, bits=4)],
        # DeepSeek-V3's activations.
        "bfloat16+float8_e4m3fn": [_call((2048, 7168), axis=-1, block=128)],
    },
)


@_linear(
    types="T,float32,U->U",
    accuracy=_Nearest(),
    inputs=_to_quantise,
    data=("normal", "ties", "wide"),
)
def quantize(
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int | None = None,
    block: int | None = None,
    bits: int | None = None,
) -> Tensor:
    """round(x / scale) + zero_point, held within U's range. Halves round to even.

    There is one scale, or one for each index of `axis`, or one for each `block` along it. The last
    block may be short. With `bits`, each integer has only so many, such as 4 in an int8.
    """
    target = "uint8" if zero_point is None else dtypes.name_of(zero_point)
    ratio = x / spread(scale, x.shape, axis, block)
    level = FORMATS[target].nearest(ratio) if target in FLOATS else np.rint(ratio)
    if zero_point is not None:
        level = level + spread(zero_point.astype(np.float64), x.shape, axis, block)
    return np.clip(level, *level_range(target, bits))


@_linear(types="U,float32,U->T", inputs=_to_dequantise, data=("normal", "wide"))
def dequantize(
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int | None = None,
    block: int | None = None,
    bits: int | None = None,
) -> Tensor:
    """(x - zero_point) · scale. The attributes are those of `quantize`."""
    level = x if zero_point is None else x - spread(zero_point, x.shape, axis, block)
    return level * spread(scale, x.shape, axis, block)
