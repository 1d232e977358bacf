"""The quantised operators' references and the shipped storage types, against worked examples."""

import ml_dtypes
import numpy as np
import pytest
from harness import catalog
from numpy.testing import assert_allclose, assert_array_equal

from opgate.catalog.storages import SHIPPED
from opgate.checks.compare import compare
from opgate.dtypes import numpy_dtype
from opgate.errors import UserError

rng = np.random.default_rng(0)


def run(name, *inputs, **attrs):
    return catalog.operator(name).reference(*map(np.asarray, inputs), **attrs)


def test_quantize_rounds_halves_to_even_before_the_zero_point_and_saturates():
    x = [0.25, 0.75, 1.25, -0.25, 100, -100]
    assert run("quantize", x, 0.5, np.int8(1)).tolist() == [1, 3, 3, 1, 127, -128]
    assert run("quantize", x, 0.5, np.int8(1), bits=4).tolist() == [1, 3, 3, 1, 7, -8]
    assert run("quantize", x, 0.5, np.uint8(1), bits=4).tolist() == [1, 3, 3, 1, 15, 0]


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_quantize_to_float8_is_a_saturating_cast(dtype):
    x, largest = rng.normal(size=500) * 10.0 ** rng.integers(-4, 6, 500), ml_dtypes.finfo(dtype).max
    want = np.clip(x / 2, -float(largest), float(largest)).astype(dtype).astype(float)
    assert_array_equal(run("quantize", x, 2.0, np.zeros((), dtype)), want)


def test_the_last_block_may_be_short():
    got = run("dequantize", [[1, 2, 3], [4, 5, 6]], [[1, 10], [2, 20]], axis=1, block=2)
    assert got.tolist() == [[1, 2, 30], [8, 10, 120]]


def test_products_apply_each_block_its_own_scale():
    x, w = [[1, 2, 3, 4]], [[1, 1, 1, 1], [1, 0, 0, 0], [0, 0, 0, 2]]
    got = run("scaled_mm", x, w, [[1, 10]], [[2, 3], [5, 7]], scaling="block", block=2)
    assert got.tolist() == [[3 * 2 + 70 * 3, 2, 80 * 7]]
    got = run("quantized_linear", x, w[:1], [[2, 3]], [[0, 2]], block=2)
    assert got.tolist() == [[3 * 2 - 7 * 3]]


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("quantize[float32+int8,3x64+3x3,axis=1,block=32,normal]", r"shape \(3, 2\), and not"),
        ("dequantize[float32+int8,3x64+3x2,block=32,normal]", "a block needs an axis"),
        ("quantized_linear[float32+int8,3x64+5x64+5x1,block=16,normal]", "each block of 16"),
        ("scaled_mm[float32+int8,3x64+5x32+scalar+scalar,normal]", "equally long"),
    ],
)
def test_what_does_not_fit_is_impossible(case, reason):
    with pytest.raises(UserError, match=f"is impossible: .*{reason}"):
        catalog.case(case)


def one_scale_off(scale):
    scale = scale.copy()
    scale.reshape(-1)[-1] *= 1.02
    return scale


@pytest.mark.parametrize(
    ("case", "faulty"),
    [
        (
            "quantize[float32+int8,3x64+scalar,ties]",
            lambda right, x, scale: np.clip(np.floor(x / scale + 0.5), -128, 127),
        ),
        (
            "quantize[float32+int8,3x64+scalar,normal]",
            lambda right, x, scale: np.rint(x / scale).astype(int),
        ),
        (
            "dequantize[bfloat16+int8,3x1056+3x33,axis=-1,block=32,normal]",
            lambda right, x, scale: right(x, one_scale_off(scale)),
        ),
        (
            "quantized_linear[float32+int8,2x4224+16x4224+16x132,bits=4,block=32,normal]",
            lambda right, x, w, scale: right(x, w, one_scale_off(scale)),
        ),
        (
            "scaled_mm[float32+int8,2x4224+16x4224+2x33+1x33,scaling=block,normal]",
            lambda right, x, w, of_x, of_w: right(x, w, of_x, one_scale_off(of_w)),
        ),
    ],
)
def test_halves_saturation_and_one_wrong_scale_show(case, faulty):
    case = catalog.case(case)
    op = catalog.operator(case.op)
    problem = op.problem(case.dtypes, op.draw(case, 0), case.attrs)
    (expected,) = op.accuracy.expect(problem)
    got = faulty(lambda *xs: problem.reference(*xs)[0], *(x.astype(float) for x in problem.inputs))
    assert not compare(expected, expected.value.astype(numpy_dtype(expected.dtype)), False).wrong
    assert compare(expected, got.astype(numpy_dtype(expected.dtype)), False).wrong


@pytest.mark.parametrize("weights", ["int8", "float8_e4m3fn"])
@pytest.mark.parametrize("recipe", ["normal", "sparse"])
def test_weights_may_be_dequantised_to_16_bits_but_not_summed_in_them(weights, recipe):
    case = catalog.case(f"quantized_linear[bfloat16+{weights},33x384+48x384+48,{recipe}]")
    op = catalog.operator(case.op)
    x, w, scale = inputs = op.draw(case, 0)
    (expected,) = op.accuracy.expect(op.problem(case.dtypes, inputs, case.attrs))
    w = (w.astype(float) * scale.astype(float)[:, None]).astype(x.dtype)
    terms = x.astype(np.float32)[:, None] * w.astype(np.float32)
    assert not compare(expected, terms.sum(-1).astype(x.dtype), False).wrong
    narrow = np.cumsum(terms.astype(x.dtype), -1)[..., -1]
    assert recipe == "sparse" or compare(expected, narrow, False).wrong


def uneven_rows():
    x = rng.normal(size=(40, 64)) * 2.0 ** rng.integers(-14, 8, (40, 1))
    x[0], x[1] = 0, np.abs(x[1])
    return x.astype(np.float32).astype(float)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_storage_loses_what_it_says_and_not_much_less(name):
    storage, x = SHIPPED[name], uneven_rows()
    data, attributes = storage.pack(x)
    share = np.abs(storage.round_trip(x) - x) / storage.error(data, x.shape, **attributes)
    assert 0.9 < share.max() <= 1 + 1e-6


def test_mxfp4_holds_ml_dtypes_float4_times_a_power_of_two():
    x = uneven_rows()[1:].reshape(-1, 32)
    data, _ = SHIPPED["mxfp4"].pack(x)
    scales = data[:, :1].view(ml_dtypes.float8_e8m0fnu).astype(float)
    levels = np.hstack([data[:, 1:] & 15, data[:, 1:] >> 4]).view(ml_dtypes.float4_e2m1fn)
    assert_array_equal(np.floor(np.log2(np.abs(x / scales).max(1))), 2)
    assert_array_equal(levels, (x / scales).astype(ml_dtypes.float4_e2m1fn))
    assert_array_equal(SHIPPED["mxfp4"].round_trip(x), levels.astype(float) * scales)


def test_the_affine_layouts():
    data, attributes = SHIPPED["affine_int4"].pack(x := np.array([[-2.0, 0, 5, 1]]))
    assert attributes == {"scale": 0.5, "zero_point": -4}
    assert np.stack([data & 15, data >> 4], -1).view(ml_dtypes.int4).ravel().tolist() == [
        -8,
        -4,
        6,
        -2,
    ]
    assert_allclose(SHIPPED["affine_int4"].round_trip(x), x)
    data, attributes = SHIPPED["affine_int8"].pack(np.array([-27.0, 0, 100]))
    assert (data.tolist(), attributes) == ([-128, -74, 126], {"scale": 0.5, "zero_point": -74})
