"""`quick` catches a sample of the bugs planted in model kernels, and passes the honest ones."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

RUN = Path(__file__).parents[2] / "benchmarks/precision/model_bugs.py"
BUGS = [
    "attention.bfloat16.causal_sees_the_next",
    "attention.bfloat16.heads_grouped_by_remainder",
    "attention.bfloat16.last_tile_not_rescaled",
    "attention.bfloat16.narrow_accumulator",
    "attention.bfloat16.no_delta",
    "cross_entropy.bfloat16.ignored_labels_counted",
    "quantized_linear.bfloat16.last_block_has_the_scale_before",
    "rms_norm.bfloat16.narrow_lanes",
    "rope.bfloat16.stale_table",
]
HONEST = ["attention.bfloat16.honest", "rms_norm.bfloat16.honest", "rope.bfloat16.honest"]


@pytest.mark.slow
def test_quick_catches_the_bugs_and_passes_honest_kernels():
    names = f"^({'|'.join(map(re.escape, BUGS + HONEST))})$"
    done = subprocess.run(
        [sys.executable, RUN, names, "--quick-only"], capture_output=True, text=True, check=False
    )
    wanted = f"caught {len(BUGS)} of {len(BUGS)}, failed 0 of {len(HONEST)} honest"
    assert wanted in done.stdout, done.stdout + done.stderr
