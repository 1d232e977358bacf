"""Operators on ragged tensors: rows, and offsets that mark where each sequence of them starts."""

from collections.abc import Iterator

import numpy as np

from opgate.api import (
    ALL,
    FLOATS,
    INDICES,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    coins,
    dtypes,
    exact,
    identical,
)
from opgate.ops import families
from opgate.ops.sizes import LONG_AXES


def _offsets(draw: Draw, rows: int, sequences: int) -> Array:
    """With more than two sequences, one at least is empty."""
    cuts = draw.rng.integers(0, rows, sequences - 1, endpoint=True)
    if sequences > 2:
        cuts[0] = draw.rng.choice([0, cuts[1], rows])
    return np.array([0, *np.sort(cuts), rows])


def item_calls(shape: Shape) -> Iterator[Call]:
    """Rows and a mask, and then with offsets too."""
    if shape:
        yield call(shape, (shape[0], 1))
        for sequences in (1, 4, 37):
            yield call(shape, (sequences, 1), (sequences + 1,))


def masked_items(draw: Draw, skipped: int = 0) -> list[Array]:
    shape, masked, *ragged = draw.shapes[skipped:]
    uniform = draw.recipe.startswith("all_")
    mask = np.full(masked, draw.recipe == "all_true") if uniform else coins(draw, masked)
    offsets = [_offsets(draw, shape[0], masked[0]) for _ in ragged]
    x = draw.tensor(shape, draw.variables[0])
    return [x, mask, *(dtypes.convert(one, draw.variables[1]) for one in offsets)]


def _lengths(x: Tensor, offsets: Array | None) -> Array:
    return np.ones(len(x), np.int64) if offsets is None else np.diff(offsets)


def _from_lengths(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths)])


def _split(x: Tensor, mask: Array, offsets: Array | None = None) -> tuple[Tensor, ...]:
    chosen, lengths = mask[:, 0], _lengths(x, offsets)
    rows = np.repeat(chosen, lengths)
    return x[rows], x[~rows], _from_lengths(lengths[chosen]), _from_lengths(lengths[~chosen])


routing = families.sequence.but(
    shapes=families.ROWS,
    long=LONG_AXES,
    accuracy=identical,
    dtypes=ALL,
    other_dtypes=INDICES,
    indices=("offsets", "true_offsets", "false_offsets"),
    calls=item_calls,
    data=("normal", "special", "large", "all_true", "all_false"),
)


@routing(
    types="T,bool,U->T,T,U",
    outputs=("if_true", "if_false", "true_offsets", "false_offsets"),
    inputs=masked_items,
)
def split_lod_tensor(x: Tensor, mask: Tensor, offsets: Tensor = None) -> tuple[Tensor, ...]:
    """The items whose mask is true, and the rest. Without offsets, each row is an item."""
    return _split(x, mask, offsets)


def _halves(draw: Draw) -> list[Array]:
    """The case gives the result's shape for both halves, whose own depend on the mask."""
    x, mask, *ragged = masked_items(draw, skipped=1)
    if_true, if_false, *offsets = _split(x, mask, *ragged)
    kept = [dtypes.convert(one, draw.variables[1]) for one in offsets if ragged]
    return [if_true, if_false, mask, *kept]


@routing(
    types="T,T,bool,U->T,U",
    outputs=("out", "offsets"),
    calls=lambda shape: (call(shape, *one.shapes) for one in item_calls(shape)),
    inputs=_halves,
)
def merge_lod_tensor(
    if_true: Tensor,
    if_false: Tensor,
    mask: Tensor,
    true_offsets: Tensor = None,
    false_offsets: Tensor = None,
) -> tuple[Tensor, Tensor]:
    """Each item is the next unused one of the input that its mask names."""
    chosen, lengths = mask[:, 0], np.zeros(len(mask), np.int64)
    lengths[chosen] = _lengths(if_true, true_offsets)
    lengths[~chosen] = _lengths(if_false, false_offsets)
    destinations = np.argsort(~np.repeat(chosen, lengths), kind="stable")
    return np.concatenate([if_true, if_false])[np.argsort(destinations)], _from_lengths(lengths)


