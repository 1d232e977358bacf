"""Output layers: the forward pass predicts, and the backward pass differentiates a loss."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from opgate.api import (
    AT_KINKS,
    COMPUTE_FLOATS,
    Array,
    Call,
    Domain,
    Draw,
    Family,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    identical,
    piecewise,
    plain,
)

layer = Family(
    "loss",
    shapes=[(4, 7), (3, 4, 5), (2, 3, 2, 5), (3, 257), (5,), (1, 2), (3, 1), (), (0, 3)],
    accuracy=identical,
    dtypes=COMPUTE_FLOATS,
    data=("normal", "special"),
    differentiable=("x",),
)


def _log_softmax(x: Tensor) -> Tensor:
    shifted = x - np.max(plain(x), -1, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.sum(np.exp(shifted), -1, keepdims=True))


def _one_hot(label: Tensor, classes: int) -> Array:
    return np.asarray(np.reshape(plain(label), (-1, 1)) == np.arange(classes))


def _scores(draw: Draw) -> Array:
    """`peaked` scores are near, or so far apart that exp underflows past float32's subnormals."""
    x = draw.tensor(draw.shapes[0], draw.types[0])
    if draw.recipe == "peaked":
        x = dtypes.convert(x + 128 * draw.rng.integers(-1, 2, x.shape), draw.types[0])
    return x


def _classified(draw: Draw) -> list[Array]:
    label = draw.rng.integers(0, math.prod(draw.shapes[0][1:]), draw.shapes[1])
    return [_scores(draw), dtypes.convert(label, draw.types[1])]


def _rows(x: Tensor, over: str) -> Tensor:
    """A row for each instance. Its classes are axis 1, the last axis, or all but the first."""
    x = np.moveaxis(x, 1, -1) if over == "channels" else x
    cut = 1 if over == "rest" else x.ndim - 1
    return np.reshape(x, (math.prod(x.shape[:cut]), math.prod(x.shape[cut:])))


def _softmax_outputs(shape: Shape) -> Iterator[Call]:
    if len(shape) < 2 or 0 in shape[1:]:
        return
    labels = {"rest": shape[:1], "last": shape[:-1], "channels": shape[:1] + shape[2:]}
    for over in labels if len(shape) > 2 else ["rest"]:
        label = labels[over]
        yield call(shape, label, over=over)
        if not shape[0]:
            continue
        yield call(shape, shape, over=over, grad_scale=0.5)
        yield call(shape, label, over=over, normalization="batch", grad_scale=2.0)
        yield call(shape, label, over=over, normalization="valid", ignore_label=0)
        if 1 not in shape[1:]:
            yield call(shape, label, over=over, normalization="valid", smoothing=0.25)
            yield call(shape, label, over=over, ignore_label=-1, smoothing=0.125)


def _softmax_data(draw: Draw) -> list[Array]:
    x, shape, over = _scores(draw), draw.shapes[1], draw.attrs["over"]
    if shape == x.shape:
        label = softmax_output.reference(draw.rng.standard_normal(shape), None, over=over)
    else:
        label = draw.rng.integers(0, _rows(x, over).shape[1], shape)
        if (ignored := draw.attrs["ignore_label"]) is not None:
            label.reshape(-1)[1::3] = ignored
    return [x, dtypes.convert(label, draw.types[1])]


def _cross_entropy(
    x: Tensor,
    label: Tensor,
    *,
    over: str,
    grad_scale: float,
    ignore_label: int | None,
    normalization: str,
    smoothing: float,
) -> Tensor:
    rows = _rows(x, over)
    counted = np.ones((len(rows), 1), bool)
    if label.shape == x.shape:
        target = _rows(plain(label), over)
    else:
        others = smoothing / max(rows.shape[1] - 1, 1)
        target = np.where(_one_hot(label, rows.shape[1]), 1 - smoothing, others)
        counted = np.reshape(plain(label), (-1, 1)) != ignore_label
    count = {"none": 1, "batch": len(x), "valid": int(counted.sum())}[normalization]
    # Not -Σ target·log p, whose gradient is p - target only if the rounded targets sum to 1.
    shifted = rows - np.max(plain(rows), -1, keepdims=True)
    normaliser = np.log(np.sum(np.exp(shifted), -1, keepdims=True))
    losses = normaliser - np.sum(target * shifted, -1, keepdims=True)
    return np.where(counted, losses, 0) * (grad_scale / max(count, 1))


@layer(
    accuracy=carried,
    calls=_softmax_outputs,
    inputs=_softmax_data,
    indices=("label",),
    data=("normal", "peaked", "nan"),
    loss=_cross_entropy,
)
def softmax_output(
    x: Tensor,
    label: Tensor,
    *,
    over: str = "rest",
    grad_scale: float = 1.0,
    ignore_label: int | None = None,
    normalization: str = "none",
    smoothing: float = 0.0,
) -> Tensor:
    """`label` holds each instance's class or, in the shape of x, the classes' probabilities."""
    rows = _rows(x, over)
    weights = np.exp(rows - np.max(plain(rows), -1, keepdims=True))
    p = weights / np.sum(weights, -1, keepdims=True)
    if over != "channels":
        return np.reshape(p, x.shape)
    return np.moveaxis(np.reshape(p, (len(x), *x.shape[2:], x.shape[1])), -1, 1)


def _regressions(shape: Shape) -> Iterator[Call]:
    if shape:
        yield call(shape, shape)
    if shape and 0 not in shape:
        yield call(shape, shape, grad_scale=0.75)
    if shape[1:] == (1,):
        yield call(shape, shape[:1])


