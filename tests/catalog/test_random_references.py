"""The samplers' judge accepts NumPy and rejects small errors; densities and CTC are right."""

from itertools import groupby, product

import numpy as np
import pytest
from harness import catalog
from scipy import linalg, special, stats

from opgate import dtypes
from opgate.cases.matrix import Matrix, cases
from opgate.oracle import sampling
from opgate.oracle.accuracy import ByProperties

SAMPLERS = [
    op
    for op in catalog.everything.values()
    if op.family == "random" and isinstance(op.accuracy, ByProperties)
]
NORMAL = "random_normal[float32+pyfloat,scalar+scalar+scalar,numbers=all,size=(8193,),normal]"


def violated(case, spoil=None):
    """The properties that the reference's own answer fails, once spoiled."""
    op = catalog.operator(case.op)
    problem = op.problem(case.dtypes, op.draw(case, 0), case.attrs)
    with np.errstate(all="ignore"):
        outputs = problem.reference(*problem.widened())
        outputs = spoil(outputs, *problem.inputs[1:]) if spoil else outputs
        wide = [
            dtypes.convert(x, name).astype(np.float64 if name in dtypes.FLOATS else np.int64)
            for x, name in zip(outputs, problem.outputs, strict=True)
        ]
        return {
            name
            for name, found, want, bound in op.accuracy.properties(problem, wide)
            if not np.all(abs(found - want) <= (0 if bound is None else bound))
        }


@pytest.mark.parametrize("op", SAMPLERS, ids=lambda op: op.name)
def test_numpy_passes_in_every_regime(op):
    found = cases(op, Matrix([(700, 3), (3, 5)], ["int64", "float32"]))
    assert found
    for case in {
        (one.data, one.attrs.get("replace"), one.shapes[1:2]): one for one in found
    }.values():
        # NumPy's float64 sample may round up to the limit on its way to float32.
        assert violated(case) <= {"at_upper_limit"}, case.id


@pytest.mark.parametrize("n", [5, 20, 100])
def test_long_normal_vectors_admit_any_float32_factor_but_the_transposed_one(n):
    case = catalog.case(
        f"random_multivariate_normal[float32,scalar+{n}+{n}x{n},size=(2000,),normal]"
    )

    def sampled_with(factorise):
        def spoil(outputs, mean, cov):
            factor = factorise(cov).T
            return sampling.calls(0, lambda rng: mean + rng.standard_normal((2000, n)) @ factor)

        return violated(case, spoil)

    def by_eigenvalues(cov):
        variances, axes = linalg.eigh(cov)
        return axes * np.sqrt(variances)

    assert not sampled_with(by_eigenvalues)
    assert not sampled_with(lambda cov: linalg.cholesky(cov, lower=True))
    assert not sampled_with(lambda cov: linalg.cholesky(cov[::-1, ::-1], lower=True)[::-1])
    transposed = sampled_with(linalg.cholesky)
    assert "whitened_covariance" in transposed and "outside_support" not in transposed


def each(change):
    return lambda outputs, loc, scale: [loc + scale * change((x - loc) / scale) for x in outputs]


@pytest.mark.parametrize(
    ("spoil", "name"),
    [
        (each(lambda z: z + 0.07), "mean"),
        (each(lambda z: z * 1.05), "variance"),
        (each(lambda z: (special.ndtr(z) - 0.5) * 12**0.5), "fit"),
        (each(lambda z: (z + 0.15 * np.roll(z, 1)) / np.hypot(1, 0.15)), "independence"),
        (each(lambda z: np.resize(z[:4096], z.shape)), "independence"),
        (each(lambda z: np.append(z[1:], np.nan)), "not_finite"),
        (lambda xs, *_: [xs[0], xs[1], xs[1], xs[3]], "differs_with_same_seed"),
        (lambda xs, *_: [xs[0], xs[1], xs[0], xs[0]], "same_with_other_seed"),
        (lambda xs, *_: [xs[0], xs[0], xs[0], xs[3]], "same_in_next_call"),
    ],
)
def test_a_small_error_is_caught(spoil, name):
    assert name in violated(catalog.case(NORMAL), spoil)


def test_a_shuffle_that_moves_every_element_is_caught():
    def cyclic(outputs, x):
        return [np.stack([np.roll(x, 1 + (row[0] > row[1])) for row in one]) for one in outputs]

    assert violated(catalog.case("random_permutation[float32,scalar+3,calls=96,normal]"), cyclic)


@pytest.mark.parametrize(
    ("name", "logarithm"),
    [
        ("uniform_pdf", lambda x, low, high: stats.uniform.logpdf(x, low, high - low)),
        ("normal_pdf", stats.norm.logpdf),
        ("exponential_pdf", lambda x, rate: stats.expon.logpdf(x, scale=1 / rate)),
        ("gamma_pdf", lambda x, shape, rate: stats.gamma.logpdf(x, shape, scale=1 / rate)),
        ("poisson_pmf", stats.poisson.logpmf),
        ("negative_binomial_pmf", stats.nbinom.logpmf),
        ("gamma_poisson_pmf", lambda x, m, d: stats.nbinom.logpmf(x, 1 / d, 1 / (1 + m * d))),
    ],
)
def test_a_density_is_scipys(name, logarithm):
    op = catalog.operator(name)
    call = next(iter(op.calls((3, 9))))
    for recipe in op.data:
        x, *parameters = op.draw(op.case(["float64"], call, recipe), 0)
        with np.errstate(all="ignore"):
            found = op.reference(x, *parameters, log=True)
            want = logarithm(x, *(one[:, None] for one in parameters))
        np.testing.assert_allclose(found, want, rtol=1e-10)


def test_the_dirichlet_density_is_scipys():
    case = catalog.case("dirichlet_pdf[float64,6x4+4,normal]")
    op = catalog.operator(case.op)
    x, alpha = op.draw(case, 0)
    np.testing.assert_allclose(op.reference(x, alpha), stats.dirichlet.pdf(x.T, alpha))


@pytest.mark.parametrize(("blank", "index"), [("first", 0), ("last", 2)])
def test_ctc_sums_over_every_path(blank, index):
    op = catalog.operator("ctc_loss")
    attrs = f"blank={blank},use_counts=True,use_steps=True"
    inputs = op.draw(catalog.case(f"ctc_loss[float64+int64,5x8x3+8x3+8+8,{attrs},unalignable]"), 0)
    x, labels, steps, counts = inputs
    p = special.softmax(x, -1)
    want = [
        sum(
            np.prod(p[range(steps[n]), n, path])
            for path in product(range(3), repeat=steps[n])
            if [c for c, _ in groupby(path) if c != index] == list(labels[n, : counts[n]])
        )
        for n in range(8)
    ]
    found = op.reference(*inputs, blank=blank, use_steps=True, use_counts=True)
    np.testing.assert_allclose(np.exp(-found), want)
