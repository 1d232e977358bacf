"""What a search finds and how it tells it, on small Python libraries with planted faults."""

import sys

import pytest
from harness import python_target

pytestmark = pytest.mark.slow

PRELUDE = """
    FAULTY = not os.path.exists("mended")

    def negative(x):
        if FAULTY and x.ndim == 3:
            raise RuntimeError(f"no kernel for {x.shape} in {x.dtype}")
        return x if FAULTY and x.size > 6 else -x

    def absolute(x):
        return np.where(FAULTY & (x < -1e30) & (x > -1e33), x, np.abs(x))

    def square(x):
        wrong = (np.arange(x.size) == 0) * (x.size > 1) + (np.arange(x.size) == 4)
        return np.where(wrong.reshape(x.shape), np.float32(-1), x * x)

    def ravel(x):
        # Wrong only for a view, which only another call of the library can give it.
        return x.ravel("K" if FAULTY else "C")
"""
CALLS = {
    "negative": "negative({{ x }})",
    "abs": "absolute({{ x }})",
    "square": "square({{ x }})",
    "transpose": "np.transpose({{ x }}, axes)",
    "ravel": "ravel({{ x }})",
    "floor": {
        "call": "np.floor({{ x }}) if x.size % 2 else os.abort()",
        "unsupported": {"when": "x.size % 2 == 0", "reason": "odd sizes only"},
    },
    "ceil": {
        "call": "np.ceil({{ x }})",
        "unsupported": {"when": "x.size != 777", "reason": "just 777"},
    },
}
ISSUES = """
    format: 1
    issues:
      - id: first
        calls: square
        kind: value, nonfinite
        where: (np.arange(x.size) == 0).reshape(x.shape)
        reason: The first element is lost.
        witness: {dtype: float32, inputs: {x: [1, 2]}}
"""


def toy(project):
    project.python_library(CALLS, prelude=PRELUDE, dtypes=["float32"])
    project.write("toy/known_issues.yaml", ISSUES)
    project.configure(targets={"toy": python_target()})
    return project


@pytest.fixture(scope="module")
def searched(new_project):
    project = toy(new_project())
    return project, project.fuzz("fuzz_examples=160").expect(1)


def findings(outcome, **wanted):
    return sorted((one["case"], one["message"]) for one in outcome.bad(**wanted))


def test_each_cause_is_shown_once_by_its_smallest_case(searched):
    assert {(one["kind"], one["case"]) for one in searched[1].bad(op="negative")} == {
        ("value", "negative[float32,7,normal]"),
        ("raises", "negative[float32,1x1x1,normal]"),
    }


def test_a_fault_of_rare_values_shrinks_to_one_of_them(searched):
    (found,) = searched[1].bad(op="abs")
    assert found["worst"]["total"] == 1
    assert -1e33 < float(found["worst"]["got"]) < -1e30


def test_a_known_issue_hides_nothing_beyond_it(searched):
    (found,) = searched[1].bad(op="square")
    assert (found["case"], found["worst"]["index"]) == ("square[float32,5,normal]", [4])
    assert searched[1].select(op="square", status="known")


def test_declared_limits_are_never_crossed(searched):
    assert searched[1].statuses(op="floor") == {"passed"}
    assert len(searched[1].select(op="floor")) >= 160


def test_too_few_valid_examples_is_an_error(searched):
    (found,) = searched[1].bad(op="ceil")
    assert found["status"] == "error"
    assert "valid examples ran" in found["message"] and "just 777" in found["message"]


@pytest.fixture(scope="module")
def program(searched):
    project, _ = searched
    outcome = project.fuzz("ops=transpose,ravel", "fuzz_examples=240", "outdir=programs")
    (line,) = (one for one in outcome.expect(1).output.splitlines() if one.startswith("FAILED"))
    return line.partition("toy  ")[2], outcome.output


def test_a_fault_that_needs_two_operators_is_found(searched, program):
    case, output = program
    assert case == "transpose[float32,2x2,normal] | ravel[float32,2x2,normal]"
    assert "each step is right alone, but not the program" in output
    (script,) = (searched[0].folder / "programs/fuzz/reproducers/toy").iterdir()
    assert "out.flat[1] is" in searched[0].run(sys.executable, script).expect(1).output


