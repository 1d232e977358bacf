"""configs/matrix.yaml, run once, with one set of bounds."""

import shutil

import pytest
from harness import PREREQUISITES, ROOT, need, present

pytestmark = pytest.mark.slow

MATRIX = ROOT / "configs" / "matrix.yaml"
# Each target's build, and what the library must then say of itself.
NATIVE = {
    "native-gcc": ("gcc", "openmp=on blas=off"),
    "native-gcc-manual": ("gcc", "openmp=on"),
    "native-clang": ("clang", "openmp=on"),
    "native-asan": ("asan", "openmp=on"),
    "native-aarch64": ("aarch64", "openmp=on"),
    "native-mingw": ("mingw", "openmp=on"),
    "native-serial": ("serial", "openmp=off"),
    "native-openblas": ("openblas", "blas=on"),
    "native-grid": ("grid", "grid=on"),
    "native-grid-manual": ("grid", "grid=on"),
}
LOADED = {
    "native-clang": "libomp",
    "native-asan": "libasan",
    "native-aarch64": "ld-linux-aarch64",
    "native-mingw": "libopnative.dll",
    "native-openblas": "libopenblas",
}
TRAINED = {"attention", "rms_norm", "rope", "swiglu", "cross_entropy"}


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    (project.folder / "configs").symlink_to(MATRIX.parent)
    usable = [
        name for name, (build, _) in NATIVE.items() if all(map(present, PREREQUISITES[build]))
    ]
    only = f"only={','.join(usable)},native-cuda,mxnet-extension"
    yield project.snakemake("report", "--configfile", "configs/matrix.yaml", "--config", only)
    shutil.rmtree(project.results / "work")


def cases(run, target):
    return [(one["call"], one["case"], one["status"]) for one in run.select(target=target)]


def test_the_matrix_passes(run):
    assert run.expect(0).summary["verdict"] == "pass"
    assert run.summary["flaky"] == 0


@pytest.mark.parametrize("target", NATIVE)
def test_each_target_passes_the_same_cases(run, target):
    build, backends = NATIVE[target]
    need(*PREREQUISITES[build])
    # What is skipped is whole dtypes and gradients that the library does not have.
    single = [one for one in run.select(target=target) if "*" not in one["case"]]
    # Only its data shows that a case cannot be made again with other values, or is not invalid.
    unfit = ("its shapes depend on its values", "the reference takes this call too")
    single = [one for one in single if not one["message"].startswith(unfit)]
    blunt = [one for one in single if one.get("kind") == "blunt"]
    assert len(run.select(target=target, status="passed")) == len(single) - len(blunt)
    # Chance may leave a sum so close to zero that its rounding error is a tenth of it.
    assert len([one for one in blunt if one["op"] not in TRAINED]) < 10
    # Gradients of these kernels cancel, down to nothing where a row has one element.
    assert len(blunt) < 50
    gradients = run.select(target=target, check="gradient", status="passed")
    assert {one["op"] for one in gradients} == TRAINED
    assert cases(run, target) == cases(run, "native-gcc")
    assert backends in run.target(target)["facts"]["backends"]


@pytest.mark.parametrize("target", LOADED)
def test_each_platform_is_what_its_name_says(run, target):
    need(*PREREQUISITES[NATIVE[target][0]])
    assert any(name.startswith(LOADED[target]) for name in run.target(target)["loaded"])


def test_cuda_builds_and_without_a_device_is_not_run(run):
    need(*PREREQUISITES["cuda"])
    cuda = run.target("native-cuda")
    assert cuda["build"]["state"] == "built"
    assert cuda["build"]["facts"]["CUDA compiler"].startswith("NVIDIA")
    assert cuda["state"] == "not_run" and "no GPU" in cuda["reason"]
    assert run.select(target="native-cuda") == []


def test_the_extension_is_verified_through_mxnet(run):
    assert len({one["op"] for one in run.select(target="mxnet-extension", status="passed")}) >= 3
    assert {"libmxnet.so", "libfused_extension.so"} <= run.target("mxnet-extension")[
        "loaded"
    ].keys()
