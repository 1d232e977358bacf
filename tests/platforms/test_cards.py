"""Which card a build and a result are for, and compute-sanitizer's findings. All are stand-ins."""

import subprocess
import sys

import pytest
from harness import LONE_ID, LONE_SHAPE, python_target

pytestmark = pytest.mark.slow

DRIVER = """
int cuInit(int flags) { return 0; }
int cuDeviceGetCount(int* count) { *count = 3; return 0; }
int cuDeviceGet(int* device, int index) { *device = index; return 0; }
int cuDeviceGetAttribute(int* value, int name, int device) {
  static const int capabilities[][2] = {{9, 0}, {8, 6}, {99, 1}};
  *value = capabilities[device][name - 75];
  return 0;
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.24)
project(tiny LANGUAGES CXX)
message(FATAL_ERROR "built for $ENV{CUDAARCHS}.")
"""


def script(project, name, text):
    (path := project.write(name, text)).chmod(0o755)
    return str(path)


def test_a_build_is_for_the_cards_here_that_its_compiler_knows(project):
    command = ["gcc", "-shared", "-fPIC", "-o", "libcuda.so.1", project.write("driver.c", DRIVER)]
    subprocess.run(command, cwd=project.folder, check=True)
    nvcc = script(project, "nvcc", "#!/bin/sh\necho sm_75 sm_86 sm_90\n")
    project.write("tiny/CMakeLists.txt", PROJECT)
    project.library("tiny", {"abs": "(void)0"})
    project.configure(
        toolchains={"mine": {"cuda": nvcc}},
        builds={"tiny": {"library": "tiny", "toolchain": "mine", "retries": 0}},
        targets={"tiny": {"build": "tiny", "device": "gpu"}},
    )
    assert "built for 86;90." in project.report(LD_LIBRARY_PATH=str(project.folder)).output


def on_a_card(project, device, name):
    project.python_library({"abs": "np.abs(x)"}, setup=f"facts['gpu'] = {name}")
    project.configure(targets={"toy": python_target(device=device)})


def test_another_card_of_the_same_kind_keeps_the_results(project):
    on_a_card(project, "gpu:0", "os.environ['PYTEST_CARD']")
    assert project.report(PYTEST_CARD="A100").expect(0).verified
    on_a_card(project, "gpu:1", "os.environ['PYTEST_CARD']")
    assert not project.report(PYTEST_CARD="A100", CUDA_VISIBLE_DEVICES="2,3").expect(0).verified
    assert project.report(PYTEST_CARD="H100").expect(0).verified


def test_no_result_is_put_down_to_the_card_that_the_probe_had(project):
    first = "not os.path.exists('probed') and open('probed', 'w')"
    on_a_card(project, "gpu", f"'A100' if {first} else 'H100'")
    run = project.report().expect(1)
    assert run.statuses() == {"error"}
    assert "the gpu A100, but this job has H100" in run.bad()[0]["message"]


# As the real one, it writes to its log and lets the program go on.
SANITIZER = f"""#!{sys.executable}
import os, sys
words, log = sys.argv[1:], os.devnull
while words[0].startswith("--"):
    log, words = words[1] if words[0] == "--log-file" else log, words[2:]
open(log, "w").write("========= COMPUTE-SANITIZER\\n")
os.execve(words[0], words, {{**os.environ, "LOG": log}})
"""
RACE = """
def racing(x):
    if x.shape == (11, 0):
        with open(os.environ["LOG"], "a") as log:
            log.write("========= Error: Race reported between Write access at abs+0x70\\n")
            log.write("=========     and Read access at abs+0xb0 [128 hazards]\\n")
    return np.abs(x)
"""


def test_a_sanitizer_s_finding_fails_its_own_case(project):
    project.python_library({"abs": "racing(x)", "negative": "-x"}, prelude=RACE)
    launcher = [script(project, "compute-sanitizer", SANITIZER), "--tool", "racecheck"]
    project.configure(
        matrix={"abs": {"shapes": [LONE_SHAPE]}}, targets={"toy": python_target(launcher=launcher)}
    )
    (record,) = project.report().expect(1).bad()
    assert LONE_ID in record["case"] and not record.get("flaky")
    assert "Race reported" in record["message"] and "128 hazards" in record["stderr"]
    assert not list(project.results.rglob("sanitizer-*.log"))
