"""The description of an operator, from which its cases and their checks follow."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeAlias, TypedDict, TypeVar, Unpack

from opgate.data.draw import Draw
from opgate.data.recipes import ELEMENTWISE, HARD_BACKWARD, Domain, applies
from opgate.dtypes import ALL, FLOATS, INDICES, SCALARS, Array, Shape
from opgate.errors import UserError, unknown
from opgate.oracle.accuracy import Accuracy, ByProperties, Carried, Exact, Identical
from opgate.oracle.pieces import Splitter
from opgate.oracle.precision import Precision
from opgate.oracle.problem import Problem
from opgate.spec.case import Case
from opgate.spec.signature import resolve

# What a reference works on: a NumPy array, or a `Bounded` that stands in for one.
Tensor: TypeAlias = Any
Axes = int | tuple[int, ...] | None

_Draw = TypeVar("_Draw", bound=Draw)

_REDRAWS, _LARGEST_REDRAWN = 16, 20_000


class Form(NamedTuple):
    """Shapes and attributes that make a valid call."""

    shapes: tuple[Shape, ...]
    attrs: Mapping[str, Any]


def form(*shapes: Shape, **attrs: Any) -> Form:
    return Form(shapes, attrs)


def as_given(shape: Shape) -> Iterable[Form]:
    yield form(shape)


def _not_only_scalars(variables: Sequence[str], call: Form) -> bool:
    return not all(dtype in SCALARS for dtype in variables)


@dataclass(frozen=True)
class Operator:
    """A catalog entry. It knows no library.

    The reference's positional parameters are the input tensors, and its keyword-only ones are
    the attributes.
    """

    reference: Callable[..., Any]
    family: str
    accuracy: Accuracy
    dtypes: Sequence[str]  # what T may be
    other_dtypes: Sequence[str] = ()  # what U may be, if `types` has one
    types: str = "T->T"  # of inputs and outputs; the last on each side repeats
    outputs: Sequence[str] = ("out",)
    forms: Callable[[Shape], Iterable[Form]] = as_given  # the calls to try for a matrix shape
    recipes: Sequence[str] = ELEMENTWISE
    domain: Domain = field(default_factory=Domain)
    inputs: Callable[[Draw], Sequence[Array]] = Draw.tensors
    split: Splitter | None = None  # how a large case falls into independent pieces
    indices: Sequence[str] = ()  # inputs of type T or U that hold places or masks, not numbers
    admits: Callable[[Sequence[str], Form], bool] = _not_only_scalars  # which dtypes suit a call
    exhaustive: bool = False  # every product of factors, where others get every pair
    differentiable: bool | Sequence[str] = True  # or the names of the inputs that are
    gradient_recipes: Sequence[str] = ("normal",)
    probes: Sequence[str] = ()  # further recipes for floats, which get fewer cases: see probes.py
    # For a layer whose backward pass ignores the cotangent: the loss that it differentiates.
    loss: Callable[..., Any] | None = None
    # For sliding windows: how many terms of a call the gradient of one input element may have.
    overlap: Callable[[Problem], int] | None = None
    own_shapes: Sequence[Shape] = ()  # of a user's operator, which the shipped matrix does not know
    own_tiled: Sequence[Shape] = ()

    @cached_property
    def name(self) -> str:
        return self.reference.__name__.removesuffix("_")

    @cached_property
    def tensors(self) -> list[inspect.Parameter]:
        parameters = inspect.signature(self.reference).parameters.values()
        return [one for one in parameters if one.kind is not one.KEYWORD_ONLY]

    @cached_property
    def attributes(self) -> dict[str, inspect.Parameter]:
        parameters = inspect.signature(self.reference).parameters.values()
        return {one.name: one for one in parameters if one.kind is one.KEYWORD_ONLY}

    @cached_property
    def attribute_types(self) -> dict[str, Any]:
        parameters = inspect.signature(self.reference, eval_str=True).parameters
        return {name: parameters[name].annotation for name in self.attributes}

    @property
    def variables(self) -> list[Sequence[str]]:
        """The dtypes that each type variable may take."""
        return [self.dtypes, self.other_dtypes] if self.other_dtypes else [self.dtypes]

    def attrs(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every attribute's value, in the order of the signature."""
        return {name: given.get(name, one.default) for name, one in self.attributes.items()}

    def input_dtypes(self, variables: Sequence[str], count: int) -> list[str]:
        return resolve(self.types.partition("->")[0], variables, count)

    def output_dtypes(self, variables: Sequence[str]) -> list[str]:
        return resolve(self.types.partition("->")[2], variables, len(self.outputs))

    def named(self, inputs: Sequence[Any]) -> dict[str, Any]:
        """The inputs by name: a list for `*xs`, and None for an optional one that is absent."""
        named: dict[str, Any] = {}
        for place, tensor in enumerate(self.tensors):
            if tensor.kind is tensor.VAR_POSITIONAL:
                named[tensor.name] = list(inputs[place:])
            else:
                named[tensor.name] = inputs[place] if place < len(inputs) else None
        return named

    def case(
        self, variables: Sequence[str], call: Form, data: str, grad: str | None = None
    ) -> Case:
        """Attributes at their default stay out of the id, so that a new one changes no id."""
        attrs = {
            name: value
            for name, value in call.attrs.items()
            if repr(value) != repr(self.attributes[name].default)
        }
        return Case(self.name, tuple(variables), call.shapes, data, attrs, grad)

    def recipes_for(self, variables: Sequence[str]) -> list[str]:
        # The values are those of the first tensor type: a scalar follows its partner.
        dtype = next((one for one in variables if one not in SCALARS), "float64")
        return self._recipes[dtype]

    @cached_property
    def _recipes(self) -> dict[str, list[str]]:
        return {dtype: [one for one in self.recipes if applies(one, dtype)] for dtype in ALL}

    @cached_property
    def hard_gradient_recipes(self) -> list[str]:
        """Those of its forward recipes that are hard for a backward pass too."""
        own = (one for one in (*self.recipes, *self.probes) if one in HARD_BACKWARD)
        return [
            one
            for one in own
            if one not in self.gradient_recipes and isinstance(self.accuracy, Carried)
        ]

    @property
    def check(self) -> str:
        """The name of its forward check, in records."""
        return self.accuracy.check if isinstance(self.accuracy, ByProperties) else "forward"

    def input_names(self, count: int) -> list[str]:
        """The parameter that each of `count` inputs goes to."""
        return [self.tensors[min(place, len(self.tensors) - 1)].name for place in range(count)]

    def numeric(self, count: int) -> list[bool]:
        """Whether each input holds numbers. A fixed integer or bool type never does."""
        declared = resolve(self.types.partition("->")[0], (), count)
        return [
            name not in self.indices and dtype in ("T", "U", *FLOATS)
            for name, dtype in zip(self.input_names(count), declared, strict=True)
        ]

    def differentiated(self, variables: Sequence[str], call: Form | int) -> list[bool]:
        """Whether each input of a call, or of so many inputs, has a gradient."""
        required = sum(x.default is x.empty for x in self.tensors)
        count = call if isinstance(call, int) else max(len(call.shapes), required)
        if not self.differentiable or not set(self.output_dtypes(variables)) & set(FLOATS):
            return [False] * count
        inputs = self.input_names(count), self.input_dtypes(variables, count), self.numeric(count)
        return [
            numeric
            and dtype in FLOATS
            and (self.differentiable is True or name in self.differentiable)
            for name, dtype, numeric in zip(*inputs, strict=True)
        ]

    def requests(self, variables: Sequence[str], count: int, grad: str) -> list[str | None]:
        """Each input's `grad_req`. `grad` lists those that have one, and its last repeats."""
        wanted = self.differentiated(variables, count)
        listed = iter(resolve(grad.replace("+", ","), (), sum(wanted)))
        return [next(listed) if one else None for one in wanted]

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

    def check_call(self, variables: Sequence[str], attrs: Mapping[str, Any]) -> None:
        """Refuse dtypes or attributes that a user gave and this operator does not have."""
        if len(variables) != len(self.variables):
            raise UserError(f"{self.name} takes {len(self.variables)} dtype(s), joined by '+'")
        for dtype, valid in zip(variables, self.variables, strict=True):
            if dtype not in valid:
                raise UserError(f"{self.name} is not defined on {dtype}, but {', '.join(valid)}")
        for name in attrs.keys() - self.attributes.keys():
            raise UserError(unknown(f"attribute of {self.name}", name, self.attributes))
        for name, attribute in self.attributes.items():
            if name not in attrs and attribute.default is attribute.empty:
                raise UserError(f"{self.name} needs the attribute {name}")

    def drawing(self, case: Case, seed: int, kind: type[_Draw]) -> _Draw:
        types = self.input_dtypes(case.dtypes, max(len(case.shapes), len(self.tensors)))
        return kind(case, seed, types, self.attrs(case.attrs), self.domain)

    def draw(self, case: Case, seed: int) -> list[Array]:
        """Make the case's inputs."""
        draw = self.drawing(case, seed, Draw)
        first = list(self.inputs(draw))
        # An answer of truth values or places is often all zeros by chance, and could then not
        # be told from none. The first recipe draws again until it is not.
        outputs = self.output_dtypes(case.dtypes)
        chancy = isinstance(self.accuracy, Exact | Identical) and outputs[0] in ("bool", *INDICES)
        small = 0 < max((x.size for x in first), default=0) <= _LARGEST_REDRAWN
        if case.last or not (chancy and small and case.data == self.recipes_for(case.dtypes)[0]):
            return first
        again = (list(self.inputs(draw)) for _ in range(_REDRAWS))
        return next((xs for xs in chain([first], again) if self._shows(case, xs)), first)

    def _shows(self, case: Case, inputs: Sequence[Array]) -> bool:
        expected = self.accuracy.expect(self.problem(case.dtypes, inputs, case.attrs))
        return any(one.value.any() or not one.value.size for one in expected)


