"""The digest from which a failure is drawn. Its size does not grow with the output's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from opgate.checks import location
from opgate.checks.check import Part
from opgate.dtypes import Array
from opgate.results.picture import LEVELS, Picture

_FEWEST = 8  # values, for there to be anything to see
_MOST_CELLS, _MOST_ROWS = 48, 24
_LARGEST_EXCESS = 1e12  # so that a sum of squares stays within float32
_POINTS = 40  # of wrong values, and as many of right ones

Point = tuple[float, float, bool]


@dataclass
class WrongOutput:
    """Gathers what is wrong in one output, which may be judged in pieces."""

    name: str
    shape: list[int]
    _masks: list[tuple[Sequence[int], Array]] = field(default_factory=list)
    _squares: list[tuple[Sequence[int], Array]] = field(default_factory=list)
    _points: list[Point] = field(default_factory=list)

    def extend(self, part: Part) -> None:
        """To take in a further piece, right or wrong."""
        self.shape = np.maximum(self.shape, np.add(part.start, part.got.shape)).tolist()

    def add(self, part: Part, mask: Array, excess: Array, together: bool) -> None:
        """`excess` is each value's error, divided by its bound if it has one."""
        if together:
            sizes = np.where(mask, np.fmin(excess, _LARGEST_EXCESS), 0)
            self._squares.append((part.start, sizes.astype("float32") ** 2))
        else:
            self._masks.append((part.start, mask))
        with np.errstate(all="ignore"):
            right = ~mask & (excess <= (0 if part.expected.bound is None else 1))
            for chosen, wrong in ((mask, True), (right, False)):
                places = _evenly(np.flatnonzero(chosen))
                want = part.expected.value.flat[places].astype(np.float64)
                error = part.got.flat[places].astype(np.float64) - want
                self._points += [
                    (float(f"{x:.3g}"), float(f"{y:.3g}"), wrong)
                    for x, y in zip(want, error, strict=True)
                    if abs(x) < 1e300 and abs(y) < 1e300
                ]

    def described(self, named: bool) -> tuple[str, Picture | None]:
        """In words, and as a picture."""
        if np.prod(self.shape) < _FEWEST:
            return "", None
        of, pieces = f" of {self.name}" * named, self._masks or self._squares
        weights = np.zeros(self.shape, pieces[0][1].dtype)
        for start, own in pieces:
            weights[tuple(map(slice, start, np.add(start, own.shape)))] += own
        words = (location.of_wrong if self._masks else location.of_errors)(weights, of)
        return words, self._picture(weights)

    def _picture(self, weights: Array) -> Picture:
        long = [axis for axis, length in enumerate(self.shape) if length > 1]
        profiles = {axis: weights.mean(location.others(weights, axis)) for axis in long}
        # The map shows the two axes along which the wrong values are least evenly spread.
        uneven = sorted(long, key=lambda axis: (round(_unevenness(profiles[axis]), 1), axis))
        down, across = sorted(uneven[-2:]) if long[1:] else (None, None)
        rows = []
        if down is not None and across is not None:
            plane = weights.mean(location.others(weights, down, across))
            rows = _levels(_binned(_binned(plane, _MOST_ROWS).T, _MOST_CELLS).T)
        points = [
            point
            for wrong in (False, True)
            for own in [[one for one in self._points if one[2] == wrong]]
            for point in map(own.__getitem__, _evenly(np.arange(len(own))))
        ]
        return Picture(
            self.name,
            self.shape,
            [
                _levels(_binned(profiles[axis], _MOST_CELLS)[None])[0] if axis in long else ""
                for axis in range(weights.ndim)
            ],
            [axis for axis in (down, across) if axis is not None],
            rows,
            points,
        )


def _unevenness(profile: Array) -> float:
    return float(1 - profile.mean() / profile.max()) if profile.any() else 0.0


def _evenly(places: Array) -> Array:
    steps = np.linspace(0, places.size - 1, min(places.size, _POINTS))
    return np.asarray(places[steps.round().astype(int)])


def _binned(x: Array, most: int) -> Array:
    """Means along the first axis. A cell spans a power of two, so that tiles end where cells do."""
    width = 1 << ((len(x) - 1) // most).bit_length()
    starts = np.arange(0, len(x), width)
    return np.asarray((np.add.reduceat(x, starts).T / np.diff([*starts, len(x)])).T)


def _levels(cells: Array) -> list[str]:
    """Rounded up, so that a single wrong value shows."""
    found = np.ceil(LEVELS * (cells / (cells.max() or 1))).astype(int)
    return ["".join(map(str, row)) for row in found]
