"""A known issue excuses what it describes, and nothing more."""

import pytest
from harness import python_target

pytestmark = pytest.mark.slow

ISSUE = {
    "id": "abs-of-large",
    "calls": "broken_abs",
    "kind": "value",
    "where": "x < -1",
    "reason": "keeps the sign below -1",
    "witness": {"dtype": "float32", "inputs": {"x": [-2]}},
}
PRELUDE = """
def broken_abs(x):
    state = options["state"]
    if state == "raising" and x.size > 1:
        raise ValueError("no good")
    below = {"mended": -np.inf, "wider": -0.5}.get(state, -1)
    wrong = np.full_like(x, np.nan) if state == "nan" and x.size > 1 else x
    return np.where((x < below) & np.isfinite(x), wrong, np.abs(x))
"""
STATES = ("described", "mended", "wider", "nan", "raising")


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.python_library({"abs": "broken_abs({{ x }})"}, prelude=PRELUDE, options=["state"])
    project.write("toy/known_issues.yaml", {"format": 1, "issues": [ISSUE]})
    project.configure(targets={name: python_target(options={"state": name}) for name in STATES})
    return project


@pytest.fixture(scope="module")
def run(project):
    return project.report().expect(1)


def test_the_described_failure_passes_the_gate(project, run):
    assert project.report("only=described").expect(0).statuses() == {"passed", "known"}
    assert ISSUE["reason"] in (project.results / "junit.xml").read_text()


def test_a_witness_that_passes_fails_the_run(project, run):
    alone = project.report("only=mended").expect(1)
    assert [record["kind"] for record in alone.bad()] == ["stale_issue"]
    assert "abs-of-large is stale" in alone.output


def test_elements_outside_the_condition_still_fail(run):
    worst = [float(record["worst"]["got"]) for record in run.bad(target="wider")]
    assert worst and all(-1 <= got < -0.5 for got in worst)


@pytest.mark.parametrize(("target", "kind"), [("nan", "nonfinite"), ("raising", "raises")])
def test_another_kind_of_failure_is_not_absorbed(run, target, kind):
    assert {record["kind"] for record in run.bad(target=target)} == {kind}


def test_an_entry_that_never_looks_at_the_answer_is_pointed_out(project, run):
    assert "any answer is accepted by 1 known issue: abs-of-large" in run.output
    assert "**Any answer is accepted.**" in project.opgate("list", "--issues").expect(0).output
