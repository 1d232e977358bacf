"""Known issues must not hide the next defect: each says what its wrong answer is."""

import numpy as np
import pytest
from harness import ROOT, catalog

from opgate import dtypes
from opgate.checks.case_data import CaseData
from opgate.checks.check import CallMode, Context
from opgate.checks.judge import judge
from opgate.checks.kinds import check_for
from opgate.errors import UserError
from opgate.library.conditions import looks_at_answer
from opgate.library.load import load
from opgate.library.model import VALUE_KINDS
from opgate.worker.protocol import Reply

_FILES = [*ROOT.glob("libraries/*/known_issues*"), *ROOT.glob("examples/*/*/known_issues*")]
SHIPPED = {path.parent.name: path.parent for path in sorted(_FILES)}
TARGET = {
    "device": "cpu",
    "variant": "default",
    "toolchain": None,
    "options": {},
    "env": {},
    "facts": {"avx512": "yes", "tf32_matmul": "off", "tf32_conv": "off"},
    "version": lambda specifiers: True,
}


@pytest.fixture(scope="module")
def libraries():
    return {name: load(folder) for name, folder in SHIPPED.items()}


def witness_check(library, issue):
    witness = issue.witness
    given = witness.variables, witness.inputs, witness.attrs, witness.grad
    data = CaseData(catalog.operator(issue.op), issue.case_id, *given, witness_of=issue)
    binding = next(one for one in library.bindings[issue.op] if one.name in issue.calls)
    mode = (issue.entry.modes or binding.entry.modes)[0]
    return check_for(data, CallMode(binding, mode), Context(TARGET, library.catalog.storages, 0))


def status(check, outputs, issue):
    outputs = [dtypes.convert(x, dtype) for x, dtype in zip(outputs, check.dtypes, strict=True)]
    return judge(check, Reply("ok", "", 0.0, [], [], outputs), [issue]).status


@pytest.mark.parametrize("name", SHIPPED)
def test_no_shipped_entry_accepts_any_answer_without_saying_why(libraries, name):
    assert not {issue.entry.id for issue in libraries[name].issues if issue.accepts_any_answer}


@pytest.mark.parametrize("name", SHIPPED)
def test_garbage_in_place_of_a_witness_s_answer_fails(libraries, name):
    hiding, tried = set(), 0
    for issue in libraries[name].issues:
        if issue.entry.arbitrary or not set(issue.entry.kind) & set(VALUE_KINDS):
            continue
        check = witness_check(libraries[name], issue)
        if check.refusal or "bool" in check.dtypes:  # a bool has only one way to be wrong
            continue
        tried += 1
        for garbage in (-7777, 7777):
            # The same in each result, and unlike its neighbours.
            outputs = [garbage + np.indices(shape).sum(0) % 2 for shape in check.shapes]
            if status(check, outputs, issue) == "known":
                hiding.add(issue.entry.id)
    assert tried and hiding == set()


@pytest.mark.parametrize(
    ("name", "described", "others"),
    [
        # The cotangent is 1, 2, 3, 4, and the buffer holds 0.5.
        ("flip-overwrites-gradient", [[4, 3], [2, 1]], [[[1, 2], [3, 4]], [[0, 0], [0, 0]]]),
        ("tile-empty-leaves-gradient-unwritten", [0.5, 0.5], [[0.5, 0.25], [1, 1]]),
        ("rot90-gradient-turns-the-wrong-way", [[2, 4], [1, 3]], [[[1, 2], [3, 4]]]),
        ("pick-narrows-int64-indices", [1], [[0], [1.5]]),
        ("sgd-clips-at-zero", [1], [[0.75], [0]]),
    ],
)
def test_the_described_answer_is_known_and_a_near_one_is_not(libraries, name, described, others):
    found = (one for one in libraries["mxnet"].issues if one.entry.id == name)
    issue = next(one for one in found if one.op not in ("flipud", "fliplr"))
    check = witness_check(libraries["mxnet"], issue)
    assert status(check, [described], issue) == "known"
    assert {status(check, [other], issue) for other in others} == {"failed"}


@pytest.mark.parametrize(
    ("where", "looks"),
    [
        (None, False),
        ("x < 0", False),
        ("1 in got.shape and got.size > 2", False),
        ("output == 'got'", False),
        ("(x < 0) & (got == 0)", True),
        ("got.astype(float) > 0", True),
        ("as_if(x=-x)", True),
        ("(answers[0] == 1).all()", True),
    ],
)
def test_what_counts_as_looking_at_the_answer(where, looks):
    assert looks_at_answer(where) == looks


def toy_issue(project, **keys):
    witness = {"dtype": "float32", "inputs": {"x": [-2, -3]}}
    entry = {"id": "a", "calls": "np.abs", "kind": "value", "when": "True", "reason": "Planted."}
    project.python_library({"abs": "np.abs({{ x }})"})
    project.write(
        "toy/known_issues.yaml", {"format": 1, "issues": [entry | keys | {"witness": witness}]}
    )
    library = load(project.folder / "toy")
    return library, library.issues[0]


def test_an_entry_that_ignores_the_answer_still_works_and_is_marked(project):
    library, issue = toy_issue(project, where="x < 0")
    assert issue.accepts_any_answer and issue.cause == "a" and not issue.entry.minor
    assert status(witness_check(library, issue), [[77, 77]], issue) == "known"
    assert not toy_issue(project, arbitrary="It is never written.")[1].accepts_any_answer


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"kind": "crash", "arbitrary": "Why not."}, "needs the kind value or nonfinite"),
        ({"cause": "two words"}, "a cause is a name"),
        ({"where": "got == bufer"}, "did you mean 'buffer'"),
    ],
)
def test_mistakes_in_the_keys_are_refused(project, keys, said):
    with pytest.raises(UserError, match=said):
        toy_issue(project, **keys)


def test_a_misspelt_change_is_named(project):
    library, issue = toy_issue(project, where="as_if(y=-x)")
    with pytest.raises(UserError, match="input or attribute 'y'"):
        status(witness_check(library, issue), [[77, 77]], issue)


def test_a_witness_is_judged_with_the_cotangent_that_it_gives(libraries):
    issue = next(one for one in libraries["torch"].issues if one.op == "erfcx")
    check = witness_check(libraries["torch"], issue)
    # Half the slope at -9.25, which is itself too large for float32.
    half = -9.25 * 2 * np.exp(9.25**2)
    answers = {half: "passed", -np.inf: "known", np.inf: "failed", half / 2: "failed"}
    assert {one: status(check, [[one]], issue) for one in answers} == answers


@pytest.mark.parametrize("value", [-1, "nan", "many"])
def test_a_normwise_error_is_a_size(project, value):
    precision = {"normwise": value, "reason": "It transforms."}
    project.python_library({"abs": {"call": "abs(x)", "precision": precision}})
    with pytest.raises(UserError, match="normwise"):
        load(project.folder / "toy")
