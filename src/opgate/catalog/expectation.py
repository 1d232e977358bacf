"""What a call should give: its outputs' dtypes and shapes, and their values piece by piece."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgate.catalog import pieces
from opgate.catalog.accuracy import Expected, Problem
from opgate.catalog.operator import Operator
from opgate.catalog.precision import Precision
from opgate.dtypes import Array, Shape


@dataclass(frozen=True)
class Piece:
    inputs: Sequence[Array]
    expected: Sequence[Expected]
    axes: Sequence[int | None]  # where each output was cut
    span: slice


class Expectation:
    def __init__(
        self,
        op: Operator,
        inputs: Sequence[Array],
        attrs: Mapping[str, Any],
        dtypes: Sequence[str],
        precision: Precision,
        exact_data: bool = False,
    ) -> None:
        self.op, self.inputs, self.attrs = op, inputs, op.attrs(attrs)
        self.dtypes = dtypes
        self._precision, self._exact_data = precision, exact_data
        size = max((x.size for x in inputs), default=0)
        self._split = op.split(inputs, self.attrs) if op.split and size > pieces.PIECE else None
        self._spans = list(self._split.spans(size)) if self._split else [slice(None)]
        self._first = self._piece(self._spans[0])

    @property
    def shapes(self) -> list[Shape]:
        shapes = [list(one.value.shape) for one in self._first.expected]
        if self._split:
            for place, shape in enumerate(shapes):
                shape[self._split.output_axis(place)] = self._split.length
        return [tuple(shape) for shape in shapes]

    def pieces(self) -> Iterator[Piece]:
        yield self._first
        yield from map(self._piece, self._spans[1:])

    def _piece(self, span: slice) -> Piece:
        split, inputs = self._split, self.inputs
        if split:
            inputs = [pieces.cut(*pair, span) for pair in zip(inputs, split.inputs, strict=True)]
        problem = Problem(
            self._reference, inputs, self.attrs, self.dtypes, self._precision, self._exact_data
        )
        axes = [split.output_axis(place) if split else None for place in range(len(self.dtypes))]
        return Piece(inputs, self.op.accuracy.expect(problem), axes, span)

    def _reference(self, *inputs: Any) -> tuple[Any, ...]:
        result = self.op.reference(*inputs, **self.attrs)
        return tuple(result) if len(self.op.outputs) > 1 else (result,)
