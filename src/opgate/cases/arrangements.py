"""The cases of the layouts and forms that a binding asks for.

Each is one more factor, which is paired with the others and not crossed with them.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from opgate.cases import invalid
from opgate.cases.covering import cover
from opgate.data import forms, views
from opgate.dtypes import FLOATS, INTEGERS, SCALARS, Shape
from opgate.oracle import pieces
from opgate.spec.case import Case
from opgate.spec.operator import Operator

Met = defaultdict[object, set[Hashable]]

_TRIED_FOR_REFUSALS = 6  # calls of one operator; each takes its reference some dozen runs


class Option(NamedTuple):
    """A case that some binding takes, on its first recipe."""

    case: Case
    shape: Shape  # of the matrix
    settings: Sequence[Hashable]  # the kind of call, apart from its sizes
    tiled: bool
    takers: Sequence[int]  # the bindings whose limits it is within. Each is owed every pair


def in_views(op: Operator, options: Sequence[Option], asked: Sequence[str], met: Met) -> list[Case]:
    """Forward, each view meets every shape and kind of call. Backward, the views share those."""
    found = []
    for view in asked:
        fitting = [one for one in options if views.differs(view, one.case.shapes)]
        if view in views.REPEATING:
            fitting = [one for one in fitting if may_repeat(op, one.case)]
        chosen = _covering([one for one in fitting if not one.tiled], view, "view", met)
        found += [replace(case, view=view) for case in chosen]
    return found


def may_repeat(op: Operator, case: Case) -> bool:
    """Whether the case stays valid with repeated values. Exact sums would grow, and ties arise."""
    first = op.gradient_data[0] if case.grad else op.recipes_for(case.dtypes)[0]
    usual = case.data == first and first not in ("exact", "distinct")
    return op.any_order and usual and case.dtypes[0] in FLOATS


def in_forms(op: Operator, options: Sequence[Option], asked: Sequence[str], met: Met) -> list[Case]:
    found: list[Case] = []
    for form in asked:
        if form in forms.REJECTS:
            backward = form == "cotangents"
            usable = [one for one in options if bool(one.case.grad) == backward and not one.tiled]
            for taker in sorted({taker for one in usable for taker in one.takers}):
                own = [one.case for one in usable if taker in one.takers]
                found += _invalid(op, own, form, met[form, taker])
            continue
        if form in forms.THREADS:
            found += _on_threads(options, form, met[form])
            continue
        # Threads, and so sums in another order, come with size.
        sized = (one for one in options if form == "repeat" or not one.tiled)
        fitting = [one for one in sized if _suits(op, one.case, form)]
        group = "cotangents" if form in forms.COTANGENTS else form
        group = "outputs" if form in forms.OUTPUTS else group
        found += [replace(case, form=form) for case in _covering(fitting, form, group, met)]
    return found


def _on_threads(options: Sequence[Option], form: str, met: set[Hashable]) -> list[Case]:
    """Work is divided alike in all dtypes, and only once there is enough of it."""

    def pairs(option: Option) -> list[Hashable]:
        factors = [form, *(option.settings if forms.THREADS[form] > 1 else ())]
        factors += [option.shape] * option.tiled
        return [(taker, option.case.grad, one) for taker in option.takers for one in factors]

    def merit(option: Option) -> tuple[bool, int]:
        return option.case.dtypes[0] == "float32", sum(map(math.prod, option.case.shapes))

    roomy = sorted((one for one in options if merit(one)[1] > 2), key=merit, reverse=True)
    chosen = []
    for option in roomy:
        if not met.issuperset(owed := pairs(option)):
            met.update(owed)
            chosen.append(replace(option.case, form=form))
    return chosen


def without_compiling(op: Operator, options: Sequence[Option], asked: Sequence[str]) -> list[Case]:
    """The forms in which only values differ, so that code compiled for the options serves."""
    numbers = any(set(one.case.dtypes) & set(SCALARS) for one in options)
    kept = [one for one in ("again", "extremes") if one in asked and not numbers]
    return in_forms(op, options, kept, defaultdict(set))


def _covering(options: Sequence[Option], kind: str, group: str, met: Met) -> list[Case]:
    def pairs(option: Option) -> list[Hashable]:
        case, shape, settings, tiled, takers = option
        shared = [*settings, *enumerate(case.dtypes), shape]
        own = shared if group == "view" and not case.grad else [len(shape), tiled]
        factors = [*((kind, one) for one in own), *shared]
        return [(taker, case.grad, one) for taker in takers for one in factors]

    # Where data lies is alike for all dtypes, and floats have the most kernels.
    floats = [one for one in options if one.case.dtypes[0] in FLOATS]
    return [one.case for one in cover(floats or options, pairs, met[group])]


def _suits(op: Operator, case: Case, form: str) -> bool:
    shapes, types = case.shapes, op.input_dtypes(case.dtypes, len(case.shapes))
    if form in forms.COTANGENTS or form in forms.HISTORY:
        roomy = max(map(math.prod, shapes), default=0) > 2
        return roomy and bool(case.grad or form in forms.HISTORY)
    if case.grad:
        return False
    if form in forms.IN_PLACE:
        place, widest = forms.IN_PLACE[form], max(shapes, key=math.prod, default=())
        given = list(zip(shapes, types, strict=True))[place : place + 1]
        whole = len(widest) == max(map(len, shapes), default=0) and math.prod(widest) > 1
        return whole and given == [(widest, op.output_dtypes(case.dtypes)[0])]
    if form == "twice":
        alike = len(shapes) > 1 and (shapes[0], types[0]) == (shapes[1], types[1])
        return alike and may_repeat(op, case) and all(op.numeric(2))
    if form == "extremes":
        whole = case.dtypes[0] in INTEGERS and not set(case.dtypes) & set(SCALARS)
        return whole and op.split is pieces.by_element and min(map(math.prod, shapes)) >= 200
    view = forms.OUTPUTS[form]
    return not view or views.differs(view, shapes)


def _invalid(
    op: Operator, cases: Sequence[Case], rejected: str, met: set[Hashable]
) -> Iterator[Case]:
    """Each way to spoil a call once, on the smallest calls of each rank that have room for it."""

    def plainness(case: Case) -> tuple[bool, bool, int]:
        lengths = [length for shape in case.shapes for length in shape]
        short = min(lengths, default=0) < 2
        return short, case.dtypes[0] != "float32", sum(map(math.prod, case.shapes))

    by_kind: dict[Hashable, Case] = {}
    for case in sorted((one for one in cases if all(map(math.prod, one.shapes))), key=plainness):
        # A backward pass has a kernel, and so checks of its own, for each rank and method.
        methods = [one for one in case.attrs.values() if isinstance(one, str)]
        by_kind.setdefault((*map(len, case.shapes), *(methods if case.grad else case.attrs)), case)
    for case in list(by_kind.values())[: 0 if met else _TRIED_FOR_REFUSALS]:
        for form in _spoilings(op, case, rejected, met):
            met.add(form)
            yield replace(case, form=form)


def _spoilings(op: Operator, case: Case, rejected: str, met: set[Hashable]) -> Iterator[str]:
    if rejected == "cotangents":
        return invalid.cotangent_forms(op, case)
    inputs = op.draw(case, 0)
    new = (form for form in invalid.forms_of(op, inputs, rejected) if form not in met)
    return (form for form in new if invalid.spoiled(op, case.dtypes, inputs, case.attrs, form))
