"""The sizes that real models use, which the `full` tier adds.

They are those of MindSpore AKG's GPU operator suite: ResNet-50 and BERT.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from opgate.dtypes import Shape
from opgate.ops.linalg import matmul
from opgate.ops.nn import fused
from opgate.spec.operator import Form, form

HALF, SINGLE = [("float16",)], [("float32",)]
BOTH = HALF + SINGLE


class Sized(NamedTuple):
    op: str
    dtypes: Sequence[tuple[str, ...]]
    call: Form


def _each(ops: str, dtypes: Sequence[tuple[str, ...]], calls: Iterable[Form]) -> Iterator[Sized]:
    return (Sized(op, dtypes, call) for call in calls for op in ops.split())


def _pairs(shape: Shape, *others: Shape) -> list[Form]:
    return [form(shape, other) for other in (shape, *others)]


def _reduced(shape: Shape, *axes: int | None) -> list[Form]:
    return [form(shape, axis=axis, keepdims=keep) for axis in axes for keep in (False, True)]


def model_sizes() -> Iterator[Sized]:
    square, deep, nine = (1024, 1024), (32, 1024, 1024), (9, 1024, 1024)
    yield from _each("add", SINGLE, _pairs((1, 1024)) + _pairs((2, 32, 256, 32, 32)))
    yield from _each("add_n", BOTH, _pairs((1, *square)))
    yield from _each("subtract maximum minimum", BOTH, _pairs(deep, (1, *square)))
    yield from _each("subtract", BOTH, [form((4, 4, 4), (1, 4, 4))])
    yield from _each("maximum minimum", BOTH, [form((32, 32, 32, 256), (32, 32, 1, 256))])
    yield from _each("multiply", SINGLE, _pairs((1024, 4096)))
    yield from _each("divide", BOTH, _pairs(square))
    yield from _each("power", BOTH, _pairs(nine, (9, 1024, 1), (9, 1, 1), (1, 1, 1)))
    yield from _each("equal less_equal greater_equal", BOTH, _pairs((1, 1024)))

    yield from _each("sqrt", BOTH, [form(square)])
    yield from _each("exp", BOTH, (form((1024, width)) for width in (4096, 4095, 799)))
    yield from _each("log", BOTH, [form(nine)])
    yield from _each("rsqrt", BOTH, [form(deep)])
    yield from _each("abs negative round", BOTH, map(form, [square, (1,), (1, 1)]))
    yield from _each("reciprocal", BOTH, [form((1, 1024))])
    casts = [("float16", "float32"), ("float32", "float16")]
    yield from _each("cast", casts, [form((32, 32, 14, 14, 16))])

    yield from _each("select", [("float16", "int8")], [form((2,), (2, 2, 2), (2, 2, 2))])
    yield from _each("reshape", BOTH, [form((64, 128, 1024), shape=(8192, 1024))])
    yield from _each("expand_dims", BOTH, (form(deep, axis=axis) for axis in (1, 2)))
    yield from _each("transpose", BOTH, [form((8, 24, 38, 38), axes=(0, 2, 1, 3))])
    yield from _each("tile", BOTH, [form((1024, 4096), reps=(3,))])
    encodings = (form((length,), depth=16, axis=0) for length in (1024, 32))
    yield from _each("one_hot", [("int32", "int32"), ("float32", "int32")], encodings)

    yield from _each("sum", BOTH, _reduced((256, 256), 1))
    yield from _each("sum", SINGLE, _reduced(nine, None, 2))
    yield from _each("sum", HALF, _reduced((9, 1024), None, 1))
    yield from _each("max min", BOTH, (form(nine, axis=axis) for axis in (None, 2)))

    attention = [(32, 12, 128, 128, 64), (32, 12, 128, 64, 128)]
    dense = [(rows, 768, columns) for rows in (4096, 8192) for columns in (768, 3072)]
    for product in [(768, 768, 768), *attention, *dense]:
        calls = list(matmul.layouts(product))
        # Each transposition once, every other one with a bias.
        yield from _each("batch_matmul", HALF, [calls[0], calls[5], calls[6], calls[3]])

    yield from _fused_sizes()


def _fused_sizes() -> Iterator[Sized]:
    by_shape = {
        (256, 7, 7, 2048): "bn_reduce bn_follow_relu bn_follow_relu_avgpool bn_double_follow_relu",
        (256, 112, 112, 64): "relu_grad_bn_reduce_grad relu_grad_bn_update_grad",
        (256, 56, 56, 256): "bn_reduce_grad relu_grad_bn_double_reduce_grad "
        "relu_grad_bn_double_update_grad bn_update_grad",
    }
    for shape, names in by_shape.items():
        ops = " ".join(f"fused_{name}" for name in names.split())
        yield from _each(ops, HALF, fused.layouts(shape))
    weights = (1, 1, 256, 1024)
    yield from _each("fused_relu_grad", HALF, [form(*[(256, 56, 56, 256)] * 3)])
    yield from _each(
        "fused_pad", SINGLE, [form((7, 7, 3, 64), before=(0,) * 4, after=(0, 0, 1, 0))]
    )
    yield from _each("fused_bn_update", SINGLE, [form((2048,))])
    yield from _each("fused_l2loss_grad", HALF, _pairs(weights))
    yield from _each("fused_is_finite", SINGLE, [form(weights)])
    yield from _each("fused_mul_div_rsqrt_mul_isfinite_red", SINGLE, _pairs((64,)))
