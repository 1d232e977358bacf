"""What a trace makes of the things that programs do."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import eventually, need

from opgate import processes
from opgate.tracking import reads
from opgate.tracking.portable import Places
from opgate.tracking.trace import Trace


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("data").write_text("one\n")
    Path("sub/data").write_text("two\n")
    Path("link").symlink_to("sub")
    return tmp_path


def traced(script):
    trace = Trace(Path("results").absolute())
    with Path(os.devnull).open("wb") as log:
        processes.run(["sh", "-c", script], log, trace=trace)
    return trace.reads()


def holds(found):
    return found.complete and not any(reads.changed(found.found, Path("results").absolute()))


@pytest.mark.parametrize(
    ("script", "change"),
    [
        ("cat data", "echo other > data"),
        ("cat data", "rm data"),
        ("cd sub && cat ../link/../data", "echo other > data"),
        ("cat missing", "touch missing"),
        ("test -e missing", "mkdir missing"),
        ("test -x data", "chmod +x data"),
        ("ls sub", "touch sub/new"),
        ('cat "$(realpath link)/data"', "mkdir new && cp sub/data new && ln -sfn new link"),
        ("(sh -c 'cat sub/data' &) | cat", "echo other > sub/data"),
        (f"cat {'sub/../' * 60}data", "echo other > data"),
    ],
)
def test_a_change_to_what_was_found_shows(script, change):
    assert holds(found := traced(script))
    subprocess.run(change, shell=True, check=True)
    assert not holds(found)


@pytest.mark.parametrize(
    ("script", "change"),
    [
        ("cat data", "touch data; echo other > sub/data; touch new"),
        ("ls .", "mkdir results __pycache__; touch .data.swp data~"),
        ("echo line >> log; echo line > out; cat out", "rm log out"),
        ('f=$(mktemp -d); echo x > "$f/x"; cat "$f/x"; rm -r "$f"', "true"),
    ],
)
def test_any_other_change_does_not(script, change):
    found = traced(script)
    subprocess.run(change, shell=True, check=True)
    assert holds(found)


@pytest.mark.parametrize("script", ["cat cache || echo x > cache", "cat data && echo two > data"])
def test_work_that_changes_what_it_read_is_not_proven(script):
    assert not traced(script).complete


def test_a_file_that_is_edited_while_in_use_counts_as_changed():
    trace = Trace(Path("results").absolute())
    with Path(os.devnull).open("wb") as log:
        processes.run(["cat", "data"], log, trace=trace)
    Path("data").write_text("edited before it was hashed\n")
    assert not holds(trace.reads())


def test_a_static_program_is_seen():
    need("gcc")
    source = '#include <stdio.h>\nint main(void) { return !fopen("data", "r"); }'
    subprocess.run(["gcc", "-static", "-xc", "-", "-o", "it"], input=source, text=True, check=True)
    assert f"open:{Path('data').absolute()}" in traced("./it").found


def test_path_counts_by_the_programs_that_it_finds(monkeypatch):
    found, usual = traced("uname"), os.environ["PATH"]
    monkeypatch.setenv("PATH", f"{Path('sub').absolute()}:{usual}")
    assert holds(found)
    Path("sub/uname").write_text("#!/bin/sh\n")
    Path("sub/uname").chmod(0o755)
    assert not holds(found)


def test_what_comes_over_a_network_is_not_proven():
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        assert "network" in traced(f'{sys.executable} -c "{code}"').blind


def test_it_needs_no_privileges():
    need("setpriv")
    key = f"open:{Path('data').absolute()}"
    check = f"from test_trace import traced; assert {key!r} in traced('cat data').found"
    dropping = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([*dropping, sys.executable, "-c", check], env=env, check=True)


def test_a_server_that_outlives_the_command_can_still_open_files():
    serve = "touch up; until test -e go; do sleep 0.05; done; cp data served"
    traced(f"setsid sh -c '{serve}' & until test -e up; do sleep 0.02; done")
    time.sleep(0.2)
    Path("go").touch()
    assert eventually(Path("served").exists)


@pytest.mark.parametrize(("told", "kept"), [("data", True), ("{here}/data", False)])
def test_reads_hold_in_a_copy_unless_the_work_names_the_original(here, monkeypatch, told, kept):
    found = traced("cat data")
    encoded = Places(here / "results").encode(found, [told.format(here=here)], Path("none"))
    assert str(here).encode() not in encoded
    subprocess.run(["cp", "-a", here, copy := here.with_suffix(".copy")], check=True)
    monkeypatch.chdir(copy)
    assert (Places(copy / "results").unchanged(encoded) is not None) == kept
