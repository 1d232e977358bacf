"""Crossing an operator with its shapes and dtypes to get its cases."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, product
from typing import NamedTuple, Protocol

from opgate.cases import arrangements, compiled
from opgate.cases.covering import cover
from opgate.data import forms, views
from opgate.data.recipes import MOST_DISTINCT
from opgate.dtypes import COMMON, COMPUTE_FLOATS, FLOATS, NARROW_FLOATS, SCALARS, Shape
from opgate.spec.calls import Call
from opgate.spec.case import Case
from opgate.spec.operator import Operator

# Model-sized cases with more elements than this get only the recipes below.
_SMALL = 1 << 19
_AT_SCALE = ("normal", "exact")
# With fewer elements than this, a recipe's rarer values may all be absent.
_ROOMY = 24
_TAIL_VALUES = 1025
# Inputs up to the first size get every kind of gradient case, and up to the second a few.
ALL_GRADIENTS, FEW_GRADIENTS = 1100, 300_000


class Limits(Protocol):
    """What one binding takes, as far as that is known without any data."""

    @property
    def dtypes(self) -> Sequence[tuple[str, ...]]: ...

    def takes(
        self, op: Operator, variables: tuple[str, ...], call: Call, grad: str | None
    ) -> bool: ...


@dataclass(frozen=True)
class Matrix:
    shapes: Sequence[Shape]
    dtypes: Sequence[str]
    long: Sequence[Shape] = ()  # shapes that get only a few cases
    views: Sequence[str] = ()  # ways for inputs not to be dense
    added: Sequence[Shape] = ()  # those of its shapes that are the user's
    tiled: Sequence[Shape] = ()  # shapes past the sizes at which libraries change kernels
    limits: Sequence[Limits] = ()
    rare: frozenset[str] | None = None  # if given, only calls whose rare dtypes are just these
    gradient_views: Sequence[str] = ()
    forms: Sequence[str] = ()  # the words of its bindings' `forms` and `rejects`
    compiled: bool = False  # the target compiles each call, so it gets few signatures


class _Choice(NamedTuple):
    variables: tuple[str, ...]
    shape: Shape
    place: int  # of the form, among those of its shape
    call: Call
    recipe: str
    grad: str | None = None


# By kind of case, the pairs of factors that are met: in all, and within each binding's limits.
_Met = defaultdict[object, set[Hashable]]


def cases(op: Operator, matrix: Matrix, tier: str = "quick") -> list[Case]:
    """Rare dtypes come last and each by itself, so that binding one changes no other case."""
    if tier == "large":
        return [one.case for one in op.large.values()]
    if matrix.compiled:
        options = list(_options(op, matrix))
        few = compiled.cases(op, options, matrix.views, matrix.forms, tier)
        return list({case.id: case for case in few}.values())
    met: _Met = defaultdict(set)
    found = _chosen(op, replace(matrix, rare=frozenset()), met, lone_cases=True)
    common_is_bound = any(
        not _rare_in(variables) for one in matrix.limits for variables in one.dtypes
    ) or (bool(found) and not matrix.limits)
    for rare in filter(None, dict.fromkeys(map(_rare_in, _variables(op, matrix)))):
        # A float that is computed in has kernels of its own, so it meets every pair again.
        inherited = {} if rare <= {*COMPUTE_FLOATS} else met
        so_far: _Met = defaultdict(set, {kind: set(pairs) for kind, pairs in inherited.items()})
        found += _chosen(op, replace(matrix, rare=rare), so_far, not common_is_bound)
    found += _arranged(op, matrix)
    if tier != "quick":
        found += from_models(op)
    return list({case.id: case for case in found}.values())


def _chosen(op: Operator, matrix: Matrix, met: _Met, lone_cases: bool) -> list[Case]:
    """`lone_cases` are those that one dtype is enough for: the long ones, and a large sample."""
    chosen: list[_Choice] = []
    for shapes, choices, pairs in (
        (matrix.shapes, _forward, _forward_pairs),
        (matrix.shapes, _gradients, _gradient_pairs),
        (matrix.shapes, _probing, _probing_pairs),
        (matrix.tiled if lone_cases or op.check != "distribution" else (), _tiled, _tiled_pairs),
    ):
        by_shape = (list(choices(op, matrix, shape)) for shape in shapes)
        if op.exhaustive and choices is _forward:
            chosen += chain.from_iterable(by_shape)
        else:
            sets = [met[choices, place] for place in range(1 + len(matrix.limits))]
            chosen += _covering(op, matrix.limits, by_shape, partial(pairs, op), sets)
    for shape in matrix.long if lone_cases else ():
        chosen += _long(op, matrix, shape)
    chosen += [*_in_tails(op, matrix), *_mixed_requests(op, matrix, met["mixed"])]
    found = [op.case(one.variables, one.call, one.recipe, one.grad) for one in chosen]
    return [*found, *_viewed(op, matrix, met)]


def _covering(
    op: Operator,
    limits: Sequence[Limits],
    by_shape: Iterable[list[_Choice]],
    pairs: Callable[[_Choice], list[Hashable]],
    met: Sequence[set[Hashable]],
) -> Iterator[_Choice]:
    """Every pair of factors, and then every pair again within each binding's limits.

    It goes a shape at a time, so that adding a shape changes no case of the earlier ones.
    """
    for every in by_shape:
        chosen = cover(every, pairs, met[0])
        for limit, within in zip(limits, met[1:], strict=True):
            calls = {(one.variables, one.place, one.grad): one.call for one in every}
            taken = {key for key, call in calls.items() if limit.takes(op, key[0], call, key[2])}
            for one in chosen:
                within.update(pairs(one) if (one.variables, one.place, one.grad) in taken else ())
            if len(taken) < len(calls):
                left = [one for one in every if (one.variables, one.place, one.grad) in taken]
                chosen += cover(left, pairs, within)
        yield from chosen


def _rare_in(variables: Iterable[str]) -> frozenset[str]:
    return frozenset(variables).difference(COMMON, SCALARS)


def _variables(op: Operator, matrix: Matrix) -> list[tuple[str, ...]]:
    allowed = (*matrix.dtypes, *SCALARS)
    every = product(*([dtype for dtype in valid if dtype in allowed] for valid in op.variables))
    return [one for one in every if matrix.rare in (None, _rare_in(one))]


def largest_input(case: Case | Call) -> int:
    return max(map(math.prod, case.shapes), default=0)


def calls(op: Operator, matrix: Matrix, shape: Shape) -> Iterator[_Choice]:
    for (place, call), variables in product(enumerate(op.calls(shape)), _variables(op, matrix)):
        types = zip(op.input_dtypes(variables, len(call.shapes)), call.shapes, strict=True)
        if op.admits(variables, call) and not any(dtype in SCALARS and one for dtype, one in types):
            yield _Choice(variables, shape, place, call, "")


def _forward(op: Operator, matrix: Matrix, shape: Shape) -> Iterator[_Choice]:
    for choice in calls(op, matrix, shape):
        recipes = op.recipes_for(choice.variables)
        # Inputs with no elements are the same under every recipe.
        empty = choice.call.shapes and not largest_input(choice.call)
        yield from (_Choice(*choice[:4], one) for one in (recipes[:1] if empty else recipes))


def _gradients(op: Operator, matrix: Matrix, shape: Shape) -> Iterator[_Choice]:
    for choice in calls(op, matrix, shape) if op.differentiable else ():
        count = sum(op.differentiated(choice.variables, choice.call))
        if count and largest_input(choice.call) <= ALL_GRADIENTS:
            nulls = ["null"] if count == 1 else ["null+write", "write+null"]
            for recipe, grad in product(op.gradient_data, ["write", "add", *nulls]):
                yield _Choice(*choice[:4], recipe, grad)


def _probing(op: Operator, matrix: Matrix, shape: Shape) -> Iterator[_Choice]:
    """The probes of precision, and the gradients of hard data and of long tensors."""
    for choice in calls(op, matrix, shape):
        size = largest_input(choice.call)
        if size < 3 or not all(map(math.prod, choice.call.shapes)):
            continue
        if choice.variables[0] in FLOATS:
            yield from (choice._replace(recipe=one) for one in op.probes)
        if size <= FEW_GRADIENTS and any(op.differentiated(choice.variables, choice.call)):
            usual = op.gradient_data if size > ALL_GRADIENTS else ()
            if size > MOST_DISTINCT and choice.variables[0] in NARROW_FLOATS:
                usual = [one for one in usual if one != "distinct"]
            for recipe in (*usual, *op.hard_gradient_data):
                yield choice._replace(recipe=recipe, grad="write")
            yield from (choice._replace(recipe=one, grad="add") for one in usual[:1])


def _tiled(op: Operator, matrix: Matrix, shape: Shape) -> Iterator[_Choice]:
    if op.check == "distribution":
        # One large sample, by the first call, in float32 if it has that.
        firsts = [one for one in calls(op, matrix, shape) if one.place == 0]
        for choice in sorted(firsts, key=lambda one: one.variables[0] != "float32")[:1]:
            yield choice._replace(recipe=op.recipes_for(choice.variables)[0])
        return
    for choice in calls(op, matrix, shape):
        recipes = op.recipes_for(choice.variables)
        yield from (choice._replace(recipe=one) for one in recipes if one in (recipes[0], "exact"))
    yield from _probing(op, matrix, shape)


def _long(op: Operator, matrix: Matrix, shape: Shape) -> Iterator[_Choice]:
    """Each call once, and one gradient. An index that wraps does so in any dtype, with any data.

    But only exact data shows it in a sum, and only a last extreme in a search for one.
    """
    usual = ("float32", "int32" if op.indices else "float32")

    bound = {variables for one in matrix.limits for variables in one.dtypes}

    def oddness(choice: _Choice) -> list[bool]:
        pairs = zip(choice.variables, usual, strict=False)
        return [choice.variables not in bound, *(dtype != wanted for dtype, wanted in pairs)]

    for _, members in groupby(calls(op, matrix, shape), lambda choice: choice.place):
        choice = min(members, key=oddness)
        recipes = op.recipes_for(choice.variables)
        telling = [one for one in recipes if one == "exact" or one.endswith("_last")]
        yield choice._replace(recipe=(telling or recipes)[0])
        if (
            choice.place == 0
            and 0 < largest_input(choice.call) <= FEW_GRADIENTS
            and any(op.differentiated(choice.variables, choice.call))
        ):
            yield choice._replace(recipe=op.gradient_data[0], grad="write")


def _in_tails(op: Operator, matrix: Matrix) -> Iterator[_Choice]:
    """Each call in each dtype, forward and backward, on the shape nearest to a thousand values."""
    own = [shape for shape in matrix.shapes if op.tails and shape not in matrix.added]
    for shape in sorted(own, key=lambda shape: abs(math.prod(shape) - _TAIL_VALUES))[:1]:
        for choice, grad in product(calls(op, matrix, shape), (None, "write")):
            if not grad or any(op.differentiated(choice.variables, choice.call)):
                recipes = op.tail_data(choice.variables, choice.call.shapes, grad)
                yield from (choice._replace(recipe=one, grad=grad) for one in recipes)


def _mixed_requests(op: Operator, matrix: Matrix, met: set[Hashable]) -> Iterator[_Choice]:
    """One gradient is written and another added to. That is alike in all dtypes."""

    def takers(choice: _Choice) -> list[Hashable]:
        owed = [None, *_takers(op, matrix, choice)]
        return list(product(owed, [choice.grad], _settings(choice)))

    for shape in matrix.shapes if op.differentiable and not matrix.rare else ():
        mixed = [
            one._replace(recipe=op.gradient_data[0], grad=grad)
            for one in calls(op, matrix, shape)
            if one.variables[0] == "float32"
            and sum(op.differentiated(one.variables, one.call)) > 1
            and all(1 < math.prod(sizes) <= ALL_GRADIENTS for sizes in one.call.shapes)
            for grad in ("write+add", "add+write")
        ]
        yield from cover(mixed, takers, met)


def _viewed(op: Operator, matrix: Matrix, met: _Met) -> Iterator[Case]:
    """Each view meets every shape, dtype and kind of call, on the data that shows the most."""

    def pairs(choice: _Choice) -> list[Hashable]:
        types = list(enumerate(choice.variables))
        return _in_float32(choice, choice.shape, *types, *_settings(choice))

    def telling(choice: _Choice) -> _Choice:
        recipes = op.recipes_for(choice.variables)
        return choice._replace(
            recipe="exact"
            if "exact" in recipes and largest_input(choice.call) > 1000
            else recipes[0]
        )

    for view in (one for one in matrix.views if one in views.SPACED):
        every = (one for shape in matrix.shapes for one in calls(op, matrix, shape))
        fitting = [telling(one) for one in every if views.differs(view, one.call.shapes)]
        chosen = cover(fitting, pairs, met[view])
        for place, limit in enumerate(matrix.limits):
            taken = [one for one in fitting if limit.takes(op, one.variables, one.call, None)]
            met[view, place].update(pair for one in chosen if one in taken for pair in pairs(one))
            chosen += cover(taken, pairs, met[view, place])
        for one in chosen:
            yield replace(op.case(one.variables, one.call, one.recipe), view=view)


def _arranged(op: Operator, matrix: Matrix) -> Iterator[Case]:
    """The cases of the other views, of views in a backward pass, and of forms."""
    further = [one for one in matrix.views if one not in views.SPACED]
    if not (further or matrix.gradient_views or matrix.forms) or op.check == "distribution":
        return
    met: _Met = defaultdict(set)
    for rare in dict.fromkeys([frozenset(), *map(_rare_in, _variables(op, matrix))]):
        options = list(_options(op, replace(matrix, rare=rare)))
        forward = [one for one in options if not one.case.grad]
        yield from arrangements.in_views(op, forward, further, met)
        backward = [one for one in options if one.case.grad]
        yield from arrangements.in_views(op, backward, matrix.gradient_views, met)
        yield from arrangements.in_forms(op, options, matrix.forms, met)


def _options(op: Operator, matrix: Matrix) -> Iterator[arrangements.Option]:
    for shape in (*matrix.shapes, *matrix.tiled):
        tiled = shape not in matrix.shapes
        for one in calls(op, matrix, shape):
            variables, call = one.variables, one.call
            recipes: dict[str | None, str] = {None: op.recipes_for(variables)[0]}
            most = FEW_GRADIENTS if tiled else ALL_GRADIENTS
            if largest_input(call) <= most and any(op.differentiated(variables, call)):
                recipes["write"] = op.gradient_data[0]
            for grad, recipe in recipes.items():
                if takers := _takers(op, matrix, one._replace(grad=grad)):
                    case = op.case(variables, call, recipe, grad)
                    yield arrangements.Option(case, shape, _settings(one), tiled, takers)


def _takers(op: Operator, matrix: Matrix, choice: _Choice) -> list[int]:
    asked = op, choice.variables, choice.call, choice.grad
    return [place for place, limit in enumerate(matrix.limits) if limit.takes(*asked)]


def _settings(choice: _Choice) -> list[Hashable]:
    """The kind of call, apart from its sizes: its place, and its attributes that are choices."""
    attrs = choice.call.attrs.items()
    picks = [pair for pair in attrs if pair[1] is None or isinstance(pair[1], bool | str)]
    return [choice.place, *picks]


def _in_float32(choice: _Choice, *pairs: Hashable) -> list[Hashable]:
    """The pairs, owed to float32 too: one met only in a dtype that a library lacks is not met."""
    common = set(choice.variables) == {"float32"}
    return [*pairs, *(("float32", pair) for pair in pairs if common)]


def _forward_pairs(op: Operator, choice: _Choice) -> list[Hashable]:
    variables, shape, place, call, recipe, _ = choice
    # Two type variables meet each other once, and each meets the other factors by itself.
    types = list(enumerate(variables))
    pairs: list[Hashable] = [(shape, recipe)]
    # Their one meeting must not be spent on a tensor of one element, or of none.
    sizes = [math.prod(one) for one in call.shapes] or [2]
    if len(variables) == 1 or (min(sizes) and max(sizes) > 1):
        pairs.append(variables)
    pairs += [(setting, other) for setting in _settings(choice) for other in (*types, recipe)]
    if max(sizes) >= _ROOMY:
        pairs += [(dtype, recipe) for dtype in types]
    if recipe == (first := op.recipes_for(variables)[0]):
        pairs += _in_float32(choice, (shape, place, "first"))
    # The first recipe is the one sure to tell an answer from zeros, and only exact data sees a
    # long sum lose a term: both are owed to every shape in every dtype.
    if recipe in (first, "exact"):
        pairs += [(shape, dtype, recipe) for dtype in types]
    return pairs


def _gradient_pairs(op: Operator, choice: _Choice) -> list[Hashable]:
    variables, shape, place, call, recipe, grad = choice
    pairs: list[Hashable] = [(shape, variables[0])] if grad in ("write", "add") else []
    if grad == "write" and recipe == op.gradient_data[0]:
        pairs += _in_float32(choice, (shape, place))
    # These could be met by an empty or one-element tensor, which would show nothing.
    if min(map(math.prod, call.shapes), default=1) and largest_input(call) > 1:
        types = list(enumerate(variables))
        pairs += [(dtype, grad) for dtype in types]
        if grad != "null":
            pairs += _in_float32(choice, *((setting, grad) for setting in _settings(choice)))
        if grad == "write":
            pairs += [variables, *((dtype, recipe) for dtype in types)]
            pairs += [(setting, one) for setting in _settings(choice) for one in (recipe, *types)]
    return pairs


def _probing_pairs(op: Operator, choice: _Choice) -> list[Hashable]:
    variables, shape, place, call, recipe, grad = choice
    kind, dtype, size = (recipe, grad), variables[0], largest_input(call)
    if grad == "add":
        return [(shape, grad)]
    pairs: list[Hashable] = [(shape, kind)]
    if size >= _ROOMY:
        pairs += [(setting, kind) for setting in _settings(choice)]
        pairs.append((dtype, kind))
    if dtype != "float64" and (not grad or size > ALL_GRADIENTS):
        pairs.append((shape, dtype, kind, _along_rows(call)))
    if recipe == op.gradient_data[0] or (op.exhaustive and not grad):
        pairs += [(shape, place, kind), (shape, dtype, kind)]
    return pairs


def _along_rows(call: Call) -> bool:
    """Libraries have their best kernels for the last axis, and so the most code paths."""
    return call.attrs.get("axis") == -1


def _tiled_pairs(op: Operator, choice: _Choice) -> list[Hashable]:
    """Each call meets each direction. The plainest calls meet each dtype and recipe."""
    variables, shape, place, call, recipe, grad = choice
    if grad == "add":
        return [grad]
    first = recipe in (op.data[0], op.gradient_data[0])
    pairs: list[Hashable] = [(shape, place, grad)] if first else []
    own = op.case(variables, call, recipe).attrs.keys() - {"keepdims", "pad", "eps"}
    if own <= ({"axis"} if _along_rows(call) else set()):
        if variables[0] in FLOATS and variables[0] != "float64":
            pairs.append((shape, variables[0], recipe, grad, _along_rows(call) and first))
        elif first:
            pairs.append((variables[0], grad))
    elif first and variables[0] in FLOATS:
        pairs.append((variables[0], grad, "any call"))
    return pairs


def for_further_modes(all_cases: Sequence[Case]) -> list[Case]:
    """A mode is one more factor: it meets every dtype, data recipe, shape and attribute.

    It meets each form too. Those cases stand in for no other, since a mode may well lack a form.
    """

    def promised(case: Case) -> list[Hashable]:
        return [(forms.promise(case.form or ""), case.grad is None)]

    def factors(case: Case) -> list[Hashable]:
        kind = case.grad is None
        call = case.shapes, repr(case.attrs)
        found: list[Hashable] = [(kind, call) if kind else (kind, case.shapes)]
        if largest_input(case) > 1 or not case.shapes:
            found += [(kind, case.dtypes), (kind, case.data), case.grad]
            if case.grad in ("write", "add"):
                found += [(kind, name, repr(value)) for name, value in case.attrs.items()]
        return found

    plain = cover([case for case in all_cases if not case.form], factors, set())
    return plain + cover([case for case in all_cases if case.form], promised, set())


def from_models(op: Operator) -> Iterator[Case]:
    for variables, call in op.model_sizes:
        for recipe in op.recipes_for(variables):
            if recipe in _AT_SCALE or largest_input(call) <= _SMALL:
                yield op.case(variables, call, recipe)