def test_the_same_seed_finds_the_same_and_another_draws_anew(searched, project):
    def cases(outcome):
        return [one["case"] for one in outcome.select(op="negative") if " | " not in one["case"]]

    again = toy(project).fuzz("fuzz_examples=160", "ops=negative", cores=1)
    twice = project.fuzz("fuzz_examples=160", "ops=negative")
    assert (findings(twice), cases(twice)) == (findings(again), cases(again))
    assert dict(findings(again)).keys() == dict(findings(searched[1], op="negative")).keys()
    assert set(cases(again)) <= set(cases(searched[1]))
    other = project.fuzz("fuzz_examples=160", "ops=negative", "seed=1", "fuzz_shrinks=0")
    assert len(set(cases(other)) - set(cases(again))) > len(cases(other)) / 2
    assert all("ran out" in text and "shrunk from" not in text for _, text in findings(other))


def test_a_time_budget_and_a_largest_rank(project):
    outcome = toy(project).fuzz("ops=transpose", "fuzz_seconds=2", "fuzz_rank=2").expect(0)
    assert outcome.summary["totals"]["passed"] >= 10 and "fuzz_examples" not in outcome.summary
    assert {one["case"].split(",")[1].count("x") for one in outcome.records} == {0, 1}


def test_a_kept_finding_is_run_by_every_report(project, program):
    toy(project).report("ops=ravel,abs", "dtypes=float32")
    for case in (program[0], "abs[float32,3,wide,last=((-2e+31,),)]"):
        assert "kept in toy/regressions/" in project.opgate("replay", "toy", case, "--keep").output
    kept = [
        one
        for one in project.report("ops=ravel,abs", "seed=7").expect(1).bad()
        if "[regression=" in one["case"]
    ]
    assert {one["op"] for one in kept} == {"ravel", "abs"}
    assert (
        "got -1.99999997e+31" in project.opgate("replay", "toy", kept[0]["case"]).expect(1).output
    )

    project.write("mended", "")
    mended = project.snakemake("rerun_failed", "--config", "ops=ravel,abs", "seed=7").expect(0)
    assert {mended.select(case=one["case"])[0]["status"] for one in kept} == {"passed"}


@pytest.mark.parametrize(
    ("setting", "says"),
    [
        ("fuzz_examples=0", "at least 1"),
        ("fuzz_rank=99", "at most 16"),
        ("fuzz_seconds=5m", "not a number"),
    ],
)
def test_a_bad_setting_is_refused(project, setting, says):
    assert says in toy(project).fuzz(setting).expect(2).output


def test_a_known_issue_of_a_program_has_a_program_for_its_witness(project):
    issue = {
        "id": "view",
        "calls": "ravel",
        "kind": "value, nonfinite",
        "when": "'np.transpose' in earlier",
        "reason": "It ignores strides.",
        "witness": {
            "dtype": "float32",
            "shapes": {"x": "3x2"},
            "earlier": "transpose[f32,2x3,normal]",
        },
    }
    toy(project).write("toy/known_issues.yaml", {"format": 1, "issues": [issue]})
    assert project.report("ops=ravel").expect(0).statuses(case="ravel[witness=view]") == {"known"}
    case = "transpose[float32,4x5,normal] | ravel[float32,5x4,normal]"
    assert "known issue: view" in project.opgate("replay", "toy", case).expect(0).output
    project.write("mended", "")
    assert "view passes" in project.opgate("replay", "toy", "ravel[witness=view]").expect(1).output


def test_a_kernel_that_takes_only_whole_vectors_gets_its_examples(project):
    narrow = {"when": "x.ndim < 2 or x.shape[-1] % 8 or x.shape[-2] % 8", "reason": "Vectors."}
    project.python_library({"abs": {"call": "np.abs({{ x }})", "unsupported": narrow}})
    project.configure(targets={"toy": python_target()})
    assert len(project.fuzz("fuzz_examples=10").expect(0).select(status="passed")) >= 10
