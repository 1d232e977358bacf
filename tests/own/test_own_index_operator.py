"""The operator of docs/own-operators.md with an index tensor, two output dtypes and a property."""

import json
import re

import pytest
from harness import ROOT, python_target

pytestmark = pytest.mark.slow

MANUAL = (ROOT / "docs/own-operators.md").read_text()
(OPERATORS,) = (
    block for block in re.findall(r"```python\n(.+?)```", MANUAL, re.S) if "def best_of" in block
)
PRELUDE = """
def best_of(x, index):
    listed = np.take_along_axis(x, index, -1)
    last = listed.shape[-1] - 1 - np.argmax(listed[..., ::-1], -1, keepdims=True)
    places = np.take_along_axis(index, last, -1).astype(np.int64)
    return np.take_along_axis(x, places, -1), places

class Taped(Adapter):
    def call(self, function, tensors, attrs, mode):
        return function(*tensors, **attrs)

    def gradients(self, forward, tensors, backward):
        found = np.zeros_like(tensors[0])
        np.put_along_axis(found, forward()[1], backward.cotangents[0], -1)
        request, before = backward.requests[0], backward.buffers[0]
        return [{"write": found, "add": before + found, "null": before}[request]]
"""
BINDING = {
    "call": "best_of({{ x }}, {{ index }})",
    "other_dtypes": ["int32", "int64"],
    "adapter": "Taped",
    "gradients": True,
}


def with_kernel(project, prelude=PRELUDE):
    project.write("toy/operators.py", OPERATORS)
    project.python_library({"best_of": BINDING}, prelude=prelude, dtypes=["float16", "float32"])
    project.configure(targets={"toy": python_target()})
    return project


def test_it_gets_gradients_fuzzing_and_bench_though_it_breaks_ties_its_own_way(project):
    passed = with_kernel(project).report().expect(0).select(status="passed")
    assert {one["check"] for one in passed} == {"forward", "gradient"}
    for part in ("float16+int32", "float32+int64", "ties", "grad=add"):
        assert any(part in one["case"] for one in passed), part
    assert project.fuzz("fuzz_examples=40").expect(0).summary["totals"]["passed"]
    project.goal("bench", "bench_runs=2", reports="bench").expect(0)
    found = json.loads((project.results / "bench/bench.json").read_bytes())["measurements"]
    assert found and all(one["seconds"] for one in found)


@pytest.mark.parametrize(
    ("old", "new", "checks"),
    [
        ("-1), places", "-1), np.maximum(places - 1, 0)", {"forward", "gradient"}),
        ("-1), places", "-1), places.astype(np.int32)", {"forward"}),
        ("cotangents[0], -1", "cotangents[0] * 1.05, -1", {"gradient"}),
    ],
)
def test_a_fault_in_its_place_its_dtype_or_its_gradient_is_caught(project, old, new, checks):
    assert PRELUDE.count(old) == 1
    run = with_kernel(project, PRELUDE.replace(old, new)).report().expect(1)
    assert {one["check"] for one in run.bad()} == checks
    assert project.fuzz("fuzz_examples=40").expect(1).bad()
