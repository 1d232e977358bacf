"""The filters that narrow a distribution before a token is sampled from it.

A shape of the matrix is (rows, vocabulary).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgate.api import Array, ByProperties, Call, Draw, Problem, Property, Shape, Tensor, call
from opgate.ops import families
from opgate.ops.model.choices import within

_TIES = ("either", "keep", "cut")
_STEP = 2**-12  # logits this far apart have probabilities that float32 tells apart


def _calls(shape: Shape) -> Iterator[Call]:
    if len(shape) != 2 or not shape[1]:
        return
    k = min(shape[1] // 3 + 1, 50)
    cuts: list[dict[str, Any]] = [{"top_k": k}, {"top_p": 0.75}, {"min_p": 0.1}]
    cuts += [{"top_k": k, "top_p": 0.9}, {"top_k": k, "top_p": 0.95, "min_p": 0.05}]
    if shape[1] < 100:
        cuts += [{"top_k": 1}, {"top_k": shape[1]}, {"top_p": 1e-6}, {"top_p": 1.0}, {"min_p": 1.0}]
    yield from (call(shape, ties=ties, **cut) for ties in _TIES for cut in cuts)


def _impossible(logits: Shape, *, top_k: int | None, ties: str, **shares: Any) -> Iterator[str]:
    if len(logits) != 2 or not logits[1]:
        yield "logits must be (rows, vocabulary), with at least one token"
    if top_k is not None and top_k < 1:
        yield "top_k must be at least 1, or None"
    for name, share in shares.items():
        if share is not None and not 0 <= share <= 1:
            yield f"{name} must be from 0 to 1, or None"
    if ties not in _TIES:
        yield "ties is either, keep or cut"


def _logits(draw: Draw) -> list[Array]:
    """`ties` has a few values, and a row in which all are equal. `masked` has -inf already.

    `far` overflows an unshifted exp, and `negative` is all below a padding of zeros.
    """
    (shape,), recipe = draw.shapes, draw.recipe
    x = np.rint(draw.rng.normal(0, 2, shape) / _STEP) * _STEP
    if recipe == "ties":
        x = np.minimum(np.rint(x / 2), 1)
        x[1:2] = 0.5
    if recipe == "masked":
        hidden = draw.rng.random(shape) < 0.5
        hidden[1:2] = True  # fewer tokens are left than top_k asks for
        np.put_along_axis(hidden, draw.rng.integers(0, shape[1], (shape[0], 2)), False, -1)
        x[hidden] = -math.inf
    return [x + {"far": 100, "negative": -20}.get(recipe, 0)]


def _descending(logits: Array) -> Array:
    return -np.sort(-logits)


def _with_ties(ranked: Array, count: Array) -> Array:
    """The count, once it takes in every token that equals the last one counted."""
    return np.asarray(np.sum(ranked >= np.take_along_axis(ranked, count - 1, -1), -1)[:, None])


def _shares(ranked: Tensor, count: Array, peak: Array) -> Tensor:
    """The running total of the probabilities, among the first `count` tokens."""
    powers = np.where(np.arange(ranked.shape[1]) < count, np.exp(ranked - peak), 0)
    return np.cumsum(powers / np.sum(powers, -1, keepdims=True), -1)


def _counts(problem: Problem) -> tuple[Array, Array]:
    """The fewest and the most tokens that each row may keep, by its ties and by rounding."""
    top_k, top_p, min_p, ties = map(problem.attrs.get, ("top_k", "top_p", "min_p", "ties"))
    ranked = _descending(problem.widened()[0])
    problem, peak = replace(problem, inputs=[ranked]), ranked[:, :1]

    def tied(fewest: Array, most: Array) -> tuple[Array, Array]:
        return (
            _with_ties(ranked, fewest) if ties == "keep" else fewest,
            most if ties == "cut" else _with_ties(ranked, most),
        )

    def nucleus(count: Array, side: int) -> Array:
        shares, errors = within(problem, lambda x: _shares(x, count, peak))
        # A kernel may add up the tokens that it drops, so the whole row's error counts anywhere.
        short = shares + side * np.max(errors, -1, keepdims=True) < top_p
        return np.asarray(np.minimum(np.sum(short, -1, keepdims=True) + 1, count))

    fewest = most = np.sum(ranked > -math.inf, -1, keepdims=True)
    if top_k is not None:
        fewest, most = tied(np.minimum(fewest, top_k), np.minimum(most, top_k))
    if top_p is not None:
        fewest, most = tied(nucleus(fewest, 1), nucleus(most, -1))
    if min_p is not None:
        # A kernel may compare two probabilities, and each has a division's error.
        ratios, errors = within(problem, lambda x: np.exp(x - peak) / np.exp(x[:, :1] - peak))
        sure = (ratios - 2 * errors >= min_p) | (ranked == peak)
        fewest = np.minimum(fewest, np.sum(sure, -1, keepdims=True))
        most = np.minimum(most, np.sum(ratios + 2 * errors >= min_p, -1, keepdims=True))
    return fewest, most


def _properties(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (logits,), (out,) = problem.widened(), outputs
    kept = out != -math.inf
    yield Property("kept_logits", out, np.where(kept, logits, -math.inf))

    worst = np.min(logits, -1, where=kept, initial=math.inf, keepdims=True)
    yield Property("better_token_dropped", ~kept & (logits > worst), False)
    if problem.attrs["ties"] == "keep":
        yield Property("tied_token_dropped", ~kept & (logits == worst), False)
    count = np.sum(kept, -1, keepdims=True)
    yield Property("tokens_kept", count, np.clip(count, *_counts(problem)))


@families.model(
    accuracy=ByProperties(_properties, "the best tokens, as many as the cut allows", picks=True),
    optional=("top_k", "top_p", "min_p", "ties"),
    differentiable=False,
    calls=_calls,
    impossible=_impossible,
    inputs=_logits,
    data=("normal", "ties", "masked", "far", "negative"),
    shapes=[(6, 37), (3, 300), (2, 1), (0, 8)],
    tiled=[(3, 4099)],
    model_sizes={
        "bfloat16, float32": [
            call((8, 151936), top_k=20, top_p=0.95),  # Qwen3
            call((8, 128256), top_p=0.9),  # Llama 3
            call((8, 262144), top_k=64, top_p=0.95, min_p=0.01),  # Gemma 3
        ]
    },
    bench_shapes=[(32, 128256)],
    any_order=False,
)
def filter_logits(
    logits: Tensor,
    *,
    top_k: int | None = None,
    top_p: float | None = None,
    min_p: float | None = None,
    ties: str = "either",
) -> Tensor:
    """Top-k, top-p and min-p filtering, in that order. The logits that are dropped become -inf.

    `top_p` keeps the fewest best tokens whose probabilities, among those left, add up to it.
    `min_p` keeps those with at least that share of the best one's probability. One always stays.
    Tokens that equal the last one needed all stay if `ties` is "keep". With "cut", just enough of
    them stay, no matter which. With "either", any number from just enough to all may stay.
    """
    order = np.argsort(-logits, -1, kind="stable")
    ranked = np.take_along_axis(logits, order, -1)
    peak, count = ranked[:, :1], np.full((len(logits), 1), logits.shape[1])
    if top_k is not None:
        count = np.minimum(count, top_k)
        count = count if ties == "cut" else _with_ties(ranked, count)
    if top_p is not None:
        short = np.sum(_shares(ranked, count, peak) < top_p, -1, keepdims=True)
        count = np.minimum(count, short + 1)
        count = count if ties == "cut" else _with_ties(ranked, count)
    likely = np.exp(logits - peak) >= (min_p or 0)
    return np.where((np.argsort(order, -1) < count) & likely, logits, -math.inf)
