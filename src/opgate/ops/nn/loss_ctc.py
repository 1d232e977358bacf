"""Connectionist temporal classification."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    INDICES,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    plain,
)
from opgate.ops import families

# Stands for log 0, whose gradient would be NaN. Its exponential is still exactly 0.
_NEVER = -65536.0


def _calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 3 and shape[0] and shape[2] > 1:
        steps, batch, _ = shape
        shapes = shape, (batch, steps // 2 + 1), (batch,), (batch,)
        for blank, by_steps, by_labels in product(("first", "last"), (False, True), (False, True)):
            yield call(*shapes, blank=blank, use_steps=by_steps, use_counts=by_labels)


def _admits(variables: Sequence[str], call: Call) -> bool:
    """The options meet each other in float32, and other dtypes meet none of them or all."""
    options = call.attrs["blank"] == "last", call.attrs["use_steps"], call.attrs["use_counts"]
    return len(set(options)) == 1 or set(variables) == {"float32"}


def _steps_needed(label: Array) -> int:
    """A blank must part two equal labels."""
    return len(label) + int(np.sum(label[1:] == label[:-1]))


def _transcripts(draw: Draw) -> list[Array]:
    """`unalignable` makes the first transcript too long for its steps, if there is room."""
    (longest, batch, classes), (_, width) = draw.shapes[:2]
    rng, attrs, first = draw.rng, draw.attrs, draw.attrs["blank"] == "first"
    x = draw.tensor(draw.shapes[0], draw.types[0])
    x = dtypes.convert(x * 10, draw.types[0]) if draw.recipe == "peaked" else x
    labels = rng.integers(0, classes - 1, (batch, width)) + first
    steps = rng.integers(1, longest, batch, endpoint=True)
    steps = steps if attrs["use_steps"] else np.full(batch, longest)
    counts = rng.integers(0, width, batch, endpoint=True)
    counts[:1] = width
    for n in range(batch):
        while _steps_needed(labels[n, : counts[n]]) > steps[n]:
            counts[n] -= 1
    if draw.recipe == "unalignable" and batch:
        labels[0], counts[0] = labels[0, 0], width
    if not attrs["use_counts"]:
        labels[np.arange(width) >= counts[:, None]] = 0 if first else -1
    return [x, *(dtypes.convert(one, draw.types[1]) for one in (labels, steps, counts))]


def _log_sum_exp(x: Tensor, axis: int) -> Tensor:
    largest = np.max(plain(x), axis, keepdims=True)
    return np.squeeze(largest, axis) + np.log(np.sum(np.exp(x - largest), axis))


def _log_likelihood(log_p: Tensor, label: Array, blank: int) -> Tensor:
    """The forward algorithm, over the label with a blank on each side of every symbol."""
    states = np.full(2 * len(label) + 1, blank)
    states[1::2] = label
    place = np.arange(len(states))
    # A state is reached from itself, from the one before, or across a blank between unequal labels.
    sources = place - np.arange(3)[:, None]
    allowed = sources >= 0
    allowed[2] &= states != np.roll(states, 2)
    alpha = np.where(place < 2, log_p[0][states], _NEVER)
    for step in range(1, len(log_p)):
        arriving = np.where(allowed, alpha[np.maximum(sources, 0)], _NEVER)
        alpha = _log_sum_exp(arriving, 0) + log_p[step][states]
    return _log_sum_exp(alpha[-2:], 0)


@families.loss(
    accuracy=carried,
    dtypes=COMPUTE_FLOATS,
    other_dtypes=(*INDICES, "float32"),
    types="T,U->T",
    indices=("labels", "steps", "counts"),
    calls=_calls,
    admits=_admits,
    inputs=_transcripts,
    data=("normal", "peaked", "unalignable"),
    # time, batch, classes
    shapes=[(6, 3, 4), (9, 2, 11), (1, 1, 2), (4, 0, 3)],
    bench_shapes=[(20, 32, 16)],  # small, since the reference goes a step at a time
)
def ctc_loss(
    x: Tensor,
    labels: Tensor,
    steps: Tensor,
    counts: Tensor,
    *,
    blank: str = "first",
    use_steps: bool = False,
    use_counts: bool = False,
) -> Tensor:
    """x holds scores by (time, batch, class), before the softmax.

    Without `use_steps` each sequence fills the time axis. Without `use_counts` a transcript ends
    at its padding: 0 if the blank is the first class, and -1 if it is the last.
    """
    labels, steps, counts = (plain(one).astype(np.int64) for one in (labels, steps, counts))
    padding, blank_class = (0, 0) if blank == "first" else (-1, x.shape[2] - 1)
    log_p = x - _log_sum_exp(x, 2)[..., None]
    losses = []
    for n, padded in enumerate(labels):
        label = padded[: counts[n]] if use_counts else padded[padded != padding]
        length = steps[n] if use_steps else len(x)
        loss = -_log_likelihood(log_p[:length, n], label, blank_class)
        losses.append(np.where(_steps_needed(label) > length, np.inf, loss))
    return np.stack(losses) if losses else x[0, :, 0]
