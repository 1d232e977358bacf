"""No command replaces or removes a file that opgate did not write."""

import shutil
from pathlib import Path

import pytest
from harness import UNOPTIMISED, python_target

from opgate import ownership
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.errors import UserError
from opgate.pipeline import outputs
from opgate.pipeline.request import RunRequest
from opgate.release.candidate import candidate

MINE = "# the user's own\n"
COPIED = ("logs/cpp/attempt-1.log", "bench/ops/cpp/negative.xml", "bench/bench.json")
SETTINGS = ("fuzz_examples=10", "bench_runs=1", "bench_shapes=[[8]]", "baseline=old")
# Each goal's words, its exit status, and how the run is asked for.
GOALS = {
    "report": (["report", "results/passed", "--config", "ops=negative"], 0, {}),
    "bench": (["bench", "--config"], 1, {"reporting": False, "benching": True}),
    "fuzz": (["fuzz", "--config"], 1, {"reporting": False, "fuzzing": True}),
    "release": (["release", "--config", "only=cpp"], 0, {"releasing": True}),
}


def sources(project):
    each = "for (int64_t i = 0; i < x.size(); ++i) {{ out }}[i] = -{{ x }}[i]"
    project.library("cpp", {"negative": each})
    project.write("cpp/CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(none CXX)\n")
    project.python_library({"negative": "-{{ x }}", "abs": "{{ x }} + 0"})
    project.configure(
        builds={"cpp": {"library": "cpp", "cmake": UNOPTIMISED}},
        targets={"cpp": {"build": "cpp"}, "toy": {"library": "toy", "packages": ["numpy"]}},
    )
    return project


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    # A cache is ours or not as a whole, so a few of its files stand for the rest.
    return {one for one in paths if "work" not in one.parts[:-3]}


@pytest.fixture(scope="module")
def written(new_project):
    """A project after every goal has run, and the files that each goal wrote or replaced."""
    project, found = sources(new_project()), {}
    project.report("only=cpp", "outdir=old").expect(0)
    for goal, (words, status, _) in GOALS.items():
        times = {
            one: (project.results / one).stat().st_mtime_ns for one in files_in(project.results)
        }
        project.snakemake(*words, *SETTINGS).expect(status)
        now = {one: (project.results / one).stat().st_mtime_ns for one in files_in(project.results)}
        found[goal] = sorted(one for one in now if now[one] != times.get(one))
    return project, found


@pytest.mark.slow
@pytest.mark.parametrize("goal", GOALS)
def test_a_foreign_file_at_any_one_path_is_refused_by_name(written, project, monkeypatch, goal):
    monkeypatch.chdir(sources(project).folder)
    plan = load(Sources([], {"only": "cpp"} if goal == "release" else {}))
    request = RunRequest(candidate(plan) if goal == "release" else plan, "run", **GOALS[goal][2])
    # A reproducer whose name is taken gets another.
    paths = [one for one in written[1][goal] if not one.match("reproducers/*/*")]
    assert len(paths) > 8
    for path in paths:
        project.write(Path("results", path), MINE)
        with pytest.raises(UserError, match=f"results/{path} is in the way"):
            outputs.check(request)
        shutil.rmtree(project.results)


@pytest.mark.slow
@pytest.mark.parametrize("goal", GOALS)
def test_foreign_files_at_every_path_outlast_the_command(written, project, goal):
    shutil.copytree(written[0].folder / "old", sources(project).folder / "old")
    paths = [project.write(Path("results", one), MINE) for one in written[1][goal]]
    done = project.run(*project.command(*GOALS[goal][0], *SETTINGS), reports="none").expect(2)
    assert "in the way" in done.output and "compiling" not in done.output
    assert {path.read_text() for path in paths} == {MINE}


@pytest.mark.slow
def test_all_that_was_written_is_known_as_ours(written):
    project, found = written
    paths = {project.results / one for own in found.values() for one in own}
    assert not [one for one in paths if "work" not in one.parts[-3:] and not ownership.is_ours(one)]


@pytest.mark.slow
def test_files_put_among_ours_outlast_every_goal(written):
    project, _ = written
    folders = {one.parent for one in files_in(project.results) if "work" not in one.parts}
    names = ("notes.txt", "mine.xml", "mine.log", "test_mine.py", "old/summary.json")
    mine = [Path("results", folder, name) for folder in folders for name in names]
    mine = [one for one in mine if one.parts[1] != "release"] + [Path("results/work/runs/1/data")]
    paths = [project.write(one, MINE) for one in [*mine, "results/release/.DS_Store"]]
    copies = [
        shutil.copy(one, one.with_stem("saved"))
        for glob in COPIED
        for one in project.results.glob(glob)
    ]
    assert len(copies) == len(COPIED)
    for words, status, _ in GOALS.values():
        project.snakemake(*words, *SETTINGS, "seed=1").expect(status)
    assert all(path.exists() for path in copies)
    paths.append(project.write("results/release/SHA256SUMS.asc", MINE))
    assert "SHA256SUMS.asc is in the way" in project.snakemake("release").expect(2).output
    assert {path.read_text() for path in paths} == {MINE}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("merge results -o out", "out/ops/cpp/negative.xml"),
        ("merge results -o out", "out/report.html"),
        ("merge results -o out", "out/work/lock"),
        ("merge results/release -o out", "out/release/NOTES.md"),
        ("merge results/release -o out", "out/candidate/junit.xml"),
        ("diff results results --html out/page.html", "out/page.html"),
        ("replay cpp negative[float32,3,normal] --save out/x.npz", "out/x.npz"),
        ("replay cpp negative[float32,3,normal] --reproducer out/x.cpp", "out/x.cpp"),
        ("replay cpp negative[float32,3,normal] --config outdir=out", "out/packages/cpp.tar.gz"),
        ("reproduce results/release --outdir out", "out/x"),
        ("kit cpp out", "out/verify.py"),
        ("init out", "out/config.yaml"),
    ],
)
def test_the_other_commands_refuse_too(parts, command, name):
    shutil.rmtree(parts.folder / "out", ignore_errors=True)
    path = parts.write(name, MINE)
    assert "out" in parts.opgate(*command.split()).expect(2).output
    assert path.read_text() == MINE


@pytest.fixture(scope="module")
def parts(new_project):
    project = sources(new_project())
    project.configure(
        builds={"cpp": {"library": "cpp", "cmake": UNOPTIMISED}}, targets={"cpp": {"build": "cpp"}}
    )
    project.report().expect(0)
    project.snakemake("release").expect(0)
    return project


@pytest.mark.slow
def test_the_projects_own_folder_can_be_the_output_folder(project):
    project.python_library()
    project.configure(outdir=".", targets={"toy": python_target(env={"PYTHONPATH": "."})})
    project.results = project.folder
    names = ("bench/run.py", "cases/mine.py", "logs/my.log", "store/x.db", "release/NOTES.md")
    paths = [project.write(name, MINE) for name in names]
    project.report().expect(0)
    assert project.report().expect(0).verified == set()

    paths.append(module := project.write("cases/test_abs.py", MINE))
    project.report("matrix={abs: {shapes: [[9]]}}").expect(0)
    paths[-1] = next(module.parent.glob("test_abs.py.edited-*"))
    assert {path.read_text() for path in paths} == {MINE}
