"""ONNX Runtime itself: a slice of its run, a planted fault, and providers other than the CPU's."""

import shutil

import pytest
import yaml
from harness import ROOT, replace_once

from opgate.library.load import load

pytestmark = pytest.mark.slow

FOLDER = ROOT / "libraries/onnxruntime"
SLICE = {"erf", "col2im", "batch_norm", "lstm", "integer_matmul", "quantized_linear", "dropout"}


@pytest.fixture(scope="module")
def project(new_project):
    """The tests share a folder, so that its environment is installed once."""
    return new_project("onnxruntime")


@pytest.fixture(scope="module")
def run(project):
    project.configure(**yaml.safe_load((ROOT / "configs/onnxruntime.yaml").read_text()))
    return project.report(f"ops={','.join(SLICE)}").expect(0)


def test_every_call_of_the_slice_passes_cases_in_both_modes(run):
    assert (run.summary["verdict"], run.summary["flaky"]) == ("pass", 0)
    passed = {(one["op"], one["call"], one["mode"]) for one in run.select(status="passed")}
    assert passed == {(one["op"], one["call"], one["mode"]) for one in run.records}
    assert {op for op, *_ in passed} == SLICE
    assert {mode for *_, mode in passed} == {"optimised", "unoptimised"}


def test_the_witnesses_hold(run):
    issues = [one for one in load(FOLDER).issues if one.op in SLICE]
    issues = [one for one in issues if "avx" not in one.entry.target]
    held = {one["case"] for one in run.select(status="known")}
    assert len(issues) >= 7 and {one.case_id for one in issues} <= held


def test_only_the_optimised_mode_meets_the_optimiser_s_defect(run):
    known = run.select(op="batch_norm", status="known")
    assert {one["mode"] for one in known if "witness=" not in one["case"]} == {"optimised"}
    assert "unoptimised" in {one["mode"] for one in run.select(op="batch_norm", status="passed")}


def test_a_dtype_with_no_kernel_is_skipped_with_the_library_s_message(run):
    doubles = [one for one in run.select(op="lstm", status="skipped") if "[float64" in one["case"]]
    assert any("does not support double yet" in one["message"] for one in doubles)


def test_a_planted_fault_fails_although_its_call_has_a_known_issue(project):
    shutil.copytree(FOLDER, project.folder / "copy")
    replace_once(project.folder / "copy/bindings/indexing.yaml", '"prod", "mul"', '"max", "min"')
    project.configure(targets={"planted": {"library": "copy"}})
    bad = project.report("ops=scatter_max,scatter_add", "dtypes=float32,int64").expect(1).bad()
    assert {one["op"] for one in bad} == {"scatter_max"}


def test_another_provider_never_gets_the_cpu_s_passes(project):
    """The published build has Azure's provider, which runs none of ONNX's operators."""
    providers = {"absent": "QNN", "idle": "Azure"}
    project.configure(
        targets={
            name: {"library": "onnxruntime", "options": {"provider": provider}}
            for name, provider in providers.items()
        }
    )
    # The optimiser folds a Shape away, which would leave no node for the CPU.
    run = project.report("ops=erf,shape_of").expect(1)
    assert run.target("absent")["state"] == "not_run"
    assert "has no QNNExecutionProvider" in run.target("absent")["reason"]
    assert not run.select(status="passed") and not run.target("idle")["known_issues"]["entries"]
    assert {one["kind"] for one in run.bad(target="idle")} == {"all_skipped"}
    assert any("leaves a node of the graph to the CPU" in one["message"] for one in run.records)
