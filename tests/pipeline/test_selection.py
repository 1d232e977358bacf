"""Narrowing a run: `ops`, `only`, `dtypes`, and the file of one operator."""

from xml.etree import ElementTree

import pytest
from harness import NUMPY_CALLS, python_target

pytestmark = pytest.mark.slow

DTYPES = ("float32", "float64")


@pytest.fixture
def toy(project):
    project.python_library(dtypes=DTYPES)
    project.configure(targets={"one": python_target(), "two": python_target()})
    return project


def failures(path):
    return len(ElementTree.parse(path).findall(".//failure"))


def test_a_selection_is_partial_and_discards_nothing(toy):
    whole = toy.report().expect(0)
    assert not whole.summary["partial"]

    some = toy.report("ops=abs,sq*", "only=two").expect(0)
    assert some.summary["partial"] and list(some.summary["targets"]) == ["two"]
    assert some.records == [one for one in whole.select(target="two") if one["op"] != "negative"]
    assert some.verified == set()
    assert "ops=abs,sq*" in (toy.results / "report.html").read_text()

    narrow = toy.report("dtypes=FP64").expect(0)
    assert narrow.summary["partial"] and "Partial run" in narrow.output
    assert [one["case"] for one in narrow.select(check="forward")] == [
        one["case"] for one in whole.records if "[float64," in one["case"]
    ]

    again = toy.report().expect(0)
    assert (again.verified, again.records) == (set(), whole.records)


def test_the_verdict_covers_only_the_selection(toy):
    toy.python_library(NUMPY_CALLS | {"abs": "{{ x }}"})
    assert toy.report().expect(1).summary["verdict"] == "fail"
    assert toy.report("ops=sqrt").expect(0).summary["verdict"] == "pass"


def test_a_run_in_which_every_case_is_skipped_fails(toy):
    declined = {"call": "{{ x }}", "unsupported": {"when": "True", "reason": "not yet"}}
    toy.python_library({"abs": declined})
    assert "no case ran" in toy.report().expect(1).output


def test_one_operators_file_is_kept_fresh_and_is_no_gate(toy):
    name = "results/ops/one/abs.xml"
    made = toy.snakemake(name).expect(0)
    assert failures(toy.folder / name) == 0 and made.summary is None
    assert [path.name for path in (toy.results / "store").rglob("*.jsonl")] == ["abs.jsonl"]

    toy.python_library(NUMPY_CALLS | {"abs": "{{ x }}"})
    toy.snakemake(name).expect(0)
    assert failures(toy.folder / name) > 0

    both = toy.snakemake(name, "report").expect(1)
    assert ("one", "abs") not in both.verified
    assert failures(toy.folder / name) == len(both.bad(target="one"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("once/abs", "did you mean 'one'"),
        ("one/sqrtt", "'sqrt'"),
        ("one/exp", "no binding for exp"),
    ],
)
def test_a_file_of_nothing_is_refused(toy, name, message):
    assert message in toy.snakemake(f"results/ops/{name}.xml").expect(2).output
    assert not toy.results.exists()


def test_variants_pass_the_same_cases_with_their_own_settings(project):
    call = "x if (options.get('block'), os.environ.get('HINT')) == ('7', 'bad') else %s"
    project.python_library({"negative": call % "-x", "abs": call % "abs(x)"}, options=["block"])
    project.write("schedule.yaml", "options: {block: 3}\nper_op: {negative: {options: {block: 7}}}")
    variants = {
        "inline": {"options": {"block": 7}, "env": {"HINT": "bad"}, "ops": "negative"},
        "filed": {"file": "schedule.yaml", "env": {"HINT": "bad"}},
        "harmless": {"file": "schedule.yaml"},
    }
    project.configure(targets={"toy": python_target(variants=variants)})
    run = project.report().expect(1)
    assert {(one["target"], one["op"]) for one in run.bad()} == {
        ("toy-inline", "negative"),
        ("toy-filed", "negative"),
    }
    assert {one["op"] for one in run.select(target="toy-inline")} == {"negative"}
    cases = [[one["case"] for one in run.select(target=name)] for name in ("toy", "toy-filed")]
    assert cases[0] == cases[1]
