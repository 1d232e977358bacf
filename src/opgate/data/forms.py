"""The forms of a call besides the plain one, which a library may promise to take or to refuse."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from opgate import dtypes
from opgate.data import views
from opgate.dtypes import FLOATS, Array

# By form: the view of the outputs, the input that the first overwrites, the view of the cotangents.
OUTPUTS = {"out": None, "strided_out": "strided", "transposed_out": "transposed"}
IN_PLACE = {"in_place": 0, "in_place_second": 1}
COTANGENTS = {f"{view}_cotangent": view for view in ("strided", "transposed", "broadcast")}
HISTORY = ("repeat", "again")
THREADS = {"one_thread": 1, "many_threads": 7}  # seven divides few lengths, and exceeds some
FORMS = (*OUTPUTS, *IN_PLACE, "twice", *COTANGENTS, *HISTORY, *THREADS, "extremes")
WRITING = (*OUTPUTS, *IN_PLACE)  # the call is told where to write

# What a library may reject, and the ways in which a valid case is spoiled to try that.
REJECTS = {
    "shapes": ("short", "long"),
    "axes": ("high", "low"),
    "indices": ("past", "before"),
    "cotangents": ("shrunk", "grown"),
}
_SPOILED = re.compile(r"(short|long|shrunk|grown)_(\w+)_(\d+)|(high|low|past|before)_(\w+)")


class Spoiling(NamedTuple):
    way: str
    name: str  # of an input, an attribute, or the output whose cotangent it is
    axis: int = 0


@cache
def spoiling(form: str | None) -> Spoiling | None:
    """Read the form of an invalid call: `short_w_1`, `high_axis` or `past_indices`."""
    if not (match := _SPOILED.fullmatch(form or "")):
        return None
    return Spoiling(match[1] or match[4], match[2] or match[5], int(match[3] or 0))


def promise(form: str) -> str:
    """The word of a binding's `forms` or `rejects` that asks for this form."""
    found = spoiling(form)
    return next((word for word, ways in REJECTS.items() if found and found.way in ways), form)


def check_name(form: str | None) -> str | None:
    """In records, for the forms in which no value is compared."""
    return "refusal" if spoiling(form) else "survival" if form == "extremes" else None


def why_not_together(grad: str | None, view: str | None, form: str | None) -> str | None:
    if view and form:
        return "a case has a view or a form, and not both"
    backward = form in COTANGENTS or promise(form or "") == "cotangents"
    if backward and not grad:
        return f"the form {form} is for gradient cases"
    if grad and not backward and form not in (None, *HISTORY, *THREADS):
        return f"the form {form} has no gradient cases"
    return None


def arranged(
    inputs: Sequence[Array],
    numeric: Sequence[bool],
    view: str | None,
    form: str | None,
    rng: np.random.Generator,
) -> list[Array]:
    """The drawn inputs, with the repeated or extreme values that the view or the form needs."""
    found = list(inputs)
    if form == "twice" and found[1:] and _alike(*found[:2]):
        found[1] = found[0]
    if form == "extremes":
        whole = (place for place, x in enumerate(found) if x.dtype.kind in "iu" and x.ndim)
        for place in (one for one in whole if numeric[one]):
            found[place] = _with_extremes(found[place], rng)
    if view in views.REPEATING:
        floats = (place for place, x in enumerate(found) if dtypes.name_of(x) in FLOATS)
        able = [n for n in floats if numeric[n] and views.differs(view, (found[n].shape,))]
        # Kernels differ by which operand repeats, so one surely does and each other one may.
        for count, place in enumerate(rng.permutation(able)):
            if not count or rng.random() < 0.5:
                found[place] = views.repeated(found[place], view, rng)
    return found


def _alike(x: Array, y: Array) -> bool:
    return (x.shape, x.dtype) == (y.shape, y.dtype)


def are_one(x: Array, y: Array) -> bool:
    return _alike(x, y) and x.tobytes() == y.tobytes()


def _with_extremes(x: Array, rng: np.random.Generator) -> Array:
    """Half of the integers become the least, the greatest or -1. None becomes a zero divisor."""
    limits = np.iinfo(x.dtype)
    rare = [limits.min, limits.min, limits.min, limits.max, -1] if limits.min else [limits.max]
    return np.where(rng.random(x.shape) < 0.55, rng.choice(np.array(rare, x.dtype), x.shape), x)
