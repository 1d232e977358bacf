"""The fused kernels of ResNet-50 training: batch norm, ReLU and their gradients.

Activations are float16, in NHWC or NCHW. Per-channel vectors are float32. `total` is the sum of
x over a channel, `rstd` is 1/√(variance + ε), and `var` is variance + ε.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    Array,
    Call,
    Draw,
    Shape,
    Split,
    Tensor,
    call,
    carried,
    dtypes,
    exact,
    identical,
    rounded_to,
)
from opgate.ops import families
from opgate.ops.nn.batch_norm_inputs import Channels, activations, derived
from opgate.ops.sizes import LONG, LONG_VECTOR

SHAPE_ONLY = ("normal", "inf", "nan")
SUMMING = ("normal", "exact", "nan")


def layouts(shape: Shape) -> Iterator[Call]:
    """The matrix gives shapes as NHWC."""
    if math.prod(shape) and len(shape) == 4:
        n, h, w, c = shape
        yield call(shape)
        yield call((n, c, h, w), layout="NCHW")


# ResNet-50's activations, at a batch of 256.
_STEM = {"float16": list(layouts((256, 112, 112, 64)))}
_FIRST_STAGE = {"float16": list(layouts((256, 56, 56, 256)))}
_LAST_STAGE = {"float16": list(layouts((256, 7, 7, 2048)))}


def _by_channel(*output_axes: int | None) -> Any:
    """Channels are independent. None stands for an output laid out like the activations."""

    def split(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
        axis = attrs["layout"].index("C")
        length = next(x.shape[axis] for x in inputs if x.ndim == 4)
        outputs = [axis if one is None else one for one in output_axes]
        return Split(length, [axis if x.ndim == 4 else 0 for x in inputs], outputs)

    return split


_fused = families.fused.but(
    accuracy=carried,
    dtypes=("float16",),
    calls=layouts,
    exhaustive=True,
    differentiable=False,
)
normalising = _fused.but(data=("normal", "nan"), split=_by_channel(None))
reducing = _fused.but(data=SUMMING, split=_by_channel(0))
plain = families.fused.but(
    long=LONG_VECTOR,
    accuracy=carried,
    dtypes=("float32",),
    data=SHAPE_ONLY,
    exhaustive=True,
    differentiable=False,
)


def _types(inputs: str, outputs: str) -> str:
    """T for an activation and V for a per-channel vector."""
    return f"{','.join(inputs)}->{','.join(outputs)}".replace("V", "float32")


def _half(x: Tensor) -> Tensor:
    return rounded_to(x, "float16")


def _masked(g: Tensor, y: Tensor) -> Tensor:
    return np.where(y > 0, g, 0)


def _centred(x: Tensor, total: Tensor, on: Channels) -> Tensor:
    return x - on.spread(total) / on.count(x)


def _norm(
    beta: Tensor, gamma: Tensor, rstd: Tensor, total: Tensor, x: Tensor, on: Channels
) -> Tensor:
    return _half(_centred(x, total, on) * on.spread(rstd) * on.spread(gamma) + on.spread(beta))


def _gamma_grad(g: Tensor, x: Tensor, total: Tensor, on: Channels) -> Tensor:
    return np.sum(g * _centred(x, total, on), on.others)


def _input_grad(
    var: Tensor,
    dgamma: Tensor,
    dbeta: Tensor,
    g: Tensor,
    a: Tensor,
    b: Tensor,
    total: Tensor,
    x: Tensor,
    on: Channels,
) -> Tensor:
    """Batch norm's input gradient, where a·b is gamma·rstd."""
    count, slope = on.count(x), on.spread(dgamma) * _centred(x, total, on) / on.spread(var)
    return on.spread(a * b / count) * (count * g - on.spread(dbeta) - slope)


def _paddings(shape: Shape) -> Iterator[Call]:
    if len(shape) == 4:
        yield call(shape, before=(0, 0, 0, 0), after=(0, 0, 1, 0))
        yield call(shape, before=(1, 0, 2, 3), after=(0, 2, 1, 1), value=-1.5)


@plain(
    accuracy=identical,
    types="T->float16",
    calls=_paddings,
    data=("normal", "wide", "special"),
    long=[(1, LONG, 1, 2), (2, 1, 1, LONG)],
    model_sizes={"float32": [call((7, 7, 3, 64), before=(0,) * 4, after=(0, 0, 1, 0))]},
)
def fused_pad(
    x: Tensor, *, before: tuple[int, ...], after: tuple[int, ...], value: float = 0.0
) -> Tensor:
    return np.pad(x, list(zip(before, after, strict=True)), constant_values=value)


@reducing(
    types=_types("T", "V"),
    outputs=("sum", "sum_of_squares"),
    inputs=derived("x"),
    model_sizes=_LAST_STAGE,
)
def fused_bn_reduce(x: Tensor, *, layout: str = "NHWC") -> tuple[Tensor, Tensor]:
    others = Channels(layout).others
    return np.sum(x, others), np.sum(np.square(x), others)


def _statistics_calls(shape: Shape) -> Iterator[Call]:
    yield call(shape[-1:])
    yield call(shape[-1:], c1=1 / 64, c2=0.01, c3=64 / 63, c4=0.25)


