"""What may be drawn for an operator on a target. All of it follows from existing descriptions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from opgate import catalog
from opgate.catalog.matrix import LARGEST_DIFFERENTIATED, largest_input
from opgate.catalog.operator import Form, Operator
from opgate.config.plan import Plan, Target
from opgate.dtypes import SCALARS, Shape
from opgate.library.model import Binding

Variables = tuple[str, ...]

# Shrinking moves towards the first.
_PLAINEST_FIRST = ("float32", "float64", "int32", "int64", "float16")
# Sizes at which an operator that takes some rank at all has a call of it.
_PROBES = (2, 3, 4, 8)


@dataclass(frozen=True, repr=False)  # Hypothesis would spell it out for every strategy
class Space:
    op: Operator
    bindings: Sequence[Binding]
    variables: Sequence[Variables]  # those that some call is bound for
    ranks: Sequence[int]  # of the shapes from which its calls derive
    most_axes: int  # of an input
    empties: bool  # whether its matrix has a shape with no elements
    # The matrix also says what the reference can afford.
    longest: int
    elements: int
    largest: int  # input

    def calls(self, shape: Shape, variables: Variables, gradient: bool = False) -> list[Form]:
        op, largest = self.op, min(self.largest, LARGEST_DIFFERENTIATED if gradient else math.inf)

        def fits(call: Form) -> bool:
            types = zip(op.input_dtypes(variables, len(call.shapes)), call.shapes, strict=True)
            return (
                largest_input(call) <= largest
                and all(len(one) <= self.most_axes for one in call.shapes)
                and op.admits(variables, call)
                and not any(dtype in SCALARS and one for dtype, one in types)
                and (not gradient or any(op.differentiated(variables, call)))
            )

        return list(filter(fits, op.forms(shape)))

    def has_gradients(self, variables: Variables) -> bool:
        bound = any(binding.takes(variables, "write") for binding in self.bindings)
        return bound and any(self.op.differentiated(variables, len(self.op.tensors)))


def space_of(plan: Plan, target: Target, name: str) -> Space:
    op, matrix, bindings = (
        catalog.operator(name),
        plan.matrices[name],
        target.library.bindings[name],
    )
    allowed = {*matrix.dtypes, *SCALARS}
    bound = {variables for binding in bindings for variables in binding.bodies}
    variables = [one for one in bound if set(one) <= allowed and plan.selects(one)]
    forms = {shape: list(op.forms(shape)) for shape in matrix.shapes}
    shapes = [shape for shape in forms if forms[shape]]
    probes = [
        *shapes,
        *((size,) * rank for size in _PROBES for rank in range(7) if size**rank < 1e5),
    ]
    probes += [(2, 3, 2, 1, 2, *[1] * extra) for extra in range(plan.fuzzing.rank - 4)]
    ranks = {
        len(shape)
        for shape in probes
        for call in op.forms(shape)
        if max(map(len, call.shapes or [shape])) <= plan.fuzzing.rank
    }
    return Space(
        op,
        bindings,
        sorted(variables, key=_plainness),
        sorted(ranks),
        plan.fuzzing.rank,
        any(0 in shape for shape in shapes),
        longest=max((size for shape in shapes for size in shape), default=1),
        elements=max(map(math.prod, shapes), default=1),
        largest=max((largest_input(call) for calls in forms.values() for call in calls), default=0),
    )


def _plainness(variables: Variables) -> tuple[int, list[int], Variables]:
    places = [
        _PLAINEST_FIRST.index(dtype) if dtype in _PLAINEST_FIRST else len(_PLAINEST_FIRST)
        for dtype in variables
    ]
    return len(set(variables)), places, variables
