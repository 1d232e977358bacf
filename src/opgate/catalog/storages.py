"""The storage types that every binding can name. Like a user's, each is a `Storage`.

The block formats have ggml's layout: a scale, and then 32 values along the last axis.
"""

from typing import Any

import numpy as np

from opgate.dtypes import FORMATS, Array, Shape
from opgate.spec.storage import Storage

_BLOCK = 32
_AFFINE = {"scale": float, "zero_point": int}
_Q8_0 = np.dtype([("scale", "<f2"), ("levels", "i1", _BLOCK)])
_Q4_0 = np.dtype([("scale", "<f2"), ("levels", "u1", _BLOCK // 2)])
_MXFP4 = np.dtype([("exponent", "u1"), ("levels", "u1", _BLOCK // 2)])
_E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
# How far a size that goes to each of those may be from it. The largest takes all sizes up to 8.
_E2M1_REACH = np.array([0.25, 0.25, 0.25, 0.25, 0.5, 0.5, 1, 2])


def _affine(x: Array, bits: int) -> tuple[Array, dict[str, Any]]:
    """Evenly spaced signed levels that span the values. One of them is exactly zero."""
    low, high = min(x.min(), 0), max(x.max(), 0)
    scale = float(np.float32((high - low) / (2**bits - 2) or 1))
    zero_point = int(np.ceil(-low / scale)) - 2 ** (bits - 1)
    levels = (np.rint(x / scale) + zero_point).astype(np.int8)
    return levels, {"scale": scale, "zero_point": zero_point}


def _unpack_int8(data: Array, shape: Shape, scale: float, zero_point: int) -> Array:
    return (data.astype(np.float64) - zero_point) * scale


def _pack_int4(x: Array) -> tuple[Array, dict[str, Any]]:
    """Two neighbours to a byte, with the first in its low half."""
    levels, attributes = _affine(x, 4)
    halves = levels.view(np.uint8) & 15
    return halves[..., ::2] | halves[..., 1::2] << 4, attributes


def _unpack_int4(data: Array, shape: Shape, scale: float, zero_point: int) -> Array:
    halves = np.stack([data << 4, data], -1).view(np.int8) >> 4
    return _unpack_int8(halves, shape, scale, zero_point)


def _half_a_step(data: Array, shape: Shape, scale: float, zero_point: int) -> float:
    return scale / 2


def _joined(layout: np.dtype[Any], scales: Array, levels: Array, shape: Shape) -> tuple[Array, Any]:
    """Each row as the bytes of its blocks. Levels of 4 bits pair value i with value i + 16."""
    if layout["levels"].itemsize < _BLOCK:
        levels = levels[:, : _BLOCK // 2] + 16 * levels[:, _BLOCK // 2 :]
    with np.errstate(over="ignore"):
        blocks = np.rec.fromarrays([scales[:, 0], levels], layout)
    return np.frombuffer(blocks, np.uint8).reshape(*shape[:-1], -1), {}


def _parts(layout: np.dtype[Any], data: Array) -> tuple[Array, Array]:
    blocks = np.ravel(data).view(layout)
    scales, levels = (blocks[name] for name in layout.names or ())
    if levels.shape[1] < _BLOCK:
        levels = np.hstack([levels & 15, levels >> 4])
    return scales.astype(np.float64)[:, None], levels.astype(np.int16)


def _blocks(x: Array) -> Array:
    return x.reshape(-1, _BLOCK).astype(np.float32)


def _in_steps(blocks: Array, scales: Array) -> Array:
    return np.asarray(blocks * (1 / np.where(scales, scales, np.inf)))


def _pack_q8_0(x: Array) -> tuple[Array, Any]:
    """The largest size becomes 127. Levels come from the scale before it is rounded to float16."""
    scales = np.abs(blocks := _blocks(x)).max(1, keepdims=True) / 127
    steps = _in_steps(blocks, scales).astype(np.float64)
    return _joined(_Q8_0, scales, np.trunc(steps + np.copysign(0.5, steps)), x.shape)


def _unpack_q8_0(data: Array, shape: Shape) -> Array:
    scales, levels = _parts(_Q8_0, data)
    return np.asarray(scales * levels)


def _lost(scales: Array, steps: Any, levels: Array, shape: Shape) -> Array:
    """So many steps, and what each level makes of the scale's own rounding."""
    of_scale = FORMATS["float16"].ulp(scales) / 2
    return np.reshape(steps * (np.abs(scales) + of_scale) + levels * of_scale, shape)


def _q8_0_error(data: Array, shape: Shape) -> Array:
    scales, levels = _parts(_Q8_0, data)
    return _lost(scales, 0.5, np.full(levels.shape, 127), shape)


def _pack_q4_0(x: Array) -> tuple[Array, Any]:
    """The value of the largest size becomes -8, so that its opposite is cut off at 7."""
    blocks = _blocks(x)
    scales = np.take_along_axis(blocks, np.abs(blocks).argmax(1, keepdims=True), 1) / -8
    levels = np.minimum(np.floor(_in_steps(blocks, scales) + 8.5), 15)
    return _joined(_Q4_0, scales, levels, x.shape)


def _unpack_q4_0(data: Array, shape: Shape) -> Array:
    scales, levels = _parts(_Q4_0, data)
    return np.asarray(scales * (levels - 8))


def _q4_0_error(data: Array, shape: Shape) -> Array:
    scales, levels = _parts(_Q4_0, data)
    return _lost(scales, np.where(levels == 15, 1, 0.5), np.full(levels.shape, 8), shape)


def _pack_mxfp4(x: Array) -> tuple[Array, Any]:
    """A power of two brings the largest size to between 4 and 8. A half goes towards zero."""
    largest = np.abs(blocks := _blocks(x)).max(1, keepdims=True)
    exponents = np.where(largest, np.maximum(np.frexp(largest)[1] - 3, -127), -127)
    sizes = np.searchsorted((_E2M1[1:] + _E2M1[:-1]) / 2, np.ldexp(np.abs(blocks), -exponents))
    return _joined(_MXFP4, exponents + 127, sizes + 8 * ((blocks < 0) & (sizes > 0)), x.shape)


def _unpack_mxfp4(data: Array, shape: Shape) -> Array:
    exponents, levels = _parts(_MXFP4, data)
    return np.asarray(np.append(_E2M1, -_E2M1)[levels] * 2 ** (exponents - 127))


def _mxfp4_error(data: Array, shape: Shape) -> Array:
    exponents, levels = _parts(_MXFP4, data)
    return np.reshape(_E2M1_REACH[levels & 7] * 2 ** (exponents - 127), shape)


SHIPPED = {
    "affine_int8": Storage(lambda x: _affine(x, 8), _unpack_int8, _half_a_step, _AFFINE, "int8_t"),
    "affine_int4": Storage(_pack_int4, _unpack_int4, _half_a_step, _AFFINE, block=2),
    "q8_0": Storage(_pack_q8_0, _unpack_q8_0, _q8_0_error, block=_BLOCK),
    "q4_0": Storage(_pack_q4_0, _unpack_q4_0, _q4_0_error, block=_BLOCK),
    "mxfp4": Storage(_pack_mxfp4, _unpack_mxfp4, _mxfp4_error, block=_BLOCK),
}