def _statistics(draw: Draw) -> list[Array]:
    """Sums over a real x of 1/c1 values a channel, and moving statistics of their own."""
    (shape,), count = draw.shapes, round(1 / draw.attrs["c1"])
    x = activations(draw, (count, *shape), -1).astype(np.float64)
    moving = [draw.tensor(shape, "float32", recipe) for recipe in ("positive", draw.recipe)]
    return [*(dtypes.convert(np.sum(one, 0), "float32") for one in (x, x * x)), *moving]


@plain(
    outputs=("rstd", "variance_step", "mean_step"),
    calls=_statistics_calls,
    inputs=_statistics,
    long=(),
    model_sizes={"float32": [call((2048,))]},
)
def fused_bn_update(
    total: Tensor,
    squares: Tensor,
    moving_variance: Tensor,
    moving_mean: Tensor,
    *,
    c1: float = 1 / 12544,
    c2: float = 1.001e-5,
    c3: float = 1.00007975,
    c4: float = 0.1,
) -> tuple[Tensor, Tensor, Tensor]:
    """1/√(variance + ε), and the amounts to subtract from the moving statistics."""
    mean = c1 * total
    variance = c1 * squares - np.square(mean)
    rstd = 1 / np.sqrt(variance + c2)
    return rstd, c4 * (moving_variance - c3 * variance), c4 * (moving_mean - mean)


@normalising(
    types=_types("VVVVT", "T"), inputs=derived("beta gamma rstd total x"), model_sizes=_LAST_STAGE
)
def fused_bn_follow_relu(
    beta: Tensor, gamma: Tensor, rstd: Tensor, total: Tensor, x: Tensor, *, layout: str = "NHWC"
) -> Tensor:
    return np.maximum(_norm(beta, gamma, rstd, total, x, Channels(layout)), 0)


@reducing(
    types=_types("TVVVVT", "T"),
    inputs=derived("z beta gamma rstd total x"),
    split=_by_channel(1),
    model_sizes=_LAST_STAGE,
)
def fused_bn_follow_relu_avgpool(
    z: Tensor,
    beta: Tensor,
    gamma: Tensor,
    rstd: Tensor,
    total: Tensor,
    x: Tensor,
    *,
    layout: str = "NHWC",
) -> Tensor:
    on = Channels(layout)
    return np.mean(np.maximum(_half(z + _norm(beta, gamma, rstd, total, x, on)), 0), on.others[1:])


@normalising(
    types=_types("VVVVTVVVVT", "T"),
    inputs=derived("beta1 gamma1 rstd1 total1 x1 beta2 gamma2 rstd2 total2 x2"),
    model_sizes=_LAST_STAGE,
)
def fused_bn_double_follow_relu(
    beta1: Tensor,
    gamma1: Tensor,
    rstd1: Tensor,
    total1: Tensor,
    x1: Tensor,
    beta2: Tensor,
    gamma2: Tensor,
    rstd2: Tensor,
    total2: Tensor,
    x2: Tensor,
    *,
    layout: str = "NHWC",
) -> Tensor:
    on = Channels(layout)
    first = _norm(beta1, gamma1, rstd1, total1, x1, on)
    return np.maximum(_half(first + _norm(beta2, gamma2, rstd2, total2, x2, on)), 0)


@normalising(
    types=_types("VVVTVVVT", "T"),
    inputs=derived("var dgamma dbeta dy a b total x"),
    model_sizes=_FIRST_STAGE,
)
def fused_bn_reduce_grad(
    var: Tensor,
    dgamma: Tensor,
    dbeta: Tensor,
    dy: Tensor,
    a: Tensor,
    b: Tensor,
    total: Tensor,
    x: Tensor,
    *,
    layout: str = "NHWC",
) -> Tensor:
    return _input_grad(var, dgamma, dbeta, dy, a, b, total, x, Channels(layout))


@normalising(
    types=_types("VVVVVVT", "T"),
    inputs=derived("var dgamma dbeta a b total x dy y"),
    model_sizes=_STEM,
)
def fused_relu_grad_bn_reduce_grad(
    var: Tensor,
    dgamma: Tensor,
    dbeta: Tensor,
    a: Tensor,
    b: Tensor,
    total: Tensor,
    x: Tensor,
    dy: Tensor,
    y: Tensor,
    *,
    layout: str = "NHWC",
) -> Tensor:
    return _input_grad(var, dgamma, dbeta, _masked(dy, y), a, b, total, x, Channels(layout))


