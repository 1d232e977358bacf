"""NumPy kernels with explicit backward passes, and switches for their structure and faults."""

import math
from dataclasses import dataclass, field

import numpy as np

from . import attention, elementwise, normalisations, products, reductions
from .formats import DTYPES
from .options import Options

BY_OPERATOR = {
    "sum": reductions.sum_,
    "mean": reductions.mean,
    "var": reductions.var,
    "lp_norm": reductions.lp_norm,
    "logsumexp": reductions.logsumexp,
    "max": reductions.max_,
    "cumsum": reductions.cumsum,
    "layer_norm": normalisations.layer_norm,
    "batch_norm": normalisations.batch_norm,
    "group_norm": normalisations.group_norm,
    "rms_norm": normalisations.rms_norm,
    "softmax": normalisations.softmax,
    "log_softmax": normalisations.log_softmax,
    "batch_matmul": products.batch_matmul,
    "linear": products.linear,
    "convolution": products.convolution,
    "attention": attention.attention,
    "swish": elementwise.swish,
    "plain_swish": elementwise.swish,
    "gelu": elementwise.gelu,
    "rope": elementwise.rope,
}


@dataclass(frozen=True)
class Kernel:
    op: str
    dtype: str
    options: dict = field(default_factory=dict)
    forward: dict = field(default_factory=dict)  # changes to the options, in that pass only
    backward: dict = field(default_factory=dict)
    above: dict = field(default_factory=dict)  # the sizes past which the changes apply

    def __call__(self, *inputs, **attrs):
        """The result, and a function from its cotangent and the buffers to add to, to gradients."""
        active = all(_size(key, self.op, inputs, attrs) > n for key, n in self.above.items())
        ahead, back = (
            Options(self.dtype, **self.options | (changes if active else {}))
            for changes in (self.forward, self.backward)
        )

        def gradients(cotangent, buffers):
            with np.errstate(all="ignore"):
                found = backward(back, _widened(cotangent))
                for place, (x, dx, buffer) in enumerate(zip(inputs, found, buffers, strict=False)):
                    if x is not None:
                        dx = back.spoiled(dx, place) + (0 if buffer is None else _widened(buffer))
                        yield back.stored(dx, x.dtype.name).astype(x.dtype)

        with np.errstate(all="ignore"):
            y, backward = BY_OPERATOR[self.op](ahead, *map(_widened, inputs), **attrs)
            return ahead.stored(ahead.spoiled(y)).astype(DTYPES[self.dtype]), gradients


def _widened(x):
    return None if x is None else np.asarray(x, np.float32)


def _size(key, op, inputs, attrs):
    """`elements` of the largest input, `length` of a sum, or the shortest `side` of a product."""
    x, other = inputs[0], inputs[min(1, len(inputs) - 1)]
    if key == "elements":
        return max(one.size for one in inputs if one is not None)
    match op:
        case "batch_matmul":
            length = x.shape[-2 if attrs["transpose_a"] else -1]
            side = min(*x.shape[-2:], *other.shape[-2:])
        case "linear":
            length, side = other.shape[1], min(*other.shape, x.size // max(other.shape[1], 1))
        case "convolution":
            length, side = math.prod(other.shape[1:]), min(other.shape[:2])
        case "attention":
            length, side = other.shape[-2], min(x.shape[-2:])
        case "batch_norm":
            length = side = x.size // max(other.size, 1)
        case "group_norm":
            length = side = math.prod(x.shape[1:]) // other.size
        case _:
            axes = reductions.reduced_axes(x, attrs.get("axis", -1))
            length = side = math.prod(x.shape[axis] for axis in axes)
    return {"length": length, "side": side}[key]
