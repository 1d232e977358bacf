"""How precisely a library computes: the defaults, and what a binding may declare instead."""

from dataclasses import dataclass
from typing import Literal

FormatName = Literal["float16", "bfloat16", "tf32", "float32", "float64"]


@dataclass(frozen=True, kw_only=True)
class Precision:
    working: FormatName | None = None  # each step's format; float32 for narrower dtypes
    accumulator: FormatName | None = None  # that of running sums; `working` by default
    pairwise: bool = False  # sums are pairwise or compensated, so their error grows with log(n)
    inputs: FormatName | None = None  # what inputs are rounded to first
    ulps: float | None = None  # the limit of an elementwise operator, or of each function step
    absolute: float = 0.0  # added to every bound, as for a table approximation
    normwise: float = 0.0  # ULPs of an output's largest value or term, added to each of its bounds
    flush_to_zero: bool = False  # subnormal inputs and results may count as zero
    finite_only: bool = False  # nothing is promised about NaN and infinity
    signed_zeros: bool = True
    exact_data: bool = True  # whether sums of small integers must come out exact
    relative_tails: bool = True  # whether tiny values and gradients keep their digits
    ties: Literal["first", "any"] = "first"

    def working_format(self, dtype: str) -> str:
        return self.working or ("float64" if dtype == "float64" else "float32")
