"""The gradient check: what a backward pass leaves in each input's buffer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from opgate import dtypes
from opgate.checks.check import Part
from opgate.checks.forward import ForwardCheck
from opgate.dtypes import Array, Shape
from opgate.library.backward import only_adds
from opgate.oracle import ties
from opgate.oracle.accuracy import Exact
from opgate.oracle.expectation import Piece
from opgate.oracle.gradient import Backward, ForwardPass
from opgate.oracle.precision import Precision
from opgate.worker.protocol import Request, poison


class GradientCheck(ForwardCheck):
    backward: Backward

    def expect(self, precision: Precision) -> None:
        super().expect(precision)
        self.backward, self._gradients, *_ = self.data.backward(self.forward)
        if self.is_built:
            self.backward = _for_built_worker(self.backward, only_adds(self.binding.entry))
        inputs = self.data.op.input_names(len(self.data.inputs))
        requested = zip(inputs, self.backward.requests, strict=True)
        self.names = [f"grad_{name}" for name, request in requested if request]
        self.dtypes = [one.dtype for one in self._gradients.expected]
        self.shapes = self.catalog_shapes = [one.value.shape for one in self._gradients.expected]

    def output_shapes(self) -> list[Shape]:
        return self.data.backward(self.forward).shapes

    @property
    def expectation_key(self) -> bytes:
        return self.data.backward(self.forward).key

    def request(self) -> Request:
        request = super().request()
        if not only_adds(self.binding.entry):
            return request
        asked = ["add" if one == "write" else one for one in self.backward.requests]
        return replace(request, backward=replace(request.backward or self.backward, requests=asked))

    @property
    def tensor_names(self) -> list[str]:
        """A built worker also holds the forward call's results, and the cotangents."""
        if not self.is_built:
            return super().tensor_names
        inputs, outputs = self.input_names, self.data.op.outputs
        gradients = [f"grad_{name}" for name in (*outputs, *inputs)]
        return [*inputs, *outputs, *self.binding.entry.saved, *gradients]

    def catalog_pieces(self) -> Iterable[Piece]:
        return [self._gradients]

    def joint_faults(self, outputs: Sequence[Array]) -> Iterator[tuple[Part, Array, str]]:
        """For an operator that only picks: each gradient, with its ties that are wrongly shared."""
        data, requests = self.data, self.backward.requests
        differs = any(any(self.differences("want", name)) for name in self.names)
        if not isinstance(data.op.accuracy, Exact) or differs:
            return
        numeric = data.op.numeric(len(data.inputs))
        if any(one and how != "write" for one, how in zip(numeric, requests, strict=True)):
            return
        if not (tied := ties.free(self._gradients.expected)).any():
            return
        problem = self._gradients.problem
        traced = ForwardPass(problem, requests, even_ties=True)
        even = data.gradients(problem, self.backward, traced)
        inputs = [x for x, request in zip(data.inputs, requests, strict=True) if request]
        masks = ties.wrongly_shared(inputs, tied, even, outputs)
        for name, expected, got, mask in zip(self.names, even, outputs, masks, strict=True):
            if mask.any():
                yield Part(name, expected, got, [0] * got.ndim, self.scope), mask, ties.FAULT


def _for_built_worker(given: Backward, adds: bool) -> Backward:
    """A buffer to write is poisoned, as an output is. For a call that only `adds`, it is zeros."""

    def emptied(x: Array) -> Array:
        bits = poison(dtypes.name_of(x))
        return np.full(x.shape, 0 if adds else bits[0], bits.dtype).view(x.dtype)

    buffers = [
        emptied(x) if x is not None and request == "write" else x
        for x, request in zip(given.buffers, given.requests, strict=True)
    ]
    return replace(given, buffers=buffers)
