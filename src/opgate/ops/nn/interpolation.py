"""Resizing the spatial axes of an (N, C, ...) tensor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from opgate.api import (
    FLOATS,
    FORMATS,
    Array,
    Bounded,
    Call,
    Problem,
    Shape,
    Tensor,
    call,
    carried,
    plain,
    rounded_to,
)
from opgate.ops import families
from opgate.ops.nn.windows import PerAxis, wrong_lengths

Scales = tuple[float, ...] | None

# How far from a point, in pixels, those pixels lie that count towards it.
_REACH = {"nearest": 0, "nearest_exact": 0, "linear": 1, "cubic": 2}
_CUBIC = -0.75  # the slope of Keys' kernel at a distance of 1, as in OpenCV, PyTorch and ONNX


@dataclass(frozen=True)
class _Axis:
    """An axis of `length` pixels that becomes one of `count`, each `step` old pixels apart."""

    length: int
    count: int
    step: Fraction
    align_corners: bool

    def places(self, step: Tensor) -> Tensor:
        """Where the centre of each new pixel lies among those of the old ones."""
        index = np.arange(self.count)
        return index * step if self.align_corners else (index + 0.5) * step - 0.5

    def to_floor(self, method: str) -> list[Fraction]:
        """For each new pixel, the exact number whose floor is the pixel that it copies."""
        half = Fraction(method == "nearest_exact", 2)
        if self.align_corners:
            return [index * self.step + half for index in range(self.count)]
        return [(index + half) * self.step for index in range(self.count)]


def _axes(lengths: Shape, size: PerAxis, scale: Scales, align_corners: bool) -> list[_Axis]:
    axes = []
    for place, length in enumerate(lengths):
        factor = Fraction(scale[place]) if scale else Fraction((size or lengths)[place], length)
        count = math.floor(length * scale[place] if scale else length * factor)
        step = Fraction(length - 1, max(count - 1, 1)) if align_corners else 1 / factor
        axes.append(_Axis(length, count, step, align_corners))
    return axes


def _kernel(distance: Tensor, method: str) -> Tensor:
    d, a = np.abs(distance), _CUBIC
    if method == "linear":
        return np.maximum(1 - d, 0)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, ((a * d - 5 * a) * d + 8 * a) * d - 4 * a
    return np.where(plain(d) <= 1, near, np.where(plain(d) <= 2, far, 0))


def _taps(axis: _Axis, method: str, x: Tensor) -> tuple[Array, Tensor]:
    """The pixels around each new one, and their weights: two arrays of (taps, count).

    A library finds a place in floats, so its weights are less certain far along an axis. A
    backward pass finds it as the forward pass does, and only then may round a weight to 16 bits.
    """
    step: Tensor = float(axis.step)
    pixels = np.rint(axis.places(step)) + np.arange(-_REACH[method], _REACH[method] + 1)[:, None]
    if isinstance(x, Bounded):
        wide = x.arithmetic.inner
        step = Bounded(step, wide.epsilon * step, replace(x.arithmetic, working=wide))
    weights = _kernel(axis.places(step) - pixels, method)
    if isinstance(x, Bounded):
        working = next(name for name, one in FORMATS.items() if one == x.arithmetic.working)
        weights = rounded_to(Bounded(weights.value, weights.error, x.arithmetic), working)
    return np.clip(pixels, 0, axis.length - 1).astype(np.int64), weights


def _copied(x: Tensor, axes: list[_Axis], method: str) -> Tensor:
    pixels = ([min(int(at), axis.length - 1) for at in axis.to_floor(method)] for axis in axes)
    return x[(..., *np.ix_(*pixels))]


def _blended(x: Tensor, axes: list[_Axis], method: str) -> Tensor:
    """One sum over the taps of all axes. Its bound also admits going an axis at a time."""
    rank = len(axes)

    def spread(place: int, taps: Tensor) -> Tensor:
        """From (taps, count) to the axis's own two of (taps..., counts...)."""
        shape = [1] * 2 * rank
        shape[place], shape[rank + place] = taps.shape
        return np.reshape(taps, shape)

    along = [[spread(n, one) for one in _taps(axis, method, x)] for n, axis in enumerate(axes)]
    pixels, weights = zip(*along, strict=True)
    return np.sum(x[(..., *pixels)] * reduce(np.multiply, weights), tuple(range(2, 2 + rank)))


def _is_clear(axis: _Axis, method: str) -> bool:
    """Whether rounding a place to float32 cannot change which pixel is the nearest."""
    margin = 4 * FORMATS["float32"].epsilon
    return axis.step.denominator in (1, 2, 4, 8) or all(
        at == 0 or abs(at - round(at)) > margin * at for at in axis.to_floor(method)
    )


