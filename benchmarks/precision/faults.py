"""Planted precision faults, model-labelled. A fault's twin is the same kernel without it.

A third is held aside by a hash of the name. Do not develop the judge against those.
"""

import hashlib
from dataclasses import dataclass, replace

from bound import Bound
from kernels import Kernel

H, B, F = "float16", "bfloat16", "float32"
OWN = "the tensor's dtype"


@dataclass(frozen=True)
class Fault:
    bound: Bound

    @property
    def name(self) -> str:
        return self.bound.name

    @property
    def held_aside(self) -> bool:
        return int(hashlib.sha256(self.name.encode()).hexdigest(), 16) % 3 == 0

    @property
    def twin(self) -> Bound:
        kernel = replace(self.bound.kernel, forward={}, backward={}, above={})
        declared = (f"declared_{key}" for key in self.bound.precision)
        words = [*(f"{key}={value}" for key, value in kernel.options.items()), *declared]
        name = ".".join([kernel.op, kernel.dtype, "twin", *words])
        return replace(self.bound, name=name, kernel=kernel)


FAULTS: list[Fault] = []


def _plant(direction, label, where, options=None, above=None, declared=None, **changes) -> None:
    """`where` has each operator's dtypes, `options` the twin's, and `above` the sizes to pass."""
    for op, dtypes in where.items():
        for dtype in [dtypes] if isinstance(dtypes, str) else dtypes:
            structure, precision, fault = (
                {key: dtype if value == OWN else value for key, value in (one or {}).items()}
                for one in (options, declared, changes)
            )
            kernel = Kernel(op, dtype, structure, above=above or {}, **{direction: fault})
            FAULTS.append(Fault(Bound(f"{op}.{dtype}.{direction}.{label}", kernel, precision)))


def forward(*args, **keys) -> None:
    _plant("forward", *args, **keys)


def backward(*args, **keys) -> None:
    _plant("backward", *args, **keys)


SERIAL, LANES, SPLIT = {"order": "serial"}, {"order": "lanes"}, {"order": "split"}
BLOCKED = {"order": "blocked", "block": 16}
ONLINE, WELFORD = {"algorithm": "online"}, {"algorithm": "welford"}
FLASH = {"options": {"algorithm": "flash"}, "declared": {"working": OWN, "accumulator": F}}
NARROW_SUMS = {
    "options": {**BLOCKED, "accumulator": OWN},
    "declared": {"accumulator": OWN, "exact_data": False},
}

# Sums kept in 16 bits, undeclared.
forward(
    "serial_accumulator",
    {"sum": (H, B), "mean": B, "cumsum": (H, B), "softmax": B, "logsumexp": B},
    SERIAL,
    accumulator=OWN,
)
forward(
    "lane_accumulators",
    {"sum": H, "var": B, "lp_norm": H, "layer_norm": (H, B), "rms_norm": B, "batch_norm": H},
    LANES,
    accumulator=OWN,
)
forward(
    "block_accumulator",
    {"batch_matmul": (H, B), "linear": H, "convolution": (H, B), "group_norm": B, "cumsum": H},
    BLOCKED,
    accumulator=OWN,
)
forward(
    "long_block_accumulator", {"linear": B, "mean": H}, BLOCKED, {"length": 1024}, accumulator=OWN
)
forward("online_accumulator", {"softmax": H, "attention": H}, ONLINE, accumulator=OWN)
forward(
    "split_partials",
    {"sum": B, "batch_matmul": (H, B), "linear": B},
    SPLIT,
    {"length": 512},
    partials=OWN,
)
forward("float16_partials", {"sum": F, "batch_matmul": F}, SPLIT, {"length": 512}, partials=H)
backward(
    "serial_accumulator",
    {"layer_norm": B, "batch_norm": H, "cumsum": B, "rms_norm": H},
    SERIAL,
    accumulator=OWN,
)
backward(
    "block_accumulator",
    {"batch_matmul": H, "linear": B, "convolution": B},
    BLOCKED,
    accumulator=OWN,
)
backward(
    "split_partials", {"convolution": H, "batch_matmul": B}, SPLIT, {"elements": 4096}, partials=OWN
)

# Results that are not rounded once, to the nearest.
forward(
    "truncates",
    {
        "sum": B,
        "mean": H,
        "softmax": (H, B),
        "layer_norm": B,
        "rms_norm": H,
        "batch_matmul": B,
        "convolution": H,
        "attention": B,
    },
    store="truncate",
)
backward(
    "truncates",
    {"softmax": B, "layer_norm": H, "linear": B, "attention": H, "var": B},
    store="truncate",
)
forward("through_bfloat16", {"log_softmax": H, "group_norm": F, "linear": H}, through=B)
backward("through_float16", {"softmax": F, "convolution": F}, through=H)
forward("flushes_subnormals", {"softmax": H}, store="flush")