def _best_paths(emission: Array, transition: Array, starts: Array, lengths: Array) -> Array:
    """Viterbi's recursion, on all sequences in step. A row that is in none gets -1."""
    start, end, steps = transition[0], transition[1], transition[2:]
    scores, origins = start + emission, np.zeros(emission.shape, np.int64)
    later = [starts[lengths > step] + step for step in range(1, lengths.max(initial=0))]
    for rows in later:
        arrivals = scores[rows - 1, :, None] + steps
        origins[rows], scores[rows] = arrivals.argmax(1), arrivals.max(1) + emission[rows]
    tags, last = np.full(len(emission), -1), (starts + lengths - 1)[lengths > 0]
    tags[last] = np.argmax(scores[last] + end, 1)
    for rows in reversed(later):
        tags[rows - 1] = origins[rows, tags[rows]]
    return tags


def _decoded(emission: Array, transition: Array, bounds: Array) -> Array:
    """The best tags, and -1 at padding."""
    if emission.ndim == 2:
        return _best_paths(emission, transition, bounds[:-1], np.diff(bounds))
    count, longest, tags = emission.shape
    rows, starts = emission.reshape(count * longest, tags), np.arange(count) * longest
    return _best_paths(rows, transition, starts, bounds).reshape(count, longest)


def _taggings(shape: Shape) -> Iterator[Call]:
    if len(shape) in (2, 3) and shape[-1]:
        tags = shape[-1]
        for bounds in [shape[:1]] if len(shape) == 3 else [(2,), (6,), (shape[0] + 7,)]:
            yield call(shape, (tags + 2, tags), bounds)
            yield call(shape, (tags + 2, tags), bounds, shape[:-1])


def _scores(draw: Draw) -> list[Array]:
    """Multiples of 1/4, whose sums are exact, so that a tie is one in every precision."""
    shape, square, (count,), *labelled = draw.shapes
    most = 1 if draw.recipe == "ties" else 32
    emission, transition = (draw.rng.integers(-most, most + 1, one) / 4 for one in (shape, square))
    if draw.recipe == "normal":
        # The first tag of a path is then not 0.
        transition[0, 0] = -64
    elif draw.recipe == "inf":
        transition[draw.rng.random(square) < 0.3] = -np.inf
    if len(shape) == 2:
        bounds = _offsets(draw, shape[0], count - 1)
    else:
        bounds = draw.rng.integers(0, shape[1], count, endpoint=True)
        bounds[:1] = shape[1]
    inputs = [emission, transition, bounds]
    if labelled:
        path = np.maximum(_decoded(*inputs), 0)
        inputs.append(np.where(coins(draw, path.shape), path, (path + 1) % shape[-1]))
    return [dtypes.convert(*pair) for pair in zip(inputs, draw.types, strict=False)]


@families.sequence(
    accuracy=exact,
    dtypes=FLOATS,
    other_dtypes=INDICES,
    types="T,T,U->int64",
    indices=("bounds", "labels"),
    calls=_taggings,
    inputs=_scores,
    data=("normal", "ties", "inf"),
    # rows, tags; or sequences, rows, tags
    shapes=[(0, 3), (1, 1), (11, 5), (300, 9), (1, 1, 2), (3, 0, 2), (5, 7, 3), (2, 33, 17)],
    # Past 2^15 only, since the reference takes a row at a time.
    long=[(32801, 2), (32801, 2, 2)],
)
def crf_decoding(
    emission: Tensor, transition: Tensor, bounds: Tensor, labels: Tensor = None
) -> Tensor:
    """Each sequence's best tags or, given labels, 1 where they agree. Padding gives 0.

    The emission is (rows, tags) with offsets for `bounds`, or (sequences, rows, tags) with lengths.
    The transition's rows score the first tag, the last, and then a step from each tag. Ties go to
    the lowest tag.
    """
    tags = _decoded(emission, transition, bounds)
    return np.maximum(tags, 0) if labels is None else (tags == labels) & (tags >= 0)
