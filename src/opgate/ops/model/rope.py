"""Rotary position embedding."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import FORMATS, Array, Bounded, Call, Draw, Shape, Split, Tensor, call
from opgate.ops import families

_CONTEXT = 131072


def _calls(shape: Shape) -> Iterator[Call]:
    if len(shape) != 4 or not shape[3] or shape[3] % 2:
        return
    batch, _, length, size = shape
    shapes, part = (shape, (batch, length)), size // 4 * 2 or 2
    yield call(*shapes)
    yield call(*shapes, interleaved=True)
    yield call(*shapes, *[(2 * length + 3, size // 2)] * 2)
    if length < 200:
        yield call(*shapes, base=500000.0)
        yield call(*shapes, rotary=part)
        yield call(*shapes, interleaved=True, rotary=part, base=1000000.0)
        yield call(*shapes, *[(length + 5, part // 2)] * 2, interleaved=True, rotary=part)


def _inputs(draw: Draw) -> list[Array]:
    """Positions are in no order, and differ between sequences. `distant` ones pass 100,000."""
    shape, places, *tables = draw.shapes
    low, high = (100_000, _CONTEXT) if draw.recipe == "distant" else (0, 3000)
    low, high = (0, tables[0][0]) if tables else (low, high)
    positions = draw.rng.integers(low, high, places)
    positions.reshape(-1)[-1:] = low
    positions.reshape(-1)[:1] = high - 1
    angles = [draw.rng.uniform(-np.pi, np.pi, one) for one in tables[:1]]
    x = draw.tensor(shape, draw.types[0], "normal")
    return [x, positions, *map(np.cos, angles), *map(np.sin, angles)]


def _impossible(
    x: Shape, positions: Shape, cos: Shape | None = None, sin: Shape | None = None, **attrs: Any
) -> Iterator[str]:
    if len(x) != 4 or positions != (x[0], x[2]):
        yield "x is (batch, heads, places, features), and positions is (batch, places)"
    rotary = x[3] if attrs["rotary"] is None else attrs["rotary"]
    if rotary % 2:
        yield f"the rotary size {rotary} is odd, and features turn in pairs"
    if not 0 < rotary <= x[3]:
        yield f"the rotary size {rotary} is not between 2 and the head size {x[3]}"
    if cos != sin or (cos is not None and (cos[1:] != (rotary // 2,) or not cos[0])):
        yield f"cos and sin come together, each with a row of {rotary // 2} for each position"
    if not attrs["base"] > 0:
        yield "base must be above 0"


def _turns(x: Tensor, positions: Array, pairs: int, base: float) -> list[Tensor]:
    """The cosines and sines. Angles are computed in float32 or better, in a backward pass too.

    A frequency may come from `pow`, from the exponential of a rounded logarithm, or from
    multiplying the one before. The angle shares its relative error, which grows with position.
    """
    logs = -np.log(base) * np.arange(pairs) / pairs
    angles = positions[..., None] * np.exp(logs)
    turns = [np.cos(angles), np.sin(angles)]
    if not isinstance(x, Bounded):
        return turns
    ulp = min(x.arithmetic.ulp, FORMATS["float32"].epsilon)
    of_angles = np.abs(angles) * (4 + 2 * np.abs(logs) + 2 * np.arange(pairs))
    error = np.minimum(ulp * (of_angles + (x.arithmetic.ulps or 4)), 2)
    return [Bounded(one, error, x.arithmetic) for one in turns]


def _by_head(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    return Split(inputs[0].shape[1], [1, *[None] * (len(inputs) - 1)], [1])


@families.model(
    types="T,U,T->T",
    other_dtypes=("int32", "int64"),
    indices=("positions",),
    optional=("cos", "sin", "interleaved", "rotary"),
    differentiable=("x",),
    calls=_calls,
    impossible=_impossible,
    inputs=_inputs,
    data=("normal", "distant"),
    gradient_data=("normal", "distant"),
    split=_by_head,
    # batch, heads, places, features
    shapes=[
        (2, 3, 5, 16),
        (1, 1, 1, 2),
        (0, 2, 3, 8),
        (3, 2, 1, 128),
        (1, 4, 17, 80),
        (2, 1, 9, 64),
    ],
    tiled=[(1, 2, 259, 64)],
    long=[(1, 1, 65599, 2)],
    bench_shapes=[(1, 32, 1024, 128)],
    model_sizes={
        "float16+int64, bfloat16+int64, float16+int32, bfloat16+int32": [
            call((1, 32, 4096, 128), (1, 4096), base=500000.0),  # Llama 3 8B
            call((1, 16, 2048, 256), (1, 2048), interleaved=True, rotary=64),  # GPT-J
            call((1, 8, 4096, 128), (1, 4096), *[(_CONTEXT, 64)] * 2),  # Llama 3's keys
        ]
    },
)
def rope(
    x: Tensor,
    positions: Tensor,
    cos: Tensor = None,
    sin: Tensor = None,
    *,
    base: float = 10000.0,
    interleaved: bool = False,
    rotary: int | None = None,
) -> Tensor:
    """Turns the first `rotary` features (all, if None) of (batch, heads, places, features).

    Pair i turns by position·base^(-2i/rotary), or as the tables say at [position, i]. It is the
    features i and i + rotary/2 or, if `interleaved`, 2i and 2i + 1.
    """
    pairs = (x.shape[-1] if rotary is None else rotary) // 2
    places = positions[:, None]
    cos, sin = _turns(x, places, pairs, base) if cos is None else (cos[places], sin[places])
    first = np.arange(pairs) * (2 if interleaved else 1)
    second = first + (1 if interleaved else pairs)
    a, b = x[..., first], x[..., second]
    turned = np.concatenate([a * cos - b * sin, a * sin + b * cos, x[..., 2 * pairs :]], -1)
    return turned[..., np.argsort([*first, *second, *range(2 * pairs, x.shape[-1])])]
