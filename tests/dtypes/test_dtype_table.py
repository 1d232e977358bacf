"""Each row of the dtype table says what NumPy and ml_dtypes say."""

import ml_dtypes
import numpy as np
import pytest

from opgate import dtypes


@pytest.mark.parametrize("name", dtypes.ALL)
def test_a_row_has_its_dtype_s_size_kind_and_spellings(name):
    row, dtype = dtypes.TABLE[name], dtypes.numpy_dtype(name)
    assert (row.bits, name) == (8 * dtype.itemsize, dtype.name)
    assert (name in dtypes.UNSIGNED, name in dtypes.INTEGERS) == (
        dtype.kind == "u",
        dtype.kind in "iu",
    )
    assert {dtypes.canonical(one.upper()) for one in row.spellings} == {name}


@pytest.mark.parametrize("name", dtypes.FLOATS)
def test_a_format_has_its_dtype_s_limits(name):
    ours, theirs = dtypes.FORMATS[name], ml_dtypes.finfo(dtypes.numpy_dtype(name))
    limits = theirs.eps, theirs.max, theirs.smallest_normal, theirs.smallest_subnormal
    assert (ours.epsilon, ours.largest, ours.smallest_normal, ours.smallest) == (
        *map(float, limits),
    )
    assert ours.has_infinity == np.isinf(dtypes.convert(np.inf, name))
    row = dtypes.TABLE[name]
    with np.errstate(invalid="ignore"):
        assert np.isnan(np.array(row.poison, f"u{row.bits // 8}").view(dtypes.numpy_dtype(name)))


@pytest.mark.parametrize("name", dtypes.NARROW_FLOATS)
def test_the_gap_after_every_number_of_a_narrow_format_is_its_ulp(name):
    bits = dtypes.TABLE[name].bits
    with np.errstate(invalid="ignore"):
        every = np.arange(2 ** (bits - 1), dtype=f"u{bits // 8}").view(dtypes.numpy_dtype(name))
        every = every.astype(float)
    every = every[np.isfinite(every)]
    assert np.array_equal(dtypes.FORMATS[name].ulp(every[:-1]), np.diff(every))
