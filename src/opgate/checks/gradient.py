"""The gradient check: what a backward pass leaves in each input's buffer."""

from collections.abc import Iterable, Iterator, Sequence

from opgate.checks.check import Part
from opgate.checks.forward import ForwardCheck
from opgate.dtypes import Array
from opgate.oracle import ties
from opgate.oracle.accuracy import Exact
from opgate.oracle.expectation import Piece
from opgate.oracle.gradient import Backward
from opgate.oracle.precision import Precision


class GradientCheck(ForwardCheck):
    backward: Backward

    def expect(self, precision: Precision) -> None:
        super().expect(precision)
        self.backward, self._gradients = self.data.backward(self.forward)
        inputs = self.data.op.input_names(len(self.data.inputs))
        requested = zip(inputs, self.backward.requests, strict=True)
        self.names = [f"grad_{name}" for name, request in requested if request]
        self.dtypes = [one.dtype for one in self._gradients.expected]
        self.shapes = self.catalog_shapes = [one.value.shape for one in self._gradients.expected]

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
        even = data.gradients(self._gradients.problem, self.backward, even_ties=True)
        inputs = [x for x, request in zip(data.inputs, requests, strict=True) if request]
        masks = ties.wrongly_shared(inputs, tied, even, outputs)
        for name, expected, got, mask in zip(self.names, even, outputs, masks, strict=True):
            if mask.any():
                yield Part(name, expected, got, [0] * got.ndim, self.scope), mask, ties.FAULT
