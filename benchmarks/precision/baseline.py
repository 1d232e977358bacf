"""The test that opgate replaces: `torch.testing.assert_close` on `randn`, at ordinary shapes."""

import pickle
import subprocess
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from faults import Fault
from kernels import Kernel
from kernels.formats import DTYPES

ROWS = [(8, 64), (32, 1000), (16, 4100)]
IMAGES = [(4, 8, 7, 7), (8, 16, 27, 27)]
_REDUCE, _EPS = {"axis": -1, "keepdims": False}, {"eps": 1e-6}
_BATCH = {"axis": 1, "scaled": True, "training": True, "frozen": False, **_EPS}
_SLIDE = {"stride": None, "pad": (1, 1), "dilate": None, "groups": 1}
_PRODUCTS = [(16, 32, 24), (1024, 40, 48), (128, 256, 128), (16, 1100, 8), (160, 4100, 144)]

# The shapes of the inputs, and the attributes. The last of each is past every size threshold.
CALLS = {
    **{op: [([one], _REDUCE) for one in ROWS] for op in ("sum", "mean", "logsumexp", "max")},
    "var": [([one], {**_REDUCE, "ddof": 1}) for one in ROWS],
    "lp_norm": [([one], {**_REDUCE, "order": 2}) for one in ROWS],
    "cumsum": [([one], {"axis": -1}) for one in ROWS],
    "softmax": [([one], {"axis": -1, "temperature": None}) for one in ROWS],
    "log_softmax": [([one], {"axis": -1, "temperature": t}) for one in ROWS for t in (None, 2)],
    "layer_norm": [([one, one[1:], one[1:]], {"axis": -1, **_EPS}) for one in ROWS],
    "rms_norm": [([one, one[1:]], _EPS) for one in ROWS],
    "batch_norm": [([one, *[one[1:2]] * 4], _BATCH) for one in IMAGES],
    "group_norm": [([one, (4,), (4,)], _EPS) for one in IMAGES],
    "batch_matmul": [
        ([(m, k), (k, n), (n,)], {"transpose_a": False, "transpose_b": False})
        for m, k, n in _PRODUCTS
    ],
    "linear": [([(m, k), (n, k), (n,)], {"flatten": False}) for m, k, n in _PRODUCTS],
    "convolution": [
        ([(2, c, side, side), (filters, c, 3, 3), (filters,)], _SLIDE)
        for c, side, filters in [(3, 8, 8), (3, 80, 8), (16, 14, 16), (66, 20, 64)]
    ],
    "attention": [
        ([one] * 3, {"causal": causal})
        for one in [(2, 2, 16, 32), (1, 2, 100, 64), (1, 2, 256, 128)]
        for causal in (False, True)
    ],
}


class Outcome(NamedTuple):
    close: bool
    errors: list[float]  # the RMS error of the result, or of each gradient


def randn(rng, shape, place):
    return rng.standard_normal(shape)


def _answer(kernel: Kernel, inputs, attrs, cotangent) -> list:
    y, gradients = kernel(*inputs, **attrs)
    found = [y] if cotangent is None else gradients(cotangent, [None] * len(inputs))
    return [(np.array(one, np.float32), one.dtype.name) for one in found]


def _group(fault: Fault) -> tuple[str, str, bool]:
    kernel = fault.bound.kernel
    return kernel.op, kernel.dtype, bool(kernel.backward)


def outcomes(
    faults: Sequence[Fault], torch: Path, draws=(randn,)
) -> Iterator[tuple[Fault, Outcome, Outcome]]:
    """A fault's outcome and its twin's, in the pass that has the fault, for each call and draw."""
    command, pipe = [torch, Path(__file__).with_name("torch_server.py")], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as server:
        for (op, dtype, backward), group in groupby(sorted(faults, key=_group), _group):
            alike, rng = list(group), np.random.default_rng(0)
            kernels = {one.name: one.kernel for f in alike for one in (f.bound, f.twin)}
            for draw, (shapes, attrs) in ((one, call) for one in draws for call in CALLS[op]):
                inputs = [
                    draw(rng, shape, place).astype(DTYPES[dtype])
                    for place, shape in enumerate(shapes)
                ]
                if op == "batch_norm":
                    inputs[1:] = [one.astype(np.float32) for one in inputs[1:]]
                shape = alike[0].twin.kernel(*inputs, **attrs)[0].shape
                g = rng.standard_normal(shape).astype(DTYPES[dtype]) if backward else None
                answers = [_answer(one, inputs, attrs, g) for one in kernels.values()]
                wide = [one.astype(np.float32) for one in inputs]
                g = g.astype(np.float32) if backward else None
                pickle.dump(("by_pytorch", op, wide, attrs, g, answers), server.stdin)
                server.stdin.flush()
                found = dict(zip(kernels, pickle.load(server.stdout), strict=True))
                for one in alike:
                    yield one, Outcome(*found[one.name]), Outcome(*found[one.twin.name])
