"""examples/triton: under Triton's interpreter, with planted faults, and compiled for GPUs."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from harness import ROOT, TORCH_PYTHON, leave_out, need, replace_once

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/triton"

# Each has the operator, the check that must see it, the right code and the wrong code.
FAULTS = {
    "lost_rescale": ("attention", "forward", "out * rescale[:, None] +", "out +"),
    "mask_off_by_one": (
        "attention",
        "forward",
        "<= rows[:, None] + reach",
        "< rows[:, None] + reach",
    ),
    "narrow_accumulator": (
        "attention",
        "forward",
        "        peak = new_peak\n",
        "        peak, out = new_peak, out.to(q.dtype).to(tl.float32)\n",
    ),
    "one_head_of_a_group": (
        "attention",
        "gradient",
        "key_head * group + member",
        "key_head * group",
    ),
    "unscaled_keys": ("attention", "gradient", "d_k * scale", "d_k"),
    "padding_counted": ("rms_norm", "forward", "/ width + eps", "/ COLUMNS + eps"),
    "offset_forgotten": ("rms_norm", "gradient", "d_out * weight", "d_out * (weight - offset)"),
}
MODULES = {"attention": "flash_attention", "rms_norm": "rms_norm"}
# The interpreter is slow, so each fault meets only a few of its operator's cases.
LEFT_OUT = {
    "attention": "q.shape[2] != k.shape[2] or k.shape[2] != 67",
    "narrow_accumulator": "k.shape[2] != 1091 or causal",  # it takes many tiles to show
    "rms_norm": "x.shape != (3, 40)",
}


@pytest.fixture(autouse=True, scope="module")
def _triton():
    need(str(TORCH_PYTHON))
    if subprocess.run([TORCH_PYTHON, "-c", "import triton"], capture_output=True).returncode:
        leave_out("Triton")


@pytest.fixture
def example(project):
    shutil.copytree(EXAMPLE / "kernels", project.folder / "kernels")
    targets = yaml.safe_load((EXAMPLE / "config.yaml").read_text())["targets"]
    project.configure(targets={k: {**v, "python": str(TORCH_PYTHON)} for k, v in targets.items()})
    return project


def test_it_is_green_under_the_interpreter(example):
    run = example.report().expect(0)
    for op in MODULES:
        for check in ("forward", "gradient"):
            passed = run.select(op=op, check=check, status="passed")
            for dtype in ("float16", "float32"):
                assert sum(f"[{dtype}" in one["case"] for one in passed) >= 10, (op, check, dtype)
    assert not run.select(status="known")
    assert "precision" not in (EXAMPLE / "kernels/bindings.yaml").read_text()
    assert run.target("cuda")["state"] == "not_run"


def test_planted_faults_fail(example):
    folder = example.folder / "kernels"
    calls = yaml.safe_load((folder / "bindings.yaml").read_text())["operators"]
    operators = {op: [] for op in calls}
    for name, (op, check, right, wrong) in FAULTS.items():
        replace_once(shutil.copy(folder / f"{MODULES[op]}.py", folder / f"{name}.py"), right, wrong)
        when = f"{LEFT_OUT.get(name, LEFT_OUT[op])} or bool(grad) != {check == 'gradient'}"
        limit = {"when": when, "reason": "A few cases show it."}
        operators[op].append({"name": name, "call": f"{name}.{calls[op]}", "unsupported": limit})
    keys = {"framework": "triton", "prelude": f"import {', '.join(FAULTS)}", "fork": True}
    example.library("kernels", operators, dtypes=["float16"], **keys)
    bad = example.report("only=interpreter").expect(1).bad()
    assert {(one["call"], one["check"]) for one in bad if one["kind"] == "value"} == {
        (name, check) for name, (_, check, *_) in FAULTS.items()
    }


TUNED = """
import torch, triton, triton.language as tl

@triton.autotune([triton.Config({"BLOCK": 1024}), triton.Config({"BLOCK": 4096})], key=["size"])
@triton.jit
def kernel(X, Out, size, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(Out + places, tl.abs(tl.load(X + places, places < size)), places < size)

def magnitude(x):
    out = torch.empty_like(x)
    kernel[lambda chosen: (triton.cdiv(x.numel(), chosen["BLOCK"]),)](x, out, x.numel())
    return out
"""


def test_an_autotuned_kernel_is_interpreted(example):
    example.write("kernels/tuned.py", TUNED)
    example.library(
        "kernels", {"abs": "tuned.magnitude(x)"}, framework="triton", prelude="import tuned"
    )
    done = example.opgate("replay", "interpreter", "abs[float32,1025,normal]").expect(0)
    assert "passed" in done.output.lower()


def test_the_kernels_compile_for_ampere_and_hopper(example):
    script = Path(__file__).with_name("compile_for_gpus.py")
    cache = str(example.folder / "cache")
    done = example.run(TORCH_PYTHON, script, "kernels", 80, 90, TRITON_CACHE_DIR=cache).expect(0)
    made = [json.loads(line) for line in done.output.splitlines() if line.startswith("{")]
    for capability in (80, 90):
        assert len({one["kernel"] for one in made if one["capability"] == capability}) == 5
    # The least shared memory that a block may have on any GPU since Ampere.
    assert all(one["bytes"] and one["shared"] <= 99 << 10 and not one["tf32"] for one in made)
