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
    dtypes: Sequence[str]
    """What `T` may be. By default, floats of 16 bits or more."""
    other_dtypes: Sequence[str]
    """What `U` may be."""
    types: str
    """The dtypes of inputs and outputs, such as `T,U->T,int64`. The last on each side repeats. An
    output may be `promoted`, NumPy's common type of `T` and `U`, or `real`, which is float64 where
    that is no float."""
    output_dtype: str | None
    """One dtype for all outputs, in place of `types`."""
    outputs: Sequence[str]
    """Their names, if the reference returns a tuple."""
    indices: Sequence[str]
    """The inputs of type `T` or `U` that hold indices or masks."""
    optional: Sequence[str]
    """Inputs and attributes that many libraries lack, each with a default. A binding that does not
    use one skips the cases that set it."""

    # How an answer is judged.
    accuracy: Accuracy
    """`carried`, the default, follows the rounding of each step. `ulp(N)` is for one elementwise
    step, and `exact` for what computes nothing. `identical` also holds the sign of zero. `position`
    is for the place of an extreme, and `ByProperties` for an answer that is not unique."""
    tails: Tails | None
    """`Tails(slope, value)`, for an `elementwise` operator: its derivative and optionally its
    value, as formulas that lose no digits in float64. It is then held relatively over each dtype's
    range, or up to `largest=`."""
    differentiable: bool | Sequence[str]
    """False, or the names of the inputs that have gradients. By default, all have."""
    loss: Callable[..., Any] | None
    """What is differentiated, by a backward pass that ignores its cotangent."""
    overlap: Callable[[Problem], int] | None
    """The most windows that one input element lies in."""
    elementwise: bool
    """Large cases may be judged in pieces, cut along any axis."""
    split: pieces.Splitter | None
    """The same along one `Split`, such as `by_kept_axis` gives."""

    # The calls that are tried.
    calls: Callable[[Shape], Iterable[Call]] | None
    """From a shape of the matrix to a list of `call(*shapes, **attrs)`. Return none for a shape
    that does not suit, since fuzzing tries many. By default, every tensor has the shape."""
    further_calls: Callable[[Shape, int], Call | None]
    """For fuzzing, where calls are too many to list: from a shape and a number to a call, or
    None."""
    simpler_calls: Callable[[Call], Iterable[Call]]
    """For fuzzing: from a failing call to smaller ones to try."""
    attrs: Sequence[Mapping[str, Any]]
    """Values of the attributes. Each is tried with every call."""
    admits: Callable[[Sequence[str], Call], bool]
    """Takes `T` and `U`, and a call, and says whether they suit each other."""
    impossible: Callable[..., Iterable[str]] | None
    """Takes a call's shapes and attributes, and yields the reasons why it has no answer. Such a
    case id is refused."""
    exhaustive: bool
    """Try every combination of dtype, call and data. By default, every pair is tried."""
    compilations: int
    """How many signatures it gets on a compiled target. By default, 3."""

    # The inputs' values.
    data: Sequence[str] | None
    """The recipes: `normal`, `positive`, `negative`, `exact`, `ties`, `distinct`, `wide`,
    `special`, `inf`, `nan` or `large`. The first must tell an answer from zeros. By default, they
    follow from the accuracy."""
    gradient_data: Sequence[str]
    """The recipes of its gradient cases. By default, `normal`."""
    probes: Sequence[str]
    """Further recipes for floats, which get fewer cases. A `carried` operator with no `data`,
    `domain` or `inputs` gets `offset` and `far` in its first tensor."""
    domain: Domain | tuple[float, float] | None
    """The least and the greatest ordinary input, or a `Domain` such as `above(0)`."""
    inputs: Callable[[Draw], Sequence[Array]]
    """Takes a `Draw`, and makes the tensors. That has the case's `shapes`, `variables`, `attrs` and
    `recipe`, the methods `tensor`, `tensors`, `indices` and `terms`, and a seeded `rng`. Use no
    other randomness."""
    prepare: Callable[..., Sequence[Array]] | None
    """Takes the drawn tensors and the attributes, and returns valid tensors."""
    any_order: bool
    """Its float inputs stay valid when their values are repeated or moved, as some views and forms
    need. It is true unless the operator has `prepare` or `inputs`."""

    # The sizes.
    shapes: Shapes
    """Its matrix, to which a config may add. By default, eight shapes of 0 to 12,291 elements."""
    extra_shapes: Shapes
    """Added to its family's shapes."""
    long: Shapes
    """Shapes past 2^16 along an axis. They get few cases."""
    tiled: Shapes
    """Shapes past the sizes at which libraries change kernels. With the default `shapes`, it is
    257x263."""
    bench_shapes: Shapes
    """What `bench` times. By default, `BENCH_SHAPES`."""
    model_sizes: Mapping[str, Iterable[Call]]
    """Calls of the `full` tier, as in `{"float16, float32": [call((8, 50257))]}`."""
    large: Sequence[LargeCase]
    """Cases of the `large` tier. `repeated_rows` and `scattered_rows` (with `SCATTERED_ROWS`
    values) make one, and `past` gives its shape."""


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
