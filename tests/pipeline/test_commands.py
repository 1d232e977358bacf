"""`opgate run`, `list` and `replay`."""

import re
from xml.etree import ElementTree

import pytest
from harness import NUMPY_CALLS, python_target

pytestmark = pytest.mark.slow

FLAGS = ("--configfile", "my config.yaml")


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.python_library(
        NUMPY_CALLS | {"sum": "np.sum(x, axis, keepdims=keepdims) + np.float32(1)"}
    )
    project.write(FLAGS[1], {"builds": {}, "targets": {"toy": python_target()}})
    project.results = project.folder / "out"
    return project


@pytest.fixture(scope="module")
def run(project):
    settings = ["seed=5", "outdir=out", "ops=sum,abs", "matrix={abs: {shapes: [[13, 2]]}}"]
    return project.opgate("run", "--cores", "2", *FLAGS, "--config", *settings).expect(1)


def test_the_printed_replay_command_shows_the_same_failure(project, run):
    message, command = re.search(r"  (.* values wrong.*)\n.*\n  replay: (.*)", run.output).groups()
    replayed = project.run("sh", "-c", command).expect(1)
    assert message in replayed.output
    assert "out, want" in replayed.output and "np.sum(" in replayed.output


def test_the_replay_command_in_junit_works_too(project, run):
    failure = ElementTree.parse(project.results / "junit.xml").findall(".//failure")[-1]
    command = re.search(r"opgate replay .*", failure.text)[0]
    assert run.bad()[-1]["message"] in project.run("sh", "-c", command).expect(1).output


def test_replay_takes_a_case_outside_the_matrix_with_no_run_before(project):
    flags = (*FLAGS, "--config", "outdir=fresh")
    replayed = project.opgate("replay", "toy", "abs[fp32,19x3,normal]", *flags)
    assert "PASSED  toy  abs[float32,19x3,normal]" in replayed.expect(0).output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tyo", "abs[float32,3,normal]"], "did you mean 'toy'"),
        (["toy", "abs"], "is not a case id"),
        (["toy", "abs[float32,3,nromal]"], "did you mean 'normal'"),
        (["toy", "exp[float32,3,normal]"], "no binding for exp"),
        (["toy", "abs[float32,3,normal]", "--call", "np.ab"], "did you mean 'np.abs'"),
    ],
)
def test_replay_names_a_mistake(project, words, message):
    assert message in project.opgate("replay", *words, *FLAGS).expect(2).output


def test_list_gives_the_cases_that_a_run_records(project, run):
    listed = project.opgate("list", "sum", "--cases", *FLAGS, "--config", "dtypes=float32")
    recorded = [one["case"] for one in run.select(op="sum") if one["status"] != "skipped"]
    forward = [case for case in listed.expect(0).output.splitlines() if "grad=" not in case]
    assert forward == recorded


def test_list_gives_calls_signatures_and_targets(project):
    def listed(*words):
        return project.opgate("list", *words, *FLAGS).expect(0).output

    assert re.search(r"(?m)^abs +unary +\d+ cases  np\.abs$", listed())
    assert listed("abs").startswith("abs(x: T) -> out: T")
    assert re.fullmatch(r"toy  toy, .*, cpu, required, 4 operators\n", listed("--targets"))
