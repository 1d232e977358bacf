"""A kit verifies its target elsewhere, with few packages and none of the original files."""

import json
import shutil
import sys
from xml.etree import ElementTree

import pytest
from harness import NUMPY_CALLS, ROOT, UNOPTIMISED, python_target, replace_once

pytestmark = pytest.mark.slow

ABSENT = (
    "snakemake",
    "pydantic",
    "pydantic_core",
    "yaml",
    "rich",
    "typer",
    "ml_dtypes",
)
PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(tiny LANGUAGES CXX)
if(NOT FROM_TOOLCHAIN_FILE OR NOT DEFINED ENV{FROM_SCRIPT})
  message(FATAL_ERROR "not the user's toolchain")
endif()
add_library(tiny SHARED tiny.cpp)
"""
ISSUE = {
    "id": "large",
    "calls": "tiny_abs",
    "kind": "value",
    "where": "x == -1234",
    "reason": "a planted defect",
    "witness": {"dtype": "float32", "inputs": {"x": [-1234]}},
}


def carried_away(home, new_project, target, *words):
    home.opgate("kit", target, "kit", *words).expect(0)
    away = new_project()
    shutil.move(home.folder / "kit", away.folder / "my kit")
    shutil.rmtree(home.folder)
    away.results = away.folder / "my kit/results"
    for name in ABSENT:
        away.write(f"absent/{name}.py", f"raise ImportError('{name} is not on this machine')")
    return away


def verify(away, *words, **env):
    absent = str(away.folder / "absent")
    return away.run(sys.executable, "my kit/verify.py", *words, PYTHONPATH=absent, **env)


def test_a_kit_builds_verifies_and_gates(project, new_project):
    source = "float tiny_abs(float x) { return x == -1234 ? x : __builtin_fabsf(x); }"
    project.write("tiny/tiny.cpp", source)
    project.write("tiny/CMakeLists.txt", PROJECT)
    project.write("tiny/known_issues.yaml", {"format": 1, "issues": [ISSUE]})
    project.write("headers/tiny.h", "float tiny_abs(float);")
    call = "for (int64_t i = 0; i < x.size(); ++i) {{ out }}[i] = tiny_abs({{ x }}[i])"
    keys = {"headers": ["tiny.h"], "include_dirs": ["../headers"], "link": ["tiny"]}
    project.library("tiny", {"abs": {"name": "tiny_abs", "call": call}}, **keys)
    project.write("mine.cmake", "set(FROM_TOOLCHAIN_FILE ON)")
    project.write("mine.sh", "export FROM_SCRIPT=1")
    project.configure(
        toolchains={"mine": {"file": "mine.cmake", "setup": "mine.sh"}},
        builds={"tiny": {"library": "tiny", "toolchain": "mine", "cmake": UNOPTIMISED}},
        targets={"tiny": {"build": "tiny"}},
    )
    away = carried_away(project, new_project, "tiny")
    assert verify(away).expect(0).statuses() == {"passed", "known"}
    assert "tiny_abs" in (away.results / "report.html").read_text()

    replace_once(next(away.folder.rglob("tiny.cpp")), "__builtin_fabsf(x)", "x")
    assert verify(away).expect(1).summary["verdict"] == "fail"


def test_a_kit_of_several_targets_stops_in_time_goes_on_and_merges(project, new_project):
    calls = NUMPY_CALLS | {"sqrt": "(time.sleep(float(os.environ['PYTEST_NAP'])), np.sqrt(x))[1]"}
    project.python_library(calls)
    targets = {"here": python_target(), "one": {"library": "toy"}, "two": {"library": "toy"}}
    project.configure(targets=targets)
    project.report("only=here", PYTEST_NAP="0").expect(0)
    home = shutil.copytree(project.results, new_project().folder / "home")
    away = carried_away(project, new_project, "one, t*", "--python", sys.executable)
    untraced = {"OPGATE_NO_TRACE": "1"}  # so that nothing is kept but by --resume

    cut = verify(away, "--minutes", "0.3", PYTEST_NAP="50", **untraced).expect(1)
    assert "--resume" in cut.output and cut.statuses(target="one", op="abs") == {"passed"}
    assert {one["kind"] for one in cut.bad()} == {"unrecorded"}
    rest = verify(away, "--resume", PYTEST_NAP="0", **untraced).expect(0)
    assert ("one", "sqrt") in rest.verified and ("one", "abs") not in rest.verified
    suites = ElementTree.parse(away.results / "junit.xml").iter("testsuite")
    assert {"one.abs", "two.sqrt"} <= {suite.get("name") for suite in suites}
    assert (away.folder / "my kit/packages/junit_xml/__init__.py").is_file()
    assert len(verify(away, PYTEST_NAP="0", **untraced).expect(0).verified) == 6

    away.opgate("merge", home, away.results, "--outdir", "all").expect(0)
    assert {*json.loads((away.folder / "all/summary.json").read_bytes())["targets"]} == {*targets}


def test_every_shipped_gpu_target_goes_in_one_kit(project):
    for name in ("configs", "examples"):
        (project.folder / name).symlink_to(ROOT / name)
    words = "--python", "python3", "--configfile", "configs/gpu.yaml"
    project.opgate("kit", "gpu", "kit", *words).expect(0)
    code = "from opgate.kit.plan import *; print(*load(Path('kit').resolve(), None)[0].only)"
    assert len(project.run(sys.executable, "-c", code).expect(0).output.split()) == 5


def test_a_kit_fails_where_its_optional_target_cannot_run(project, new_project):
    project.python_library(setup="raise Unavailable('no GPU')")
    project.configure(targets={"toy": python_target(device="gpu", required=False)})
    run = verify(carried_away(project, new_project, "toy")).expect(1)
    assert run.target("toy")["state"] == "not_run"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mxnet", "kit"], "needs a network"),
        (["native-cdua", "kit"], "did you mean 'native-cuda'"),
        (["native-cuda", "."], "is in the way"),
    ],
)
def test_a_kit_that_cannot_be_made_is_refused(project, words, message):
    project.write("notes.txt", "")
    assert message in project.opgate("kit", *words).expect(2).output
    assert [path.name for path in project.folder.iterdir()] == ["notes.txt"]
