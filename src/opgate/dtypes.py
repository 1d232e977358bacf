"""The element types. All that opgate knows of one is its row of `TABLE`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from opgate.errors import unknown

Array = npt.NDArray[Any]
Shape = tuple[int, ...]


class Format(NamedTuple):
    """A binary floating-point format."""

    digits: int  # significand bits, the hidden one included
    min_exponent: int  # of the smallest normal number
    max_exponent: int
    has_infinity: bool = True  # if not, the top exponent holds numbers too, and overflow gives NaN
    may_saturate: bool = False  # what is too large may also become the largest number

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
        return (2 - self.epsilon * (1 if self.has_infinity else 2)) * 2.0**self.max_exponent

    def ulp(self, value: Array) -> Array:
        """The gap between this format's numbers at `value`, in `value`'s own dtype."""
        _, exponent = np.frexp(np.clip(np.abs(value), self.smallest_normal, self.largest))
        return np.asarray(np.ldexp(value.dtype.type(1), exponent - self.digits))

    def nearest(self, value: Array) -> Array:
        """Round to this format's precision, in `value`'s own dtype."""
        gap = self.ulp(value)
        return np.asarray(np.rint(value / gap) * gap)


@dataclass(frozen=True)
class DType:
    name: str
    kind: Literal["bool", "signed", "unsigned", "float"]
    bits: int
    ctype: str  # what a C++ pointer to it points to. A float that C++ lacks is its bits
    spellings: tuple[str, ...] = ()
    format: Format | None = None
    # For a float's poison: a signalling NaN with a payload of its own, which no arithmetic gives.
    signalling_nan: int | None = None
    common: bool = True  # if not, few libraries have it, and only those get its cases
    in_numpy: bool = True  # or else it is in ml_dtypes

    @property
    def poison(self) -> int:
        """The bits that an output holds before the call. Only a `signalling_nan` is never right."""
        quiet_nan = (1 << self.bits) - 1
        return self.signalling_nan or (
            quiet_nan if self.format else int("A5" * (self.bits // 8), 16)
        )


def _integer(kind: Literal["signed", "unsigned"], bits: int, common: bool = True) -> DType:
    name = f"{'u' * (kind == 'unsigned')}int{bits}"
    return DType(name, kind, bits, f"{name}_t", (f"{name[0]}{bits}",), common=common)


def _float8(suffix: str, format_: Format, signalling_nan: int | None) -> DType:
    """The two formats of the Open Compute Project's 8-bit floating point specification."""
    spellings = suffix, f"fp8_{suffix}"
    return DType(
        f"float8_{suffix}",
        "float",
        8,
        "uint8_t",
        spellings,
        format_,
        signalling_nan,
        common=False,
        in_numpy=False,
    )


TABLE = {
    one.name: one
    for one in (
        DType("bool", "bool", 8, "bool", ("boolean",)),
        _integer("signed", 8),
        _integer("unsigned", 8),
        _integer("signed", 16),
        _integer("unsigned", 16, common=False),
        _integer("signed", 32),
        _integer("unsigned", 32, common=False),
        _integer("signed", 64),
        _integer("unsigned", 64, common=False),
        _float8("e4m3fn", Format(4, -6, 8, has_infinity=False, may_saturate=True), None),
        _float8("e5m2", Format(3, -14, 15, may_saturate=True), 0x7D),
        DType(
            "float16", "float", 16, "uint16_t", ("f16", "fp16", "half"), Format(11, -14, 15), 0x7DA5
        ),
        DType(
            "bfloat16",
            "float",
            16,
            "uint16_t",
            ("bf16",),
            Format(8, -126, 127),
            0x7FA5,
            common=False,
            in_numpy=False,
        ),
        DType(
            "float32",
            "float",
            32,
            "float",
            ("f32", "fp32", "single"),
            Format(24, -126, 127),
            0x7FA5A5A5,
        ),
        DType(
            "float64",
            "float",
            64,
            "double",
            ("f64", "fp64", "double"),
            Format(53, -1022, 1023),
            0x7FF5A5A5A5A5A5A5,
        ),
    )
}


def _names(test: Callable[[DType], bool]) -> tuple[str, ...]:
    return tuple(name for name, one in TABLE.items() if test(one))


ALL = tuple(TABLE)
COMMON = _names(lambda one: one.common)
INTEGERS = _names(lambda one: one.kind in ("signed", "unsigned"))
UNSIGNED = _names(lambda one: one.kind == "unsigned")
FLOATS = _names(lambda one: one.kind == "float")
# An 8-bit float only stores values. It has no gradients, and too little range for some operators.
COMPUTE_FLOATS = _names(lambda one: one.kind == "float" and one.bits > 8)
NARROW_FLOATS = _names(lambda one: one.kind == "float" and one.bits < 32)
NOT_IN_NUMPY = _names(lambda one: not one.in_numpy)
NUMBERS = INTEGERS + FLOATS
INDICES = ("int32", "int64")

# An operand that is a Python number and no tensor, with the dtype that it travels as.
_SCALARS = {"pyint": "int64", "pyfloat": "float64"}
SCALARS = tuple(_SCALARS)

# TF32 is no dtype: tensor cores round float32 to it.
FORMATS = {name: one.format for name, one in TABLE.items() if one.format}
FORMATS["tf32"] = Format(11, -126, 127)

_SPELLINGS = {
    **{name: name for name in ALL + SCALARS},
    **{spelling: name for name, one in TABLE.items() for spelling in one.spellings},
}


def info(name: str) -> DType:
    return TABLE[_SCALARS.get(name, name)]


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
    """Any dtype that NumPy knows will do, since a library may answer with one that is not ours."""
    if name in NOT_IN_NUMPY:
        import ml_dtypes

        name = getattr(ml_dtypes, name).__name__  # which NumPy knows once this is imported
    return np.dtype(_SCALARS.get(name, name))


@cache
def _name(dtype: np.dtype[Any]) -> str:
    return dtype.name


def name_of(array: Array) -> str:
    """`array.dtype.name`, which NumPy computes slowly on each use."""
    return _name(array.dtype)


def convert(values: npt.ArrayLike, name: str) -> Array:
    """Round to a dtype; what is too large for a float becomes infinite."""
    array, dtype = np.asarray(values), numpy_dtype(name)
    if array.dtype is dtype and array.flags.c_contiguous:
        return array
    with np.errstate(all="ignore"):
        return array.astype(dtype, order="C", copy=False)


def spelled(value: Any) -> str:
    """One element, in the fewest digits that give it back. A NaN keeps its sign."""
    if name_of(np.asarray(value)) not in FLOATS:
        return str(value.item())
    return "-nan" if np.isnan(value) and np.signbit(value) else str(value)


def same_numbers(a: Array, b: Array) -> Array:
    """Where two arrays of any dtypes are equal. NumPy would round a 64-bit integer to a float."""
    if {a.dtype.kind, b.dtype.kind} <= set("biu"):
        return np.asarray(a == b)
    same = a.astype(np.float64) == b.astype(np.float64)
    for x in (one for one in (a, b) if one.dtype.kind in "iu" and one.itemsize == 8):
        rest = x % 2048  # so that both parts are float64 numbers
        same = same & (x.astype(np.float64) - (x - rest).astype(np.float64) == rest)
    return np.asarray(same)


def widened(x: Array) -> Array:
    """In the widest dtype of its kind. Truth values become integers."""
    if name_of(x) in FLOATS:
        return x.astype(np.float64)
    return x.astype(np.int64 if np.can_cast(x.dtype, np.int64) else x.dtype)
