"""Matrix products. A shape of the matrix is read as (batch..., M, K, N)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from opgate.api import (
    ACCUMULATING,
    FLOATS,
    INDICES,
    Array,
    Call,
    Draw,
    Shape,
    Split,
    Tensor,
    call,
    carried,
    dtypes,
    exact_total,
    past,
    probes,
    repeated_rows,
)
from opgate.ops import families
from opgate.ops.sizes import LONG

matmul = families.matmul.but(accuracy=carried, dtypes=INDICES + FLOATS, data=ACCUMULATING)


def layouts(shape: Shape) -> Iterator[Call]:
    """The four transpositions, without a bias and with one."""
    if len(shape) < 3:
        return
    *batch, m, k, n = shape
    for bias, transpose_a, transpose_b in product((False, True), repeat=3):
        a = (*batch, k, m) if transpose_a else (*batch, m, k)
        b = (*batch, n, k) if transpose_b else (*batch, k, n)
        yield call(a, b, *[(n,)] * bias, transpose_a=transpose_a, transpose_b=transpose_b)


def _of_models() -> Iterator[Call]:
    """BERT's products. Each transposition comes once, and every other one has a bias."""
    attention = [(32, 12, 128, 128, 64), (32, 12, 128, 64, 128)]
    dense = [(rows, 768, columns) for rows in (4096, 8192) for columns in (768, 3072)]
    for shape in [(768, 768, 768), *attention, *dense]:
        calls = list(layouts(shape))
        yield from (calls[place] for place in (0, 5, 6, 3))


def _factors(draw: Draw) -> list[Array]:
    (a, b, *bias), dtype = draw.shapes, draw.types[0]
    inner = len(a) - (2 if draw.attrs["transpose_a"] else 1)
    if draw.recipe in probes.OF_PRODUCTS:
        return probes.factors(draw, [inner])
    if draw.recipe == "exact":
        # Each factor and the bias are at most 3, so a quarter of the total leaves room.
        sparse = draw.sparse(a, dtype, [inner], exact_total(dtype) // 4)
        dense = [draw.rng.choice([-2, -1, 1, 2, 3], shape) for shape in (b, *bias)]
        return [sparse, *(dtypes.convert(x, dtype) for x in dense)]
    limit = None if dtype in FLOATS else math.isqrt(int(np.iinfo(dtype).max) // (a[inner] + 1))
    return [draw.tensor(shape, dtype, limit=limit) for shape in draw.shapes]


def _by_row(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    a, bias = inputs[0], [None] * len(inputs[2:])
    if a.ndim > 2 and len(a) > 1:
        return Split(len(a), [0, 0, *bias], [0])
    rows = -1 if attrs["transpose_a"] else -2
    return Split(a.shape[rows], [rows, None, *bias], [-2], least=512)


@matmul(
    exhaustive=True,
    calls=layouts,
    inputs=_factors,
    split=_by_row,
    probes=probes.OF_PRODUCTS,
    shapes=families.PRODUCTS,
    long=[(LONG, 2, 1), (1, LONG, 2), (2, 1, LONG), (LONG, 1, 2, 1)],
    tiled=[(257, 1031, 259)],
    model_sizes={"float16": list(_of_models())},
    large=[repeated_rows("float32", call(past(31, 64, 64), (past(31, 64, 64)[0], 64, 1)))],
)
def batch_matmul(
    a: Tensor,
    b: Tensor,
    bias: Tensor | None = None,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> Tensor:
    """The operands have the same batch dimensions, and the bias has one value per column."""
    a = np.swapaxes(a, -1, -2) if transpose_a else a
    b = np.swapaxes(b, -1, -2) if transpose_b else b
    return a @ b if bias is None else a @ b + bias
