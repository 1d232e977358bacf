"""What a known issue's `where` can ask about the elements of one result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.checks.check import Check, Part
from opgate.checks.compare import compare
from opgate.dtypes import FLOATS, FORMATS, Array
from opgate.errors import unknown
from opgate.library.conditions import Scope
from opgate.oracle.cache import ReferenceCache
from opgate.oracle.problem import Expected


def element_scope(check: Check, part: Part, outputs: Sequence[Array]) -> Scope:
    """An operator's own input or attribute keeps its name, should that be `bound` or `buffer`."""
    bound = _finite_bound(part.expected)
    general = {
        "bound": bound,
        "answers": list(outputs),
        "close": partial(_close, part.expected.dtype, bound),
        "as_if": partial(_as_if, check, part, outputs),
        "want_if": partial(_want_if, check, part, outputs),
        **_backward_scope(check, part, outputs),
    }
    own = {"output": part.name, "want": part.expected.value, "got": part.got}
    return general | part.scope | own


def _finite_bound(expected: Expected) -> Array:
    bound = np.asarray(0.0 if expected.bound is None else expected.bound)
    return np.broadcast_to(np.where(np.isfinite(bound), bound, 0.0), expected.value.shape)


def _place(check: Check, part: Part, outputs: Sequence[Array]) -> int:
    """Which result the part is cut from. The gradients of a list of inputs share one name."""
    named = [place for place, name in enumerate(check.names) if name == part.name]
    return next((one for one in named if np.may_share_memory(outputs[one], part.got)), named[0])


def _span(part: Part) -> tuple[slice, ...]:
    ranges = zip(part.start, part.got.shape, strict=True)
    return tuple(slice(start, start + length) for start, length in ranges)


def _backward_scope(check: Check, part: Part, outputs: Sequence[Array]) -> Scope:
    if not (backward := check.backward):
        return {"buffer": 0.0, "added_to": 0.0, "cotangents": []}
    pairs = [pair for pair in zip(backward.buffers, backward.requests, strict=True) if pair[1]]
    whole, request = pairs[_place(check, part, outputs)]
    with np.errstate(invalid="ignore"):  # a poisoned buffer holds signalling NaNs
        buffer = np.asarray(whole, np.float64)[_span(part)]
    return {
        "buffer": buffer,
        "added_to": np.zeros_like(buffer) if request == "write" else buffer,
        "cotangents": [np.asarray(x, np.float64) for x in backward.cotangents if x is not None],
    }


def _close(dtype: str, bound: Array, got: Array, value: Any, ulps: float = 1) -> Array:
    """Whether `got` is `value`, but for the element's bound and the rounding of `value`."""
    if dtype not in FLOATS:
        return np.asarray(got == value)
    found, value = np.asarray(got, np.float64), np.asarray(value, np.float64)
    error = np.abs(found - value)
    within = np.isfinite(error) & (error <= bound + ulps * FORMATS[dtype].ulp(np.abs(value)))
    rounded = dtypes.convert(value, dtype).astype(np.float64)
    return np.asarray(within | (found == rounded) | (np.isnan(found) & np.isnan(value)))


def _want_if(check: Check, part: Part, outputs: Sequence[Array], /, **changes: Any) -> Array:
    """What would be wanted, had the case these other inputs or attributes."""
    if not check.has_one_answer:
        raise ValueError("this result is judged by its properties; use as_if")
    other = _changed(check, part.scope["inputs"], changes)
    return other.whole(_place(check, part, outputs))[0]


def _as_if(check: Check, part: Part, outputs: Sequence[Array], /, **changes: Any) -> Array:
    """Which elements would be right, had the case these other inputs or attributes.

    A result that is judged by its properties may also be judged again with other `answers`.
    """
    if not check.has_one_answer:
        outputs = changes.pop("answers", outputs)
        parts = _changed(check, part.scope["inputs"], changes).parts(outputs)
        # A property that the changed case does not have is not wrong in it.
        return next((_right(check, one) for one in parts if one.name == part.name), np.array(True))
    other, place = _changed(check, part.scope["inputs"], changes), _place(check, part, outputs)
    blanks = [np.zeros(shape, part.got.dtype) for shape in other.catalog_shapes]
    right = np.zeros(blanks[place].shape, bool)
    if right.size != part.got.size:
        return np.array(False)
    blanks[place] = part.got.reshape(right.shape)
    for piece in other.parts(blanks):
        if _place(other, piece, blanks) == place:
            right[_span(piece)] = _right(check, piece)
    return right.reshape(part.got.shape)


def _right(check: Check, part: Part) -> Array:
    wrong = compare(part.expected, part.got, check.poisoned).wrong
    return np.asarray(~np.any(list(wrong.values()), axis=0))


def _changed(check: Check, inputs: Sequence[Array], changes: dict[str, Any]) -> Check:
    data, op = check.data, check.data.op
    names = op.input_names(len(inputs))
    for name in changes.keys() - {*names, *op.attributes}:
        raise ValueError(unknown("input or attribute", name, [*names, *op.attributes]))
    inputs = [
        dtypes.convert(changes[name], dtypes.name_of(x)) if name in changes else x
        for name, x in zip(names, inputs, strict=True)
    ]
    attrs = {name: value for name, value in changes.items() if name in op.attributes}
    # An expression may give an attribute any value, even one that its text does not tell apart.
    data = replace(
        data.with_inputs(inputs, op), attrs={**data.attrs, **attrs}, cache=ReferenceCache()
    )
    other = check.with_data(data)
    if other.refusal:
        raise ValueError(f"the binding does not take that case: {other.refusal}")
    return other
