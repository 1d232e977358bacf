"""Sampling images on grids. A grid is (N, 2, H, W): x and then y, with ±1 at the corner pixels.

With `align_corners`, ±1 is at the centres of those pixels. Without, it is at their outer edges.
"""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import (
    FLOATS,
    Array,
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
from opgate.ops.sizes import SMALL_IMAGE_BATCH

grids = families.nn.but(accuracy=carried, dtypes=FLOATS, data=("normal", "ties", "nan"))


def _has_corners(shape: Shape) -> bool:
    return len(shape) == 4 and min(shape[2:]) > 1


def _affine_grid(theta: Tensor, size: Shape, align_corners: bool = True) -> Tensor:
    rows, columns = np.indices(size)
    a, b, shift = (np.reshape(theta, (len(theta), 2, 3, 1, 1))[:, :, n] for n in range(3))
    if not align_corners:
        return (a * (2 * columns + 1) / size[1] - a) + (b * (2 * rows + 1) / size[0] - b) + shift
    return (a * columns * 2 / (size[1] - 1) - a) + (b * rows * 2 / (size[0] - 1) - b) + shift


def _affine_grids(shape: Shape) -> Iterator[Call]:
    if _has_corners(shape):
        yield call((shape[0], 6), size=shape[2:])
    if len(shape) == 4 and all(shape[2:]):
        yield call((shape[0], 6), size=shape[2:], align_corners=False)


@grids(calls=_affine_grids, optional=("align_corners",))
def affine_grid(theta: Tensor, *, size: Shape, align_corners: bool = True) -> Tensor:
    """Each row of theta is a 2-by-3 matrix, which maps (x, y, 1).

    ±1 is at the centres of the corner pixels or, without `align_corners`, at their outer edges.
    """
    return _affine_grid(theta, size, align_corners)


@grids(calls=lambda shape: [call((shape[0], 2, *shape[2:]))] if _has_corners(shape) else [])
def flow_grid(flow: Tensor) -> Tensor:
    """The grid that moves each pixel by `flow`, which is in pixels."""
    last_pixel = np.reshape(flow.shape[:1:-1], (2, 1, 1)) - 1
    return (flow + np.indices(flow.shape[2:])[::-1]) * 2 / last_pixel - 1


def _sampled(x: Tensor, grid: Tensor, align_corners: bool = True) -> Tensor:
    """Every pixel is weighed by a tent, so that the kinks at whole pixels are in the formula."""

    def tent(coordinate: Tensor, length: int) -> Tensor:
        across = coordinate[:, None, :, :, None] + 1
        at = across * (length - 1) / 2 if align_corners else (across * length - 1) / 2
        return np.maximum(1 - np.abs(at - np.arange(length)), 0)

    def weighed(weights: Tensor, values: Tensor) -> Tensor:
        reached = (plain(weights) > 0) | np.isfinite(values)
        return np.sum(weights * np.where(reached, values, 0), -1)

    rows = weighed(tent(grid[:, 0], x.shape[3])[..., None, :], x[:, :, None, None])
    return weighed(tent(grid[:, 1], x.shape[2]), rows)


def _samplings(shape: Shape) -> Iterator[Call]:
    if len(shape) == 4 and all(shape[2:]):
        yield from (call(shape, (shape[0], 2, *size)) for size in [(3, 4), (1, 1)])
        yield call(shape, (shape[0], 2, 3, 4), align_corners=False)


def _image_and_grid(draw: Draw) -> list[Array]:
    """Points lie between pixels, some outside the image; with `ties`, on pixels and edges too."""
    (shape, points), dtype = draw.shapes, draw.types[0]
    size = np.reshape(shape[:1:-1], (2, 1, 1))
    at = draw.rng.integers(-2, size + 1, points) + draw.rng.uniform(0.1, 0.9, points)
    at[..., 0, 0] = np.clip(at[..., 0, 0], 0.5, size[:, 0, 0] - 1.5)
    grid = at * 2 / np.maximum(size - 1, 1) - 1
    if not draw.attrs["align_corners"]:
        grid = (at * 2 + 1) / size - 1
    if draw.recipe == "ties":
        grid = draw.rng.integers(-3, 4, points) / 2
    return [draw.tensor(shape, dtype), dtypes.convert(grid, dtype)]


@grids(
    calls=_samplings,
    inputs=_image_and_grid,
    optional=("align_corners",),
    overlap=lambda problem: math.prod(problem.inputs[1].shape[2:]),
    bench_shapes=SMALL_IMAGE_BATCH,
)
def grid_sample(x: Tensor, grid: Tensor, *, align_corners: bool = True) -> Tensor:
    """Bilinear, with zeros outside the image.

    ±1 is at the centres of the corner pixels or, without `align_corners`, at their outer edges.
    """
    return _sampled(x, grid, align_corners)


def _transformations(shape: Shape) -> Iterator[Call]:
    if len(shape) == 4 and all(shape[2:]):
        yield from (call(shape, (shape[0], 6), size=size) for size in [(3, 4), (5, 2)])


def _image_and_theta(draw: Draw) -> list[Array]:
    """`normal` stays inside the image, `identity` lands on its edges, and `outside` leaves it."""
    (shape, matrices), dtype = draw.shapes, draw.types[0]
    zoom, noise = {"normal": (0.6, 0.12), "identity": (1, 0), "outside": (1.2, 0.5)}[draw.recipe]
    theta = zoom * np.eye(2, 3).ravel() + draw.rng.uniform(-noise, noise, matrices)
    return [draw.tensor(shape, dtype), dtypes.convert(theta, dtype)]


@grids(
    calls=_transformations,
    inputs=_image_and_theta,
    data=("normal", "identity", "outside"),
    gradient_data=("normal", "outside"),
    bench_shapes=SMALL_IMAGE_BATCH,
)
def spatial_transformer(x: Tensor, theta: Tensor, *, size: Shape) -> Tensor:
    return _sampled(x, _affine_grid(theta, size))
