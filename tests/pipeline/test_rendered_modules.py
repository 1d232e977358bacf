"""The rendered modules are what runs, in the pipeline and under pytest alike."""

import re
import runpy
import sys

import pytest
from harness import python_target

pytestmark = pytest.mark.slow

MODULE = "results/cases/test_abs.py"


@pytest.fixture
def toy(project):
    project.python_library(
        {"abs": "x if options else abs(x)", "negative": "-x"}, options=["broken"]
    )
    targets = {"sound": python_target(), "broken": python_target(options={"broken": "yes"})}
    project.write("mine.yaml", {"builds": {}, "targets": targets})
    return project


def report(project, *settings):
    return project.snakemake("report", "--configfile", "mine.yaml", "--config", "seed=3", *settings)


def test_a_module_runs_alone_against_a_chosen_target(toy):
    run = report(toy).expect(1)

    def under_pytest(target, status):
        return toy.run(sys.executable, "-m", "pytest", MODULE, "--target", target).expect(status)

    passed = run.select(target="sound", op="abs", status="passed")
    assert f" {len(passed)} passed" in under_pytest("sound", 0).output
    failed, output = run.bad(target="broken"), under_pytest("broken", 1).output
    assert f" {len(failed)} failed" in output
    assert all(record["message"] in output for record in failed)
    assert "did you mean 'sound'" in under_pytest("sond", 4).output


def test_records_follow_the_rendered_cases(toy):
    def recorded(run):
        return [one["case"] for one in run.select(op="abs", status="passed")]

    def rendered():
        cases = runpy.run_path(str(toy.folder / MODULE))["CASES"]
        return [case.id for case in cases if case.dtypes == ("float32",) and not case.grad]

    whole = report(toy, "only=sound").expect(0)
    assert recorded(whole) == rendered()

    module = toy.folder / MODULE
    line = 'Case("abs", ("float32",), ((13, 17),), "normal")'
    module.write_text(re.sub(r"(?s)CASES = \[.*?\n\]", f"CASES = [{line}]", module.read_text()))
    edited = report(toy, "only=sound").expect(0)
    assert recorded(edited) == rendered() == ["abs[float32,13x17,normal]"]
    assert edited.verified == {("sound", "abs")}
    assert "test_abs.py was edited by hand" in edited.output

    module.write_text("CASES = [")
    assert "delete it" in report(toy, "only=sound").expect(1).output
    module.unlink()
    assert recorded(report(toy, "only=sound").expect(0)) == recorded(whole)
