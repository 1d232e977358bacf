"""`release` and `reproduce`, on a small C library in a git repository."""

import hashlib
import json
import shutil
import signal
import subprocess
import tarfile
import time

import pytest
from harness import PREREQUISITES, need, present, python_target, replace_once

pytestmark = pytest.mark.slow

SECRET = "s3cr3t-t0k3n-value"
SOURCE = """\
#include <stddef.h>
const char* where(void) { return __FILE__; }
void negate(const float* x, float* out, size_t n) {
  for (size_t i = 0; i < n; ++i) out[i] = -x[i];
}
"""


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def small_library(project, toolchains, **build):
    project.write("lib/lib.c", SOURCE)
    project.write(
        "lib/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(small C)\nadd_library(small SHARED lib.c)\n",
    )
    project.library(
        "lib",
        {"negative": "negate({{ x }}, {{ out }}, {{ x.size }})"},
        language="c",
        declarations="void negate(const float*, float*, size_t);",
        link=["small"],
    )
    entry = {"library": "lib", "toolchain": toolchains, "cxxflags": "-g", **build}
    entry["cmake"] = {"CMAKE_CXX_FLAGS_RELEASE": "-O0"}  # the worker is most of the build
    project.configure(
        builds={"{toolchain}": entry},
        targets={"{build}": {"build": "all", "env": {"TOKEN": SECRET}}},
    )
    project.write(".gitignore", "results/\n.snakemake/\n")
    git(project.folder, "init")
    git(project.folder, "add", ".")
    git(project.folder, "commit", "-m", "A library")


def release(project, *settings):
    return project.goal("release", *settings, reports="candidate", API_KEY=SECRET)


def manifest(project):
    return json.loads((project.results / "release/manifest.json").read_bytes())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def toolchains():
    need("git", "g++")
    names = ("gcc", "clang", "aarch64", "mingw")
    return [name for name in names if all(map(present, PREREQUISITES[name]))]


@pytest.fixture(scope="module")
def released(new_project, toolchains):
    project = new_project("released")
    small_library(project, toolchains)
    release(project).expect(0)
    return project


@pytest.fixture
def clone(new_project, released):
    project = new_project("a longer name")
    git(project.folder, "clone", str(released.folder), ".")
    return project


def test_two_clones_give_the_same_bytes_and_outcomes(released, clone):
    need(*(one for name in ("clang", "aarch64", "mingw") for one in PREREQUISITES[name]))
    bundle = released.results / "release"
    done = clone.opgate("reproduce", bundle, "--outdir", "results", "--cores", "2").expect(0)
    assert done.output.splitlines()[-1] == "identical"
    first, second = manifest(released), manifest(clone)
    assert set(first["builds"]) == {"gcc", "clang", "aarch64", "mingw"}
    assert (first["outcomes"], first["builds"]) == (second["outcomes"], second["builds"])
    for archive in (bundle / "packages").iterdir():
        assert (
            archive.read_bytes() == (clone.results / "release/packages" / archive.name).read_bytes()
        )


def test_the_manifest_says_what_was_verified(released, toolchains):
    found, bundle = manifest(released), released.results / "release"
    (source,) = found["sources"].values()
    assert source["revision"] == git(released.folder, "rev-parse", "HEAD").stdout.decode().strip()
    assert source["files"]["lib.c"] == hashlib.sha256(SOURCE.encode()).hexdigest()
    assert (found["format"], found["tier"], found["seed"], found["verdict"]) == (
        1,
        "full",
        0,
        "pass",
    )
    for name in toolchains:
        build, target = found["builds"][name], found["targets"][name]
        assert build["same twice"] and "-g" in build["C flags"].split() and build["C compiler"]
        assert target["machine"]["processor"] and found["config"]["targets"][name]["required"]
        with tarfile.open(bundle / "packages" / f"{name}.tar.gz") as archive:
            packed = {
                hashlib.sha256(archive.extractfile(f"{name}/{file}").read()).hexdigest()
                for file in build["libraries"]
            }
        assert packed == set(build["libraries"].values()) and packed & set(
            target["loaded"].values()
        )
    assert "negative[float32,1024x1024,normal]" in (bundle / "records.jsonl").read_text()
    subprocess.run(["sha256sum", "--check", "--strict", "SHA256SUMS"], cwd=bundle, check=True)


def test_the_bundle_holds_no_secret_and_no_folder_of_this_machine(released):
    for path, data in contents(released.results / "release").items():
        assert SECRET.encode() not in data and str(released.folder).encode() not in data, path


