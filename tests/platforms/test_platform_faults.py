"""Faults that only one platform or flavour has fail in that column, and in no other."""

import os
import shutil

import psutil
import pytest
from harness import LONE_ID, LONE_SHAPE, PREREQUISITES, ROOT, UNOPTIMISED, need, replace_once

pytestmark = pytest.mark.slow

HEADER = """
#include <cstdint>
void tiny_abs(const int8_t* x, int8_t* out, int64_t count);
void tiny_negative(const int64_t* x, int64_t* out, int64_t count);
void tiny_max(const float* x, float* out, int64_t count);
void tiny_sqrt(const float* x, float* out, int64_t count);
"""
SOURCE = """
#include <cmath>
#include "tiny.h"
// char has no sign on aarch64.
void tiny_abs(const int8_t* x, int8_t* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) out[i] = static_cast<char>(x[i]) < 0 ? -x[i] : x[i];
}
// long has 32 bits on Windows.
void tiny_negative(const int64_t* x, int64_t* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) out[i] = static_cast<long>(0ul - x[i]);
}
// Under -ffast-math, nothing is NaN.
void tiny_max(const float* x, float* out, int64_t count) {
  *out = x[0];
  for (int64_t i = 1; i < count; ++i) {
    if (std::isnan(x[i])) return void(*out = x[i]);
    if (x[i] > *out) *out = x[i];
  }
}
void tiny_sqrt(const float* x, float* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) out[i] = std::sqrt(static_cast<double>(x[i]));
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(tiny LANGUAGES CXX)
add_library(tiny SHARED tiny.cpp)
target_include_directories(tiny PUBLIC .)
"""
CALL = "tiny_{{ op }}({{ x }}, {{ out }}, {{ x.size }})"
CRASHES = {
    "segfault": ("(void)+*static_cast<volatile char*>(nullptr)", "SIGSEGV"),
    "abort": ("std::abort()", "SIGABRT"),
}
OPERATORS = {
    "abs": {"call": CALL, "dtypes": "int8"},
    "negative": {"call": CALL, "dtypes": "int64"},
    "max": {"call": CALL, "unsupported": {"when": "axis is not None", "reason": "whole arrays"}},
    "sqrt": [
        {"name": name, "call": f"if (x.rank() == 2 && x.dim(0) == 11) {code}; {CALL}"}
        for name, (code, _) in CRASHES.items()
    ],
}


def verify(new_project, **build):
    project = new_project()
    for name, text in (("tiny.h", HEADER), ("tiny.cpp", SOURCE), ("CMakeLists.txt", PROJECT)):
        project.write(f"tiny/{name}", text)
    project.library("tiny", OPERATORS, headers=["cstdlib", "tiny.h"], link=["tiny"])
    project.configure(
        matrix={"sqrt": {"shapes": [LONE_SHAPE]}},
        builds={"tiny": {"library": "tiny", "cmake": UNOPTIMISED, **build}},
        targets={"tiny": {"build": "tiny"}},
    )
    return project, project.report().expect(1)


def processes_of(project):
    def ours(process):
        return (process.info["environ"] or {}).get("WINEPREFIX", "").startswith(str(project.folder))

    return [process.name() for process in psutil.process_iter(["environ"]) if ours(process)]


@pytest.fixture(scope="module", params=["gcc", "asan", "aarch64", "mingw"])
def platform(request, new_project):
    need(*PREREQUISITES[request.param])
    project, run = verify(new_project, toolchain=request.param)
    yield request.param, run, processes_of(project)
    shutil.rmtree(project.results / "work")  # Wine's prefix takes 700 MB


def test_a_fault_of_one_platform_fails_only_there(platform):
    toolchain, run, _ = platform
    unsigned_char = toolchain == "aarch64" or (toolchain != "mingw" and os.uname()[4] == "aarch64")
    expected = {"abs"} if unsigned_char else {"negative"} if toolchain == "mingw" else set()
    assert {one["op"] for one in run.bad()} - {"sqrt"} == expected
    assert run.statuses(op="max") == {"passed"}


@pytest.mark.parametrize("call", CRASHES)
def test_a_crash_is_pinned_on_its_case(platform, call):
    toolchain, run, _ = platform
    (record,) = run.bad(call=call)
    assert LONE_ID in record["case"] and record["kind"] == "crash"
    assert record["signal"] == ("SIGABRT" if toolchain == "asan" else CRASHES[call][1])
    assert run.select(call=call, status="passed")


def test_no_server_is_left_running(platform):
    assert platform[2] == []


def test_undeclared_fast_math_is_caught(new_project):
    _, run = verify(new_project, cxxflags="-ffast-math")
    assert {one["kind"] for one in run.bad(op="max")} == {"nonfinite"}
    assert not run.bad(op="negative")


def test_a_fault_in_the_last_block_of_a_grid_is_caught(project):
    copy = shutil.copytree(ROOT / "libraries/native", project.folder / "copy")
    start = "const int64_t stride = geometry.blocks * geometry.threads;"
    skip = "if (block > 0 && block == geometry.blocks - 1 && thread == 0) return;"
    replace_once(copy / "src/exec/grid.h", start, f"{skip} {start}")
    project.configure(
        ops="exp",
        matrix={"exp": {"shapes": [[256], [257]]}},
        builds={"grid": {"library": "copy", "flavour": "grid", "cmake": UNOPTIMISED}},
        targets={"grid": {"build": "grid"}},
    )
    run = project.report().expect(1)
    one_block, two_blocks = (
        [record for record in run.select(check="forward") if f"[float32,{size}," in record["case"]]
        for size in (256, 257)
    )
    assert {record["status"] for record in one_block} == {"passed"}
    assert {record["kind"] for record in two_blocks} == {"unwritten"}
    assert all(record["worst"]["index"] == [256] for record in two_blocks)
