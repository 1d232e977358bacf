"""A program, and its id: `transpose[int32,2x3,normal] | sum[int32,3x2,axis=0,normal]`."""

from dataclasses import dataclass

from opgate.spec.case import Case

SEPARATOR = " | "
MAX_STEPS = 8


@dataclass(frozen=True)
class Program:
    """Cases in a row. Each one's first output takes the place of the next one's first input."""

    steps: tuple[Case, ...]

    @property
    def id(self) -> str:
        return SEPARATOR.join(step.id for step in self.steps)