def test_a_changed_flag_and_a_changed_line_are_named(released, clone):
    replace_once(clone.folder / "config.yaml", "cxxflags: -g", "cxxflags: -g -O1")
    replace_once(clone.folder / "lib/lib.c", "= -x[i]", "= 0 - x[i]")
    words = ["reproduce", released.results / "release", "--outdir", "again", "--config", "only=gcc"]
    output = clone.opgate(*words).expect(1).output
    assert "config: build gcc: cxxflags: -g -> -g -O1" in output
    assert "lib.c has changed, at line 4" in output
    assert "build gcc: libraries: lib/libsmall.so: " in output
    assert "outcome on gcc: negative[float32," in output and "passed -> failed" in output


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (
            "packages/gcc.tar.gz",
            lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:],
            "packages/gcc.tar.gz was altered",
        ),
        ("records.jsonl", lambda data: data[:-9], "records.jsonl was altered or cut short"),
        ("manifest.json", lambda data: data[:200], "manifest.json was cut short"),
        (
            "manifest.json",
            lambda data: data.replace(b'"format": 1', b'"format": 2'),
            "has format 2",
        ),
        ("SHA256SUMS", lambda data: data[:100], "SHA256SUMS:2: this line was altered"),
        ("SHA256SUMS", lambda data: data.partition(b"\n")[2], "junit.xml is not listed"),
        ("report.html", None, "report.html is missing"),
    ],
)
def test_a_damaged_bundle_is_refused_before_any_work(released, project, name, damage, message):
    path = shutil.copytree(released.results / "release", project.folder / "bundle") / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    assert message in project.opgate("reproduce", "bundle").expect(2).output


def test_a_bundle_is_not_reproduced_away_from_its_project(released, project):
    output = project.opgate("reproduce", released.results / "release").expect(2).output
    assert "made with config.yaml, which is not here" in output


def test_a_build_that_differs_fails_unless_its_config_says_so(project):
    need("git", "g++")
    small_library(project, ["gcc"])
    with (project.folder / "lib/CMakeLists.txt").open("a") as file:
        file.write('target_compile_definitions(small PRIVATE AT="${CMAKE_SOURCE_DIR}")\n')
    replace_once(project.folder / "lib/lib.c", "__FILE__", "AT")
    (reason,) = release(project).expect(1).summary["reasons"]
    assert "give different bytes: lib/libsmall.so (from byte" in reason
    assert not (project.results / "release").exists()
    replace_once(project.folder / "config.yaml", "cxxflags: -g", "reproducible: false")
    release(project).expect(0)
    assert manifest(project)["builds"]["gcc"]["same twice"] is False


@pytest.fixture(scope="module")
def toy(new_project):
    """A released Python library, which an environment variable can make misbehave."""
    project = new_project("toy")
    prelude = """
        def negative(x):
            if os.environ.get("MOOD") == "slow":
                open("started", "w").close()
                time.sleep(50)
            if os.environ.get("MOOD") == "flaky" and not os.path.exists("died"):
                open("died", "w").close()
                os.abort()
            return np.negative(x)
    """
    project.python_library(
        {"negative": "negative({{ x }})", "sign": "np.sign({{ x }})"}, prelude=prelude
    )
    project.configure(
        targets={
            "toy": python_target(),
            "absent": python_target(python="no/python", required=False),
        }
    )
    release(project, "only=toy").expect(0)
    return project


@pytest.mark.parametrize(
    ("settings", "mood", "status", "message"),
    [
        (["ops=sign"], "", 2, "leave out ops=sign"),
        (["dtypes=float32"], "", 2, "leave out dtypes=float32"),
        ([], "", 1, "absent: required, but did not run"),
        (["only=toy"], "flaky", 1, "toy: 1 case ended in an error"),
    ],
)
def test_a_refused_release_leaves_the_last_bundle(toy, settings, mood, status, message):
    before = contents(toy.results / "release")
    assert (
        message
        in toy.goal("release", *settings, reports="candidate", MOOD=mood).expect(status).output
    )
    assert contents(toy.results / "release") == before


def test_a_killed_release_leaves_the_last_bundle(toy):
    before = contents(toy.results / "release")
    command = list(map(str, toy.command("release", "--config", "only=toy")))
    with subprocess.Popen(command, cwd=toy.folder, env=toy.environment(MOOD="slow")) as running:
        while not (toy.folder / "started").exists():
            assert running.poll() is None
            time.sleep(0.05)
        running.send_signal(signal.SIGKILL)
    assert contents(toy.results / "release") == before


def test_partial_releases_merge_into_the_whole_bundle(toy):
    for number in (1, 2):
        release(toy, "only=toy", f"shard={number}/2", f"outdir=part{number}").expect(0)
    assert "lacks shard 2/2" in toy.opgate("merge", "part1", "-o", "whole").expect(2).output
    toy.opgate("merge", "part1", "part2/release", "-o", "whole").expect(0)
    merged = json.loads((toy.folder / "whole/release/manifest.json").read_bytes())
    assert merged["targets"] == manifest(toy)["targets"] and merged["shard"] is None
    assert any(one.startswith("numpy==") for one in merged["targets"]["toy"]["packages"])
    assert toy.opgate("reproduce", "whole/release").expect(0).output.endswith("identical\n")
