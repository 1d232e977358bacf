"""Einstein summation. A shape of the matrix gives the ellipsis, and then i, j and k."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from opgate.api import (
    ACCUMULATING,
    ALL,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    factors,
)
from opgate.ops import families

# For every shape, however long.
_PRODUCTS = ("ij,jk->ik", "...ij,...jk->...ik", "j,j", "ij->i")
_OF_ONE = ("ji", "ij->", "ii", "ii->i", "...jj->...j", "i...i", "iji->j", "...j->...")
_OF_SEVERAL = (
    "ij, jh",
    "i,k->ki",
    ",ij->ij",
    "ij,ij->ij",
    "ij,k->i",
    "iij,jk->ik",
    "ij...,jk...->ik...",
    "...ij,jk",
    "ij,jk,kh->ih",
    "ij,ik,i->jk",
    "ij,jk,ki->",
)
# An equation, and its operands' letters with 1 for an axis that broadcasts.
_BROADCASTING = (("ij,ij->ij", "1j,i1"), ("ij,jk->ik", "i1,jk"), ("...j,...j->...", "i1j,kj"))
_LONGEST_SUM = 120  # of an operand whose every term must fit in 8 bits, or of the rarer equations


def _equations(shape: Shape) -> Iterator[Call]:
    if len(shape) < 3:
        return
    *batch, i, j, k = shape
    sizes = {"i": [i], "j": [j], "k": [k], "h": [2], "1": [1], ".": batch, " ": []}
    calls = [(equation, equation.partition("->")[0]) for equation in _PRODUCTS]
    if i * j * k <= _LONGEST_SUM and len(batch) < 2:
        calls += [(one, one.partition("->")[0]) for one in _OF_ONE + _OF_SEVERAL]
        calls += _BROADCASTING
    for equation, operands in calls:
        terms = operands.replace("...", ".").split(",")
        shapes = [tuple(size for letter in term for size in sizes[letter]) for term in terms]
        yield call(*shapes, equation=equation)
        if len(terms) > 1 or equation in ("ii", "ij->i"):
            yield call(*shapes, equation=equation, optimize=True)


def _letters(equation: str, shapes: Sequence[Shape]) -> list[str]:
    """For each operand, a letter for each axis, or a dot for one of the ellipsis."""
    terms = equation.replace(" ", "").partition("->")[0].split(",")
    return [
        term.replace("...", "." * (len(shape) - len(term) + 3))
        for term, shape in zip(terms, shapes, strict=True)
    ]


def _summed_letters(equation: str) -> set[str]:
    left, arrow, right = equation.partition("->")
    kept = right if arrow else [letter for letter in left if left.count(letter) == 1]
    return {letter for letter in left if letter.isalpha() and letter not in kept}


def _summed(equation: str, shapes: Sequence[Shape]) -> tuple[list[int], int]:
    """The first operand's axes that are summed over, and the number of terms in one sum."""
    summed = _summed_letters(equation)
    sizes: dict[str, int] = {}
    axes = []
    for place, (letters, shape) in enumerate(zip(_letters(equation, shapes), shapes, strict=True)):
        for axis, (letter, size) in enumerate(zip(letters, shape, strict=True)):
            if letter in summed:
                sizes[letter] = max(size, sizes.get(letter, 0))
                axes += [axis] if place == 0 else []
    return axes, math.prod(sizes.values())


def _factors_out(equation: str, shapes: Sequence[Shape]) -> bool:
    """Whether an operand is constant along a sum, so that it may be multiplied in afterwards."""
    lengths = [
        dict(zip(letters, shape, strict=True))
        for letters, shape in zip(_letters(equation, shapes), shapes, strict=True)
    ]
    along = ({one.get(letter, 1) for one in lengths} for letter in _summed_letters(equation))
    return any(1 in sizes and len(sizes) > 1 for sizes in along)


def _operands(draw: Draw) -> list[Array]:
    equation = draw.attrs["equation"]
    axes, length = _summed(equation, draw.shapes)
    operands = factors(draw, axes, length)
    if draw.recipe not in ("inf", "nan") or not _factors_out(equation, draw.shapes):
        return operands
    # The order of contraction must not decide: ∞·(a - b) is not ∞·a - ∞·b, and NaN times an empty
    # sum is not an empty sum of NaNs.
    if not all(x.size for x in operands):
        return [np.where(np.isfinite(x), x, np.ones_like(x)) for x in operands]
    return _one_sign_to_a_sum(draw, operands) if draw.recipe == "inf" else operands


def _one_sign_to_a_sum(draw: Draw, operands: Sequence[Array]) -> list[Array]:
    """Signs that vary only along the axes that are kept, so that no two terms of a sum cancel."""
    equation = draw.attrs["equation"]
    summed, signed = _summed_letters(equation), []
    for x, letters in zip(operands, _letters(equation, draw.shapes), strict=True):
        kept = [1 if letter in summed else n for letter, n in zip(letters, x.shape, strict=True)]
        signed.append(np.where(draw.rng.random(kept) < 0.5, np.abs(x), -np.abs(x)))
    return signed


def _fits(variables: Sequence[str], call: Call) -> bool:
    narrow = variables[0] in ("int8", "uint8")
    return not narrow or _summed(call.attrs["equation"], call.shapes)[1] <= _LONGEST_SUM


@families.matmul.but(accuracy=carried, dtypes=ALL, data=ACCUMULATING)(
    calls=_equations,
    inputs=_operands,
    admits=_fits,
    # The reference holds every product.
    bench_shapes=[(128, 128, 128)],
)
def einsum(*operands: Tensor, equation: str, optimize: bool = False) -> Tensor:
    """`optimize` lets a library choose the order of contraction, which changes no answer."""
    return np.einsum(equation, *operands)
