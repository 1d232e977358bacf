"""ONNX's elementwise operators, activations and reductions, as calls of the catalog."""

from functools import partial, reduce

import numpy as np
from onnx_nodes import MAPPINGS, dtype_of, maps, only_if, run

from opgate.dtypes import FORMATS

SAME_NAME = """Abs Add Ceil Cos Cosh Det Equal Erf Exp Expm1 Floor Greater HardSwish IsNaN
    Less Log Log1p Mish Reciprocal Relu Round Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Tan Tanh
    Where"""
RENAMED = {
    **{name: name.lower() for name in SAME_NAME.split()},
    "Acos": "arccos",
    "Acosh": "arccosh",
    "And": "logical_and",
    "Asin": "arcsin",
    "Asinh": "arcsinh",
    "Atan": "arctan",
    "Atanh": "arctanh",
    "BitwiseAnd": "bitwise_and",
    "BitwiseNot": "invert",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "GreaterOrEqual": "greater_equal",
    "Identity": "copy",
    "LessOrEqual": "less_equal",
    "MatMul": "matmul_product",
    "Mul": "multiply",
    "Neg": "negative",
    "Not": "logical_not",
    "Or": "logical_or",
    "Sub": "subtract",
    "Sum": "add_n",
    "Xor": "logical_xor",
}
MAPPINGS.update({theirs: partial(run, ours) for theirs, ours in RENAMED.items()})


@maps("Div")
def div(x, y):
    return run("divide" if x.dtype.kind == "f" else "trunc_divide", x, y)


@maps("Mod")
def mod(x, y, *, fmod):
    return run("fmod" if fmod else "mod", x, y)


@maps("BitShift")
def bit_shift(x, y, *, direction):
    only_if(0 <= y.min() <= y.max() < 8 * y.itemsize, "a shift here is within the dtype's width")
    return run(f"{direction.lower()}_shift", x, y)


@maps("Pow")
def power(x, y):
    """ONNX's result has the dtype of the base, and ours that of both."""
    if x.dtype == y.dtype:
        return run("power", x, y)
    return run("power_mixed", x, y).astype(x.dtype)


@maps("Max", name="maximum")
@maps("Min", name="minimum")
def extreme(*xs, name):
    return reduce(partial(run, name), xs[1:] or xs, xs[0])


@maps("Mean")
def mean(*xs):
    return run("mean", np.stack(xs), axis=0)


@maps("Clip")
def clip(x, low=None, high=None):
    low, high = (None if one is None else one.item() for one in (low, high))
    return run("clip", x, low=low, high=high)


@maps("IsInf")
def is_inf(x, *, detect_negative, detect_positive):
    return run(
        {(1, 1): "isinf", (1, 0): "isneginf", (0, 1): "isposinf"}[detect_negative, detect_positive],
        x,
    )


def _cast(x, target, saturate):
    """The catalog leaves it to a library whether an 8-bit float saturates."""
    if saturate and target in FORMATS and FORMATS[target].may_saturate:
        x = run("clip", x, low=-FORMATS[target].largest, high=FORMATS[target].largest)
    return run("cast", x, U=target)


@maps("Cast")
def cast(x, *, to, saturate, round_mode):
    return _cast(x, dtype_of(to), saturate)


@maps("CastLike")
def cast_like(x, like, *, saturate):
    return _cast(x, like.dtype.name, saturate)


@maps("Shrink")
def shrink(x, *, lambd, bias):
    only_if(bias in (0, lambd), "a shrunk value here moves by `lambd` or not at all")
    return run("softshrink" if bias else "hardshrink", x, lambd=lambd)


@maps("ThresholdedRelu")
def thresholded_relu(x, *, alpha):
    return run("threshold", x, threshold=alpha)


@maps("Elu", name="elu")
@maps("Celu", name="celu")
def with_alpha(x, *, alpha, name):
    return run(name, x, alpha=alpha)


@maps("Selu")
def selu(x, *, alpha, gamma):
    only_if(np.allclose([alpha, gamma], [1.6732632, 1.050701]), "`selu` has its usual constants")
    return run("selu", x)


@maps("LeakyRelu")
def leaky_relu(x, *, alpha):
    return run("leaky_relu", x, slope=alpha)


