"""The forward check: each output against its reference. The other kinds build on it."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.checks import layouts, resolution
from opgate.checks.check import Answer, Check, Fetcher, Part, Unfit
from opgate.checks.judge import judge
from opgate.checks.rounding import Roundings
from opgate.data import forms
from opgate.dtypes import FLOATS, SCALARS, Array, Shape
from opgate.errors import UserError
from opgate.library import conditions, steps
from opgate.library.backward import saved_tensors
from opgate.library.conditions import Scope
from opgate.library.model import KnownIssue
from opgate.oracle import pieces
from opgate.oracle.cache import key_of
from opgate.oracle.expectation import Piece
from opgate.oracle.precision import Precision
from opgate.oracle.problem import Expected
from opgate.results.finding import Finding
from opgate.spec.storage import Storage
from opgate.worker.protocol import Form, Output, Reply, Request, chained


class ForwardCheck(Check):
    def refuse(self, precision: Precision) -> str | None:
        if refusal := self.binding.refusal(self.scope):
            return refusal
        if precision.finite_only and not all(np.isfinite(x).all() for x in self.data.inputs):
            return next(one.reason for one in self.binding.entry.precision if one.finite_only)
        if self.data.recipe == "far" and "float16" in (precision.working, precision.accumulator):
            return "this data overflows float16, which it is declared to use"
        if (spellings := self.binding.entry.steps) and (
            step := steps.lacking(self.data.attrs[steps.SOURCE], spellings)
        ):
            return f"the binding's `steps` have no {step}"
        inputs = self.data.inputs
        if self.data.form == "twice" and not (inputs[1:] and forms.are_one(*inputs[:2])):
            return Unfit("its first two inputs are not alike")
        names = self.data.op.input_names(len(inputs))
        for place, kind in self._roundings().items():
            if isinstance(kind, Storage) and (
                refusal := kind.refusal(names[place], self.data.inputs[place])
            ):
                return refusal
        return None

    def _roundings(self) -> Roundings:
        declared = self.binding.rounds(self.scope)
        names = self.data.op.input_names(len(self.data.inputs)) if declared else []
        return {
            place: self.context.storages.get(declared[name], declared[name])
            for place, name in enumerate(names)
            if name in declared and dtypes.name_of(self.data.inputs[place]) in FLOATS
        }

    def expect(self, precision: Precision) -> None:
        data, op = self.data, self.data.op
        self.names = list(op.outputs)
        self.dtypes = self.binding.output_dtypes(op, data.variables)
        # An index or a truth value stays exact in whatever dtype the library returns it.
        judged = [
            given if usual in FLOATS and given in FLOATS else usual
            for given, usual in zip(self.dtypes, op.output_dtypes(data.variables), strict=True)
        ]
        self.forward = data.forward(precision, judged, self._roundings())
        self.catalog_shapes = self.output_shapes()
        self.shapes = list(map(self._documented_shape, op.outputs, self.catalog_shapes))
        self._outputs = [
            Output(dtype, shape, self.in_place.get(name))
            for name, dtype, shape in zip(op.outputs, self.dtypes, self.shapes, strict=True)
        ]
        self._saved = self.saved(data.attrs, [x.shape for x in data.inputs], self.shapes)
        if (place := forms.IN_PLACE.get(data.form or "")) is not None:
            given = [(dtypes.name_of(x), x.shape) for x in data.inputs[place : place + 1]]
            if given != [(self.dtypes[0], self.shapes[0])] or not self.shapes[0]:
                self.refusal = Unfit("the input does not have the output's dtype and shape")

    def output_shapes(self) -> list[Shape]:
        return self.forward.shapes

    @property
    def expectation_key(self) -> bytes:
        return self.forward.key

    def answer_key(self, outputs: Sequence[Array]) -> bytes | None:
        differs = bool(self.binding.entry.differences)
        # A documented difference may depend on anything about the target.
        if differs and any(any(self.differences("want", name)) for name in self.names):
            return None
        if self.forward.cache is not self.data.cache:
            return None
        how = f"{type(self).__name__} {self.dtypes} {self.poisoned} {differs}"
        return key_of(self.expectation_key, how.encode(), *outputs)

    def fits(self, reply: Reply) -> bool:
        """Whether it has outputs of the right dtypes and shapes."""
        found = [(dtypes.name_of(x), x.shape) for x in reply.outputs]
        return reply.status == "ok" and found == list(zip(self.dtypes, self.shapes, strict=True))

    def saved(
        self, attrs: Mapping[str, Any], inputs: Sequence[Shape], outputs: Sequence[Shape]
    ) -> list[Output]:
        """What the call keeps for its backward pass, if its tensors have these shapes."""
        case = self.data.op, self.binding, self.data.variables, attrs, inputs, outputs
        return [Output(dtype, shape) for dtype, shape in saved_tensors(*case)]

    def request(self) -> Request:
        data, types = self.data, self.forward.problem.types
        absent = [None] * (len(data.op.tensors) - len(data.inputs))
        request = Request(
            self.binding.function(data.variables),
            self.mode,
            # Reading past the end is the likelier fault, so it gets three cases in four.
            zlib.crc32((data.key or data.id).encode()) % 4 == 0,
            list(self.attrs.values()),
            [*self.inputs, *absent],
            self._outputs,
            [place for place, dtype in enumerate(types) if dtype in SCALARS],
            self.backward,
            self.alone,
            self.binding.entry.alignment,
            self.binding.entry.overread,
            saved=self._saved,
            name=f"{data.id} by {self.binding.name}",
        )
        if data.view:
            request = layouts.with_viewed_inputs(request, data.view)
        if data.form:
            request = self._in_form(request, data.form)
        return (
            chained([*(one.request() for one in self.before), request]) if self.before else request
        )

    def _in_form(self, request: Request, form: str) -> Request:
        if view := forms.COTANGENTS.get(form):
            return layouts.with_viewed_cotangents(request, view)
        if view := forms.OUTPUTS.get(form):
            request = layouts.with_viewed_outputs(request, view, self.is_built)
        given = self.data.op.outputs if form in forms.WRITING else ()
        earlier = self.earlier.request().inputs if self.earlier else ()
        how = Form(given, form == "twice", form == "repeat", earlier, forms.THREADS.get(form, 0))
        return replace(request, form=how)

    def decoded(self, reply: Reply) -> Reply:
        spread = forms.OUTPUTS.get(self.data.form or "")
        return layouts.gathered(reply, self.request()) if spread else reply

    def judge(self, answer: Answer, issues: Sequence[KnownIssue], fetch: Fetcher) -> Finding:
        return judge(self, answer, issues)

    def catalog_pieces(self) -> Iterable[Piece]:
        """The expected values, before the binding's documented differences."""
        return self.forward.pieces()

    def pieces(self) -> Iterator[tuple[Piece, Scope]]:
        for piece in self.catalog_pieces():
            scope, inputs = self.scope, piece.problem.inputs
            if inputs is not self.data.inputs:
                scope = scope | conditions.input_scope(self.data.op, inputs, self.data.attrs)
            if self.binding.entry.differences:
                outputs = zip(piece.expected, self.names, self.dtypes, strict=True)
                piece = replace(piece, expected=[self._documented(*one, scope) for one in outputs])
            yield piece, scope

    def parts(self, outputs: Sequence[Array]) -> Iterator[Part]:
        for piece, scope in self.pieces():
            for name, whole, expected, axis in zip(
                self.names, outputs, piece.expected, piece.axes, strict=True
            ):
                start = [0] * whole.ndim
                if axis is not None:
                    start[axis] = piece.span.start
                yield Part(name, expected, pieces.cut(whole, axis, piece.span), start, scope)

    def resolutions(self, part: Part, outputs: Sequence[Array]) -> list[tuple[str, float | None]]:
        return [(part.name, resolution.of_output(part.expected))]

    def differences(self, key: str, output: str) -> Iterator[str]:
        """A difference is about results, unless its condition speaks of gradients."""
        for difference in self.binding.entry.differences:
            expression = getattr(difference, key)
            if output.startswith("grad_") and "grad" not in difference.when:
                continue
            if expression and conditions.holds(difference.when, self.scope | {"output": output}):
                yield expression

    def _documented_shape(self, output: str, shape: Shape) -> Shape:
        for expression in self.differences("shape", output):
            scope = self.scope | {"output": output, "want_shape": shape}
            shape = tuple(map(int, conditions.evaluate(expression, scope)))
        return shape

    def _documented(self, expected: Expected, output: str, dtype: str, scope: Scope) -> Expected:
        value = expected.value
        for expression in self.differences("want", output):
            changed = conditions.evaluate(expression, scope | {"output": output, "want": value})
            try:
                changed = np.broadcast_to(changed, value.shape)
            except ValueError:
                shapes = f"{np.shape(changed)}, not {value.shape}"
                raise UserError(f"{expression!r} has the shape {shapes}") from None
            with np.errstate(all="ignore"):
                value = changed.astype(value.dtype)
        others = (self._documented(one, output, dtype, scope) for one in expected.alternatives)
        if (finer := expected.finer) and value is not expected.value:
            finer = finer._replace(value=finer.value * (value == expected.value))
        return replace(expected, dtype=dtype, value=value, alternatives=tuple(others), finer=finer)
