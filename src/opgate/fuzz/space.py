"""What may be drawn for an operator on a target. All of it follows from existing descriptions."""

import math
from copy import copy

from opgate.cases.matrix import ALL_GRADIENTS, largest_input
from opgate.config.plan import Plan, Target
from opgate.dtypes import SCALARS, Shape
from opgate.spec.calls import Call

Variables = tuple[str, ...]

AXES = ("axis", "axes")  # the attributes that name axes of the input

# Shrinking moves towards the first.
_PLAINEST_FIRST = ("float32", "float64", "int32", "int64", "float16")
# An operator that takes some rank at all has a call for one of these, or of its matrix's shapes.
_PROBES = [
    *((size,) * rank for size in (2, 3, 4) for rank in range(7)),
    *((2, 3, 2, 1, 2, *[1] * extra) for extra in range(2, 12)),
]


# Not a dataclass, whose every field Hypothesis would spell out in the name of each strategy.
class Space:
    def __init__(self, plan: Plan, target: Target, name: str) -> None:
        self.op, self.bindings = target.operator(name), target.library.bindings[name]
        matrix, self.most_axes = target.matrices[name], plan.fuzzing.rank
        bound = {variables for binding in self.bindings for variables in binding.bodies}
        listed = (one for one in bound if set(one) <= {*matrix.dtypes, *SCALARS})
        self.variables = sorted(filter(plan.selects, listed), key=_plainness)
        self.has_gradients = any(binding.entry.gradients for binding in self.bindings) and any(
            any(self.op.differentiated(one, len(self.op.tensors))) for one in self.variables
        )

        # The matrix says which kinds of shape apply, and what the reference can afford.
        forms = {shape: list(self.op.calls(shape)) for shape in matrix.shapes}
        self.whole_vectors = False
        shapes = [shape for shape in forms if forms[shape]]
        self.empties = any(0 in shape for shape in shapes)
        self.longest = max((size for shape in shapes for size in shape), default=1)
        self.elements = max(map(math.prod, shapes), default=1)
        self.largest = max((largest_input(one) for own in forms.values() for one in own), default=0)
        # An operator that counts axes from the end has no fixed place for them.
        axes = (one.attrs.get(key) for own in forms.values() for one in own for key in AXES)
        self.any_axis = any("-" in repr(given) for given in axes)
        ranks = {
            len(shape)
            for shape in (*shapes, *_PROBES)
            if len(shape) <= self.most_axes + 1  # as (M, K, N) gives two matrices
            for call in self.op.calls(shape)
            if max(map(len, call.shapes or [shape])) <= self.most_axes
        }
        self.ranks = sorted(ranks)  # of the shapes from which its calls derive

    def of_whole_vectors(self) -> "Space":
        """For a kernel that takes only such rows, which few sizes drawn at random are."""
        other = copy(self)
        other.whole_vectors = True
        return other

    def forms(self, shape: Shape, gradient: bool = False) -> list[Call]:
        largest = min(self.largest, ALL_GRADIENTS) if gradient else self.largest
        return [
            call
            for call in self.op.calls(shape)
            if largest_input(call) <= largest
            and max(map(len, call.shapes or [shape])) <= self.most_axes
        ]

    def suits(self, variables: Variables, call: Call, grad: str | None = None) -> bool:
        op = self.op
        types = zip(op.input_dtypes(variables, len(call.shapes)), call.shapes, strict=True)
        if not op.admits(variables, call) or any(dtype in SCALARS and one for dtype, one in types):
            return False
        bound = any(binding.takes(variables, grad) for binding in self.bindings)
        return bound and (not grad or any(op.differentiated(variables, call)))


def _plainness(variables: Variables) -> tuple[int, list[int], Variables]:
    places = [
        _PLAINEST_FIRST.index(dtype) if dtype in _PLAINEST_FIRST else len(_PLAINEST_FIRST)
        for dtype in variables
    ]
    return len(set(variables)), places, variables
