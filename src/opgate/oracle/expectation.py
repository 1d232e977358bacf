"""What a call should give: its outputs' dtypes and shapes, and their values piece by piece."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from opgate.dtypes import Shape
from opgate.oracle import pieces
from opgate.oracle.accuracy import Accuracy
from opgate.oracle.problem import Expected, Problem


@dataclass(frozen=True)
class Piece:
    problem: Problem
    expected: Sequence[Expected]
    axes: Sequence[int | None]  # where each output was cut
    span: slice

    @classmethod
    def whole(cls, problem: Problem, expected: Sequence[Expected]) -> "Piece":
        return cls(problem, expected, [None] * len(expected), slice(None))


class Expectation:
    def __init__(self, problem: Problem, accuracy: Accuracy, split: pieces.Splitter | None) -> None:
        self.problem, self._accuracy = problem, accuracy
        size = max((x.size for x in problem.inputs), default=0)
        self._split = (
            split(problem.inputs, problem.attrs) if split and size > pieces.PIECE else None
        )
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
        split, problem = self._split, self.problem
        if not split:
            return Piece.whole(problem, self._accuracy.expect(problem))
        inputs = [
            split.input_piece(*pair, span)
            for pair in zip(problem.inputs, split.inputs, strict=True)
        ]
        problem = replace(problem, inputs=inputs)
        axes = [split.output_axis(place) for place in range(len(problem.outputs))]
        return Piece(problem, self._accuracy.expect(problem), axes, span)
