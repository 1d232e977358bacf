"""Dot products and their kin. A shape of the matrix is read as (batch..., M, K, N)."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from itertools import product
from typing import Any

import numpy as np

from opgate.api import (
    ACCUMULATING,
    FLOATS,
    INDICES,
    Bounded,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    is_traced,
    past,
    plain,
    probes,
    repeated_rows,
    summed_over,
)
from opgate.ops import families

products = families.matmul.but(accuracy=carried, dtypes=INDICES + FLOATS, data=ACCUMULATING)
probed = products.but(probes=probes.OF_PRODUCTS)
blas = products.but(dtypes=FLOATS)

_last_axis = summed_over(lambda draw: [-1] if all(draw.shapes) else [])
_no_axis = summed_over(lambda draw: [])


def sized(calls: Callable[[Shape, int, int, int], Iterator[Call]]) -> Callable[..., Iterator[Call]]:
    """Forms that are written in terms of the batch, M, K and N."""
    return lambda shape: calls(shape[:-3], *shape[-3:]) if len(shape) >= 3 else iter(())


@sized
def _dots(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((*batch, m, k), (k, n))
    yield call((k,), (k,))
    yield call((*batch, m, k), (k,))
    yield call((k,), (*batch, k, n))
    yield call((), (m, n))
    yield call((m, n), ())
    yield call((), ())
    if batch:
        yield call((m, k), (*batch, k, n))
        yield call((*batch, m, k), (*batch, k, n))


@probed(
    calls=_dots,
    inputs=_last_axis,
    tiled=[(131, 521, 259)],
    large=[
        repeated_rows("float32", call(past(31, 64), (64, 1))),
        repeated_rows("float16", call(past(32, 64), (64, 1))),
    ],
)
def dot(a: Tensor, b: Tensor) -> Tensor:
    return np.dot(a, b)


@sized
def _stacks(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((*batch, m, k), (*batch, k, n))
    yield call((k,), (k,))
    yield call((*batch, m, k), (k,))
    yield call((k,), (*batch, k, n))
    if batch:
        yield call((m, k), (*batch, k, n))
        yield call((*batch, m, k), (k, n))
        yield call((*batch, 1, m, k), (3, k, n))


@probed(calls=_stacks, inputs=_last_axis, tiled=[(131, 521, 259)])
def matmul_product(a: Tensor, b: Tensor) -> Tensor:
    """NumPy's matmul, which is the name of the whole family here."""
    return a @ b


