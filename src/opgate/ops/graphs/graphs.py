"""The operators whose attribute `source` is a graph. Each has a fixed set, and more to draw."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, Unpack

from opgate.api import Bounded, Call, Domain, Operator, Shape, Tensor, Traits, call, identical
from opgate.ops import families
from opgate.ops.graphs import drawing, pairs
from opgate.ops.graphs.running import results
from opgate.ops.graphs.steps import FLOAT_STEPS, INTEGER_STEPS, WRITES
from opgate.ops.graphs.validity import FLOAT_INPUTS, Language, faults

_CONSTANTS = (0.5, 2.0, -1.0, 1.0, 3.0, 0.1, -1.5)

PURE = Language("pure", FLOAT_STEPS, _CONSTANTS)
WITH_WRITES = Language("writes", FLOAT_STEPS | WRITES, _CONSTANTS, "copies")
IN_PLACE = Language("in place", FLOAT_STEPS | WRITES, _CONSTANTS, "x")
# Those that tempt a compiler to fold a step away, as if no value were NaN.
FOLDING = Language("folding", FLOAT_STEPS, (math.nan, 0.0, 0.0, 1.0, -1.0), constant_share=0.8)
INTEGER = Language("integer", INTEGER_STEPS, (0, 1, 2, 3, 7, 100))


def _graphs(
    language: Language, count: int, paired: Sequence[str] = (), **traits: Unpack[Traits]
) -> Callable[[Callable[..., Any]], Operator]:
    """The fixed set has `count` drawn graphs, and the `paired` ones."""

    def valid(shape: Shape, sources: Iterable[str]) -> Iterator[Call]:
        for source in sources:
            if not any(faults(language, shape, shape, source=source)):
                yield call(shape, shape, source=source)

    @cache
    def fixed(shape: Shape) -> list[Call]:
        drawn = (drawing.drawn(language, number) for number in range(count))
        return list(valid(shape, [*drawn, *paired]))

    def further(shape: Shape, number: int) -> Call | None:
        return next(valid(shape, [drawing.drawn(language, count + number)]), None)

    def simpler(given: Call) -> Iterator[Call]:
        (rows, columns), source = given.shapes[0], given.attrs["source"]
        yield from valid((rows, columns), drawing.simpler(source))
        for shape in ((2, 2), (2, columns), (rows, 2), (rows // 2, columns), (rows, columns // 2)):
            if math.prod(shape) < rows * columns:
                yield from valid(shape, [source])

    usual = families.graph.but(
        outputs=("out", "other"),
        calls=fixed,
        further_calls=further,
        simpler_calls=simpler,
        compilations=count + len(paired),
        impossible=partial(faults, language),
        domain=Domain(-FLOAT_INPUTS, FLOAT_INPUTS),
        data=("normal", "ties", "nan"),
    )
    return usual(**traits)


def _bounded(source: str, language: Language, x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    if isinstance(x, Bounded):
        # A value that is used twice brings the same error twice, so only the worst case holds.
        x.arithmetic.with_noise = False
    return results(source, language.rules, x, y)


@_graphs(PURE, 48)
def graph_of_floats(x: Tensor, y: Tensor, *, source: str) -> tuple[Tensor, ...]:
    """Functions, reductions, views and constants, on values that may be used several times."""
    return _bounded(source, PURE, x, y)


@_graphs(WITH_WRITES, 24)
def graph_with_writes(x: Tensor, y: Tensor, *, source: str) -> tuple[Tensor, ...]:
    """It also writes in place to its own values, and through views of them."""
    return _bounded(source, WITH_WRITES, x, y)


@_graphs(IN_PLACE, 24, list(pairs.of_writes()), differentiable=False)
def graph_in_place(x: Tensor, y: Tensor, *, source: str) -> tuple[Tensor, ...]:
    """It may write to x too. The second result is what x then holds."""
    return _bounded(source, IN_PLACE, x, y)


@_graphs(FOLDING, 18, differentiable=False)
def graph_of_constants(x: Tensor, y: Tensor, *, source: str) -> tuple[Tensor, ...]:
    """Its constants are NaN, 0, 1 and -1."""
    return _bounded(source, FOLDING, x, y)


_OF_INTEGERS = Traits(
    accuracy=identical, types="T->int64", domain=None, data=("normal", "ties"), differentiable=False
)


@_graphs(INTEGER, 24, **_OF_INTEGERS | {"dtypes": ("uint8", "int32", "int64")})
def graph_of_integers(x: Tensor, y: Tensor, *, source: str) -> tuple[Tensor, ...]:
    """uint8 wraps at every step, and sums are int64. No signed value overflows."""
    return results(source, INTEGER.rules, x, y)


# Compilers make vector code of the elementwise result, and scalar code of the sums of short rows.
@_graphs(
    INTEGER, 0, list(pairs.of_wraps()), **_OF_INTEGERS | {"dtypes": ("uint8",), "shapes": [(67, 3)]}
)
def graph_of_wraps(x: Tensor, y: Tensor, *, source: str) -> tuple[Tensor, ...]:
    """Every pair of elementwise steps on uint8 of which the second can wrap."""
    return results(source, INTEGER.rules, x, y)
