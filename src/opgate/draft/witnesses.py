"""Witnesses to try for a failure, the smallest first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.checks.case_data import CaseData
from opgate.dtypes import Array
from opgate.oracle import pieces
from opgate.results.record import Record
from opgate.spec.case import format_attrs, format_shape

MAX_VALUES = 5000
_CASES_TRIED = 6
_SMALL = 64


def witnesses(failures: Sequence[tuple[Record, CaseData]]) -> Iterator[dict[str, Any]]:
    ordered = sorted(failures, key=lambda one: sum(x.size for x in one[1].inputs))[:_CASES_TRIED]
    for record, data in ordered:
        if alone := worst_alone(record, data):
            yield _entry(data, alone)
    for record, whole in ordered:
        data = _worst_piece(record, whole)
        # A few of its values may do, repeated to fill its shapes.
        for count in () if data.exact_data else (1, 7):
            yield _entry(data, data.inputs, count)
        if sum(x.size for x in data.inputs) <= MAX_VALUES:
            yield _entry(data, data.inputs)


def _worst_piece(record: Record, data: CaseData) -> CaseData:
    """Where results are independent along an axis, just the row that has the worst."""
    op = data.op
    large = sum(x.size for x in data.inputs) > _SMALL and op.split is not pieces.by_element
    if not (large and op.split and record.worst and not data.grad):
        return data
    if not (split := op.split(data.inputs, op.attrs(data.attrs))):
        return data
    at = record.worst.index[split.output_axis(op.outputs.index(record.worst.output))]
    inputs = zip(data.inputs, split.inputs, strict=True)
    return replace(data, inputs=[pieces.cut(x, axis, slice(at, at + 1)) for x, axis in inputs])


def worst_alone(record: Record, data: CaseData) -> list[Array] | None:
    """Of an elementwise operator: the inputs of the worst element, and no others."""
    if not record.worst or data.op.split is not pieces.by_element:
        return None
    spread, index = np.broadcast_arrays(*data.inputs), tuple(record.worst.index)
    if len(index) != spread[0].ndim:  # it is a gradient's, of an input that was broadcast
        return None
    shapes = [() if dtype in dtypes.SCALARS else (1,) for dtype in _types(data)]
    return [np.reshape(x[index], shape) for x, shape in zip(spread, shapes, strict=True)]


def _types(data: CaseData) -> list[str]:
    return data.op.input_dtypes(data.variables, len(data.inputs))


def _entry(data: CaseData, inputs: Sequence[Array], count: int | None = None) -> dict[str, Any]:
    values: dict[str, Any] = {}
    shapes = {}
    variadic = {one.name for one in data.op.tensors if one.kind is one.VAR_POSITIONAL}
    for name, x in zip(data.op.input_names(len(inputs)), inputs, strict=True):
        if name in variadic:
            values.setdefault(name, []).append(_numbers(x))
        elif not x.size or (count and x.size > count):
            values[name], shapes[name] = (
                _numbers(np.resize(x.reshape(-1)[:count], count or 1)),
                format_shape(x.shape),
            )
        else:
            values[name] = _numbers(x)
    entry = {
        "dtype": "+".join(data.variables),
        "inputs": values,
        "shapes": shapes,
        "attrs": ",".join(format_attrs(data.attrs)),
        "grad": data.grad,
        "view": data.view,
        "form": data.form,
        "exact": data.exact_data and not count,
        "tails": bool(data.in_tails),
    }
    return {key: value for key, value in entry.items() if value}


def _numbers(x: Array) -> Any:
    """With the fewest digits that give each value back."""
    if x.ndim:
        return [_numbers(np.asarray(row)) for row in x]
    if dtypes.name_of(x) not in dtypes.FLOATS:
        return x.item()
    if dtypes.spelled(x) == "-nan":
        return "-nan"  # YAML's own NaN has no sign
    return float(x) if dtypes.name_of(x) in dtypes.NOT_IN_NUMPY else float(str(x))
