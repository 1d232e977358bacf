"""Sums and products of float64 numbers together with their rounding errors (Knuth, Dekker)."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

Pair = tuple[Any, Any]  # a rounded value, and what the rounding has left out

_SPLITTER = 2.0**27 + 1


def of_fraction(value: Fraction) -> tuple[float, float]:
    return float(value), float(value - Fraction(float(value)))


def two_sum(a: Any, b: Any) -> Pair:
    total = a + b
    of_b = total - a
    return total, (a - (total - of_b)) + (b - of_b)


def _halves(a: Any) -> Pair:
    scaled = a * _SPLITTER
    head = scaled - (scaled - a)
    return head, a - head


def two_product(a: Any, b: Any) -> Pair:
    """The operands must be far from overflow."""
    product, (a_head, a_tail), (b_head, b_tail) = a * b, _halves(a), _halves(b)
    return product, a_head * b_head - product + a_head * b_tail + a_tail * b_head + a_tail * b_tail


def polynomial(x: Pair, coefficients: Sequence[tuple[float, float]], in_pairs: int) -> Pair:
    """By Horner's rule. The terms after the first `in_pairs` are small enough for float64."""
    high, low = 0.0 * x[0], 0.0
    for head, _ in reversed(coefficients[in_pairs:]):
        high = high * x[0] + head
    for head, tail in reversed(coefficients[:in_pairs]):
        product, error = two_product(high, x[0])
        low = error + high * x[1] + low * x[0]
        high, error = two_sum(product, head)
        low = low + error + tail
    return high, low
