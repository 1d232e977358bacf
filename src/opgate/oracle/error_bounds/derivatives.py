"""The way back through arithmetic, selection and sums, and the pass that walks it.

At a kink any slope between the two sides' is valid. That is a weight of ½ with an error of ½.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgate.dtypes import Array, Shape
from opgate.oracle.error_bounds.arithmetic import reach
from opgate.oracle.error_bounds.bounded import (
    Bounded,
    derivative,
    is_traced,
    lift,
    plain,
    result,
    rounded,
)
from opgate.oracle.error_bounds.noise import Noise

derivative("add")(lambda g, y, a, b: (g, g))
derivative("subtract")(lambda g, y, a, b: (g, -g))
derivative("multiply")(lambda g, y, a, b: (g * b, g * a))
derivative("divide")(lambda g, y, a, b: (g / b, -g * y / b))
derivative("negative")(lambda g, y, x: (-g,))
derivative("rounded_to")(lambda g, y, x, dtype, any_scale: (g, None, None))
derivative("scatter_add")(
    lambda g, y, x, places, size: (np.reshape(g[places], x.shape), None, None)
)


@derivative("where")
def _where(g: Any, y: Any, condition: Any, a: Any, b: Any) -> Sequence[Any]:
    return None, np.where(plain(condition), g, 0), np.where(plain(condition), 0, g)


def _share(g: Bounded, wins: Array, tied: Array, among: Any = None) -> Bounded:
    """All of g where an operand wins, none where it loses, and any part of it in a tie.

    With `among`, the number of tied operands, each gets an equal part.
    """
    value = np.where(tied, g.value / (2 if among is None else among), np.where(wins, g.value, 0))
    # A share that is neither all nor none is itself a rounded product.
    part = (0.5 if among is None else 0) + 2 * g.arithmetic.ulp
    free = np.where(tied, part * np.abs(g.value if among is None else value), 0)
    error = free + np.where(tied | wins, g.error, 0)
    if not error.any():
        return Bounded(value, 0.0, g.arithmetic)
    return result(
        value, error, g.arithmetic, lambda: g.noise.where(tied | wins) + Noise.systematic(free / 2)
    )


def _sides(g: Bounded, lead: Array, margin: Any, among: Any = None) -> tuple[Bounded, Bounded]:
    tied = np.abs(lead) <= margin
    return _share(g, lead > 0, tied, among), _share(g, ~(lead > 0), tied, among)


@derivative("maximum")
def _maximum(g: Bounded, y: Any, left: Any, right: Any) -> Sequence[Any]:
    a, b = lift(left, right)
    even = g.arithmetic.even_ties and isinstance(left, Bounded) and isinstance(right, Bounded)
    return _sides(g, a.value - b.value, reach(a) + reach(b), 2 if even else None)


derivative("minimum")(lambda g, y, a, b: _maximum(g, y, a, b)[::-1])
derivative("piecewise")(lambda g, y, test, a, b: (None, *_sides(g, test.value, reach(test))))


@derivative("absolute", "fabs")
def _absolute(g: Bounded, y: Any, x: Bounded) -> Sequence[Any]:
    kink = np.abs(x.value) <= reach(x)
    value, free = np.where(kink, 0, np.sign(x.value)) * g.value, np.where(kink, np.abs(g.value), 0)
    return (
        result(value, g.error + free, g.arithmetic, lambda: g.noise + Noise.systematic(free / 2)),
    )


def _restored(reduced: Any, x: Bounded, axis: Any, keepdims: bool) -> Any:
    """A reduction's result, with the reduced axes put back at length 1."""
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    return reduced if keepdims else np.expand_dims(reduced, axes)


@derivative("sum")
def _sum(g: Any, y: Any, x: Bounded, axis: Any = None, *, keepdims: bool = False) -> Sequence[Any]:
    if g.arithmetic.with_noise and g.size < x.size and not g.errorless:
        noise = g.noise.map(lambda one: np.broadcast_to(one, g.shape)).shifting()
        g = Bounded(g.value, g.error, g.arithmetic, noise)
    return np.broadcast_to(_restored(g, x, axis, keepdims), x.shape), None


@derivative("max", "min")
def _extreme(
    g: Any, y: Any, x: Bounded, axis: Any = None, *, keepdims: bool = False
) -> Sequence[Any]:
    g, y = _restored(g, x, axis, keepdims), _restored(y, x, axis, keepdims)
    close = np.abs(x.value - y.value) <= reach(x) + reach(y)
    count = np.sum(close, axis, keepdims=True)
    return _share(g, close, close & (count > 1), count if g.arithmetic.even_ties else None), None


@derivative("cumsum")
def _cumsum(g: Any, y: Any, x: Bounded, axis: int | None = None) -> Sequence[Any]:
    along = axis or 0
    return np.reshape(np.flip(np.cumsum(np.flip(g, along), along), along), x.shape), None


def _towards(operand: Bounded, g: Bounded) -> Bounded:
    """The cotangent of a product, on its way to an operand.

    The steps behind a computed operand may use the stored product in its place, as the gradient of
    flash attention uses the output. That errs as if each term of the way back were rounded.
    """
    if operand.errorless or not g.arithmetic.working.narrow:
        return g
    return rounded(g.value, g.error, 0.5, g.arithmetic, lambda: g.noise)


@derivative("matmul")
def _matmul(g: Any, y: Any, left: Any, right: Any) -> Sequence[Any]:
    a: Any
    b: Any
    a, b = lift(left, right)
    column, row = b.ndim == 1, a.ndim == 1
    if column:
        b, g = b[:, None], g[..., None]
    if row:
        a, g = a[None], g[..., None, :]
    da, db = _towards(a, g) @ np.swapaxes(b, -1, -2), np.swapaxes(a, -1, -2) @ _towards(b, g)
    return da[..., 0, :] if row else da, db[..., 0] if column else db


def _unbroadcast(g: Any, shape: Shape) -> Any:
    if g.shape == shape:
        return g
    g = np.broadcast_to(g, np.broadcast_shapes(g.shape, shape))
    padded = (1,) * (g.ndim - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size != g.shape[axis])
    return np.reshape(np.sum(g, axes, keepdims=True) if axes else g, shape)


def backward(seeds: Sequence[tuple[Any, Bounded]], leaves: Sequence[Bounded]) -> list[Bounded]:
    """Each leaf's gradient, given outputs with their cotangents."""
    cotangents: dict[int, Any] = {}

    def receive(node: Any, g: Any) -> None:
        if g is not None and is_traced(node):
            g = _unbroadcast(g, node.shape)
            cotangents[id(node)] = cotangents[id(node)] + g if id(node) in cotangents else g

    for output, cotangent in seeds:
        receive(output, cotangent)
    for node in reversed(_in_order([output for output, _ in seeds])):
        if node.back and id(node) in cotangents:
            for parent, g in zip(node.parents, node.back(cotangents.pop(id(node))), strict=False):
                receive(parent, g)
    return [cotangents.get(id(x), Bounded(np.zeros(x.shape), 0.0, x.arithmetic)) for x in leaves]


def _in_order(outputs: Sequence[Any]) -> list[Bounded]:
    """The steps behind the outputs, each after those it uses. A long recurrence needs no stack."""
    ordered: list[Bounded] = []
    seen: set[int] = set()
    pending = [(output, False) for output in outputs]
    while pending:
        node, ready = pending.pop()
        if ready:
            ordered.append(node)
        elif is_traced(node) and id(node) not in seen:
            seen.add(id(node))
            pending += [(node, True), *((parent, False) for parent in node.parents)]
    return ordered
