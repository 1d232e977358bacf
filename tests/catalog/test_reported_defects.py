"""The right values of inputs on which well-known libraries have given wrong ones."""

import numpy as np
import pytest
from harness import catalog

from opgate import dtypes
from opgate.checks.compare import compare
from opgate.oracle.gradient import Backward, expect_gradients


def problem(name, variables, *values, **attrs):
    op = catalog.operator(name)
    types = op.input_dtypes(variables, len(values))
    inputs = [dtypes.convert(np.array(x), dtype) for x, dtype in zip(values, types, strict=True)]
    return op.problem(variables, inputs, attrs)


def accepts(expected, got):
    return not compare(expected, dtypes.convert(np.array(got), expected.dtype)).wrong


@pytest.mark.parametrize(
    ("name", "variables", "inputs", "attrs", "right", "wrong"),
    [
        ("ndtr", ["float64"], [[-11.0]], {}, [1.9106595744986757e-28], [0]),
        ("mod", ["float32"], [[2.5], [np.inf]], {}, [2.5], [np.nan]),
        ("mod", ["float32"], [[1e19], [7]], {}, [2], [0]),
        (
            "gammainc",
            ["float64"],
            [[0.5014029534545954], [1.0159033778233817]],
            {},
            [0.8454244918126275],
            [0.8454244918126385],  # SciPy's
        ),
        ("erf", ["float32"], [[np.nan]], {}, [np.nan], [1]),
        ("expm1", ["float32"], [[1e-10]], {}, [1e-10], [0]),
        (
            "scatter_mean",
            ["bfloat16", "int64"],
            [[0], [0] * 600, [0, 1] * 300],
            {"include_self": False},
            [0.5],
            [1],
        ),
    ],
)
def test_forward(name, variables, inputs, attrs, right, wrong):
    (expected,) = catalog.operator(name).accuracy.expect(problem(name, variables, *inputs, **attrs))
    assert accepts(expected, right) and not accepts(expected, wrong)


def test_the_gradient_of_ldexp_with_a_negative_integer_exponent():
    given = Backward(["write", None], [np.zeros(1, "float32"), None], [np.ones(1, "float32")])
    (expected,) = expect_gradients(
        problem("ldexp_mixed", ["float32", "int32"], [3], [-2]), given, False
    )
    assert accepts(expected, [0.25]) and not accepts(expected, [0])


def test_every_row_of_a_minimum_of_atan2_has_a_gradient():
    x, y = np.linspace(-2, 2, 48).reshape(16, 3), np.linspace(0.3, 1.7, 48).reshape(16, 3)
    source = "a=atan2(x,y);b=min(a,-1,False);b,b"
    zeros, ones = np.zeros((16, 3), "float32"), np.ones(16, "float32")
    given = Backward(["write", "write"], [zeros, zeros], [ones, ones])
    graph = problem("graph_of_floats", ["float32"], x, y, source=source)
    expected = expect_gradients(graph, given, False)[0]
    assert (np.count_nonzero(expected.value, 1) == 1).all()
    assert not accepts(expected, expected.value * (np.arange(16) < 9)[:, None])


def test_gemm_may_add_each_product_to_its_addend():
    a, b, c = np.full((1, 64), 2.0**-27), np.full((64, 1), 2.0**-26), np.ones((1, 1))
    (expected,) = catalog.operator("gemm").accuracy.expect(problem("gemm", ["float64"], a, b, c))
    # Each product is half a step of 1, and is lost if it is added by itself.
    assert accepts(expected, c) and accepts(expected, c + a @ b)
    assert not accepts(expected, c - a @ b)


def test_a_write_reads_all_of_the_write_before_it():
    x = np.repeat([[1.0], [10.0]], 8, 1)
    source = "a=add(x,1.0);put_rows(x,a,0);b=flip(x,0);add_to(x,b);x,x"
    graph = problem("graph_in_place", ["float32"], x, x, source=source)
    _, expected = catalog.operator("graph_in_place").accuracy.expect(graph)
    assert accepts(expected, np.full((2, 8), 13)) and not accepts(expected, [[13] * 8, [24] * 8])


def test_a_uint8_wraps_before_it_is_summed():
    source = "a=abs(x);b=negative(a);c=concat(b,b,-1);d=sum(c,-1,False);e=widen(d);e,e"
    graph = problem("graph_of_wraps", ["uint8"], [[3, 5]], [[0, 0]], source=source)
    expected, _ = catalog.operator("graph_of_wraps").accuracy.expect(graph)
    assert accepts(expected, [1008]) and not accepts(expected, [-16])


def test_a_nan_constant_is_not_folded_away():
    source = "a=multiply(x,nan);b=exp(a);b,b"
    graph = problem("graph_of_constants", ["float64"], [[2]], [[2]], source=source)
    expected, _ = catalog.operator("graph_of_constants").accuracy.expect(graph)
    assert accepts(expected, [[np.nan]]) and not accepts(expected, [[0]])
