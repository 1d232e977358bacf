"""From the wrong elements of an answer to a finding: how many, the worst, and where they lie."""

import math

import numpy as np

from opgate.checks.check import Part
from opgate.checks.picture import WrongOutput
from opgate.dtypes import FLOATS, FORMATS, Array
from opgate.results.finding import Finding
from opgate.results.record import Worst, WrongAnswer

_GRAVEST_FIRST: tuple[WrongAnswer, ...] = ("unwritten", "nonfinite", "value")


class Tally:
    """Counts wrong elements, and keeps the worst of the gravest kind."""

    def __init__(self, named: bool, located: bool) -> None:
        self.named, self.located, self.total, self.wrong = named, located, 0, 0
        self.best: tuple[tuple[int, float], WrongAnswer, Worst, bool] | None = None
        self.together: str | None = None
        self._outputs: dict[str, WrongOutput] = {}
        self._worst_output: WrongOutput | None = None

    def count(self, part: Part) -> None:
        """Every part is counted, before what is wrong in it is added."""
        self.total += part.got.size
        self.turn_to(part)

    def turn_to(self, part: Part) -> None:
        if self.located and any(part.start):
            self._outputs[part.name].extend(part)
        elif self.located:  # the gradients of a list of inputs share one name
            self._outputs[part.name] = WrongOutput(part.name, list(part.got.shape))

    def add(
        self, kind: WrongAnswer, mask: Array, excess: Array, part: Part, together: str | None
    ) -> None:
        output, expected, got, start, _ = part
        if not mask.any():
            return
        self.wrong += int(mask.sum())
        if own := self._outputs.get(output):
            own.add(part, mask, excess, bool(together))
        scores = np.where(mask, np.where(np.isnan(excess), np.inf, excess), -1)
        index = np.unravel_index(np.argmax(scores), mask.shape)
        rank = -_GRAVEST_FIRST.index(kind), float(scores[index])
        if self.best is None or rank > self.best[0]:
            bound = (
                0 if expected.bound is None else np.broadcast_to(expected.bound, mask.shape)[index]
            )
            worst = Worst(
                output,
                [int(place) + offset for place, offset in zip(index, start, strict=True)],
                "nothing" if kind == "unwritten" else shown(got[index], expected.dtype),
                shown(expected.value[index], expected.dtype),
                f"{float(bound):.3g}" if kind == "value" else "0",
                wrong=0,
                total=0,
            )
            self.best, self.together = (rank, kind, worst, bool(bound)), together
            self._worst_output = own

    def finding(self) -> Finding | None:
        if not self.best:
            return None
        _, kind, worst, bounded = self.best
        worst.wrong, worst.total = self.wrong, self.total
        picture = None
        if self._worst_output:
            worst.where, picture = self._worst_output.described(self.named)
        if self.together:
            of = f" of {worst.output}" if self.named else ""
            text = f"the values{of} are wrong as a whole: {self.together}"
            worst.together = True
            return Finding("failed", text, kind, worst=worst, picture=picture)
        limit = f" (bound {worst.bound})" if bounded else " (must be exact)"
        note = {"value": limit, "unwritten": " (the element was never written)"}.get(kind, "")
        place = f"{worst.output if self.named else ''}{worst.index}"
        text = f"{self.wrong:,} of {self.total:,} values wrong; worst at {place}: "
        text += f"got {worst.got}, want {worst.want}{note}"
        return Finding("failed", text, kind, worst=worst, picture=picture)


def shown(value: np.generic, dtype: str) -> str:
    """A number with enough digits to tell it from its neighbours in `dtype`."""
    if value.dtype == bool:
        return {0: "False", 1: "True"}.get(byte := int(value.view(np.uint8)), f"a bool of {byte}")
    if value.dtype.kind in "iu" or dtype not in FLOATS:
        return str(value)
    return f"{float(value):.{math.ceil(FORMATS[dtype].digits * math.log10(2)) + 1}g}"
