"""A binding's limits: what its function takes, said without a condition."""

import keyword
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import formatannotation
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.dtypes import FLOATS, Array, Shape
from opgate.errors import UserError, unknown
from opgate.library.conditions import holds, input_scope, type_scope
from opgate.library.schema import BindingEntry, Unsupported
from opgate.spec.calls import Call
from opgate.spec.case import parse_attrs
from opgate.spec.operator import Operator

EVERY_INPUT = "*"
_WORDS = {"none": None, "null": None, "true": True, "false": False, "yes": True, "no": False}


def conditions(op: Operator, entry: BindingEntry) -> Iterator[Unsupported]:
    """The limits that leave cases out. Raises ValueError for one that does not fit the operator."""

    def limit(when: str, text: str) -> Unsupported:
        return Unsupported(when=when, reason=entry.limits_reason or f"bound only for {text}")

    names = [tensor.name for tensor in op.tensors]
    for name in (entry.ranks.keys() | entry.domain.keys()) - {EVERY_INPUT, *names}:
        raise ValueError(unknown(f"input of {op.name}", name, names))
    for name, ranks in entry.ranks.items():
        listed = " or ".join(map(str, ranks))
        if name == EVERY_INPUT:
            yield limit(f"any(one.ndim not in {ranks} for one in inputs)", f"rank {listed}")
        else:
            when = f"{name} is not None and {name}.ndim not in {ranks}"
            yield limit(when, f"{name} of rank {listed}")
    if not entry.broadcast:
        yield limit("len({one.shape for one in inputs}) > 1", "inputs of one shape")
    if not entry.empty:
        yield limit("not all(one.size for one in inputs)", "inputs that have elements")
    for name, given in entry.attrs.items():
        if name not in op.attributes:
            raise ValueError(unknown(f"attribute of {op.name}", name, op.attributes))
        values = [_value(op, name, one) for one in (given if isinstance(given, list) else [given])]
        if not values:
            raise ValueError(f"list at least one value of {name}")
        yield limit(f"{name} not in {values!r}", f"{name}={' or '.join(map(str, values))}")


def unused(op: Operator, used: Collection[str]) -> Iterator[Unsupported]:
    """A binding that never reads an optional input or attribute gets no case that sets it."""
    for name in (one for one in op.optional if one not in used):
        default = op.defaults[name]
        when = f"{name} is not None" if default is None else f"{name} != {default!r}"
        yield Unsupported(when=when, reason=f"the binding does not use `{name}`")


@dataclass(frozen=True)
class CallLimits:
    """A binding's limits, for choosing its cases. Those that need data rule out none."""

    dtypes: tuple[tuple[str, ...], ...]
    gradients: bool
    unsupported: tuple[str, ...]

    def takes(self, op: Operator, variables: tuple[str, ...], call: Call, grad: str | None) -> bool:
        if variables not in self.dtypes or (grad and not self.gradients):
            return False
        if not self.unsupported:
            return True
        inputs: list[Any] = list(map(Outline, call.shapes))
        scope = {**type_scope(op, variables), **input_scope(op, inputs, call.attrs)}
        scope |= {"view": None, "form": None, "grad": grad.split("+") if grad else []}
        for condition in self.unsupported:
            with suppress(UserError):
                if holds(condition, scope):
                    return False
        return True


class Outline:
    """A tensor that has a shape and no values."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.ndim, self.size = shape, len(shape), math.prod(shape)

    def __len__(self) -> int:
        return self.shape[0]


def _value(op: Operator, name: str, given: Any) -> Any:
    """A value that the attribute could never have would skip every case, so it is refused."""
    if isinstance(given, list):
        return tuple(_value(op, name, one) for one in given)
    kind, text = op.attribute_types[name], str(given).strip()
    if text.lower() in _WORDS and kind is not str:  # as a `reduction` may be "none"
        return _WORDS[text.lower()]
    is_word = text.isidentifier() and keyword.iskeyword(text) and text.lower() not in _WORDS
    value = text if is_word else parse_attrs(f"value={text}")["value"]
    if isinstance(value, str) and "str" not in str(kind):
        raise ValueError(f"{name} is {formatannotation(kind)}, and cannot be {text!r}")
    return value


def described(entry: BindingEntry) -> Mapping[str, Any]:
    """The limits that change a case, where the others leave it out."""
    spans = (f"{name} from {low:g} to {high:g}" for name, (low, high) in entry.domain.items())
    found = {
        "domain": "; ".join(spans).replace(f"{EVERY_INPUT} from", "from"),
        "alignment": entry.alignment > 1 and f"{entry.alignment} bytes",
        "overread": entry.overread and f"{entry.overread} bytes",
        "input_dtypes": ", ".join(f"{name} as {one}" for name, one in entry.input_dtypes.items()),
        "storage": ", ".join(f"{name} as {kind}" for name, kind in entry.storage.items()),
    }
    return {key: text for key, text in found.items() if text}


def within(op: Operator, entry: BindingEntry, inputs: Sequence[Array]) -> list[Array]:
    """The inputs with their values outside the domain folded into it. Others stay as they are."""
    named = zip(op.input_names(len(inputs)), op.numeric(len(inputs)), inputs, strict=True)
    return [
        _folded(x, *span)
        if (span := entry.domain.get(name) or (numeric and entry.domain.get(EVERY_INPUT)))
        else x
        for name, numeric, x in named
    ]


def _folded(x: Array, low: float, high: float) -> Array:
    name, wide = dtypes.name_of(x), x.astype(np.float64)
    if (inside := (wide >= low) & (wide <= high)).all():
        return x
    size = np.abs(np.where(np.isfinite(wide), wide, 0))
    with np.errstate(all="ignore"):
        if np.isfinite(low) and np.isfinite(high):
            moved = low + (size % (high - low) if high > low else 0)
        else:
            moved = low + size if np.isfinite(low) else high - size if np.isfinite(high) else size
    moved = dtypes.convert(moved if name in FLOATS else np.ceil(moved), name)
    # Rounding may have carried a value over an end. It then takes a value that lies well inside.
    near = np.clip(np.array([1, 0, (low + high) / 2, low * 2, high * 2, low, high]), low, high)
    near = dtypes.convert(near[np.isfinite(near)], name)
    safe = [one for one in near if low <= float(one) <= high]
    if not safe:
        raise ValueError(f"the domain from {low:g} to {high:g} holds no {name}")
    fits = (moved.astype(np.float64) >= low) & (moved.astype(np.float64) <= high)
    return np.asarray(np.where(inside, x, np.where(fits, moved, safe[0])), x.dtype)
