"""Saying what would explain wrong values: a pattern in the error, or a lower precision."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.checks import resolution
from opgate.checks.check import Check, Part
from opgate.checks.compare import compare
from opgate.dtypes import COMPUTE_FLOATS, FLOATS, FORMATS, Array
from opgate.errors import UserError
from opgate.library import conditions
from opgate.oracle.accuracy import Carried, Ulps

_FORMATS = {"float32": "float32", "tf32": "TF32", "float16": "float16", "bfloat16": "bfloat16"}
_FEWEST = 8  # fewer values than this fit any pattern
_LARGEST = 1 << 21  # past so many elements, computing the reference again is too slow


def explain(check: Check, outputs: Sequence[Array], thorough: bool) -> str | None:
    """Only if `thorough` are lower precisions tried, since each takes another reference."""
    if not check.has_one_answer or sum(x.size for x in (*check.data.inputs, *outputs)) > _LARGEST:
        return None
    with np.errstate(all="ignore"):
        if not (part := _first_wrong(check, outputs)):
            return None
        # Among values of every size, a pattern would be that of the largest few.
        pattern = None if check.data.in_tails else _pattern(part)
        found = "; ".join(filter(None, [pattern, _no_gradient(check, part)])) or None
        if found:
            return found
        for search in (_swapped_axes, _rounded_inputs, _lower_precision) if thorough else ():
            # A binding's conditions need not make sense of the other cases that these try.
            with suppress(UserError):
                if found := search(check, outputs):
                    return found
        return None if check.data.in_tails else _pattern_of_the_wrong(part)


def _first_wrong(check: Check, outputs: Sequence[Array]) -> Part | None:
    wrong = (one for one in check.parts(outputs) if compare(one.expected, one.got, False).wrong)
    return next(wrong, None)


def _pattern(part: Part) -> str | None:
    expected = part.expected
    finite = np.isfinite(expected.signal) & np.isfinite(part.got)
    if expected.dtype not in FLOATS or np.count_nonzero(expected.signal[finite]) < _FEWEST:
        return None
    got, want = (x[finite].astype(np.float64) for x in (part.got, expected.value))
    signal, error = expected.signal[finite].astype(np.float64), got - want
    if (got == got[0]).all():
        return f"every value is {got[0]:g}"
    if not error.any():
        return None
    gap = FORMATS[expected.dtype].ulp(want)
    inward = -error * np.sign(want) / gap
    if np.mean((inward > -0.05) & (inward < 1.05)) > 0.95 and np.mean(inward > 0.55) > 0.2:
        return "as if results were truncated, and not rounded to nearest"
    slope, power = error @ signal / (signal @ signal), error @ error
    if np.sum((error - slope * signal) ** 2) < power / 4:
        return f"the error is a uniform {_percent(float(slope))}"
    if np.sum((error - error.mean()) ** 2) < power / 10:
        return f"the error is a uniform offset of {error.mean():+.3g}"
    return None


def _pattern_of_the_wrong(part: Part) -> str | None:
    """For a fault in a part of the output, which the right values would drown."""
    wrong = compare(part.expected, part.got, False).wrong.get("value", np.zeros((), bool))
    if not _FEWEST <= np.count_nonzero(wrong) < wrong.size:
        return None
    got, want = (x[wrong].astype(np.float64) for x in (part.got, part.expected.value))
    if (got == got[0]).all():
        return f"every wrong value is {got[0]:g}"
    if (got == -want).all():
        return "only their sign is wrong"
    error = got - want
    slope = error @ want / (want @ want)
    if np.ptp(want) and np.sum((error - slope * want) ** 2) < error @ error / 16:
        return f"the wrong values are all off by {_percent(float(slope))}"
    return None


def _percent(slope: float) -> str:
    return f"{slope:+.1%}" if abs(slope) >= 1e-3 else f"{100 * slope:+.2g}%"


def _no_gradient(check: Check, part: Part) -> str | None:
    """To a library's autograd, a gradient that is missing is one of zero."""
    if not (check.backward and check.binding.entry.gradients) or part.got.size < _FEWEST:
        return None
    taking_part = zip(check.backward.requests, check.backward.buffers, strict=True)
    request, buffer = [one for one in taking_part if one[0]][check.names.index(part.name)]
    if (part.got != (0 if request == "write" else buffer)).any():
        return None
    return (
        f"as if {part.name} were never computed. A backward pass that returns None for it does "
        "that, and a call that has no backward pass needs `gradients: false`"
    )


