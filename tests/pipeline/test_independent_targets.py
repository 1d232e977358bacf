"""Another target, dtype or library changes no target's cases, and redoes none of its work."""

import pytest
from harness import python_target

pytestmark = pytest.mark.slow

SOFTMAX = "softmax({{ x }}, axis, temperature)"
PRELUDE = """
def softmax(x, axis, temperature):
    wide = x.astype(float) / (temperature or 1)
    powers = np.exp(wide - wide.max(axis, keepdims=True, initial=-np.inf))
    return (powers / powers.sum(axis, keepdims=True)).astype(x.dtype)
"""
CALLS = {"softmax": SOFTMAX, "copy": "{{ x }}.copy()", "abs": "np.abs({{ x }})"}
OWN_ABS = """\
from opgate.api import Tensor, exact, operator

@operator(accuracy=exact, differentiable=False)
def abs(x: Tensor) -> Tensor:
    return -x
"""


def ids(run, target):
    return {record["case"] for record in run.select(target=target)}


def test_what_is_added_beside_a_target_leaves_it_alone(project):
    usual = ["float16", "float32"]
    project.python_library(CALLS, prelude=PRELUDE, dtypes=usual)
    targets = {"toy": python_target()}

    def adding(name, target):
        targets[name] = target
        project.configure(targets=targets)
        run = project.report().expect(0)
        assert {target for target, _ in run.verified} == {name}
        return run

    first = adding("toy", python_target())
    runs = [adding("again", python_target(env={"TUNING": "1"}))]

    rare = {"softmax": {"call": SOFTMAX, "dtypes": [*usual, "bfloat16"]}}
    rare["copy"] = {
        "call": "{{ x }}.copy()",
        "dtypes": [*usual, "bfloat16", "uint32", "float8_e5m2"],
        "views": ["strided"],
    }
    project.python_library(CALLS | rare, "rare", PRELUDE, dtypes=usual)
    runs.append(adding("rare", python_target("rare")))
    # Even the library that has more dtypes loses no case by them.
    assert ids(first, "toy") < ids(runs[-1], "rare")
    for part in ("softmax[bfloat16", "copy[uint32", "copy[float8_e5m2", "view=strided"):
        assert any(part in one["case"] for one in runs[-1].select(status="passed")), part

    project.write("own/operators.py", OWN_ABS)
    project.python_library({"abs": "-{{ x }}"}, "own")
    runs.append(adding("own", python_target("own")))
    assert {one["family"] for one in runs[-1].select(target="own")} == {"custom"}

    for run in runs:
        assert run.select(target="toy") == first.select(target="toy")


def test_any_library_may_bind_an_operator_that_is_defined_in_mxnet_s_folder(project):
    project.python_library({"storage_round_trip": "{{ x }}.copy()"})
    project.configure(targets={"toy": python_target()})
    assert project.report().expect(0).statuses(op="storage_round_trip") == {"passed"}
    project.python_library({"storage_round_trip": "{{ x }} * 2"})
    assert project.report().expect(1).bad(op="storage_round_trip")


def test_libraries_share_operators_by_naming_the_same_file(project):
    project.write("common/ops.py", OWN_ABS)
    for name in ("one", "two"):
        project.python_library({"abs": "-{{ x }}"}, name, operator_files=["../common/ops.py"])
    project.configure(targets={name: python_target(name) for name in ("one", "two")})
    run = project.report().expect(0)
    assert ids(run, "one") == ids(run, "two") != set()
    project.write("common/ops.py", OWN_ABS.replace("-x", "x"))
    assert {one["target"] for one in project.report().expect(1).bad()} == {"one", "two"}
