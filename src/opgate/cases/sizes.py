"""Refusing a case whose result is past the limit, however small its inputs are."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from opgate.dtypes import FLOATS, Array, name_of
from opgate.errors import UserError
from opgate.spec.case import MAX_ELEMENTS, Case
from opgate.spec.operator import Operator

_ROOM = 1 << 30  # bytes that a trial may take, besides copies of its inputs
_SMALL = 1 << 12  # with no size or attribute past this, a result cannot come near the limit


def check_case(op: Operator, case: Case) -> None:
    with _refusing(case.id, 8 * sum(map(math.prod, case.shapes))):
        _try(op, case.id, op.draw(case, 0), case.attrs)


def check_inputs(
    op: Operator, name: str, inputs: Sequence[Array], attrs: Mapping[str, Any]
) -> None:
    if may_be_large([x.shape for x in inputs], attrs):
        with _refusing(name, 8 * sum(x.size for x in inputs)):
            _try(op, name, inputs, attrs)


def may_be_large(shapes: Sequence[Sequence[int]], attrs: Mapping[str, Any]) -> bool:
    values = (one if isinstance(one, tuple) else (one,) for one in attrs.values())
    counts = [math.prod(abs(n) or 1 for n in one if type(n) is int) for one in values]
    return max([*map(math.prod, shapes), *counts], default=0) > _SMALL


def _try(op: Operator, name: str, inputs: Sequence[Array], attrs: Mapping[str, Any]) -> None:
    """Only its reference knows an operator's result, so that is run, with little memory."""
    wide = [x.astype(np.float64) if name_of(x) in FLOATS else x for x in inputs]
    with np.errstate(all="ignore"):
        result = op.reference(*wide, **op.attrs(attrs))
    for one in result if len(op.outputs) > 1 else [result]:
        _check_shape(name, np.shape(one))


def _check_shape(name: str, shape: Sequence[int]) -> None:
    if (count := math.prod(shape)) > MAX_ELEMENTS:
        limit = f"the limit of 2^{MAX_ELEMENTS.bit_length() - 1}"
        raise UserError(f"{name[:200]} makes a tensor of {count:,} elements, which is past {limit}")


@contextmanager
def _refusing(name: str, input_bytes: int) -> Iterator[None]:
    try:
        with _memory_limit(_ROOM + 4 * input_bytes):
            yield
    except MemoryError as error:  # NumPy's says what it was asked for
        _check_shape(name, getattr(error, "shape", ()))
    except UserError:
        raise
    except Exception as error:  # any other is the judge's to report
        if "array is too big" in str(error) or "Maximum allowed" in str(error):
            raise UserError(f"{name[:200]} makes a tensor that is far past the limit") from None


@contextmanager
def _memory_limit(room: int) -> Iterator[None]:
    """Only Linux has one. Elsewhere, the system refuses what is far too large."""
    if sys.platform != "linux":
        yield
        return
    import resource

    np.ones((64, 64)) @ np.ones((64, 64))  # BLAS takes its buffers once, and aborts if it cannot
    usual = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limit = min(one for one in (used + room, *usual) if one != resource.RLIM_INFINITY)
    resource.setrlimit(resource.RLIMIT_AS, (limit, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, usual)
