"""Saying where in an output its wrong values lie: in the last tile, one head, or one lane.

Every sentence is true of every wrong value. It is said only if chance would not explain it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from opgate.dtypes import Array

_CHANCE = 0.01  # that so many values, placed at random, would fit a sentence
# A sentence that was the best of many must be less likely still.
_CHANCE_OF_SEARCHED = 1e-5
_LISTED = 4
_WIDEST_BLOCK = 256
_STANDING_OUT, _FEWEST_IN_A_MEAN = 4, 32


class _Region(NamedTuple):
    words: str  # to follow "all wrong values"
    share: float  # of the output
    effort: float = 2.5  # to read it, in clauses. Each must narrow things down to be worth it


def of_wrong(wrong: Array, of: str = "") -> str:
    """Where a mask is true, or nothing if it has no pattern. `of` is like " of grad_x"."""
    count = int(np.count_nonzero(wrong))
    if count in (0, wrong.size):
        return ""
    found = [*_by_axes(wrong, count), *_flat_tail(wrong, count), *_edges(wrong, count)]
    if not found:
        return ""
    best = min(found, key=lambda one: one.share * 1.2**one.effort)
    if count == 1:
        return f"the wrong value{of} is the last one" if wrong.flat[-1] else ""
    return f"all wrong values{of} {best.words}"


def of_errors(squares: Array, of: str = "") -> str:
    """For values that are wrong only together: where their squared errors stand out, if at all."""
    clauses = []
    for axis, length in enumerate(squares.shape):
        if length > 1 and squares.size // length >= _FEWEST_IN_A_MEAN:
            means = squares.mean(others(squares, axis), dtype=np.float64)
            hot = means > (means.max() + means.min()) / 2
            places = np.flatnonzero(hot)
            apart = hot.any() and means[hot].min() > _STANDING_OUT * np.median(means[~hot])
            if apart and places.size <= length / 2 and np.ptp(places) < places.size:
                clauses.append(f"{_span(places[0], places[-1], length)} on axis {axis}")
    return f"the errors{of} are largest at {' and '.join(clauses)}" if clauses else ""


def others(x: Array, *axes: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(x.ndim) if axis not in axes)


def _by_axes(wrong: Array, count: int) -> Iterator[_Region]:
    clauses, share = [], 1.0
    for axis, length in enumerate(wrong.shape):
        places = np.flatnonzero(wrong.any(others(wrong, axis)))
        if found := min(_on_an_axis(places, length, count), key=lambda x: x.share, default=None):
            clauses.append(f"{found.words} on axis {axis}")
            share *= found.share
    if clauses:
        yield _Region(f"have {' and '.join(clauses)}", share, len(clauses))


def _on_an_axis(places: Array, length: int, count: int) -> Iterator[_Region]:
    """The plainest come first, and so win a tie."""
    low, high = int(places[0]), int(places[-1])
    # An end is named only if it rules out more than a few indices.
    least = min(8, length / 4)
    if low < high:
        begins = low >= least and ((high + 1 - low) / (high + 1)) ** count < _CHANCE
        spare = length - 1 - high
        ends = spare >= least and ((high + 1 - low) / (length - low)) ** count < _CHANCE
        low, high = low if begins else 0, high if ends else length - 1
    share = (high + 1 - low) / length
    # Any one value has some index, so the first says nothing unless that is the last.
    if share ** (count - (low == high < length - 1)) < _CHANCE:
        yield _Region(_span(low, high, length), share)
    if 1 < places.size <= _LISTED and (share := places.size / length) <= 0.5:
        # A few columns of two rows may well be wrong together, since they share their data.
        if count >= 8 * places.size:
            *first, last = map(str, places)
            yield _Region(f"index {', '.join(first)} or {last}", share)
    elif places.size > _LISTED:
        yield from _in_blocks(places, length)


def _in_blocks(places: Array, length: int) -> Iterator[_Region]:
    """The same lanes of each vector, or the same end of each tile."""
    step = int(np.gcd.reduce(np.diff(places)))
    for width in dict.fromkeys([step, *(2**n for n in range(1, _WIDEST_BLOCK.bit_length()))]):
        low, high = int((places % width).min()), int((places % width).max())
        share, blocks = (high + 1 - low) / width, np.unique(places // width).size
        if share <= 0.5 and blocks > 2 and share ** (places.size - 1) < _CHANCE_OF_SEARCHED * 100:
            which = str(low) if low == high else f"{low} to {high}"
            yield _Region(f"an index of {which} modulo {width}", share)


def _span(low: int, high: int, length: int) -> str:
    if low == high:
        return f"index {low}{' (the last)' * int(low == length - 1)}"
    if high == length - 1:
        return f"index {low} or more"
    return f"an index from {low} to {high}" if low else f"an index below {high + 1}"


def _flat_tail(wrong: Array, count: int) -> Iterator[_Region]:
    """An elementwise kernel sees a tensor as one vector."""
    first = int(wrong.argmax())
    share = 1 - first / wrong.size
    if share <= 0.5 and share**count < _CHANCE:
        last = wrong.size - first
        yield _Region(f"are among the last {last:,}, from flat index {first} on", share)


def _edges(wrong: Array, count: int) -> Iterator[_Region]:
    """In the last two axes: the partial tiles of a matrix, or the padded border of an image."""
    if wrong.ndim < 2 or min(wrong.shape[-2:]) < 4:
        return
    down, across = wrong.ndim - 2, wrong.ndim - 1
    plane = np.asarray(wrong.any(others(wrong, down, across)))
    height, width = plane.shape
    # For each number of rows from the top, how many columns from the left are right in them all.
    clean = np.minimum.accumulate(np.where(plane.any(1), plane.argmax(1), width))
    rows = int(np.argmax(clean * np.arange(1, height + 1))) + 1
    columns = int(clean[rows - 1])
    share, spots = 1 - rows * columns / plane.size, min(count, int(plane.sum()))
    if rows < height and columns < width and share < 0.8 and share**spots < _CHANCE_OF_SEARCHED:
        lower, right = _span(rows, height - 1, height), _span(columns, width - 1, width)
        yield _Region(f"have {lower} on axis {down}, or {right} on axis {across}", share)
    i, j = np.nonzero(plane)
    depth = int(np.minimum.reduce([i, j, height - 1 - i, width - 1 - j]).max()) + 1
    share = 1 - math.prod(max(one - 2 * depth, 0) for one in plane.shape) / plane.size
    if share < 0.8 and share**spots < _CHANCE_OF_SEARCHED:
        yield _Region(f"lie in a border of {depth} along axes {down} and {across}", share)
