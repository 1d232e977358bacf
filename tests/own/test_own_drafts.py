"""A drafted known issue says what the wrong answer is, how far off, or that it cannot tell."""

import json

import pytest
import yaml
from harness import python_target

pytestmark = pytest.mark.slow

PRELUDE = """
def noise(x):
    return np.sin(1000 * np.arange(1, x.size + 1)).reshape(x.shape)

def spoilt(y, wrong):
    with np.errstate(all="ignore"):
        usual = (abs(y) > 0.01) & (abs(y) < 100)
        return np.where(usual, wrong(y), y).astype(y.dtype)
"""
FAULTS = {
    "abs": "lambda y: 77",
    "tanh": "lambda y: 3 * y",
    "negative": "lambda y: y * (1 + noise(y) / 2)",
    "floor": "lambda y: 1e20 * noise(y)",
}


def write_library(project, faults):
    calls = {
        op: {"name": op, "call": f"spoilt(np.{op}({{{{ x }}}}), {fault})"}
        for op, fault in faults.items()
    }
    project.python_library(calls, prelude=PRELUDE)


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    write_library(project, FAULTS)
    project.configure(targets={"toy": python_target()})
    project.report().expect(1)
    project.opgate("draft").expect(0)
    return project


@pytest.fixture(scope="module")
def text(project):
    path = project.folder / "toy/known_issues/draft-1.yaml"
    path.write_text(path.read_text().replace("reason:\n", "reason: Planted.\n"))
    return path.read_text()


def test_each_draft_describes_the_answer_as_closely_as_it_can(text):
    entries = {one["ops"]: one for one in yaml.safe_load(text)["issues"]}
    assert "got == 77" in entries["abs"]["where"]
    assert "3 * want" in entries["tanh"]["where"]
    assert "abs(got - want) <= 0.75 * abs(want)" in entries["negative"]["where"]
    assert [op for op, one in entries.items() if "arbitrary" in one] == ["floor"]
    assert text.count("This entry accepts any answer") == 1


def test_another_wrong_answer_under_the_same_conditions_fails(project, text):
    project.report().expect(0)
    summary = json.loads((project.results / "summary.json").read_text())
    known = summary["targets"]["toy"]["known_issues"]
    assert (known["arbitrary"], known["any_answer"]) == (["floor-value"], [])
    write_library(project, dict.fromkeys(FAULTS, "lambda y: -5 * y"))
    assert {one["op"] for one in project.report().expect(1).bad()} == {"abs", "tanh", "negative"}
