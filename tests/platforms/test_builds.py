"""Building a user's CMake project: set-up scripts, retries and packing."""

import hashlib
import tarfile

import pytest
from harness import UNOPTIMISED, python_target, replace_once

pytestmark = pytest.mark.slow

HEADER = """
#ifdef __cplusplus
extern "C"
#endif
void tiny_negate(const float* x, float* out, long long count);
"""
DEFINITION = """
void tiny_negate(const float* x, float* out, long long count) {
  for (long long i = 0; i < count; ++i) out[i] = -x[i];
}
"""
SHARED = "add_library(tiny SHARED tiny.cpp)\nset_target_properties(tiny PROPERTIES VERSION 1.2)"
# None of them installs anything: the languages, the target, and what should be packed.
LAYOUTS = {
    "shared": ("CXX", SHARED, {"lib/libtiny.so", "lib/libtiny.so.1.2"}),
    "static": ("CXX", "add_library(tiny STATIC tiny.cpp)", {"lib/libtiny.a"}),
    "c-only": ("C", "add_library(tiny SHARED tiny.c)", {"lib/libtiny.so"}),
    "header-only": ("NONE", "add_library(tiny INTERFACE)", set()),
}


def tiny(project, name, layout="shared", extra="", **build):
    """Writes a library of one function, and returns its entry for `builds`."""
    languages, target, _ = LAYOUTS[layout]
    inline = layout == "header-only"
    project.write(f"{name}/include/tiny.h", f"inline {DEFINITION}" if inline else HEADER)
    for source in ("tiny.c", "tiny.cpp"):
        project.write(f"{name}/{source}", f'#include "tiny.h"\n{DEFINITION}')
    project.write(
        f"{name}/CMakeLists.txt",
        f"cmake_minimum_required(VERSION 3.20)\nproject(tiny LANGUAGES {languages})\n{target}\n"
        f"target_include_directories(tiny {'INTERFACE' if inline else 'PUBLIC'} include)\n" + extra,
    )
    call = "tiny_negate({{ x }}, {{ out }}, {{ x.size }})"
    project.library(name, {"negative": call}, headers=["tiny.h"], link=["tiny"])
    return {"library": name, "cmake": UNOPTIMISED, **build}


def configure(project, builds, **keys):
    project.configure(builds=builds, targets={name: {"build": name} for name in builds}, **keys)


