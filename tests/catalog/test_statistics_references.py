"""The references that are more than one NumPy call, against NumPy's own functions."""

from typing import Any

import numpy as np
import pytest
from harness import catalog
from numpy.testing import assert_allclose, assert_array_equal

X = np.random.default_rng(0).normal(size=(3, 4, 6))
AXES = [None, 0, -1, (2, 0)]


def reference(name: str, *inputs: Any, **attrs: Any) -> Any:
    return catalog.operator(name).reference(*inputs, **attrs)


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "midpoint", "nearest"])
@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("q", [np.array(0.37), np.array([0, 0.21, 0.88, 1])])
def test_quantiles(method: Any, axis: Any, q: Any) -> None:
    x = np.where(X[1, 2, 3] == X, np.nan, X) if axis == 0 else X
    for keepdims in (False, True):
        attrs = {"axis": axis, "keepdims": keepdims, "method": method}
        want = np.quantile(x, q, **attrs)
        assert_allclose(reference("quantile", x, q, **attrs), want, strict=True)
        assert_allclose(reference("percentile", x, q * 100, **attrs), want, strict=True)


@pytest.mark.parametrize("axis", AXES)
def test_variances_and_averages(axis: Any) -> None:
    assert_allclose(reference("var", X, axis=axis, ddof=1), np.var(X, axis, ddof=1))
    assert_allclose(reference("std", X, axis=axis), np.std(X, axis))
    vector = [np.arange(1.0, X.shape[axis] + 1)] if isinstance(axis, int) else []
    for weights in (None, np.exp(X[::-1]), *vector):
        want = np.average(X, axis, weights, returned=True)
        assert_allclose(reference("average_and_weight", X, weights, axis=axis), want)


def test_histograms() -> None:
    x = np.rint(X * 4) / 4
    counts, edges = reference("histogram", x, bins=4, low=-1, high=1)
    want_counts, want_edges = np.histogram(x, 4, (-1, 1))
    assert_array_equal(counts, want_counts)
    assert_allclose(edges, want_edges)


def test_weighted_bincount() -> None:
    x, weights = np.array([3, 0, 3]), np.array([0.5, 2, 4])
    got = reference("weighted_bincount", x, weights, minlength=5)
    assert_array_equal(got, np.bincount(x, weights, 5))


def test_ediff1d() -> None:
    got = reference("ediff1d", X, np.array([1.0, 2]), last=7)
    assert_array_equal(got, np.ediff1d(X, to_begin=[1.0, 2], to_end=7.0))
