"""Laying a request's tensors out as its case asks, and reading outputs that are not dense."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from opgate import dtypes
from opgate.data import views
from opgate.dtypes import Array
from opgate.worker.protocol import Output, Reply, Request, View, poison

_MARGIN = 1 << 15  # elements


def with_viewed_inputs(request: Request, view: str) -> Request:
    """What is overwritten in place stays dense, as outputs are."""
    dense = {*request.scalars, *(output.in_place for output in request.outputs)}
    inputs, seen = _viewed(request.inputs, view, request.alignment, dense)
    return replace(request, inputs=inputs, views=[*seen, *[None] * len(request.outputs)])


def with_viewed_cotangents(request: Request, view: str) -> Request:
    assert request.backward
    pairs = zip(request.backward.cotangents, request.outputs, strict=True)
    given = [x if x is None else x.reshape(output.shape) for x, output in pairs]
    cotangents, seen = _viewed(given, view, request.alignment)
    others = request.views or [None] * (len(request.inputs) + len(request.outputs))
    backward = replace(request.backward, cotangents=cotangents)
    return replace(request, backward=backward, views=[*others, *seen])


def with_viewed_outputs(request: Request, view: str, guarded: bool) -> Request:
    """Each output becomes the flat buffer that it lies in.

    A kernel that mistakes the strides writes far past the end. Unless the worker has `guarded` the
    buffer, it goes on with a margin, where such a write shows and harms no other case.
    """

    def size(x: Array, one: View | None) -> tuple[int, ...]:
        if guarded or not one:
            return x.shape
        return (x.size + min(math.prod(one.shape) * max(one.strides), _MARGIN),)

    blank = [np.zeros(one.shape, dtypes.numpy_dtype(one.dtype)) for one in request.outputs]
    buffers, seen = _viewed(blank, view, request.alignment)
    pairs = zip(buffers, seen, strict=True)
    outputs = [Output(dtypes.name_of(x), size(x, one)) for x, one in pairs if x is not None]
    others = request.views[: len(request.inputs)] or [None] * len(request.inputs)
    return replace(request, outputs=outputs, views=[*others, *seen])


def _viewed(
    tensors: Sequence[Array | None], view: str, alignment: int, dense: Collection[int | None] = ()
) -> tuple[list[Array | None], list[View | None]]:
    buffers, seen = list(tensors), list[View | None]([None] * len(tensors))
    for place, x in enumerate(tensors):
        if x is not None and x.size and x.ndim and place not in dense:
            junk = np.ones(1, "u1") if x.dtype == bool else poison(dtypes.name_of(x))
            buffers[place], strides, offset = views.viewed(x, view, junk, alignment, place)
            seen[place] = View(x.shape, strides, offset * x.itemsize)
    return buffers, seen


def spread(request: Request, buffers: Sequence[Array]) -> Iterator[tuple[int, Array, Array]]:
    """For each output that is not dense: its number, where in its buffer each element lies, and
    the places between elements that no longer hold their poison.
    """
    seen = zip(request.outputs, request.views[len(request.inputs) :], buffers, strict=False)
    for number, (output, view, got) in enumerate(seen):
        whole = (dtypes.name_of(got), got.shape) == (output.dtype, output.shape)
        if view and view.strides and whole:
            where = views.strided(np.arange(got.size), view.shape, view.strides)
            bits = poison(output.dtype)
            changed = got.view(bits.dtype) != bits[0]
            changed[where] = False
            yield number, where, np.flatnonzero(changed)


def gathered(reply: Reply, request: Request) -> Reply:
    """The reply with each output taken from its buffer. A write between elements is an overrun."""
    outputs, overrun = list(reply.outputs), list(reply.overrun)
    for place, where, gaps in spread(request, reply.outputs):
        outputs[place] = np.ascontiguousarray(outputs[place][where])
        overrun += [len(request.inputs) + place] * bool(gaps.size)
    return replace(reply, outputs=outputs, overrun=overrun, stored=reply.outputs)
