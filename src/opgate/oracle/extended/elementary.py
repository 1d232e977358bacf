"""Exponentials, logarithms and trigonometric functions of extended numbers, to 2^-70 or better."""

import math
from collections.abc import Callable
from decimal import Context
from fractions import Fraction
from functools import partial
from itertools import count, takewhile
from typing import Any

import numpy as np

from opgate.oracle.extended.number import UFUNCS, Extended, where
from opgate.oracle.extended.pairs import of_fraction, polynomial

_PI_BITS = 1300  # an angle has up to 1024 before its point, and may then cancel 70 more
_LARGEST_POWER = 20_000  # of e. Nothing brings such a value back into float64's range
_FAR = 100_000  # an exponent that stands for infinity, or its negative for zero


def _arccot(n: int) -> int:
    terms = takewhile(bool, ((1 << _PI_BITS) // n ** (2 * k + 1) for k in count()))
    return sum((-1) ** k * (term // (2 * k + 1)) for k, term in enumerate(terms))


_PI = Fraction(16 * _arccot(5) - 4 * _arccot(239), 1 << _PI_BITS)  # Machin's formula
_QUARTERS = int(2 / _PI * (1 << _PI_BITS))  # of a turn, in a radian
_HALF_PI = Extended.of(_PI / 2)
_LOG_2, _LOG_10 = (Extended.of(Fraction(Context(prec=40).ln(n))) for n in (2, 10))


def _series(terms: int, in_pairs: int, divisor: Callable[[int], int]) -> Callable[[Any], Any]:
    coefficients = [of_fraction(Fraction(1, divisor(k))) for k in range(terms)]
    return lambda x: Extended(*polynomial(x.pair(), coefficients, in_pairs))


_EXPM1_BY_X = _series(19, 7, lambda k: math.factorial(k + 1))  # for |x| up to log √2
_ATANH_BY_X = _series(17, 6, lambda k: 2 * k + 1)  # of x², for |x| up to 0.18
_SIN_BY_X = _series(12, 5, lambda k: math.factorial(2 * k + 1))  # of -x², for |x| up to π/4
_COS = _series(12, 5, lambda k: math.factorial(2 * k))


def _reduced_exp(x: Any) -> tuple[Any, Any]:
    """k and m, such that e^x is 2^k (1 + m)."""
    x = where(abs(x.nearest()) > _LARGEST_POWER, np.copysign(_LARGEST_POWER, x.high), x)
    k = np.nan_to_num(np.rint(x.nearest() / math.log(2)))
    x = x - k * _LOG_2
    return k.astype(np.int32), x * _EXPM1_BY_X(x)


def _exp(x: Any) -> Any:
    k, m = _reduced_exp(x)
    return (m + 1).scaled(k)


def _expm1(x: Any) -> Any:
    k, m = _reduced_exp(x)
    return where(k == 0, m, (m + 1).scaled(k) - 1)


def _log(x: Any, less_one: Any = None) -> Any:
    """`less_one` is x - 1, if that is known more precisely."""
    k = np.where(x.high == 0, 0, x.exponent - (x.high < math.sqrt(0.5)))
    u = x.scaled(-k) - 1
    u = u if less_one is None else where(k == 0, less_one, u)
    s = u / (u + 2)
    return k * _LOG_2 + (s * _ATANH_BY_X(s * s)).scaled(1)


def _log1p(x: Any) -> Any:
    return _log(x + 1, x)


def _power(x: Any, y: Any) -> Any:
    return np.copysign(_exp(y * _log(abs(x))), np.power(_in_range(x), _in_range(y)))


def _sinh(x: Any) -> Any:
    u = _expm1(abs(x))
    return np.copysign((u + u / (u + 1)).scaled(-1), x)


def _cosh(x: Any) -> Any:
    u = _exp(x)
    return (u + 1 / u).scaled(-1)


def _tanh(x: Any) -> Any:
    u = _expm1(abs(x).scaled(1))
    return np.copysign(u / (u + 2), x)


def _arcsinh(x: Any) -> Any:
    square = x * x
    return np.copysign(_log1p(abs(x) + square / (1 + np.sqrt(1 + square))), x)


def _arccosh(x: Any) -> Any:
    t = x - 1
    return _log1p(t + np.sqrt(t * (t + 2)))


def _arctanh(x: Any) -> Any:
    size = abs(x)
    return np.copysign(_log1p(size.scaled(1) / (1 - size)).scaled(-1), x)


def _in_quarters(high: float, low: float, exponent: int) -> tuple[int, float, float]:
    """An angle as the nearest count of right angles, and the rest of one, by long integers."""
    point = _PI_BITS + 106 - exponent
    quarters = (int(high * 2.0**106) + int(low * 2.0**106)) * _QUARTERS >> (point - 180)
    whole, rest = divmod(quarters + (1 << 179), 1 << 180)
    head = float(rest := rest - (1 << 179))
    return whole & 3, head, float(rest - int(head))


def _sin_and_cos(x: Any) -> tuple[Any, Any]:
    large = np.asarray(np.isfinite(x.high) & (abs(x.nearest()) > math.pi / 4))
    found = np.zeros((*x.shape, 3))
    if large.any():
        parts = x.high, x.low, np.minimum(x.exponent, 1024)
        found[large] = list(map(_in_quarters, *(np.asarray(one)[large].tolist() for one in parts)))
    quarter, head, tail = np.moveaxis(found, -1, 0)
    x = where(large, Extended(head, tail, -180) * _HALF_PI, x)
    square = -x * x
    sin, cos, odd = x * _SIN_BY_X(square), _COS(square), quarter % 2 == 1
    sign = np.where(quarter < 2, 1.0, -1.0)
    return where(odd, cos, sin) * sign, where(odd, -sin, cos) * sign


def _arctan2(y: Any, x: Any) -> Any:
    """One step of Newton's method from float64's answer."""
    y, x = (where(np.isinf(one), Extended(np.sign(one.high), 0, _FAR), one) for one in (y, x))
    x = where(x.high == 0, Extended(np.copysign(1, x.high), 0, -_FAR), x)
    common = np.maximum(x.exponent, y.exponent)
    angle = Extended(np.arctan2(y.scaled(-common).nearest(), x.scaled(-common).nearest()))
    sin, cos = _sin_and_cos(angle)
    return angle + (y * cos - x * sin) / (x * cos + y * sin)


def _other_leg(x: Any) -> Any:
    return np.sqrt((1 - x) * (1 + x))


def _in_range(x: Extended) -> Any:
    """A float64 that is finite and not zero wherever x is."""
    return np.ldexp(x.high, np.clip(x.exponent, -1000, 1000))


def _at_any_argument(ufunc: np.ufunc, function: Callable[..., Any], *operands: Extended) -> Any:
    """Outside the domain, at a pole and at zeros and infinities, float64's own answer is exact."""
    own, plain = function(*operands), ufunc(*map(_in_range, operands))
    special = np.zeros(own.shape, bool)
    for x in operands:
        special |= (x.high == 0) | np.isinf(x.high)
    exact = special & ((plain == 0) | (abs(plain) == 1) | np.isinf(plain))
    at_a_pole = np.isinf(plain) & (ufunc in (np.log1p, np.arctanh))
    return where(exact | at_a_pole | np.isnan(plain) | ~np.isfinite(own), plain, own)


_FUNCTIONS: dict[np.ufunc, Callable[..., Any]] = {
    np.exp: _exp,
    np.exp2: lambda x: _exp(x * _LOG_2),
    np.expm1: _expm1,
    np.log: _log,
    np.log2: lambda x: _log(x) / _LOG_2,
    np.log10: lambda x: _log(x) / _LOG_10,
    np.log1p: _log1p,
    np.logaddexp: lambda a, b: np.maximum(a, b) + _log1p(_exp(-abs(a - b))),
    np.power: _power,
    np.cbrt: lambda x: np.copysign(_exp(_log(abs(x)) / 3), x),
    np.hypot: lambda a, b: np.sqrt(a * a + b * b),
    np.sinh: _sinh,
    np.cosh: _cosh,
    np.tanh: _tanh,
    np.arcsinh: _arcsinh,
    np.arccosh: _arccosh,
    np.arctanh: _arctanh,
    np.sin: lambda x: _sin_and_cos(x)[0],
    np.cos: lambda x: _sin_and_cos(x)[1],
    np.tan: lambda x: np.divide(*_sin_and_cos(x)),
    np.arctan2: _arctan2,
    np.arctan: lambda x: _arctan2(x, Extended(1.0)),
    np.arcsin: lambda x: _arctan2(x, _other_leg(x)),
    np.arccos: lambda x: _arctan2(_other_leg(x), x),
    np.deg2rad: lambda x: x * _HALF_PI / 90,
    np.rad2deg: lambda x: x * 90 / _HALF_PI,
}
UFUNCS |= {one: partial(_at_any_argument, one, rule) for one, rule in _FUNCTIONS.items()}
UFUNCS |= {np.radians: UFUNCS[np.deg2rad], np.degrees: UFUNCS[np.rad2deg]}
