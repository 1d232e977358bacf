"""An array of extended numbers, which NumPy's functions take as they take any other."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from opgate.dtypes import FORMATS, Array, Shape
from opgate.oracle.extended.pairs import of_fraction, two_product, two_sum

UFUNCS: dict[np.ufunc, Callable[..., Any]] = {}

_OF_ZERO = -(1 << 24)  # an exponent below any other, so that a sum is aligned to its other term
_FLOAT64 = FORMATS["float64"]
_NEAR_OVERFLOW = 2.0**32  # ULPs past the largest float64, within which a value still counts as that


class NotExtended(TypeError):
    """A reference does something that has no extended form."""


class Extended(NDArrayOperatorsMixin):
    """(high + low) · 2^exponent, with 0.5 ≤ |high| < 1. So nothing overflows or underflows."""

    dtype = np.dtype(np.float64)

    def __init__(self, high: Any, low: Any = 0.0, exponent: Any = 0) -> None:
        with np.errstate(all="ignore"):
            is_plain = (low == 0) | ~np.isfinite(low + high)
            total, low = two_sum(high, low)
            self.high, shift = np.frexp(np.where(is_plain, high, total))
            self.low = np.ldexp(np.where(is_plain, 0.0, low), -shift)
        self.exponent = np.where(self.high == 0, _OF_ZERO, exponent + shift).astype(np.int32)

    @classmethod
    def of(cls, value: Any) -> "Extended":
        """Exactly, for every float, 64-bit integer or truth value."""
        if isinstance(value, Extended):
            return value
        if isinstance(value, Fraction | int):
            return cls(*of_fraction(Fraction(value)))
        if (array := np.asarray(value)).dtype.kind in "iu" and array.itemsize == 8:
            rest = array % 2048
            return cls((array - rest).astype(np.float64), rest.astype(np.float64))
        return cls(array.astype(np.float64))

    @property
    def shape(self) -> Shape:
        return np.shape(self.high)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.size(self.high))

    def pair(self) -> tuple[Array, Array]:
        """Two float64 numbers whose sum it is, as far as their range goes."""
        with np.errstate(all="ignore"):
            return np.ldexp(self.high, self.exponent), np.ldexp(self.low, self.exponent)

    def nearest(self) -> Array:
        return np.asarray(self.pair()[0])

    def scaled(self, bits: Any) -> "Extended":
        return Extended(self.high, self.low, self.exponent + bits)

    def in_float64(self) -> tuple[Array, Array, Array]:
        """The nearest float64, the ULP at the exact value, and by how many of those it is more."""
        with np.errstate(all="ignore"):
            # Just below a power of two, the nearest float64 may be in the next binade.
            below = (abs(self.high) == 0.5) & (self.high * self.low < 0)
            exponent = np.clip(self.exponent - below, _FLOAT64.min_exponent + 1, 1024) - 53
            value = np.clip(nearest := self.nearest(), -_FLOAT64.largest, _FLOAT64.largest)
            rest = np.ldexp(self.high, self.exponent - exponent) - np.ldexp(value, -exponent)
            rest = rest + np.ldexp(self.low, self.exponent - exponent)
        near = abs(rest) < _NEAR_OVERFLOW
        return np.where(near, value, nearest), np.ldexp(1.0, exponent), np.where(near, rest, 0)

    def whole(self) -> Array:
        """As 64-bit integers, which it must hold."""
        high, low = self.pair()
        negative, sign = high < 0, np.where(high < 0, -1, 1)
        size = (abs(high) // 2).astype(np.uint64) * 2 + (abs(high) % 2).astype(np.uint64)
        size = size + (low * sign).astype(np.int64).view(np.uint64)
        return np.asarray(np.where(negative, ~size + 1, size).view(np.int64))

    def rearranged(self, function: Callable[[Array], Array]) -> "Extended":
        return Extended(*map(function, np.broadcast_arrays(self.high, self.low, self.exponent)))

    def __getitem__(self, key: Any) -> "Extended":
        return self.rearranged(lambda part: part[key])

    def __bool__(self) -> bool:
        return bool(self.high)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise NotExtended("as a plain array, it would lose its digits")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keys: Any) -> Any:
        if method != "__call__" or keys or ufunc not in UFUNCS:
            raise NotExtended(ufunc.__name__)
        with np.errstate(all="ignore"):
            return UFUNCS[ufunc](*map(Extended.of, operands))

    def __array_function__(self, function: Any, _: Any, given: Sequence[Any], keys: Any) -> Any:
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](*given, **keys)
        if function in _MOVING:
            return given[0].rearranged(lambda part: function(part, *given[1:], **keys))
        raise NotExtended(function.__name__)


def where(condition: Any, x: Any, y: Any) -> Extended:
    a, b = Extended.of(x), Extended.of(y)
    choose = partial(np.where, condition.high if isinstance(condition, Extended) else condition)
    return Extended(choose(a.high, b.high), choose(a.low, b.low), choose(a.exponent, b.exponent))


_MOVING = (np.reshape, np.ravel, np.broadcast_to, np.transpose, np.expand_dims, np.squeeze, np.flip)
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: where,
    np.shape: lambda x: x.shape,
    np.ndim: lambda x: x.ndim,
    np.size: lambda x: x.size,
    np.clip: lambda x, low, high: np.minimum(np.maximum(x, low), high),
    np.isneginf: lambda x: np.isneginf(x.high),
    np.isposinf: lambda x: np.isposinf(x.high),
    np.zeros_like: lambda x, shape=None: Extended(np.zeros_like(x.high, shape=shape)),
    np.ones_like: lambda x: Extended(np.ones_like(x.high)),
}


def _add(a: Extended, b: Extended) -> Extended:
    exponent = np.maximum(a.exponent, b.exponent)
    of_a, of_b = a.exponent - exponent, b.exponent - exponent
    total, error = two_sum(np.ldexp(a.high, of_a), np.ldexp(b.high, of_b))
    return Extended(total, error + (np.ldexp(a.low, of_a) + np.ldexp(b.low, of_b)), exponent)


def _multiply(a: Extended, b: Extended) -> Extended:
    product, error = two_product(a.high, b.high)
    return Extended(product, error + (a.high * b.low + a.low * b.high), a.exponent + b.exponent)


def _divide(a: Extended, b: Extended) -> Extended:
    quotient = a.high / b.high
    product, error = two_product(quotient, b.high)
    rest = (a.high - product - error + a.low - quotient * b.low) / b.high
    return Extended(quotient, rest, np.where(b.high == 0, 0, a.exponent - b.exponent))


def _sqrt(x: Extended) -> Extended:
    half, odd = np.divmod(x.exponent, 2)
    high, low = np.ldexp(x.high, odd), np.ldexp(x.low, odd)
    square, error = two_product(root := np.sqrt(high), root)
    return Extended(root, (high - square - error + low) / (2 * root), half)


def _compared(ufunc: np.ufunc, a: Extended, b: Extended) -> Any:
    finite = np.isfinite(a.high) & np.isfinite(b.high)
    return ufunc(np.where(finite, (a - b).high, a.high), np.where(finite, 0, b.high))


def _signed(x: Extended, sign: Any) -> Extended:
    return Extended(x.high * sign, x.low * sign, x.exponent)


def _copysign(x: Extended, sign: Extended) -> Extended:
    return _signed(x, np.copysign(1, x.high) * np.copysign(1, sign.high))


UFUNCS |= {
    np.add: _add,
    np.subtract: lambda a, b: _add(a, -b),
    np.multiply: _multiply,
    np.divide: _divide,
    np.sqrt: _sqrt,
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.positive: lambda x: x,
    np.negative: lambda x: _signed(x, -1),
    np.absolute: lambda x: _signed(x, np.copysign(1, x.high)),
    np.fabs: abs,
    np.copysign: _copysign,
    np.sign: lambda x: Extended(np.sign(x.high)),
    np.maximum: lambda a, b: where((a >= b) | np.isnan(a), a, b),
    np.minimum: lambda a, b: where((a <= b) | np.isnan(a), a, b),
    np.fmax: lambda a, b: where((a >= b) | np.isnan(b), a, b),
    np.fmin: lambda a, b: where((a <= b) | np.isnan(b), a, b),
}
for _test in (np.isnan, np.isinf, np.isfinite, np.signbit):
    UFUNCS[_test] = partial(lambda test, x: test(x.high), _test)
for _order in (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal):
    UFUNCS[_order] = partial(_compared, _order)
