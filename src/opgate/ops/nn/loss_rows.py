"""Losses with one term for each row: of scores for classes, or of an embedding's features."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opgate.api import INDICES, Array, Call, Draw, Shape, Tensor, call, plain
from opgate.ops.nn.loss import loss
from opgate.ops.nn.loss_elementwise import (
    SATURATING,
    binary_cross_entropy_with_logits,
    each_reduction,
    impossible_reduction,
    reduced,
    scores,
    signs,
)

by_row = loss.but(
    shapes=[(4, 7), (1, 2), (0, 3), (3, 67), (263, 3)],
    data=("normal", "ties", "nan"),
    gradient_data=("normal", "ties"),
)
labelled = by_row.but(
    any_order=True,
    types="T,U,T->T",
    other_dtypes=INDICES,
    indices=("label",),
    differentiable=("x",),
)


def _label_shape(x: Shape) -> Shape:
    return (x[0], *x[2:])


def _label_calls(*options: dict[str, Any]) -> Callable[[Shape], Iterator[Call]]:
    def calls(shape: Shape) -> Iterator[Call]:
        if len(shape) > 1 and shape[1]:
            yield from each_reduction(shape, _label_shape(shape), options=options)
            if math.prod(shape):
                yield call(shape, _label_shape(shape), shape[1:2], **options[0])

    return calls


def _impossible_labels(
    x: Shape, label: Shape, weight: Shape | None = None, *, reduction: str, **attrs: Any
) -> Iterator[str]:
    if len(x) < 2 or not x[1] or label != _label_shape(x) or weight not in (None, x[1:2]):
        yield "x has its classes along axis 1, which the labels lack, and each has one weight"
    if attrs.get("p", 1) not in (1, 2):
        yield "p is 1 or 2"
    yield from impossible_reduction(reduction)


def _labels(draw: Draw) -> list[Array]:
    """`ignored` data has some labels ignored, whose scores are -inf and must not count."""
    x, label = scores(draw), draw.indices(draw.shapes[1], "int64", draw.shapes[0][1])
    if draw.recipe in ("ignored", "all_ignored"):
        label.reshape(-1)[slice(1, None, 3) if draw.recipe == "ignored" else slice(None)] = (
            draw.attrs["ignore_index"]
        )
        x = np.where(np.expand_dims(label, 1) == draw.attrs["ignore_index"], -np.inf, x)
    return [x, label, *(draw.rng.uniform(0.25, 2, shape) for shape in draw.shapes[2:])]


@labelled(
    calls=_label_calls({"ignore_index": 1}, {"ignore_index": -1}),
    extra_shapes=[(2, 5, 7), (2, 3, 4, 5)],
    optional=("weight",),
    impossible=_impossible_labels,
    inputs=_labels,
    data=("normal", "negative", "ignored", "all_ignored"),
    gradient_data=("normal", "ignored"),
)
def nll_loss(
    x: Tensor,
    label: Tensor,
    weight: Tensor = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Tensor:
    """-weight[label]·x[label], for log-probabilities along axis 1, and 0 for an ignored label.
    The `mean` divides by the weights of the labels that count, so that it is NaN if none does."""
    kept = label != ignore_index
    label = np.where(kept, label, 0)
    terms = -np.take_along_axis(x, np.expand_dims(label, 1), 1)[:, 0]
    terms = np.where(kept, terms if weight is None else terms * weight[label], 0)
    if reduction != "mean":
        return reduced(terms, reduction)
    return np.sum(terms) / (np.sum(kept) if weight is None else np.sum(weight[label[kept]]))


def _impossible_rows(x: Shape, *others: Shape, **attrs: Any) -> Iterator[str]:
    if len(x) != 2:
        yield "x is (rows, classes)"
    yield from _impossible_labels(x, *others, **attrs)


@labelled(
    calls=lambda shape: _label_calls({"p": 2}, {"margin": 0.3})(shape) if len(shape) == 2 else (),
    optional=("weight",),
    impossible=_impossible_rows,
    inputs=_labels,
)
def multi_margin_loss(
    x: Tensor,
    label: Tensor,
    weight: Tensor = None,
    *,
    p: int = 1,
    margin: float = 1.0,
    reduction: str = "mean",
) -> Tensor:
    """weight[label]·max(margin - x[label] + x[i], 0)^p, summed over a row's other classes i and
    divided by the number of all classes."""
    own = label[:, None]
    short = np.maximum(margin - np.take_along_axis(x, own, 1) + x, 0)
    others = np.where(own == np.arange(x.shape[1]), 0, short if p == 1 else short * short)
    terms = np.mean(others, 1)
    return reduced(terms if weight is None else terms * weight[label], reduction)


def _matrices(*layout: int, options: tuple[dict[str, Any], ...] = ()) -> dict[str, Any]:
    """The calls and limits of a loss whose tensors have these ranks: 2 as x, or 1 for its rows."""

    def calls(shape: Shape) -> Iterator[Call]:
        if len(shape) == 2 and shape[1]:
            yield from each_reduction(*(shape[:rank] for rank in layout), options=options)

    def impossible(*shapes: Shape, reduction: str, **attrs: Any) -> Iterator[str]:
        x = shapes[0]
        if len(x) != 2 or not x[1]:
            yield "the first tensor is a matrix with at least one column"
        elif list(shapes) != (wanted := [x[:rank] for rank in layout]):
            yield f"the shapes must be {wanted}"
        if attrs.get("p", 1) < 1:
            yield "p is at least 1"
        yield from impossible_reduction(reduction)

    return {"calls": calls, "impossible": impossible}


def _label_lists(draw: Draw) -> list[Array]:
    """After the -1 that ends a list come further classes, which must not count."""
    rows, classes = draw.shapes[1]
    label = np.argsort(draw.rng.random((rows, classes)))
    ends = draw.rng.integers(0, min(classes, 8), (rows, 1), endpoint=True)
    ends[:1] = 1
    return [scores(draw), np.where(np.arange(classes) == ends, -1, label)]


@labelled(**_matrices(2, 2), inputs=_label_lists)
def multilabel_margin_loss(x: Tensor, label: Tensor, *, reduction: str = "mean") -> Tensor:
    """max(1 - x[j] + x[i], 0), summed over a row's listed classes j and its other classes i, and
    divided by the number of all classes. A row of `label` lists classes until the first -1."""
    counts = np.cumprod(label >= 0, 1).astype(bool)
    longest = max(counts.sum(1).max(initial=0), 1)
    counts, label = counts[:, :longest, None], np.maximum(label[:, :longest], 0)
    listed = (counts & (label[..., None] == np.arange(x.shape[1]))).any(1, keepdims=True)
    short = np.maximum(1 - np.take_along_axis(x, label, 1)[..., None] + x[:, None], 0)
    return reduced(np.sum(np.where(counts & ~listed, short, 0), (1, 2)) / x.shape[1], reduction)


@by_row(
    **_matrices(2, 2),
    **SATURATING,
    extra_shapes=[(61, 32)],
    inputs=lambda draw: [scores(draw), draw.rng.integers(0, 2, draw.shapes[1])],
    differentiable=("x",),
)
def multilabel_soft_margin_loss(x: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """The mean of `binary_cross_entropy_with_logits` over each row, for targets of 0 or 1."""
    terms = binary_cross_entropy_with_logits.reference(x, plain(target), reduction="none")
    return reduced(np.mean(terms, 1), reduction)


embeddings = by_row.but(data=("normal", "positive", "nan"), gradient_data=("normal",))


@embeddings(
    **_matrices(2, 2, 1, options=({"margin": -0.25},)),
    inputs=lambda draw: [*draw.tensors()[:2], signs(draw, draw.shapes[2])],
    differentiable=("x", "y"),
)
def cosine_embedding_loss(
    x: Tensor, y: Tensor, target: Tensor, *, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """For the cosine c of two rows: 1 - c where the target is 1, and max(c - margin, 0) where it is
    -1. Each squared length has 1e-12 added to it."""
    squares = (np.sum(x * x, 1) + 1e-12) * (np.sum(y * y, 1) + 1e-12)
    cosine = np.sum(x * y, 1) / np.sqrt(squares)
    terms = np.where(plain(target) > 0, 1 - cosine, np.maximum(cosine - margin, 0))
    return reduced(terms, reduction)


@embeddings(
    **_matrices(
        2, 2, 2, options=({"swap": True}, {"p": 1.0, "margin": 4.0}, {"p": 3.0, "eps": 0.125})
    ),
    optional=("swap", "p"),
)
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    margin: float = 1.0,
    p: float = 2.0,
    eps: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """max(margin + d(anchor, positive) - d(anchor, negative), 0), where d(a, b) is the p-norm of a
    row of a - b + eps. With `swap`, d(positive, negative) is subtracted instead if it is less."""

    def distance(a: Tensor, b: Tensor) -> Tensor:
        gap = a - b + eps
        if p == 2:
            return np.sqrt(np.sum(gap * gap, 1))
        return np.sum(np.abs(gap), 1) if p == 1 else np.sum(np.abs(gap) ** p, 1) ** (1 / p)

    far = distance(anchor, negative)
    far = np.minimum(far, distance(positive, negative)) if swap else far
    return reduced(np.maximum(margin + distance(anchor, positive) - far, 0), reduction)
