"""Faults planted in a copy of the native library, and the way back to green."""

import os
import shutil
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from harness import LONE_ID, LONE_SHAPE, ROOT, UNOPTIMISED, python_target, replace_once

pytestmark = pytest.mark.slow

NATIVE = ROOT / "libraries" / "native"
ON_THE_LONE_SHAPE = "if (x->rank == 2 && x->shape[0] == 11)"
OVERREAD = """
    int64_t count = 1;
    for (int axis = 0; axis < x->rank; ++axis) count *= x->shape[axis];
    if (x->dtype == OPN_FLOAT32) (void)+static_cast<const volatile float*>(x->data)[count];
"""


def at_entry(op, code):
    head = f"opn_status opn_{op}(opn_ctx ctx, opn_in x, opn_out out) {{"
    return "src/ops/unary.cpp", head, head + code


# The operator that each fault is in, the kinds of failure it must show as, and the edit.
FAULTS = {
    "dropped tail": (
        "sum",
        {"value", "nonfinite"},
        ("src/exec/reduce.h", "i < row.length; ++i) lanes[0]", "i + 1 < row.length; ++i) lanes[0]"),
    ),
    "unwritten output": ("negative", {"unwritten"}, at_entry("negative", "return OPN_OK;")),
    "overread": ("abs", {"crash"}, at_entry("abs", OVERREAD)),
    "lost NaN": (
        "maximum",
        {"nonfinite"},
        ("src/kernels/binary.h", "return a > b || is_nan(a) ? a : b;", "return a > b ? a : b;"),
    ),
    "20 ULP": (
        "exp",
        {"value", "nonfinite"},
        (
            "src/kernels/unary.h",
            "return std::exp(x);",
            "x = std::exp(x); for (int i = 20; i--;) x = std::nextafter(x, 2 * x); return x;",
        ),
    ),
    "lost term of a gradient": (
        "swiglu",
        {"value"},
        ("src/kernels/model/swiglu.h", "(1 + x * sigmoid.rest)", "1"),
    ),
    "segfault": (
        "sqrt",
        {"crash"},
        at_entry("sqrt", f"{ON_THE_LONE_SHAPE} *static_cast<volatile int*>(nullptr) = 1;"),
    ),
    "endless loop": (
        "log",
        {"timeout"},
        at_entry("log", f"{ON_THE_LONE_SHAPE} for (volatile bool on = true; on;) continue;"),
    ),
}
FAULTY = {op for op, _, _ in FAULTS.values()}
SOUND = {"reciprocal", "minimum", "transpose"}


@pytest.fixture(scope="module")
def story(new_project):
    project = new_project()
    copy = shutil.copytree(NATIVE, project.folder / "copy")
    project.python_library()
    project.configure(
        ops=sorted(FAULTY | SOUND),
        dtypes="float32",
        matrix={"unary": {"shapes": [LONE_SHAPE]}},
        builds={"copy": {"library": "copy", "cmake": UNOPTIMISED, "retries": 0}},
        targets={"copy": {"build": "copy", "timeout": 5}, "bystander": python_target()},
    )
    for _, _, (file, old, new) in FAULTS.values():
        replace_once(copy / file, old, new)
    runs = SimpleNamespace(broken=project.report())
    runs.junit = ElementTree.parse(project.results / "junit.xml")
    runs.html = (project.results / "report.html").read_text()
    runs.again = project.report()

    # As from a backup: to a tool that goes by file times, nothing has changed.
    for _, _, (file, _, _) in FAULTS.values():
        shutil.copy(NATIVE / file, copy / file)
        os.utime(copy / file, (1e9, 1e9))
    runs.mended = project.report()

    replace_once(copy / "src/ops/unary.cpp", "using namespace opn;", "using namespace typo;")
    runs.uncompiled = project.report()
    runs.reports = [(project.results / name).read_text() for name in ("junit.xml", "report.html")]
    runs.still_uncompiled = project.report()
    shutil.copy(NATIVE / "src/ops/unary.cpp", copy / "src/ops/unary.cpp")
    runs.compiled = project.report()
    runs.log = (project.results / "logs/copy/attempt-1.log").read_text()
    return runs


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_found_as_what_it_is(story, fault):
    op, kinds, _ = FAULTS[fault]
    found = {record["kind"] for record in story.broken.bad(op=op)}
    assert found and found <= kinds


def test_only_the_operators_concerned_fail(story):
    broken = story.broken.expect(1)
    assert {(one["target"], one["op"]) for one in broken.bad()} == {("copy", op) for op in FAULTY}
    assert all(broken.statuses(target="copy", op=op) == {"passed"} for op in SOUND)
    assert broken.statuses(target="bystander") == {"passed"}


def test_a_fault_in_a_backward_kernel_fails_only_gradient_cases(story):
    assert {one["check"] for one in story.broken.bad(op="swiglu")} == {"gradient"}


@pytest.mark.parametrize("op", ["sqrt", "log"])
def test_a_crash_or_a_hang_costs_one_case(story, op):
    (record,) = story.broken.bad(op=op)
    assert LONE_ID in record["case"]
    assert record.get("signal") == {"sqrt": "SIGSEGV", "log": None}[op]


def test_both_reports_show_the_failures(story):
    shown = [case for case in story.junit.iter("testcase") if case.find("skipped") is None]
    texts = [child.text for case in shown for child in case if child.tag in ("failure", "error")]
    assert len(texts) == len(story.broken.bad())
    assert all("opgate replay copy" in text for text in texts)
    assert all(op in story.html for op in FAULTY)


def test_a_second_run_fails_too_and_verifies_nothing(story):
    assert story.again.expect(1).verified == set()
    assert story.again.records == story.broken.records


def test_sources_put_back_with_old_times_are_green(story):
    assert story.mended.expect(0).verified == {("copy", op) for op in FAULTY | SOUND}
    assert story.mended.summary["flaky"] == 0


def test_a_compile_error_fails_only_the_targets_of_that_build(story):
    for run in (story.uncompiled.expect(1), story.still_uncompiled.expect(1)):
        assert run.target("copy")["state"] == "error"
        assert "unary.cpp" in run.target("copy")["reason"].splitlines()[0]
        assert run.statuses(target="copy") == {"error"}
        assert run.statuses(target="bystander") == {"passed"}
    assert all("typo" in report for report in story.reports)


def test_the_mend_compiles_one_file_and_keeps_results_of_the_same_bytes(story):
    assert story.compiled.expect(0).verified == set()
    assert story.log.count("Building CXX object") == 1
