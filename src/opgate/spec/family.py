"""Turning a NumPy reference into an operator. docs/own-operators.md is the manual."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict, Unpack

from opgate import dtypes
from opgate.data import probes, recipes
from opgate.data.draw import Draw
from opgate.data.recipes import Domain
from opgate.dtypes import COMPUTE_FLOATS, FLOATS, SCALARS, Array, Shape
from opgate.errors import unknown
from opgate.oracle import pieces
from opgate.oracle.accuracy import Accuracy, Carried, carried
from opgate.oracle.problem import Problem
from opgate.oracle.tails import Tails
from opgate.spec.calls import Call, call
from opgate.spec.case import parse_dtypes
from opgate.spec.large import LargeCase
from opgate.spec.operator import Operator
from opgate.spec.signature import Signature, canonical_types

Shapes = Sequence[Sequence[int]]

BENCH_SHAPES = ((1024, 1024), (10000, 1), (10000, 100))  # those of MXNet's opperf
_SHAPES = ((0,), (1,), (3, 5), (16,), (63,), (1025,), (2, 3, 5, 7), (3, 4097))
_TILED = ((257, 263),)
_CARRIED_DATA = ("normal", "positive", "exact", "nan")
_DATA = (*_CARRIED_DATA, "negative", "ties", "distinct", "wide", "special", "inf", "large")


class Traits(TypedDict, total=False):
    """What a family, or one of its operators, may set."""

    # The signature.
    dtypes: Sequence[str]  # what T may be
    other_dtypes: Sequence[str]  # what U may be
    types: str  # of inputs and outputs, as in "T,U->T,int64". The last on each side repeats
    output_dtype: str | None  # short for types="T->..."
    outputs: Sequence[str]  # their names, if the reference returns a tuple
    indices: Sequence[str]  # inputs of type T or U that hold indices or masks, and not numbers
    optional: Sequence[str]  # inputs and attributes that are tried only on a binding that uses them

    # How an answer is judged.
    accuracy: Accuracy
    tails: Tails | None  # of an elementwise function: formulas by which it is held relatively
    differentiable: bool | Sequence[str]  # or the names of the inputs that have gradients
    loss: (
        Callable[..., Any] | None
    )  # what a backward pass that ignores its cotangent differentiates
    overlap: Callable[[Problem], int] | None  # the most windows that one input element lies in
    elementwise: bool  # large cases may be judged in pieces, cut along any axis
    split: pieces.Splitter | None  # the same, for an operator that can be cut along only some

    # The calls that are tried.
    calls: Callable[[Shape], Iterable[Call]] | None  # for one shape of the matrix
    further_calls: Callable[[Shape, int], Call | None]  # for `fuzz`: one of many, by its number
    simpler_calls: Callable[[Call], Iterable[Call]]  # for `fuzz` to shrink one of those
    attrs: Sequence[Mapping[str, Any]]  # each is tried with every call
    admits: Callable[[Sequence[str], Call], bool]  # whether T and U suit a call
    impossible: Callable[..., Iterable[str]] | None  # why some shapes and attributes have no answer
    exhaustive: bool  # every combination of dtype, call and data, where others get every pair
    compilations: int  # how many signatures it gets on a target that compiles each call

    # The inputs' values.
    data: Sequence[str] | None  # recipes. The first must tell an answer from zeros
    gradient_data: Sequence[str]
    probes: Sequence[str]  # further recipes for floats, which get fewer cases
    domain: Domain | tuple[float, float] | None  # where ordinary inputs lie
    inputs: Callable[[Draw], Sequence[Array]]  # makes them, where one tensor a shape will not do
    prepare: Callable[..., Sequence[Array]] | None  # from drawn tensors to valid ones
    any_order: bool  # its float inputs stay valid when their values are repeated or moved

    # The sizes.
    shapes: Shapes  # the matrix, to which a config may add
    extra_shapes: Shapes  # added to the family's
    long: Shapes  # past 2^16 along an axis; these get few cases
    tiled: Shapes  # past the sizes at which libraries change kernels
    bench_shapes: Shapes
    model_sizes: Mapping[str, Iterable[Call]]  # calls of the `full` tier, by "float16, float32"
    large: Sequence[LargeCase]  # the cases of the `large` tier


class Family:
    """A decorator that turns a reference into an operator, with the family's usual traits."""

    def __init__(self, name: str, **usual: Unpack[Traits]) -> None:
        for key in usual.keys() - Traits.__annotations__.keys():
            raise TypeError(unknown("argument", key, Traits.__annotations__))
        self.name, self.usual = name, usual

    @classmethod
    def of(cls, op: Operator) -> "Family":
        """For operators that are like this one in all that they do not set themselves."""
        return cls(op.family, **op.traits)

    def but(self, **traits: Unpack[Traits]) -> "Family":
        """The same family, for members that share other traits."""
        merged: dict[str, Any] = {**self.usual, **traits}
        return Family(self.name, **merged)

    def __call__(self, **traits: Unpack[Traits]) -> Callable[[Callable[..., Any]], Operator]:
        return partial(_operator, self.name, self.but(**traits).usual)