def _swapped_axes(check: Check, outputs: Sequence[Array]) -> str | None:
    """Whether the answer is right for (batch, places, heads, features), as many kernels take."""
    data = check.data
    if data.grad or not data.op.impossible or any(x.ndim != 4 for x in (*data.inputs, *outputs)):
        return None
    inputs, answers = ([np.swapaxes(x, 1, 2) for x in some] for some in (data.inputs, outputs))
    if data.op.why_impossible([x.shape for x in inputs], data.attrs):
        return None
    other = copy.copy(check)
    other.data = data.with_inputs(inputs)
    other.scope = check.scope | conditions.input_scope(data.op, inputs, data.attrs)
    other.expect(check.binding.precision(check.scope))
    if list(other.catalog_shapes) != [x.shape for x in answers] or _first_wrong(other, answers):
        return None
    return "as if axes 1 and 2 of each tensor were swapped (transpose them in the binding)"


def _rounded_inputs(check: Check, outputs: Sequence[Array]) -> str | None:
    """Whether the answer is right for rounded inputs: all of them, or a product's two factors."""
    inputs = check.data.inputs
    if check.data.grad or any(dtypes.name_of(x) not in FLOATS for x in inputs):
        return None
    for name, shown in _narrower(inputs).items():
        for count in {len(inputs), min(len(inputs), 2)}:
            rounded = [FORMATS[name].nearest(x.astype(np.float64)) for x in inputs[:count]]
            given = list(map(dtypes.convert, rounded, map(dtypes.name_of, inputs)))
            other = copy.copy(check)
            other.data = check.data.with_inputs([*given, *inputs[count:]])
            other.expect(check.binding.precision(check.scope))
            if other.shapes == check.shapes and not _first_wrong(other, outputs):
                return f"as if the inputs were rounded to {shown} (inputs: {name})"
    return None


def _narrower(inputs: Sequence[Array]) -> dict[str, str]:
    """The formats with fewer digits than some input has."""
    formats = (FORMATS[name] for name in map(dtypes.name_of, inputs) if name in FLOATS)
    digits = max((one.digits for one in formats), default=0)
    return {name: shown for name, shown in _FORMATS.items() if FORMATS[name].digits < digits}


def _has_subnormals(x: Array) -> bool:
    format_ = FORMATS.get(dtypes.name_of(x))
    return bool(format_ and ((x != 0) & (np.abs(x) < format_.smallest_normal)).any())


def _declarations(check: Check, wanted: Sequence[Array]) -> Iterator[tuple[str, dict[str, Any]]]:
    if any(map(_has_subnormals, (*check.data.inputs, *wanted))):
        yield "subnormal numbers were flushed to zero", {"flush_to_zero": True}
    if check.data.in_tails:
        yield "tiny values were right only in absolute terms", {"relative_tails": False}
    if check.data.exact_data:
        yield "sums of small integers were not exact", {"exact_data": False}
    floats = [name for name in map(dtypes.name_of, check.data.inputs) if name in COMPUTE_FLOATS]
    for name, shown in (narrower := _narrower(check.data.inputs)).items():
        yield f"the inputs were rounded to {shown}", {"inputs": name}
    own = [name for name in floats if FORMATS[name].narrow][:1]
    for name in own or [one for one in narrower if one != "tf32"]:
        wide = {"accumulator": "float32"} if FORMATS[name].narrow else {}
        yield f"each step were rounded to {name}", {"working": name, **wide}
        yield f"sums were pairwise, in {name}", {"accumulator": name, "pairwise": True}
        yield f"sums were accumulated in {name}", {"accumulator": name}
        yield f"steps and sums were all in {name}", {"working": name, "accumulator": name}


def _lower_precision(check: Check, outputs: Sequence[Array]) -> str | None:
    """The mildest declaration under which this answer passes a check that could still fail."""
    if not isinstance(check.data.op.accuracy, Carried | Ulps) and not check.backward:
        return None
    declared = check.binding.precision(check.scope)
    wanted = [
        dtypes.convert(one.expected.value, one.expected.dtype) for one in check.parts(outputs)
    ]
    fitting: list[tuple[float, str]] = []
    for text, changes in _declarations(check, wanted):
        if (precision := replace(declared, **changes)) == declared:
            continue
        other = copy.copy(check)
        other.data = replace(check.data, _forward={}, _backward={})
        other.expect(precision)
        parts = list(other.parts(outputs))
        if not any(compare(one.expected, one.got, False).wrong for one in parts):
            found = resolution.of_case(
                (one.name, resolution.of_output(one.expected)) for one in parts
            )
            keys = ", ".join(f"{key}: {str(value).lower()}" for key, value in changes.items())
            if (found or 0) < 1:
                fitting.append((_width(parts), f"as if {text} ({keys})"))
    return min(fitting, key=lambda one: one[0])[1] if fitting else None


def _width(parts: Sequence[Part]) -> float:
    bounds = (one.expected.bound for one in parts if one.expected.bound is not None)
    return sum(float(np.sum(bound, where=np.isfinite(bound))) for bound in bounds)
