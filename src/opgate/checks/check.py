"""A case put to one binding: the request for the worker, and what its answer should be."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from opgate import dtypes
from opgate.checks.case_data import Subject
from opgate.data import views
from opgate.dtypes import FLOATS, SCALARS, Array
from opgate.library import conditions
from opgate.library.conditions import Scope
from opgate.library.model import Binding
from opgate.oracle import pieces, ties
from opgate.oracle.accuracy import ByProperties, Exact
from opgate.oracle.expectation import Piece
from opgate.oracle.gradient import Backward
from opgate.oracle.precision import Precision
from opgate.oracle.problem import Expected
from opgate.worker.protocol import Output, Reply, Request, View, chained, poison


class Part(NamedTuple):
    """Something to compare: an output, a piece of one, a gradient, or a property."""

    name: str
    expected: Expected
    got: Array
    start: Sequence[int]  # of the piece, in the whole
    scope: Scope


class Trial:
    def __init__(
        self,
        subject: Subject,
        binding: Binding,
        mode: str,
        target: Scope,
        before: Sequence["Trial"] = (),
    ) -> None:
        """`before` has the steps of a program, which the worker runs to make the first input."""
        self.before = before
        self.subject, self.binding, self.mode = subject, binding, mode
        self.scope = self.scope_of(subject, binding, mode, target, before)
        self.alone = False
        # Only a built worker fills the outputs first: a Python library makes its own.
        self.poisoned = target["toolchain"] is not None
        self.refusal = binding.refusal(self.scope)
        precision = binding.precision(self.scope)
        if precision.finite_only and not all(np.isfinite(x).all() for x in subject.inputs):
            declared = (one.reason for one in binding.entry.precision if one.finite_only)
            self.refusal = self.refusal or next(declared)
        if subject.recipe == "far" and "float16" in (precision.working, precision.accumulator):
            self.refusal = (
                self.refusal or "this data overflows float16, which it is declared to use"
            )
        if not self.refusal:
            self.expect(precision)

    @staticmethod
    def scope_of(
        subject: Subject, binding: Binding, mode: str, target: Scope, before: Sequence["Trial"] = ()
    ) -> Scope:
        """What conditions can ask about the case."""
        op = subject.op
        return {
            **target,
            **conditions.type_scope(op, subject.variables),
            **{"call": binding.name, "mode": mode, "check": subject.check},
            "grad": subject.grad.split("+") if subject.grad else [],
            "earlier": [one.binding.name for one in before],
            "view": subject.view,
            "elements": subject.elements or max((x.size for x in subject.inputs), default=0),
            **conditions.input_scope(op, subject.inputs, subject.attrs),
        }

    def expect(self, precision: Precision) -> None:
        """Settle the names, dtypes and shapes of what the reply should hold."""
        subject, op = self.subject, self.subject.op
        self.names = list(op.outputs)
        self.dtypes = self.binding.output_dtypes(op, subject.variables)
        # An index or a truth value stays exact in whatever dtype the library returns it.
        judged = [
            own if usual in FLOATS and own in FLOATS else usual
            for own, usual in zip(self.dtypes, op.output_dtypes(subject.variables), strict=True)
        ]
        self._forward = subject.forward(precision, judged)
        self.catalog_shapes = self._forward.shapes
        self.shapes = list(map(self._shape, op.outputs, self.catalog_shapes))
        self._outputs = [
            Output(dtype, shape, self.in_place.get(name))
            for name, dtype, shape in zip(op.outputs, self.dtypes, self.shapes, strict=True)
        ]
        self.backward: Backward | None = None
        self.by_properties = isinstance(op.accuracy, ByProperties) and not subject.grad
        if subject.grad:
            self.backward, self._gradients = subject.backward(self._forward)
            names = zip(op.input_names(len(subject.inputs)), self.backward.requests, strict=True)
            self.names = [f"grad_{name}" for name, request in names if request]
            self.dtypes = [one.dtype for one in self._gradients.expected]
            self.shapes = self.catalog_shapes = [
                one.value.shape for one in self._gradients.expected
            ]

    @property
    def way(self) -> tuple[Binding, str]:
        return self.binding, self.mode

    @property
    def attrs(self) -> dict[str, Any]:
        return self.subject.op.attrs(self.subject.attrs)

    def decoded(self, reply: Reply) -> Reply:
        return reply

    def request(self) -> Request:
        if not self.before:
            return self._own_request()
        return chained([one._own_request() for one in (*self.before, self)])

    @property
    def input_names(self) -> list[str]:
        """Of the request's inputs, absent ones included."""
        names: list[str] = []
        for step, one in enumerate((*self.before, self), 1):
            op = one.subject.op
            own = op.input_names(max(len(one.subject.inputs), len(op.tensors)))[step > 1 :]
            names += [f"{name} of step {step}" for name in own] if self.before else own
        return names

    def _own_request(self) -> Request:
        op, subject, types = self.subject.op, self.subject, self._forward.problem.types
        absent = [None] * (len(op.tensors) - len(subject.inputs))
        request = Request(
            self.binding.function(subject.variables),
            self.mode,
            # Reading past the end is the likelier fault, so it gets three cases in four.
            zlib.crc32((subject.key or subject.id).encode()) % 4 == 0,
            list(self.attrs.values()),
            [*subject.inputs, *absent],
            self._outputs,
            [place for place, dtype in enumerate(types) if dtype in SCALARS],
            self.backward,
            self.alone,
            self.binding.entry.alignment,
            self.binding.entry.overread,
            name=f"{subject.id} by {self.binding.name}",
        )
        return _viewed(request, subject.view) if subject.view else request

    @property
    def in_place(self) -> dict[str, int]:
        names = [tensor.name for tensor in self.subject.op.tensors]
        return {
            output: names.index(source) for output, source in self.binding.entry.in_place.items()
        }

    def pieces(self) -> Iterator[tuple[Piece, Scope]]:
        """The expected values as this binding documents them, and each piece's own scope."""
        op = self.subject.op
        for piece in [self._gradients] if self.backward else self._forward.pieces():
            scope, inputs = self.scope, piece.problem.inputs
            if inputs is not self.subject.inputs:
                scope = scope | conditions.input_scope(op, inputs, self.subject.attrs)
            if self.binding.entry.differences:
                outputs = zip(piece.expected, self.names, self.dtypes, strict=True)
                piece = replace(piece, expected=[self._documented(*one, scope) for one in outputs])
            yield piece, scope

    def whole(self, place: int) -> tuple[Array, Array | None]:
        """One result's expected values and their bounds, with its pieces joined."""
        found = [(piece.expected[place], piece.axes[place]) for piece, _ in self.pieces()]

        def joined(parts: list[Array]) -> Array:
            return parts[0] if found[0][1] is None else np.concatenate(parts, found[0][1])

        bounds = [
            np.broadcast_to(0.0 if one.bound is None else one.bound, one.value.shape)
            for one, _ in found
        ]
        exact = all(one.bound is None for one, _ in found)
        return joined([one.value for one, _ in found]), None if exact else joined(bounds)

    def parts(self, outputs: Sequence[Array]) -> Iterator[Part]:
        if self.by_properties:
            yield from self._properties(outputs)
            return
        for piece, scope in self.pieces():
            for name, whole, expected, axis in zip(
                self.names, outputs, piece.expected, piece.axes, strict=True
            ):
                start = [0] * whole.ndim
                if axis is not None:
                    start[axis] = piece.span.start
                yield Part(name, expected, pieces.cut(whole, axis, piece.span), start, scope)

    def tied_shares(self, outputs: Sequence[Array]) -> Iterator[tuple[Part, Array]]:
        """For an operator that only picks: each gradient, with its ties that are wrongly shared."""
        subject, given = self.subject, self.backward
        differs = any(any(self._differences("want", name)) for name in self.names)
        if not given or not isinstance(subject.op.accuracy, Exact) or differs:
            return
        numeric = subject.op.numeric(len(subject.inputs))
        if any(one and how != "write" for one, how in zip(numeric, given.requests, strict=True)):
            return
        if not (tied := ties.free(self._gradients.expected)).any():
            return
        even = subject.gradients(self._gradients.problem, given, even_ties=True)
        inputs = [x for x, request in zip(subject.inputs, given.requests, strict=True) if request]
        masks = ties.wrongly_shared(inputs, tied, even, outputs)
        for name, expected, got, mask in zip(self.names, even, outputs, masks, strict=True):
            if mask.any():
                yield Part(name, expected, got, [0] * got.ndim, self.scope), mask

    def _properties(self, outputs: Sequence[Array]) -> list[Part]:
        accuracy, parts = self.subject.op.accuracy, []
        assert isinstance(accuracy, ByProperties)
        wide = [x.astype(np.float64 if dtypes.name_of(x) in FLOATS else np.int64) for x in outputs]
        with np.errstate(all="ignore"):
            for name, found, want, bound in accuracy.properties(self._forward.problem, wide):
                whole = all(np.asarray(x).dtype.kind in "biu" for x in (found, want))
                dtype = "int64" if whole and bound is None else "float64"
                found, want = (dtypes.convert(x, dtype) for x in np.broadcast_arrays(found, want))
                bound = None if bound is None else np.broadcast_to(bound, want.shape)
                parts.append(
                    Part(name, Expected(dtype, want, bound), found, [0] * found.ndim, self.scope)
                )
        return parts

    def _differences(self, key: str, output: str) -> Iterator[str]:
        """A difference is about results, unless its condition speaks of gradients."""
        for difference in self.binding.entry.differences:
            expression = getattr(difference, key)
            if output.startswith("grad_") and "grad" not in difference.when:
                continue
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


def _viewed(request: Request, view: str) -> Request:
    """What is overwritten in place stays dense, as outputs are."""
    inputs, seen = list(request.inputs), list[View | None]([None] * len(request.inputs))
    dense = {*request.scalars, *(output.in_place for output in request.outputs)}
    for place, x in enumerate(request.inputs):
        if x is not None and x.size and x.ndim and place not in dense:
            junk = np.ones(1, "u1") if x.dtype == bool else poison(dtypes.name_of(x))
            inputs[place], strides, offset = views.viewed(x, view, junk, request.alignment)
            seen[place] = View(x.shape, strides, offset * x.itemsize)
    return replace(request, inputs=inputs, views=[*seen, *[None] * len(request.outputs)])
