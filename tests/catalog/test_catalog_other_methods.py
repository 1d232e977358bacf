"""The catalog's data and bounds leave room for other sound methods, and for bfloat16."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from harness import catalog

from opgate import dtypes
from opgate.checks.compare import compare


def wrong(text, answer, seed):
    case = catalog.case(text)
    op = catalog.operator(case.op)
    inputs = op.draw(case, seed)
    problem = op.problem(case.dtypes, inputs, case.attrs, exact_data=case.data == "exact")
    (expected,) = op.accuracy.expect(problem)
    with np.errstate(all="ignore"):
        return set(compare(expected, answer(*inputs)).wrong)


@pytest.mark.parametrize("seed", range(5))
def test_batch_norm_may_fold_given_statistics_into_a_scale_and_a_shift(seed):
    def folded(x, gamma, beta, mean, variance):
        scale = gamma / np.sqrt(variance + np.float32(2**-10))
        return x * scale + (beta - mean * scale)

    assert not wrong("batch_norm[float32+float32,9x99+99+99+99+99,frozen=True,exact]", folded, seed)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("recipe", ["inf", "nan"])
@pytest.mark.parametrize("shapes", ["3x5+7", "2x0+3"])
def test_einsum_may_sum_an_operand_by_itself_first(shapes, recipe, seed):
    case = f'einsum[float32,{shapes},equation="ij,k->i",{recipe}]'
    assert not wrong(case, lambda a, b: a.sum(1) * b.sum(), seed)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [("ij,k->i", "9x5+7"), ("ij,jk->ik", "9x1+5x7"), ("ij,jk,kh->ih", "9x5+5x7+7x2")],
)
def test_einsum_has_infinities_of_both_signs_on_which_every_order_agrees(equation, shapes):
    text, seen = f'einsum[float32,{shapes},equation="{equation}",inf]', set()
    for seed in range(5):
        operands = catalog.operator("einsum").draw(catalog.case(text), seed)
        seen |= set(np.einsum(equation, *operands).ravel().tolist())
        for first in combinations(range(len(operands)), 2):
            path = ["einsum_path", first, (0, 1)][: len(operands)]
            assert not wrong(text, partial(np.einsum, equation, optimize=path), seed)
    assert {np.inf, -np.inf} <= seen


@pytest.mark.parametrize("size", [256, 257, 1025, 30_000])
def test_distinct_bfloat16_data_has_no_ties(size):
    case = catalog.case(f"top_k[bfloat16,{size},distinct]")
    (x,) = catalog.operator("top_k").draw(case, 0)
    assert len(np.unique(x.astype(np.float64))) == size


@pytest.mark.parametrize(("dtype", "bits"), [("int32", 30), ("int64", 61), ("float64", 50)])
def test_a_cast_to_bfloat16_rounds_once(dtype, bits):
    just_past_a_tie = np.array([2**bits + 2 ** (bits - 8) + 1], dtype)
    assert float(dtypes.convert(just_past_a_tie, "bfloat16")[0]) == 2**bits + 2 ** (bits - 7)


@pytest.mark.parametrize("seed", range(5))
def test_einsum_has_finite_data_where_a_length_of_1_broadcasts_to_an_empty_sum(seed):
    case = 'einsum[float32,2x1+0x3,equation="ij,jk->ik",nan]'
    assert not wrong(case, lambda a, b: a * b.sum(0), seed)


@pytest.mark.parametrize("name", ["gelu", "swish", "silu", "mish", "hardswish"])
def test_a_gated_activation_may_give_its_limit_at_minus_infinity(name):
    op = catalog.operator(name)
    x = np.array([-np.inf, np.inf, np.nan], "float32")
    (expected,) = op.accuracy.expect(op.problem(["float32"], [x], {}))

    def passes(*answer):
        return not compare(expected, np.array(answer, "float32")).wrong

    assert passes(0, np.inf, np.nan)
    assert passes(np.nan, np.inf, np.nan)
    assert not passes(-np.inf, np.inf, np.nan)
    assert not passes(0, 0, np.nan)
    assert not passes(0, np.inf, 0)
