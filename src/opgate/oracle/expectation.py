"""What a call should give: its outputs' dtypes and shapes, and their values piece by piece."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from opgate import dtypes
from opgate.dtypes import Shape
from opgate.oracle import pieces
from opgate.oracle.accuracy import Accuracy, Exact, Identical, Ulps
from opgate.oracle.cache import ReferenceCache, key_of
from opgate.oracle.problem import Expected, Problem

_BY_ELEMENT = (Exact, Identical, Ulps)  # a carried error also depends on the tensor as a whole
_LARGEST_JOINED = 2048  # elements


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
    """Nothing is computed until it is asked for."""

    def __init__(
        self,
        problem: Problem,
        accuracy: Accuracy,
        split: pieces.Splitter | None,
        cache: ReferenceCache | None = None,
        kind: str = "",
        elementwise: bool = False,
    ) -> None:
        """`kind` has all that tells the problem from the cache's others, but for its inputs.

        `elementwise` promises that each element's answer follows from its own operands alone.
        """
        self.problem, self.accuracy, self.kind = problem, accuracy, kind
        self.cache = cache or ReferenceCache()
        size = max((x.size for x in problem.inputs), default=0)
        self._split = (
            split(problem.inputs, problem.attrs) if split and size > pieces.PIECE else None
        )
        self._spans = list(self._split.spans(size)) if self._split else [slice(None)]
        # Whether it is small, and may be computed as a part of a longer case of its kind.
        self.is_joinable = False
        if elementwise and type(accuracy) in _BY_ELEMENT and len(problem.outputs) == 1 and size:
            shapes = {x.shape for x in problem.inputs}
            shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes.pop()
            if 0 < math.prod(shape) <= _LARGEST_JOINED:
                self.is_joinable, self.shapes = True, [shape]

    @cached_property
    def key(self) -> bytes:
        """Of the problem, by its contents."""
        inputs = self.problem.inputs
        layouts = [(dtypes.name_of(x), x.shape) for x in inputs]
        return key_of(f"{self.kind} {layouts}".encode(), *inputs)

    @cached_property
    def shapes(self) -> list[Shape]:
        """They are kept apart from the values, which an answer that was judged before can spare."""
        return self.cache.kept(key_of(self.key, b"shapes"), self._shapes)

    def _shapes(self) -> list[Shape]:
        shapes = [list(one.value.shape) for one in self._first.expected]
        if self._split:
            for place, shape in enumerate(shapes):
                shape[self._split.output_axis(place)] = self._split.length
        return [tuple(shape) for shape in shapes]

    def pieces(self) -> Iterator[Piece]:
        yield self._first
        yield from map(self._piece, self._spans[1:])

    @cached_property
    def _first(self) -> Piece:
        return self._piece(self._spans[0])

    def _piece(self, span: slice) -> Piece:
        split, problem = self._split, self.problem
        if not split:
            return Piece.whole(problem, self._expected(problem, span))
        inputs = [
            split.input_piece(*pair, span)
            for pair in zip(problem.inputs, split.inputs, strict=True)
        ]
        problem = replace(problem, inputs=inputs)
        axes = [split.output_axis(place) for place in range(len(problem.outputs))]
        return Piece(problem, self._expected(problem, span), axes, span)

    def _expected(self, problem: Problem, span: slice) -> list[Expected]:
        key = key_of(self.key, repr(span).encode())
        return self.cache.kept(key, lambda: self.accuracy.expect(problem))
