"""The cross-entropy of logits against class labels, as language models are trained with it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opgate.api import Array, Call, Draw, Shape, Tensor, call, plain, rounded_to
from opgate.ops import families

IGNORED = -100
_LOGITS_AT_ONCE = 1 << 19
_OPTIONS: list[dict[str, Any]] = [
    {},
    {"reduction": "none"},
    {"reduction": "sum", "ignore_index": 1},
    {"smoothing": 0.125},
    {"reduction": "none", "smoothing": 0.25, "ignore_index": -1},
]


def _calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 2 and shape[1]:
        shapes = shape, shape[:1]
        yield from (call(*shapes, **options) for options in _OPTIONS)
        yield call(*shapes, shape[1:], ignore_index=0)
        if math.prod(shape) < 10_000:
            yield call(*shapes, shape[1:], reduction="none")
            yield call(*shapes, shape[1:], smoothing=0.125)


def _labels(draw: Draw, rows: int, classes: int) -> Array:
    """The first is the last class. `ignored` data has some ignored, and so has another index."""
    label, ignored = draw.indices((rows,), "int64", classes), draw.attrs["ignore_index"]
    if draw.recipe == "all_ignored":
        label[:] = ignored
    elif draw.recipe == "ignored" or ignored != IGNORED:
        label[1::3] = ignored
    return label


def _inputs(draw: Draw) -> list[Array]:
    """`spread` overflows an unshifted exp, and `masked` has -inf for some of the wrong classes.

    `rising` logits have a new maximum in each tile. `flat` ones lie close together, which holds a
    16-bit gradient more tightly.
    """
    (rows, classes), rng = draw.shapes[0], draw.rng
    x, label = draw.tensor((rows, classes), "float64", "normal"), _labels(draw, rows, classes)
    if draw.recipe == "spread":
        x = x * 30 + rng.choice([-1000, 1000], (rows, 1))
    if draw.recipe in ("flat", "rising"):
        x = x / 4 + (draw.recipe == "rising") * np.linspace(-4, 4, classes)
    if draw.recipe == "masked" and not draw.attrs["smoothing"]:
        hidden = (rng.random(x.shape) < 0.3) | (np.arange(classes) < classes // 2)
        kept = np.arange(classes) == np.where(label < 0, 0, label)[:, None] % classes
        x = np.where(hidden & ~kept, -math.inf, x)
    return [x, label, *(rng.uniform(0.25, 2, shape) for shape in draw.shapes[2:])]


def _impossible_options(smoothing: float, reduction: str, ignore_index: int) -> Iterator[str]:
    if not 0 <= smoothing <= 1:
        yield "smoothing is between 0 and 1"
    if reduction not in ("mean", "sum", "none"):
        yield "reduction is mean, sum or none"


def _impossible(x: Shape, label: Shape, weight: Shape | None = None, **attrs: Any) -> Iterator[str]:
    if len(x) != 2 or not x[1] or label != x[:1] or weight not in (None, x[1:]):
        yield "x is (rows, classes), with a label for each row and a weight for each class"
    yield from _impossible_options(**attrs)


def _losses(x: Tensor, label: Array, weight: Tensor, smoothing: float) -> Tensor:
    """Each row's, from its log-sum-exp: the form of fused kernels, which rounds the most."""
    shift = np.rint(np.max(plain(x), -1, keepdims=True))
    logsumexp = shift + np.log(np.sum(np.exp(x - shift), -1, keepdims=True))
    own = logsumexp[:, 0] - x[np.arange(len(label)), label]
    own = own if weight is None else own * weight[label]
    if not smoothing:
        return own
    every = logsumexp - x if weight is None else (logsumexp - x) * weight
    return (1 - smoothing) * own + smoothing * np.mean(every, -1)


