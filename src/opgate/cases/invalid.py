"""Invalid calls: a valid case with one thing spoiled, such that the reference refuses it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from opgate.data.forms import REJECTS, Spoiling, spoiling
from opgate.dtypes import FLOATS, Array
from opgate.spec.case import Case
from opgate.spec.operator import Operator

_AXIS = re.compile(r"ax[ie]s|^(source|destination)$")


class Invalid(NamedTuple):
    inputs: Sequence[Array]
    attrs: Mapping[str, Any]
    text: str  # what is wrong with it


def forms_of(op: Operator, inputs: Sequence[Array], rejected: str) -> Iterator[str]:
    """The forms that may make a call invalid in this respect."""
    named = dict(zip(op.input_names(len(inputs)), inputs, strict=True))
    for way in REJECTS[rejected]:
        if rejected == "shapes":
            yield from (f"{way}_{name}_{n}" for name, x in named.items() for n in range(x.ndim))
        elif rejected == "axes":
            yield from (f"{way}_{name}" for name in op.attributes if _AXIS.search(name))
        else:
            yield from (f"{way}_{name}" for name in named)


def cotangent_forms(op: Operator, case: Case) -> Iterator[str]:
    """The forms that give a float output's cotangent another length along one axis."""
    problem = op.problem(case.dtypes, op.draw(case, 0), case.attrs)
    for name, one in zip(op.outputs, op.accuracy.expect(problem), strict=True):
        for way, axis in product(REJECTS["cotangents"], range(one.value.ndim)):
            if one.dtype in FLOATS and any(resized(one.value, Spoiling(way, name, axis))):
                yield f"{way}_{name}_{axis}"


def spoiled(
    op: Operator,
    variables: Sequence[str],
    inputs: Sequence[Array],
    attrs: Mapping[str, Any],
    form: str | None,
) -> Invalid | None:
    """The invalid call that is nearest to the valid one, if the form gives any."""
    if not (how := spoiling(form)):
        return None
    changes = _axes if how.way in REJECTS["axes"] else _tensors
    tries = changes(op, inputs, op.attrs(attrs), how)
    return next((one for one in tries if _is_refused(op, variables, one)), None)


def only_by_an_index(op: Operator, variables: Sequence[str], call: Invalid) -> bool:
    """Whether the call would be valid with indices that fit any axis that `resized` gives."""
    pairs = zip(call.inputs, op.numeric(len(call.inputs)), strict=True)
    inputs = [x if numeric else x.clip(0, 1).astype(x.dtype) for x, numeric in pairs]
    return not _is_refused(op, variables, call._replace(inputs=inputs))


def _is_refused(op: Operator, variables: Sequence[str], call: Invalid) -> bool:
    problem = op.problem(variables, call.inputs, call.attrs)
    try:
        with np.errstate(all="ignore"):
            problem.reference(*problem.widened())
    except (ValueError, IndexError):
        return True
    return False


def _axes(
    op: Operator, inputs: Sequence[Array], attrs: Mapping[str, Any], how: Spoiling
) -> Iterator[Invalid]:
    """One past the rank or, where an operator adds an axis, two."""
    old, rank = attrs.get(how.name), max((x.ndim for x in inputs), default=0)
    for past in (rank, rank + 1) if type(old) is int or (old and type(old) is tuple) else ():
        axis = past if how.way == "high" else -past - 1
        new = (*old[:-1], axis) if isinstance(old, tuple) else axis
        yield Invalid(inputs, {**attrs, how.name: new}, f"{how.name} is {new}")


def _tensors(
    op: Operator, inputs: Sequence[Array], attrs: Mapping[str, Any], how: Spoiling
) -> Iterator[Invalid]:
    places = {name: place for place, name in enumerate(op.input_names(len(inputs)))}
    if (place := places.get(how.name)) is None:
        return
    x = inputs[place]
    if how.way in REJECTS["shapes"]:
        tries = resized(x, how)
    else:
        is_index = x.dtype.kind in "iu" and not op.numeric(len(inputs))[place]
        lengths = {length for one in inputs for length in (*one.shape, one.size)}
        tries = _out_of_range(x, how, sorted(lengths) if is_index and x.size else [])
    for new, text in tries:
        yield Invalid([*inputs[:place], new, *inputs[place + 1 :]], attrs, f"{how.name} {text}")


def resized(x: Array, how: Spoiling) -> Iterator[tuple[Array, str]]:
    """A length of 1 is neither changed nor made, since libraries broadcast more than they must."""
    old = x.shape[how.axis] if how.axis < x.ndim else 0
    if min(old, new := old + (1 if how.way in ("long", "grown") else -1)) > 1:
        other = x.take(np.arange(new) % old, how.axis)
        yield other, f"has the shape {other.shape}, where {x.shape} would fit"


def _out_of_range(x: Array, how: Spoiling, lengths: Sequence[int]) -> Iterator[tuple[Array, str]]:
    limits = np.iinfo(x.dtype) if lengths else None
    for length in lengths:
        index = length if how.way == "past" else -length - 1
        if limits and limits.min <= index <= limits.max:
            new = x.copy()
            new.flat[-1] = index
            yield new, f"ends with {index}"
