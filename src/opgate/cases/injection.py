"""Putting chosen values into an operator's inputs, without leaving what it is defined on.

An operator makes its inputs from tensors that it asks its recipe for. Whatever that recipe could
have given is as valid as what it gave, so no operator has to describe its inputs twice.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from opgate import dtypes
from opgate.data.draw import Draw
from opgate.data.envelope import Envelope
from opgate.dtypes import Array
from opgate.errors import UserError
from opgate.spec.case import Case
from opgate.spec.operator import Operator


class Made(NamedTuple):
    tensor: Array
    envelope: Envelope


class _Watched(Draw):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.made: list[Made] = []

    def _finished(self, x: Array, envelope: Envelope) -> Array:
        x = super()._finished(x, envelope)
        self.made.append(Made(x.copy(), envelope))
        return x


class _Fed(Draw):
    """Gives `first` for the first tensor, if that is like it and the `recipes` could give it."""

    first: Array
    recipes: Sequence[str]
    taken: bool | None = None

    def _finished(self, x: Array, envelope: Envelope) -> Array:
        x = super()._finished(x, envelope)
        if self.taken is not None:
            return x
        self.taken = _alike(x, self.first) and (x.dtype == bool or self._could_give(envelope))
        return self.first.copy() if self.taken else x

    def _could_give(self, envelope: Envelope) -> bool:
        # An operator that names a recipe for this tensor takes that one alone.
        recipes = self.recipes if envelope.recipe == self.recipe else [envelope.recipe]
        values = dtypes.widened(self.first)
        admitted = [envelope._replace(recipe=recipe).admits(values) for recipe in recipes]
        return bool(np.any(admitted, axis=0).all())


def _alike(x: Array, y: Array) -> bool:
    return (x.dtype, x.shape) == (y.dtype, y.shape)


def made_for(op: Operator, case: Case, seed: int) -> list[Made]:
    """The tensors that the operator asks for, in the order of the case's `last`."""
    op.inputs_from(draw := op.drawing(case, seed, _Watched))
    return draw.made


def check_endings(op: Operator, case: Case) -> None:
    made = made_for(op, case, 0)
    if len(case.last) > len(made):
        raise UserError(f"`last` has {len(case.last)} lists, but the recipe makes {len(made)}")
    for values, (x, envelope) in zip(case.last, made, strict=False):
        if len(values) > x.size:
            raise UserError(f"`last` has {len(values)} values for a tensor of {x.size}")
        for value in (one for one in values if not envelope.admits(one)):
            raise UserError(f"the recipe {envelope.recipe} cannot give {op.name} the value {value}")


def fed(op: Operator, case: Case, seed: int, x: Array) -> list[Array] | None:
    """The case's inputs with `x` as the first, or None if the operator may not be given that."""
    draw = op.drawing(case, seed, _Fed)
    draw.first, draw.recipes = x, _followed_recipes(op, case, seed)
    inputs = op.inputs_from(draw)
    unchanged = draw.taken and _alike(inputs[0], x) and inputs[0].tobytes() == x.tobytes()
    return inputs if unchanged else None


def _followed_recipes(op: Operator, case: Case, seed: int) -> Sequence[str]:
    """The operator's recipes, unless its first tensor has the case's own under another one too."""
    recipes = op.recipes_for(case.dtypes)
    for other in [one for one in recipes if one != case.data][-1:]:
        made = made_for(op, replace(case, data=other, last=()), seed)
        if made and made[0].envelope.recipe == case.data:
            return [case.data]
    return recipes
