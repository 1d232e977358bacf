"""The examples, on the real libraries."""

import shutil

import pytest
from harness import ROOT, need, replace_once

pytestmark = pytest.mark.slow


def example(project, name):
    need("g++")
    ignored = shutil.ignore_patterns("results", ".snakemake")
    shutil.copytree(ROOT / "examples" / name, project.folder, dirs_exist_ok=True, ignore=ignored)
    return project.report().expect(0)


def test_openblas(project):
    need("/usr/lib/*/libopenblas.so")
    passed = example(project, "openblas").select(status="passed")
    assert {one["op"] for one in passed} == {"gemm", "vdot"}
    assert all(
        any(f"view={view}]" in one["case"] for one in passed)
        for view in ("offset", "padded", "strided")
    )
    # A binding that takes the rows to be dense fails just where they are not.
    replace_once(project.folder / "openblas/bindings.yaml", "x.stride(0)", "x.dim(1)")
    bad = project.report().expect(1).bad()
    assert bad and all(one["case"].endswith("view=padded]") for one in bad)
    project.opgate("replay", "openblas", bad[-1]["case"], "--reproducer", "r.cpp").expect(1)
    project.run("g++", "-std=c++17", "r.cpp", "-lopenblas", "-o", "r").expect(0)
    assert "should be" in project.run("./r").expect(1).output


def test_sleef_is_held_to_the_limits_in_its_names(project):
    need("/usr/lib/*/libsleef.so")
    assert len({one["call"] for one in example(project, "sleef").select(status="passed")}) >= 40
    # The catalog's own 4 ULP would let the coarser function pass for the finer.
    replace_once(
        project.folder / "sleef/bindings.yaml",
        "each(op, 'u10',",
        "each(op, 'u35' if op == 'sin' else 'u10',",
    )
    assert {one["call"] for one in project.report("ops=sin").expect(1).bad()} == {"Sleef_sin_u10"}


@pytest.fixture(scope="module")
def quantised(new_project):
    project = new_project()
    return project, example(project, "quantised")


def test_quantised_kernels_pass(quantised):
    for op in ("add", "batch_matmul"):
        assert len(quantised[1].select(op=op, status="passed")) >= 10


def test_faults_in_quantised_kernels_are_caught(quantised):
    project, _ = quantised
    replace_once(project.folder / "kernels/kernels.c", "rintf(sum", "truncf(sum")
    replace_once(project.folder / "kernels/kernels.c", "i < 16; ++i", "i < 15; ++i")
    done = project.report().expect(1)
    assert {(one["op"], one["kind"]) for one in done.bad()} == {
        ("add", "value"),
        ("batch_matmul", "value"),
    }
    project.opgate(
        "replay", "kernels", done.bad(op="add")[0]["case"], "--reproducer", "r.cpp"
    ).expect(1)
    project.run("gcc", "-c", "kernels/kernels.c").expect(0)
    project.run("g++", "-std=c++17", "-Ikernels", "r.cpp", "kernels.o", "-o", "r").expect(0)
    assert "the same answer as before" in project.run("./r").expect(1).output