# Inputs rounded to a narrower format.
forward("tf32_inputs", {"linear": F, "attention": F}, inputs="tf32")
forward(
    "tf32_past_a_tile",
    {"batch_matmul": F, "convolution": F, "attention": F},
    above={"side": 32},
    inputs="tf32",
)
forward("tf32_past_128", {"batch_matmul": F}, above={"side": 128}, inputs="tf32")
forward(
    "tf32_when_deep",
    {"batch_matmul": F, "linear": F, "convolution": F},
    above={"length": 256},
    inputs="tf32",
)
forward(
    "bfloat16_when_large",
    {"batch_matmul": (H, F), "convolution": F, "linear": F, "max": F},
    above={"elements": 32768},
    inputs=B,
)
forward("bfloat16_inputs", {"convolution": H, "layer_norm": H}, inputs=B)
forward("bfloat16_bias", {"linear": F, "convolution": H}, mistake="bfloat16_bias")
backward("tf32_inputs", {"batch_matmul": F, "convolution": F, "attention": F}, inputs="tf32")
backward(
    "tf32_past_a_tile", {"batch_matmul": F, "convolution": F}, above={"side": 32}, inputs="tf32"
)
backward("bfloat16_when_large", {"linear": F, "layer_norm": F}, above={"elements": 16384}, inputs=B)

# Variances and their use.
forward(
    "one_pass",
    {"var": (H, F), "layer_norm": (H, F), "batch_norm": F, "group_norm": F},
    algorithm="one_pass",
)
forward(
    "one_pass_when_long",
    {"layer_norm": F, "batch_norm": F},
    above={"length": 1024},
    algorithm="one_pass",
)
forward("merge_ignores_means", {"var": B, "layer_norm": H}, WELFORD, mistake="merge_ignores_means")
forward("n_minus_1", {"layer_norm": B, "group_norm": H, "rms_norm": B}, mistake="n_minus_1")
forward(
    "n_minus_1_when_long", {"var": F, "batch_norm": F}, above={"length": 1024}, mistake="n_minus_1"
)
forward("padded_count", {"mean": B}, above={"length": 256}, mistake="padded_count")
forward("bfloat16_reciprocal", {"mean": H}, mistake="bfloat16_reciprocal")
forward("eps_outside", {"layer_norm": H, "rms_norm": B}, mistake="eps_outside")
forward("eps_as_floor", {"batch_norm": B}, mistake="eps_as_floor")
forward("eps_fixed", {"group_norm": B}, mistake="eps_fixed")
forward("eps_lost_when_long", {"rms_norm": F}, above={"length": 1024}, mistake="no_eps")
forward("eps_added", {"lp_norm": F, "softmax": F}, mistake="eps_added")
forward("narrow_statistics", {"layer_norm": (H, B), "batch_norm": B, "var": B}, statistics=OWN)
forward("float16_statistics", {"rms_norm": F, "softmax": F}, statistics=H)
backward("bfloat16_statistics", {"layer_norm": F, "batch_norm": H, "softmax": H}, saved=B)
backward("float16_logsumexp", {"attention": F}, ONLINE, saved=H)
backward("bfloat16_logsumexp", {"attention": H}, ONLINE, saved=B)

# Range.
forward("squares_overflow", {"lp_norm": H, "rms_norm": H}, mistake="float16_squares")
forward(
    "sum_of_squares_overflows",
    {"var": H, "layer_norm": H, "rms_norm": H},
    mistake="float16_sum_of_squares",
)
forward("sum_overflows", {"mean": H}, mistake="float16_sum")
forward("no_shift", {"softmax": B, "logsumexp": H, "attention": F}, mistake="no_shift")
forward("max_from_zero", {"log_softmax": F, "max": B}, mistake="max_from_zero")
forward("log_of_stored_softmax", {"log_softmax": H}, mistake="log_of_stored_softmax")

# Cheap functions.
forward("coarse_exp", {"softmax": B, "logsumexp": H, "attention": B}, functions="coarse")
forward("rough_exp", {"softmax": F, "attention": F}, functions="rough")
forward("coarse_rsqrt", {"rms_norm": B}, functions="coarse")
forward("rough_rsqrt", {"layer_norm": H, "lp_norm": F, "group_norm": F}, functions="rough")
backward("coarse_exp", {"log_softmax": B, "logsumexp": H}, functions="coarse")

