"""`quick` catches a sample of the planted precision faults, and passes their twins."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import TORCH_PYTHON, need

RUN = Path(__file__).parents[2] / "benchmarks/precision/run.py"
FAULTS = [
    "attention.bfloat16.backward.zeros",
    "batch_matmul.bfloat16.forward.constant_when_long",
    "batch_matmul.float16.forward.split_partials",
    "batch_matmul.float32.forward.tf32_past_128",
    "convolution.float32.forward.bfloat16_when_large",
    "layer_norm.float16.forward.lane_accumulators",
    "linear.float16.forward.zeros_when_long",
    "max.float32.backward.ties_get_all",
    "softmax.bfloat16.backward.two_percent",
    "softmax.float16.forward.truncates",
    "sum.float32.backward.zeros_when_large",
    "var.float32.forward.one_pass",
]


@pytest.mark.slow
def test_quick_catches_the_faults_and_passes_their_twins():
    names = f"^({'|'.join(map(re.escape, FAULTS))})$"
    done = subprocess.run(
        [sys.executable, RUN, names, "--quick-only"], capture_output=True, text=True, check=False
    )
    wanted = f"caught {len(FAULTS)} of {len(FAULTS)}, failed 0 of"
    assert wanted in done.stdout, done.stdout + done.stderr


@pytest.mark.slow
def test_honest_kernels_pass_in_numpy_and_in_pytorch():
    need(str(TORCH_PYTHON))
    names = r"gelu.float32.float16_table|^cumsum.bfloat16.*torch"
    command = [sys.executable, RUN.with_name("honest.py"), "0", "0", names, "--no-tiled"]
    done = subprocess.run(
        [*command, "--torch", TORCH_PYTHON], capture_output=True, text=True, check=False
    )
    assert "0 of 2 kernels failed" in done.stdout, done.stdout + done.stderr