def _per_output(loss: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    """A regression's loss is averaged over an example's outputs, and summed over the batch."""

    def averaged(x: Tensor, label: Tensor, *, grad_scale: float) -> Tensor:
        outputs = max(math.prod(x.shape[1:]), 1)
        return loss(x, np.reshape(label, x.shape)) * (grad_scale / outputs)

    return averaged


def _with_probabilities(draw: Draw) -> list[Array]:
    label = draw.tensor(draw.shapes[1], draw.types[1], "normal", domain=Domain(0, 1))
    return [_scores(draw), label]


@layer(calls=_regressions, loss=_per_output(lambda x, y: np.square(x - y) / 2))
def linear_regression_output(x: Tensor, label: Tensor, *, grad_scale: float = 1.0) -> Tensor:
    return x


@layer(calls=_regressions, loss=_per_output(lambda x, y: abs(x - y)), gradient_data=AT_KINKS)
def mae_regression_output(x: Tensor, label: Tensor, *, grad_scale: float = 1.0) -> Tensor:
    return x


@layer(
    accuracy=carried,
    calls=_regressions,
    inputs=_with_probabilities,
    data=("normal", "peaked", "inf", "nan"),
    loss=_per_output(lambda x, y: np.log(1 + np.exp(x)) - y * x),
)
def logistic_regression_output(x: Tensor, label: Tensor, *, grad_scale: float = 1.0) -> Tensor:
    return 1 / (1 + np.exp(-x))


def _matrices(shape: Shape) -> Iterator[Call]:
    if shape and (classes := math.prod(shape[1:])):
        yield call((shape[0], classes), shape[:1])


def _margins(shape: Shape) -> Iterator[Call]:
    for (shapes, _), squared in product(_matrices(shape), (True, False)):
        yield call(*shapes, squared=squared)
        yield call(*shapes, squared=squared, margin=0.5, coefficient=0.75)


def _hinge(x: Tensor, label: Tensor, *, margin: float, coefficient: float, squared: bool) -> Tensor:
    shortfall = margin - np.where(_one_hot(label, x.shape[1]), x, -x)
    hinge = piecewise(shortfall, shortfall, 0)
    return coefficient * (hinge * hinge if squared else hinge)


@layer(calls=_margins, inputs=_classified, indices=("label",), loss=_hinge, gradient_data=AT_KINKS)
def svm_output(
    x: Tensor, label: Tensor, *, margin: float = 1.0, coefficient: float = 1.0, squared: bool = True
) -> Tensor:
    """Each class is trained against all the others, by a hinge loss."""
    return x


def _normalizations(shape: Shape) -> Iterator[Call]:
    yield call(shape)
    yield call(shape, grad_scale=-0.75)
    yield call(shape, normalization="valid")
    yield call(shape, normalization="valid", threshold=0.5, grad_scale=2.0)
    if shape:
        yield call(shape, normalization="batch", grad_scale=2.0)


def _normalized(x: Tensor, *, grad_scale: float, normalization: str, threshold: float) -> Tensor:
    counts = {"none": 1, "batch": math.prod(x.shape[:1]), "valid": np.sum(plain(x) > threshold)}
    return x * grad_scale / max(int(counts[normalization]), 1)


@layer(calls=_normalizations, loss=_normalized)
def normalized_loss(
    x: Tensor, *, grad_scale: float = 1.0, normalization: str = "none", threshold: float = 0.0
) -> Tensor:
    """x is itself the loss. Its `valid` elements are those above the threshold."""
    return x


def _sparsities(shape: Shape) -> Iterator[Call]:
    if len(shape) > 1 and shape[0]:
        units = (math.prod(shape[1:]),)
        yield call(shape, units, shape)
        yield call(shape, units, shape, target=0.25, penalty=2.0, momentum=0.0)


def _with_sparsity_penalty(x: Tensor, average: Tensor, weights: Tensor, **attrs: Any) -> Tensor:
    target, momentum = attrs["target"], attrs["momentum"]
    activity = momentum * average + (1 - momentum) * np.mean(_rows(x, "rest"), 0)
    divergence = -target * np.log(activity) - (1 - target) * np.log(1 - activity)
    # Every example gets the divergence's whole slope, and not its share of the average.
    return np.sum(x * weights) + attrs["penalty"] * len(x) / (1 - momentum) * np.sum(divergence)


@layer(
    accuracy=carried,
    calls=_sparsities,
    domain=Domain(0, 1),
    data=("normal", "nan"),
    loss=_with_sparsity_penalty,
)
def kl_sparsity_penalty(
    x: Tensor,
    average: Tensor,
    weights: Tensor,
    *,
    target: float = 0.125,
    penalty: float = 0.5,
    momentum: float = 0.75,
) -> Tensor:
    """An identity that pulls each unit's running average activity towards the target.

    The penalty adds to the gradient from the layers above, for which `weights` stands.
    """
    return x * weights


def _mostly_true(draw: Draw) -> list[Array]:
    condition = np.ones(draw.shapes[0], bool)
    if condition.size and draw.recipe != "normal":
        condition.flat[{"first_false": 0, "last_false": -1}[draw.recipe]] = False
    return [condition]


@layer(
    dtypes=("bool",),
    inputs=_mostly_true,
    data=("normal", "first_false", "last_false"),
    differentiable=False,
)
def check_constraint(condition: Tensor) -> Tensor:
    """Whether an assertion of every element lets the program go on."""
    return np.all(condition)
