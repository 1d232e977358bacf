"""Finding conditions that hold for every failure, and for as little else as can be."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from opgate.draft import answers
from opgate.dtypes import Array
from opgate.errors import UserError
from opgate.library import conditions
from opgate.library.conditions import Scope
from opgate.oracle import pieces
from opgate.render.jinja import literal
from opgate.spec.operator import Operator

_MOST_LISTED = 12
_WIDTHS = (2, 4, 8, 16, 32, 64)


def _fewest(
    candidates: Sequence[str], passes: Callable[[str], Array], count: int
) -> tuple[list[str], int]:
    """Those that rule out the most of `count` right things, and how many are left.

    `passes` tells which of them a candidate holds for. Among equals, the earlier one is taken.
    """
    masks = {one: passes(one) for one in candidates}
    left, chosen = np.ones(count, bool), []
    while masks and left.any():
        best = min(masks, key=lambda one: int((masks[one] & left).sum()))
        if not (left & ~masks[best]).any():
            break
        chosen.append(best)
        left &= masks.pop(best)
    return [one for one in candidates if one in chosen], int(left.sum())


def _value(expression: str, scope: Scope) -> Any:
    try:
        return conditions.evaluate(expression, scope)
    except UserError:  # as for an input that the case leaves out
        return None


def when(
    op: Operator, failing: Sequence[Scope], passing: Sequence[Scope], by_value: bool, exact: bool
) -> tuple[str, int]:
    """A condition on cases, and how many passing ones it still holds for.

    A defect that goes `by_value` has nothing to do with shapes, whichever ones happened to draw
    such a value. `exact` allows a list of shapes, which explains nothing but is narrow.
    """
    general = [*_call_tests(op, failing), *([] if by_value else _tensor_tests(op, failing))]

    def passes(expression: str) -> Array:
        return np.array([bool(_value(expression, scope)) for scope in passing], bool)

    valid = [one for one in general if all(_value(one, scope) for scope in failing)]
    chosen, left = _fewest(valid, passes, len(passing))
    if left and exact:
        chosen, left = _fewest([*chosen, *_listings(op, failing)], passes, len(passing))
    # Other dtypes and forms may not have been tried, and an issue must name some condition.
    form = _among("form", failing) if all(scope["form"] for scope in failing) else ()
    return " and ".join(dict.fromkeys([general[0], *form, *chosen])), left


def _among(name: str, failing: Sequence[Scope]) -> Iterator[str]:
    values = list(dict.fromkeys(literal(_value(name, scope)) for scope in failing))
    if len(values) == 1:
        yield f"{name} {'is' if values[0] == 'None' else '=='} {values[0]}"
    elif len(values) <= _MOST_LISTED:
        yield f"{name} in ({', '.join(values)})"


def _tensors(op: Operator) -> list[str]:
    """Those that every case has."""
    required = (one for one in op.tensors if one.default is one.empty)
    return [f"{one.name}[0]" if one.kind is one.VAR_POSITIONAL else one.name for one in required]


def _call_tests(op: Operator, failing: Sequence[Scope]) -> Iterator[str]:
    """The first is always the dtype."""
    for name in ("dtype", *["U"] * bool(op.other_dtypes), "view", "form", "grad", *op.attributes):
        yield from _among(name, failing)
    yield from (
        f"{one.name} is {word}None"
        for one in op.tensors
        if one.default is None
        for word in ("", "not ")
    )


def _tensor_tests(op: Operator, failing: Sequence[Scope]) -> Iterator[str]:
    for x in _tensors(op):
        yield from (f"{test}({x}).any()" for test in ("isnan", "isinf"))
        yield from (f"not isfinite({x}).all()", f"{x}.size == 0", f"{x}.size > 0")
        yield from _among(f"{x}.ndim", failing)
        yield from (f"({x} {test} 0).any()" for test in ("<", "==", ">"))
        for size in (f"{x}.size", f"({x}.shape or (1,))[-1]"):
            yield from (f"{size} % {width} != 0" for width in _WIDTHS)
            sizes = [_value(size, scope) for scope in failing]
            yield from (f"{size} >= {min(sizes)}", f"{size} <= {max(sizes)}")
    yield from ("len({one.shape for one in inputs}) > 1", "len({one.shape for one in inputs}) == 1")


def _listings(op: Operator, failing: Sequence[Scope]) -> Iterator[str]:
    for x in _tensors(op):
        yield from _among(f"{x}.shape", failing)


class ElementCondition(NamedTuple):
    text: str | None
    right: int  # how many right elements it holds for
    telling: bool  # it says more than how far off the answer is at most


def where(op: Operator, parts: answers.Parts) -> ElementCondition:
    """A condition on elements. It looks at the answer, unless that follows no known pattern."""
    masks = _holding(_element_tests(op, parts), parts)
    right = sum(int((~wrong).sum()) for _, wrong in parts)
    chosen, left = _fewest(list(masks), masks.__getitem__, right)
    # What the library gives instead is part of the defect: another wrong answer must still fail.
    described = [one for one in masks if conditions.looks_at_answer(one)][:1]
    chosen += [one for one in described if one not in chosen]
    telling = bool(chosen)
    chosen += [] if described else _holding(answers.limits(parts), parts)
    chosen = [f"({one})" if " " in one and chosen[1:] else one for one in chosen]
    return ElementCondition(" & ".join(chosen) or None, left, telling)


def _holding(tests: Iterable[str], parts: answers.Parts) -> dict[str, Array]:
    """The tests that hold for every wrong element, each with the right ones that it holds for."""
    masks = {}
    for test in tests:
        found = [(_mask(test, *part), part[1]) for part in parts]
        if all(own is not None and own[wrong].all() for own, wrong in found):
            masks[test] = np.concatenate([own[~wrong] for own, wrong in found if own is not None])
    return masks


def _mask(expression: str, scope: Scope, wrong: Array) -> Array | None:
    found = _value(expression, scope)
    try:
        return None if found is None else np.broadcast_to(np.asarray(found, bool), wrong.shape)
    except ValueError:
        return None


def _element_tests(op: Operator, parts: answers.Parts) -> Iterator[str]:
    yield from _among("output", [scope for scope, wrong in parts if wrong.any()])
    # Only of an elementwise operator does an input's element belong to the output's.
    inputs = _tensors(op) if op.split is pieces.by_element else []
    inputs = [x for x in inputs if all(_mask(f"{x} == 0", *part) is not None for part in parts)]
    for x in (*inputs, "want"):
        yield from (f"isnan({x})", f"isinf({x})", f"{x} == 0", f"{x} < 0", f"{x} > 0")
    for width in (one for one in _WIDTHS if any(wrong.size > one for _, wrong in parts)):
        yield f"np.arange(got.size).reshape(got.shape) >= got.size // {width} * {width}"
    yield "np.arange(got.size).reshape(got.shape) == got.size - 1"
    yield from answers.descriptions(parts, inputs)
    for x in (*inputs, "want"):
        if np.isfinite(sizes := answers.wrong_values(f"abs({x})", parts)).all():
            yield f"abs({x}) >= {sizes.min() * 0.9:.2g}"
            yield f"abs({x}) <= {sizes.max() * 1.1:.2g}"
