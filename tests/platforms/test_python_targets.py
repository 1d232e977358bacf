"""Python targets: their environments, and the native files that they are handed."""

import hashlib
import zipfile

import pytest
from harness import python_target

pytestmark = pytest.mark.slow

COPY_OF_THE_WHEELS = """
cmake_minimum_required(VERSION 3.20)
project(own_mxnet LANGUAGES NONE)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import importlib.util as u; print(u.find_spec('mxnet').submodule_search_locations[0])"
  OUTPUT_VARIABLE wheel OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB libraries "${wheel}/*.so*")
install(FILES ${libraries} DESTINATION lib)
# So that its hash is not the wheel's.
install(CODE [[file(APPEND "${CMAKE_INSTALL_PREFIX}/lib/libmxnet.so" "my own")]])
"""


def test_mxnet_loads_the_library_that_it_is_given_or_is_in_error(project):
    project.write("own/CMakeLists.txt", COPY_OF_THE_WHEELS)
    project.write("junk/libmxnet.so", "not a library")
    project.configure(
        ops="exp",
        builds={"own": {"library": "own", "packages": ["mxnet==1.9.1"]}},
        targets={
            "own": {"library": "mxnet", "libmxnet": {"build": "own"}},
            "junk": {"library": "mxnet", "libmxnet": "junk/libmxnet.so", "required": False},
            "junk-extension": {"library": "mxnet", "extension": "junk/libmxnet.so"},
            "absent": {"library": "mxnet", "libmxnet": {"build": "own", "file": "other.so"}},
        },
    )
    run = project.report().expect(1)
    packed = (project.results / "work/builds/own/package/lib/libmxnet.so").read_bytes()
    assert packed.endswith(b"my own")
    assert run.target("own")["loaded"]["libmxnet.so"] == hashlib.sha256(packed).hexdigest()
    assert run.select(target="own", status="passed") and not run.bad(target="own")
    assert {run.target(name)["state"] for name in ("junk", "junk-extension", "absent")} == {"error"}


def test_a_file_that_the_library_ignores_is_an_error(project):
    project.python_library(files={"core": {"pattern": "*.so", "env": "CORE_PATH"}})
    project.write("core.so", "")
    project.configure(targets={"toy": python_target(core="core.so")})
    assert "did not load core.so" in project.report().expect(1).target("toy")["reason"]


def test_an_mxnet_gpu_target_fetches_nothing_without_a_gpu(project):
    project.python_library()
    gpu = {"library": "mxnet", "device": "gpu", "required": False}
    project.configure(targets={"toy": python_target(), "mxnet-gpu": gpu})
    target = project.report("ops=negative").expect(0).target("mxnet-gpu")
    assert target["state"] == "not_run" and "no GPU: mxnet-cu" in target["reason"]
    assert not list(project.results.rglob("venv"))


def write_wheel(path, code):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("mine.py", code)
        info = "mine-1.0.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


def test_a_wheel_of_ones_own_is_installed_again_when_it_changes(project):
    wheel = "dist/mine-1.0-py3-none-any.whl"
    project.python_library({"abs": "mine.absolute({{ x }})"}, prelude="import mine")
    project.configure(targets={"mine": {"library": "toy", "packages": [wheel]}})
    write_wheel(project.folder / wheel, "absolute = abs")
    project.report().expect(0)
    write_wheel(project.folder / wheel, "absolute = lambda x: x")
    assert project.report().expect(1).statuses() == {"passed", "failed"}
    (project.folder / wheel).write_text("not a wheel")
    assert project.report().expect(1).target("mine")["state"] == "error"
