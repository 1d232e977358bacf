"""No value that a user hands to another program comes out of opgate."""

import gzip
import json
import re
import sys
import threading
import zipfile
from dataclasses import fields
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import UNOPTIMISED, python_target

from opgate import hiding
from opgate.config import schema, secrets

MARK = re.compile(rb"Zq7_\w+")
# It says all that it was given, as it starts and whenever it fails.
PRELUDE = """
told = repr([dict(os.environ), options, open(f"/proc/{os.getpid()}/cmdline").read()])
facts["told"] = told

def negative(x):
    if os.path.exists("broken") and x.size == 15:
        print(told, file=sys.stderr, flush=True)
        os.abort()
    if os.path.exists("broken") and x.size == 16:
        raise ValueError(options)
    return x if os.path.exists("broken") else -x
"""
PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(loud CXX)
execute_process(COMMAND env)
message(STATUS "${A} ${B} ${C} ${URL} ${CMAKE_CXX_FLAGS} ${CMAKE_EXE_LINKER_FLAGS}")
add_compile_options(-DPASSED_ON=${A})
if(EXISTS "${CMAKE_SOURCE_DIR}/../broken")
  message(FATAL_ERROR "${A} $ENV{E} ${URL}")
endif()
"""
# Fields whose text is for opgate or for the reports: names, selections, paths and prose.
NOT_HANDED_ON = {
    *("library", "toolchain", "flavour", "build", "ops", "file", "python", "device", "hint"),
    *("cc", "cxx", "cuda", "needs", "reproducible", "retries", "timeout", "memory_mb", "required"),
}


def building(place, variable):
    return {
        "cmake": {variable: f"Zq7_{place}_cmake"},
        "cxxflags": f"-O0 -D{variable}_KEY=Zq7_{place}_cxxflags",
        "ldflags": f"-Wl,--defsym,{variable}=0 -D{variable}=Zq7_{place}_ldflags",
        "env": {"E" if place == "build" else variable: f"Zq7_{place}_env"},
    }


def tuning(place):
    return {"options": {"mode": f"Zq7_{place}_option"}, "env": {f"V_{place}": f"Zq7_{place}_env"}}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """A wheel on a server of our own, at an address with credentials in it."""
    folder, name = tmp_path_factory.mktemp("index"), "Zq7_packages_path/tiny-1-py3-none-any.whl"
    (folder / name).parent.mkdir()
    with zipfile.ZipFile(folder / name, "w") as wheel:
        wheel.writestr(
            "tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n"
        )
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"me:Zq7_packages_password@127.0.0.1:{server.server_port}"
        yield [f"tiny @ http://{host}/{name}?sig=Zq7_packages_query"]
        server.shutdown()


def settings(packages):
    toolchain = building("toolchain", "B") | {
        "setup": ["sdk.sh", "Zq7_setup_word", "--key=Zq7_setup_option"],
        "launcher": "env L=Zq7_toolchain_launcher",
        "worker_env": {"W": "Zq7_worker_env"},
        "service": {
            "start": ["sh", "-c", "echo $0; sleep 99", "Zq7_service_start"],
            "warm": "echo Zq7_service_warm",
        },
    }
    build = building("build", "A") | {"library": "cpp", "toolchain": "sdk", "flavour": "loud"}
    build["cmake"] |= UNOPTIMISED | {"URL": "https://me:Zq7_cmake_password@example.invalid/x"}
    variant = tuning("variant") | {
        "per_op": {"negative": tuning("variants_op")},
        "file": "tuning.yaml",
    }
    toy = {"library": "toy", "packages": packages, "launcher": ["env", "T=Zq7_target_launcher"]}
    toy |= tuning("target") | {"per_op": {"negative": tuning("per_op")}, "variants": {"v": variant}}
    return {
        "toolchains": {"sdk": toolchain},
        "flavours": {"loud": building("flavour", "C")},
        "builds": {"cpp": build | {"packages": packages, "retries": 0}},
        "targets": {"cpp": {"build": "cpp"}, "toy": toy},
    }


def loud(project):
    project.python_library({"negative": "negative({{ x }})"}, prelude=PRELUDE, options=["mode"])
    each = "for (int64_t i = 0; i < x.size(); ++i) {{ out }}[i] = -{{ x }}[i]"
    project.library("cpp", {"negative": each}, setup='opgate::facts["told"] = std::getenv("W");')
    project.write("cpp/CMakeLists.txt", PROJECT)
    project.write("sdk.sh", 'echo "$@"; export SDK_TOKEN=Zq7_from_the_script\n')
    project.write("tuning.yaml", tuning("file"))
    project.env |= {"API_KEY": "Zq7_inherited_key", "NO_PROXY": "127.0.0.1"}


def leaks(folder):
    """In everything but `work/`, where CMake and uv keep what they were given."""
    paths = (
        one
        for one in folder.rglob("*")
        if one.is_file() and "work" not in one.relative_to(folder).parts
    )
    contents = (
        (one, gzip.decompress(one.read_bytes()) if one.suffix == ".gz" else one.read_bytes())
        for one in paths
    )
    return {(path.name, mark) for path, content in contents for mark in MARK.findall(content)}


def test_every_field_that_is_handed_on_has_a_secret_here(packages):
    given = settings(packages)
    for kind, entry in (
        (schema.Toolchain, given["toolchains"]["sdk"]),
        (schema.Flavour, given["flavours"]["loud"]),
        (schema.BuildEntry, given["builds"]["cpp"]),
        (schema.TargetEntry, given["targets"]["toy"]),
    ):
        names = {one.name for one in fields(kind)} - NOT_HANDED_ON
        assert {key for key in entry if "Zq7" in json.dumps(entry[key])} == names


@pytest.mark.slow
@pytest.mark.parametrize("by", ["file", "command line"])
def test_no_secret_comes_out(project, packages, by):
    loud(project)
    given = settings(packages)
    project.write("config.yaml", given if by == "file" else {"seed": 0})
    words = [f"{key}={json.dumps(value)}" for key, value in given.items()] * (by != "file")
    said = [project.goal("release", *words, reports="candidate").expect(0).output]
    (project.folder / "broken").touch()
    said.append((failed := project.report(*words).expect(1)).output)
    assert failed.select(kind="crash") and "(hidden)" in failed.target("cpp")["reason"]
    replay = re.search(r"opgate replay .*", failed.output)[0]
    said.append(project.run("sh", "-c", f"{replay} --reproducer results/again.py").expect(1).output)
    said.append(project.opgate("list", "--targets").expect(0).output)
    said.append(project.opgate("diff", "results/release", "results", "--markdown").output)
    said.append(project.opgate("draft", "toy", "--output", "results/draft.yaml").expect(0).output)
    assert not MARK.findall("".join(said).encode())
    assert not leaks(project.results) | leaks(project.folder / ".snakemake")
    build = json.loads((project.results / "release/manifest.json").read_bytes())["builds"]["cpp"]
    assert "-O0 -DA_KEY=(hidden, " in build["cxxflags"] and "GNU" in build["CXX compiler"]


@pytest.mark.slow
def test_reproduce_asks_for_a_missing_value_and_notices_a_changed_one(project):
    def targets(value):
        return f"targets={json.dumps({'toy': python_target(env={'TOKEN': value})})}"

    project.python_library({"negative": "-{{ x }}"})
    project.configure()
    project.goal("release", targets("Zq7_first"), reports="candidate").expect(0)
    asked = project.opgate("reproduce", "results/release").expect(2).output
    assert "targets.toy.env.TOKEN" in asked and "--config targets=" in asked
    assert "identical" in project.opgate("reproduce", "results/release", TOKEN="Zq7_first").output
    changed = project.opgate("reproduce", "results/release", "--config", targets("Zq7_second"))
    assert "env: TOKEN: (hidden, " in changed.expect(1).output and "Zq7" not in changed.output


def test_a_kit_leaves_secrets_out_and_asks_for_them(project):
    project.python_library({"negative": "-x if os.environ['TOKEN'][-3:] == 'kit' else x"})
    project.configure(targets={"toy": python_target(env={"TOKEN": "Zq7_for_the_kit"})})
    assert "OPGATE_TOKEN" in project.opgate("kit", "toy", "kit", KEY="Zq7_own").expect(0).output
    assert not leaks(project.folder / "kit")
    assert "OPGATE_TOKEN" in project.run(sys.executable, "kit/verify.py").expect(2).output
    project.run(sys.executable, "kit/verify.py", OPGATE_TOKEN="Zq7_for_the_kit").expect(0)


@pytest.mark.parametrize(
    "env", ["TOKEN=Zq7_by_mistake", ["TOKEN=Zq7_by_mistake"], {"TOKEN=Zq7_by_mistake": None}]
)
def test_nor_does_one_in_an_error(project, env):
    project.python_library()
    project.configure(targets={"toy": python_target(env=env)})
    said = project.opgate("list").expect(2).output
    assert "targets.toy.env" in said and "Zq7" not in said


@pytest.mark.parametrize(
    ("flags", "hidden"),
    [
        ("-O3 -march=native -std=c++17 -fsanitize=address,undefined -DNDEBUG -DTILE=64 -I/x", ""),
        ("--generate-code=arch=compute_75,code=[sm_75] -Xcompiler=-fPIC -DVERSION=1.2.3", ""),
        ("-g -DSEED=a8Fk2mQ9", "a8Fk2mQ9"),
        ('-DGREETING="two words9" -g', "words9"),
        ("-DPIN=1234", "1234"),
        ("--license-key abcdef", "abcdef"),
        ("-Xcompiler=-DX=a8Fk2mQ9", "a8Fk2mQ9"),
        ("-I https://me:a8Fk2mQ9@example.invalid/include", "a8Fk2mQ9"),
    ],
)
def test_flags_stay_but_for_their_values(flags, hidden):
    shown = hiding.in_flags(flags)
    assert hidden not in shown if hidden else shown == flags
    assert hiding.in_flags(shown) == shown


@pytest.mark.parametrize(
    "address",
    [
        "git+https://a8Fk2mQ9@example.invalid/me/lib.git@v1",
        "https://example.invalid/a8Fk2mQ9/lib-1.whl",
        "https://example.invalid/lib-1.whl?token=a8Fk2mQ9",
        "https://me:a8Fk2mQ9@example.invalid",
    ],
)
def test_an_address_keeps_only_its_last_name(address):
    assert "a8Fk2mQ9" not in hiding.in_address(address)


def test_flags_in_a_variable_are_no_secret_but_for_their_values():
    build = {"env": {"CXXFLAGS": "-O3 -march=native -DX=a8Fk2mQ9", "MY_FLAGS": "b7Gl3nR8"}}
    assert set(secrets.values_in({"builds": {"b": build}})) == {"a8Fk2mQ9", "b7Gl3nR8"}


def test_a_token_that_was_cut_short_is_still_scrubbed():
    hiding.use({(token := "Zq7_" + "0123456789abcdef" * 3): "TOKEN"})
    assert hiding.scrub(f"{token[20:]} and {token[:20]}") == "(hidden) and (hidden)"
