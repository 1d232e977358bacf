"""Scatters, scans, searches and whole-number arithmetic, against loops and worked examples."""

import math

import numpy as np
import pytest
from harness import catalog

from opgate.errors import UserError

NAN, INF = math.nan, math.inf


def answer(name, *inputs, **attrs):
    with np.errstate(all="ignore"):
        return catalog.operator(name).reference(*map(np.array, inputs), **attrs)


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize(
    ("name", "reduce"),
    [("add", sum), ("mean", np.mean), ("max", max), ("min", min), ("prod", math.prod)],
)
def test_a_scatter_reduces_the_values_of_each_place(name, reduce, axis, include_self):
    rng = np.random.default_rng(0)
    x, values = rng.normal(size=(4, 5, 4)), rng.normal(size=(3, 5, 4))
    indices, terms, want = rng.integers(-4, 4, values.shape), {}, x.copy()
    for source in np.ndindex(values.shape):
        place = list(source)
        place[axis] = indices[source] % x.shape[axis]
        terms.setdefault(tuple(place), []).append(values[source])
    for place, found in terms.items():
        want[place] = reduce(found + [x[place]] * include_self)
    got = answer(f"scatter_{name}", x, indices, values, axis=axis, include_self=include_self)
    np.testing.assert_allclose(got, want, rtol=1e-13)


@pytest.mark.parametrize(
    ("name", "inputs", "attrs", "want"),
    [
        ("take_along_axis", [[[1, 2], [3, 4]], [[1, 1, 0]]], {}, [[2, 2, 1]]),
        ("take_along_axis", [[[1, 2], [3, 4]], [[-1]]], {"broadcast": True}, [[2], [4]]),
        ("put_along_axis", [[[1, 2], [3, 4]], [[1, 0]], [[8, 9]]], {"axis": 0}, [[1, 9], [8, 4]]),
        ("cumsum", [[1, 2, 3]], {"exclusive": True}, [0, 1, 3]),
        ("cumsum", [[1, 2, 3]], {"exclusive": True, "reverse": True}, [5, 3, 0]),
        ("cumprod", [[2, 3, 4]], {"exclusive": True}, [1, 2, 6]),
        ("cumprod", [[2, 3, 4]], {"reverse": True}, [24, 12, 4]),
        ("logcumsumexp", [[-INF, 900, 900]], {}, [-INF, 900, 900 + math.log(2)]),
        ("cummax", [[1, 3, 2, NAN, 9]], {}, [[1, 3, 3, NAN, NAN], [0, 1, 1, 3, 3]]),
        ("cummin", [[4, 1, 3, 2]], {"reverse": True}, [[1, 1, 2, 2], [1, 1, 3, 3]]),
        ("searchsorted", [[1, 2, 2, NAN], [2, 5, NAN]], {}, [1, 3, 3]),
        ("searchsorted", [[2, 1, 2], [2, 0], [1, 0, 2]], {"side": "right"}, [3, 0]),
        ("floor_divide", [[7, -7, 7, -7], [2, 2, -2, -2]], {}, [3, -4, -4, 3]),
        ("trunc_divide", [[7, -7, 7, -7], [2, 2, -2, -2]], {}, [3, -3, -3, 3]),
        ("trunc_divide", [[-INF, 7.5, 1], [2, -2, 0]], {}, [-INF, -3, INF]),
        ("fmod", [[7, -7, 7, -7], [2, 2, -2, -2]], {}, [1, -1, 1, -1]),
        ("right_shift", [[-7, 7], [1, 1]], {}, [-4, 3]),
        ("triu", [[[1, 2], [3, 4]]], {"k": 1}, [[0, 2], [0, 0]]),
    ],
)
def test_worked_examples(name, inputs, attrs, want):
    np.testing.assert_allclose(answer(name, *inputs, **attrs), want, rtol=1e-15)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("take_along_axis[float32+int64,3x5+4,normal]", "have rank 1"),
        ("take_along_axis[float32+int64,3x5+4x2,normal]", "length of 4 where x has 3"),
        ("put_along_axis[float32+int64,3x5+3x6+3x6,normal]", "6 different indices"),
        ("put_along_axis[float32+int64,3x5+3x2+3x2,axis=2,normal]", "no axis 2"),
        ("scatter_add[float32+int64,3x5+3x2+3x3,normal]", "values must have the shape"),
        ("cumprod[float32,3x5,axis=2,normal]", "no axis 2"),
        ("searchsorted[float32,3x5+2x5,normal]", "lines"),
    ],
)
def test_an_impossible_case_is_refused(text, reason):
    with pytest.raises(UserError, match=reason):
        catalog.case(text)


@pytest.mark.parametrize("op", ["prod", "cumprod"])
def test_a_lone_uint64_factor_can_be_drawn_large(op):
    (x,) = catalog.operator(op).draw(catalog.case(f"{op}[uint64,1,axis=-1,large]"), 0)
    assert x.dtype == "uint64" and x.item() > 2**53 and x.item() % 2
