"""For every operator, float dtype and direction, some case rejects zeros and a small error."""

import re
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from harness import catalog

from opgate import dtypes
from opgate.cases import matrix
from opgate.checks.case_data import CaseData
from opgate.checks.compare import compare
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.dtypes import FLOATS
from opgate.oracle.accuracy import ByProperties
from opgate.oracle.precision import Precision
from opgate.oracle.problem import Expected

pytestmark = pytest.mark.slow

FAULTS = {"zeros": 0.0, "10%": 1.1, "2%": 1.02}
_TRIED = 40

_DRAWN = "normal logistic gumbel lognormal exponential rayleigh weibull pareto dropout"
# A regular expression for the `direction dtype output fault` that pass; the operators; why.
EXCEPTIONS = [
    (
        "backward .* all zeros",
        "round floor ceil trunc around sign stop_gradient unique zeros_like ones_like full_like"
        " floor_divide trunc_divide",
        "The gradient is zero, so no factor changes it.",
    ),
    ("forward .* all zeros", "zeros zeros_like reset_arrays", "The result is zero."),
    (
        "backward bfloat16 .* 2%",
        "ldexp meshgrid grid_sample spatial_transformer lstm rnn_sequence ctc_loss softmax_output"
        " logistic_regression_output normalized_loss gamma_poisson_pmf",
        "2% is five roundings of bfloat16. These take more steps, on too few values to average.",
    ),
    (
        "backward bfloat16 theta 10%|backward float16 theta 2%",
        "spatial_transformer",
        "A backward pass may round a position to 16 bits, which moves every weight that it gives.",
    ),
    (
        "backward bfloat16 x 10%",
        "ctc_loss",
        "A backward pass may round log-probabilities to bfloat16, and they are exponentiated.",
    ),
    (
        "forward bfloat16 all 2%",
        " ".join(f"{name}_gradient" for name in _DRAWN.split()),
        "The gradient is judged against the library's own sample, which is rounded too.",
    ),
    (
        "forward (b?float16|float64) all 2%",
        "random_standard_normal random_exponential random_exponential_by_rate",
        "Only float32 gets the large sample, and 24,579 values show an error of 3.5%.",
    ),
    (
        "forward (b?float16|float64) all 2%",
        "random_rayleigh random_multivariate_normal",
        "They get no large sample, and without one only some of their parameters show 2%.",
    ),
    ("forward .* all 2%", "random_pareto", "It gets no large sample, and its tail is heavy."),
]


@cache
def matrices():
    return load(Sources()).targets["mxnet"].matrices


def telling_first(op):
    """By direction and dtype, the cases that are likeliest to show a fault."""
    given = matrices()[op.name]
    given = matrix.Matrix(given.shapes, [*given.dtypes, "bfloat16"], tiled=given.tiled)
    found = defaultdict(list)
    for case in matrix.cases(op, given):
        floats = [one for one in case.dtypes if one in FLOATS]
        if floats and case.grad in (None, "write", "add"):
            found["backward" if case.grad else "forward", floats[0]].append(case)

    def rank(case):
        size = matrix.largest_input(case) if case.shapes else 100
        if op.check == "distribution":
            return "2731" not in case.id, case.data != op.data[0], "233333" not in case.id
        return (
            case.grad == "add",
            size < 8,
            size > 2000,
            case.data not in (op.data[0], op.gradient_data[0]),
            -size,
        )

    return {key: sorted(cases, key=rank) for key, cases in found.items()}


def scaled(expected, factor):
    wide = expected.signal.astype(np.float64) * factor
    wide = wide if expected.before is None else wide + expected.before
    return dtypes.convert(wide, expected.dtype)


def verdicts(op, case):
    """For each output and fault that changes it, whether the case rejects that."""
    data = CaseData.of(op, case, op.draw(case, 0), 0)
    forward = data.forward(Precision(), op.output_dtypes(case.dtypes))
    piece = data.backward(forward)[1] if case.grad else next(forward.pieces())
    names = list(op.outputs)
    if case.grad:
        requests = op.requests(case.dtypes, len(data.inputs), "write")
        names = [
            name for name, one in zip(op.input_names(len(requests)), requests, strict=True) if one
        ]
    right = [dtypes.convert(one.signal, one.dtype) for one in piece.expected]
    if isinstance(op.accuracy, ByProperties) and not case.grad:
        for fault, factor in FAULTS.items():
            if all(one.dtype in FLOATS for one in piece.expected) or not factor:
                answer = [scaled(one, factor) for one in piece.expected]
                yield "all", fault, breaks_a_property(op, piece.problem, answer)
        return
    for name, expected, good in zip(names, piece.expected, right, strict=True):
        for fault, factor in FAULTS.items() if expected.dtype in FLOATS else [("zeros", 0)]:
            answer = scaled(expected, factor)
            # A result that is truly zero cannot be told from zeros.
            if np.any(np.isfinite(good) & (np.abs(good.astype(float)) > 1e-12)):
                yield name, fault, bool(compare(expected, answer, False).wrong)


def breaks_a_property(op, problem, answer):
    wide = [x.astype(np.float64 if dtypes.name_of(x) in FLOATS else np.int64) for x in answer]
    for _, found, want, bound in op.accuracy.properties(problem, wide):
        found, want = (np.array(x, float) for x in np.broadcast_arrays(found, want))
        if compare(Expected("float64", want, bound), found, False).wrong:
            return True
    return False


def accepted(op):
    for (direction, dtype), cases in telling_first(op).items():
        rejected = {}
        for case in [
            *cases[:_TRIED],
            *(one for one in cases[_TRIED:] if matrix.largest_input(one) > 2000),
        ]:
            with np.errstate(all="ignore"):
                for output, fault, verdict in verdicts(op, case):
                    rejected[output, fault] = rejected.get((output, fault)) or verdict
            if rejected and all(rejected.values()):
                break
        if not rejected:
            yield f"{direction} {dtype} all zeros"
        yield from (f"{direction} {dtype} {' '.join(key)}" for key in rejected if not rejected[key])


@pytest.mark.parametrize("name", list(catalog.everything))
def test_zeros_and_small_errors_are_rejected(name):
    found = list(accepted(catalog.operator(name)))
    for pattern in (pattern for pattern, names, _ in EXCEPTIONS if name in names.split()):
        left = [one for one in found if not re.fullmatch(pattern, one)]
        assert left != found, f"{pattern} is no longer an exception"
        found = left
    assert not found, "; ".join(found)
