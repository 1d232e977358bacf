"""Chains of operators, in which each one reads what the library itself has just written."""

import numpy as np

from opgate.api import (
    ALL,
    INDICES,
    NUMBERS,
    Array,
    Axes,
    Draw,
    Tensor,
    broadcasting,
    call,
    exact,
    identical,
    mask,
    plain,
    reducing,
)
from opgate.ops import families
from opgate.ops.elementwise.logic import mostly, ordered_pair
from opgate.ops.nn.ragged import item_calls, masked_items

program = families.program.but(
    accuracy=exact, dtypes=NUMBERS, other_dtypes=("int8", "int32", "int64", "float32")
)


def _choices(draw: Draw) -> list[Array]:
    return [mask(draw, draw.shapes[0], draw.types[0]), *draw.tensors()[1:]]


@program(
    accuracy=identical,
    types="U,T->T",
    indices=("condition",),
    calls=lambda shape: [call(shape, shape, shape)],
    inputs=_choices,
    data=("normal", "special", "large"),
)
def cast_then_where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return np.where(plain(condition).astype(bool), x, y)


@program(
    types="T->U",
    calls=reducing,
    inputs=lambda draw: mostly(draw, True),
    data=("all_true", "normal", "faint", "last_false"),
    differentiable=False,
)
def cast_then_all_then_cast(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.all(x.astype(bool), axis, keepdims=keepdims)


@program(
    types="T->U",
    indices=("x", "y"),  # a float result must not make floats of the integers that are compared
    calls=broadcasting,
    inputs=ordered_pair,
    data=("normal", "ties", "special", "large"),
)
def less_then_cast(x: Tensor, y: Tensor) -> Tensor:
    return x < y


@program(
    accuracy=identical,
    dtypes=ALL,
    other_dtypes=INDICES,
    types="T,bool,U->T,U",
    outputs=("out", "out_offsets"),
    indices=("offsets",),
    calls=item_calls,
    inputs=masked_items,
    data=("normal", "special", "large", "all_true", "all_false"),
)
def split_then_merge(x: Tensor, mask: Tensor, offsets: Tensor = None) -> tuple[Tensor, Tensor]:
    """merge_lod_tensor undoes split_lod_tensor, empty sequences included."""
    return x, np.arange(len(x) + 1) if offsets is None else offsets