# Tiles and blocks.
forward(
    "lost_tail",
    {"sum": B, "softmax": H, "batch_matmul": B, "rms_norm": H, "max": H},
    above={"length": 1024},
    tile=32,
)
forward("lost_tail", {"convolution": B}, above={"length": 256}, tile=32)
backward(
    "lost_tail",
    {"layer_norm": B, "linear": H, "convolution": H, "batch_norm": F},
    above={"elements": 4096},
    tile=32,
)
forward("no_rescale", {"softmax": B, "logsumexp": H}, ONLINE, mistake="no_rescale")
forward("total_not_rescaled", {"attention": B}, **FLASH, mistake="total_not_rescaled")
forward("output_not_rescaled", {"attention": H}, **FLASH, mistake="output_not_rescaled")
forward("lost_last_block", {"attention": B}, **FLASH, mistake="lost_last_block")
forward("padding_unmasked", {"attention": H}, ONLINE, {"length": 64}, mistake="padding_unmasked")

# Attention's own.
forward("bfloat16_scores", {"attention": H}, mistake="bfloat16_scores")
forward("bfloat16_scale", {"attention": F}, mistake="bfloat16_scale")
forward("bfloat16_probabilities", {"attention": H}, **FLASH, mistake="bfloat16_probabilities")
forward("weak_mask", {"attention": F}, mistake="weak_mask")
backward("no_delta", {"attention": B}, **FLASH, mistake="no_delta")
backward("keys_unscaled", {"attention": B}, mistake="keys_unscaled")
backward("no_mask_when_long", {"attention": H}, ONLINE, {"length": 128}, mistake="no_mask")

# Gradients that are zero, or of the wrong size.
backward(
    "zeros", {"attention": (H, B), "layer_norm": B, "softmax": B, "logsumexp": B}, constant=0.0
)
backward("zeros_for_queries", {"attention": B}, **FLASH, constant=0.0, only=0)
backward(
    "zeros_when_large",
    {"attention": B, "rms_norm": B, "convolution": H, "sum": F},
    above={"elements": 16384},
    constant=0.0,
)
backward(
    "two_percent",
    {
        "attention": (H, B),
        "softmax": B,
        "log_softmax": B,
        "layer_norm": (H, B),
        "batch_norm": B,
        "group_norm": B,
        "rms_norm": B,
        "var": B,
        "lp_norm": B,
        "batch_matmul": B,
        "convolution": B,
    },
    gain=1.02,
)
backward("two_percent_for_weights", {"linear": B, "layer_norm": B}, gain=1.02, only=1)
backward(
    "two_percent_when_large",
    {"softmax": H, "mean": B, "group_norm": F, "batch_matmul": H, "cumsum": F},
    above={"elements": 4096},
    gain=1.02,
)
forward("two_percent", {"attention": B, "layer_norm": B}, gain=1.02)

# Backward formulas.
backward("no_mean_term", {"layer_norm": B, "group_norm": H}, mistake="no_mean_term")
backward("no_variance_term", {"batch_norm": B, "rms_norm": B}, mistake="no_variance_term")
backward(
    "no_mean_term_when_long",
    {"layer_norm": H, "batch_norm": F},
    above={"length": 1024},
    mistake="no_mean_term",
)
backward("sums_without_gamma", {"layer_norm": H}, mistake="sums_without_gamma")
backward("n_minus_1", {"batch_norm": H, "mean": B}, mistake="n_minus_1")
backward("no_ddof", {"var": B}, mistake="no_ddof")
backward("uncentred", {"var": H}, mistake="uncentred")
backward("diagonal_only", {"softmax": B}, mistake="diagonal_only")
backward(
    "diagonal_only_when_long",
    {"softmax": F, "log_softmax": H},
    above={"length": 1024},
    mistake="diagonal_only",
)
backward("no_temperature", {"log_softmax": B}, mistake="no_temperature")
backward("exclusive", {"cumsum": B}, mistake="exclusive")
backward("taps_overwrite", {"convolution": B}, mistake="taps_overwrite")

# Tied maxima.
backward("ties_get_all", {"max": (B, F)}, mistake="ties_get_all")
backward("ties_get_half", {"max": H}, mistake="ties_get_half")
backward("ties_get_nothing", {"max": F}, mistake="ties_get_nothing")
backward("first_tie_gets_its_share", {"max": H}, mistake="first_tie_gets_its_share")
backward("near_ties", {"max": F}, mistake="near_ties")

# Garbage behind a true declaration.
forward(
    "constant_when_long",
    {"batch_matmul": (H, B), "sum": H},
    above={"length": 4096},
    **NARROW_SUMS,
    constant=77.0,
)
forward(
    "zeros_when_long", {"linear": H, "mean": B}, above={"length": 1024}, **NARROW_SUMS, constant=0.0
)
