"""Inputs for network layers, whose first tensor is the data and whose others are parameters."""

from collections.abc import Callable, Sequence

from opgate.api import Array, Draw, Shape, dtypes, exact_total, probes

LAYER = ("normal", "exact", "inf", "nan")


def parameters(draw: Draw) -> list[Array]:
    """Every tensor but the first. They stay finite: 0·∞ would depend on how padding is done."""
    pairs = zip(draw.shapes[1:], draw.types[1:], strict=False)
    if draw.recipe == "exact":
        return [dtypes.convert(draw.rng.choice([-2, -1, 1, 2, 3], s), t) for s, t in pairs]
    return [draw.tensor(shape, dtype, "normal") for shape, dtype in pairs]


def weighted(draw: Draw) -> list[Array]:
    """For sums of products of the data with parameters, over any part of one sample."""
    shape, dtype = draw.shapes[0], draw.types[0]
    if draw.recipe == "sparse":
        return probes.factors(draw, range(min(1, len(shape) - 1), len(shape)))
    if draw.recipe == "cancelling":
        return probes.factors(draw, [1 if "groups" in draw.attrs else -1])
    if draw.recipe != "exact":
        return [draw.tensor(shape, dtype), *parameters(draw)]
    # Each parameter is at most 3, so a quarter of the total leaves room.
    x = draw.sparse(
        shape, dtype, range(min(1, len(shape) - 1), len(shape)), exact_total(dtype) // 4
    )
    return [x, *parameters(draw)]


def normalised(axes: Callable[[Draw], Sequence[int]]) -> Callable[[Draw], list[Array]]:
    """For layers that sum squares over `axes`. `offset` data defeats E[x²] - E[x]²."""

    def inputs(draw: Draw) -> list[Array]:
        shape, dtype = draw.shapes[0], draw.types[0]
        if draw.recipe == "far":
            return [probes.far(draw, shape, dtype), *parameters(draw)]
        x = draw.terms(shape, dtype, tuple(axes(draw)), power=2)
        if draw.recipe == "offset":
            x = dtypes.convert(x + {"float32": 300, "float64": 1e6}.get(dtype, 4), dtype)
        return [x, *parameters(draw)]

    return inputs


def all_but(shape: Shape, axis: int) -> tuple[int, ...]:
    return tuple(other for other in range(len(shape)) if other != axis % len(shape))
