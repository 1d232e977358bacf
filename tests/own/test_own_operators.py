"""A user's own operators and templates, and drafting known issues."""

import json
import re

import jsonschema
import pytest
import yaml
from harness import ROOT, python_target, replace_once

from opgate.cli.schema import schema

pytestmark = pytest.mark.slow

OPERATORS = """\
import numpy as np
from opgate.api import Tensor, call, operator, ulp

@operator(attrs=[{}, {"alpha": 0.5}], elementwise=True)
def swirl(x: Tensor, *, alpha: float = 2.0) -> Tensor:
    return alpha * np.sin(x) + x

@operator(calls=lambda shape: [call(shape, shape[-1:])] if shape else [], dtypes=["fp32"])
def weighted(x: Tensor, w: Tensor) -> Tensor:
    return np.sum(x * w, axis=-1)

@operator(accuracy=ulp(1), domain=(0, 4), differentiable=False)
def sign(x: Tensor) -> Tensor:
    return np.exp2(x)
"""
PRELUDE = """
class Swirl(Adapter):
    def call(self, function, tensors, attrs, mode):
        self.alpha = attrs["alpha"]
        return function(*tensors, **attrs)

    def gradients(self, forward, tensors, backward):
        forward()
        found = backward.cotangents[0] * (self.alpha * np.cos(tensors[0]) + 1)
        (request,), (before,) = backward.requests, backward.buffers
        return [{"write": found, "add": before + found, "null": before}[request]]
"""
CALLS = {
    "swirl": {"call": "alpha * np.sin({{ x }}) + {{ x }}", "adapter": "Swirl", "gradients": True},
    "weighted": {
        "call": "{{ x }} @ {{ w }}",
        "name": "weighted",
        "views": ["strided", "transposed"],
    },
    "sign": "np.exp2({{ x }}.astype(float)).astype({{ x }}.dtype)",
}


def own(project, operators=OPERATORS, **keys):
    project.write("toy/operators.py", operators)
    project.python_library(CALLS, prelude=PRELUDE)
    project.configure(targets={"toy": python_target()}, **keys)
    return project


@pytest.fixture(scope="module")
def ran(new_project):
    project = own(new_project(), matrix={"swirl": {"shapes": ["11x13"]}})
    return project, project.report().expect(0)


def test_own_operators_get_the_matrix_gradients_and_views(ran):
    passed = ran[1].select(status="passed", family="custom")
    assert {(one["op"], one["check"]) for one in passed} == {
        ("swirl", "forward"),
        ("swirl", "gradient"),
        ("weighted", "forward"),
        ("sign", "forward"),
    }
    for part in ("11x13", "alpha=0.5", "grad=add", "3x4097+4097,exact", "view=transposed"):
        assert any(part in one["case"] for one in passed), part


def test_they_are_fuzzed_timed_and_listed(ran):
    project, _ = ran
    assert project.fuzz("fuzz_examples=30", "ops=custom").expect(0).summary["totals"]["passed"]
    project.goal("bench", "bench_shapes=64x64", "bench_runs=2", reports="bench").expect(0)
    found = json.loads((project.results / "bench/bench.json").read_bytes())["measurements"]
    assert len([one for one in found if one["seconds"]]) == 4
    assert "double alpha" in project.opgate("list", "swirl").expect(0).output


def test_an_edited_reference_is_verified_again(ran):
    project, _ = ran
    replace_once(project.folder / "toy/operators.py", "np.sin(x) + x", "np.sin(x) - x")
    assert {one["op"] for one in project.report().expect(1).bad()} == {"swirl"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("np.sin(x)", "np.sine(x)", "toy/operators.py:6: AttributeError"),
        ("np.sin(x)", "np.i0(x)", "toy/operators.py:6: TypeError: there is no error rule for i0"),
        ("def swirl(", "def swirl((", "toy/operators.py:5: SyntaxError"),
        ("alpha: float", "alpha", "toy/operators.py:4: TypeError: give the attribute alpha a type"),
        ('"alpha": 0.5', '"alfa": 0.5', "toy/operators.py:4: "),
        ("fp32", "fp33", "toy/operators.py:8: ValueError: unknown dtype"),
        (", differentiable=False", "", "differentiable=False"),
    ],
)
def test_a_mistake_in_an_operator_is_told_at_its_line(project, old, new, message):
    own(project, OPERATORS.replace(old, new).replace("np.exp2(x)", "np.vectorize(pow)(2.0, x)"))
    assert message in project.opgate("list").expect(2).output


