"""Attention, RMSNorm, RoPE and cross-entropy, against loops and worked examples."""

import math
from itertools import product

import numpy as np
import pytest
from harness import catalog
from numpy.testing import assert_allclose
from scipy import special

from opgate.checks.case_data import CaseData
from opgate.errors import UserError
from opgate.ops.model import attention
from opgate.oracle import pieces
from opgate.oracle.expectation import Expectation
from opgate.oracle.precision import Precision

rng = np.random.default_rng(0)


def run(name, *inputs, **attrs):
    return catalog.operator(name).reference(*inputs, **attrs)


@pytest.mark.parametrize(
    ("attrs", "seen"),
    [
        ({}, ["11111", "11111", "11111"]),
        ({"causal": True}, ["10000", "11000", "11100"]),
        ({"causal": True, "align": "bottom_right"}, ["11100", "11110", "11111"]),
        ({"causal": True, "align": "bottom_right", "window": 2}, ["01100", "00110", "00011"]),
        ({"window": 2}, ["11000", "11100", "01110"]),
        ({"causal": True, "align": "bottom_right"}, ["00", "10", "11"]),
    ],
)
def test_which_keys_a_query_sees(attrs, seen):
    seen = np.array([list(map(int, row)) for row in seen])
    queries, keys = seen.shape
    inputs = np.zeros((1, 1, queries, 1)), np.zeros((1, 1, keys, 1)), np.eye(keys)[None, None]
    out, logsumexp = run("attention_logsumexp", *inputs, **attrs)
    assert_allclose(out[0, 0], seen / np.maximum(seen.sum(1, keepdims=True), 1))
    assert_allclose(np.exp(logsumexp[0, 0]), seen.sum(1))


