"""An operator: its signature and accuracy, and the calls, data and sizes that it is tried with."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias, TypeVar

from opgate import dtypes
from opgate.data import forms
from opgate.data.draw import Draw, generator
from opgate.data.recipes import HARD_BACKWARD, Domain, applies
from opgate.dtypes import ALL, FLOATS, INDICES, SCALARS, Array, Shape
from opgate.oracle.accuracy import Accuracy, ByProperties, Carried, Exact, Identical
from opgate.oracle.pieces import Splitter
from opgate.oracle.precision import Precision
from opgate.oracle.problem import Problem
from opgate.oracle.tails import RECIPE, Tails
from opgate.spec.calls import Call
from opgate.spec.case import Case
from opgate.spec.large import LargeCase
from opgate.spec.signature import TYPE_VARIABLES, Signature

# What a reference works on: a NumPy array, or a `Bounded` that stands in for one.
Tensor: TypeAlias = Any

_Draw = TypeVar("_Draw", bound=Draw)

_REDRAWS, _LARGEST_REDRAWN = 16, 20_000


@dataclass(frozen=True, kw_only=True)
class Operator(Signature):
    """A `Family` makes one. `Traits` says what each field means."""

    family: str
    traits: Mapping[str, Any]  # as they were given, before defaults
    accuracy: Accuracy
    tails: Tails | None
    calls: Callable[[Shape], Iterable[Call]]
    further_calls: Callable[[Shape, int], Call | None] | None
    simpler_calls: Callable[[Call], Iterable[Call]] | None
    admits: Callable[[Sequence[str], Call], bool]
    impossible: Callable[..., Iterable[str]] | None
    exhaustive: bool
    compilations: int
    any_order: bool
    data: Sequence[str]
    gradient_data: Sequence[str]
    probes: Sequence[str]
    domain: Domain
    inputs: Callable[[Draw], Sequence[Array]]
    split: Splitter | None
    loss: Callable[..., Any] | None
    overlap: Callable[[Problem], int] | None
    shapes: Sequence[Shape]
    long: Sequence[Shape]
    tiled: Sequence[Shape]
    bench_shapes: Sequence[Shape]
    model_sizes: Sequence[tuple[tuple[str, ...], Call]]  # each with its dtypes
    large: Mapping[str, LargeCase]  # by case id

    def case(
        self, variables: Sequence[str], call: Call, data: str, grad: str | None = None
    ) -> Case:
        """Attributes at their default stay out of the id, so that a new one changes no id."""
        attrs = {
            name: value
            for name, value in call.attrs.items()
            if repr(value) != repr(self.attributes[name].default)
        }
        return Case(self.name, tuple(variables), call.shapes, data, attrs, grad)

    def with_input_dtypes(self, variables: Sequence[str], own: Mapping[str, str]) -> "Operator":
        """As a binding sees it that takes the named inputs, where they are floats, in others."""
        if not own:
            return self
        types = self.input_dtypes(TYPE_VARIABLES, len(self.tensors))
        for place, dtype in enumerate(self.input_dtypes(variables, len(self.tensors))):
            if dtype in FLOATS:
                types[place] = own.get(self.tensors[place].name, types[place])
        return replace(self, types=f"{','.join(types)}->{self.types.partition('->')[2]}")

    def why_impossible(self, shapes: Sequence[Shape], attrs: Mapping[str, Any]) -> str | None:
        """Why a call that a user wrote has no answer, if the operator can tell."""
        if not self.impossible:
            return None
        try:
            given = inspect.signature(self.impossible).bind(*shapes, **self.attrs(attrs))
        except TypeError:
            names = ", ".join(one.name for one in self.tensors)
            return f"it gives {len(shapes)} shapes, and the inputs are {names}"
        return next(iter(self.impossible(*given.args, **given.kwargs)), None)

    def recipes_for(self, variables: Sequence[str]) -> list[str]:
        # The values are those of the first tensor type: a scalar follows its partner.
        dtype = next((one for one in variables if one not in SCALARS), "float64")
        return self._recipes[dtype]

    @cached_property
    def _recipes(self) -> dict[str, list[str]]:
        return {dtype: [one for one in self.data if applies(one, dtype)] for dtype in ALL}

    @cached_property
    def hard_gradient_data(self) -> list[str]:
        """Those of its forward recipes that are hard for a backward pass too."""
        own = (one for one in (*self.data, *self.probes) if one in HARD_BACKWARD)
        return [
            one
            for one in own
            if one not in self.gradient_data and isinstance(self.accuracy, Carried)
        ]

    def tail_data(
        self, variables: Sequence[str], shapes: Sequence[Shape], grad: str | None
    ) -> list[str]:
        """The recipe of its tails, if it has one for such a case."""
        return [RECIPE] if self.tails and self.tails.suit(variables, shapes, bool(grad)) else []

    @property
    def check(self) -> str:
        """The name of its forward check, in records."""
        return self.accuracy.check if isinstance(self.accuracy, ByProperties) else "forward"

    def check_of(self, grad: str | None, form: str | None) -> str:
        return forms.check_name(form) or ("gradient" if grad else self.check)

    def problem(
        self,
        variables: Sequence[str],
        inputs: Sequence[Array],
        given: Mapping[str, Any],
        outputs: Sequence[str] | None = None,
        precision: Precision | None = None,
        exact_data: bool = False,
    ) -> Problem:
        attrs, count = self.attrs(given), len(inputs)

        def reference(*tensors: Any) -> tuple[Any, ...]:
            result = self.reference(*tensors, **attrs)
            return tuple(result) if len(self.outputs) > 1 else (result,)

        types, outputs = (
            self.input_dtypes(variables, count),
            outputs or self.output_dtypes(variables),
        )
        rules = precision or Precision(), exact_data
        return Problem(reference, inputs, types, self.numeric(count), attrs, outputs, *rules)

    def to_differentiate(self, problem: Problem) -> Problem:
        """A layer that has a `loss` ignores its cotangent, and gives the gradient of that."""
        if not (loss := self.loss):
            return problem
        return replace(problem, reference=lambda *xs: (loss(*xs, **problem.attrs),))

    def drawing(self, case: Case, seed: int, kind: type[_Draw]) -> _Draw:
        return kind(
            generator(seed, case.key),
            case.data,
            case.shapes,
            case.dtypes,
            self.input_dtypes(case.dtypes, max(len(case.shapes), len(self.tensors))),
            self.attrs(case.attrs),
            self.domain,
            iter(case.last),
        )

    def inputs_from(self, draw: Draw) -> list[Array]:
        made = (self.tails.inputs if self.tails and draw.recipe == RECIPE else self.inputs)(draw)
        return list(map(dtypes.convert, made, self.input_dtypes(draw.variables, len(made))))

    def draw(self, case: Case, seed: int) -> list[Array]:
        """Make the case's inputs."""
        inputs = self._drawn(case, seed)
        if not (case.view or case.form):
            return inputs
        rng = generator(seed, f"{case.key} arranged")
        return forms.arranged(inputs, self.numeric(len(inputs)), case.view, case.form, rng)

    def _drawn(self, case: Case, seed: int) -> list[Array]:
        draw = self.drawing(case, seed, Draw)
        first = self.inputs_from(draw)
        # An answer of truth values or places is often all zeros by chance, and could then not
        # be told from none. The first recipe draws again until it is not.
        outputs = self.output_dtypes(case.dtypes)
        chancy = isinstance(self.accuracy, Exact | Identical) and outputs[0] in ("bool", *INDICES)
        small = 0 < max((x.size for x in first), default=0) <= _LARGEST_REDRAWN
        if case.last or not (chancy and small and case.data == self.recipes_for(case.dtypes)[0]):
            return first
        again = (self.inputs_from(draw) for _ in range(_REDRAWS))
        return next((xs for xs in chain([first], again) if self._shows(case, xs)), first)

    def _shows(self, case: Case, inputs: Sequence[Array]) -> bool:
        expected = self.accuracy.expect(self.problem(case.dtypes, inputs, case.attrs))
        return any(one.value.any() or not one.value.size for one in expected)
