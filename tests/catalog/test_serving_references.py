"""The references of a server's kernels, against values worked out by hand, and their data."""

from math import inf, log, nan

import numpy as np
import pytest
from harness import catalog
from scipy import signal, special

from opgate.errors import UserError
from opgate.oracle import pieces
from opgate.oracle.expectation import Expectation


def reference(name, *inputs, **attrs):
    op = catalog.operator(name)
    return op.reference(*map(np.array, inputs), **op.attrs(attrs))


def drawn(text, seed=0):
    case = catalog.case(text)
    return catalog.operator(case.op).draw(case, seed)


def test_masked_softmax_scales_before_it_masks():
    x, mask = [[1.0, 2, 3], [4, 5, 6], [7, 8, 9]], [[0, 0, 0], [1, 0, 0], [-inf, -inf, -inf]]
    want = [[1, 0, 0], [*special.softmax([3, 2.5]), 0], [0, 0, 0]]
    np.testing.assert_allclose(reference("masked_softmax", x, mask, scale=0.5, causal=True), want)


def test_routing_s_bias_chooses_and_does_not_weigh():
    attrs = {"k": 2, "scoring": "sigmoid", "renormalize": True}
    weights, ids = reference("top_k_routing", [[log(3), 0, -log(3)]], [0, 0, 1.0], **attrs)
    assert ids.tolist() == [[2, 0]]
    np.testing.assert_allclose(weights, [[0.25, 0.75]])


def test_each_row_meets_its_own_expert():
    w = [[[10.0]], [[100]], [[1000]]]
    assert reference("grouped_mm", [[1.0], [2], [3]], w, [1, 1, 3]).tolist() == [[10], [2e3], [3e3]]
    assert reference("expert_matmul", [[[2.0]]], w, [[2, 0]]).tolist() == [[[2000], [20]]]


def test_the_causal_convolution_is_a_filter_that_can_go_on():
    x, weight = np.sin(np.arange(9.0)).reshape(1, 1, 9), np.array([[1.0, -2, 3, 5]])
    want = signal.lfilter(weight[0, ::-1], 1, x)
    np.testing.assert_allclose(reference("causal_conv1d", x, weight), want)
    out, state = reference("causal_conv1d_update", x[..., 7:], x[..., 4:7], weight)
    np.testing.assert_allclose(out, want[..., 7:])
    np.testing.assert_array_equal(state, x[..., 6:])


@pytest.mark.parametrize(
    ("attrs", "kept"),
    [
        ({"top_k": 2, "ties": "keep"}, [0, 1, 3]),
        ({"top_k": 2, "ties": "cut"}, [0, 1]),
        ({"top_p": 0.4}, [1]),
        ({"top_p": 0.6, "ties": "keep"}, [0, 1, 3]),
        ({"top_k": 3, "top_p": 0.55}, [1]),  # 0.5 of 0.9 is enough
        ({"min_p": 0.3}, [0, 1, 3]),
    ],
)
def test_the_filters_keep_the_right_tokens(attrs, kept):
    out = reference("filter_logits", np.log([[0.2, 0.5, 0.1, 0.2]]), **attrs)
    assert np.flatnonzero(out > -inf).tolist() == kept


def test_ragged_attention_stays_within_each_sequence():
    """Equal scores give the mean of the values that a query sees."""
    q, v = np.zeros((4, 1, 1)), np.array([1.0, 3, 8, 100, 20]).reshape(5, 1, 1)
    out = reference("ragged_attention", q, v, v, [0, 2, 2, 3, 4], [0, 3, 4, 4, 5], causal=True)
    np.testing.assert_allclose(out.ravel(), [2, 4, 0, 20])


def test_paged_attention_reads_what_was_appended_and_no_junk():
    cache = np.array([nan, nan, nan, nan, 1, nan]).reshape(3, 2, 1, 1)
    new, pages = np.array([3.0, 8]).reshape(2, 1, 1), ([[2, 0, 1]], [3], [0, 2])
    k_cache, v_cache = reference("paged_append", new, new, cache, cache, *pages)
    np.testing.assert_array_equal(v_cache.ravel(), [8, nan, nan, nan, 1, 3])
    out = reference("paged_attention", 0 * new, k_cache, v_cache, *pages)
    np.testing.assert_allclose(out.ravel(), [2, 4])


