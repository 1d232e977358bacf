"""What `d650101` stored still opens.

`d650101.tar.gz` is a project as that commit left it after `release` and then, with `abs` broken,
`report`. `half-1` and `half-2` are shards of the sound project. Its `work/` has only its tag, and
its logs only their first lines.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import outcomes, replace_once

SECRET = "stored-in-plain-text"  # a CMake variable and a launcher's argument there


@pytest.fixture
def old(project):
    shutil.unpack_archive(Path(__file__).with_name("d650101.tar.gz"), project.folder)
    project.write("python", f'#!/bin/sh\nexec {sys.executable} "$@"\n').chmod(0o755)
    return project


def records(folder):
    return list(map(json.loads, (folder / "records.jsonl").read_bytes().splitlines()))


def test_they_open_in_diff(old):
    said = old.opgate("diff", "results/release", "results").expect(1).output
    assert "New failures" in said and "abs[float32," in said


def test_they_open_in_merge_and_their_secrets_stay_behind(old):
    merged = old.opgate("merge", "half-1", "half-2", "-o", "out")
    halves = records(old.folder / "half-1") + records(old.folder / "half-2")
    assert merged.expect(0) and sorted(outcomes(records(old.folder / "out"))) == sorted(
        outcomes(halves)
    )
    old.opgate("merge", "results/release", "-o", "out").expect(0)
    assert records(old.folder / "out/release") == records(old.results / "release")
    assert SECRET in (old.results / "release/manifest.json").read_text()
    assert not [one for one in old.folder.glob("out/**/*.*") if SECRET.encode() in one.read_bytes()]


@pytest.mark.slow
def test_they_open_in_from_and_baseline(old):
    old.results.rename(old.folder / "earlier")
    replace_once(old.folder / "toy/bindings.yaml", "x + 0", "abs(x)")
    run = old.goal("rerun_failed", "from=earlier", "baseline=earlier", reports="").expect(0)
    assert run.verified == {("toy", "abs")} and run.summary["changes"]["mended"]
    run = old.report("only=toy", "baseline=earlier/release").expect(0)
    assert not any(run.summary["changes"].values())


@pytest.mark.slow
def test_its_folder_is_ours_to_go_on_in_and_its_bundle_to_reproduce(old):
    replace_once(old.folder / "toy/bindings.yaml", "x + 0", "abs(x)")
    said = old.opgate("reproduce", "results/release").output
    assert "differs from" in said and "config:" not in said
    # Today's catalog has more cases, so a record that stands for many skipped ones may differ.
    changes = re.findall(r"outcome on .*: (.*)", said)
    assert all(re.fullmatch(r"\d+ skipped -> \d+ skipped", one) for one in changes), changes
    assert SECRET not in said
    old.report().expect(0)
    old.snakemake("release").expect(0)
    assert not list(old.results.rglob("*.edited-*"))
