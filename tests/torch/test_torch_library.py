"""PyTorch itself: a whole run on the CPU, and what it declares for a GPU."""

import os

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