def _cross_entropy(
    logits: Callable[[slice], Tensor], classes: int, label: Array, weight: Tensor, **attrs: Any
) -> Tensor:
    """In blocks of rows, so that a model's logits are never all in memory."""
    kept = label != attrs["ignore_index"]
    label, step = np.where(kept, label, 0), max(_LOGITS_AT_ONCE // classes, 8)
    blocks = (slice(start, start + step) for start in range(0, max(len(label), 1), step))
    parts = [_losses(logits(rows), label[rows], weight, attrs["smoothing"]) for rows in blocks]
    losses = np.where(kept, np.concatenate(parts), 0)
    if attrs["reduction"] == "none":
        return losses
    count = np.sum(kept) if weight is None else np.sum(weight[label[kept]])
    return np.sum(losses) / count if attrs["reduction"] == "mean" else np.sum(losses)


of_labels = families.model.but(
    other_dtypes=("int32", "int64"),
    indices=("label",),
    data=("normal", "ignored", "all_ignored", "spread"),
    gradient_data=("normal", "ignored", "all_ignored"),
)


@of_labels(
    types="T,U,T->T",
    optional=("weight", "smoothing"),
    differentiable=("x",),
    calls=_calls,
    impossible=_impossible,
    inputs=_inputs,
    probes=("masked", "rising", "flat"),
    shapes=[(7, 11), (1, 2), (0, 3), (5, 64), (4, 257), (263, 3)],
    tiled=[(2, 50257)],
    bench_shapes=[(128, 32000)],
    model_sizes={
        "float16+int64, bfloat16+int64, float32+int64": [
            call((1024, 50257), (1024,)),  # GPT-2
            call((256, 128256), (256,), smoothing=0.125),  # Llama 3
        ]
    },
)
def cross_entropy(
    x: Tensor,
    label: Tensor,
    weight: Tensor = None,
    *,
    ignore_index: int = IGNORED,
    smoothing: float = 0.0,
    reduction: str = "mean",
) -> Tensor:
    """-weight[label]·log softmax(x)[label] for each row of x, and 0 where the label is ignored.

    A share `smoothing` of it is instead the mean of that over all classes. The `mean` divides by
    the weights of the labels that count, so that it is NaN if none does.
    """
    attrs = {"ignore_index": ignore_index, "smoothing": smoothing, "reduction": reduction}
    return _cross_entropy(lambda rows: x[rows], x.shape[1], label, weight, **attrs)


def _linear_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 3 and all(shape[1:]):
        rows, features, classes = shape
        shapes = (rows, features), (classes, features), (rows,)
        yield from (call(*shapes, **one) for one in _OPTIONS[: 2 if classes > 10_000 else None])


def _linear_inputs(draw: Draw) -> list[Array]:
    """The logits are about 1 in size, or 30 if they are `spread`."""
    x, w = (draw.tensor(shape, "float64", "normal") for shape in draw.shapes[:2])
    size = 30 if draw.recipe == "spread" else 1
    return [x * size, w / math.sqrt(w.shape[1]), _labels(draw, len(x), len(w))]


def _linear_impossible(x: Shape, w: Shape, label: Shape, **attrs: Any) -> Iterator[str]:
    if len(x) != 2 or w[1:] != x[1:] or not w[0] or label != x[:1]:
        yield "x is (rows, features) and w is (classes, features), with a label for each row"
    yield from _impossible_options(**attrs)


@of_labels(
    types="T,T,U->T",
    optional=("smoothing",),
    calls=_linear_calls,
    impossible=_linear_impossible,
    inputs=_linear_inputs,
    # rows, features, classes
    shapes=[(7, 16, 11), (1, 1, 2), (0, 4, 3), (33, 24, 37)],
    tiled=[(131, 40, 259)],
    long=[(2, 4, 50257)],
    bench_shapes=[(256, 768, 8192)],
    model_sizes={
        "float16+int64, bfloat16+int64": [call((256, 768), (50257, 768), (256,))]  # GPT-2
    },
)
def linear_cross_entropy(
    x: Tensor,
    w: Tensor,
    label: Tensor,
    *,
    ignore_index: int = IGNORED,
    smoothing: float = 0.0,
    reduction: str = "mean",
) -> Tensor:
    """`cross_entropy` of the logits x·wᵀ, which may be rounded to the inputs' dtype."""
    attrs = {"ignore_index": ignore_index, "smoothing": smoothing, "reduction": reduction}
    columns = np.transpose(w)
    return _cross_entropy(lambda rows: rounded_to(x[rows] @ columns), len(w), label, None, **attrs)
