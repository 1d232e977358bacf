"""Options that a binding leaves out, and calls that have no answer."""

import pytest
from harness import python_target

pytestmark = pytest.mark.slow

NORM = "x / np.sqrt(np.mean(x * x, -1, keepdims=True) + eps) * %s"


def with_norm(project, factor):
    project.python_library({"rms_norm": {"name": "norm", "call": NORM % factor}})
    project.configure(targets={"toy": python_target()})
    return project


def test_an_option_is_checked_only_if_the_binding_uses_it(project):
    def with_offset(run):
        return [one for one in run.records if "offset=1.0" in one["case"]]

    run = with_norm(project, "weight  # no offset").report().expect(0)
    assert {(one["status"], one["message"]) for one in with_offset(run)} == {
        ("skipped", "the binding does not use `offset`")
    }
    run = with_norm(project, "(weight + offset)").report().expect(0)
    assert "passed" in {one["status"] for one in with_offset(run)}
    run = with_norm(project, "(weight - offset)").report().expect(1)
    assert all("offset=1.0" in one["case"] for one in run.bad())


def test_an_impossible_case_is_refused_in_replay_and_as_a_witness(project):
    run = with_norm(project, "weight").opgate("replay", "toy", "rms_norm[float32,3x4+3,normal]")
    assert "is impossible: the weight is a vector as long as" in run.expect(2).output
    witness = {"dtype": "float32", "inputs": {"x": [1, 2], "weight": [1]}}
    issue = {"id": "a", "calls": "norm", "kind": "value", "where": "got == 0", "reason": "Zeros."}
    project.write("toy/known_issues.yaml", {"format": 1, "issues": [issue | {"witness": witness}]})
    run = project.report()
    assert run.status and "the witness is impossible: the weight" in run.output
    assert "Traceback" not in run.output
