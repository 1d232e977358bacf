"""Has Triton interpret its kernels on a CPU target, since it compiles only for GPUs."""

import functools
import os

if gpu is None:
    os.environ["TRITON_INTERPRET"] = "1"  # which Triton reads as it is imported

import triton

facts["triton"] = triton.__version__
facts["triton_interpreter"] = "on" if os.environ.get("TRITON_INTERPRET") == "1" else "off"

if gpu is None:
    # The autotuner's own timer needs a GPU. Given equal times, it takes the first configuration.
    triton.autotune = functools.partial(triton.autotune, do_bench=lambda call, quantiles: [0.0] * 3)
