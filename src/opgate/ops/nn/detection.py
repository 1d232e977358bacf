"""The box operators of SSD. A box is (left, top, right, bottom), as shares of the image."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    Array,
    Bounded,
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

Pair = tuple[float, float]
Variances = tuple[float, float, float, float]
# Like the other constants here, ones that float32 holds exactly.
_VARIANCES = (0.125, 0.125, 0.25, 0.25)
_CLASSES = 3

detection = families.nn.but(
    accuracy=carried, dtypes=COMPUTE_FLOATS, data=("normal",), differentiable=False
)


def _anchor_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 4:
        yield call(shape)
        yield call(shape, sizes=(0.75, 0.25), ratios=(1.0, 2.0, 0.5), clip=True)
        yield call(shape, sizes=(0.5, 0.125), ratios=(3.0, 1.0))
        yield call(shape, sizes=(0.5,), steps=(0.125, 0.25), offsets=(0.0, 0.75))


@detection(calls=_anchor_calls)
def anchor_boxes(
    x: Tensor,
    *,
    sizes: tuple[float, ...] = (1.0,),
    ratios: tuple[float, ...] = (1.0,),
    steps: Pair | None = None,
    offsets: Pair = (0.5, 0.5),
    clip: bool = False,
) -> Tensor:
    """For each pixel: every size at the first ratio, then the first size at each other ratio.

    Only the shape of x counts. Pairs are (y, x), and a size is a share of the height.
    """

    def computed(values: Any) -> Tensor:
        values = np.asarray(values, np.float64)
        return Bounded(values, 0.0, x.arithmetic) if isinstance(x, Bounded) else values

    height, width = x.shape[2:]
    kinds = [(size, ratios[0]) for size in sizes] + [(sizes[0], ratio) for ratio in ratios[1:]]
    size, ratio = map(computed, zip(*kinds, strict=True))
    half = np.stack([size * np.sqrt(ratio) * height / width, size / np.sqrt(ratio)], -1) / 2
    pixels = computed(np.indices((height, width)).reshape(2, -1).T + offsets)
    centres = (pixels * steps if steps else pixels / (height, width))[:, None, ::-1]
    boxes = np.reshape(np.concatenate([centres - half, centres + half], -1), (1, -1, 4))
    return np.clip(boxes, 0, 1) if clip else boxes


def _centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def _overlaps(a: Array, b: Array) -> Array:
    """Intersection over union, of each box of a with each of b."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    shared = np.prod(np.maximum(sides, 0), -1)
    area_a, area_b = (np.prod(one[:, 2:] - one[:, :2], -1) for one in (a, b))
    return np.asarray(shared / (area_a[:, None] + area_b - shared))


def _cells(draw: Draw, count: int) -> Array:
    """Boxes that either share a quarter of the image, and then nearly coincide, or do not meet.

    So no overlap is near a threshold. Those of the first quarter reach outside the image.
    """
    corner = np.array([(-0.1, -0.1), (0.55, 0.05), (0.05, 0.55), (0.55, 0.55)])[
        np.arange(count) % 4
    ]
    jitter = draw.rng.uniform(-0.01, 0.01, (count, 4))
    return np.asarray(np.hstack([corner, corner + 0.4]) + jitter)


def _target_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 3 and all(shape) and shape[2] < 64:
        batch, objects, count = shape
        shapes = (1, count, 4), (batch, min(objects, 4), 5), (batch, _CLASSES, count)
        yield call(*shapes)
        yield call(*shapes, threshold=0.25, variances=(1.0, 0.5, 2.0, 0.25))


def _anchors_and_objects(draw: Draw) -> list[Array]:
    """Each object has a quarter to itself. The last rows are padding, more in later samples."""
    (_, count, _), (batch, rows, _), scores = draw.shapes
    objects = np.full((batch, rows, 5), -1.0)
    for sample in range(batch):
        boxes = draw.rng.permutation(_cells(draw, 4))[: max(rows - 1 - 2 * sample, sample == 0)]
        objects[sample, : len(boxes), 0] = draw.rng.integers(0, _CLASSES - 1, len(boxes))
        objects[sample, : len(boxes), 1:] = boxes
    tensors = _cells(draw, count)[None], objects, draw.rng.random(scores)
    return [dtypes.convert(x, draw.types[0]) for x in tensors]


