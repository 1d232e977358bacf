"""Strategies for one case: its dtypes, shapes, attributes, check and values.

Choices of a fixed length come first, so that shrinking a shape leaves them in place.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from opgate import dtypes
from opgate.cases import injection
from opgate.data.envelope import Envelope, Range
from opgate.dtypes import FLOATS, Shape
from opgate.fuzz.space import AXES, Space, Variables
from opgate.spec.calls import Call
from opgate.spec.case import Case, Endings

_TENSORS_ENDED, _VALUES_EACH = 3, 3
_VECTOR = 8  # elements
_GRADS = (None, None, None, None, "write", "write", "add", "null+write", "write+null", "add+write")

# Picks from a list that is known only later, by its remainder.
picks = st.integers(0, 255)


@st.composite
def cases(draw: st.DrawFn, space: Space, seed: int, gradients: bool = True) -> Case:
    op, first = space.op, draw(st.sampled_from(range(len(space.variables))))
    grad = draw(st.sampled_from(_GRADS)) if gradients and space.has_gradients else None
    recipe, ended = draw(picks), draw(st.booleans())
    # Where a shape suits only some dtypes, the next ones that it suits are taken.
    variables, call = draw(calls(space, [*space.variables[first:], *space.variables[:first]], grad))
    if grad and sum(op.differentiated(variables, call)) == 1:
        grad = grad.partition("+")[0]
    recipes = op.gradient_data if grad else op.recipes_for(variables)
    recipes = [*recipes, *op.tail_data(variables, call.shapes, grad)]
    case = op.case(variables, call, recipes[recipe % len(recipes)], grad)
    made = injection.made_for(op, case, seed)[:_TENSORS_ENDED] if ended else []
    last = [draw(_endings(one.envelope, min(one.tensor.size, _VALUES_EACH))) for one in made]
    return replace(case, last=trimmed(last))


def trimmed(last: list[tuple[float, ...]]) -> Endings:
    while last and not last[-1]:
        last.pop()
    return tuple(last)


@st.composite
def calls(
    draw: st.DrawFn, space: Space, choices: Sequence[Variables], grad: str | None
) -> tuple[Variables, Call]:
    """A call, and the first of the dtypes that has one for the drawn shape."""
    pick, variation = draw(picks), draw(_variations)
    forms = space.forms(shape := draw(_shapes(space, bool(grad))), bool(grad))
    if forms and space.op.further_calls:
        further = space.op.further_calls(shape, draw(st.integers(0, 1 << 30)))
        forms = [further] if further else forms
    for variables in choices if forms else ():
        if found := [call for call in forms if space.suits(variables, call, grad)]:
            call = found[pick % len(found)]
            return variables, varied(call, variation) if space.any_axis else call
    reject()


@cache
def _sizes(longest: int) -> st.SearchStrategy[int]:
    # The widest range is first: a size then keeps its value as its range shrinks to that one.
    return st.one_of([st.integers(1, min(most, longest)) for most in (longest, 3, 5, 8, 20, 140)])


@st.composite
def _shapes(draw: st.DrawFn, space: Space, gradient: bool) -> Shape:
    rare, ranks = draw(st.integers(0, 63)), [rank for rank in space.ranks if rank]
    if not ranks or (rare in (31, 32) and 0 in space.ranks):
        return ()
    sizes = draw(st.lists(_sizes(space.longest), min_size=ranks[0], max_size=ranks[-1]))
    room = min(space.elements, 1024) if gradient else space.elements
    axes = list(range(len(sizes)))
    if space.whole_vectors and (vectors := min(math.isqrt(room), space.longest) // _VECTOR):
        for axis in axes[-2:]:
            sizes[axis] = _VECTOR * (1 + (sizes[axis] - 1) % vectors)
            room //= sizes[axis]
        del axes[-2:]
    # The longest axis is served first, so that any axis can be the long one.
    for axis in sorted(axes, key=lambda axis: -sizes[axis]):
        sizes[axis] = 1 + (sizes[axis] - 1) % max(room, 1)
        room //= sizes[axis]
    if space.empties and 33 <= rare < 39:
        sizes[rare % len(sizes)] = 0
    return tuple(sizes)


_variations = st.one_of(st.just(0), st.integers(0, 1 << 16))


def varied(call: Call, variation: int) -> Call:
    """The same call with its input's axes in another order. Variation 0 changes nothing.

    That is valid where the call names its axes, and has no other attribute that is about them.
    """
    named = {name: call.attrs[name] for name in AXES if call.attrs.get(name) is not None}
    others = [value for name, value in call.attrs.items() if name not in named]
    free = all(value is None or isinstance(value, bool | str) for value in others)
    if not (variation and named and free and len(call.shapes) == 1):
        return call
    rng, (shape,), attrs = np.random.default_rng(variation), call.shapes, dict(call.attrs)
    rank, order = len(shape), rng.permutation(len(shape)).tolist()
    origin = rank * int(rng.integers(2))  # counted from the start, or from the end
    for name, given in named.items():
        axes = given if isinstance(given, tuple) else (given,)
        if len({axis % max(rank, 1) for axis in axes if -rank <= axis < rank}) < len(axes):
            return call  # they are axes of the output
        new = tuple(order.index(axis % rank) - origin for axis in axes)
        attrs[name] = new if isinstance(given, tuple) else new[0]
    if "keepdims" in attrs:
        attrs["keepdims"] = bool(rng.integers(2))
    return Call((tuple(shape[axis] for axis in order),), attrs)


@cache
def _endings(envelope: Envelope, most: int) -> st.SearchStrategy[tuple[float, ...]]:
    if not (most and envelope.ranges):
        return st.just(())
    values = st.one_of([_within(one, envelope.dtype) for one in envelope.ranges])
    return st.lists(values, max_size=most).map(tuple)


def _within(ends: Range, dtype: str) -> st.SearchStrategy[float]:
    low, high = ends
    if not low < high:
        return st.just(shortest(low, dtype))
    if dtype not in FLOATS:
        return st.integers(int(low), int(high))
    width: Any = {"float16": 16, "float64": 64}.get(dtype, 32)
    return st.floats(low, high, width=width).map(lambda value: shortest(value, dtype))


def shortest(value: Any, dtype: str) -> float:
    """The value as a Python number, with the fewest digits that the dtype needs."""
    return float(str(dtypes.convert(value, dtype)[()])) if dtype in FLOATS else int(value)
