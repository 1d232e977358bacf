"""Operands that a library rounds or quantises itself, before it computes with them.

To allow each value half a step would hide real faults, such as a wrong scale for one block. So the
reference rounds the operand as the library is declared to, and is held to the usual bounds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.dtypes import FORMATS, Array
from opgate.oracle.accuracy import Accuracy
from opgate.oracle.pieces import Split, Splitter
from opgate.oracle.problem import Expected, Problem
from opgate.spec.storage import Storage

# By an input's place: a storage type, or the name of a float format.
Roundings = Mapping[int, Storage | str]

# A library finds a value's level in float32, by a few steps that each round.
_LEEWAY = 8 * FORMATS["float32"].epsilon


@dataclass(frozen=True)
class Rounding(Accuracy):
    """The answer for the rounded operands or, since not every kernel rounds, for the given ones."""

    usual: Accuracy
    roundings: Roundings

    def expect(self, problem: Problem) -> list[Expected]:
        inputs, errors = list(problem.inputs), dict[int, Array]()
        for place, kind in self.roundings.items():
            x = inputs[place].astype(np.float64)
            if isinstance(kind, str):
                inputs[place] = dtypes.convert(FORMATS[kind].nearest(x), problem.types[place])
            else:
                inputs[place], errors[place] = _quantised(x, kind)
        rounded = replace(problem, inputs=inputs, input_errors=errors)
        return [
            replace(one, alternatives=(*one.alternatives, other, *other.alternatives))
            for one, other in zip(*map(self.usual.expect, (rounded, problem)), strict=True)
        ]

    def splitter(self, split: Splitter | None) -> Splitter | None:
        """A piece must be quantised as it is in the whole, so it needs all that shares a scale."""

        def in_whole_blocks(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split | None:
            found = split(inputs, attrs) if split else None
            for place, kind in self.roundings.items():
                if found and isinstance(kind, Storage) and found.inputs[place] is not None:
                    last = found.inputs[place] in (-1, inputs[place].ndim - 1)
                    found = None if last or kind.attributes or kind.block == 1 else found
            return found

        return split and in_whole_blocks


def _quantised(x: Array, storage: Storage) -> tuple[Array, Array]:
    """The values after packing, and how far from those a library's may be.

    That is a ULP, but a whole step for a value that lies beside a half and may go either way.
    """
    values = storage.round_trip(x)
    error = FORMATS["float32"].ulp(values) * (values != 0)
    for nudged in _nudged(x, storage.block):
        error = np.maximum(error, np.abs(storage.round_trip(nudged) - values))
    return values, error


def _nudged(x: Array, block: int) -> Iterator[Array]:
    """Moved a little: all but the largest of each block, row or tensor, and then the scale too."""
    for length in {block, *x.shape[-1:], x.size} - {1}:
        sizes = np.abs(x).reshape(-1, length)
        largest = sizes.max(1, keepdims=True)
        reach = np.reshape(_LEEWAY * largest * (sizes < largest), x.shape)
        yield from (x - reach, x + reach)
    yield from (x * (1 + sign * _LEEWAY / 4) for sign in (-1, 1))
