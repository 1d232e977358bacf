"""The checks of answers that are not unique: by their properties, and by their distribution."""

from collections.abc import Iterator, Sequence

import numpy as np

from opgate import dtypes
from opgate.checks import resolution
from opgate.checks.check import Part
from opgate.checks.forward import ForwardCheck
from opgate.dtypes import Array
from opgate.oracle.accuracy import ByProperties, Property
from opgate.oracle.problem import Expected


class PropertyCheck(ForwardCheck):
    has_one_answer = False

    @property
    def _accuracy(self) -> ByProperties:
        accuracy = self.data.op.accuracy
        assert isinstance(accuracy, ByProperties)
        return accuracy

    def parts(self, outputs: Sequence[Array]) -> Iterator[Part]:
        wide = list(map(dtypes.widened, outputs))
        with np.errstate(all="ignore"):
            parts = list(map(self._part, self._accuracy.properties(self.forward.problem, wide)))
        return iter(parts)

    def _part(self, one: Property) -> Part:
        name, found, want, bound = one
        whole = all(np.asarray(x).dtype.kind in "biu" for x in (found, want))
        dtype = "int64" if whole and bound is None else "float64"
        found, want = (dtypes.convert(x, dtype) for x in np.broadcast_arrays(found, want))
        bound = None if bound is None else np.broadcast_to(bound, want.shape)
        return Part(name, Expected(dtype, want, bound), found, [0] * found.ndim, self.scope)

    def resolutions(self, part: Part, outputs: Sequence[Array]) -> list[tuple[str, float | None]]:
        """The properties all speak of one answer, so the finest of them counts."""
        exact = self._accuracy.picks and outputs[0].any()
        return [("", 0.0 if exact else self._resolution(part))]

    def _resolution(self, part: Part) -> float | None:
        return resolution.of_output(part.expected)


class DistributionCheck(PropertyCheck):
    def _resolution(self, part: Part) -> float | None:
        """A sample is scaled wrongly by half as much as its variance is off."""
        if part.name != "variance" or part.expected.bound is None:
            return None
        return min(float(np.max(part.expected.bound)) / 2, 1)
