"""The cases of a target that compiles each call, which takes seconds for each new signature.

A signature is what compiled code is made for: dtypes, attributes, ranks and layout. There are few
of them, spread over the operator's dtypes and calls. Other values cost no compilation, so each
signature gets all of the operator's data.
"""

import math
import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from opgate import files
from opgate.cases import arrangements
from opgate.cases.arrangements import Option
from opgate.data import views
from opgate.dtypes import FLOATS, SCALARS
from opgate.spec.case import Case
from opgate.spec.operator import Operator

STATIC, DYNAMIC = MODES = "static_shapes", "dynamic_shapes"

_VIEWS = ("transposed", "channels_last", "offset", "shuffled", "strided")
_ROOMY = 200  # elements: enough for a vector loop, its tail, and a recipe's rarer values
_SIZES = 3  # of one dynamic signature
_VALUES = 2  # of a Python number, each of which is compiled anew
_FULL = 5  # times as many signatures, in the `full` tier


def signature(case: Case) -> Hashable:
    """Compilers treat lengths of 0 and 1 as constants, even among dynamic shapes."""
    ranks = tuple(tuple(min(size, 2) for size in shape) for shape in case.shapes)
    return case.dtypes, repr(case.attrs), ranks, case.view, bool(case.grad)


def dynamic_ids(cases: Sequence[Case]) -> set[str]:
    """Those of each signature that comes in several sizes or, if none does, of the last one."""
    sizes = Counter(one for one, _ in dict.fromkeys((signature(c), c.shapes) for c in cases))
    dynamic = {one for one, count in sizes.items() if count > 1} or set(list(sizes)[1:][-1:])
    return {case.id for case in cases if signature(case) in dynamic}


def cases(
    op: Operator, options: Sequence[Option], viewed: Sequence[str], forms: Sequence[str], tier: str
) -> Iterator[Case]:
    """Operators start at different places, so that a family covers what one member cannot."""
    turn, count = zlib.crc32(op.name.encode()), op.compilations * (1 if tier == "quick" else _FULL)
    for taker in sorted({taker for one in options for taker in one.takers}):
        own = [one for one in options if taker in one.takers and not one.tiled]
        for number, first in enumerate(_spread(own, count, turn)):
            alike = [one for one in own if _sized_alike(one.case, first.case)]
            shapes = _sizes(alike, first)[: _SIZES if (number + turn) % 2 else 1]
            # Most of a backward pass is alike in all dtypes, and it is compiled apart.
            backward = number % 3 == 0 or (tier != "quick" and first.case.dtypes[0] in FLOATS)
            chosen = [o for o in alike if o.case.shapes in shapes and (backward or not o.case.grad)]
            fitting = [one for one in _VIEWS if one in viewed and views.differs(one, shapes[0])]
            if number % 3 == 2 and fitting and (turn >> 8) % 2:
                view = fitting[(turn >> 12) % len(fitting)]
                forward = (one for one in chosen if not one.case.grad)
                yield from (replace(case, view=view) for case in _with_all_data(op, forward))
                continue
            yield from _with_all_data(op, chosen)
            yield from arrangements.without_compiling(op, chosen, forms)


def _spread(options: Sequence[Option], count: int, turn: int) -> Iterator[Option]:
    """Forward calls that take the dtypes in turn, each with as many new settings as can be had."""
    forward = [one for one in options if not one.case.grad]
    order = _dtype_order({one.case.dtypes for one in forward}, turn)
    met, made = set[Hashable](), set[Hashable]()
    with_gradient = {(o.case.dtypes, o.shape, *o.settings) for o in options if o.case.grad}

    def merit(one: Option) -> tuple[object, ...]:
        sizes = list(map(math.prod, one.case.shapes or [one.shape]))
        return (
            min(sizes) > 0 and max(sizes) > 2,
            (one.case.dtypes, one.shape, *one.settings) in with_gradient,
            not met.issuperset(one.settings),
            min(max(sizes), _ROOMY),
            zlib.crc32(one.case.id.encode()),
        )

    for number in range(count if order else 0):
        variables = order[number % len(order)]
        left = [o for o in forward if o.case.dtypes == variables and signature(o.case) not in made]
        if left:
            yield (best := max(left, key=merit))
            met.update(best.settings)
            made.add(signature(best.case))


def _dtype_order(bound: set[tuple[str, ...]], turn: int) -> list[tuple[str, ...]]:
    """float32, a 16-bit float and an integer or float64, and then the others of each kind."""

    def kind(variables: tuple[str, ...]) -> int:
        first = next((one for one in variables if one not in SCALARS), "")
        return {"float32": 0, "float16": 1, "bfloat16": 1}.get(first, 2)

    def shuffled(variables: tuple[str, ...]) -> str:
        return files.digest(turn, variables)

    kinds = [sorted((one for one in bound if kind(one) == n), key=shuffled) for n in range(3)]
    longest = max(map(len, kinds))
    kinds[0] *= longest  # so that every third signature has the usual dtype
    return [one for row in list(zip_longest(*kinds))[:longest] for one in row if one]


def _sized_alike(case: Case, other: Case) -> bool:
    return signature(replace(case, grad=None)) == signature(other)


def _sizes(alike: Sequence[Option], first: Option) -> list[tuple[tuple[int, ...], ...]]:
    return list(dict.fromkeys(one.case.shapes for one in (first, *alike)))


def _with_all_data(op: Operator, options: Iterable[Option]) -> Iterator[Case]:
    for case in (one.case for one in options):
        if case.grad:
            recipes = [*op.gradient_data, *op.hard_gradient_data]
        else:
            sizes = list(map(math.prod, case.shapes))
            probed = case.dtypes[0] in FLOATS and sizes and min(sizes) and max(sizes) > 2
            recipes = [*op.recipes_for(case.dtypes), *(op.probes if probed else ())]
        recipes += op.tail_data(case.dtypes, case.shapes, case.grad)
        if set(case.dtypes) & set(SCALARS):
            recipes = recipes[:_VALUES]
        yield from (replace(case, data=recipe) for recipe in recipes)
