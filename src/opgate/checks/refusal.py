"""The checks that compare no value: an invalid call must raise, and an extreme one not crash."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from opgate.cases import invalid
from opgate.checks.check import Answer, Fetcher, Unfit
from opgate.checks.forward import ForwardCheck
from opgate.checks.gradient import GradientCheck
from opgate.checks.judge import judge_the_call
from opgate.data import forms
from opgate.dtypes import Array
from opgate.errors import UserError
from opgate.library.model import KnownIssue
from opgate.oracle.precision import Precision
from opgate.results.finding import Finding


class _Uncompared(ForwardCheck):
    compares = False

    def judge(self, answer: Answer, issues: Sequence[KnownIssue], fetch: Fetcher) -> Finding:
        return judge_the_call(self, answer, issues)


class RefusalCheck(_Uncompared):
    """The case is a valid one. A built worker has room for its results, and is sent it spoiled."""

    def refuse(self, precision: Precision) -> str | None:
        if refusal := super().refuse(precision):
            return refusal
        data = self.data
        call = invalid.spoiled(data.op, data.variables, data.inputs, data.attrs, data.form)
        if not call:
            return Unfit("the reference takes this call too, so it is not invalid")
        unpromised = "indices" not in self.binding.entry.rejects
        if unpromised and invalid.only_by_an_index(data.op, data.variables, call):
            return "it only has an index out of range, and the call is not bound for `indices`"
        self._inputs, self._attrs, self.invalidity = call.inputs, dict(call.attrs), call.text
        # A binding that is limited to one axis may well not pass the attribute on.
        with suppress(UserError):
            return self.binding.refusal(self.scope | self._attrs)
        return None

    @property
    def inputs(self) -> Sequence[Array]:
        return self._inputs

    @property
    def attrs(self) -> dict[str, Any]:
        return self._attrs


class CotangentRefusalCheck(_Uncompared, GradientCheck):
    """The forward call is valid, and its backward pass is given a cotangent that does not fit."""

    def expect(self, precision: Precision) -> None:
        super().expect(precision)
        how, outputs = forms.spoiling(self.data.form), self.data.op.outputs
        cotangents = dict(zip(outputs, self.backward.cotangents, strict=True))
        assert how
        given = cotangents.get(how.name)
        if given is not None and (spoiled := next(invalid.resized(given, how), None)):
            cotangents[how.name], text = spoiled
            self.invalidity = f"the cotangent of {how.name} {text}"
            self.backward = replace(self.backward, cotangents=list(cotangents.values()))
        else:
            self.refusal = Unfit("it has no such cotangent, or its axis is too short to be changed")


class SurvivalCheck(_Uncompared):
    """With the least and the greatest integers, any answer is right, and so is an error."""

    def expect(self, precision: Precision) -> None:
        """The reference gives only the results' shapes, for which any values will do."""
        given = self.data
        self.data = given.with_inputs([np.ones_like(x) for x in given.inputs])
        super().expect(precision)
        self.data = given
