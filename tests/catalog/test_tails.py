"""Tiny and huge values: the formulas against mpmath, and what the bounds accept and reject."""

import math

import mpmath as mp
import numpy as np
import pytest
from harness import catalog
from scipy import special

from opgate import dtypes
from opgate.checks.case_data import CaseData
from opgate.checks.compare import compare
from opgate.errors import UserError
from opgate.oracle.precision import Precision
from opgate.spec.calls import call

SELU = 1.0507009873554805, 1.6732632423543772


def softplus(x, beta=1):
    return mp.log1p(mp.exp(beta * x)) / beta


def gelu(x, approximate):
    if approximate == "none":
        return x * mp.ncdf(x)
    return x / (1 + mp.exp(-2 * mp.sqrt(2 / mp.pi) * (x + mp.mpf(0.044715) * x**3)))


# Plain definitions. With enough digits, differences of them lose nothing.
EXACT = {
    **{name: getattr(mp, name) for name in "sqrt exp log expm1 log10 log1p".split()},  # noqa: SIM905
    **{name: getattr(mp, name) for name in "sinh cosh tanh erf erfc hypot".split()},  # noqa: SIM905
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "reciprocal": lambda x: 1 / x,
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "rcbrt": lambda x: mp.sign(x) / mp.cbrt(abs(x)),
    "exp2": lambda x: 2**x,
    "log2": lambda x: mp.log(x, 2),
    "arctan": mp.atan,
    "arcsinh": mp.asinh,
    "arccosh": mp.acosh,
    "arctan2": mp.atan2,
    "divide": lambda x, y: x / y,
    "ndtr": mp.ncdf,
    "log_ndtr": lambda x: mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x)),
    "sinc": mp.sincpi,
    "spherical_bessel_j0": mp.sinc,
    "sigmoid": mp.sigmoid,
    "softsign": lambda x: x / (1 + abs(x)),
    "softplus": softplus,
    "logsigmoid": lambda x: -softplus(-x),
    "elu": lambda x, alpha: x if x > 0 else alpha * mp.expm1(x),
    "selu": lambda x: SELU[0] * (x if x > 0 else SELU[1] * mp.expm1(x)),
    "celu": lambda x, alpha: x if x > 0 else alpha * mp.expm1(x / alpha),
    "gelu": gelu,
    "swish": lambda x, beta: x * mp.sigmoid(beta * x),
    "silu": lambda x: x * mp.sigmoid(x),
    "mish": lambda x: x * mp.tanh(softplus(x)),
    "tanhshrink": lambda x: x - mp.tanh(x),
}
BITS = 2400  # a difference of two float64 values, over a step of 2^-100 of the argument
# mpmath is slow, or gives up, where the exponent of a result is itself huge.
EXPONENTIAL = "exp exp2 expm1 sinh cosh tanh erf erfc ndtr log_ndtr sigmoid softplus logsigmoid elu"
EXPONENTIAL += " selu celu gelu swish silu mish tanhshrink"


def test_every_operator_with_tails_has_a_definition():
    assert {name for name, op in catalog.usual.items() if op.tails} == EXACT.keys()


def data_of(name, dtype, grad=None, size=1025, **attrs):
    op = catalog.operator(name)
    case = op.case([dtype], call(*[(size,)] * len(op.tensors), **attrs), "tails", grad)
    return CaseData.drawn(op, case, 0)


def expected_of(data, precision=None):
    forward = data.forward(precision or Precision(), data.variables)
    if not data.grad:
        return next(forward.pieces()).expected, 1
    given, piece, *_ = data.backward(forward)
    return piece.expected, given.cotangents[0].astype(np.float64)


def slope(function, point, place):
    step = point[place] * mp.mpf(2) ** -100
    moved = [*point[:place], point[place] + step, *point[place + 1 :]]
    return (function(*moved) - function(*point)) / step


