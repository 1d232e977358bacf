"""The binary operators again, on two different dtypes, and with a Python number on either side.

`add_mixed` and `add_scalar` have the reference and accuracy of `add`. They are operators of their
own because many libraries take one dtype only. The result's dtype is NumPy's.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    COMMON,
    FLOATS,
    INTEGERS,
    SCALARS,
    UNSIGNED,
    Array,
    Call,
    Domain,
    Draw,
    Family,
    Operator,
    Shape,
    Tensor,
    above,
    broadcasting,
    call,
    dtypes,
    resolve,
)
from opgate.ops.elementwise import binary, binary_functions, comparison
from opgate.ops.elementwise.inputs import between

# Longer tensors reach no code that the operator on one dtype does not.
_LONGEST = 256
# Libraries do not agree on the common type of a rarer dtype and another.
_EVERY = COMMON
# For functions whose mixed forms are seldom used: one pair of each kind.
_FEW = ("int32", "float32", "float64")
_FEW_INTEGERS = ("uint8", "int32", "int64")


def _both_ways(shape: Shape) -> Iterator[Call]:
    if math.prod(shape) <= _LONGEST:
        yield from broadcasting(shape)
        yield from [call((), shape)] if shape else []


def _on_a_small_matrix(shape: Shape) -> Iterator[Call]:
    return _both_ways(shape) if 1 < math.prod(shape) < 24 else iter(())


def _beside_a_scalar(shape: Shape) -> Iterator[Call]:
    if math.prod(shape) <= _LONGEST and shape != (1,):
        yield call(shape, ())
        yield from [call((), shape)] if shape else []


def _variant(op: Operator, suffix: str, **traits: Any) -> Operator:
    def reference(x: Tensor, y: Tensor) -> Tensor:
        return op.reference(x, y)

    reference.__name__, reference.__doc__ = f"{op.name}_{suffix}", op.reference.__doc__
    result = {"T": "promoted"}.get(output := op.types.partition("->")[2], output)
    usual = Family.of(op).but(
        types=f"T,U->{result}", exhaustive=False, tails=None, model_sizes={}, large=()
    )
    return usual(**traits)(reference)


def _mixed(
    op: Operator, among: Sequence[str] = _EVERY, bools: bool = True, **traits: Any
) -> Operator:
    """Also takes a dtype with itself where `op` does not. `bools` is for two of those."""

    def admits(variables: Sequence[str], call: Call) -> bool:
        left, right = variables
        return left != right or (left not in op.dtypes and (bools or left != "bool"))

    calls = _both_ways if among == _EVERY else _on_a_small_matrix
    traits = {"calls": calls, "admits": admits} | traits
    return _variant(op, "mixed", dtypes=among, other_dtypes=among, **traits)


def _scalar(op: Operator, among: Sequence[str] = (*_EVERY, *SCALARS), **traits: Any) -> Operator:
    """A scalar has one value per case, so each pair of dtypes gets every recipe, at one size."""
    usual = "float32" if "float32" in among else "int32"

    def admits(variables: Sequence[str], call: Call) -> bool:
        tensors = [dtype for dtype in variables if dtype not in SCALARS]
        roomy = 24 <= max(map(math.prod, call.shapes)) < 100
        return len(tensors) == 1 and (roomy or tensors == [usual])

    if "inputs" not in op.traits:
        traits = {"inputs": _operands} | traits
    traits |= {"calls": _beside_a_scalar, "admits": admits, "exhaustive": True}
    return _variant(op, "scalar", dtypes=among, other_dtypes=among, **traits)


def _operands(draw: Draw) -> list[Array]:
    """A `large` Python integer is the largest odd one allowed, which a float may not hold."""
    operands = draw.tensors()
    if draw.recipe == "large" and "pyint" in draw.types:
        place = draw.types.index("pyint")
        most = draw.domain.headroom(int(np.iinfo(draw.types[1 - place]).max))
        operands[place] = dtypes.convert((most - 2) | 1, "pyint")
    return operands


def _base_and_exponent(draw: Draw) -> list[Array]:
    (result,) = resolve("promoted", draw.variables, 1)
    (base, exponent), (left, right) = draw.shapes, draw.types
    if result not in FLOATS:
        most = 1 if result == "bool" else int(math.log(np.iinfo(result).max, 3))
        least = 0 if result in UNSIGNED else -3
        return [between(draw, base, left, least, 3), between(draw, exponent, right, 0, most)]

    def operand(shape: Shape, dtype: str, low: int, domain: Domain) -> Array:
        if dtype in (*FLOATS, "pyfloat"):
            return draw.tensor(shape, dtype, domain=domain)
        return between(draw, shape, dtype, low, 3)

    # Kept off zero, so that no power overflows float16.
    bases = Domain() if draw.recipe == "ties" else above(0.25)
    return [operand(base, left, 1, bases), operand(exponent, right, -3, Domain())]


def _close_calls(draw: Draw) -> list[Array]:
    """One operand often holds the other's value as nearly as its dtype can, or a neighbour."""
    x, y = _operands(draw)
    source, target = (x, y) if y.size > x.size or draw.types[0] in SCALARS else (y, x)
    if source.size and target.dtype != bool:
        near = np.resize(source, target.shape)
        if target.dtype.kind != "f":
            room = np.iinfo(target.dtype)
            exact = near.astype(np.float64 if near.dtype.kind == "f" else np.int64)
            fits = (exact > room.min) & (exact < room.max)
            near = np.where(fits, near, 1).astype(np.int64) + draw.rng.integers(-1, 2, near.shape)
        elif source.dtype.kind != "f":
            # Libraries differ in the float to which they convert a larger integer.
            near = np.clip(near.astype(np.int64), -2048, 2048)
        chosen = draw.rng.random(target.shape) < 0.6
        target[chosen] = dtypes.convert(near, dtypes.name_of(target))[chosen]
    return [x, y]


