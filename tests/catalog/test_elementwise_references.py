"""The elementwise references that are more than one NumPy call, against other formulations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from harness import catalog
from scipy import special, stats

from opgate.dtypes import Array

X = np.array([-30, -4.5, -1, -0.2, 0, 0.1, 0.75, 3, 25])


def reference(name: str, *inputs: Any, **attrs: Any) -> Any:
    return catalog.operator(name).reference(*inputs, **attrs)


@pytest.mark.parametrize(
    ("name", "attrs", "other"),
    [
        ("sigmoid", {}, lambda x: (1 + np.tanh(x / 2)) / 2),
        ("hard_sigmoid", {}, lambda x: np.interp(x, [-2.5, 2.5], [0, 1])),
        ("softplus", {}, lambda x: np.logaddexp(0, x)),
        ("smooth_l1", {"sigma": 2.0}, lambda x: 4 * special.huber(0.25, x)),
        ("leaky_relu", {"slope": 0.1}, lambda x: np.maximum(x, x / 10)),
        ("elu", {"alpha": 0.3}, lambda x: np.maximum(x, 0) + 0.3 * np.expm1(np.minimum(x, 0))),
        ("gelu", {}, lambda x: x * stats.norm.cdf(x)),
        ("swish", {"beta": 0.5}, lambda x: x / (1 + np.exp(-x / 2))),
        ("clip", {"low": 2, "high": 1}, lambda x: np.clip(x, 2, 1)),
        ("around", {"decimals": 1}, lambda x: np.around(x, 1)),
    ],
)
def test_agrees_with_another_formula(
    name: str, attrs: dict[str, Any], other: Callable[[Array], Array]
) -> None:
    np.testing.assert_allclose(reference(name, X, **attrs), other(X), rtol=1e-13, atol=1e-14)


def test_selu_keeps_a_standard_normal_standard() -> None:
    moments = [stats.norm.expect(lambda x, n=n: reference("selu", x) ** n) for n in (1, 2)]
    np.testing.assert_allclose(moments, [0, 1], atol=1e-7)


def test_prelu_has_a_slope_for_each_place_along_axis_1() -> None:
    found = reference("prelu", -np.ones((2, 3, 4)), np.array([1.0, 2.0, 3.0]))
    assert (found == [[-1], [-2], [-3]]).all()


def test_around_rounds_integers_as_python_does() -> None:
    values = [-25, -15, -14, 5, 16, 25, 35, 2**62 + 1]
    assert reference("around", np.array(values), decimals=-1).tolist() == [
        round(value, -1) for value in values
    ]


def test_gammaln_reaches_subnormal_numbers() -> None:
    values = [5e-324, -1e-310, 0.5, -2.5, 40.0]
    np.testing.assert_allclose(
        reference("gammaln", np.array(values)), list(map(math.lgamma, values)), rtol=1e-13
    )


def test_polyval_and_nan_to_num_are_numpys() -> None:
    p, x = np.array([2.0, -1, 0, 3]), np.array([np.nan, np.inf, -np.inf, 1], np.float32)
    np.testing.assert_allclose(reference("polyval", p, X), np.polyval(p, X))
    np.testing.assert_array_equal(reference("nan_to_num", x), np.nan_to_num(x))
