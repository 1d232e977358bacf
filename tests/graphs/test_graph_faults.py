"""Faults of the kinds that compilers have, planted in NumPy, through the real workflow."""

import math
import re
import sys

import pytest
from harness import python_target
from numpy_steps import PRELUDE, STEPS

from opgate.spec.case import Case
from opgate.spec.graph import Graph

pytestmark = pytest.mark.slow

# By the name of its call: the operator, and the steps that it spells wrongly.
FAULTS = {
    "view_is_a_copy": ("graph_with_writes", {"columns": "{0}[..., {1}::{2}].copy()"}),
    "copy_is_a_view": ("graph_in_place", {"copy": "{0}", "flip": "np.flip({0}, {1})"}),
    "write_is_not_stored": ("graph_in_place", {"add_to": "{0} = {0} + {1}"}),
    "rows_are_not_moved": ("graph_in_place", {"put_rows": "{0}[...] = {1}"}),
    "uint8_does_not_wrap": ("graph_of_integers", {"negative": "-wide({0})"}),
    "abs_gives_an_int": ("graph_of_wraps", {"abs": "abs(wide({0}))"}),
    "division_truncates": (
        "graph_of_integers",
        {"floor_divide": "np.trunc({0} / {1}).astype({0}.dtype)"},
    ),
    "zero_is_folded": ("graph_of_constants", {"multiply": "np.where({1} == 0, 0, {0} * {1})"}),
    "maximum_drops_nan": ("graph_of_floats", {"maximum": "np.fmax({0}, {1})"}),
    "exp_in_16_bits": ("graph_of_floats", {"exp": "np.exp({0}.astype('f2')).astype({0}.dtype)"}),
}


def library(project, faults, honest=True):
    def binding(op, name, wrong):
        written = {"in_place": {"other": "x"}} if op == "graph_in_place" else {}
        return {"name": name, "steps": STEPS | wrong, **written}

    ops = dict.fromkeys(op for op, _ in faults.values())
    calls = {op: [binding(op, "honest", {})] * honest for op in ops}
    for name, (op, wrong) in faults.items():
        calls[op].append(binding(op, name, wrong))
    project.python_library(calls, prelude=PRELUDE, dtypes=["float32", "uint8", "int32"])
    project.configure(targets={"toy": python_target()})
    return project


@pytest.fixture(scope="module")
def run(new_project):
    return library(new_project(), FAULTS).report().expect(1)


def test_honest_steps_pass(run):
    assert run.statuses(call="honest") == {"passed"}
    assert len(run.select(call="honest", status="passed")) > 500


@pytest.mark.parametrize("name", FAULTS)
def test_the_fixed_graphs_catch(run, name):
    assert {one["kind"] for one in run.bad(call=name)} & {"value", "nonfinite"}


def test_fuzzing_shrinks_a_graph_to_the_steps_that_show_the_fault(project):
    library(project, {"view_is_a_copy": FAULTS["view_is_a_copy"]}, honest=False)
    found = project.fuzz("fuzz_examples=150").expect(1).bad()
    graphs = [Graph.parse(re.search('source="(.*)"', one["case"])[1]) for one in found]
    assert all("columns" in {step.name for step in one.steps} for one in graphs)
    assert min(len(one.steps) for one in graphs) <= 4
    assert min(math.prod(Case.parse(one["case"]).shapes[0]) for one in found) <= 4

    program = project.results / re.search(r"reproducer: (\S+)", found[0]["message"])[1]
    assert "should be" in project.run(sys.executable, program).expect(1).output
    program.write_text(re.sub(r"(::\d\])\.copy\(\)", r"\1", program.read_text()))
    project.run(sys.executable, program).expect(0)


@pytest.mark.parametrize(
    ("operators", "says"),
    [
        ({"graph_of_floats": {"steps": {"expp": "np.exp({0})"}}}, "did you mean 'exp'"),
        ({"graph_of_floats": {"steps": {"exp": "np.exp({1})"}}}, "with {0} for the arguments"),
        ({"graph_of_floats": {"steps": {"exp": "np.exp({0}"}}}, "should be Python"),
        ({"exp": {"steps": {"exp": "np.exp({0})"}}}, "is for the graph operators"),
    ],
)
def test_bad_steps_are_refused(project, operators, says):
    project.python_library(operators)
    project.configure(targets={"toy": python_target()})
    assert says in project.opgate("list").expect(2).output


def test_a_graph_with_a_step_that_is_not_spelled_is_skipped_and_says_so(project):
    some = {name: text for name, text in STEPS.items() if name != "softmax"}
    project.python_library({"graph_of_floats": {"steps": some}}, prelude=PRELUDE)
    project.configure(targets={"toy": python_target()})
    skipped = project.report().expect(0).select(status="skipped")
    assert any(one["message"] == "the binding's `steps` have no softmax" for one in skipped)
