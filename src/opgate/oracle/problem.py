"""One evaluation of a reference, and what it says an output should hold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from opgate import dtypes
from opgate.dtypes import FLOATS, FORMATS, Array
from opgate.oracle.error_bounds.noise import Noise
from opgate.oracle.precision import Precision


class Finer(NamedTuple):
    """What float64 cannot hold of a float64 result's value and bound. Both count ULPs."""

    ulp: Array
    value: Array
    bound: Array | float  # only among the smallest numbers, where a part of a ULP underflows


@dataclass(frozen=True, eq=False)
class Expected:
    dtype: str
    value: Array  # unrounded, where there is a bound
    bound: Array | None = None  # None: exact
    signed_zeros: bool = False
    # Each says which elements of an answer are right even though they differ from `value`.
    # What holds a lambda cannot be cached.
    allowances: tuple[Callable[[Array], Array], ...] = ()
    alternatives: tuple["Expected", ...] = ()
    noise: Noise | None = None  # the likely error, if the output is also judged as a whole
    before: Array | None = None  # what was in a buffer that the result is added to
    finer: Finer | None = None

    @property
    def signal(self) -> Array:
        """What the library has computed: an error is relative to this."""
        return self.value if self.before is None else np.asarray(self.value - self.before)


@dataclass(frozen=True, eq=False)
class Allowance:
    """Of the elements `where`: that they are `value` or, without one, anything."""

    where: Array | bool = True
    value: Array | float | None = None

    def __call__(self, got: Array) -> Array:
        return np.asarray(self.where if self.value is None else self.where & (got == self.value))


def exactly(value: Any, dtype: str, signed_zeros: bool = False) -> Expected:
    found = Expected(dtype, dtypes.convert(value, dtype), signed_zeros=signed_zeros)
    format_ = FORMATS.get(dtype)
    if not (format_ and format_.may_saturate) or dtypes.name_of(np.asarray(value)) == dtype:
        return found
    wide = np.asarray(value).astype(np.float64)
    limited = np.clip(wide, -format_.largest, format_.largest)
    return replace(found, allowances=(Allowance(abs(wide) > abs(limited), limited),))


def _in_float64(x: Array) -> Array:
    return x.astype(np.float64)


@dataclass(frozen=True)
class Problem:
    reference: Callable[..., tuple[Any, ...]]  # takes the inputs; the attributes are bound
    inputs: Sequence[Array]
    types: Sequence[str]  # the inputs' dtypes, Python scalars named as such
    numeric: Sequence[bool]  # whether each input holds numbers, and not indices or a mask
    attrs: dict[str, Any]
    outputs: Sequence[str]  # their dtypes
    precision: Precision = field(default_factory=Precision)
    exact_data: bool = False
    # By place, how far the library's own form of an input may be from the one here.
    input_errors: Mapping[int, Array] = field(default_factory=dict)

    @property
    def floats(self) -> list[str]:
        """The float dtypes computed with, narrowest first. Those of indices and masks are not."""
        numbers = (name for name, numeric in zip(self.types, self.numeric, strict=True) if numeric)
        names = {name for name in (*numbers, *self.outputs) if name in FLOATS}
        return sorted(names, key=lambda name: FORMATS[name].digits)

    @property
    def working(self) -> str:
        """The format of intermediate results."""
        return self.precision.working_format("float64" if "float64" in self.floats else "float32")

    def widened(self, wide: Callable[[Array], Any] = _in_float64) -> list[Array]:
        """Floats made `wide` and integers at 64 bits, but `wide` too if a float comes of them."""
        to_float = any(name in FLOATS for name in self.outputs)

        def widen(x: Array, numeric: bool) -> Any:
            if (numeric and to_float) or dtypes.name_of(x) in FLOATS:
                return wide(x)
            if not numeric and x.dtype.kind == "u":
                return x.astype(np.int64)  # an index, which references count with as signed
            stays_bool = x.dtype == bool and not (numeric and set(self.outputs) != {"bool"})
            return x if stays_bool else dtypes.widened(x)

        return [widen(*pair) for pair in zip(self.inputs, self.numeric, strict=True)]
