"""The matrix products of a mixture of experts, in which each row meets one of several matrices.

A shape of the matrix is (experts, rows, K, N).
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    NARROW_FLOATS,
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
    rearranged,
)
from opgate.ops import families

_THINNEST = 32  # columns of a piece: each piece sorts all the rows again


def _by_expert(rows: Tensor, matrices: Tensor, experts: Array) -> Tensor:
    """rows[i] @ matrices[experts[i]], as one batched product of groups padded with zeros."""
    counts = np.bincount(experts, minlength=len(matrices))
    order = np.argsort(experts, kind="stable")
    places = np.argsort(order) - (np.cumsum(counts) - counts)[experts]

    def grouped(x: Array) -> Array:
        groups = np.zeros((len(counts), counts.max(initial=0), x.shape[-1]), x.dtype)
        groups[experts, places] = x
        return groups

    return (rearranged(grouped, rows) @ matrices)[experts, places]


def _popularity(draw: Draw, experts: int, needed: int) -> Array:
    """Uneven chances. Some experts have none, and one of those comes before one that has."""
    chances = draw.rng.uniform(0.5, 2, experts) ** 2
    if (idle := min(experts - needed, max(experts // 3, 1))) > 0:
        unused = draw.rng.choice(experts - 1, idle, replace=False)
        if idle > 1 and draw.rng.random() < 0.5:
            unused[0] = experts - 1
        chances[unused] = 0
    return np.asarray(chances / chances.sum())


def _factors(draw: Draw) -> list[Array]:
    """x, whose last axis is summed over, and the matrices."""
    (x, w, _), (of_x, of_w) = draw.shapes, draw.types[:2]
    summed = [len(x) - 1]
    if draw.recipe == "exact":
        total = min(exact_total(of_x), exact_total(of_w)) // 3
        sizes = np.array([-2, -1, 1, 2, 3], dtypes.numpy_dtype(of_w))
        dense = np.stack([draw.rng.choice(sizes, w[1:]) for _ in range(w[0])])
        return [draw.sparse(x, of_x, summed, total), dense]
    if draw.recipe in probes.OF_PRODUCTS:
        return probes.factors(draw, summed)[:2]
    return [draw.tensor(x, of_x), draw.tensor(w, of_w)]


def _by_column(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    axis = 1 if attrs.get("transpose_w", True) else 2
    return Split(inputs[1].shape[axis], [None, axis, None], [-1], least=_THINNEST)


_product = families.model.but(
    data=("normal", "exact", "nan"),
    probes=probes.OF_PRODUCTS,
    split=_by_column,
    shapes=[(4, 13, 16, 8), (7, 3, 8, 24), (3, 9, 7, 5), (1, 1, 8, 8), (2, 0, 8, 8)],
    bench_shapes=[(32, 1024, 1024, 512)],
)


def _grouped_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 4 and shape[0]:
        groups, rows, k, n = shape
        yield call((rows, k), (groups, k, n), (groups,))
        yield call((rows, k), (groups, n, k), (groups,), transpose_w=True)


def _grouped_impossible(x: Shape, w: Shape, offsets: Shape, *, transpose_w: bool) -> Iterator[str]:
    if (len(x), len(w)) != (2, 3):
        yield "x must be a matrix, and w a stack of matrices"
    elif x[1] != (inner := w[2 if transpose_w else 1]):
        yield f"the rows of x have {x[1]} elements, and the matrices take {inner}"
    elif not w[0] or offsets != w[:1]:
        yield "there must be at least one group, and one offset for each"


def _groups(draw: Draw) -> list[Array]:
    (rows, _), _, (groups,) = draw.shapes
    return [*_factors(draw), np.cumsum(draw.rng.multinomial(rows, _popularity(draw, groups, 1)))]


@_product(
    types="T,T,int32->T",
    optional=("transpose_w",),
    calls=_grouped_calls,
    impossible=_grouped_impossible,
    inputs=_groups,
    tiled=[(3, 261, 136, 72)],
    model_sizes={
        "bfloat16": [
            call((2048, 2048), (128, 768, 2048), (128,), transpose_w=True),  # Qwen3-30B-A3B
            call((1024, 2880), (32, 2880, 2880), (32,)),  # gpt-oss-20b
        ]
    },
)
def grouped_mm(x: Tensor, w: Tensor, offsets: Tensor, *, transpose_w: bool = False) -> Tensor:
    """Each group of rows of x, (rows, K), times its own matrix of w, (groups, K, N).

    Group g ends before row offsets[g], and the last offset is the number of rows. Groups may be
    empty. With `transpose_w`, w is (groups, N, K).
    """
    groups = np.searchsorted(offsets, np.arange(len(x)), side="right")
    return _by_expert(x, np.swapaxes(w, 1, 2) if transpose_w else w, groups)


def _routed_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 4 and shape[0]:
        experts, tokens, k, n = shape
        used = min(max(experts // 2, 1), 8)
        for slots in dict.fromkeys([1, used]):
            yield call((tokens, slots, k), (experts, n, k), (tokens, used))


def _routed_impossible(x: Shape, w: Shape, ids: Shape) -> Iterator[str]:
    if (len(x), len(w), len(ids)) != (3, 3, 2):
        yield "x, w and ids must have 3, 3 and 2 axes"
    elif x[2] != w[2]:
        yield f"the rows of x have {x[2]} elements, and the matrices take {w[2]}"
    elif x[0] != ids[0] or x[1] not in (1, ids[1]):
        yield "x must have one row for each token, or one for each of its ids"
    elif not 0 < ids[1] <= w[0]:
        yield f"a token uses from 1 to the {w[0]} experts, and not {ids[1]}"


def _routes(draw: Draw) -> list[Array]:
    _, (experts, *_), (tokens, used) = draw.shapes
    # The first arrivals of a race are a weighted sample without repeats.
    speeds = _popularity(draw, experts, used) / draw.rng.exponential(size=(tokens, experts))
    return [*_factors(draw), np.argsort(-speeds)[:, :used]]


def _alike_or_narrow_weights(variables: Sequence[str], one: Call) -> bool:
    x, w = variables
    return x == w or (x == "float32" and w in NARROW_FLOATS)


@_product(
    other_dtypes=COMPUTE_FLOATS,
    types="T,U,int32->T",
    calls=_routed_calls,
    admits=_alike_or_narrow_weights,
    impossible=_routed_impossible,
    inputs=_routes,
    # Sums of 32 and 64 are whole blocks of the usual quantised formats.
    shapes=[(4, 5, 32, 8), (7, 1, 64, 16), (3, 9, 7, 5), (1, 2, 8, 8), (2, 0, 8, 8)],
    tiled=[(4, 67, 256, 40)],
    model_sizes={
        "bfloat16+bfloat16": [call((256, 1, 2048), (128, 768, 2048), (256, 8))],  # Qwen3-30B-A3B
        "float32+float16": [call((1, 8, 768), (128, 2048, 768), (1, 8))],  # the same, decoding
    },
    bench_shapes=[(32, 128, 1024, 512)],
)
def expert_matmul(x: Tensor, w: Tensor, ids: Tensor) -> Tensor:
    """out[t, s] = w[ids[t, s]] @ x[t, s]: each token times the matrices of its own experts.

    w is (experts, N, K), and ids is (tokens, used), with no expert twice in a row of it.
    x is (tokens, used, K), or (tokens, 1, K) if all of a token's experts get the same row.
    """
    rows = np.reshape(np.broadcast_to(x, (*ids.shape, x.shape[2])), (ids.size, x.shape[2]))
    products = _by_expert(rows, np.swapaxes(w, 1, 2), ids.ravel())
    return np.reshape(products, (*ids.shape, w.shape[1]))