@pytest.mark.parametrize("at_once", [1, 1 << 19])
def test_attention_caps_then_masks_and_shares_heads_between_neighbours(at_once, monkeypatch):
    monkeypatch.setattr(attention, "_SCORES_AT_ONCE", at_once)
    q, k, v = (rng.normal(size=one) for one in [(2, 6, 40, 4), (2, 2, 45, 4), (2, 2, 45, 3)])
    mask = rng.normal(size=(2, 1, 40, 45))
    out = run("attention", q, k, v, mask, causal=True, window=9, scale=0.7, softcap=2.0)
    for b, h, i in product(range(2), range(6), range(40)):
        near = slice(max(i - 8, 0), i + 1)
        scores = 2 * np.tanh(k[b, h // 3, near] @ q[b, h, i] * 0.7 / 2) + mask[b, 0, i, near]
        assert_allclose(out[b, h, i], special.softmax(scores) @ v[b, h // 3, near], atol=1e-13)


@pytest.mark.parametrize(
    "text",
    [
        "attention[float32+bool,2x6x9x4+2x2x9x4+2x2x9x4+2x1x9x9,causal=True,normal]",
        "attention_logsumexp[float32+float32,1x4x9x4+1x2x9x4+1x2x9x4+1x4x9x9,normal]",
        "add_rms_norm[float32,9x40+9x40+40,normal]",
        "rope[float32+int32,2x5x7x8+2x7,normal]",
    ],
)
def test_pieces_give_what_the_whole_gives(text, monkeypatch):
    case = catalog.case(text)
    op = catalog.operator(case.op)
    problem = op.problem(case.dtypes, op.draw(case, 0), case.attrs)
    whole = op.accuracy.expect(problem)
    monkeypatch.setattr(pieces, "PIECE", 100)
    parts = list(Expectation(problem, op.accuracy, op.split).pieces())
    assert len(parts) > 1
    for place, one in enumerate(whole):
        values = [part.expected[place].value for part in parts]
        assert_allclose(np.concatenate(values, parts[0].axes[place]), one.value, atol=1e-12)


@pytest.mark.parametrize("grad", ["write", "null+write"])
def test_blocks_of_queries_give_the_gradients_that_the_whole_gives(grad, monkeypatch):
    shapes = "1x4x40x8+1x2x45x8+1x2x45x8+40x45"
    case = catalog.case(f"attention[float32+float32,{shapes},causal=True,normal,grad={grad}]")
    op = catalog.operator(case.op)

    def gradients():
        data = CaseData.of(op, case, op.draw(case, 0), 0)
        return data.backward(data.forward(Precision(), ["float32"]))[1].expected

    whole = gradients()
    monkeypatch.setattr(attention, "_SCORES_AT_ONCE", 1)
    for one, wanted in zip(gradients(), whole, strict=True):
        assert_allclose(one.value, wanted.value, atol=1e-12)
        assert one.bound is None or one.bound.max() < 2 * wanted.bound.max()


def test_rms_norm_adds_eps_under_the_root_and_the_offset_to_the_weight():
    x, weight = np.array([[3.0, -4.0]]), np.array([2.0, 0.5])
    assert_allclose(run("rms_norm", x, weight, eps=3.5), [[1.5, -0.5]])
    out, total = run("add_rms_norm", x - 1, np.ones((1, 2)), weight, eps=3.5, offset=1.0)
    assert_allclose([out, total], [[[2.25, -1.5]], x])


@pytest.mark.parametrize(
    ("interleaved", "first", "second"), [(False, [0, 1], [2, 3]), (True, [0, 2], [1, 3])]
)
def test_rope_multiplies_pairs_as_complex_numbers(interleaved, first, second):
    x, positions = rng.normal(size=(1, 1, 2, 6)), np.array([[100_003, 5]])
    out = run("rope", x, positions, base=100.0, interleaved=interleaved, rotary=4)
    want = (x[..., first] + 1j * x[..., second]) * np.exp(1j * positions.T * [1, 0.1])
    assert_allclose(out[..., first] + 1j * out[..., second], want, atol=1e-9)
    assert_allclose(out[..., 4:], x[..., 4:])


def test_cross_entropy_counts_only_the_labels_that_are_not_ignored():
    x, label = np.log([[1.0, 3.0], [1.0, 1.0], [1.0, 7.0]]), np.array([1, -100, 0])
    each = [math.log(4 / 3), 0, math.log(8)]
    assert_allclose(run("cross_entropy", x, label, reduction="none"), each)
    assert_allclose(run("cross_entropy", x, label), sum(each) / 2)
    assert_allclose(run("cross_entropy", x, label, np.array([3, 1.0])), (each[0] + 3 * each[2]) / 4)
    smoothed = run("cross_entropy", x, label, smoothing=0.5, reduction="none")
    assert_allclose(smoothed[0], 0.75 * each[0] + 0.25 * math.log(4))
    assert_allclose(run("linear_cross_entropy", np.eye(3), x.T, label), sum(each) / 2)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("attention[float32+bool,1x3x4x8+1x2x4x8+1x2x4x8,normal]", "2 key heads do not divide 3"),
        ("attention[float32+bool,1x1x4x8+1x1x4x6+1x1x4x6,normal]", "need one head size"),
        ("attention[float32+bool,1x1x4x8+1x1x4x8+1x1x4x8+3x4,normal]", "does not broadcast"),
        ("attention[float32+bool,1x1x4x8+1x1x4x8+1x1x4x8,window=0,normal]", "above 0"),
        ("attention[float32+bool,1x1x4x8+1x1x4x8,normal]", "it gives 2 shapes"),
        ("rope[float32+int32,1x1x2x8+1x2,rotary=3,normal]", "rotary size 3 is odd"),
        ("rope[float32+int32,1x1x2x7+1x2,normal]", "rotary size 7 is odd"),
        ("rope[float32+int32,1x1x2x8+1x2,rotary=10,normal]", "head size 8"),
        ("rms_norm[float32,3x4+3,normal]", "as long as the last axis"),
        ("cross_entropy[float32+int64,3x4+2,normal]", "a label for each row"),
        ("swiglu[float32,3+4,normal]", "one shape"),
        ("gelu[float32,3,approximate=erf,normal]", "none or tanh"),
    ],
)
def test_an_impossible_case_is_refused_with_its_reason(text, reason):
    with pytest.raises(UserError, match=f"is impossible: .*{reason}"):
        catalog.case(text)


@pytest.mark.parametrize(
    "name", [name for name in catalog.everything if catalog.operator(name).impossible]
)
def test_no_operator_makes_a_call_that_it_would_refuse(name):
    op = catalog.operator(name)
    shapes = [tuple(map(int, rng.integers(0, 9, rank))) for rank in range(6) for _ in range(12)]
    calls = [one for shape in (*op.shapes, *op.tiled, *shapes) for one in op.calls(shape)]
    assert calls
    for one in calls:
        assert not op.why_impossible(one.shapes, one.attrs), one
