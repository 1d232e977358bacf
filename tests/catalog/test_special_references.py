"""The special functions' references, against mpmath on the inputs of their own cases."""

import math

import mpmath as mp
import numpy as np
import pytest
from harness import catalog
from scipy import special

from opgate.cases import matrix
from opgate.checks.compare import compare
from opgate.config.load import load
from opgate.config.plan import Sources


def erfcx(x):
    return mp.erfc(x) * mp.exp(x * x) if x < 1e9 else 1 / (x * mp.sqrt(mp.pi))


def log_ndtr(x):
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


def ndtri(x):
    """Newton's method doubles the digits of a start that is only near."""
    y = mp.mpf(float(np.float32(special.ndtri(float(x)))))
    for _ in range(4):
        y -= (mp.ncdf(y) - x) / mp.npdf(y)
    return y


def multigammaln(x, p):
    halves = (mp.loggamma(x - mp.mpf(i) / 2) for i in range(p))
    return sum(halves) + p * (p - 1) * mp.log(mp.pi) / 4


def logit(x, eps):
    x = x if eps is None else min(max(x, mp.mpf(eps)), 1 - mp.mpf(eps))
    return mp.log(x / (1 - x))


EXACT = {
    "exp2": lambda x: 2**x,
    "erfc": mp.erfc,
    "erfcx": erfcx,
    "ndtr": mp.ncdf,
    "log_ndtr": log_ndtr,
    "ndtri": ndtri,
    "logit": logit,
    "entr": lambda x: -x * mp.log(x) if x > 0 else mp.nan,
    "xlogy": lambda x, y: x * mp.log(y),
    "xlog1py": lambda x, y: x * mp.log1p(y),
    "digamma": mp.digamma,
    "polygamma": lambda x, n: mp.polygamma(n, x),
    "multigammaln": multigammaln,
    "gammainc": lambda a, x: mp.gammainc(a, 0, x, regularized=True),
    "gammaincc": lambda a, x: mp.gammainc(a, x, mp.inf, regularized=True),
    "zeta": mp.zeta,
    "bessel_j0": mp.j0,
    "bessel_j1": mp.j1,
    "bessel_y0": lambda x: mp.bessely(0, x),
    "bessel_y1": lambda x: mp.bessely(1, x),
    "sinc": mp.sincpi,
    "spherical_bessel_j0": mp.sinc,
    "airy_ai": mp.airyai,
    "i0": lambda x: mp.besseli(0, x),
    "i1": lambda x: mp.besseli(1, x),
    "i0e": lambda x: mp.besseli(0, x) * mp.exp(-abs(x)),
    "i1e": lambda x: mp.besseli(1, x) * mp.exp(-abs(x)),
    "modified_bessel_k0": lambda x: mp.besselk(0, x),
    "modified_bessel_k1": lambda x: mp.besselk(1, x),
    "scaled_modified_bessel_k0": lambda x: mp.besselk(0, x) * mp.exp(x),
    "scaled_modified_bessel_k1": lambda x: mp.besselk(1, x) * mp.exp(x),
    "chebyshev_polynomial_t": lambda x, n: mp.chebyt(n, x),
    "chebyshev_polynomial_u": lambda x, n: mp.chebyu(n, x),
    "shifted_chebyshev_polynomial_t": lambda x, n: mp.chebyt(n, 2 * x - 1),
    "shifted_chebyshev_polynomial_u": lambda x, n: mp.chebyu(n, 2 * x - 1),
    "legendre_polynomial_p": lambda x, n: mp.legendre(n, x),
    "hermite_polynomial_h": lambda x, n: mp.hermite(n, x),
    "hermite_polynomial_he": lambda x, n: mp.hermite(n, x / mp.sqrt(2)) / mp.sqrt(2) ** n,
    "laguerre_polynomial_l": lambda x, n: mp.laguerre(n, 0, x),
}
SAMPLES = 24  # of each recipe and each setting of the attributes


def exactly(name, values, attrs):
    """NaN at poles, outside the domain, and where mpmath would take too long."""
    if not all(abs(x) < 1e18 for x in values):
        return math.nan
    try:
        with mp.workdps(40):
            found = EXACT[name](*map(mp.mpf, values), **attrs)
    except (ValueError, ZeroDivisionError):
        return math.nan
    return float(found) if mp.im(found) == 0 else math.nan


@pytest.fixture(scope="module")
def matrices():
    return load(Sources()).targets["native"].matrices


@pytest.mark.parametrize("name", EXACT)
def test_a_reference_takes_at_most_half_of_its_float64_bound(name, matrices):
    op, seen, judged = catalog.operator(name), set(), 0
    cases = matrix.cases(op, matrix.Matrix(matrices[name].shapes[:1], ["float64"]))
    for case in cases:
        if case.grad or (key := (case.data, str(case.attrs))) in seen:
            continue
        seen.add(key)
        points = np.stack([x.ravel() for x in np.broadcast_arrays(*op.draw(case, 0))], 1)
        inputs = list(points[:: 1 + len(points) // SAMPLES].T)
        problem = op.problem(case.dtypes, inputs, case.attrs)
        (expected,) = op.accuracy.expect(problem)
        truth = np.array([exactly(name, one, problem.attrs) for one in zip(*inputs, strict=True)])
        known = np.isfinite(truth) & np.all(
            np.array(inputs) > (0 if "gammainc" in name else -1e18), 0
        )
        bound = np.broadcast_to(0 if expected.bound is None else expected.bound, truth.shape)
        wrong = known & ~(np.abs(expected.value - np.where(known, truth, 0)) <= bound / 2)
        assert not wrong.any(), (case.id, [x[wrong] for x in inputs])
        judged += known.sum()
    assert judged >= SAMPLES


@pytest.mark.parametrize(("ulps", "wrong"), [(8, False), (200, True)])
def test_conditioning_admits_a_rounded_argument_beside_a_zero_and_little_more(ulps, wrong):
    x = np.array([2.4048254], "float32")  # the first zero of J0
    op = catalog.operator("bessel_j0")
    (expected,) = op.accuracy.expect(op.problem(["float32"], [x], {}))
    got = np.array([float(mp.j0(float(x[0] + ulps * np.spacing(x[0]))))], "float32")
    assert bool(compare(expected, got).wrong) == wrong
