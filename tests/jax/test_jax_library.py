"""JAX itself: a slice of its run, planted faults, and what each mode hands to XLA."""

import os
import shutil
from pathlib import Path

import pytest
import yaml
from harness import ROOT, need

from opgate.library.load import load

pytestmark = pytest.mark.slow

PYTHON = Path(os.environ.get("OPGATE_JAX_PYTHON", ROOT / ".venv/jax/bin/python")).absolute()
FOLDER = ROOT / "libraries/jax"
SLICE = {"i0", "relu6", "searchsorted"}
MODES = {"jit", "eager"}


def configure(project, **keys):
    need(str(PYTHON))
    target = yaml.safe_load((ROOT / "configs/jax.yaml").read_text())["targets"]["jax"]
    project.configure(targets={"jax": {**target, "python": str(PYTHON), **keys}})
    return project


@pytest.fixture(scope="module")
def run(new_project):
    return configure(new_project("jax")).report(f"ops={','.join(SLICE)}").expect(0)


def test_every_operator_of_the_slice_passes_cases_in_both_modes(run):
    assert (run.summary["verdict"], run.summary["flaky"]) == ("pass", 0)
    passed = {(one["op"], one["mode"]) for one in run.select(status="passed")}
    assert passed == {(op, mode) for op in SLICE for mode in MODES}


@pytest.mark.parametrize("request_", ["write", "add", "null"])
def test_gradients_pass_in_both_modes(run, request_):
    passed = run.select(status="passed", check="gradient")
    assert {one["mode"] for one in passed if f"grad={request_}]" in one["case"]} == MODES


def test_the_witnesses_hold(run):
    issues = [one for one in load(FOLDER).issues if one.op in SLICE]
    held = {one["case"] for one in run.select(status="known")}
    assert len(issues) >= 3 and {one.case_id for one in issues} <= held


def test_many_operators_are_bound():
    assert len(load(FOLDER).bindings) >= 150


PLANTED = """
format: 1
defaults: {dtypes: [float32]}
operators:
  relu6: nn.relu6(x) * 1.001
  hardswish: too_steep(x)
  isnan: report_how_it_runs(x)
"""

# Tracing only records a callback. It is the compiled program that calls it.
PROBE = """
too_steep = jax.custom_jvp(lambda x: nn.hard_swish(x))
too_steep.defjvps(lambda tangent, _, x: 1.001 * jax.jvp(nn.hard_swish, [x], [tangent])[1])

def report_how_it_runs(x):
    def report():
        raise RuntimeError("the compiled program ran")

    if isinstance(x, jax.core.Tracer):
        jax.debug.callback(report)
        return jnp.isnan(x)
    raise RuntimeError("the call got values")
"""


@pytest.fixture(scope="module")
def planted(new_project):
    project = configure(new_project("jax-planted"), library="copy")
    copy = project.folder / "copy"
    shutil.copytree(FOLDER, copy, ignore=shutil.ignore_patterns("bindings", "known_issues"))
    project.write("copy/bindings/planted.yaml", PLANTED)
    project.write("copy/support/probe.py", PROBE)
    return project.report().expect(1)


def test_a_planted_fault_fails_in_both_modes(planted):
    assert {one["mode"] for one in planted.bad(op="relu6", check="forward")} == MODES


def test_a_fault_in_the_gradient_alone_fails_in_both_modes(planted):
    assert planted.statuses(op="hardswish", check="forward") == {"passed"}
    assert {one["mode"] for one in planted.bad(op="hardswish", check="gradient")} == MODES


@pytest.mark.parametrize(
    ("mode", "message"), [("jit", "CpuCallback error"), ("eager", "the call got values")]
)
def test_only_jit_traces_the_call_and_runs_it_compiled(planted, mode, message):
    ran = [one for one in planted.select(op="isnan", mode=mode) if one["status"] != "skipped"]
    assert ran and all(message in one["message"] for one in ran)


def test_the_target_is_not_run_where_jit_is_switched_off(new_project):
    project = configure(new_project("jax-no-jit"), env={"JAX_DISABLE_JIT": "1"})
    target = project.report("ops=isnan").expect(1).target("jax")
    assert target["state"] == "not_run" and "JAX_DISABLE_JIT" in target["reason"]
