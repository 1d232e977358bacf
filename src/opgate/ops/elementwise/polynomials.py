"""The classical orthogonal polynomials, of degree n. They are named as in PyTorch."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from opgate.api import Array, Domain, Draw, Shape, Tensor, conditioned, special
from opgate.ops.elementwise.special_functions import of_one

OfDegree = Callable[[int, Array], Array]


def _evaluated(value: OfDegree, slope: OfDegree, n: int, x: Tensor) -> Tensor:
    """`slope` gives the derivative from the degree n - 1.

    Recurrences and angles add x to numbers near 1, so its error is relative to at least that.
    """

    def one_step(function: Callable[[Array], Array], x: Tensor, **back: Tensor) -> Tensor:
        def sensitivity(x: Array) -> Array:
            size, step = np.maximum(np.abs(x), 1), 2.0**-26
            return np.asarray((function(x + size * step) - function(x - size * step)) / (2 * step))

        return conditioned(function, x, sensitivity=sensitivity, **back)

    if not n:
        return np.ones(np.shape(x))
    return one_step(partial(value, n), x, slope=lambda y, x: one_step(partial(slope, n - 1), x))


def _inputs(draw: Draw) -> list[Array]:
    """`ends` are those of the domain and its middle. `outside` values lie just beyond it."""
    (shape,), low, high = draw.shapes, draw.domain.low, draw.domain.high
    if draw.recipe == "ends":
        return [draw.rng.choice([low, (low + high) / 2, high], shape)]
    if draw.recipe == "outside":
        beyond = draw.rng.uniform(0, 0.25, shape)
        return [np.where(draw.rng.random(shape) < 0.5, low - beyond, high + beyond)]
    return draw.tensors()


def _impossible(x: Shape, *, n: int) -> Iterator[str]:
    if n < 0:
        yield "the degree n is not negative"


polynomial = of_one.but(
    attrs=[{"n": n} for n in (3, 0, 1, 6, 13)],
    impossible=_impossible,
    domain=Domain(-1, 1),
    inputs=_inputs,
    data=("normal", "ends", "outside"),
    shapes=[(3, 67), (), (0,)],
)
shifted = polynomial.but(domain=Domain(0, 1))
hermite = polynomial.but(domain=Domain(-4, 4))


@polynomial()
def chebyshev_polynomial_t(x: Tensor, *, n: int) -> Tensor:
    """cos(n·t), where x = cos(t)."""
    return _evaluated(special.eval_chebyt, lambda m, x: n * special.eval_chebyu(m, x), n, x)


@polynomial()
def chebyshev_polynomial_u(x: Tensor, *, n: int) -> Tensor:
    """sin((n + 1)·t) / sin(t), where x = cos(t)."""
    return _evaluated(special.eval_chebyu, lambda m, x: 2 * special.eval_gegenbauer(m, 2, x), n, x)


@shifted()
def shifted_chebyshev_polynomial_t(x: Tensor, *, n: int) -> Tensor:
    """`chebyshev_polynomial_t` of 2x - 1."""
    return _evaluated(
        special.eval_sh_chebyt, lambda m, x: 2 * n * special.eval_sh_chebyu(m, x), n, x
    )


@shifted()
def shifted_chebyshev_polynomial_u(x: Tensor, *, n: int) -> Tensor:
    """`chebyshev_polynomial_u` of 2x - 1."""
    return _evaluated(
        special.eval_sh_chebyu, lambda m, x: 4 * special.eval_gegenbauer(m, 2, 2 * x - 1), n, x
    )


@polynomial()
def legendre_polynomial_p(x: Tensor, *, n: int) -> Tensor:
    return _evaluated(special.eval_legendre, lambda m, x: special.eval_gegenbauer(m, 1.5, x), n, x)


@hermite()
def hermite_polynomial_h(x: Tensor, *, n: int) -> Tensor:
    """The physicists' kind, which is 2x at degree 1."""
    return _evaluated(special.eval_hermite, lambda m, x: 2 * n * special.eval_hermite(m, x), n, x)


@hermite()
def hermite_polynomial_he(x: Tensor, *, n: int) -> Tensor:
    """The probabilists' kind, which is x at degree 1."""
    return _evaluated(
        special.eval_hermitenorm, lambda m, x: n * special.eval_hermitenorm(m, x), n, x
    )


@polynomial(domain=Domain(0, 12))
def laguerre_polynomial_l(x: Tensor, *, n: int) -> Tensor:
    return _evaluated(special.eval_laguerre, lambda m, x: -special.eval_genlaguerre(m, 1, x), n, x)
