"""What a library folder's `operators.py` may use. docs/own-operators.md describes it.

Everything here stays compatible from release to release.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from opgate import dtypes as _dtypes
from opgate.catalog.own import FAMILY
from opgate.data import probes, recipes
from opgate.data.draw import Draw
from opgate.dtypes import Array, Shape
from opgate.oracle import pieces
from opgate.oracle.accuracy import Accuracy, Carried, carried, exact, ulp
from opgate.spec.operator import Form, Operator, Tensor
from opgate.spec.operator import form as call
from opgate.spec.storage import Storage

__all__ = ["Array", "Shape", "Storage", "Tensor", "call", "carried", "exact", "operator", "ulp"]

_SHAPES = ((0,), (1,), (3, 5), (16,), (63,), (1025,), (2, 3, 5, 7), (3, 4097))
_TILED = ((257, 263),)
_CARRIED_DATA = ("normal", "positive", "exact", "nan")
_DATA = (*_CARRIED_DATA, "negative", "ties", "wide", "special", "inf", "large")


def operator(
    *,
    accuracy: Accuracy = carried,
    dtypes: Sequence[str] = _dtypes.FLOATS,
    shapes: Sequence[Sequence[int]] = _SHAPES,
    attrs: Sequence[Mapping[str, Any]] = ({},),
    calls: Callable[[Shape], Iterable[Form]] | None = None,
    domain: tuple[float, float] | None = None,
    data: Sequence[str] | None = None,
    prepare: Callable[..., Sequence[Array]] | None = None,
    outputs: Sequence[str] = ("out",),
    output_dtype: str | None = None,
    elementwise: bool = False,
    differentiable: bool | Sequence[str] = True,
) -> Callable[[Callable[..., Any]], Operator]:
    """Make an operator of a NumPy reference.

    Its positional parameters are the tensors, and its keyword-only ones the attributes.

    Args:
        accuracy: `carried` through the reference's steps, within `ulp(n)`, or `exact`.
        dtypes: What its tensors may be.
        shapes: Its matrix, which a config's `matrix` may add to.
        attrs: Values of the attributes, each tried on every shape.
        calls: Turns a shape into the `call(*shapes, **attrs)`s to try. By default, every tensor
            has that shape.
        domain: The least and the greatest ordinary input.
        data: Names of data recipes, instead of those that suit the accuracy.
        prepare: Takes the drawn tensors and the attributes, and returns valid tensors.
        outputs: Their names, if the reference returns a tuple.
        output_dtype: If it is not that of the inputs.
        elementwise: Whether large cases may be judged in pieces, element by element.
        differentiable: Whether it has gradients, or the names of the tensors that do.
    """
    if not isinstance(accuracy, Accuracy):
        raise TypeError("`accuracy` is carried, exact or ulp(N)")
    for name in set(data or ()) - set(_DATA):
        raise ValueError(f"unknown data recipe {name!r}; there are {', '.join(_DATA)}")
    usual = _CARRIED_DATA if isinstance(accuracy, Carried) else recipes.ELEMENTWISE
    chosen = data or [one for one in usual if not (domain and one in ("exact", "positive"))]

    def inputs(reference: Callable[..., Any], draw: Draw) -> Sequence[Array]:
        given = zip(draw.shapes, draw.types, strict=False)
        summed = draw.recipe == "exact"
        drawn = [draw.terms(*one, None) if summed else draw.tensor(*one) for one in given]
        if draw.recipe in probes.OF_ANY:
            drawn = probes.of_any(draw, drawn, partial(evaluated, reference, draw))
        return prepared(draw, drawn)

    def evaluated(reference: Callable[..., Any], draw: Draw, drawn: Sequence[Array]) -> Any:
        return reference(*(x.astype("float32") for x in prepared(draw, drawn)), **draw.attrs)

    def prepared(draw: Draw, drawn: Sequence[Array]) -> list[Array]:
        made = prepare(*drawn, **draw.attrs) if prepare else drawn
        return [_dtypes.convert(*one) for one in zip(made, draw.types, strict=False)]

    def decorate(reference: Callable[..., Any]) -> Operator:
        op = Operator(
            reference,
            FAMILY,
            accuracy,
            [_dtypes.canonical(name) for name in dtypes],
            types=f"T->{_dtypes.canonical(output_dtype) if output_dtype else 'T'}",
            outputs=tuple(outputs),
            recipes=tuple(chosen),
            domain=recipes.Domain(*domain or ()),
            inputs=partial(inputs, reference),
            probes=probes.OF_ANY if isinstance(accuracy, Carried) and not (data or domain) else (),
            split=pieces.by_element if elementwise else None,
            differentiable=differentiable,
            own_shapes=[tuple(shape) for shape in shapes],
            own_tiled=_TILED if shapes is _SHAPES else (),
        )

        def forms(shape: Shape) -> Iterator[Form]:
            for one in calls(shape) if calls else [call(*[shape] * len(op.tensors))]:
                yield from (call(*one.shapes, **{**one.attrs, **own}) for own in attrs)

        return replace(op, forms=forms)

    return decorate
