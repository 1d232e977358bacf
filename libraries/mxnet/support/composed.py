"""Operators that MXNet lacks, as a user would write them with those it has."""

import math


def composed_wide(x, dtype):
    """A chain of float16 operators would round at every step, so it runs in float32."""
    return mx.nd.cast(x, "float32") if dtype == "float16" else x


def composed_shifted(x, axis):
    """The largest value along the axis, or 0 if that is not finite, and exp of x less it."""
    top = mx.nd.stop_gradient(mx.nd.max(x, axis=axis, keepdims=True))
    top = mx.nd.where(mx.nd.abs(top) < float("inf"), top, mx.nd.zeros_like(top))
    return top, mx.nd.exp(mx.nd.broadcast_sub(x, top))


def without_gradient(result):
    """A cached graph is differentiated as it is built, which an operator with no gradient stops."""
    return mx.nd.stop_gradient(result)


def argmax_as_int64(index):
    """MXNet 1.6 gives np.argmax's result in the input's dtype, as its docstring says."""
    return index.astype("int64") if mxnet.__version__.startswith("1.6") else index


def composed_masked(g, y):
    return mx.nd.where(y > 0, g, mx.nd.zeros_like(g))


class ComposedChannels:
    """The steps of batch norm in float32, for activations shaped like x."""

    def __init__(self, x, layout):
        self.axis = layout.index("C")
        self.others = tuple(axis for axis in range(4) if axis != self.axis)
        self.count = math.prod(dims(x)[axis] for axis in self.others)

    def spread(self, vector):
        return mx.nd.reshape(vector, [-1 if axis == self.axis else 1 for axis in range(4)])

    def times(self, x, vector):
        return mx.nd.broadcast_mul(x, self.spread(vector))

    def plus(self, x, vector):
        return mx.nd.broadcast_add(x, self.spread(vector))

    def sum(self, x):
        return mx.nd.sum(mx.nd.cast(x, "float32"), axis=self.others)

    def centred(self, x, total):
        return self.plus(mx.nd.cast(x, "float32"), -total / self.count)

    def norm(self, beta, gamma, rstd, total, x):
        scaled = self.times(self.centred(x, total), rstd * gamma)
        return mx.nd.cast(self.plus(scaled, beta), "float16")

    def gamma_grad(self, g, x, total):
        return self.sum(mx.nd.cast(g, "float32") * self.centred(x, total))

    def input_grad(self, var, dgamma, dbeta, g, a, b, total, x):
        slope = self.times(self.centred(x, total), dgamma / var)
        inner = self.plus(mx.nd.cast(g, "float32") * self.count, -dbeta) - slope
        return mx.nd.cast(self.times(inner, a * b / self.count), "float16")
