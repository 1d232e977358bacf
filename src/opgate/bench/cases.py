"""Which cases `bench` times."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opgate.cases import matrix
from opgate.cases.matrix import Matrix
from opgate.config.plan import Plan, Target
from opgate.dtypes import Shape
from opgate.oracle import pieces
from opgate.spec.calls import Call
from opgate.spec.case import Case
from opgate.spec.operator import Operator

_PREFERRED = ("float32", "int32", "int64", "float64", "float16")
_PREFERRED_OTHER = ("float32", "pyfloat", "bool", "int32")
_FORMS_TRIED = 12


def sized(op: Operator, given: Matrix, wanted: Sequence[Shape]) -> tuple[Operator, list[Shape]]:
    """The shapes to time. An operator that takes none of them gets its matrix's largest."""
    if shapes := [shape for shape in wanted if any(op.calls(shape))]:
        return op, shapes
    usable = [shape for shape in given.shapes if any(op.calls(shape))]
    largest = max(usable, key=math.prod)
    if op.split is not pieces.by_element:
        return op, [largest]

    # An elementwise operator takes any shape, whichever ones its tests are limited to.
    def calls(shape: Shape) -> Iterator[Call]:
        for call in op.calls(largest):
            if set(call.shapes) <= {largest, ()}:
                yield call._replace(shapes=tuple(one and shape for one in call.shapes))

    return replace(op, calls=calls), list(wanted)


def choices(plan: Plan, target: Target, name: str) -> Iterator[list[Case]]:
    """For each size and dtype, cases in order of preference. A binding times the first it takes."""
    op, given = target.operator(name), target.matrices[name]
    op, shapes = sized(op, given, target.bench_shapes.get(name, op.bench_shapes))
    # What converts between two dtypes is timed on two. Other second dtypes, such as a sampler's
    # parameters or a layer's statistics, are float32 as they are in a model.
    converts = op.types.partition("->")[2] in ("U", "promoted", "real")
    others = ("int32", "int64") if op.indices else (*["float16"] * converts, *_PREFERRED_OTHER)

    def rank(variables: tuple[str, ...]) -> list[int]:
        orders = zip(variables, (_PREFERRED, others), strict=False)
        return [(*order, dtype).index(dtype) for dtype, order in orders]

    for shape in shapes:
        calls = [one for one in matrix.calls(op, given, shape) if one.place < _FORMS_TRIED]
        calls.sort(key=lambda one: (rank(one.variables), _is_trivial(op, one.call), one.place))
        for dtype in plan.dtypes or [""]:
            if found := [
                op.case(one.variables, one.call, op.recipes_for(one.variables)[0])
                for one in calls
                if dtype in ("", one.variables[0])
            ]:
                yield found


def _is_trivial(op: Operator, call: Call) -> bool:
    """A layer's first call has a window of one element or of all, which few models do."""
    windowed = "pad" in op.attributes and "pad" not in call.attrs
    return op.family == "nn" and (windowed or 1 in map(call.attrs.get, ("scale", "width")))


def backward(op: Operator, case: Case) -> Case | None:
    if not any(op.differentiated(case.dtypes, Call(case.shapes, case.attrs))):
        return None
    return replace(case, data=op.gradient_data[0], grad="write")
