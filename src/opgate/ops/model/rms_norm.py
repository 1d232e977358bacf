"""Normalising by the root mean square."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import Array, Call, Draw, Shape, Split, Tensor, call, dtypes, probes, rounded_to
from opgate.ops import families

EPS = 2.0**-20  # about the 1e-6 of most models, and exact in the float that libraries take it as


def _calls(rows: int) -> Callable[[Shape], Iterator[Call]]:
    def calls(shape: Shape) -> Iterator[Call]:
        if shape and shape[-1]:
            shapes = [*[shape] * rows, shape[-1:]]
            yield from (call(*shapes), call(*shapes, eps=0.25), call(*shapes, offset=1.0))

    return calls


def _inputs(draw: Draw) -> list[Array]:
    """`faint` rows have a mean square near eps, and the squares of `far` ones overflow float16.

    Rows differ in size, so that one row's statistic will not do for another.
    """
    (*shapes, width), dtype = draw.shapes, draw.types[0]

    def rows(shape: Shape) -> Array:
        if draw.recipe == "far":
            return probes.far(draw, shape, dtype)
        if draw.recipe == "exact":
            return draw.sparse(shape, dtype, [len(shape) - 1], 64, power=2)
        sizes = 2.0 ** draw.rng.integers(-2, 3, (*shape[:-1], 1))
        x = draw.tensor(shape, "float64") * sizes * (2.0**-10 if draw.recipe == "faint" else 1)
        if draw.recipe == "faint" and x.size > shape[-1]:
            x.reshape(-1, shape[-1])[0] = 0
        return dtypes.convert(x, dtype)

    return [*map(rows, shapes), draw.tensor(width, dtype, "normal")]


def _impossible(*shapes: Shape, eps: float, offset: float) -> Iterator[str]:
    *rows, weight = shapes or [()]
    if len(set(rows)) != 1 or len(weight) != 1 or rows[0][-1:] != weight:
        yield "the weight is a vector as long as the last axis of the other inputs, which are alike"
    if eps < 0:
        yield "eps cannot be negative"


def _by_row(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split | None:
    x = inputs[0]
    return Split(len(x), [*[0] * (len(inputs) - 1), None], [0]) if x.ndim > 1 else None


def _model_sizes(rows: int) -> dict[str, list[Call]]:
    """Llama 3 at 8B and 405B, and Gemma 2 9B."""
    sizes = [(4096, 4096, 0.0), (1024, 16384, 0.0), (4096, 3584, 1.0)]
    calls = [call(*[(n, width)] * rows, (width,), offset=offset) for n, width, offset in sizes]
    return {"float16, bfloat16": calls}


by_rows = families.model.but(
    optional=("offset",),
    inputs=_inputs,
    impossible=_impossible,
    data=("normal", "exact", "faint", "nan"),
    probes=("far", "positive"),
    split=_by_row,
    tiled=[(259, 136), (3, 16384)],
)


def _normalised(x: Tensor, weight: Tensor, eps: float, offset: float) -> Tensor:
    """Llama's definition rounds before the weight is applied, and so do many kernels."""
    unit = rounded_to(x / np.sqrt(np.mean(np.square(x), -1, keepdims=True) + eps))
    return unit * (offset + weight if offset else weight)


@by_rows(calls=_calls(1), long=[(65599, 2)], model_sizes=_model_sizes(1))
def rms_norm(x: Tensor, weight: Tensor, *, eps: float = EPS, offset: float = 0.0) -> Tensor:
    """x / √(mean(x²) + eps) · (offset + weight), along the last axis."""
    return _normalised(x, weight, eps, offset)


@by_rows(calls=_calls(2), outputs=("out", "total"), tiled=[(5, 4104)], model_sizes=_model_sizes(2))
def add_rms_norm(
    x: Tensor, residual: Tensor, weight: Tensor, *, eps: float = EPS, offset: float = 0.0
) -> tuple[Tensor, Tensor]:
    """`rms_norm` of x + residual, and that total."""
    total = rounded_to(x + residual)
    return _normalised(total, weight, eps, offset), total
