"""Windows that slide over the spatial axes of an (N, C, ...) tensor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opgate.api import Array, Problem, Shape, Tensor, scatter_add

# A value for each spatial axis. None is a stride or dilation of 1, or no padding.
PerAxis = tuple[int, ...] | None


@dataclass(frozen=True)
class Windows:
    """`rounding` settles a last window that overhangs the padding.

    `floor` drops it. `ceil` keeps it, unless it starts past the end of the input. With `same`, a
    window starts at every stride.
    `pad` is on both sides of an axis, unless `pad_end` gives the far side a width of its own.
    """

    size: Shape
    kernel: Shape
    stride: PerAxis = None
    pad: PerAxis = None
    dilate: PerAxis = None
    rounding: str = "floor"
    pad_end: PerAxis = None

    def _axes(self) -> list[tuple[int, int, int, int, int, int]]:
        """For each axis: its length, the kernel, the stride, both paddings and the dilation."""
        ones, zeros = (1,) * len(self.size), (0,) * len(self.size)
        steps = (
            self.stride or ones,
            self.pad or zeros,
            self.pad_end or self.pad or zeros,
            self.dilate or ones,
        )
        return list(zip(self.size, self.kernel, *steps, strict=True))

    @property
    def counts(self) -> Shape:
        """How many windows there are along each axis."""

        def count(n: int, k: int, s: int, p: int, q: int, d: int) -> int:
            if self.rounding not in ("floor", "ceil"):
                return -(-n // s)
            whole, rest = divmod(n + p + q - d * (k - 1) - 1, s)
            return whole + 1 + (self.rounding == "ceil" and rest > 0 and (whole + 1) * s < n + p)

        return tuple(count(*axis) for axis in self._axes())

    @property
    def fit(self) -> bool:
        return all(0 < d * (k - 1) + 1 <= n + p + q and n for n, k, _, p, q, d in self._axes())

    def _coordinates(self) -> list[Array]:
        """Along each axis, where each tap of each window lies: arrays of (taps, windows)."""
        taps, windows = (
            np.indices(one).reshape(len(one), -1) for one in (self.kernel, self.counts)
        )
        return [
            tap[:, None] * d + window * s - p
            for tap, window, (_, _, s, p, _, d) in zip(taps, windows, self._axes(), strict=True)
        ]

    def inside(self, *, padded: bool = False) -> Array:
        """Which taps fall on the input, or with `padded` on the input or its padding."""
        along = [
            (at >= -p * padded) & (at < n + q * padded)
            for at, (n, _, _, p, q, _) in zip(self._coordinates(), self._axes(), strict=True)
        ]
        return np.asarray(np.all(along, 0))

    def _places(self) -> Array:
        """Flat places in one channel. One past the end stands for all that is outside."""
        places = np.ravel_multi_index(self._coordinates(), self.size, mode="clip")
        return np.where(self.inside(), places, math.prod(self.size))

    def gather(self, x: Tensor, outside: float = 0) -> Tensor:
        """From (N, C, ...) to (N, C, taps, windows)."""
        flat = np.reshape(x, (*x.shape[:2], math.prod(self.size)))
        return np.pad(flat, [(0, 0), (0, 0), (0, 1)], constant_values=outside)[..., self._places()]

    def scatter(self, columns: Tensor) -> Tensor:
        """From (N, C, taps, windows) to (N, C, ...), adding where windows overlap."""
        (n, c), length = columns.shape[:2], math.prod(self.size) + 1
        places = np.arange(n * c).reshape(n, c, 1, 1) * length + self._places()
        sums = np.reshape(scatter_add(columns, places, n * c * length), (n, c, length))
        return np.reshape(sums[..., :-1], (n, c, *self.size))


def taps_in(problem: Problem) -> int:
    """No element lies in more windows than the kernel has taps."""
    return math.prod(problem.attrs["kernel"] or ())


def wrong_lengths(shape: Shape, **settings: tuple[float, ...] | None) -> Iterator[str]:
    """Why settings that have a value for each spatial axis do not suit a shape."""
    if len(shape) < 3:
        yield f"the input needs a batch, channels and a spatial axis, and has {len(shape)} axes"
    for name, values in settings.items():
        if values is not None and len(values) != len(shape) - 2:
            yield f"`{name}` needs a value for each of the {len(shape) - 2} spatial axes"


def last(rank: int, **settings: Shape) -> dict[str, Shape]:
    """Settings written for three spatial axes, cut down to the last `rank`."""
    return {name: values[-rank:] for name, values in settings.items()}
