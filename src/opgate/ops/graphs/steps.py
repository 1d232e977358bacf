"""The steps that a graph may take. docs/operators/graph.md says what each means."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from opgate.api import Array, Tensor, piecewise, plain, rearranged, special

Kind = Literal["function", "arithmetic", "reduction", "view", "copy", "write"]


class Rule(NamedTuple):
    kind: Kind
    # A letter for each: a tensor, a tensor or a constant, a constant, an axis, whether to keep it,
    # a start, a count, or a divisor.
    arguments: str
    function: Callable[..., Any]
    # Its values, from the operands': by the function, or as copies, sums or products of them.
    values: Literal["function", "same", "sum", "product", "unit"] = "function"
    positive: int | None = None  # the operand that must stay clear of zero, and above it
    linear: bool = False  # its backward pass needs no operand, so that may be overwritten


def _softmax(a: Tensor, axis: int) -> Tensor:
    powers = np.exp(a - np.max(plain(a), axis, keepdims=True))
    return powers / np.sum(powers, axis, keepdims=True)


def _rows(a: Tensor, shift: int) -> Array:
    return np.roll(np.arange(len(a)), shift)


def _put_rows(a: Tensor, b: Tensor, shift: int) -> Tensor:
    return np.broadcast_to(b, a.shape)[_rows(a, -shift)]


def _reduction(function: Callable[..., Any], values: Any, linear: bool = False) -> Rule:
    def reduced(a: Tensor, axis: int, keep: bool) -> Tensor:
        return function(a, axis, keepdims=keep)

    return Rule("reduction", "tak", reduced, values, linear=linear)


def _moving(kind: Kind, arguments: str, function: Callable[..., Any]) -> Rule:
    return Rule(kind, arguments, function, "same", linear=True)


_EVERY = {
    "negative": Rule("function", "t", np.negative, linear=True),
    "abs": Rule("function", "t", np.abs),
    "add": Rule("arithmetic", "to", np.add, linear=True),
    "subtract": Rule("arithmetic", "oo", np.subtract, linear=True),
    "multiply": Rule("arithmetic", "to", np.multiply),
    "maximum": Rule("arithmetic", "tt", np.maximum),
    "minimum": Rule("arithmetic", "tt", np.minimum),
    "select": Rule("arithmetic", "ttt", piecewise, "same"),
    "max": _reduction(np.max, "same"),
    "min": _reduction(np.min, "same"),
    "transpose": _moving("view", "t", lambda a: np.swapaxes(a, 0, 1)),
    "rows": _moving("view", "tsn", lambda a, start, step: a[start::step]),
    "columns": _moving("view", "tsn", lambda a, start, step: a[..., start::step]),
    "row": _moving("view", "ts", lambda a, place: a[place]),
    "expand": _moving("view", "tt", lambda a, like: np.broadcast_to(a, like.shape)),
    "copy": _moving("copy", "t", np.copy),
    "flatten": _moving("copy", "t", np.ravel),
    "flip": _moving("copy", "ta", np.flip),
    "roll": _moving("copy", "tna", np.roll),
    "concat": _moving("copy", "tta", lambda a, b, axis: np.concatenate([a, b], axis)),
    "take_rows": _moving("copy", "ts", lambda a, shift: a[_rows(a, shift)]),
    "pad": _moving("copy", "tsn", lambda a, *ends: np.pad(a, [(0, 0)] * (a.ndim - 1) + [ends])),
}

FLOAT_STEPS = _EVERY | {
    "exp": Rule("function", "t", np.exp),
    "tanh": Rule("function", "t", np.tanh),
    "sin": Rule("function", "t", np.sin, "unit"),
    "cos": Rule("function", "t", np.cos, "unit"),
    "erf": Rule("function", "t", lambda a: special.erf(a)),
    "sigmoid": Rule("function", "t", lambda a: special.expit(a)),
    "relu": Rule("function", "t", lambda a: np.maximum(a, 0)),
    "log": Rule("function", "t", np.log, positive=0),
    "sqrt": Rule("function", "t", np.sqrt, positive=0),
    "rsqrt": Rule("function", "t", lambda a: 1 / np.sqrt(a), positive=0),
    "divide": Rule("arithmetic", "oo", np.divide, positive=1),
    "atan2": Rule("arithmetic", "tt", np.arctan2, positive=1),
    "full_like": Rule("arithmetic", "tc", lambda a, c: rearranged(np.zeros_like, a) + c, "same"),
    "sum": _reduction(np.sum, "sum", linear=True),
    "mean": _reduction(np.mean, "same", linear=True),
    "cumsum": Rule("reduction", "ta", np.cumsum, "sum", linear=True),
    "softmax": Rule("reduction", "ta", _softmax, "unit"),
    "inner": Rule("reduction", "tt", lambda a, b: a @ np.swapaxes(b, 0, 1), "product"),
}

# Each gives the new values of its first argument.
WRITES = {
    "add_to": Rule("write", "to", np.add, linear=True),
    "multiply_by": Rule("write", "to", np.multiply),
    "assign": _moving("write", "tt", lambda a, b: np.broadcast_to(b, a.shape)),
    "put_rows": _moving("write", "tts", _put_rows),
}

INTEGER_STEPS = _EVERY | {
    "invert": Rule("function", "t", np.invert),
    "widen": _moving("function", "t", lambda a: a.astype(np.int64)),
    "floor_divide": Rule("arithmetic", "td", np.floor_divide, "same"),
    "remainder": Rule("arithmetic", "td", np.remainder, "same"),
    "shift_right": Rule("arithmetic", "tn", np.right_shift, "same"),
    "xor": Rule("arithmetic", "tt", np.bitwise_xor),
    "sum": _reduction(lambda a, axis, keepdims: a.sum(axis, np.int64, keepdims=keepdims), "sum"),
    "cumsum": Rule("reduction", "ta", lambda a, axis: a.cumsum(axis, np.int64), "sum"),
}