def test_a_template_can_be_overridden_but_cannot_drop_cases_unseen(project):
    page = '{% extends "opgate/report/report.html.j2" %}'
    page += "{% block top %}<p>ACME {{ summary.verdict }}</p>{% endblock %}"
    project.write("mine/report/report.html.j2", page)
    cases = (ROOT / "templates/cases/test_op.py.j2").read_text()
    project.write("mine/cases/test_op.py.j2", f"# ACME\n{cases}")
    project.python_library()
    project.configure(targets={"toy": python_target()}, templates="mine")
    assert not project.report().expect(0).summary["partial"]
    assert "<p>ACME pass</p>" in (project.results / "report.html").read_text()
    assert (project.results / "cases/test_abs.py").read_text().startswith("# ACME")
    project.write("mine/cases/test_op.py.j2", cases.replace("in cases", "in cases[::2]"))
    assert project.report().expect(0).summary["partial"]
    project.write("mine/cases/test_op.py.j2", "\n{{ nothing.here }}")
    output = project.report().expect(1).output
    assert (
        "mine/cases/test_op.py.j2:2: 'nothing' is undefined" in output and "Traceback" not in output
    )
    project.write("mine/case/test_op.py.j2", "")
    assert "did you mean 'cases/test_op.py.j2'" in project.opgate("list").expect(2).output


FAULTY = {
    "relu": {"call": "np.fmax({{ x }}, 0)"},
    "sqrt": "np.sqrt({{ x }}) if {{ x }}.size else 1 // 0",
    "sum": "np.sum({{ x }}[..., :4096] if axis == -1 else {{ x }}, "
    "axis, keepdims=keepdims, dtype=float).astype({{ x }}.dtype)",
    "abs": "np.abs({{ x }}) if {{ x }}.ndim < 5 else os.abort()",
}


def test_drafts_are_refused_without_reasons_and_with_them_explain_just_those_failures(project):
    project.python_library(FAULTY, dtypes=["float32", "float64"])
    project.configure(targets={"toy": python_target()})
    before = project.report().expect(1)
    project.opgate("draft").expect(0)
    path = project.folder / "toy/known_issues/draft-1.yaml"
    issues = {(one["ops"], one["kind"]): one for one in yaml.safe_load(path.read_text())["issues"]}
    assert "isnan(x)" in issues["relu", "nonfinite"]["where"]
    assert len(issues["relu", "nonfinite"]["witness"]["inputs"]["x"]) == 1
    assert "x.size == 0" in issues["sqrt", "raises"]["when"]
    assert (
        "x.ndim == 5" in issues["abs", "crash"]["when"]
        and issues["abs", "crash"]["signal"] == "SIGABRT"
    )
    assert "axis == -1" in issues["sum", "value"]["when"]
    assert re.search(
        r"draft-1.yaml:\d+: issues\[0\].reason: must not be empty",
        project.report().expect(2).output,
    )
    path.write_text(path.read_text().replace("reason:\n", "reason: Planted.\n"))
    after = project.report().expect(0)
    assert {one["case"] for one in after.select(status="known")} > {
        one["case"] for one in before.bad()
    }
    # A new fault in the same calls is not absorbed.
    worse = FAULTY | {
        "relu": "np.fmax({{ x }}, 0) * 2",
        "abs": "np.abs({{ x }}) if {{ x }}.ndim < 3 else os.abort()",
    }
    project.python_library(worse, dtypes=["float32", "float64"])
    assert {one["op"] for one in project.report().expect(1).bad()} == {"relu", "abs"}


@pytest.mark.parametrize(
    ("name", "patterns", "wrong"),
    [
        ("config", "config.yaml configs/matrix.yaml examples/*/config.yaml", {"teir": "quick"}),
        (
            "bindings",
            "libraries/*/bindings.yaml libraries/*/bindings/* examples/*/*/bindings.yaml",
            {"format": 1, "operators": {"abs": {"cal": "f()"}}},
        ),
        ("known_issues", "libraries/*/known_issues/*", {"format": 1, "issues": [{"id": "x"}]}),
    ],
)
def test_the_schema_admits_the_shipped_files_and_no_misspelt_one(name, patterns, wrong):
    validator = jsonschema.Draft202012Validator(schema(name))
    assert json.loads((ROOT / f"docs/schemas/{name}.json").read_bytes()) == schema(name), (
        "make docs"
    )
    paths = [path for pattern in patterns.split() for path in ROOT.glob(pattern)]
    for path in paths:
        validator.validate(yaml.load(path.read_text(), yaml.CSafeLoader))
    assert paths and not validator.is_valid(wrong)