class Traits(TypedDict, total=False):
    """The fields of `Operator` that a family, or one of its members, may set."""

    accuracy: Accuracy
    dtypes: Sequence[str]
    other_dtypes: Sequence[str]
    types: str
    outputs: Sequence[str]
    forms: Callable[[Shape], Iterable[Form]]
    recipes: Sequence[str]
    domain: Domain
    inputs: Callable[[Draw], Sequence[Array]]
    split: Splitter | None
    indices: Sequence[str]
    admits: Callable[[Sequence[str], Form], bool]
    exhaustive: bool
    differentiable: bool | Sequence[str]
    gradient_recipes: Sequence[str]
    probes: Sequence[str]
    loss: Callable[..., Any] | None
    overlap: Callable[[Problem], int] | None


class Family:
    """A decorator that turns a reference into an operator, with the family's usual traits."""

    def __init__(self, name: str, **usual: Unpack[Traits]) -> None:
        self.name, self.usual = name, usual

    def but(self, **traits: Unpack[Traits]) -> "Family":
        """The same family, for members that share other traits."""
        merged: dict[str, Any] = {**self.usual, **traits}
        return Family(self.name, **merged)

    def __call__(self, **traits: Unpack[Traits]) -> Callable[[Callable[..., Any]], Operator]:
        merged: dict[str, Any] = {**self.usual, **traits}
        return lambda reference: Operator(reference, self.name, **merged)