def _operator(family: str, given: Traits, reference: Callable[..., Any]) -> Operator:
    signature, accuracy = _signature(given, reference), given.get("accuracy", carried)
    if not isinstance(accuracy, Accuracy):
        raise TypeError("`accuracy` is carried, exact, identical, position, ulp(N) or ByProperties")
    if (tails := given.get("tails")) and not (
        isinstance(tails, Tails) and given.get("elementwise")
    ):
        raise TypeError("`tails` is Tails(slope, value), for an operator that is `elementwise`")
    domain = given.get("domain")
    # Of an operator that says nothing about its data, any data may be asked.
    any_data = isinstance(accuracy, Carried) and not any(
        map(given.get, ("data", "domain", "inputs"))
    )
    large = (
        replace(one, case=replace(one.case, op=signature.name)) for one in given.get("large", ())
    )
    return Operator(
        **{name: getattr(signature, name) for name in Signature.__dataclass_fields__},
        family=family,
        traits=given,
        accuracy=accuracy,
        tails=tails,
        calls=_calls(given, len(signature.tensors)),
        further_calls=given.get("further_calls"),
        simpler_calls=given.get("simpler_calls"),
        admits=given.get("admits", _not_only_scalars),
        impossible=given.get("impossible"),
        exhaustive=given.get("exhaustive", False),
        compilations=given.get("compilations", 3),
        any_order=given.get("any_order", not (given.get("inputs") or given.get("prepare"))),
        data=_data(given, accuracy),
        gradient_data=given.get("gradient_data", ("normal",)),
        probes=given.get("probes", probes.OF_ANY if any_data else ()),
        domain=domain if isinstance(domain, Domain) else Domain(*domain or ()),
        inputs=partial(_inputs, given, reference),
        split=pieces.by_element if given.get("elementwise") else given.get("split"),
        loss=given.get("loss"),
        overlap=given.get("overlap"),
        shapes=_shapes([*given.get("shapes", _SHAPES), *given.get("extra_shapes", ())]),
        long=_shapes(given.get("long", ())),
        tiled=_shapes(given.get("tiled", () if "shapes" in given else _TILED)),
        bench_shapes=_shapes(given.get("bench_shapes", BENCH_SHAPES)),
        model_sizes=[
            (parse_dtypes(name), one)
            for names, calls in given.get("model_sizes", {}).items()
            for one in calls
            for name in names.split(",")
        ],
        large={one.case.id: one for one in large},
    )


def _signature(given: Traits, reference: Callable[..., Any]) -> Signature:
    if given.get("output_dtype") and "types" in given:
        raise TypeError("give `types` or `output_dtype`, not both")
    signature = Signature(
        reference=reference,
        dtypes=list(map(dtypes.canonical, given.get("dtypes", COMPUTE_FLOATS))),
        other_dtypes=list(map(dtypes.canonical, given.get("other_dtypes", ()))),
        types=canonical_types(given.get("types", f"T->{given.get('output_dtype') or 'T'}")),
        outputs=tuple(given.get("outputs", ("out",))),
        indices=given.get("indices", ()),
        optional=given.get("optional", ()),
        differentiable=given.get("differentiable", True),
    )
    for name in set(signature.optional) - signature.defaults.keys():
        raise ValueError(f"`optional` lists {name}, which is no parameter with a default")
    if "U" in signature.types and not signature.other_dtypes:
        raise ValueError("`types` has a U; say what it may be, in `other_dtypes`")
    return signature


def _shapes(listed: Shapes) -> list[Shape]:
    return list(dict.fromkeys(map(tuple, listed)))


def _not_only_scalars(variables: Sequence[str], call: Call) -> bool:
    return not all(dtype in SCALARS for dtype in variables)


def _calls(given: Traits, tensors: int) -> Callable[[Shape], Iterable[Call]]:
    plain = given.get("calls") or (lambda shape: [call(*[shape] * tensors)])

    def with_attrs(shape: Shape) -> Iterator[Call]:
        for one in plain(shape):
            yield from (Call(one.shapes, {**one.attrs, **attrs}) for attrs in given["attrs"])

    return with_attrs if "attrs" in given else plain


def _data(given: Traits, accuracy: Accuracy) -> Sequence[str]:
    """An operator that makes its own inputs may have recipes of its own."""
    for name in set(given.get("data") or ()) - set(_DATA) if "inputs" not in given else ():
        raise ValueError(f"unknown data recipe {name!r}; there are {', '.join(_DATA)}")
    usual = _CARRIED_DATA if isinstance(accuracy, Carried) else recipes.ELEMENTWISE
    outside = ("exact", "positive") if given.get("domain") else ()
    return tuple(given.get("data") or (one for one in usual if one not in outside))


def _inputs(given: Traits, reference: Callable[..., Any], draw: Draw) -> Sequence[Array]:
    def prepared(drawn: Sequence[Array]) -> Sequence[Array]:
        return prepare(*drawn, **draw.attrs) if (prepare := given.get("prepare")) else drawn

    def in_float32(drawn: Sequence[Array]) -> Any:
        made = map(dtypes.convert, prepared(drawn), draw.types)
        narrow = (x.astype("float32") if dtypes.name_of(x) in FLOATS else x for x in made)
        return reference(*narrow, **draw.attrs)

    if "inputs" in given:
        return prepared(given["inputs"](draw))
    if draw.recipe == "exact":
        return prepared(
            [draw.terms(*one, None) for one in zip(draw.shapes, draw.types, strict=False)]
        )
    drawn = draw.tensors()
    return prepared(
        probes.of_any(draw, drawn, in_float32) if draw.recipe in probes.OF_ANY else drawn
    )