@pytest.mark.parametrize("seed", range(5))
def test_the_data_has_empty_groups_and_partly_filled_pages(seed):
    *_, offsets = drawn("grouped_mm[float32,13x16+4x16x8+4,normal]", seed)
    assert 0 in np.diff(offsets, prepend=0)[:-1]
    *_, offsets = drawn("ragged_attention[float32,15x1x8+15x1x8+15x1x8+5+5,normal]", seed)
    assert {0, 1} < set(np.diff(offsets))
    paged = "paged_attention[float32,5x1x8+16x16x1x8+16x16x1x8+5x3+5,nan]"
    _, _, v_cache, table, lengths = drawn(paged, seed)
    assert {0, 1} < set(lengths % 16)
    assert np.isnan(v_cache).any()
    assert (np.diff(table) != 1).any()


@pytest.mark.parametrize(
    "text",
    [
        "masked_softmax[float32+bool,4x3x9x7+4x1x1x7,causal=True,normal]",
        "grouped_mm[float32,9x8+3x8x70+3,normal]",
        "expert_matmul[float32+float32,5x1x8+4x70x8+5x2,normal]",
        "causal_conv1d_update[float32,2x9x7+2x9x3+9x4+9,normal]",
        "ragged_attention[float32,9x4x8+20x2x8+20x2x8+4+4,causal=True,normal]",
        "paged_attention[float32,6x4x8+10x4x2x8+10x4x2x8+3x3+3+4,normal]",
        "paged_append[float32,6x3x8+6x3x8+10x4x3x8+10x4x3x8+3x3+3+4,normal]",
    ],
)
def test_pieces_give_what_the_whole_gives(text, monkeypatch):
    case = catalog.case(text)
    op = catalog.operator(case.op)
    problem = op.problem(case.dtypes, op.draw(case, 0), case.attrs)
    monkeypatch.setattr(pieces, "PIECE", 100)
    parts = list(Expectation(problem, op.accuracy, op.split).pieces())
    assert len(parts) > 1
    for place, whole in enumerate(op.accuracy.expect(problem)):
        values = [part.expected[place].value for part in parts]
        np.testing.assert_allclose(np.concatenate(values, parts[0].axes[place]), whole.value)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("masked_softmax[float32+bool,3x4+3x5,normal]", "does not broadcast"),
        ("top_k_routing[float32,3x4,k=5,normal]", "from 1 to the 4 experts"),
        ("grouped_mm[float32,9x8+3x8x4+2,normal]", "one offset for each"),
        ("expert_matmul[float32+float32,5x1x8+2x4x8+5x3,normal]", "the 2 experts, and not 3"),
        ("causal_conv1d[float32,2x3x7+4x4,normal]", "each of the 3 channels"),
        ("causal_conv1d_update[float32,2x3x7+2x3x4+3x4,normal]", "one step fewer"),
        ("filter_logits[float32,2x9,top_p=1.5,normal]", "top_p must be from 0 to 1"),
        ("ragged_attention[float32,9x4x8+9x3x8+9x3x8+4+4,normal]", "3 key heads do not divide 4"),
        ("ragged_attention[float32,9x4x8+9x4x8+9x4x8+4+3,normal]", "both offsets"),
        ("paged_attention[float32,2x1x8+5x4x1x8+5x4x1x8+2x3+2,normal]", "needs 6 pages"),
        ("paged_attention[float32,3x1x8+7x4x1x8+7x4x1x8+2x3+2,normal]", "one new token"),
        ("paged_append[float32,13x1x8+13x1x8+7x4x1x8+7x4x1x8+2x3+2+3,normal]", "may not fit"),
    ],
)
def test_an_impossible_case_is_refused_with_its_reason(text, reason):
    with pytest.raises(UserError, match=reason):
        catalog.case(text)
