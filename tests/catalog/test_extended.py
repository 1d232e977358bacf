"""Extended numbers against mpmath, and the verdicts that rest on them."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from harness import ROOT, catalog

from opgate import dtypes
from opgate.checks.compare import compare
from opgate.data import recipes
from opgate.oracle.accuracy import Ulps
from opgate.oracle.extended import Extended
from opgate.oracle.extended.number import UFUNCS
from opgate.oracle.precision import Precision

EXACT = {
    **{
        name: getattr(mpmath, name)
        for name in ["sqrt", "exp", "expm1", "log", "log10", "log1p", "floor", "ceil"]
    },
    **{
        name: getattr(mpmath, name)
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot", "power"]
    },
    **{
        f"arc{name}": getattr(mpmath, f"a{name}")
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    "arctan2": mpmath.atan2,
    "exp2": lambda x: mpmath.power(2, x),
    "log2": lambda x: mpmath.log(x, 2),
    "cbrt": lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
    "rint": mpmath.nint,
    "deg2rad": mpmath.radians,
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "remainder": lambda a, b: a - b * mpmath.floor(a / b),
}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 0.5, math.inf, -math.inf, math.nan, 5e-324, -1.7e308]
LARGEST, LEAST = np.finfo(float).max, 5e-324


def drawn(rng, recipe):
    return recipes.floats(rng, recipe, 120, "float64", recipes.Domain())


@pytest.mark.parametrize("name", EXACT)
def test_a_function_is_right_to_a_thousandth_of_a_ulp(name):
    ufunc, rng, tried = getattr(np, name), np.random.default_rng(0), 0
    # The last angle is the float64 that lies nearest to a multiple of a right angle.
    hard = [math.pi, 1e22, 709.7, -744.0, 6381956970095103 * 2.0**797]
    operands = [
        np.concatenate([drawn(rng, "normal"), drawn(rng, "wide"), drawn(rng, "ties"), hard])
        for _ in range(ufunc.nin)
    ]
    value, ulp, rest = ufunc(*map(Extended.of, operands)).in_float64()
    with np.errstate(all="ignore"), mpmath.workprec(2300 if name == "remainder" else 200):
        plain = ufunc(*operands)
        assert np.array_equal(np.isnan(value), np.isnan(plain))
        ordinary = np.isfinite(plain) & (plain != 0) & np.all(operands, axis=0)
        for at in np.flatnonzero(ordinary):
            exact = EXACT[name](*(mpmath.mpf(float(x[at])) for x in operands))
            error = (exact - float(value[at])) / float(ulp[at]) - float(rest[at])
            assert abs(error) < 1e-3, [x[at] for x in operands]
            tried += 1
    assert tried > 100


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_zeros_infinities_and_nan_give_what_they_give_in_float64(ufunc):
    operands = np.meshgrid(*[SPECIAL] * ufunc.nin)
    found = ufunc(*map(Extended.of, operands))
    with np.errstate(all="ignore"):
        want = ufunc(*operands)
    got = found.nearest() if isinstance(found, Extended) else found
    np.testing.assert_allclose(got.astype(float), want.astype(float), rtol=1e-15, atol=LEAST)


def test_long_integers_keep_every_digit():
    x = np.array([2**63 - 1, -(2**63), 2**53 + 1, -(2**53) - 1, -5, 0])
    assert Extended.of(x).whole().tolist() == x.tolist()
    assert np.fmod(Extended.of(x), 10.0).whole().tolist() == [7, -8, 3, -3, -5, 0]
    assert dtypes.same_numbers(x, x.astype(float)).tolist() == [0, 1, 0, 0, 1, 1]


def is_right(name, inputs, got, variables=("float64",), **attrs):
    op = catalog.operator(name)
    (expected,) = op.accuracy.expect(op.problem(variables, [np.array([x]) for x in inputs], attrs))
    return not compare(expected, dtypes.convert(got, expected.dtype).reshape(-1), False).wrong


def steps_from(value, count):
    for _ in range(abs(count)):
        value = math.nextafter(value, math.copysign(math.inf, count))
    return value


@pytest.mark.parametrize(
    ("x", "y"),
    [(0.1, 0.7), (1.0, -(2.0**-55)), (3 * LEAST, 4 * LEAST), (1e-308, 3e-307), (LARGEST, 1)],
)
def test_only_the_nearest_sum_is_right(x, y):
    right = [n for n in range(-2, 3) if is_right("add", [x, y], steps_from(x + y, n))]
    assert right == [0]


def test_a_limit_holds_among_subnormal_numbers():
    exact = Fraction(1000, 3)
    right = [n for n in range(325, 342) if is_right("divide", [1000 * LEAST, 3.0], n * LEAST)]
    assert right == [n for n in range(325, 342) if abs(n - exact) <= 2.5]


@pytest.mark.parametrize(
    ("y", "right"), [(2.0**969, [LARGEST]), (2.0**971, [math.inf]), (LARGEST, [math.inf])]
)
def test_a_sum_overflows_just_where_it_must(y, right):
    answers = [LARGEST, math.inf, -math.inf, math.nan]
    assert [one for one in answers if is_right("add", [LARGEST, y], one)] == right


def test_integers_past_the_digits_of_a_float_are_counted_exactly():
    attrs = {"start": 2**53 + 1, "stop": 2**53 + 4, "step": 1}
    right = np.arange(*attrs.values())
    assert is_right("arange", [], right, ("int64",), **attrs)
    assert not is_right("arange", [], right.astype(float), ("int64",), **attrs)


def test_a_shipped_reference_is_extended_or_states_its_own_error():
    plain = []
    for op in map(catalog.operator, catalog.everything):
        if isinstance(op.accuracy, Ulps) and not op.accuracy.reference:
            count = len(op.tensors)
            variables = ("float64",) * (1 + ("U" in op.types))
            attrs = {"around": {"decimals": 1}, "histogram": {"bins": 2, "low": 0, "high": 1}}
            problem = op.problem(variables, [np.array([0.3])] * count, attrs.get(op.name, {}))
            plain += [op.name] * (op.accuracy.expect(problem)[-1].finer is None)
    assert not plain


def test_nothing_asks_for_the_host_s_long_double():
    sources = (path for name in ("src", "libraries") for path in (ROOT / name).rglob("*.py"))
    assert not [path.name for path in sources if "np.longdouble" in path.read_text("utf-8")]


@pytest.mark.parametrize(("got", "right"), [(1e-8, True), (-1e-6, True), (2e-6, False)])
def test_a_declared_bound_holds_around_a_value_of_zero(got, right):
    op = catalog.operator("add")
    problem = op.problem(["float64"], [np.ones(1), -np.ones(1)], {}, None, Precision(absolute=1e-6))
    assert (not compare(op.accuracy.expect(problem)[0], np.array([got]), False).wrong) == right


@pytest.mark.parametrize(("name", "ulps"), [("rsqrt", 2), ("arccosh", 4)])
def test_cuda_s_limit_counts_from_the_correctly_rounded_result(name, ulps):
    op, x = catalog.operator(name), np.linspace(1.5, 9, 500, dtype="float32")
    (expected,) = op.accuracy.expect(op.problem(["float32"], [x], {}))
    rounded = expected.value.astype("float32")
    for steps, is_wrong in ((ulps, False), (ulps + 1, True)):
        got = (rounded.view("int32") - steps).view("float32")
        assert bool(compare(expected, got, False).wrong) == is_wrong


def test_a_number_is_a_condition_as_it_is_in_numpy():
    x = Extended.of(np.array([0.0, 3.0]))
    assert np.where(x, x + 1, -1).nearest().tolist() == [-1, 4]
    assert [bool(x[0]), bool(x[1])] == [False, True]