def _resizings(shape: Shape) -> Iterator[Call]:
    if not 0 < (rank := len(shape) - 2) <= 3 or not all(shape[1:]):
        return
    lengths = shape[2:]
    larger = tuple(n + n // 2 + 1 for n in lengths)
    smaller = tuple(max(2 * n // 3 - 1, 1) for n in lengths)
    mixed = (*larger[:-1], smaller[-1]) if rank > 1 else lengths
    ways: tuple[tuple[str, dict[str, Any]], ...] = (
        ("linear", {"size": larger}),
        ("linear", {"size": mixed, "align_corners": True}),
        ("linear", {"scale": (0.75, 1.25, 1.75)[-rank:], "channels_last": True}),
        ("linear", {"size": (1,) * rank, "align_corners": True}),
        ("cubic", {"size": mixed}),
        ("cubic", {"size": larger, "align_corners": True, "channels_last": True}),
        ("cubic", {"scale": (1.25, 1.5, 0.75)[-rank:]}),
        ("nearest", {"size": tuple(2 * n + 1 for n in lengths)}),
        ("nearest", {"scale": (2.0, 0.8, 2.0)[-rank:], "channels_last": True}),
        ("nearest_exact", {"size": smaller}),
        ("nearest_exact", {"scale": (2.0, 4.0, 1.5)[-rank:]}),
        ("nearest_exact", {"size": tuple(2 * n for n in lengths), "align_corners": True}),
        # A short axis keeps or doubles its length, though the scale is not 1 or 2.
        ("linear", {"scale": (1.0625,) * rank}),
        ("nearest", {"scale": (2.0625, 1.0625, 2.0625)[-rank:]}),
    )
    for method, settings in ways:
        aligned = settings.get("align_corners", False)
        axes = _axes(lengths, settings.get("size"), settings.get("scale"), aligned)
        clear = _REACH[method] or all(_is_clear(axis, method) for axis in axes)
        if clear and all(axis.count for axis in axes) and (method != "cubic" or rank < 3):
            given = (shape[0], *lengths, shape[1]) if "channels_last" in settings else shape
            yield call(given, method=method, **settings)


def _impossible(
    x: Shape, *, size: PerAxis, scale: Scales, method: str, align_corners: bool, channels_last: bool
) -> Iterator[str]:
    yield from wrong_lengths(x, size=size, scale=scale)
    lengths = x[1:-1] if channels_last else x[2:]
    if method not in _REACH:
        yield f"`method` is one of {', '.join(_REACH)}"
    if (size is None) == (scale is None):
        yield "it takes either `size` or `scale`"
    if method == "nearest" and align_corners:
        yield "`nearest` has no corners to align, as `nearest_exact` has"
    wanted = size or (n * factor for n, factor in zip(lengths, scale or (), strict=False))
    if not all(1 <= n < math.inf for n in (*lengths, *wanted)):
        yield "a spatial axis needs at least one pixel, before and after"


def _reached(problem: Problem) -> int:
    """The most new pixels that one old pixel counts towards."""
    attrs, shape = problem.attrs, problem.inputs[0].shape
    lengths = shape[1:-1] if attrs["channels_last"] else shape[2:]
    axes = _axes(lengths, attrs["size"], attrs["scale"], attrs["align_corners"])
    width = max(2 * _REACH[attrs["method"]], 1)
    return math.prod(width * math.ceil(axis.count / axis.length) for axis in axes)


@families.nn(
    accuracy=carried,
    dtypes=FLOATS,
    calls=_resizings,
    impossible=_impossible,
    optional=("scale", "channels_last"),
    # No NaN or infinity: libraries differ in whether they read a pixel whose weight is 0.
    data=("normal", "positive"),
    overlap=_reached,
    shapes=[(2, 3, 5, 7), (2, 2, 9), (1, 1, 1, 1), (0, 2, 5, 4), (1, 2, 3, 4, 5), (1, 1, 300)],
    tiled=[(1, 18, 6, 11), (1, 2, 3, 90)],
    bench_shapes=[(8, 3, 64, 64)],
)
def interpolate(
    x: Tensor,
    *,
    size: PerAxis = None,
    scale: Scales = None,
    method: str = "nearest",
    align_corners: bool = False,
    channels_last: bool = False,
) -> Tensor:
    """Resizes the spatial axes to `size`, or to the floor of `scale` times their lengths.

    New pixel i lies at (i + ½) / scale - ½, where a `size` gives a scale of new ÷ old. With
    `align_corners`, the first and last pixels lie on the old ones. `linear` and `cubic` (Keys'
    kernel at -0.75) blend the pixels around that place, and repeat the edges. `nearest_exact`
    copies the nearest, or the later of two. `nearest` copies pixel floor(i / scale).
    """
    x = np.moveaxis(x, -1, 1) if channels_last else x
    axes = _axes(x.shape[2:], size, scale, align_corners)
    y = _blended(x, axes, method) if _REACH[method] else _copied(x, axes, method)
    return np.moveaxis(y, 1, -1) if channels_last else y