@sized
def _inners(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((*batch, m, k), (n, k))
    yield call((k,), (k,))
    yield call((k,), (*batch, n, k))
    if len(batch) == 1:
        yield call((), (m, n))
        yield call((m, n), ())


@probed(calls=_inners, inputs=_last_axis)
def inner(a: Tensor, b: Tensor) -> Tensor:
    return np.inner(a, b)


@sized
def _outers(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((m,), (k,))
    yield call((*batch, m, 1), (2, n))
    yield call((), (n,))


@products(calls=_outers, inputs=_no_axis)
def outer(a: Tensor, b: Tensor) -> Tensor:
    return np.outer(a, b)


@sized
def _same_sizes(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((k,), (k,))
    yield call((*batch, m, k), (*batch, m, k))
    yield call((m, k), (k, m))
    yield call((), ())


@probed(calls=_same_sizes, inputs=summed_over(lambda draw: range(len(draw.shapes[0]))))
def vdot(a: Tensor, b: Tensor) -> Tensor:
    return np.ravel(a) @ np.ravel(b)


@sized
def _contractions(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((*batch, m, k), (k, n), axes=1)
    yield call((m, 2, k), (2, k, n), axes=2)
    yield call((m, k), (m, k), axes=2)
    yield call((*batch, m), (n,), axes=0)
    yield call((), (m, n), axes=0)
    yield call((m, n), (), axes=((), ()))
    yield call((k, m), (n, k), axes=(0, -1))
    yield call((k, m, 2), (2, n, k), axes=((2, 0), (0, 2)))
    yield call((2, k, *batch, m), (n, k, 2), axes=((1, 0), (-2, -1)))


def _contracted(draw: Draw) -> Sequence[int]:
    axes = draw.attrs["axes"]
    return range(-axes, 0) if isinstance(axes, int) else list(np.atleast_1d(axes[0]))


@probed(calls=_contractions, inputs=summed_over(_contracted))
def tensordot(a: Tensor, b: Tensor, *, axes: Any = 2) -> Tensor:
    return np.tensordot(a, b, axes)


@sized
def _chains(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    for transpose_a, transpose_b in product((False, True), repeat=2):
        a = (k, *batch, m) if transpose_a else (*batch, m, k)
        b = (n, *batch, k) if transpose_b else (k, n, *batch)
        yield call(a, b, transpose_a=transpose_a, transpose_b=transpose_b)
    yield call((k,), (k,))
    yield call((*batch, m, k), (k,))
    yield call((k,), (k, n))


@probed(calls=_chains, inputs=summed_over(lambda draw: [0 if draw.attrs["transpose_a"] else -1]))
def dot_adjacent(
    a: Tensor, b: Tensor, *, transpose_a: bool = False, transpose_b: bool = False
) -> Tensor:
    """Sums over a's last axis and b's first. A transposed operand gives its other end."""
    return np.tensordot(a, b, (0 if transpose_a else -1, -1 if transpose_b else 0))


@sized
def _same_columns(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((m, n), (k, n))
    yield call((m, k))
    yield call((m, k), (2, k), (3, k))


@products(
    calls=_same_columns,
    inputs=_no_axis,
    # The reference holds every product.
    bench_shapes=[(128, 128, 128)],
)
def khatri_rao(*matrices: Tensor) -> Tensor:
    """The Kronecker product, column by column."""
    return reduce(lambda a, b: np.reshape(a[:, None] * b, (len(a) * len(b), a.shape[1])), matrices)


@sized
def _chained(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((m, k), (k, n))
    yield call((m, k), (k, n), (n, 2))
    yield call((2,), (2, m), (m, n), (n,))


@blas(calls=_chained, data=("normal", "positive"))
def multi_dot(*matrices: Tensor) -> Tensor:
    """The product, in the order that takes the fewest multiplications.

    The order decides which rounding errors the elements of a result have in common.
    """
    first, last = matrices[0], matrices[-1]
    sizes = [len(first) if first.ndim > 1 else 1, *map(len, matrices[1:])]
    sizes.append(last.shape[1] if last.ndim > 1 else 1)

    @cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The count of multiplications, and where to split. Among equals, from left to right."""
        outer = sizes[start] * sizes[stop]
        costs = [
            (cheapest(start, at)[0] + cheapest(at, stop)[0] + outer * sizes[at], at)
            for at in range(stop - 1, start, -1)
        ]
        return min(costs, key=lambda one: one[0], default=(0, start))

    def product(start: int, stop: int) -> Tensor:
        at = cheapest(start, stop)[1]
        return matrices[start] if at == start else product(start, at) @ product(at, stop)

    return product(0, len(matrices))


def _gemm_calls(addend: bool) -> Callable[..., Iterator[Call]]:
    @sized
    def calls(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
        def laid_out(rows: int, columns: int, axis: int) -> Shape:
            shape = [*batch, rows, columns]
            shape[axis], shape[-2] = shape[-2], shape[axis]
            return tuple(shape)

        # Neither 0.3 nor -1.7 is a float32, which a float64 product must not round them to.
        layouts = [(False, False, 1.0, 1.0, -2), (True, False, 0.3, -1.7, -2)]
        layouts += [(False, True, -2.0, 0.0, -2), (True, True, 1.0, 0.5, -2)]
        if batch:
            layouts += [(False, False, 2.0, 1.0, 0), (True, True, 1.0, -1.0, -3)]
        for transpose_a, transpose_b, alpha, beta, axis in layouts:
            a = laid_out(k, m, axis) if transpose_a else laid_out(m, k, axis)
            b = laid_out(n, k, axis) if transpose_b else laid_out(k, n, axis)
            attrs = {"transpose_a": transpose_a, "transpose_b": transpose_b, "axis": axis}
            if addend:
                yield call(a, b, laid_out(m, n, axis), alpha=alpha, beta=beta, **attrs)
            else:
                yield call(a, b, alpha=alpha, **attrs)

    return calls


_gemm_factors = summed_over(lambda draw: [draw.attrs["axis"] if draw.attrs["transpose_a"] else -1])


def _transposed(x: Tensor, transpose: bool) -> Tensor:
    return np.swapaxes(x, -1, -2) if transpose else x


@probed(dtypes=FLOATS, calls=_gemm_calls(addend=False), inputs=_gemm_factors)
def scaled_matmul(
    a: Tensor,
    b: Tensor,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1.0,
    axis: int = -2,
) -> Tensor:
    """The matrices' rows lie along `axis`, and their columns along the last."""
    a = _transposed(np.swapaxes(a, axis, -2), transpose_a)
    b = _transposed(np.swapaxes(b, axis, -2), transpose_b)
    # Inside the sum, since BLAS scales each block of it and then adds the rounded results.
    return np.swapaxes((alpha * a) @ b, axis, -2)


@probed(dtypes=FLOATS, calls=_gemm_calls(addend=True), inputs=_gemm_factors)
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1.0,
    beta: float = 1.0,
    axis: int = -2,
) -> Tensor:
    """As in BLAS, c is not read when beta is 0."""
    layout = {"transpose_a": transpose_a, "transpose_b": transpose_b, "axis": axis}
    scaled = scaled_matmul.reference(a, b, alpha=alpha, **layout)
    if not beta:
        return scaled
    total = scaled + beta * c
    if not isinstance(total, Bounded) or total.errorless or is_traced(total):
        return total
    # BLAS may start from beta·c and add each product to it, so every addition rounds that too.
    terms, arithmetic = a.shape[axis if transpose_a else -1], total.arithmetic
    start = np.nan_to_num(np.abs(beta * plain(c)), posinf=0)
    error = total.error + terms * arithmetic.accumulator.epsilon / 2 * start
    return Bounded(total.value, error, arithmetic, total.noise if arithmetic.with_noise else None)


@sized
def _grams(batch: Shape, m: int, k: int, n: int) -> Iterator[Call]:
    yield call((*batch, m, k))
    yield call((*batch, k, n), transpose=True, alpha=-0.3)
    yield call((*batch, n, k), alpha=2.0)


@blas(
    calls=_grams,
    inputs=lambda draw: [
        draw.terms(draw.shapes[0], draw.types[0], -2 if draw.attrs["transpose"] else -1, power=2)
    ],
)
def syrk(a: Tensor, *, transpose: bool = False, alpha: float = 1.0) -> Tensor:
    return (alpha * _transposed(a, transpose)) @ _transposed(a, not transpose)
