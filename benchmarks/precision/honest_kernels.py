"""Correct kernels of different structure, each with the declaration that it truly needs."""

from collections.abc import Iterator

from bound import Bound
from kernels import Kernel

NARROW = ("float16", "bfloat16")
ALL = (*NARROW, "float32")
NORMS = ("layer_norm", "batch_norm", "group_norm", "rms_norm")
EXPONENTIALS = ("logsumexp", "softmax", "log_softmax")
PRODUCTS = ("batch_matmul", "linear", "convolution")
SUMMING = ("sum", "mean", "var", "lp_norm", "cumsum", *EXPONENTIALS, *NORMS, *PRODUCTS, "attention")

# On the CPU, it adds up the gradients of their parameters in the tensors' own dtype.
_NARROW_GRADIENT_SUMS = ("layer_norm", "group_norm", "convolution")
# What it refuses or has no parameter for.
_LEFT_OUT_OF_PYTORCH = {
    "batch_norm": "not x.size or training and not frozen and x.size == x.shape[axis]",
    "group_norm": "x.size == gamma.size",
    "softmax": "temperature is not None",
    "log_softmax": "temperature is not None",
}


def _bound(label, ops, dtype, precision=None, **options) -> Iterator[Bound]:
    for op in ops:
        yield Bound(f"{op}.{dtype}.{label}", Kernel(op, dtype, options), precision or {})


def _in_any_dtype(dtype: str) -> Iterator[Bound]:
    yield from _bound("serial", SUMMING, dtype, order="serial")
    yield from _bound("pairwise", [op for op in SUMMING if op != "cumsum"], dtype)
    blocked = "sum", "cumsum", "var", "layer_norm", "softmax", *PRODUCTS
    yield from _bound("blocked", blocked, dtype, order="blocked")
    yield from _bound("lanes", ["mean", "lp_norm", "rms_norm"], dtype, order="lanes")
    yield from _bound("split", ["sum", "batch_norm", *PRODUCTS], dtype, order="split")
    yield from _bound("shared_ties", ["max"], dtype)
    yield from _bound("first_tie", ["max"], dtype, algorithm="first")
    yield from _bound("online", [*EXPONENTIALS, "attention"], dtype, algorithm="online")
    yield from _bound("welford", ["var", *NORMS[:3]], dtype, algorithm="welford")
    yield from _bound("quotient", ["swish", "plain_swish"], dtype)
    yield from _bound("running_product", ["rope"], dtype)
    tf32 = {"inputs": "tf32"} if dtype == "float32" else {}
    for block, ops in ((4, ["batch_matmul"]), (8, PRODUCTS)):
        options = {"order": "tensor_core", "block": block, **tf32}
        yield from _bound(f"tensor_core_{block}", ops, dtype, tf32, **options)
    for op in (*SUMMING, "max"):
        # Its attention gives zeros for a row of NaN scores. It stores exponentials in 16 bits.
        declared = {"finite_only": True} if op == "attention" else {}
        if dtype in NARROW and op in ("attention", *EXPONENTIALS):
            declared |= {"working": dtype, "accumulator": "float32"}
        if dtype in NARROW and op in _NARROW_GRADIENT_SUMS:
            declared |= {"when": "grad", "accumulator": dtype, "pairwise": op != "layer_norm"}
        left_out = _LEFT_OUT_OF_PYTORCH.get(op, "")
        yield Bound(f"{op}.{dtype}.pytorch", Kernel(op, dtype), declared, "pytorch", left_out)


def _in_16_bits(dtype: str) -> Iterator[Bound]:
    steps = {"working": dtype, "accumulator": "float32"}
    sums = {"accumulator": dtype}
    composite = "var", *EXPONENTIALS, *NORMS, "attention"
    yield from _bound("flash", ["attention"], dtype, steps, algorithm="flash")
    yield from _bound("saved_statistics", NORMS, dtype, saved=dtype)
    yield from _bound("narrow_steps", composite, dtype, steps, **steps)
    both = steps | sums
    yield from _bound(
        "narrow_steps_and_sums", ["sum", "lp_norm", *composite[:-1]], dtype, both, **both
    )
    serial = "sum", "mean", "cumsum", "batch_matmul", "linear"
    yield from _bound("narrow_serial", serial, dtype, sums, order="serial", **sums)


KERNELS = [
    *(one for dtype in ALL for one in _in_any_dtype(dtype)),
    *(one for dtype in NARROW for one in _in_16_bits(dtype)),
    *_bound("float16_table", ["gelu"], "float32", {"working": "float16"}),
]
