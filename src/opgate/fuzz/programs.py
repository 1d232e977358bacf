"""A strategy for short programs, each step of which may take the result of the one before."""

import math
from collections.abc import Mapping, Sequence

from hypothesis import reject
from hypothesis import strategies as st

from opgate import dtypes
from opgate.cases import injection
from opgate.dtypes import SCALARS, Array
from opgate.fuzz.cases import cases, picks
from opgate.fuzz.space import Space
from opgate.oracle.accuracy import ByProperties
from opgate.spec.case import Case
from opgate.spec.operator import Operator
from opgate.spec.program import Program

_MOST_FURTHER_STEPS = 3
_LARGEST = 2000  # elements in a result that is passed on
_TRIED = 12  # operators, for one step


def can_start(space: Space) -> bool:
    """An answer that is judged by its properties is not known before the library gives it.

    An operator with further calls, such as a graph, has a search of its own.
    """
    return not (isinstance(space.op.accuracy, ByProperties) or space.op.further_calls)


def can_follow(op: Operator) -> bool:
    takes_any = bool(op.tensors) and op.types.startswith("T") and op.numeric(1)[0]
    return takes_any and not (isinstance(op.accuracy, ByProperties) or op.further_calls)


@st.composite
def programs(draw: st.DrawFn, first: Space, pool: Mapping[str, Space], seed: int) -> Program:
    choices = st.tuples(st.sampled_from(list(pool)), picks, picks, picks)
    further = draw(st.lists(choices, min_size=1, max_size=_MOST_FURTHER_STEPS))
    steps = [draw(cases(first, seed, gradients=False))]
    adapters = _adapters(first, steps[0])
    inputs: Sequence[Array] = first.op.draw(steps[0], seed)
    op = first.op
    for name, *choice in further:
        if (x := _result(op, steps[-1], inputs)) is None:
            break
        names = list(pool)
        for space in (pool[one] for one in (names + names)[names.index(name) :][:_TRIED]):
            step = _step(space, x, *choice)
            if not (step and (shared := adapters & _adapters(space, step))):
                continue
            if (taken := injection.fed(space.op, step, seed, x)) and _plain(space.op, step, taken):
                op, steps, inputs, adapters = space.op, [*steps, step], taken, shared
                break
    if len(steps) == 1:
        reject()
    return Program(tuple(steps))


def _adapters(space: Space, step: Case) -> set[str | None]:
    return {one.entry.adapter for one in space.bindings if one.takes(step.dtypes, None)}


def _plain(op: Operator, step: Case, inputs: Sequence[Array]) -> bool:
    """Libraries switch modes for tensors of rank 0 or no elements, and a program has one mode."""
    types = op.input_dtypes(step.dtypes, len(inputs))
    pairs = zip(inputs, types, strict=True)
    return all(dtype in SCALARS or (x.ndim and x.size) for x, dtype in pairs)


def _result(op: Operator, step: Case, inputs: Sequence[Array]) -> Array | None:
    if not _plain(op, step, inputs):
        return None
    first = op.accuracy.expect(op.problem(step.dtypes, inputs, step.attrs))[0]
    usable = first.value.ndim and 0 < math.prod(first.value.shape) <= _LARGEST
    return dtypes.convert(first.value, first.dtype) if usable else None


def _step(space: Space, x: Array, kind: int, call: int, recipe: int) -> Case | None:
    if not (kinds := [one for one in space.variables if one[0] == dtypes.name_of(x)]):
        return None
    variables = kinds[kind % len(kinds)]
    calls = [one for one in space.forms(x.shape) if one.shapes[:1] == (x.shape,)]
    calls = [one for one in calls if space.suits(variables, one)]
    recipes = [one for one in space.op.recipes_for(variables) if one != "exact"]
    if not (calls and recipes and x.ndim in space.ranks):
        return None
    return space.op.case(variables, calls[call % len(calls)], recipes[recipe % len(recipes)])
