"""The short depthwise convolution of state-space and linear-attention layers.

A shape of the matrix is (batch, channels, length, width).
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from opgate.api import Array, Call, Draw, Shape, Split, Tensor, call, special
from opgate.ops import families

_ACTIVATIONS = ("none", "silu")


def _call(shape: Shape, stateful: bool, biased: bool, **attrs: Any) -> Call:
    batch, channels, length, width = shape
    states, biases = [(batch, channels, width - 1)] * stateful, [(channels,)] * biased
    return call((batch, channels, length), *states, (channels, width), *biases, **attrs)


def _calls(shape: Shape, stateful: bool) -> Iterator[Call]:
    if len(shape) == 4 and all(shape[1:]):
        yield _call(shape, stateful, False)
        yield _call(shape, stateful, True)
        yield _call(shape, stateful, True, activation="silu")


def _impossible(
    x: Shape, weight: Shape, bias: Shape | None = None, *, activation: str
) -> Iterator[str]:
    if len(x) != 3:
        yield "x must be (batch, channels, length)"
    elif len(weight) != 2 or weight[0] != x[1] or not weight[1]:
        yield f"weight must have one row of taps for each of the {x[1]} channels"
    elif bias not in (None, x[1:2]):
        yield f"bias must have one value for each of the {x[1]} channels"
    if activation not in _ACTIVATIONS:
        yield f"activation is {' or '.join(_ACTIVATIONS)}"


def _update_impossible(
    x: Shape, state: Shape, weight: Shape, bias: Shape | None = None, *, activation: str
) -> Iterator[str]:
    yield from _impossible(x, weight, bias, activation=activation)
    if state != (wanted := (*x[:2], weight[1] - 1)):
        yield f"the state must be {wanted}: one step fewer than there are taps"


def _operands(draw: Draw) -> list[Array]:
    """`nan` is only in x. It must reach no earlier step, and none that its window has left."""
    if draw.recipe == "exact":
        return [draw.rng.choice(np.array([-2, -1, 1, 2, 3], "int8"), one) for one in draw.shapes]
    x, *others = draw.shapes
    dtype = draw.types[0]
    return [draw.tensor(x, dtype), *(draw.tensor(one, dtype, "normal") for one in others)]


def _by_channel(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    return Split(inputs[0].shape[1], [1 if x.ndim == 3 else 0 for x in inputs], [1])


def _convolved(history: Tensor, weight: Tensor, bias: Tensor | None, activation: str) -> Tensor:
    width = weight.shape[1]
    windows = history[..., np.arange(history.shape[2] - width + 1)[:, None] + np.arange(width)]
    y = np.sum(windows * weight[:, None], -1)
    y = y if bias is None else y + bias[:, None]
    return y * special.expit(y) if activation == "silu" else y


_layer = families.model.but(
    optional=("bias", "activation"),
    inputs=_operands,
    data=("normal", "exact", "nan"),
    overlap=lambda problem: next(x.shape[1] for x in problem.inputs if x.ndim == 2),
    split=_by_channel,
    shapes=[(2, 5, 9, 4), (3, 33, 1, 4), (2, 4, 2, 4), (1, 3, 17, 2), (0, 4, 3, 3)],
)


@_layer(
    calls=partial(_calls, stateful=False),
    impossible=_impossible,
    tiled=[(1, 3, 1031, 4), (2, 67, 35, 3)],
    model_sizes={
        "bfloat16": [
            _call((1, 5376, 2048, 4), False, True, activation="silu"),  # Mamba-2, 2.7B
            _call((1, 8192, 1024, 4), False, False, activation="silu"),  # Qwen3-Next
        ]
    },
    bench_shapes=[(1, 4096, 2048, 4)],
)
def causal_conv1d(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, activation: str = "none"
) -> Tensor:
    """Each channel of x, (batch, channels, length), by its own row of weight, (channels, width).

    The last tap meets the present step, and the steps before the first are zeros.
    `activation` is "none" or "silu", and comes after the bias.
    """
    history = np.pad(x, [(0, 0), (0, 0), (weight.shape[1] - 1, 0)])
    return _convolved(history, weight, bias, activation)


@_layer(
    outputs=("out", "new_state"),
    calls=partial(_calls, stateful=True),
    impossible=_update_impossible,
    tiled=[(1, 3, 1031, 4), (2, 259, 5, 3)],
    model_sizes={
        "bfloat16, float32": [
            _call((64, 5376, 1, 4), True, True, activation="silu"),  # Mamba-2, 2.7B, decoding
            _call((1, 8192, 512, 4), True, False),  # Qwen3-Next, a chunk of a prompt
        ]
    },
    bench_shapes=[(64, 4096, 1, 4), (1, 4096, 512, 4)],
)
def causal_conv1d_update(
    x: Tensor,
    state: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: str = "none",
) -> tuple[Tensor, Tensor]:
    """`causal_conv1d` that goes on from a state, and gives the state for the next call.

    A state is the last width - 1 steps of the input, oldest first: (batch, channels, width - 1).
    """
    history = np.concatenate([state, x], -1)
    return _convolved(history, weight, bias, activation), history[..., x.shape[2] :]
