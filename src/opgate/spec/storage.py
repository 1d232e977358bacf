"""A storage type: how a library packs a tensor's values into other bytes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opgate.dtypes import Array

_SPAN = 2.0**40


@dataclass(frozen=True)
class Storage:
    """A quantised form of a float tensor."""

    pack: Callable[[Array], tuple[Array, Mapping[str, Any]]]
    """Takes the values, and returns the stored array and the attributes derived from them."""
    unpack: Callable[..., Array]
    """Takes that array, the values' shape and those attributes, and returns the values."""
    error: Callable[..., Array | float] | None = None
    """Takes the same, and returns how far packing may have moved each value. An output needs it."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """Their names and types: `int`, `float`, or a tuple of either. A template has each as `{{
    x.NAME }}`."""
    ctype: str = "uint8_t"
    """What a C++ binding's pointer points to. A Python call gets the stored array."""
    block: int = 1
    """The last axis must be a multiple of this. Other cases are skipped."""

    def round_trip(self, x: Array) -> Array:
        """What packing makes of these values."""
        data, attributes = self.pack(x.astype(np.float64))
        values = self.unpack(np.asarray(data, order="C"), x.shape, **attributes)
        return np.reshape(values, x.shape).astype(np.float64)

    def refusal(self, name: str, x: Array) -> str | None:
        """Why the tensor of that name cannot be packed, if it cannot."""
        if not x.size or (self.block > 1 and (not x.ndim or x.shape[-1] % self.block)):
            return self.block_reason(name)
        sizes = np.abs(x[x != 0].astype(np.float64))
        if not ((sizes < _SPAN) & (sizes > 1 / _SPAN)).all():
            return "a packed tensor holds only finite values between 2^-40 and 2^40 in size"
        with np.errstate(all="ignore"):
            overflows = not np.isfinite(self.round_trip(x)).all()
        return f"{name} is packed, and its values are too large for that" if overflows else None

    def block_reason(self, name: str) -> str:
        least = f"whole blocks of {self.block}, and at least one" if self.block > 1 else "a value"
        return f"{name} is packed, which takes {least}"
