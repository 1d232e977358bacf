"""Shards, `opgate merge`, and results that have moved to another folder."""

import json
import os
import shutil
from dataclasses import replace

import pytest
from harness import NUMPY_CALLS, UNOPTIMISED, need, outcomes, python_target, replace_once

from opgate.errors import UserError
from opgate.results import stored
from opgate.results.merge import combine
from opgate.results.records import Records

pytestmark = pytest.mark.slow

CALLS = NUMPY_CALLS | {name: f"np.{name}({{{{ x }}}})" for name in ("floor", "ceil", "sign")}


def machine(new_project, name, calls=CALLS):
    project = new_project(name)
    project.python_library(calls)
    project.configure(targets={"one": python_target(), "two": python_target(ops="abs, sign")})
    return project


@pytest.fixture(scope="module")
def shards(new_project):
    projects = [machine(new_project, f"shard{number}") for number in (1, 2, 3)]
    for number, project in enumerate(projects, 1):
        assert project.report(f"shard={number}/3").expect(0).summary["partial"]
    return [project.results for project in projects]


@pytest.fixture(scope="module")
def whole(new_project):
    project = machine(new_project, "whole")
    return project, project.report().expect(0)


def test_three_shards_merged_equal_one_whole_run(shards, whole, project):
    merged, (_, alone) = project.opgate("merge", *shards[::-1]).expect(0), whole
    assert outcomes(merged.records) == outcomes(alone.records)
    assert merged.summary | {"created": ""} == alone.summary | {"created": ""}
    assert all((project.results / name).exists() for name in ("report.html", "junit.xml", "ops"))


def test_a_merge_without_a_shard_fails_and_leaves_no_old_report(shards, project):
    project.opgate("merge", *shards).expect(0)
    done = project.opgate("merge", shards[0], shards[2]).expect(2)
    assert "one lacks shard 2/3" in done.output and done.summary is None


def test_targets_merge_and_a_missing_one_fails(whole, project):
    source, alone = whole
    for name in ("one", "two"):
        source.report(f"only={name}", f"outdir={name}").expect(0)
    done = project.opgate("merge", source.folder / "one").expect(2)
    assert "the target two is in none of them" in done.output
    merged = project.opgate("merge", source.folder / "one", source.folder / "two").expect(0)
    assert outcomes(merged.records) == outcomes(alone.records) and not merged.summary["partial"]


def test_a_shard_of_other_source_is_refused(shards, new_project, project):
    other = machine(new_project, "other", CALLS | {"sign": "np.sign({{ x }}) + 0"})
    other.report("shard=3/3").expect(0)
    output = project.opgate("merge", *shards[:2], other.results).expect(2).output
    assert "their sources differ" in output and "bindings.yaml" in output


def with_origin(**changes):
    return lambda run: replace(run, origin=replace(run.origin, **changes))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda run: replace(run, seed=1), "their seeds are 0 and 1"),
        (lambda run: replace(run, tier="full"), "their tiers are quick and full"),
        (with_origin(catalog="other"), "their catalogs differ"),
        (with_origin(dtypes=["float32"]), "selections of operators or dtypes differ"),
    ],
)
def test_parts_of_unlike_runs_are_refused(shards, change, message):
    *others, last = (stored.read(one) for one in shards)
    with pytest.raises(UserError, match=message):
        combine(dict(zip("abc", [*others, change(last)], strict=True)))


def test_work_that_two_parts_did_is_refused(shards, whole):
    with pytest.raises(UserError, match="both ran"):
        combine({"a": stored.read(shards[0]), "b": stored.read(whole[0].results)})


def test_a_failure_in_one_part_fails_the_merge(shards, project):
    run = stored.read(shards[2])
    first, *rest = run.targets[0].records
    run.targets[0].records = Records.of([replace(first, status="failed"), *rest])
    stored.write(run, project.folder / "part")
    assert project.opgate("merge", *shards[:2], "part").expect(1).summary["verdict"] == "fail"


@pytest.mark.parametrize("shard", ["0/3", "4/3", "2", "a/b", "7/7"])
def test_a_shard_that_is_none_is_refused(whole, shard):
    assert "shard" in whole[0].opgate("list", "--config", f"shard={shard}").expect(2).output


@pytest.fixture(scope="module")
def failed(new_project):
    need("g++")
    project = new_project("failed")
    project.write(
        "lib/lib.c",
        "const char* where(void) { return __FILE__; }\nfloat flip(float x) { return -x; }\n",
    )
    project.write(
        "lib/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(l C)\nadd_library(l SHARED lib.c)\n",
    )
    loop = "for (int64_t i = 0; i < {{ x.size }}; ++i) {{ out }}[i] = flip({{ x }}[i])"
    calls = {"negative": loop, "abs": loop}
    project.library("lib", calls, language="c", declarations="float flip(float);", link=["l"])
    builds = {"b": {"library": "lib", "cmake": UNOPTIMISED, "cxxflags": "-g"}}
    project.configure(builds=builds, targets={"t": {"build": "b"}})
    assert {one["op"] for one in project.report("seed=3").expect(1).bad()} == {"abs"}
    return project


def restored(failed, project):
    shutil.copytree(failed.folder, project.folder, dirs_exist_ok=True, copy_function=shutil.copy)
    for number, path in enumerate(sorted(project.folder.rglob("*"), reverse=True)):
        os.utime(path, (1e9 + number, 1e9 + number))


def test_rerun_failed_works_from_results_restored_elsewhere(failed, project):
    restored(failed, project)
    done = project.goal("rerun_failed", "seed=3", reports="").expect(1)
    assert done.verified == {("t", "abs")} and done.statuses(op="negative") == {"passed"}


def test_from_runs_just_what_failed_there_on_a_new_commit(failed, project):
    restored(failed, project)
    project.results.rename(project.folder / "old")
    replace_once(project.folder / "lib/lib.c", "return -x;", "return __builtin_fabsf(x);")
    done = project.goal("rerun_failed", "from=old", reports="").expect(0)
    assert {one["op"] for one in done.records} == {"abs"}
    assert (done.summary["partial"], done.summary["seed"]) == (True, 3)
    assert (
        "nothing to run"
        in project.goal("rerun_failed", "from=results", reports="").expect(2).output
    )


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("records.jsonl", lambda text: text[: len(text) // 2], "altered or cut short"),
        ("run.json", lambda text: text[:-20], "cut short"),
        ("run.json", lambda text: text.replace('"seed": 0', '"seed": 1'), "was altered"),
        ("run.json", lambda text: json.dumps(json.loads(text) | {"format": 2}), "has format 2"),
        ("run.json", lambda text: "[]", "is not opgate's"),
    ],
)
def test_a_damaged_run_is_refused(shards, tmp_path, name, damage, message):
    for one in ("run.json", "records.jsonl"):
        text = (shards[0] / one).read_text()
        (tmp_path / one).write_text(damage(text) if one == name else text)
    with pytest.raises(UserError, match=message):
        stored.read(tmp_path)
