"""The bounds admit every sound way of computing, and little else."""

import mpmath
import numpy as np
import pytest
from harness import catalog

from opgate.checks.compare import compare
from opgate.oracle import pieces
from opgate.oracle.expectation import Expectation
from opgate.oracle.gradient import Backward, expect_gradients
from opgate.oracle.precision import Precision
from opgate.oracle.problem import exactly


def judged(text, answer, seed=0, values=None, **precision):
    """The kinds of failure that `answer(*inputs)` shows on a case."""
    case = catalog.case(text)
    op = catalog.operator(case.op)
    inputs = (
        op.draw(case, seed) if values is None else [np.array(x, case.dtypes[0]) for x in values]
    )
    problem = op.problem(
        case.dtypes, inputs, case.attrs, None, Precision(**precision), case.data == "exact"
    )
    (expected,) = op.accuracy.expect(problem)
    with np.errstate(all="ignore"):
        return set(compare(expected, np.asarray(answer(*inputs)).astype(expected.dtype)).wrong)


def pairwise(x):
    return x[0] if len(x) == 1 else pairwise(x[: len(x) // 2]) + pairwise(x[len(x) // 2 :])


def running(dtype):
    return lambda x: np.cumsum(x, dtype=dtype)[-1]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("recipe", ["normal", "positive", "exact"])
@pytest.mark.parametrize(
    ("way", "declared"),
    [
        (pairwise, {"accumulator": "float16", "pairwise": True}),
        (running("float32"), {}),
        (lambda x: running("float32")(x[::-1]), {}),
    ],
)
def test_float16_sums_may_use_float32_or_be_pairwise_as_declared(way, declared, recipe, seed):
    assert not judged(f"sum[float16,4097,{recipe}]", way, seed, **declared)


def test_a_pairwise_float16_sum_fails_unless_declared():
    assert judged("sum[float16,4097,cancelling]", pairwise) == {"value"}


def test_a_running_sum_is_not_a_pairwise_one():
    case, declared = "sum[float16,4097,positive]", {"accumulator": "float16", "pairwise": True}
    assert judged(case, running("float16"), **declared) == {"value"}


def test_a_running_float16_sum_fails_unless_declared():
    case = "sum[float16,4097,positive]"
    assert judged(case, running("float16")) == {"value"}
    assert not judged(case, running("float16"), accumulator="float16")


@pytest.mark.parametrize("op", ["sum", "mean"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("kept", [slice(1, None), slice(None, -1)])
def test_exact_data_sees_one_lost_term_of_a_long_sum(op, dtype, kept):
    def lossy(x):
        return x[kept].sum(dtype="float64") / (x.size if op == "mean" else 1)

    assert judged(f"{op}[{dtype},4097,exact]", lossy) == {"value"}


@pytest.mark.parametrize("kept", [slice(1, None), slice(None, -1)])
@pytest.mark.parametrize("statistic", ["mean", "variance", None])
def test_exact_data_sees_one_lost_term_of_a_long_row_s_statistics(statistic, kept):
    def mean(x, name):
        return x[:, kept if name == statistic else slice(None)].sum(1, keepdims=True) / 8209

    def layer_norm(x, gamma, beta):
        centred = x.astype("float64") - mean(x.astype("float64"), "mean")
        return centred / np.sqrt(mean(centred**2, "variance") + 2**-10) * gamma + beta

    case = "layer_norm[float32,3x8209+8209+8209,axis=-1,exact]"
    assert judged(case, layer_norm) == ({"value"} if statistic else set())


def test_a_float16_result_of_float64_steps_may_be_rounded_through_float32():
    def softmax(x):
        return (np.exp(x) / np.exp(x).sum(1, keepdims=True)).astype("float32")

    assert not judged("softmax_cast[float64+float16,1x2x1025,axis=1,normal]", softmax, seed=6)


def test_a_bound_alone_is_blind_to_it():
    assert not judged("sum[float16,4097,positive]", lambda x: x[:-1].sum(dtype="float64"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("ulps", "kinds"), [(2, set()), (4, {"value"})])
def test_exp_is_held_to_three_ulps(dtype, ulps, kinds):
    def off(x):
        with mpmath.workprec(200):
            right = np.array([float(mpmath.exp(float(v))) for v in x]).astype(dtype)
        return right + ulps * np.spacing(right)

    assert judged(f"exp[{dtype},63,normal]", off) == kinds


def test_float16_gets_one_rounding_and_no_more():
    assert not judged("exp[float16,1025,wide]", lambda x: np.exp(x.astype("float32")))
    off = lambda x: np.nextafter(np.exp(x.astype("float32")).astype("float16"), np.float16(9e3))  # noqa: E731
    assert judged("exp[float16,1025,normal]", off) == {"value"}


@pytest.mark.parametrize(
    ("x", "y", "got", "kinds"),
    [
        (65504, 16, np.inf, set()),  # the first sum that rounds to infinity
        (65504, 0, np.inf, {"nonfinite"}),
        (65504, 65504, 65504, {"nonfinite"}),
        (np.inf, 1, np.nan, {"nonfinite"}),
        (np.inf, 1, -np.inf, {"nonfinite"}),
        (np.nan, 1, 1, {"nonfinite"}),
        (np.inf, -np.inf, np.nan, set()),
    ],
)
def test_overflow_and_the_nan_pattern(x, y, got, kinds):
    assert judged("add[float16,1+1,normal]", lambda *_: [got], values=[[x], [y]]) == kinds


def test_integers_are_exact_past_two_to_the_53():
    assert judged("add[int64,64+64,large]", lambda x, y: (x + y) // 2 * 2) == {"value"}
    assert not judged("add[int64,64+64,large]", np.add)


def test_a_zero_keeps_its_sign_only_where_nothing_is_computed():
    assert judged("negative[float32,1,normal]", lambda x: 0 - x, values=[[0.0]]) == {"value"}
    assert not judged(
        "negative[float32,1,normal]", lambda x: 0 - x, values=[[0.0]], signed_zeros=False
    )
    assert not judged("maximum[float32,1+1,normal]", lambda x, y: y, values=[[0.0], [-0.0]])


def test_ties_go_to_the_first_unless_declared():
    case, tied = "argmax[float32,4,axis=0,normal]", [[1, 5, 5, 2]]
    assert judged(case, lambda x: 2, values=tied) == {"value"}
    assert not judged(case, lambda x: 2, values=tied, ties="any")
    assert judged(case, lambda x: 3, values=tied, ties="any") == {"value"}


def test_declared_flushing_and_rounded_inputs():
    def flushing(x, y):
        x, y = (np.where(abs(v) < np.finfo("float32").tiny, v * 0, v) for v in (x, y))
        return np.where(abs(x * y) < np.finfo("float32").tiny, 0, x * y)

    assert judged("multiply[float32,1025+1025,wide]", flushing)
    assert not judged("multiply[float32,1025+1025,wide]", flushing, flush_to_zero=True)

    def tf32(a, b):
        a, b = ((x.view("uint32") & 0xFFFFE000).view("float32") for x in (a, b))
        return a @ b

    assert judged("batch_matmul[float32,9x33+33x7,normal]", tf32) == {"value"}
    assert not judged("batch_matmul[float32,9x33+33x7,normal]", tf32, inputs="tf32")


def gradient_verdict(name, inputs, got, request="write", **attrs):
    op, inputs = catalog.operator(name), [np.array(x, "float32") for x in inputs]
    problem = op.problem(["float32"], inputs, attrs)
    outputs = [("float32", Expectation(problem, op.accuracy, op.split).shapes[0])]
    given = Backward.draw(None, op.requests(["float32"], len(inputs), request), inputs, outputs)
    return not compare(expect_gradients(problem, given, False)[0], np.array(got, "float32")).wrong


@pytest.mark.parametrize(("factor", "valid"), [(1, True), (1 + 1e-11, False)])
def test_the_true_gradient_of_gammaln_passes_just_above_a_pole(factor, valid):
    x = np.array([-0.99777348, -0.99737119, -0.998, -1.998, -1.99557151])
    problem = catalog.operator("gammaln").problem(["float64"], [x], {})
    given = Backward(["write"], [np.zeros(5)], [np.ones(5)])
    with mpmath.workdps(40):
        got = np.array([float(mpmath.digamma(one)) for one in x]) * factor
    assert (not compare(expect_gradients(problem, given, False)[0], got).wrong) == valid


def test_the_true_digamma_passes_one_step_above_a_pole():
    values = [[-1 + 2.0**-53, -0.998]]
    assert not judged("digamma[float64,2,normal]", np.vectorize(mpmath.digamma), values=values)


@pytest.mark.parametrize(("slope", "valid"), [(-1, True), (0, True), (1, True), (1.1, False)])
def test_any_subgradient_passes_at_a_kink(slope, valid):
    assert gradient_verdict("abs", [[0, -3]], [slope, -2]) == valid


@pytest.mark.parametrize(
    ("got", "valid"),
    [([1, 0, 0], True), ([0.5, 0.5, 0], True), ([0, 1, 0], True), ([0, 0.9, 0.1], False)],
)
def test_tied_maxima_may_share_the_gradient(got, valid):
    assert gradient_verdict("max", [[4, 4, 1]], got) == valid


@pytest.mark.parametrize(
    ("request_", "right"), [("write", [-1, -2]), ("add", [-0.5, -1.5]), ("null", [0.5, 0.5])]
)
def test_each_grad_req_has_one_right_buffer(request_, right):
    for got in ([-1, -2], [-0.5, -1.5], [0.5, 0.5]):
        assert gradient_verdict("negative", [[3, 4]], got, request_) == (got == right)


@pytest.mark.parametrize("mask", ["bool", "int64", "float16", "float64"])
@pytest.mark.parametrize(("accumulator", "valid"), [("float32", True), ("float16", False)])
def test_a_mask_s_dtype_does_not_set_the_precision(mask, accumulator, valid):
    inputs = [np.ones(1, mask), np.ones(1, "float32"), np.ones(100, "float32")]
    problem = catalog.operator("where").problem(("float32", mask), inputs, {})
    given = Backward.draw(
        np.random.default_rng(0), [None, "write", None], inputs, [("float32", (100,))], "positive"
    )
    (expected,) = expect_gradients(problem, given, own_loss=False)
    got = np.cumsum(given.cotangents[0], dtype=accumulator)[-1:].astype("float32")
    assert (not compare(expected, got).wrong) == valid


@pytest.mark.parametrize(
    "text",
    [
        "subtract[float32,6x50x7+1x50x1,normal]",
        "sum[float16,9x40x11,axis=(0,2),normal]",
        "batch_matmul[float16,4x9x30+4x30x5+5,normal]",
        "fused_relu_grad_bn_update_grad[float16,3x9x5x7,layout=NCHW,normal]",
        "fused_bn_follow_relu_avgpool[float16,3x5x7x9,normal]",
    ],
)
def test_pieces_give_what_the_whole_gives(text, monkeypatch):
    case = catalog.case(text)
    op = catalog.operator(case.op)
    problem = op.problem(case.dtypes, op.draw(case, 0), case.attrs)
    whole = op.accuracy.expect(problem)
    monkeypatch.setattr(pieces, "PIECE", 100)
    expectation = Expectation(problem, op.accuracy, op.split)
    parts = list(expectation.pieces())
    assert len(parts) > 1
    assert expectation.shapes == [one.value.shape for one in whole]
    for place, one in enumerate(whole):
        joined = np.concatenate(
            [part.expected[place].value for part in parts], parts[0].axes[place]
        )
        np.testing.assert_allclose(joined, one.value, rtol=1e-12, atol=1e-12)


def test_poison_counts_as_unwritten_only_where_it_was_put():
    expected, got = exactly([7], "int8"), np.array([0xA5], "uint8").view("int8")
    assert set(compare(expected, got).wrong) == {"unwritten"}
    assert set(compare(expected, got, poisoned=False).wrong) == {"value"}
