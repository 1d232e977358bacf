"""PyTorch itself: a whole run on the CPU, and the CUDA set-up against a stand-in for the device."""

import json
import os
import subprocess

import pytest
import yaml
from harness import ROOT, need
from harness import TORCH_PYTHON as PYTHON

from opgate.config.load import load
from opgate.config.plan import Sources

pytestmark = pytest.mark.slow

CONFIG = ROOT / "configs" / "torch.yaml"


@pytest.fixture(scope="module")
def run(new_project):
    need(str(PYTHON))
    project, targets = new_project("torch"), yaml.safe_load(CONFIG.read_text())["targets"]
    project.configure(targets={k: {**v, "python": str(PYTHON)} for k, v in targets.items()})
    # The known issues have not been checked against oneDNN's kernels for AMX and AVX512-FP16.
    most = os.environ.get("ONEDNN_MAX_CPU_ISA", "AVX512_CORE_BF16")
    return project.report(ONEDNN_MAX_CPU_ISA=most).expect(0)


@pytest.fixture(scope="module")
def library():
    return load(Sources([CONFIG])).targets["torch"].library


def passing(run, **wanted):
    return run.select(target="torch", status="passed", **wanted)


def test_the_run_is_green_and_steady(run):
    assert (run.summary["verdict"], run.summary["flaky"]) == ("pass", 0)


def test_every_bound_operator_runs(run, library):
    assert {record["op"] for record in passing(run)} == set(library.bindings)
    assert not run.target("torch")["not_checked"]
    assert len(library.bindings) >= 280


def test_gradients_and_bfloat16_run(run):
    gradients = passing(run, check="gradient")
    for wanted in ("grad=write]", "grad=add]", "null", "[bfloat16"):
        assert len({one["op"] for one in gradients if wanted in one["case"]}) >= 150, wanted
    assert len({one["op"] for one in passing(run) if "[bfloat16" in one["case"]}) >= 200


def test_the_gpu_target_is_not_run_and_says_why(run):
    target = run.target("torch-cuda")
    assert target["state"] == "not_run"
    assert "without CUDA" in target["reason"] or "no GPU" in target["reason"]


@pytest.mark.parametrize(
    ("op", "switch"), [("matmul_product", "matmul"), ("convolution", "conv"), ("lstm", "rnn")]
)
def test_tf32_is_declared_where_its_switch_is_on(library, op, switch):
    (binding,) = library.bindings[op]

    def declared(dtype, *on):
        facts = {f"tf32_{one}": "on" if one in on else "off" for one in ("matmul", "conv", "rnn")}
        return binding.precision({"dtype": dtype, "facts": facts}).inputs

    assert declared("float32", switch) == "tf32"
    assert declared("float64", switch) is None
    assert declared("float32", *{"matmul", "conv", "rnn"} - {switch}) is None


# Runs the set-up with PyTorch's real switches, and made-up answers from torch.cuda.
WITH_A_STAND_IN = """
import json, sys
from pathlib import Path
import torch

class Fatal(Exception):
    pass

def set_up(gpu, capability, **options):
    torch.cuda.get_device_capability = lambda device: capability
    names = {"gpu": gpu, "options": options, "facts": {}, "Fatal": Fatal}
    for file in sys.argv[1:]:
        exec(Path(file).read_text(), names)
    return names

def tf32(*args, **options):
    facts = set_up(*args, **options)["facts"]
    return [name for name in ("matmul", "conv", "rnn") if facts[f"tf32_{name}"] == "on"]

def fail(*args):
    raise RuntimeError("CUDA error")

def ending(wait):
    torch.cuda.synchronize = wait
    try:
        with set_up(0, (9, 0))["on_device"]():
            fail()
    except Exception as error:
        return type(error).__name__

torch.version.cuda = "13.0"
torch.cuda.device_count = lambda: 1
torch.cuda.set_device = lambda device: None
torch.cuda.get_device_name = lambda device: "a card"
print(json.dumps({
    "default": tf32(0, (9, 0)),
    "on": tf32(0, (9, 0), tf32="on"),
    "on, before Ampere": tf32(0, (7, 5), tf32="on"),
    "on, on the CPU": tf32(None, None, tf32="on"),
    "off": tf32(0, (9, 0), tf32="off"),
    "gpu": set_up(0, (9, 0))["facts"]["gpu"],
    "passing error": ending(lambda device: None),
    "sticky error": ending(fail),
}))
"""


def test_the_cuda_set_up_reports_tf32_and_sticky_errors():
    need(str(PYTHON))
    files = ["templates/frameworks/torch/device.py", "libraries/torch/support/switches.py"]
    command = [PYTHON, "-c", WITH_A_STAND_IN, *(ROOT / name for name in files)]
    env = {name: value for name, value in os.environ.items() if "TF32" not in name}
    assert json.loads(subprocess.check_output(command, env=env)) == {
        "default": ["conv", "rnn"],
        "on": ["matmul", "conv", "rnn"],
        "on, before Ampere": [],
        "on, on the CPU": [],
        "off": [],
        "gpu": "a card",
        "passing error": "RuntimeError",
        "sticky error": "Fatal",
    }
