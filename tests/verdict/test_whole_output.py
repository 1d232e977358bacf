"""Errors that each stay within their bound still fail together, by their size or their bias."""

import numpy as np
import pytest
from harness import catalog

from opgate import dtypes
from opgate.checks import resolution
from opgate.checks.case_data import CaseData
from opgate.checks.compare import compare
from opgate.oracle.precision import Precision


def gradient(seed):
    case = catalog.case("softmax[bfloat16,259x1031,axis=-1,normal,grad=write]")
    op = catalog.operator(case.op)
    data = CaseData.of(op, case, op.draw(case, seed), seed)
    return data.backward(data.forward(Precision(), ["bfloat16"]))[1].expected[0]


@pytest.fixture(scope="module", params=range(2))
def expected(request):
    return gradient(request.param)


def judged(expected, values):
    return compare(expected, dtypes.convert(values, "bfloat16"))


def test_the_rounded_answer_passes(expected):
    assert not judged(expected, expected.value).wrong


def test_a_bias_within_every_bound_fails(expected):
    together = judged(expected, expected.value * 1.01).together
    assert together.startswith("they are biased by +1.0")


def test_noise_within_every_bound_fails(expected):
    signs = np.random.default_rng(0).choice([-1, 1], expected.value.shape)
    together = judged(expected, expected.value + 0.6 * signs * expected.bound).together
    assert together.startswith("their RMS error is")


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_resolution_is_the_smallest_error_that_fails(expected, sign):
    found = resolution.of_output(expected)
    assert found < 0.01
    assert judged(expected, expected.value * (1 + sign * found * 1.1)).wrong
    assert not judged(expected, expected.value * (1 + sign * found * 0.5)).wrong


@pytest.mark.parametrize(("factor", "valid"), [(1, True), (1.005, False)])
def test_rows_may_share_the_rounding_of_their_normalised_weights(factor, valid):
    case = catalog.case("average[float16,1025x2x9+2,axis=1,normal,grad=write+null]")
    op = catalog.operator(case.op)
    weights = np.array([1.0615234375, 0.29052734375], "float16")
    data = CaseData.of(op, case, [op.draw(case, 0)[0], weights], 0)
    declared = Precision(working="float16", accumulator="float16", pairwise=True)
    given, piece, *_ = data.backward(data.forward(declared, ["float16"]))
    got = given.cotangents[0][:, None] * (weights / weights.sum())[:, None]
    found = compare(piece.expected[0], (got.astype("float64") * factor).astype("float16"))
    assert (not found.wrong) == valid


@pytest.mark.parametrize(("accumulator", "valid"), [("float32", True), ("float16", False)])
def test_a_running_sum_may_grow_large_before_it_cancels(accumulator, valid):
    case = catalog.case("batch_matmul[float32,128x1024+1024x128,normal]")
    op = catalog.operator(case.op)
    a, b = (1 + np.abs(x) / 4 for x in op.draw(case, 0))
    b[512:] *= -1
    (piece,) = CaseData.of(op, case, [a, b], 0).forward(Precision(), ["float32"]).pieces()
    got = np.zeros((128, 128), accumulator)
    for column, row in zip(a.T, b, strict=True):
        got += np.outer(column, row)
    assert (not compare(piece.expected[0], got.astype("float32")).wrong) == valid


@pytest.mark.parametrize(("inputs", "wanted"), [([1, 100], 1.0), ([100, 200], None)])
def test_a_value_that_overflows_makes_no_check_sharp(inputs, wanted):
    case = catalog.case("exp[float16,2,normal]")
    data = CaseData.of(catalog.operator("exp"), case, [np.array(inputs, "float16")], 0)
    (piece,) = data.forward(Precision(ulps=1e8), ["float16"]).pieces()
    assert resolution.of_output(piece.expected[0]) == wanted
    assert resolution.of_each(piece.expected[0], np.array([0])) == [1.0]


@pytest.mark.parametrize(
    ("working", "x", "passes"), [("float16", -6, True), ("float16", -5, False), (None, -6, False)]
)
def test_a_tail_may_be_zero_only_where_its_declared_steps_cannot_hold_it(working, x, passes):
    """gelu is -5.9e-9 at -6, and -1.4e-6 at -5. The least float16 is 6e-8."""
    case = catalog.case("gelu[float32,1,tails]")
    data = CaseData.of(catalog.operator("gelu"), case, [np.array([x], "float32")], 0)
    (piece,) = data.forward(Precision(working=working), ["float32"]).pieces()
    assert bool(compare(piece.expected[0], np.zeros(1, "float32")).wrong) != passes
