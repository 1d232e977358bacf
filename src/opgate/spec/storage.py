"""A storage type: how a library packs a tensor's values into other bytes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opgate.dtypes import Array


@dataclass(frozen=True)
class Storage:
    """A quantised form of a float tensor.

    Args:
        pack: Takes the values, and returns the stored array and the attributes derived from them.
        unpack: Takes that array, the values' shape and those attributes, and returns the values.
        error: Takes the same, and returns how far packing may have moved each value. Only a
            storage that has this can be an output's.
        attributes: The names and types of the derived attributes: `int`, `float`,
            `tuple[int, ...]` or `tuple[float, ...]`.
        ctype: What a C++ binding's pointer points to.
        block: The last axis must be a multiple of this.
    """

    pack: Callable[[Array], tuple[Array, Mapping[str, Any]]]
    unpack: Callable[..., Array]
    error: Callable[..., Array | float] | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    ctype: str = "uint8_t"
    block: int = 1
