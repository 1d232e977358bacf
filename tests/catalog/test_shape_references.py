"""The shape family's references that are more than one NumPy call, against other formulations."""

from itertools import product
from typing import Any

import numpy as np
import pytest
from harness import catalog
from scipy import sparse

from opgate.api import Extended


def run(name: str, *inputs: Any, **attrs: Any) -> Any:
    found = catalog.operator(name).reference(*inputs, **attrs)
    return found.nearest() if isinstance(found, Extended) else found


def numbered(*shape: int) -> Any:
    return np.random.default_rng(0).permutation(np.prod(shape)).reshape(shape) + 1.0


@pytest.mark.parametrize(
    ("steps", "from_right", "shape"),
    [
        (("keep", "infer"), False, (6, 20)),
        (("infer", "keep"), False, (120, 1)),
        (("infer", "keep"), True, (24, 5)),
        (("keep", "drop", "merge"), False, (6, 20)),
        (((2, "infer"), "rest", 1), False, (2, 3, 1, 4, 5, 1)),
        (("merge", (2, "infer"), 5), True, (6, 2, 2, 5)),
    ],
)
def test_regroup(steps: Any, from_right: bool, shape: Any) -> None:
    assert run("regroup", numbered(6, 1, 4, 5), steps=steps, from_right=from_right).shape == shape


def test_depth_and_space_element_by_element() -> None:
    deep = numbered(2, 18, 4, 5)
    wide = run("depth_to_space", deep, block=3)
    for c, y, x in product(*map(range, wide.shape[1:])):
        channel = (y % 3 * 3 + x % 3) * 2 + c
        assert (wide[:, c, y, x] == deep[:, channel, y // 3, x // 3]).all()
    np.testing.assert_array_equal(run("space_to_depth", wide, block=3), deep)


@pytest.mark.parametrize("fill", ["maximum", "minimum"])
def test_pad_extreme_is_numpys(fill: Any) -> None:
    x, width = numbered(2, 3, 4), ((1, 2), (2, 0), (0, 1))
    want = np.pad(x, width, fill)
    np.testing.assert_array_equal(run("pad_extreme", x, width=width, fill=fill), want)


@pytest.mark.parametrize("name", ["hanning", "hamming", "blackman"])
@pytest.mark.parametrize("length", [0, 1, 2, 9])
def test_windows_are_numpys(name: str, length: int) -> None:
    np.testing.assert_allclose(run(name, length=length), getattr(np, name)(length), atol=1e-15)


@pytest.mark.parametrize("name", ["linspace", "logspace"])
@pytest.mark.parametrize(("num", "endpoint"), list(product([0, 1, 7], [True, False])))
def test_spacings_are_numpys(name: str, num: int, endpoint: bool) -> None:
    attrs = {"start": -0.7, "stop": 2.3, "num": num, "endpoint": endpoint}
    np.testing.assert_allclose(run(name, **attrs), getattr(np, name)(**attrs), rtol=1e-14)


def test_sparse_forms() -> None:
    x = numbered(5, 4)
    x[x % 3 == 0] = x[[0, 4]] = 0
    parts, want = run("dense_to_csr", x), sparse.csr_array(x)
    np.testing.assert_equal(parts, (want.data, want.indices, want.indptr))
    np.testing.assert_array_equal(run("csr_to_dense", *parts, shape=x.shape), x)
    parts = run("dense_to_row_sparse", x)
    np.testing.assert_equal(parts, (x[1:4], np.array([1, 2, 3])))
    np.testing.assert_array_equal(run("row_sparse_to_dense", *parts, shape=x.shape), x)
