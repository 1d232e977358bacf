"""Comparing one output with what is expected of it: element by element, then as a whole."""

from dataclasses import dataclass, field

import numpy as np

from opgate import dtypes
from opgate.checks import whole_output
from opgate.dtypes import FLOATS, FORMATS, Array, Format
from opgate.oracle.problem import Expected, Finer
from opgate.results.record import WrongAnswer
from opgate.worker.protocol import poison


@dataclass(frozen=True)
class Mismatch:
    wrong: dict[WrongAnswer, Array] = field(default_factory=dict)  # a mask for each kind found
    ratio: float = 0.0  # the largest error ÷ bound among the right elements
    excess: Array | None = None  # how wrong each element is; there only if some are
    together: str | None = None  # what is wrong with them, if each is within its own bound


def compare(expected: Expected, got: Array, poisoned: bool = True) -> Mismatch:
    """`got` already has the right dtype and shape. `poisoned`: it was filled before the call."""
    bitwise = expected.bound is None and expected.value.dtype == got.dtype
    if bitwise and np.array_equal(_bits(got), _bits(expected.value)):
        return Mismatch()
    with np.errstate(all="ignore"):
        right, excess = _right(expected, got)
        ratio = float(np.max(excess, where=right, initial=0)) if expected.bound is not None else 0.0
        if right.all() and not np.isnan(got).any():
            return _as_a_whole(expected, got, right, ratio, excess)
        within = right
        for other in expected.alternatives:
            right = right | _right(other, got)[0] | _allowed(other, got)
        right = right | _allowed(expected, got)
        unwritten = (_bits(got) == poison(expected.dtype)[0]) & poisoned
        if not dtypes.info(expected.dtype).signalling_nan:
            unwritten = unwritten & ~right  # a right answer may equal this poison
        wrong = ~right & ~unwritten
        if right.all() and not unwritten.any():
            return _as_a_whole(expected, got, within, ratio, excess)
        finite = np.isfinite(got) & np.isfinite(dtypes.convert(expected.value, expected.dtype))
    masks: dict[WrongAnswer, Array] = {
        "unwritten": unwritten,
        "nonfinite": wrong & ~finite,
        "value": wrong & finite,
    }
    found = {kind: np.asarray(mask) for kind, mask in masks.items() if mask.any()}
    return Mismatch(found, min(ratio, 1.0), np.asarray(excess))


def ratios_of_each(expected: Expected, got: Array, starts: Array) -> list[float | None]:
    """For flat outputs that are joined, and have no noise. None where `compare` must decide."""
    with np.errstate(all="ignore"):
        right, excess = _right(expected, got)
    plain = np.logical_and.reduceat(right & (_bits(got) != poison(expected.dtype)[0]), starts)
    ratios = np.maximum.reduceat(excess if expected.bound is not None else 0.0 * right, starts)
    return [min(float(one), 1.0) if ok else None for one, ok in zip(ratios, plain, strict=True)]


def recorded(ratio: float) -> float | None:
    return float(f"{ratio:.3g}") or None


def _as_a_whole(
    expected: Expected, got: Array, among: Array, ratio: float, excess: Array
) -> Mismatch:
    if expected.noise:
        among = np.asarray(among & np.isfinite(got))
        fault = whole_output.fault(expected, got, among)
        if fault and all(compare(other, got, False).wrong for other in expected.alternatives):
            return Mismatch({"value": among}, min(ratio, 1.0), np.asarray(excess), fault)
    return Mismatch(ratio=min(ratio, 1.0))


def _bits(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")


def _allowed(expected: Expected, got: Array) -> Array:
    allowed = np.zeros(got.shape, bool)
    for allowance in expected.allowances:
        allowed = allowed | allowance(got)
    return allowed


def _right(expected: Expected, got: Array) -> tuple[Array, Array]:
    """Which elements are right, and each one's error (÷ its bound, if there is one)."""
    want = expected.value
    if expected.bound is None:
        found = _bits(got) if got.dtype == bool else got
        right = found == want if found.dtype == want.dtype else dtypes.same_numbers(found, want)
        if expected.dtype in FLOATS:
            if expected.signed_zeros:
                right = right & (np.signbit(found) == np.signbit(want))
            right = right | (np.isnan(found) & np.isnan(want))
        return right, np.abs(found.astype(np.float64) - want.astype(np.float64))

    found, bound = got.astype(np.float64), expected.bound
    if expected.finer and got.dtype == np.float64:
        return _right_to_the_ulp(found, want, bound, expected.finer)
    error = np.abs(found - want)
    right = (error <= bound) & np.isfinite(error)
    if not right.all() and expected.dtype in FLOATS:
        format_ = FORMATS[expected.dtype]
        special = _overflows(format_, found, want, bound) | (found == want)
        special = special | (np.isnan(found) & np.isnan(want))
        error = np.where(special & ~right, 0, error)
        right = right | special
    return right, np.where(error == 0, 0, error / bound)


def _right_to_the_ulp(found: Array, want: Array, bound: Array, finer: Finer) -> tuple[Array, Array]:
    # Infinity stands for the number after the largest, and for all beyond it.
    largest, beyond = FORMATS["float64"].largest, np.sign(found) * np.isinf(found)
    unit = np.clip(bound, finer.ulp, largest)  # in ULPs of a tiny value, a bound could overflow
    ulp = finer.ulp / unit
    error = (np.clip(found, -largest, largest) - want) / unit + (beyond - finer.value) * ulp
    special = (np.isinf(want) & (found == want)) | (np.isnan(found) & np.isnan(want))
    error = np.where(special | (np.isfinite(want) & (beyond * error < 0)), 0, np.abs(error))
    limit = bound / unit + finer.bound * ulp
    return (error <= limit) & np.isfinite(error), np.where(error == 0, 0, error / limit)


def _overflows(format_: Format, found: Array, want: Array, bound: Array) -> Array:
    """Where the value is too large for the format, and the answer is what the format gives then."""
    # Infinity, or else NaN, stands for the number after the largest, and for all beyond it.
    gap, sign = format_.epsilon * 2.0**format_.max_exponent, np.sign(found)
    if format_.has_infinity:
        right = np.isinf(found) & (sign * want - format_.largest + bound >= gap)
    else:
        right = np.isnan(found) & (abs(want) - format_.largest + bound >= gap)
    if format_.may_saturate:
        right = right | ((abs(found) == format_.largest) & (sign * want > format_.largest))
    return np.asarray(right)
