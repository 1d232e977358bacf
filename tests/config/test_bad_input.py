"""A config that would be overlooked, a result past the limit, and what a stopped run leaves."""

import shutil

import pytest
from harness import catalog, python_target

from opgate.cases import sizes
from opgate.config.layers import Layers
from opgate.config.plan import Sources
from opgate.errors import UserError

CONFIG = "targets: {toy: {library: toy}}\n"
PAIRS = """
    import numpy as np
    from opgate.api import operator, ulp

    @operator(accuracy=ulp(1), shapes=[[3]], differentiable=False)
    def pairs(x):
        return np.outer(x, x)
"""


@pytest.mark.parametrize(
    ("name", "folder", "message"),
    [
        ("config.yml", ".", "config.yml is not read"),
        ("Config.YAML", ".", "Config.YAML is not read"),
        ("config.yaml.txt", ".", "config.yaml.txt is not read"),
        ("opgate.yaml", ".", "opgate.yaml is not read"),
        ("config/config.yaml", ".", "there is config/config.yaml"),
        ("config.yaml", "lib/src", "run opgate in"),
        ("config.yml", "lib", "run opgate in"),
        ("bindings.yaml", ".", "a library's folder"),
    ],
)
def test_a_config_that_would_be_overlooked_stops_the_run(
    project, monkeypatch, name, folder, message
):
    project.write(name, CONFIG)
    (project.folder / folder).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(project.folder / folder)
    with pytest.raises(UserError, match=message):
        Layers(Sources([], {"ops": "abs"}))


def test_another_programs_config_above_is_no_reason_to_stop(project, monkeypatch):
    project.write("config.yaml", "theme: dark\n")
    monkeypatch.chdir(project.write("below/notes.txt", "").parent)
    assert Layers(Sources()).last("targets").shipped


@pytest.mark.parametrize(
    "name",
    [
        "add[float32,100000x1+1x100000,normal]",
        "equal[int8,100000x1+1x100000,normal]",
        "outer[float32,100000+100000,normal]",
        "dot[float32,100000x1+1x100000,normal]",
        "broadcast_to[float32,1,shape=(100000,100000),normal]",
        "tile[float32,100000,reps=(100000,),normal]",
        "repeat[float32,3,repeats=4000000000,normal]",
        "zeros[float32,none,shape=(100000,100000),normal]",
    ],
)
def test_a_huge_result_of_small_inputs_is_refused(name):
    case = catalog.case(name)
    with pytest.raises(UserError, match="past the limit"):
        sizes.check_case(catalog.operator(case.op), case)


@pytest.mark.slow
def test_so_it_is_in_a_replay_a_matrix_and_a_witness(project):
    project.python_library({"pairs": "np.outer(x, x)", "add": "{{ x }} + {{ y }}"})
    project.write("toy/operators.py", PAIRS)
    project.configure(targets={"toy": python_target()})
    said = [project.opgate("replay", "toy", "add[float32,100000x1+1x100000,normal]").expect(2)]
    said.append(project.report("matrix={pairs: {shapes: [[100000]]}}").expect(2))
    witness = {"dtype": "float32", "shapes": {"x": "100000x1", "y": "1x100000"}}
    issue = {"id": "a", "calls": "add", "kind": "value", "when": "True", "reason": "none"}
    project.write("toy/known_issues.yaml", {"format": 1, "issues": [issue | {"witness": witness}]})
    said.append(project.opgate("list").expect(2))
    assert all("past the limit of 2^28" in one.output for one in said)


@pytest.fixture(scope="module")
def passed(new_project):
    project = new_project()
    project.python_library()
    project.configure(outdir="out", targets={"toy": python_target()})
    project.results = project.folder / "out"
    project.report().expect(0)
    return project


@pytest.fixture
def copy(passed, project):
    shutil.copytree(passed.folder, project.folder, dirs_exist_ok=True)
    return project


def verdicts(project):
    names = ("summary.json", "*.xml", "report.html", "run.json")
    return [path.name for name in names for path in (project.folder / "out").rglob(name)]


@pytest.mark.parametrize(
    ("file", "more", "words"),
    [
        ("toy/bindings.yaml", "  exq: x\n", []),
        ("config.yaml", "seed: [\n", []),
        ("config.yaml", "seed: [\n", ["--configfile", "config.yaml"]),
        ("config.yaml", "", ["rerun_failed", "--config", "ops=nothing"]),
        ("config.yaml", "", ["report", "--config", "ops"]),
        ("config.yaml", "baseline: nowhere\n", []),
    ],
)
def test_a_run_that_stops_leaves_no_pass(copy, file, more, words):
    copy.write(file, (copy.folder / file).read_text() + more)
    copy.opgate("run", *words).expect(2)
    assert not verdicts(copy) and list((copy.folder / "out/store/toy").glob("*.jsonl"))


@pytest.mark.parametrize("words", [["--dry-run"], ["bench"], ["--list-rules"]])
def test_but_only_its_own_verdict_goes(copy, words):
    copy.write("config.yaml", "outdir: out\nseed: x\n")
    assert "seed" in copy.opgate("run", *words).expect(2).output
    assert "summary.json" in verdicts(copy)


def test_and_a_stored_run_that_it_was_given_stays(copy):
    copy.opgate("run", "--config", "baseline=out").expect(2)
    assert verdicts(copy) == ["run.json"]
