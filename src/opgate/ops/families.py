"""The families, each with the shapes that its operators are tried on unless they say otherwise.

An operator derives its calls from a shape: broadcast partners, axes and layouts. The first shape is
the one on which every attribute meets every dtype. The sizes for `bench` are mostly those of
MXNet's opperf.
"""

from functools import partial

from opgate.api import Family
from opgate.ops.sizes import LONG, LONG_AXES, LONG_VECTOR

_PAIRED = [(), (1,), (0, 3), (3, 5), (64,), (1025,), (2, 3, 7, 5), (33, 257)]
_MOVED = [(), (1,), (0, 3), (3, 5), (1025,), (2, 1, 7), (2, 3, 4, 5, 7), (67, 130)]
REDUCED = [(), (1,), (0, 3), (3, 5), (64,), (1, 7, 1), (2, 3, 7, 5), (3, 4097), (1025, 2, 9)]
ROWS = [(), (1,), (0, 3), (10, 3), (2, 1, 7), (2, 3, 4, 5), (1025,)]
# batch..., M, K, N
PRODUCTS = [
    *((1, 1, 1), (2, 0, 3), (0, 3, 2), (2, 3, 5, 7)),
    *((2, 3, 4, 16, 8), (65, 33, 67), (2, 4097, 3)),
]
# N, C, spatial axes
LAYERS = [
    *((2, 4, 5, 7), (3, 5), (2, 4, 9), (1, 2, 1025)),
    *((1, 1, 1, 1), (0, 2, 5, 4), (1, 18, 6, 9), (2, 2, 4, 5, 6)),
]
LOW_RANKS = [(), (1,), (7,), (2, 0)]  # for the layers that take any rank
NOT_SAMPLED = [(3, 5), (), (0, 3), (2, 1, 67)]  # for those of `random` that have one right answer

# Their operators take any floats in any order, but for the few that say otherwise.
_unordered = partial(Family, any_order=True)

unary = _unordered(
    "unary",
    shapes=[(), (0,), (1,), (3, 5), (16,), (63,), (1025,), (2, 0, 3), (2, 3, 1, 5, 7), (3, 4097)],
    long=LONG_VECTOR,
)
binary = _unordered("binary", shapes=_PAIRED, long=LONG_VECTOR)
comparison = _unordered("comparison", shapes=_PAIRED, long=LONG_VECTOR)
reduction = _unordered("reduction", shapes=REDUCED, long=LONG_AXES)
shape = _unordered("shape", shapes=_MOVED)
indexing = _unordered("indexing", shapes=_MOVED, long=LONG_AXES)
sorting = _unordered(
    "sorting",
    shapes=[(), (1,), (0, 3), (3, 5), (64,), (1, 7, 1), (2, 3, 2, 1, 4, 5), (2, 4097)],
    long=LONG_AXES,
)
matmul = _unordered(
    "matmul",
    shapes=[(2, 3, 5, 7), (1, 2, 3), (3, 1, 2), (0, 2, 3, 1), *PRODUCTS],
    bench_shapes=[(1024, 1024, 1024)],
)
linalg = Family(
    "linalg",
    # batch..., M, N
    shapes=[(2, 3, 5), (4, 2), (1, 1), (1, 3), (0, 0), (2, 0), (0, 2, 3), (2, 1, 2, 2), (33, 35)],
    bench_shapes=[(1024, 1024)],
)
nn = _unordered("nn", shapes=LAYERS, bench_shapes=[(32, 3, 256, 256), (32, 3, 10000, 10)])
loss = Family(
    "loss", shapes=[(4, 7), (3, 4, 5), (2, 3, 2, 5), (3, 257), (5,), (1, 2), (3, 1), (), (0, 3)]
)
# The kernels of language models. Each has shapes of its own; these are tokens by features.
model = _unordered(
    "model",
    shapes=[(3, 40), (2, 5, 64), (1, 1), (0, 8), (2, 1025)],
    bench_shapes=[(2048, 4096)],
)
# The long shape is first, so that each regime and dtype is met where the tests have power.
random = Family("random", shapes=[(2731, 3), (), (0, 3), (2, 1, 5)])
sequence = Family(
    "sequence",
    shapes=[(4, 3, 2), (3, 5), (2, 3, 1, 5, 4), (67, 9, 3), (1, 1, 1), (0, 2, 3), (3, 2, 0)],
)
fused = Family(
    "fused",
    # N, H, W, C
    shapes=[
        (1, 1, 1, 1),
        (2, 3, 5, 7),
        (3, 1, 2, 64),
        (1, 4, 2, 129),
        (3, 37, 41, 2),
        (5, 9, 7, 33),
    ],
    long=[(1, LONG, 1, 2), (2, 1, 1, LONG)],
    bench_shapes=[(32, 56, 56, 64)],
)
program = _unordered("program", shapes=ROWS, long=LONG_AXES)
# Rows by columns: with a tail after the vectors, narrow, wide, and square.
graph = _unordered("graph", shapes=[(7, 37), (67, 3), (2, 128), (16, 16)], bench_shapes=[(64, 64)])

# In lists and reports, families come in the order above.
ORDER = [one.name for one in list(globals().values()) if isinstance(one, Family)]
