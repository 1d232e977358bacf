"""An operator of which no case ran fails, unless its version lacks it or the run was narrowed."""

import pytest
from harness import python_target

ONLY_NEWER = {"when": 'version("<2")', "reason": "came in version 2"}
ISSUE = {
    **{"id": "odd", "calls": "ceil", "kind": "value", "when": "x.ndim == 7", "reason": "planted"},
    "witness": {"dtype": "float32", "shapes": {"x": "1x1x1x1x1x1x1"}},
}
# Each binding, and the words that must name what took its cases.
LIMITED = {
    "exp": ("raise Unsupported('no kernel here')", "no kernel here"),
    "sum": ({"call": "np.sum({{ x }})", "ranks": 9}, "bound only for rank 9"),
    "sqrt": ({"call": "{{ x }}", "unsupported": {"when": "True", "reason": "later"}}, "later"),
    "tan": ({"name": "tan", "call": "raise Absent('no tan')", "ranks": 1}, "bound only for rank 1"),
    "ceil": ({"name": "ceil", "call": "{{ x }} + 1", "ranks": 7}, "bound only for rank 7"),
}
LACKING = {
    "log": "raise Absent('version 1 has no log')",
    "sin": {"call": "np.sin({{ x }})", "unsupported": ONLY_NEWER},
}


@pytest.fixture(scope="module")
def project(new_project):
    project, right = new_project(), {"abs": "abs({{ x }})"}
    project.python_library(right | {op: one for op, (one, _) in LIMITED.items()}, "limited")
    project.write("limited/known_issues.yaml", {"format": 1, "issues": [ISSUE]})
    wide = {"negative": {"call": "-{{ x }}", "dtypes": ["float64"]}}
    project.python_library(right | wide | LACKING, "older", version="'1.0'")
    project.python_library(LACKING, "bare", version="'1.0'")
    targets = {name: python_target(name) for name in ("limited", "older", "bare")}
    project.configure(targets=targets | {"optional": python_target("bare", required=False)})
    return project


@pytest.fixture(scope="module")
def run(project):
    return project.report().expect(1)


@pytest.mark.parametrize("op", LIMITED)
def test_a_bound_operator_with_no_case_fails_and_names_the_limit(run, op):
    (record,) = run.bad(target="limited", op=op)
    assert record["kind"] == "all_skipped"
    assert any(
        f"limited: {op}: " in one and LIMITED[op][1] in one for one in run.summary["reasons"]
    )


def test_what_a_version_lacks_is_not_checked(run):
    assert not run.bad(target="older")
    reasons = {"log": "version 1 has no log", "sin": "came in version 2"}
    assert run.target("older")["not_checked"] == reasons
    assert "not checked: log (version 1 has no log)" in run.output


def test_a_target_with_no_case_fails_if_it_is_required(run):
    about = [one for one in run.summary["reasons"] if not one.startswith("limited")]
    assert len(about) == 1 and about[0].startswith("bare: required, but no case ran")


def test_what_a_narrowed_run_leaves_nothing_of_is_not_checked(project, run):
    narrowed = project.report("only=older,bare", "dtypes=float32").expect(0)
    assert "negative" in narrowed.target("older")["not_checked"]
    assert "0 known failures, " in narrowed.output and "unbound operators" in narrowed.output
    assert "No case was checked of" in (project.results / "report.html").read_text()
