"""Windows that slide over the spatial axes of an (N, C, ...) tensor."""

import math
from dataclasses import dataclass

import numpy as np

from opgate.api import Array, Problem, Shape, Tensor, scatter_add

# A value for each spatial axis. None is a stride or dilation of 1, or no padding.
PerAxis = tuple[int, ...] | None


@dataclass(frozen=True)
class Windows:
    """`rounding` settles a last window that overhangs the padding.

    `floor` drops it and `ceil` keeps it. With `same`, a window starts at every stride.
    """

    size: Shape
    kernel: Shape
    stride: PerAxis = None
    pad: PerAxis = None
    dilate: PerAxis = None
    rounding: str = "floor"

    def _axes(self) -> list[tuple[int, int, int, int, int]]:
        ones, zeros = (1,) * len(self.size), (0,) * len(self.size)
        steps = self.stride or ones, self.pad or zeros, self.dilate or ones
        return list(zip(self.size, self.kernel, *steps, strict=True))

    @property
    def counts(self) -> Shape:
        """How many windows there are along each axis."""
        up = {"floor": 0, "ceil": 1}.get(self.rounding)
        return tuple(
            (n + 2 * p - d * (k - 1) - 1 + up * (s - 1)) // s + 1 if up is not None else -(-n // s)
            for n, k, s, p, d in self._axes()
        )

    @property
    def fit(self) -> bool:
        return all(0 < d * (k - 1) + 1 <= n + 2 * p and n for n, k, _, p, d in self._axes())

    def _coordinates(self) -> list[Array]:
        """Along each axis, where each tap of each window lies: arrays of (taps, windows)."""
        taps, windows = (
            np.indices(one).reshape(len(one), -1) for one in (self.kernel, self.counts)
        )
        return [
            tap[:, None] * d + window * s - p
            for tap, window, (_, _, s, p, d) in zip(taps, windows, self._axes(), strict=True)
        ]

    def inside(self, *, padded: bool = False) -> Array:
        """Which taps fall on the input, or with `padded` on the input or its padding."""
        along = zip(self._coordinates(), self._axes(), strict=True)
        return np.asarray(
            np.all(
                [(at >= -p * padded) & (at < n + p * padded) for at, (n, _, _, p, _) in along], 0
            )
        )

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


def last(rank: int, **settings: Shape) -> dict[str, Shape]:
    """Settings written for three spatial axes, cut down to the last `rank`."""
    return {name: values[-rank:] for name, values in settings.items()}
