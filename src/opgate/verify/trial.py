"""A case put to one binding: the request for the worker, and what its answer should be."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.catalog.accuracy import Expected
from opgate.catalog.expectation import Expectation, Piece
from opgate.catalog.operator import Operator
from opgate.catalog.precision import Precision
from opgate.dtypes import FLOATS, Array
from opgate.library import conditions
from opgate.library.conditions import Scope
from opgate.library.model import Binding, KnownIssue
from opgate.verify.messages import Output, Request


@dataclass
class Subject:
    """A case with its data, or a known issue's witness. Its bindings share its references."""

    op: Operator
    id: str
    variables: tuple[str, ...]
    inputs: Sequence[Array]
    attrs: Mapping[str, Any]
    exact_data: bool = False
    witness_of: KnownIssue | None = None
    _expectations: dict[Any, Expectation] = field(default_factory=dict)

    def expectation(self, precision: Precision, outputs: Sequence[str]) -> Expectation:
        key = precision, tuple(outputs)
        if key not in self._expectations:
            self._expectations[key] = Expectation(
                self.op, self.inputs, self.attrs, outputs, precision, self.exact_data
            )
        return self._expectations[key]


class Trial:
    def __init__(self, subject: Subject, binding: Binding, mode: str, target: Scope) -> None:
        self.subject, self.binding, self.mode, op = subject, binding, mode, subject.op
        self.scope = {
            **target,
            **conditions.type_scope(op, subject.variables),
            **conditions.input_scope(op, subject.inputs, subject.attrs),
            "call": binding.name,
            "mode": mode,
        }
        self.refusal = binding.refusal(self.scope)
        precision = binding.precision(self.scope)
        if precision.finite_only and not all(np.isfinite(x).all() for x in subject.inputs):
            declared = (one.reason for one in binding.entry.precision if one.finite_only)
            self.refusal = self.refusal or next(declared)
        if self.refusal:
            return
        self.dtypes = binding.output_dtypes(op, subject.variables)
        # An index or a truth value stays exact in whatever dtype the library returns it.
        judged = [
            own if usual in FLOATS and own in FLOATS else usual
            for own, usual in zip(self.dtypes, op.output_dtypes(subject.variables), strict=True)
        ]
        self._expectation = subject.expectation(precision, judged)
        self.catalog_shapes = self._expectation.shapes
        self.shapes = [
            self._shape(*pair) for pair in zip(op.outputs, self.catalog_shapes, strict=True)
        ]

    def request(self) -> Request:
        op, subject = self.subject.op, self.subject
        absent = [None] * (len(op.tensors) - len(subject.inputs))
        outputs = [
            Output(dtype, shape, self.in_place.get(name))
            for name, dtype, shape in zip(op.outputs, self.dtypes, self.shapes, strict=True)
        ]
        return Request(
            self.binding.function(subject.variables),
            self.mode,
            # Reading past the end is the likelier fault, so it gets three cases in four.
            zlib.crc32(subject.id.encode()) % 4 == 0,
            list(op.attrs(subject.attrs).values()),
            [*subject.inputs, *absent],
            outputs,
        )

    @property
    def in_place(self) -> dict[str, int]:
        names = [tensor.name for tensor in self.subject.op.tensors]
        return {
            output: names.index(source) for output, source in self.binding.entry.in_place.items()
        }

    def pieces(self) -> Iterator[tuple[Piece, Scope]]:
        """The expected values as this binding documents them, and each piece's own scope."""
        op = self.subject.op
        for piece in self._expectation.pieces():
            scope = self.scope
            if piece.inputs is not self.subject.inputs:
                scope = scope | conditions.input_scope(op, piece.inputs, self.subject.attrs)
            if self.binding.entry.differences:
                outputs = zip(piece.expected, op.outputs, self.dtypes, strict=True)
                piece = replace(piece, expected=[self._documented(*one, scope) for one in outputs])
            yield piece, scope

    def _differences(self, key: str, output: str) -> Iterator[str]:
        for difference in self.binding.entry.differences:
            expression = getattr(difference, key)
            if expression and conditions.holds(difference.when, self.scope | {"output": output}):
                yield expression

    def _shape(self, output: str, shape: dtypes.Shape) -> dtypes.Shape:
        for expression in self._differences("shape", output):
            scope = self.scope | {"output": output, "want_shape": shape}
            shape = tuple(map(int, conditions.evaluate(expression, scope)))
        return shape

    def _documented(self, expected: Expected, output: str, dtype: str, scope: Scope) -> Expected:
        value = expected.value
        for expression in self._differences("want", output):
            changed = conditions.evaluate(expression, scope | {"output": output, "want": value})
            with np.errstate(all="ignore"):
                value = np.broadcast_to(changed, value.shape).astype(value.dtype)
        others = (self._documented(one, output, dtype, scope) for one in expected.alternatives)
        return replace(expected, dtype=dtype, value=value, alternatives=tuple(others))