@detection(
    calls=_target_calls,
    inputs=_anchors_and_objects,
    outputs=("offsets", "mask", "classes"),
    # batch, objects, anchors
    extra_shapes=[(1, 1, 4), (3, 4, 14)],
    any_order=False,
)
def anchor_targets(
    anchors: Tensor,
    objects: Tensor,
    scores: Tensor,
    *,
    threshold: float = 0.5,
    variances: Variances = _VARIANCES,
) -> tuple[Tensor, Tensor, Tensor]:
    """What each anchor should predict, without mining for hard negatives by `scores`.

    An object is (class, box), and class -1 is padding. Each object takes the free anchor that it
    overlaps most, and any other anchor takes its best object if they overlap by over `threshold`.
    An unmatched anchor has class 0, and the others their object's plus 1.
    """
    batch, count = len(objects), anchors.shape[1]
    matches = np.full((batch, count), -1)
    for match, rows in zip(matches, plain(objects), strict=True):
        overlaps = _overlaps(plain(anchors)[0], rows[rows[:, 0] >= 0, 1:])
        if overlaps.size:
            match[:] = np.where(overlaps.max(1) > threshold, overlaps.argmax(1), -1)
        while overlaps.any():
            anchor, best = np.unravel_index(overlaps.argmax(), overlaps.shape)
            match[anchor], overlaps[anchor], overlaps[:, best] = best, 0, 0
    found, matched = objects[np.arange(batch)[:, None], matches], matches[..., None] >= 0
    (centre, size), (own_centre, own_size) = map(_centre_and_size, (found[..., 1:], anchors))
    offsets = np.concatenate([(centre - own_centre) / own_size, np.log(size / own_size)], -1)
    return (
        np.reshape(np.where(matched, offsets / variances, 0), (batch, 4 * count)),
        np.repeat(matches >= 0, 4, 1).astype(np.float64),
        np.where(matches >= 0, plain(found)[..., 0] + 1, 0),
    )


def _detection_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 3 and all(shape) and shape[2] < 64:
        batch, _, count = shape
        shapes = (batch, _CLASSES, count), (batch, 4 * count), (1, count, 4)
        yield call(*shapes)
        yield call(*shapes, across_classes=True, clip=False)
        yield call(*shapes, threshold=0.75, variances=(0.25, 0.125, 0.0625, 0.25))


def _predictions(draw: Draw) -> list[Array]:
    """No two scores are equal, and offsets are too small to move a box out of its quarter."""
    scores, offsets, (_, count, _) = draw.shapes
    ranks = draw.rng.permutation(np.prod(scores)).reshape(scores)
    tensors = (ranks + 0.7) / ranks.size, draw.rng.uniform(-0.1, 0.1, offsets), _cells(draw, count)
    return [dtypes.convert(x, draw.types[0]) for x in (*tensors[:2], tensors[2][None])]


@detection(
    calls=_detection_calls,
    inputs=_predictions,
    extra_shapes=[(1, 1, 4), (3, 4, 14)],
    any_order=False,
)
def decode_detections(
    scores: Tensor,
    offsets: Tensor,
    anchors: Tensor,
    *,
    threshold: float = 0.015625,
    overlap: float = 0.5,
    across_classes: bool = False,
    clip: bool = True,
    variances: Variances = _VARIANCES,
) -> Tensor:
    """Rows of (class, score, box) by falling score, and rows of -1 for scores below `threshold`.

    The first class of `scores` is the background, and does not count. A box that overlaps a
    better one of its class by `overlap` keeps its row, but has class -1.
    """
    batch, _, count = scores.shape
    moves = np.reshape(offsets, (batch, count, 4)) * variances
    centre, size = _centre_and_size(anchors)
    centre, half = centre + moves[..., :2] * size, np.exp(moves[..., 2:]) * size / 2
    boxes = np.concatenate([centre - half, centre + half], -1)
    best = np.max(plain(scores)[:, 1:], 1)
    order = np.arange(batch)[:, None], np.argsort(-best, 1)
    boxes, best = (np.clip(boxes, 0, 1) if clip else boxes)[order], best[order]
    classes = np.argmax(plain(scores)[:, 1:], 1)[order]
    for own, overlaps in zip(classes, (_overlaps(b, b) for b in plain(boxes)), strict=True):
        for place in range(count):
            rivals = (overlaps[place] >= overlap) & (across_classes | (own == own[place]))
            own[rivals & (np.arange(count) > place) & (own[place] >= 0)] = -1
    rows = np.concatenate([classes[..., None], best[..., None], boxes], -1)
    return np.where(best[..., None] >= threshold, rows, -1)
