"""Matrix products of quantised operands. A shape of the matrix is read as (M, K, N)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    FORMATS,
    Array,
    Call,
    Draw,
    Shape,
    Split,
    Tensor,
    call,
    dtypes,
    exact_total,
    probes,
    rounded_to,
)
from opgate.ops import families
from opgate.ops.model.quantisation import (
    FLOAT8,
    MODEL_FLOATS,
    level_range,
    levels,
    misfits,
    scale_shape,
    scales,
    spread,
    suits_levels,
    zero_points,
)

product = families.model.but(
    dtypes=MODEL_FLOATS,
    differentiable=False,
    data=("normal", "exact"),
    shapes=[(3, 64, 16), (1, 256, 48), (5, 40, 7), (0, 32, 16), (2, 4224, 16)],
    tiled=[(33, 384, 144)],
    bench_shapes=[(1, 4096, 4096), (512, 4096, 4096)],
)


def _not_a_product(x: Shape, w: Shape, bias: Shape | None) -> Iterator[str]:
    if len(x) != 2 or len(w) != 2 or x[1] != w[1]:
        yield f"x and w must be matrices whose rows are equally long, and not {x} and {w}"
    elif bias not in (None, w[:1]):
        yield f"the bias has the shape {bias}, and w has {w[0]} rows"


def _small_integers(draw: Draw, shape: Shape, dtype: str) -> Array:
    return dtypes.convert(draw.rng.choice([-2, -1, 1, 2], shape), dtype)


def _scale_shapes(x: Shape, w: Shape, scaling: str, block: int) -> tuple[Shape, Shape]:
    if scaling != "block":
        return ((), ()) if scaling == "tensor" else ((x[0], 1), (w[0], 1))
    return scale_shape(x, 1, block), scale_shape(scale_shape(w, 1, block), 0, block)


def _scaled_call(shape: Shape, scaling: str, bias: bool = False, block: int = 128) -> Call:
    m, k, n = shape
    of_scales = _scale_shapes((m, k), (n, k), scaling, block)
    return call((m, k), (n, k), *of_scales, *[(n,)] * bias, scaling=scaling, block=block)


def _scaled_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 3:
        for scaling in ("tensor", "row"):
            yield from (_scaled_call(shape, scaling, bias) for bias in (False, True))
        yield _scaled_call(shape, "block", block=128 if shape[1] > 128 else 32)


def _scaled_misfits(
    x: Shape,
    w: Shape,
    x_scale: Shape,
    w_scale: Shape,
    bias: Shape | None = None,
    *,
    scaling: str,
    block: int,
) -> Iterator[str]:
    if reasons := list(_not_a_product(x, w, bias)):
        yield from reasons
    elif scaling not in ("tensor", "row", "block") or block < 1:
        yield "scaling is tensor, row or block, and a block has a size of 1 or more"
    elif (x_scale, w_scale) != (wanted := _scale_shapes(x, w, scaling, block)):
        by = f"blocks of {block}" if scaling == "block" else scaling
        yield f"scaling by {by} takes scales of the shapes {wanted}, and not {x_scale, w_scale}"


def _scaled_inputs(draw: Draw) -> list[Array]:
    (x, w, x_scale, w_scale, *bias), (dtype, stored) = draw.shapes, draw.variables
    if draw.recipe == "exact":
        # A weight, the two scales and the bias are at most 2 each.
        return [
            draw.sparse(x, stored, [1], exact_total(dtype) // 8 - 1),
            _small_integers(draw, w, stored),
            *(draw.rng.choice([1, 2], one) for one in (x_scale, w_scale)),
            *(_small_integers(draw, one, dtype) for one in bias),
        ]
    typical = 2 / level_range(stored, None)[1]
    return [
        *(levels(draw, one, stored) for one in (x, w)),
        scales(draw, x_scale, typical),
        scales(draw, w_scale, typical / math.sqrt(x[1] or 1)),
        *(draw.tensor(one, dtype) for one in bias),
    ]


def _by_scaled_column(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    """Pieces of a few rows of weights. A block of weights must stay whole, so x is cut then."""
    x, w, _, w_scale, *bias = inputs
    if attrs["scaling"] == "block":
        return Split(len(x), [0, None, 0, None, *[None] * len(bias)], [0], least=512)
    return Split(len(w), [None, 0, None, 0 if w_scale.ndim else None, *[0] * len(bias)], [1], 512)


@product(
    other_dtypes=("int8", *FLOAT8),
    types="U,U,float32,float32,T->T",
    optional=("bias", "scaling", "block"),
    calls=_scaled_calls,
    impossible=_scaled_misfits,
    inputs=_scaled_inputs,
    split=_by_scaled_column,
    model_sizes={
        # Llama 3.1 8B's feed-forward layers, in decoding and on a prompt.
        "bfloat16+float8_e4m3fn, bfloat16+int8": [
            _scaled_call((16, 4096, 14336), "tensor"),
            _scaled_call((512, 14336, 4096), "row"),
        ],
        # One of DeepSeek-V3's experts.
        "bfloat16+float8_e4m3fn": [_scaled_call((128, 7168, 2048), "block")],
    },
)
def scaled_mm(
    x: Tensor,
    w: Tensor,
    x_scale: Tensor,
    w_scale: Tensor,
    bias: Tensor | None = None,
    *,
    scaling: str = "tensor",
    block: int = 128,
) -> Tensor:
    """(x · x_scale)(w · w_scale)ᵀ + bias, for x of (M, K) and w of (N, K) in 8 bits.

    Each has one scale for the whole `tensor`, or one for each `row`. With `block`, x has one for
    each block of a row, and w one for each square of block by block weights.
    """
    if scaling == "block":
        x_scale = spread(x_scale, x.shape, 1, block)
        w_scale = spread(spread(w_scale, w.shape, 0, block), w.shape, 1, block)
    out = (x * x_scale) @ np.transpose(w * w_scale)
    return out if bias is None else out + bias


def _weights_call(shape: Shape, zero_point: bool = False, **attrs: int) -> Call:
    m, k, n = shape
    scale = scale_shape((n, k), 1, attrs["block"]) if "block" in attrs else (n,)
    return call((m, k), (n, k), *[scale] * (1 + zero_point), **attrs)


def _weights_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 3:
        large = 128 if shape[1] > 128 else 64
        yield from (_weights_call(shape), _weights_call(shape, True))
        yield _weights_call(shape, block=large)
        yield _weights_call(shape, block=32, bits=4)
        yield _weights_call(shape, True, block=large, bits=4)


def _weights_misfits(
    x: Shape,
    w: Shape,
    scale: Shape,
    zero_point: Shape | None = None,
    *,
    block: int | None,
    bits: int | None,
) -> Iterator[str]:
    yield from _not_a_product(x, w, None)
    yield from misfits(w, scale, zero_point, axis=_axis(block), block=block, bits=bits)


def _axis(block: int | None) -> int:
    return 0 if block is None else 1


def _weights_inputs(draw: Draw) -> list[Array]:
    (x, w, of_scale, *zero), (dtype, stored), bits = draw.shapes, draw.variables, draw.attrs["bits"]
    zero_point = [zero_points(draw, one, stored, bits) for one in zero]
    low, high = level_range(stored, bits)
    if draw.recipe == "exact":
        middle = (
            spread(zero_point[0], w, _axis(draw.attrs["block"]), draw.attrs["block"]) if zero else 0
        )
        weights = np.clip(_small_integers(draw, w, "int16") + middle, low, high)
        sparse = draw.sparse(x, dtype, [1], exact_total(dtype) // 4)
        return [sparse, weights, draw.rng.choice([1, 2], of_scale), *zero_point]
    # A scale stays a normal number in float16, and so does an output.
    scale = scales(draw, of_scale, max(1 / (high - low), 2**-13))
    if zero and bits:
        # So that a library which takes zero_point · scale in their place can hold that exactly.
        scale = FORMATS[dtype]._replace(digits=FORMATS[dtype].digits - bits).nearest(scale)
    probing = draw.recipe in probes.OF_PRODUCTS
    activations = probes.factors(draw, [1])[0] if probing else draw.tensor(x, dtype)
    return [activations, levels(draw, w, stored, bits), scale, *zero_point]


def _suits_weights(variables: Sequence[str], one: Call) -> bool:
    return suits_levels(variables, one._replace(shapes=one.shapes[1:]))


def _by_column(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    return Split(len(inputs[1]), [None, *[0] * len(inputs[1:])], [1], least=256)


@product(
    other_dtypes=("int8", "uint8", "float8_e4m3fn"),
    types="T,U,T,U->T",
    indices=("w", "zero_point"),  # so that no step may be rounded to their float8
    optional=("zero_point", "block", "bits"),
    calls=_weights_calls,
    admits=_suits_weights,
    impossible=_weights_misfits,
    inputs=_weights_inputs,
    probes=("sparse",),
    split=_by_column,
    model_sizes={
        # Llama 3.1 8B's feed-forward layers, and Qwen3 32B's in groups of 128.
        "bfloat16+int8": [_weights_call((1, 4096, 14336)), _weights_call((64, 14336, 4096))],
        "float16+uint8, bfloat16+uint8": [
            _weights_call((16, 5120, 25600), True, block=128, bits=4)
        ],
    },
)
def quantized_linear(
    x: Tensor,
    w: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    block: int | None = None,
    bits: int | None = None,
) -> Tensor:
    """x((w - zero_point) · scale)ᵀ, for x of (M, K) and quantised weights w of (N, K).

    There is one scale for each row of w, or for each `block` of a row. With `bits`, each weight has
    only so many, such as 4 in a uint8.
    """
    where = w.shape, _axis(block), block
    level = w if zero_point is None else w - spread(zero_point, *where)
    # Tensor cores take the weights in x's dtype.
    return x @ np.transpose(rounded_to(level * spread(scale, *where)))
