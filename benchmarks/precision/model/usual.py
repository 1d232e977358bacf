"""The inputs of a careful test written by hand: `randn`, every option, whole and partial tiles."""

from collections.abc import Iterator
from itertools import product

import ml_dtypes
import numpy as np

_ROWS = [(8, 64), (37, 1000), (130, 4096)]


def _attention(rng) -> Iterator[tuple]:
    sizes = [(128, 128, 64, 64), (100, 100, 80, 80), (37, 200, 128, 64), (1, 1100, 64, 64)]
    options = [
        {},
        {"causal": True},
        {"causal": True, "align": "bottom_right"},
        {"causal": True, "align": "bottom_right", "window": 48},
        {"causal": True, "softcap": 50.0},
        {"scale": 0.1},
    ]
    for queries, keys, size, value_size in sizes:
        shapes = (2, 4, queries, size), (2, 2, keys, size), (2, 2, keys, value_size)
        q, k, v = map(rng.standard_normal, shapes)
        yield from (([q, k, v], one) for one in options)
        yield [q, k, v, rng.random((2, 1, queries, keys)) < 0.8], {}
        yield [q, k, v, rng.standard_normal((2, 1, queries, keys))], {}


def _norm(count: int):
    def calls(rng) -> Iterator[tuple]:
        for shape, offset in product(_ROWS, (0.0, 1.0)):
            shapes = [*[shape] * count, shape[1:]]
            yield [*map(rng.standard_normal, shapes)], {"offset": offset, "eps": 1e-5}

    return calls


def _gate(*options):
    return lambda rng: (([*rng.standard_normal((2, *s))], one) for s in _ROWS for one in options)


def _rope(rng) -> Iterator[tuple]:
    options = [{}, {"interleaved": True}, {"rotary": 32}, {"base": 500000.0}]
    for length, one in product((7, 512), options):
        yield [rng.standard_normal((2, 4, length, 64)), rng.integers(0, 4096, (2, length))], one


_LOSSES = [{}, {"reduction": "none"}, {"reduction": "sum", "ignore_index": 2}, {"smoothing": 0.1}]


def _labels(rng, rows, classes, options):
    ignored = options.get("ignore_index", -100)
    return np.where(np.arange(rows) % 7 == 3, ignored, rng.integers(0, classes, rows))


def _cross_entropy(rng) -> Iterator[tuple]:
    for rows, classes in [(8, 100), (130, 1000), (16, 32000)]:
        x = rng.standard_normal((rows, classes))
        yield from (([x, _labels(rng, rows, classes, one)], one) for one in _LOSSES)
        yield [x, _labels(rng, rows, classes, {}), rng.random(classes)], {}


def _linear_cross_entropy(rng) -> Iterator[tuple]:
    for (rows, features, classes), one in product([(8, 32, 100), (130, 64, 1000)], _LOSSES):
        x, w = rng.standard_normal((rows, features)), rng.standard_normal((classes, features))
        yield [x, w / features**0.5, _labels(rng, rows, classes, one)], one


_PRODUCTS = [(1, 256, 64), (37, 1024, 256), (16, 4160, 128)]


def _quantized_linear(rng) -> Iterator[tuple]:
    for m, k, n in _PRODUCTS:
        x, blocks = rng.standard_normal((m, k)), (n, -(-k // 128))
        yield [x, rng.integers(-128, 128, (n, k), np.int8), rng.random(n) / 100], {}
        w, zero = (rng.integers(0, 16, shape, np.uint8) for shape in ((n, k), blocks))
        yield [x, w, rng.random(blocks) / 10, zero], {"block": 128, "bits": 4}


def _scaled_mm(rng) -> Iterator[tuple]:
    for m, k, n in _PRODUCTS:
        x, w = (rng.standard_normal((one, k)).astype(ml_dtypes.float8_e4m3fn) for one in (m, n))
        blocks = -(-k // 128)
        scalings = {"row": [(m, 1), (n, 1)], "block": [(m, blocks), (-(-n // 128), blocks)]}
        for scaling, shapes in scalings.items():
            scales = [rng.random(shape, np.float32) for shape in shapes]
            yield [x, w, *scales, rng.standard_normal(n)], {"scaling": scaling}


def _grouped_mm(rng) -> Iterator[tuple]:
    for sizes in ([32, 32, 32, 32], [5, 0, 70, 18]):
        x, w = rng.standard_normal((sum(sizes), 64)), rng.standard_normal((4, 64, 48))
        yield [x, w, np.cumsum(sizes)], {}


# Each yields inputs, with float64 for the dtype under test, and attributes.
CALLS = {
    "attention": _attention,
    "attention_logsumexp": _attention,
    "rms_norm": _norm(1),
    "add_rms_norm": _norm(2),
    "swiglu": _gate({}),
    "geglu": _gate({}, {"approximate": "tanh"}),
    "rope": _rope,
    "cross_entropy": _cross_entropy,
    "linear_cross_entropy": _linear_cross_entropy,
    "quantized_linear": _quantized_linear,
    "scaled_mm": _scaled_mm,
    "grouped_mm": _grouped_mm,
}
