"""ggml itself: a whole run, its own packing against the shipped storage types, and a checkout."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from harness import ROOT, UNOPTIMISED, need, replace_once

from opgate.catalog.storages import SHIPPED

pytestmark = pytest.mark.slow

PREFIX = Path(os.environ.get("OPGATE_GGML_PREFIX", ROOT / ".venv/ggml")).absolute()
FOLDER = ROOT / "libraries/ggml"


@pytest.fixture(scope="module", autouse=True)
def installed():
    need("g++", str(PREFIX / "lib/libggml-cpu.so"))


def configured(project, **cmake):
    config = yaml.safe_load((ROOT / "configs/ggml.yaml").read_text())
    config["builds"]["ggml"]["cmake"] |= cmake | UNOPTIMISED
    config["builds"]["ggml"]["retries"] = 0
    project.configure(**config)
    return project


@pytest.fixture(scope="module")
def run(new_project):
    project = configured(new_project("ggml"))
    (project.folder / ".venv").mkdir()
    (project.folder / ".venv/ggml").symlink_to(PREFIX)
    return project.report().expect(0)


def test_every_call_passes_cases_on_one_thread_and_on_several(run):
    assert (run.summary["verdict"], run.summary["flaky"]) == ("pass", 0)
    passed = {(one["op"], one["call"], one["mode"]) for one in run.select(status="passed")}
    assert passed == {(one["op"], one["call"], one["mode"]) for one in run.records}
    assert {mode for *_, mode in passed} == {"one_thread", "three_threads"}
    assert {f"ggml_mul_mat+{kind}" for kind in ("f16", "q8_0", "q4_0", "mxfp4")} <= {
        call for _, call, _ in passed
    }


def test_ordinary_cases_find_the_defects(run):
    found = [one for one in run.select(status="known") if "witness=" not in one["case"]]
    issues = yaml.safe_load((FOLDER / "known_issues.yaml").read_text())["issues"]
    assert {issue for one in found for issue in one["issues"]} == {one["id"] for one in issues}
    assert "argsort[float32,3x2x7,normal,view=permuted]" in {one["case"] for one in found}


def test_the_bindings_are_short_and_need_no_operators():
    texts = [(FOLDER / name).read_text() for name in ("bindings.yaml", "graph.h")]
    assert sum(text.count("\n") for text in texts) < 120
    assert not list(FOLDER.rglob("*.py")) and not (FOLDER / "bindings").exists()
    assert "absolute" not in texts[0]


@pytest.mark.parametrize("name", ["q8_0", "q4_0", "mxfp4"])
def test_storage_types_have_the_bytes_and_values_of_ggml(name):
    rng, ggml = np.random.default_rng(0), ctypes.CDLL(str(PREFIX / "lib/libggml-base.so"))
    x = rng.normal(size=(600, 64)) * 2.0 ** rng.integers(-20, 12, (600, 1))
    x[0], x[1:200] = 0, rng.integers(-16, 17, (199, 64)) / 4  # many of these lie on a half
    x = x.astype(np.float32)
    data, _ = SHIPPED[name].pack(x.astype(np.float64))
    theirs, values = np.zeros_like(data), np.zeros_like(x)
    ggml[f"quantize_row_{name}_ref"](x.ctypes, theirs.ctypes, ctypes.c_int64(x.size))
    ggml[f"dequantize_row_{name}"](data.ctypes, values.ctypes, ctypes.c_int64(x.size))
    np.testing.assert_array_equal(data, theirs)
    np.testing.assert_array_equal(SHIPPED[name].round_trip(x), values)


# It has the layout and the two targets of a checkout. One function is its own, and the rest are
# the installation's.
STAND_IN = f"""
add_library(ggml-base INTERFACE)
target_include_directories(ggml-base INTERFACE include)
target_link_libraries(ggml-base INTERFACE {PREFIX}/lib/libggml-cpu.so {PREFIX}/lib/libggml-base.so)
add_library(ggml-cpu SHARED silu.c)
target_link_libraries(ggml-cpu PRIVATE ggml-base)
"""
SILU = """
#include <ggml.h>
struct ggml_tensor* ggml_silu(struct ggml_context* g, struct ggml_tensor* x) {
  return ggml_unary(g, x, GGML_UNARY_OP_SILU);
}
"""


def test_a_checkout_is_compiled_in_its_place_and_an_edit_to_it_is_seen(project):
    project.write("mine/CMakeLists.txt", STAND_IN)
    source = project.write("mine/silu.c", SILU)
    (project.folder / "mine/include").symlink_to(PREFIX / "include")
    configured(project, GGML_SOURCE="mine")
    assert project.report("ops=silu").expect(0).statuses() == {"passed"}
    replace_once(source, "OP_SILU", "OP_GELU_QUICK")
    assert {one["call"] for one in project.report("ops=silu").expect(1).bad()} == {"ggml_silu"}


def test_a_missing_installation_is_named(project):
    assert "ggml is not installed in" in configured(project).report("ops=silu").expect(1).output