@normalising(
    types=_types("VVVVVTVVVTVVVT", "T"),
    outputs=("dx1", "dx2"),
    inputs=derived("var1 dgamma1 a1 b1 total1 x1 dbeta var2 total2 x2 dgamma2 a2 b2 dy1 dy2 y"),
    model_sizes=_FIRST_STAGE,
)
def fused_relu_grad_bn_double_reduce_grad(
    var1: Tensor,
    dgamma1: Tensor,
    a1: Tensor,
    b1: Tensor,
    total1: Tensor,
    x1: Tensor,
    dbeta: Tensor,
    var2: Tensor,
    total2: Tensor,
    x2: Tensor,
    dgamma2: Tensor,
    a2: Tensor,
    b2: Tensor,
    dy1: Tensor,
    dy2: Tensor,
    y: Tensor,
    *,
    layout: str = "NHWC",
) -> tuple[Tensor, Tensor]:
    on, g = Channels(layout), _masked(_half(dy1 + dy2), y)
    return (
        _input_grad(var1, dgamma1, dbeta, g, a1, b1, total1, x1, on),
        _input_grad(var2, dgamma2, dbeta, g, a2, b2, total2, x2, on),
    )


def _decays(shape: Shape) -> Iterator[Call]:
    # The usual decay is so small that a wrong second term would hide in the first one's rounding.
    return (call(shape, shape, decay=decay) for decay in (4e-5, 0.3))


@plain(
    dtypes=("float16",),
    types=_types("TV", "V"),
    calls=_decays,
    elementwise=True,
    model_sizes={"float16": [call((1, 1, 256, 1024), (1, 1, 256, 1024))]},
)
def fused_l2loss_grad(g: Tensor, w: Tensor, *, decay: float = 4e-5) -> Tensor:
    return g + decay * w


def _one_spoiler(draw: Draw) -> list[Array]:
    """Finite values but for one, so that missing that one changes the answer."""
    finite = "wide" if draw.recipe == "wide" else "normal"
    first, *others = (draw.tensor(shape, "float32", finite) for shape in draw.shapes)
    if first.size and draw.recipe != finite:
        place = -1 if draw.recipe == "inf" else draw.rng.integers(first.size)
        first.reshape(-1)[place] = float(draw.recipe) * draw.rng.choice([-1, 1])
    return [first, *others]


@plain(
    accuracy=exact,
    types="T->bool",
    inputs=_one_spoiler,
    data=(*SHAPE_ONLY, "wide"),
    model_sizes={"float32": [call((1, 1, 256, 1024))]},
)
def fused_is_finite(x: Tensor) -> Tensor:
    return np.asarray(np.all(np.isfinite(x)))


@reducing(
    types=_types("VT", "V"),
    outputs=("dgamma", "dbeta"),
    inputs=derived("total x dy y"),
    model_sizes=_STEM,
)
def fused_relu_grad_bn_update_grad(
    total: Tensor, x: Tensor, dy: Tensor, y: Tensor, *, layout: str = "NHWC"
) -> tuple[Tensor, Tensor]:
    on, g = Channels(layout), _masked(dy, y)
    return _gamma_grad(g, x, total, on), np.sum(g, on.others)


@reducing(
    types=_types("VTVT", "V"),
    outputs=("dbeta", "dgamma1", "dgamma2"),
    inputs=derived("total1 x1 total2 x2 dy1 dy2 y"),
    model_sizes=_FIRST_STAGE,
)
def fused_relu_grad_bn_double_update_grad(
    total1: Tensor,
    x1: Tensor,
    total2: Tensor,
    x2: Tensor,
    dy1: Tensor,
    dy2: Tensor,
    y: Tensor,
    *,
    layout: str = "NHWC",
) -> tuple[Tensor, Tensor, Tensor]:
    on, g = Channels(layout), _masked(_half(dy1 + dy2), y)
    return np.sum(g, on.others), _gamma_grad(g, x1, total1, on), _gamma_grad(g, x2, total2, on)


def _thresholds(shape: Shape) -> Iterator[Call]:
    return (call(shape, shape, shape, c=c) for c in (0.0, 0.5))


@plain(
    dtypes=("float16",),
    calls=_thresholds,
    data=("normal", "ties", "nan"),
    elementwise=True,
    model_sizes={"float16": [call(*[(256, 56, 56, 256)] * 3)]},
)
def fused_relu_grad(dy1: Tensor, dy2: Tensor, y: Tensor, *, c: float = 0.0) -> Tensor:
    return np.where(y > c, dy1 + dy2, c)


@reducing(
    types=_types("TVT", "V"),
    outputs=("dbeta", "dgamma"),
    inputs=derived("dy total x"),
    model_sizes=_FIRST_STAGE,
)
def fused_bn_update_grad(
    dy: Tensor, total: Tensor, x: Tensor, *, layout: str = "NHWC"
) -> tuple[Tensor, Tensor]:
    on = Channels(layout)
    return np.sum(dy, on.others), _gamma_grad(dy, x, total, on)


def _vector_pair(shape: Shape) -> Iterator[Call]:
    yield call(shape[-1:], shape[-1:])


@plain(
    types="T->bool,T",
    outputs=("finite", "m", "s", "d"),
    calls=_vector_pair,
    inputs=_one_spoiler,
    model_sizes={"float32": [call((64,), (64,))]},
)
def fused_mul_div_rsqrt_mul_isfinite_red(
    p: Tensor, q: Tensor
) -> tuple[Any, Tensor, Tensor, Tensor]:
    d = 1 / (q * q)
    s = 1 / np.sqrt(d)
    m = p * s
    return np.all(np.isfinite(m)), m, s, d
