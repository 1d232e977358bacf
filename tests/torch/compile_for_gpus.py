"""Compiles the Triton example's kernels for a GPU that is not there, and launches none.

Arguments: the kernels' folder, and compute capabilities such as 90. It needs Triton.
"""

import json
import sys
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

sys.path.insert(0, sys.argv[1])
from flash_attention import flash_attention
from rms_norm import rms_norm

launch = triton.JITFunction.run


def compile_only(kernel, *args, warmup, **options):
    """By the usual path, on which an argument of 1 becomes a constant."""
    made = launch(kernel, *args, warmup=True, **options)
    found = {
        "kernel": f"{kernel.__module__}.{kernel.__name__}",
        "capability": made.metadata.target.arch,
        "bytes": len(made.asm["cubin"]),
        "shared": made.metadata.shared,
        "tf32": ".tf32" in made.asm["ptx"],
    }
    print(json.dumps(found), flush=True)


def both_ways(function, dtype, *shapes):
    out = function(*(torch.zeros(one, dtype=dtype, requires_grad=True) for one in shapes))
    out.backward(torch.zeros_like(out))


triton.JITFunction.run = compile_only
for capability in map(int, sys.argv[2:]):
    stand_in = SimpleNamespace(
        get_current_device=lambda device=capability: device,
        get_current_stream=lambda device: 0,
        get_current_target=lambda arch=capability: GPUTarget("cuda", arch, 32),
    )
    triton.runtime.driver.set_active(stand_in)
    both_ways(flash_attention, torch.bfloat16, (1, 4, 67, 128), *[(1, 2, 67, 128)] * 2)
    both_ways(flash_attention, torch.float32, *[(1, 1, 1, 1)] * 3)
    both_ways(rms_norm, torch.float16, (3, 40), (40,))
