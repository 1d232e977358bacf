"""The references of linear algebra and of the optimizers, against other formulations."""

from typing import Any

import numpy as np
import pytest
import scipy.linalg
from harness import catalog

from opgate.cases import matrix
from opgate.cases.matrix import Matrix
from opgate.checks.case_data import CaseData
from opgate.checks.compare import compare
from opgate.dtypes import FORMATS
from opgate.oracle.error_bounds import Arithmetic, Bounded
from opgate.oracle.error_bounds.derivatives import backward
from opgate.oracle.error_bounds.linalg import eigen, pseudo_inverse, singular
from opgate.oracle.precision import Precision

FLOAT64 = Arithmetic(*[FORMATS["float64"]] * 4, ulps=None, exact_below=0.0, floor=0.0)


def random(*shape: int) -> Any:
    return np.random.default_rng(shape).standard_normal(shape)


def reference(name: str, *inputs: Any, **attrs: Any) -> Any:
    return catalog.operator(name).reference(*inputs, **attrs)


def test_khatri_rao() -> None:
    a, b = random(2, 3), random(4, 3)
    np.testing.assert_allclose(reference("khatri_rao", a, b), scipy.linalg.khatri_rao(a, b))


@pytest.mark.parametrize("lower", [True, False])
def test_triangles(lower: bool) -> None:
    whole, b = random(4, 4) @ random(4, 4).T + np.eye(4), random(4, 2)
    factor = scipy.linalg.cholesky(whole, lower=lower)
    inverse = reference("cholesky_inverse", factor, lower=lower)
    np.testing.assert_allclose(inverse, np.linalg.inv(whole))
    solution = reference("triangular_solve", factor, b, lower=lower, transpose=True)
    np.testing.assert_allclose(solution, scipy.linalg.solve_triangular(factor, b, 1, lower))
    packed = reference("extract_triangle", factor, lower=lower)
    np.testing.assert_array_equal(reference("make_triangle", packed, lower=lower), factor)


@pytest.mark.parametrize("name", ["tensorinv", "tensorsolve", "matrix_power", "linalg_norm"])
def test_as_numpy_defines_it(name: str) -> None:
    op, function = catalog.operator(name), getattr(np.linalg, name.removeprefix("linalg_"))
    for case in matrix.cases(op, Matrix([(2, 3, 5), (4, 2)], ["float64"])):
        if case.data == "normal" and case.attrs.get("ord") not in ("inf", "-inf"):
            inputs, attrs = op.draw(case, 0), op.attrs(case.attrs)
            got = op.reference(*inputs, **attrs)
            if attrs.get("axes"):
                attrs["axes"] = [axis % inputs[0].ndim for axis in attrs["axes"]]
            np.testing.assert_allclose(got, function(*inputs, **attrs), atol=1e-12, err_msg=case.id)


@pytest.mark.parametrize(
    ("function", "a"),
    [
        (singular, random(3, 5)),
        (singular, random(5, 3)),
        (np.linalg.qr, random(5, 3)),
        (lambda a: [pseudo_inverse(a, 1e-15)], random(3, 5)),
        (lambda a: [pseudo_inverse(a, 1e-15)], random(5, 3)),
        (lambda a: eigen(a, symmetric=False), np.diag([3.0, -3, 9]) + random(3, 3) / 2),
        (lambda a: eigen(a + np.transpose(a), symmetric=True), random(4, 4)),
    ],
)
def test_derivatives_of_factors(function: Any, a: Any) -> None:
    leaf, step = Bounded(a, 0.0, FLOAT64), random(*a.shape, 1)[..., 0] * 1e-6
    leaf.traced = True
    for y, above, below in zip(function(leaf), function(a + step), function(a - step), strict=True):
        cotangent = random(2, *y.shape)[0]
        (gradient,) = backward([(y, Bounded(cotangent, 0.0, FLOAT64))], [leaf])
        change = np.sum(cotangent * (above - below)) / 2
        assert np.sum(gradient.value * step) == pytest.approx(change, rel=1e-5)


@pytest.mark.parametrize("name", ["cholesky", "qr", "lq", "svd", "eigh", "eig", "eigvals"])
def test_properties_accept_a_factorisation_and_reject_a_near_miss(name: str) -> None:
    op = catalog.operator(name)
    case = matrix.cases(op, Matrix([(2, 3, 5)], ["float32"]))[0]
    problem = op.problem(case.dtypes, op.draw(case, 0), case.attrs)
    right = problem.reference(*problem.widened())

    def holds(outputs: list[Any]) -> bool:
        properties = op.accuracy.properties(problem, outputs)  # type: ignore[attr-defined]
        return all(
            np.all(abs(1.0 * found - want) <= (0 if bound is None else bound))
            for _, found, want, bound in properties
        )

    assert holds(list(right))
    for place in range(len(right)):
        assert not holds([x * 1.001 if n == place else x for n, x in enumerate(right)])


def test_nesterov_looks_ahead() -> None:
    """On w²/2, the textbook form: the gradient is taken where the momentum leads."""
    point, velocity = random(3), np.zeros(3)
    weight, state = point, velocity
    for _ in range(4):
        velocity = 0.9 * velocity - 0.1 * (point + 0.9 * velocity)
        point = point + velocity
        weight, state = reference("nag_mom_update", weight, weight, state, lr=0.1, momentum=0.9)
    np.testing.assert_allclose(weight, point + 0.9 * velocity)


def test_first_adaptive_steps_have_the_size_of_the_rate() -> None:
    w, g, zeros = random(5), random(1, 5)[0], np.zeros(5)
    first = {"beta1": 0.9, "beta2": 0.99, "epsilon": 0.0, "t": 1}
    np.testing.assert_allclose(
        reference("lamb_direction", w, g, zeros, zeros, **first)[0], np.sign(g)
    )
    new = reference("ftml_update", w, g, zeros, zeros, zeros, lr=0.1, **first)[0]
    np.testing.assert_allclose(new, w - 0.1 * np.sign(g))


def test_a_chain_of_products_may_be_multiplied_in_its_cheapest_order():
    """From the right, the gradients of the later factors have one rounded product in common."""
    op = catalog.operator("multi_dot")
    case = catalog.case("multi_dot[float16,1x1+1x262+262x2,normal,grad=write]")
    precision = Precision(working="float16", accumulator="float32")
    for seed in range(40, 50):
        data = CaseData.drawn(op, case, seed)
        given, piece, *_ = data.backward(data.forward(precision, ["float16"]))
        (x, middle, last), (cotangent,) = data.inputs, given.cotangents
        shared = (x * cotangent).astype("float32")
        gradients = shared @ last.T, middle.T @ shared
        for expected, got in zip(piece.expected[1:], gradients, strict=True):
            assert not compare(expected, got.astype("float16")).wrong
