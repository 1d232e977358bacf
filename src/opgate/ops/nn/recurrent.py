"""Recurrent layers. A shape of the matrix is read as (steps, batch, features, ...).

Parameters are one vector in cuDNN's order: for each layer and direction the input, recurrent and
projection weights, and after all of those each one's input and recurrent biases. States are
(layers·directions, batch, width).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from opgate.api import COMPUTE_FLOATS, Array, Call, Draw, Shape, Tensor, call, carried, dtypes
from opgate.ops import families

_GATES = {"relu": 1, "tanh": 1, "gru": 3, "lstm": 4}
# The bound grows with every step, and would say nothing of a longer sequence.
_MOST_STEPS = 6


def _layout(cell: str, features: int, h: Shape, width: int, directions: int) -> list[Shape]:
    """The parameters' shapes. An LSTM projects if its output is narrower than its cell."""
    (count, _, out), rows = h, _GATES[cell] * width
    weights: list[Shape] = []
    for place in range(count):
        weights += [(rows, features if place < directions else directions * out), (rows, out)]
        weights.append((out, width) if out != width else (0, width))
    return weights + [(rows,)] * (2 * count)


def _calls(cells: Sequence[str], shape: Shape) -> Iterator[Call]:
    if len(shape) != 3 or not 0 < shape[0] <= _MOST_STEPS or not shape[2]:
        return
    for cell in cells:
        stacks = [(1, 1, 4, 4), (1, 2, 1, 1), (3, 1, 2, 2), (2, 2, 3, 3), (2, 2, 3, 2)]
        for layers, directions, width, out in stacks[: 4 + (cell == "lstm")]:
            h, c = ((layers * directions, shape[1], size) for size in (out, width))
            count = sum(map(math.prod, _layout(cell, shape[2], h, width, directions)))
            named = {"cell": cell} if len(cells) > 1 else {}
            states = [h, c] if cell == "lstm" else [h]
            yield call(shape, (count,), *states, bidirectional=directions == 2, **named)


def _inputs(draw: Draw) -> list[Array]:
    """Weights are small enough that gates do not saturate, unless the recipe is `saturated`."""
    (shape, count, *states), dtype = draw.shapes, draw.types[0]
    x = draw.tensor(shape, dtype) * (40 if draw.recipe == "saturated" else 1)
    weights = draw.tensor(count, dtype, "normal") / math.sqrt(shape[2] + 2)
    others = [draw.tensor(state, dtype, "normal") for state in states]
    return [dtypes.convert(x, dtype), dtypes.convert(weights, dtype), *others]


def _sigmoid(x: Tensor) -> Tensor:
    """Through tanh, whose bound admits a slope of y·(1 - y) near saturation."""
    return (1 + np.tanh(x / 2)) / 2


def _step(cell: str, fed: Tensor, kept: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """The next states, from the input's and the old state's contributions to the gates."""
    if cell == "lstm":
        enter, forget, new, leave = np.split(fed + kept, 4, -1)
        c = _sigmoid(forget) * c + _sigmoid(enter) * np.tanh(new)
        return _sigmoid(leave) * np.tanh(c), c
    if cell == "gru":
        reset, update, _ = np.split(_sigmoid(fed + kept), 3, -1)
        new = np.tanh(np.split(fed, 3, -1)[2] + reset * np.split(kept, 3, -1)[2])
        return (1 - update) * new + update * h, c
    return np.tanh(fed + kept) if cell == "tanh" else np.maximum(fed + kept, 0), c


def _run(
    cell: str, x: Tensor, weights: Tensor, h: Tensor, c: Tensor, bidirectional: bool
) -> tuple[Tensor, Tensor, Tensor]:
    directions, count = 1 + bidirectional, len(h)
    shapes = _layout(cell, x.shape[2], h.shape, c.shape[2], directions)
    ends = np.cumsum([0, *map(math.prod, shapes)])
    parts = [np.reshape(weights[ends[n] : ends[n + 1]], shape) for n, shape in enumerate(shapes)]
    finals = []

    def sweep(x: Tensor, place: int) -> Tensor:
        w_input, w_state, projection = map(np.transpose, parts[3 * place : 3 * place + 3])
        b_input, b_state = parts[3 * count + 2 * place :][:2]
        order = slice(None, None, -1 if place % directions else 1)
        fed, state, memory, outputs = x @ w_input + b_input, h[place], c[place], []
        for time in range(len(x))[order]:
            state, memory = _step(cell, fed[time], state @ w_state + b_state, state, memory)
            state = state @ projection if projection.size else state
            outputs.append(state)
        finals.append((state, memory))
        return np.stack(outputs[order])

    for first in range(0, count, directions):
        x = np.concatenate([sweep(x, first + n) for n in range(directions)], -1)
    return x, np.stack([one[0] for one in finals]), np.stack([one[1] for one in finals])


def _of(*cells: str) -> Callable[[Shape], Iterator[Call]]:
    return partial(_calls, cells)


recurrent = families.nn.but(
    extra_shapes=[(1, 1, 1), (5, 3, 2), (2, 0, 3)],  # steps, batch, features
    bench_shapes=[(5, 1024, 16)],
    accuracy=carried,
    dtypes=COMPUTE_FLOATS,
    data=("normal", "saturated", "nan"),
    inputs=_inputs,
)


@recurrent(calls=_of("relu", "tanh", "gru"), outputs=("out", "last_h"))
def rnn(
    x: Tensor, weights: Tensor, h: Tensor, *, cell: str, bidirectional: bool = False
) -> tuple[Tensor, Tensor]:
    return _run(cell, x, weights, h, h, bidirectional)[:2]


@recurrent(calls=_of("lstm"), outputs=("out", "last_h", "last_c"))
def lstm(
    x: Tensor, weights: Tensor, h: Tensor, c: Tensor, *, bidirectional: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    return _run("lstm", x, weights, h, c, bidirectional)


def _stateless_calls(shape: Shape) -> Iterator[Call]:
    return (base for base in _calls(list(_GATES), shape) if base.shapes[-1] == (4, shape[1], 3))


@recurrent(calls=_stateless_calls, data=("normal",))
def rnn_sequence(
    x: Tensor,
    weights: Tensor,
    h: Tensor,
    c: Tensor | None = None,
    *,
    cell: str,
    bidirectional: bool = False,
) -> Tensor:
    """Any cell's outputs without its last states, which then have no cotangent either."""
    return _run(cell, x, weights, h, h if c is None else c, bidirectional)[0]