@pytest.fixture(scope="module")
def packed(new_project):
    project = new_project()
    configure(project, {name: tiny(project, name, name) for name in LAYOUTS})
    return project, project.report().expect(0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_project_that_installs_nothing_is_packed(packed, layout):
    project, run = packed
    with tarfile.open(project.results / f"packages/{layout}.tar.gz") as archive:
        names = {one.name.partition("/")[2] for one in archive if not one.isdir()}
    assert names == {"include/tiny.h", *LAYOUTS[layout][2]}
    assert run.statuses(target=layout) == {"passed"}


def test_an_edit_to_a_static_or_header_only_library_is_verified(packed):
    project, _ = packed
    replace_once(project.folder / "static/tiny.cpp", "-x[i]", "x[i]")
    replace_once(project.folder / "header-only/include/tiny.h", "-x[i]", "x[i]")
    run = project.report().expect(1)
    assert {one["target"] for one in run.bad()} == {"static", "header-only"}
    assert {target for target, _ in run.verified} == {"static", "header-only"}


def test_what_is_verified_is_what_was_packed(project):
    # The worker links the sound library, but the project installs a broken one in its place.
    swap = """
    add_library(broken SHARED broken.cpp)
    target_include_directories(broken PRIVATE include)
    install(FILES $<TARGET_FILE:broken> DESTINATION lib RENAME libtiny.so)
    """
    build = tiny(project, "tiny", "c-only", f"enable_language(CXX)\n{swap}")
    project.write("tiny/broken.cpp", f'#include "tiny.h"\n{DEFINITION.replace("-x", "x")}')
    configure(project, {"tiny": build})
    run = project.report().expect(1)
    assert {one["status"] for one in run.bad()} == {"failed"}
    with tarfile.open(project.results / "packages/tiny.tar.gz") as archive:
        digest = hashlib.file_digest(archive.extractfile("tiny/lib/libtiny.so"), "sha256")
    assert run.target("tiny")["loaded"]["libtiny.so"] == digest.hexdigest()


def unreliable(project, name, failures, **build):
    """A project that fails to configure so many times, and always in a folder used before."""
    extra = f"""
    file(APPEND "{project.folder}/{name}.tries" "x")
    file(SIZE "{project.folder}/{name}.tries" tries)
    if(tries LESS_EQUAL {failures} OR EXISTS "${{CMAKE_BINARY_DIR}}/debris")
      file(TOUCH "${{CMAKE_BINARY_DIR}}/debris")
      message(FATAL_ERROR "mishap ${{tries}}")
    endif()
    """
    return tiny(project, name, extra=extra, **build)


def test_a_failed_build_is_retried_from_a_clean_folder(project):
    builds = {
        "lucky": unreliable(project, "lucky", 2),
        "unlucky": unreliable(project, "unlucky", 2, retries=1),
    }
    configure(project, builds)
    run = project.report().expect(1)
    assert run.statuses(target="lucky") == {"passed"}
    attempts = run.target("lucky")["build"]["attempts"]
    assert [attempt["ok"] for attempt in attempts] == [False, False, True]
    logs = [(project.results / attempt["log"]).read_text() for attempt in attempts]
    assert "mishap 1" in logs[0] and "mishap 2" in logs[1] and "mishap" not in logs[2]
    assert all(attempt["seconds"] > 0 for attempt in attempts)
    assert run.target("unlucky")["state"] == "error"
    assert "mishap 2" in run.target("unlucky")["reason"]

    assert project.snakemake("rerun_failed").expect(0).verified == {("unlucky", "negative")}
    assert (project.folder / "lucky.tries").read_text() == "xxx"


def test_a_set_up_script_gives_the_build_and_the_worker_its_environment(project):
    compiler = project.write("sdk/bin/sdk-c++", '#!/bin/sh\nexec c++ "$@"\n')
    compiler.chmod(0o755)
    script = 'export PATH="$(dirname "$BASH_SOURCE")/bin:$PATH" SDK_ARCH="$1"\n'
    project.write("sdk/vars.sh", script)
    project.write("sdk/broken.sh", "echo 'error: no licence'; false\n")
    toolchains = {
        "sdk": {"setup": ["sdk/vars.sh", "x 64"], "cxx": "sdk-c++"},
        "broken": {"setup": "sdk/broken.sh"},
    }
    check = 'if(NOT "$ENV{SDK_ARCH}" STREQUAL "x 64")\nmessage(FATAL_ERROR "no SDK")\nendif()'
    build = tiny(project, "tiny", extra=check, retries=0)
    fact = """setup: 'opgate::facts["arch"] = std::getenv("SDK_ARCH");'\n"""
    with (project.folder / "tiny/bindings.yaml").open("a") as bindings:
        bindings.write(fact)
    project.configure(
        toolchains=toolchains,
        builds={"{toolchain}": build | {"toolchain": ["sdk", "broken", "msvc"]}},
        targets={"{build}": {"build": "all", "required": False}},
    )
    run = project.report().expect(1)
    assert run.statuses(target="sdk") == {"passed"}
    assert run.target("sdk")["facts"]["arch"] == "x 64"
    assert run.target("broken")["state"] == "error"
    assert "no licence" in run.target("broken")["reason"]
    assert run.target("msvc")["state"] == "not_run"
    assert "vcvars64.bat" in run.target("msvc")["reason"]


def test_a_missing_compiler_fails_only_a_required_target_until_it_is_there(project):
    project.python_library()
    project.configure(
        toolchains={"exotic": {"cxx": "tools/exotic-c++", "hint": "ask the vendor"}},
        builds={"exotic": tiny(project, "tiny", toolchain="exotic")},
        targets={
            "toy": python_target(),
            "optional": {"build": "exotic", "required": False},
            "required": {"build": "exotic"},
        },
    )
    optional = project.report("only=toy,optional").expect(0).target("optional")
    assert optional["state"] == "not_run" and "ask the vendor" in optional["reason"]
    assert "required: required, but did not run" in project.report().expect(1).output
    project.write("tools/exotic-c++", '#!/bin/sh\nexec c++ "$@"\n').chmod(0o755)
    assert project.report().expect(0).statuses(target="required") == {"passed"}


def test_a_service_gets_three_tries_to_warm_up_and_its_error_is_shown(project):
    def toolchain(name, needed):
        script = (
            f"echo >> {name}.tries; echo error: cold; test $(wc -l < {name}.tries) -ge {needed}"
        )
        project.write(f"{name}.sh", script)
        return {"cxx": "c++", "service": {"start": ["sleep", "600"], "warm": ["sh", f"{name}.sh"]}}

    toolchains = {"slow": toolchain("slow", 3), "dead": toolchain("dead", 4)}
    builds = {name: tiny(project, name, toolchain=name) for name in toolchains}
    configure(project, builds, toolchains=toolchains)
    run = project.report().expect(1)
    assert run.statuses(target="slow") == {"passed"}
    assert "error: cold" in run.target("dead")["reason"]
    assert (project.folder / "dead.tries").read_text() == "\n" * 3