_WHOLE = (*(dtype for dtype in INTEGERS if dtype in COMMON), "pyint")

add_mixed, add_scalar = _mixed(binary.add), _scalar(binary.add)
subtract_mixed, subtract_scalar = _mixed(binary.subtract, bools=False), _scalar(binary.subtract)
multiply_mixed, multiply_scalar = _mixed(binary.multiply), _scalar(binary.multiply)
divide_mixed = _mixed(binary.divide, types="T,U->real")
divide_scalar = _scalar(binary.divide, types="T,U->real")
mod_mixed, mod_scalar = _mixed(binary_functions.mod, bools=False), _scalar(binary_functions.mod)
power_mixed = _mixed(binary.power, bools=False, inputs=_base_and_exponent)
power_scalar = _scalar(binary.power, inputs=_base_and_exponent)
maximum_mixed, maximum_scalar = _mixed(binary.maximum, _FEW), _scalar(binary.maximum)
minimum_mixed, minimum_scalar = _mixed(binary.minimum, _FEW), _scalar(binary.minimum)

_REAL = (*_FEW, "float16", *SCALARS)
hypot_mixed = _mixed(binary_functions.hypot, _FEW)
hypot_scalar = _scalar(binary_functions.hypot, _REAL)
arctan2_mixed = _mixed(binary_functions.arctan2, _FEW)
arctan2_scalar = _scalar(binary_functions.arctan2, _REAL)
copysign_mixed = _mixed(binary_functions.copysign, _FEW)
copysign_scalar = _scalar(binary_functions.copysign, _REAL)
ldexp_mixed = _mixed(binary_functions.ldexp, _FEW)
ldexp_scalar = _scalar(binary_functions.ldexp, _REAL)

lcm_mixed = _mixed(binary_functions.lcm, _FEW_INTEGERS)
lcm_scalar = _scalar(binary_functions.lcm, _WHOLE)
bitwise_and_mixed = _mixed(binary_functions.bitwise_and, _FEW_INTEGERS)
bitwise_and_scalar = _scalar(binary_functions.bitwise_and, _WHOLE)
bitwise_or_mixed = _mixed(binary_functions.bitwise_or, _FEW_INTEGERS)
bitwise_or_scalar = _scalar(binary_functions.bitwise_or, _WHOLE)
bitwise_xor_mixed = _mixed(binary_functions.bitwise_xor, _FEW_INTEGERS)
bitwise_xor_scalar = _scalar(binary_functions.bitwise_xor, _WHOLE)


def _compared(op: Operator) -> tuple[Operator, Operator]:
    mixed = _mixed(op, inputs=_close_calls, calls=_on_a_small_matrix)
    return mixed, _scalar(op, inputs=_close_calls)


equal_mixed, equal_scalar = _compared(comparison.equal)
not_equal_mixed, not_equal_scalar = _compared(comparison.not_equal)
less_mixed, less_scalar = _compared(comparison.less)
less_equal_mixed, less_equal_scalar = _compared(comparison.less_equal)
greater_mixed, greater_scalar = _compared(comparison.greater)
greater_equal_mixed, greater_equal_scalar = _compared(comparison.greater_equal)
