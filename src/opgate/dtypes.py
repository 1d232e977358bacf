"""The element types, how people spell them, and their precision."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from opgate.errors import unknown

Array = npt.NDArray[Any]
Shape = tuple[int, ...]

INTEGERS = ("int8", "uint8", "int16", "int32", "int64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
NUMBERS = INTEGERS + FLOATS
ALL = ("bool", *NUMBERS)
INDICES = ("int32", "int64")
SCALARS = ("pyint", "pyfloat")  # an operand that is a Python number, not a tensor

_SPELLINGS = {
    **{name: name for name in ALL + SCALARS},
    **{f"{prefix}{bits}": f"float{bits}" for prefix in ("f", "fp") for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    "u8": "uint8",
    "bf16": "bfloat16",
    "half": "float16",
    "single": "float32",
    "double": "float64",
    "boolean": "bool",
}


class Format(NamedTuple):
    """A binary floating-point format."""

    digits: int  # significand bits, the hidden one included
    min_exponent: int  # of the smallest normal number
    max_exponent: int

    @property
    def epsilon(self) -> float:
        return 2.0 ** (1 - self.digits)

    @property
    def narrow(self) -> bool:
        """Whether it has fewer digits than float32."""
        return self.digits < 24

    @property
    def smallest_normal(self) -> float:
        return 2.0**self.min_exponent

    @property
    def smallest(self) -> float:
        return self.smallest_normal * self.epsilon

    @property
    def largest(self) -> float:
        return (2 - self.epsilon) * 2.0**self.max_exponent

    def ulp(self, value: Array) -> Array:
        """The gap between this format's numbers at `value`, in `value`'s own dtype."""
        _, exponent = np.frexp(np.clip(np.abs(value), self.smallest_normal, self.largest))
        return np.asarray(np.ldexp(value.dtype.type(1), exponent - self.digits))

    def nearest(self, value: Array) -> Array:
        """Round to this format's precision, in `value`'s own dtype."""
        gap = self.ulp(value)
        return np.asarray(np.rint(value / gap) * gap)


FORMATS = {
    "float16": Format(11, -14, 15),
    "bfloat16": Format(8, -126, 127),
    "tf32": Format(11, -126, 127),
    "float32": Format(24, -126, 127),
    "float64": Format(53, -1022, 1023),
}


def canonical(spelling: object) -> str:
    """Turn `FP32`, `half` or `np.int8` into the dtype's one name."""
    text = str(spelling).strip().lower().rpartition(".")[2]
    if text == "float":
        raise ValueError("'float' is 32 bits in C and 64 in NumPy; write float32 or float64")
    if text not in _SPELLINGS:
        raise ValueError(unknown("dtype", spelling, ALL))
    return _SPELLINGS[text]


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        import ml_dtypes

        name = ml_dtypes.bfloat16.__name__  # which NumPy knows once this is imported
    return np.dtype({"pyint": "int64", "pyfloat": "float64"}.get(name, name))


@cache
def _name(dtype: np.dtype[Any]) -> str:
    return dtype.name


def name_of(array: Array) -> str:
    """`array.dtype.name`, which NumPy computes slowly on each use."""
    return _name(array.dtype)


def convert(values: npt.ArrayLike, name: str) -> Array:
    """Round to a dtype; what is too large for a float becomes infinite."""
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(numpy_dtype(name), order="C", copy=False)
