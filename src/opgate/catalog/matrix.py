"""Crossing an operator with its shapes and dtypes to get its cases."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from opgate.catalog.case import Case
from opgate.catalog.model_sizes import model_sizes
from opgate.catalog.operator import Form, Operator
from opgate.dtypes import Shape

# Model-sized cases with more elements than this get only the recipes below.
_SMALL = 1 << 19
_AT_SCALE = ("normal", "exact")


@dataclass(frozen=True)
class Matrix:
    shapes: Sequence[Shape]
    dtypes: Sequence[str]


def cases(op: Operator, matrix: Matrix, tier: str = "quick") -> list[Case]:
    found = list(_from_matrix(op, matrix))
    if tier != "quick":
        found += _from_models(op)
    return list({case.id: case for case in found}.values())


def largest_input(case: Case | Form) -> int:
    return max(map(math.prod, case.shapes), default=0)


def _from_matrix(op: Operator, matrix: Matrix) -> Iterator[Case]:
    choices = [[dtype for dtype in valid if dtype in matrix.dtypes] for valid in op.variables]
    calls = [call for shape in matrix.shapes for call in op.forms(shape)]
    for variables in product(*choices):
        recipes = op.recipes_for(variables)
        for call in calls:
            # Inputs with no elements are the same under every recipe.
            for recipe in recipes if largest_input(call) else recipes[:1]:
                yield op.case(variables, call, recipe)


def _from_models(op: Operator) -> Iterator[Case]:
    for sized in model_sizes():
        for variables in sized.dtypes if sized.op == op.name else ():
            for recipe in op.recipes_for(variables):
                if recipe in _AT_SCALE or largest_input(sized.call) <= _SMALL:
                    yield op.case(variables, sized.call, recipe)
