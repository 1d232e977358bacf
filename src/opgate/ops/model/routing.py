"""The router of a mixture of experts. A shape of the matrix is (tokens, experts, k)."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from opgate.api import (
    Array,
    ByProperties,
    Call,
    Draw,
    Problem,
    Property,
    Shape,
    Tensor,
    call,
    plain,
    special,
)
from opgate.ops import families
from opgate.ops.model.choices import within

_SCORINGS = ("softmax", "sigmoid")
_CLEAR = 2**-13  # a gap between two scores that float32 cannot close
_REDRAWS = 20


def _calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 3 and 0 < shape[2] <= shape[1]:
        logits, k = shape[:2], shape[2]
        yield call(logits, k=k)
        if k > 1:  # one weight alone would always be renormalised to 1
            yield call(logits, k=k, renormalize=True)
        yield call(logits, logits[1:], k=k, scoring="sigmoid", renormalize=k > 1)


def _impossible(
    logits: Shape, bias: Shape | None = None, *, k: int, scoring: str, renormalize: bool
) -> Iterator[str]:
    if len(logits) != 2:
        yield "logits must be (tokens, experts)"
    elif not 0 < k <= logits[1]:
        yield f"k must be from 1 to the {logits[1]} experts"
    if bias not in (None, logits[1:]):
        yield "bias must have one value for each expert"
    if scoring not in _SCORINGS:
        yield f"scoring is {' or '.join(_SCORINGS)}"


def _scores(logits: Tensor, scoring: str) -> Tensor:
    if scoring == "sigmoid":
        return special.expit(logits)
    powers = np.exp(logits - np.max(plain(logits), -1, keepdims=True))
    return powers / np.sum(powers, -1, keepdims=True)


def _merits(logits: Tensor, bias: Tensor | None = None, *, scoring: str) -> Tensor:
    """What the experts are ranked by."""
    return _scores(logits, scoring) if bias is None else _scores(logits, scoring) + bias


def _weights(logits: Tensor, ids: Array, scoring: str, renormalize: bool) -> Tensor:
    weights = np.take_along_axis(_scores(logits, scoring), ids, -1)
    return weights / np.sum(weights, -1, keepdims=True) if renormalize else weights


def _distinct(draw: Draw, bias: Sequence[Array]) -> Array:
    """Even steps in any order. No two of the best merits are close, so the ids have one order."""
    (tokens, experts), k = draw.shapes[0], draw.attrs["k"]
    steps = np.ldexp(np.arange(experts) - experts // 2, 1 - experts.bit_length())
    logits = draw.rng.permuted(np.tile(steps, (tokens, 1)), axis=-1)
    for _ in range(_REDRAWS if bias else 0):
        best = np.sort(_merits(logits, *bias, scoring=draw.attrs["scoring"]))[:, -k - 1 :]
        close = (np.diff(best) < _CLEAR).any(-1)
        logits[close] = draw.rng.permuted(logits[close], axis=-1)
    return logits


def _logits(draw: Draw) -> list[Array]:
    """`ties` has a few values, and one token for which all experts are equal.

    `spread` overflows an unshifted exp, and leaves most softmax scores at zero.
    """
    (shape, *biased), recipe = draw.shapes, draw.recipe
    kind = "ties" if recipe == "ties" else "normal"
    bias = [draw.tensor(one, "float32", kind) / 4 for one in biased]
    if recipe == "distinct":
        return [_distinct(draw, bias), *bias]
    logits = draw.tensor(shape, draw.types[0], kind)
    if recipe == "ties":
        logits[1:2] = 0.5
    if recipe == "spread":
        logits = logits * 40 + 200
    if recipe == "negative":
        logits, bias = -np.abs(logits), [one - 2 for one in bias]
    return [logits, *bias]


def _properties(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (weights, given), scoring = outputs, problem.attrs["scoring"]
    merits, slack = within(problem, partial(_merits, scoring=scoring))
    ids = np.clip(given, 0, merits.shape[-1] - 1).astype(np.int64)
    yield Property("ids", given, ids)
    yield Property("repeated_ids", np.diff(np.sort(ids)) == 0, False)

    chosen = np.zeros(merits.shape, bool)
    np.put_along_axis(chosen, ids, True, -1)
    worst = np.min(merits + slack, -1, where=chosen, initial=math.inf, keepdims=True)
    yield Property("better_expert_left_out", ~chosen & (merits - slack > worst), False)

    def of_those_chosen(logits: Tensor, *bias: Any) -> Tensor:
        return _weights(logits, ids, scoring, problem.attrs["renormalize"])

    yield Property("weights", weights, *within(problem, of_those_chosen, problem.outputs[0]))


@families.model(
    accuracy=ByProperties(_properties, "any of tied experts, in any order, with their own weights"),
    types="T,float32->T,int32",
    outputs=("weights", "ids"),
    optional=("bias", "scoring", "renormalize"),
    differentiable=("logits",),
    calls=_calls,
    impossible=_impossible,
    inputs=_logits,
    data=("normal", "ties", "spread", "negative"),
    gradient_data=("distinct",),
    shapes=[(13, 8, 2), (5, 60, 6), (3, 4, 4), (4, 5, 1), (0, 8, 2)],
    tiled=[(35, 384, 8)],
    model_sizes={
        "bfloat16, float32": [
            call((4096, 128), k=8, renormalize=True),  # Qwen3-235B
            call((4096, 512), k=10, renormalize=True),  # Qwen3-Next
            call((4096, 384), (384,), k=8, scoring="sigmoid", renormalize=True),  # Kimi K2
        ]
    },
    bench_shapes=[(4096, 128, 8)],
    any_order=False,
)
def top_k_routing(
    logits: Tensor,
    bias: Tensor | None = None,
    *,
    k: int,
    scoring: str = "softmax",
    renormalize: bool = False,
) -> tuple[Tensor, Tensor]:
    """The k best experts of each token, and their scores as weights. Both are (tokens, k).

    The scores are the softmax or the sigmoid of `logits`. `bias` is added to them for the choice,
    and not for the weights. `renormalize` makes each token's weights add up to 1.
    The experts may come in any order, but a gradient's cotangent is that of the best first.
    """
    merits = _merits(plain(logits), plain(bias), scoring=scoring)
    ids = np.argsort(-merits, -1, kind="stable")[:, :k]
    return _weights(logits, ids, scoring, renormalize), ids
