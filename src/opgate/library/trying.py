"""Running a library's own reference once, so that a mistake is told at once and at its line."""

from pathlib import Path

import numpy as np

from opgate import dtypes
from opgate.cases import matrix
from opgate.catalog import definitions
from opgate.oracle.accuracy import ByProperties
from opgate.oracle.gradient import Backward, expect_gradients
from opgate.spec.operator import Operator

_NO_GRADIENT = "\n  If no library of yours needs its gradient, give it differentiable=False."


def try_out(op: Operator, path: Path) -> None:
    hint = ""
    try:
        for name, attribute in op.attributes.items():
            if attribute.annotation is attribute.empty:
                raise TypeError(f"give the attribute {name} a type, such as `{name}: float`")
        for name in {*op.indices} - {tensor.name for tensor in op.tensors}:
            raise ValueError(f"`indices` names {name}, which is no input of {op.name}")
        usable = dtypes.COMMON if {*op.dtypes} & {*dtypes.COMMON} else dtypes.ALL
        cases = matrix.cases(op, matrix.Matrix(op.shapes, usable))
        if not (forward := [case for case in cases if not case.grad]):
            return  # a config may still give it shapes
        case = min(
            forward,
            key=lambda one: (abs(matrix.largest_input(one) - 15), one.dtypes[0] != "float32"),
        )
        op.check_call(case.dtypes, case.attrs)
        problem = op.problem(case.dtypes, inputs := op.draw(case, 0), case.attrs)
        expected = op.accuracy.expect(problem)
        if isinstance(op.accuracy, ByProperties):
            with np.errstate(all="ignore"):
                list(op.accuracy.properties(problem, [dtypes.widened(x.value) for x in expected]))
        if any(op.differentiated(case.dtypes, len(inputs))):
            hint, requests = _NO_GRADIENT, op.requests(case.dtypes, len(inputs), "write")
            outputs = [
                (x.dtype, x.value.shape) if x.dtype in dtypes.FLOATS else None for x in expected
            ]
            backward = Backward.draw(np.random.default_rng(0), requests, inputs, outputs)
            expect_gradients(op.to_differentiate(problem), backward, bool(op.loss))
    except Exception as error:
        raise definitions.blamed(path, error, op.reference.__code__.co_firstlineno, hint) from None
