"""How precisely a library computes: the defaults, and what a binding may declare instead."""

from dataclasses import dataclass
from typing import Literal

FormatName = Literal["float16", "bfloat16", "tf32", "float32", "float64"]


@dataclass(frozen=True, kw_only=True)
class Precision:
    """A format is float16, bfloat16, tf32, float32 or float64."""

    working: FormatName | None = None
    """The format of each step. By default, narrower dtypes are computed in float32."""
    accumulator: FormatName | None = None
    """The format of running sums, if it is not `working`."""
    pairwise: bool = False
    """Sums are pairwise or compensated. Their error may then grow only with the log of their
    length."""
    inputs: FormatName | None = None
    """The format that inputs are rounded to first."""
    ulps: float | None = None
    """How far off an elementwise operator, or each function step, may be."""
    absolute: float = 0.0
    """Added to every bound, as for a table approximation."""
    normwise: float = 0.0
    """Added to every bound, in ULPs of the output's largest value or of the largest product of its
    first two inputs. Winograd's and FFT convolutions need it, with `exact_data: false` and
    `finite_only: true`. Those in our tests pass at 64."""
    flush_to_zero: bool = False
    """Subnormal inputs and results may count as zero."""
    finite_only: bool = False
    """Nothing is promised about NaN and infinity, so such cases are skipped."""
    signed_zeros: bool = True
    """If false, the sign of zero may be lost."""
    exact_data: bool = True
    """If false, sums of small integers may be rounded."""
    relative_tails: bool = True
    """If false, tiny values and gradients need be right only in absolute terms."""
    ties: Literal["first", "any"] = "first"
    """With `any`, any of the tied places is right. `quantize` may then add its zero point before it
    rounds a half."""

    def working_format(self, dtype: str) -> str:
        return self.working or ("float64" if dtype == "float64" else "float32")