@maps("PRelu")
def prelu(x, slope):
    """Our slopes lie along axis 1, and ONNX's along the last axes."""
    return run("prelu", x.reshape(-1, slope.size), slope.ravel()).reshape(x.shape)


@maps("HardSigmoid")
def hard_sigmoid(x, *, alpha, beta):
    return run("hard_sigmoid", x, alpha=alpha, beta=beta)


@maps("Gelu")
def gelu(x, *, approximate):
    return run("gelu", x, approximate=approximate)


@maps("Swish")
def swish(x, *, alpha):
    y = run("swish", x, beta=alpha)
    assert alpha != 1 or np.array_equal(y, run("silu", x))
    return y


@maps("Softmax", name="softmax")
@maps("LogSoftmax", name="log_softmax")
def along_an_axis(x, *, axis, name):
    return run(name, x, axis=axis)


@maps("Hardmax")
def hardmax(x, *, axis):
    places = run("argmax", x, axis=axis)
    return run("one_hot", places, T=x.dtype.name, depth=x.shape[axis], axis=axis)


def _reduced(name, x, axes, keepdims, noop_with_empty_axes, **attrs):
    listed = () if axes is None else tuple(axes.tolist())
    axis = listed if listed or noop_with_empty_axes else None
    return run(name, x, axis=axis, keepdims=bool(keepdims), **attrs)


@maps("ReduceSum", name="sum")
@maps("ReduceMean", name="mean")
@maps("ReduceProd", name="prod")
@maps("ReduceLogSumExp", name="logsumexp")
@maps("ReduceL1", name="lp_norm", order=1)
@maps("ReduceL2", name="lp_norm", order=2)
def reduction(x, axes=None, *, keepdims, noop_with_empty_axes, name, **order):
    return _reduced(name, x, axes, keepdims, noop_with_empty_axes, **order)


@maps("ReduceMax", name="max")
@maps("ReduceMin", name="min")
def extreme_along(x, axes=None, *, keepdims, noop_with_empty_axes, name):
    only_if(x.size, "the extreme of no elements is undefined here, as in NumPy")
    return _reduced(name, x, axes, keepdims, noop_with_empty_axes)


@maps("ReduceSumSquare")
def sum_of_squares(x, axes=None, *, keepdims, noop_with_empty_axes):
    return _reduced("sum", run("square", x), axes, keepdims, noop_with_empty_axes)


@maps("ReduceLogSum")
def log_of_sum(x, axes=None, *, keepdims, noop_with_empty_axes):
    return run("log", _reduced("sum", x, axes, keepdims, noop_with_empty_axes))


@maps("CumSum", name="cumsum")
@maps("CumProd", name="cumprod")
def scan(x, axis, *, exclusive, reverse, name):
    return run(name, x, axis=axis.item(), exclusive=bool(exclusive), reverse=bool(reverse))


@maps("LogCumSumExp")
def log_cumsum_exp(x, *, axis):
    return run("logcumsumexp", x, axis=axis)


@maps("ArgMax", name="argmax")
@maps("ArgMin", name="argmin")
def place_of_extreme(x, *, axis, keepdims, select_last_index, name):
    """The last of tied places is the first, counted from the other end."""
    if not select_last_index:
        return run(name, x, axis=axis, keepdims=bool(keepdims))
    return x.shape[axis] - 1 - run(name, np.flip(x, axis), axis=axis, keepdims=bool(keepdims))


@maps("TopK")
def top_k(x, k, *, axis, largest, sorted):
    """Of equal elements ONNX wants the first, and we accept any."""
    values, places = run("top_k", x, k=k.item(), axis=axis, largest=bool(largest))
    return values, places if np.diff(np.sort(x, axis), axis=axis).all() else None


@maps("Unique")
def unique(x, *, sorted, axis=None):
    if sorted:
        values, first, inverse, counts = run("unique_all", x, axis=axis)
        return values, first, inverse.ravel(), counts
    only_if(axis is None, "only a vector's distinct values are ordered by first appearance")
    values, inverse, counts = run("unique_with_counts", x.ravel(), U="int64")
    return values, None, inverse, counts
