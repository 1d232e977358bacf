"""A Python binding's own backward call: its gradients, its tails, and cotangents that misfit."""

import re
import sys

import pytest
import yaml
from harness import python_target

pytestmark = pytest.mark.slow

PRELUDE = """
def gate(x):
    return 1 / (1 + np.exp(-x))

def fitted(fault, g, x):
    if g.shape != x.shape and fault != "UNCHECKED":
        raise ValueError("the cotangent does not fit")
    return np.resize(g, x.shape)

def back(fault, g, y, x):
    return fitted(fault, g, x) * y * (1 - y if fault == "FROM_THE_RESULT" else gate(-x))
"""


def sigmoid(fault, **keys):
    backward = f"back('{fault}', {{{{ grad_out }}}}, {{{{ out }}}}, {{{{ x }}}})"
    return {"name": fault, "call": "gate(x)", "backward": backward, "rejects": "cotangents", **keys}


def product(name, backward):
    return {"name": name, "call": "x * y", "backward": backward, "broadcast": False}


LESS = {"relative_tails": False, "reason": "It is made from the result."}
OPERATORS = {
    "sigmoid": [
        *map(sigmoid, ["SOUND", "UNCHECKED", "FROM_THE_RESULT"]),
        sigmoid("FROM_THE_RESULT", name="DECLARED", precision=LESS),
    ],
    "multiply": [
        product("SOUND", "grad_out * y, grad_out * x"),
        product("SWAPPED", "grad_out * x, grad_out * y"),
        product("ONE_SHORT", "grad_out * y"),
    ],
}


def configured(project, operators):
    project.python_library(operators, prelude=PRELUDE)
    project.configure(targets={"toy": python_target()})
    return project


@pytest.fixture(scope="module")
def ran(new_project):
    project = configured(new_project(), OPERATORS)
    return project, project.report().expect(1)


@pytest.mark.parametrize("call", ["SOUND", "DECLARED"])
def test_a_sound_call_passes_every_kind_of_check(ran, call):
    assert not ran[1].bad(call=call)
    passed = ran[1].select(call=call, status="passed")
    assert {one["check"] for one in passed} == {"forward", "gradient", "refusal"}
    assert any("tails,grad=write" in one["case"] for one in passed)


@pytest.mark.parametrize(
    ("call", "cases", "says"),
    [
        ("UNCHECKED", r"form=(shrunk|grown)_out_\d", "it answered, although the cotangent of out"),
        ("FROM_THE_RESULT", "tails,grad=write", "(relative_tails: false)"),
        ("SWAPPED", "grad=write", "values wrong"),
        ("ONE_SHORT", "grad=write", "gave no gradient for input 1"),
    ],
)
def test_a_fault_fails_its_own_cases_alone(ran, call, cases, says):
    found = ran[1].bad(call=call)
    assert all(re.search(cases, one["case"]) for one in found)
    assert any(says in one["message"] for one in found)


@pytest.mark.parametrize("call", ["UNCHECKED", "FROM_THE_RESULT"])
def test_a_reproducer_fails_until_the_fault_is_mended(ran, call):
    project, run = ran
    source, case = project.folder / f"{call}.py", run.bad(call=call)[0]["case"]
    project.opgate("replay", "toy", case, "--call", call, "--reproducer", source).expect(1)
    assert "Traceback" not in project.run(sys.executable, source).expect(1).output
    source.write_text(source.read_text().replace(f"back('{call}'", "back('SOUND'"))
    project.run(sys.executable, source).expect(0)


def test_drafted_issues_have_witnesses_that_fail(project):
    configured(project, {"sigmoid": list(map(sigmoid, ["UNCHECKED", "FROM_THE_RESULT"]))})
    project.report().expect(1)
    project.opgate("draft").expect(0)
    path = project.folder / "toy/known_issues/draft-1.yaml"
    issues = yaml.safe_load(path.read_text())["issues"]
    assert [one["witness"].get("tails") for one in issues].count(True) == 1
    project.write(path, {"format": 1, "issues": [one | {"reason": "Planted."} for one in issues]})
    project.report().expect(0)