@pytest.mark.parametrize("name", EXACT)
def test_formulas_are_within_a_quarter_of_the_float64_bound(name):
    op = catalog.operator(name)
    for attrs in {repr(one.attrs): one.attrs for one in op.calls((1025,))}.values():

        def function(*point, attrs=attrs):
            return EXACT[name](*point, **op.attrs(attrs))

        for grad in ("write", None) if op.tails.value else ("write",):
            data = data_of(name, "float64", grad, 40, **attrs)
            expected, cotangent = expected_of(data)
            compared = 0
            for index, point in enumerate(zip(*data.inputs, strict=True)):
                if name in EXPONENTIAL.split() and abs(point[0]) > 1000:
                    continue
                with mp.workprec(BITS):
                    point = list(map(mp.mpf, point))
                    for place, one in enumerate(expected):
                        want = slope(function, point, place) if grad else function(*point)
                        want = float(want * mp.mpf(cotangent[index] if grad else 1))
                        if math.isfinite(one.value[index]) and abs(function(*point)) < 1e308:
                            assert abs(one.value[index] - want) <= one.bound[index] / 4, point
                            compared += 1
            assert compared > 15


def verdict(name, dtype, kernel, grad=None, precision=None):
    """The kinds of failure of a kernel that computes in float32, or else in float64."""
    data = data_of(name, dtype, grad)
    (expected,), cotangent = expected_of(data, precision)
    x = data.inputs[0].astype("float64" if dtype == "float64" else "float32")
    with np.errstate(all="ignore"):
        got = dtypes.convert(kernel(x) * np.asarray(cotangent, x.dtype), dtype)
    return set(compare(expected, got).wrong)


def gate(x):
    return 1 / (1 + np.exp(-x))


CANCELLING = [
    (
        "softplus",
        None,
        lambda x: np.logaddexp(x, 0),
        lambda x: np.maximum(x, 0) - np.log(gate(abs(x))),
    ),
    (
        "elu",
        None,
        lambda x: np.where(x > 0, x, np.expm1(x)),
        lambda x: np.where(x > 0, x, np.exp(x) - 1),
    ),
    ("gelu", None, lambda x: x * special.ndtr(x), lambda x: x / 2 * (1 + special.erf(x / 2**0.5))),
    ("sigmoid", None, gate, lambda x: (1 + np.tanh(x / 2)) / 2),
    ("sigmoid", "write", lambda x: gate(x) * gate(-x), lambda x: gate(x) * (1 - gate(x))),
    ("tanh", "write", lambda x: np.cosh(x) ** -2, lambda x: 1 - np.tanh(x) ** 2),
    ("expm1", "write", np.exp, lambda x: np.expm1(x) + 1),
    ("arcsinh", "write", lambda x: 1 / np.hypot(x, 1), lambda x: 1 / np.sqrt(x * x + 1)),
]


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
@pytest.mark.parametrize(("name", "grad", "sound", "losing"), CANCELLING)
def test_a_formula_that_loses_a_tail_fails_unless_that_is_declared(
    name, grad, sound, losing, dtype
):
    assert not verdict(name, dtype, sound, grad)
    assert verdict(name, dtype, losing, grad) == {"value"}
    assert not verdict(name, dtype, losing, grad, Precision(relative_tails=False))


@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        ("softplus", lambda x: np.log1p(np.exp(x))),
        ("sigmoid", lambda x: np.exp(x) / (1 + np.exp(x))),
        ("silu", lambda x: x * gate(x) * 1.001),
    ],
)
def test_the_declaration_excuses_no_overflow_and_no_other_error(name, kernel):
    assert verdict(name, "float32", kernel, None, Precision(relative_tails=False))


def test_a_gate_may_close_once_its_exponential_overflows():
    assert not verdict("silu", "float32", lambda x: x / (1 + np.exp(-x)))


@pytest.mark.parametrize(
    "case", ["exp[float32,5,tails]", "sum[float32,5,tails]", "hypot[float32,5+1,tails,grad=write]"]
)
def test_a_case_that_has_no_tails_is_refused(case):
    with pytest.raises(UserError, match="unknown data recipe"):
        catalog.case(case)
