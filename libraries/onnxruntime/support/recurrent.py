"""A stack of recurrent layers, from the catalog's one vector of parameters."""

import numpy as np

# For each of ONNX's gates, its place in the catalog's order.
_GATES = {"relu": [0], "tanh": [0], "gru": [1, 0, 2], "lstm": [0, 3, 1, 2]}


def _parameters(cell, weights, features, states, directions):
    """Each layer's W, R and B."""
    (count, _, width), gates = states, _GATES[cell]
    columns = []
    for place in range(count):
        columns += [features if place < directions else directions * width, width]
    columns += [1] * (2 * count)
    parts = np.split(weights, np.cumsum(columns[:-1]) * len(gates) * width)
    parts = [one.reshape(len(gates), -1)[gates].reshape(len(gates) * width, -1) for one in parts]
    for first in range(0, 2 * count, 2 * directions):
        matrices = parts[first:][: 2 * directions]
        biases = np.stack(parts[2 * count + first :][: 2 * directions]).reshape(directions, -1)
        yield np.stack(matrices[::2]), np.stack(matrices[1::2]), biases


def recurrent(cell, x, weights, states, bidirectional):
    """The last layer's outputs, and then each kind of state after the last step."""
    directions, (steps, batch, features) = 1 + bidirectional, x.shape
    width, finals = states[0].shape[2], []
    layer, settings = {
        "lstm": (op.LSTM, {}),
        "gru": (op.GRU, {"linear_before_reset": 1}),
    }.get(cell, (op.RNN, {"activations": [cell.title()] * directions}))
    settings.update(hidden_size=width, direction="bidirectional" if bidirectional else "forward")
    layers = _parameters(cell, const(weights), features, states[0].shape, directions)
    for place, parameters in enumerate(layers):
        span = [place * directions], [(place + 1) * directions]
        starts = [op.Slice(state, *span) for state in states]
        y, *last = layer(x, *parameters, None, *starts, outputs=1 + len(states), **settings)
        joined = [steps, batch, directions * width]
        x = op.Reshape(op.Transpose(y, perm=[0, 2, 1, 3]), joined, allowzero=1)
        finals.append(last)
    return [x, *(op.Concat(*kind, axis=0) for kind in zip(*finals))]
