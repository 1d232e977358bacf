"""An operator's inputs, attributes and outputs, with their names and dtypes.

`types` reads like "T,U->T". Beside a type variable or a dtype, an output may be:

    promoted   NumPy's common type of T and U
    real       the same, but float64 where that is not a float
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.dtypes import COMPUTE_FLOATS, FLOATS
from opgate.errors import UserError, unknown
from opgate.spec.calls import Call

TYPE_VARIABLES = ("T", "U")

_SCALARS = {"pyint": 1, "pyfloat": 1.0}


def canonical_types(types: str) -> str:
    """With each dtype under its one name. Raises ValueError for what is not like "T,U->T"."""
    if len(sides := types.split("->")) != 2:
        raise ValueError(f"`types` should look like 'T,U->T,int64', and not {types!r}")

    def spelled(side: str, words: Sequence[str]) -> str:
        names = map(str.strip, side.split(","))
        return ",".join(name if name in words else dtypes.canonical(name) for name in names)

    inputs = sides[0].strip() and spelled(sides[0], TYPE_VARIABLES)
    return f"{inputs}->{spelled(sides[1], (*TYPE_VARIABLES, 'promoted', 'real'))}"


def resolve(types: str, variables: Sequence[str], count: int) -> list[str]:
    """`count` dtypes; the last of `types` repeats."""
    names = _resolved(types, tuple(variables))
    return names[:count] + names[-1:] * (count - len(names))


@cache
def _resolved(types: str, variables: tuple[str, ...]) -> list[str]:
    values = dict(zip(TYPE_VARIABLES, variables, strict=False))
    # `opgate list` asks with the variables' own names, and gets the words back.
    if {"promoted", "real"} & set(types.split(",")) and variables[0] not in TYPE_VARIABLES:
        common = np.result_type(
            *(_SCALARS.get(one) or dtypes.numpy_dtype(one) for one in variables)
        )
        values |= {
            "promoted": common.name,
            "real": common.name if common.name in FLOATS else "float64",
        }
    return [values.get(name, name) for name in types.split(",")]


@dataclass(frozen=True, kw_only=True)
class Signature:
    """The reference's positional parameters are inputs, and its keyword-only ones attributes."""

    reference: Callable[..., Any]
    dtypes: Sequence[str]  # what T may be
    other_dtypes: Sequence[str] = ()  # what U may be, if `types` has one
    types: str = "T->T"  # of inputs and outputs; the last on each side repeats
    outputs: Sequence[str] = ("out",)
    indices: Sequence[str] = ()  # inputs of type T or U that hold places or masks, not numbers
    optional: Sequence[str] = ()  # inputs and attributes that a binding need not use
    differentiable: bool | Sequence[str] = True  # or the names of the inputs that are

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
    def defaults(self) -> dict[str, Any]:
        parameters = (*self.tensors, *self.attributes.values())
        return {one.name: one.default for one in parameters if one.default is not one.empty}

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

    def differentiated(self, variables: Sequence[str], call: Call | int) -> list[bool]:
        """Whether each input of a call, or of so many inputs, has a gradient."""
        required = sum(x.default is x.empty for x in self.tensors)
        count = call if isinstance(call, int) else max(len(call.shapes), required)
        if not self.differentiable or not set(self.output_dtypes(variables)) & set(COMPUTE_FLOATS):
            return [False] * count
        inputs = self.input_names(count), self.input_dtypes(variables, count), self.numeric(count)
        return [
            numeric
            and dtype in COMPUTE_FLOATS
            and (self.differentiable is True or name in self.differentiable)
            for name, dtype, numeric in zip(*inputs, strict=True)
        ]

    @cached_property
    def differentiable_inputs(self) -> list[str]:
        """Those that have a gradient, in some dtype."""
        by_dtype = [self.differentiated(one, len(self.tensors)) for one in product(*self.variables)]
        return [x.name for x, *has in zip(self.tensors, *by_dtype, strict=True) if any(has)]

    def requests(self, variables: Sequence[str], count: int, grad: str) -> list[str | None]:
        """Each input's `grad_req`. `grad` lists those that have one, and its last repeats."""
        wanted = self.differentiated(variables, count)
        listed = iter(resolve(grad.replace("+", ","), (), sum(wanted)))
        return [next(listed) if one else None for one in wanted]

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
