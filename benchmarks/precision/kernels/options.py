"""How a kernel computes. The defaults are float32 throughout, and one rounding at the end."""

from dataclasses import dataclass

import numpy as np

from .formats import flushed, rounded, truncated

_LOG2E = np.float32(1 / np.log(2))


@dataclass(frozen=True)
class Options:
    dtype: str
    algorithm: str = ""  # welford, online, flash...; each kernel has a default
    order: str = "pairwise"  # of sums: or serial, blocked, lanes, split, tensor_core
    block: int = 32  # terms in a block, or the number of lanes
    inputs: str = "float32"  # the format that inputs, or a product's factors, are rounded to
    working: str = "float32"  # that of each step
    accumulator: str = "float32"  # that of running sums
    partials: str = "float32"  # that of a split sum's parts
    statistics: str = "float32"  # that of a row's mean, scale or total
    saved: str = "float32"  # that of the statistics that the backward pass reads
    through: str = "float32"  # a format that results pass through
    store: str = "nearest"  # or truncate, flush
    tile: int = 0  # if set, sums lose the terms after the last whole tile
    functions: str = "accurate"  # exp and rsqrt: or coarse (percents), rough (1e-3 or 1e-4)
    gain: float = 1.0  # a factor on results
    constant: float | None = None  # a value in place of results
    only: int | None = None  # the input whose gradient `gain` and `constant` apply to
    mistake: str = ""  # a wrong formula, which the kernel names

    def step(self, x):
        return rounded(x, self.working)

    def statistic(self, x):
        return rounded(self.step(x), self.statistics)

    def spoiled(self, x, place=None):
        if self.only not in (None, place):
            return x
        return (
            x * np.float32(self.gain) if self.constant is None else np.full_like(x, self.constant)
        )

    def stored(self, x, dtype=None):
        """The values that a tensor holds once `x` is written to it."""
        x, dtype = rounded(x, self.through), dtype or self.dtype
        if self.store == "truncate":
            return truncated(x, dtype)
        return rounded(flushed(x, dtype) if self.store == "flush" else x, dtype)

    def exp(self, x):
        if self.functions == "accurate":
            return self.step(np.exp(x))
        power = np.clip(x * _LOG2E, -160, 160)
        whole = np.floor(power)
        f = power - whole
        if self.functions == "coarse":
            return np.exp2(whole) * (1 + f)
        return np.exp2(whole) * (1 + f * (0.6951 + f * (0.2262 + f * 0.0787)))

    def rsqrt(self, x):
        if self.functions == "accurate":
            return self.step(1 / self.step(np.sqrt(x)))
        guess = (0x5F3759DF - (np.asarray(x).view(np.int32) >> 1)).view(np.float32)
        if self.functions == "rough":
            guess = guess * (1.5 - 0.5 * x * guess * guess)
        return np.where(np.isfinite(x), guess, 1 / np.sqrt(x))
