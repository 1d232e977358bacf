"""A run redoes what a change affects, and nothing else."""

import shutil

import pytest
from harness import NUMPY_CALLS, ROOT, UNOPTIMISED, python_target, replace_once

pytestmark = pytest.mark.slow

BOTH = ("one", "two")


def pairs(*ops, targets=BOTH):
    return {(target, op) for target in targets for op in ops}


@pytest.fixture
def toy(project):
    project.python_library()
    project.configure(targets={name: python_target() for name in BOTH})
    return project


def test_a_run_redoes_only_what_is_lost_or_changed(toy):
    first = toy.report().expect(0)
    assert first.verified == pairs(*NUMPY_CALLS)

    for path in toy.folder.rglob("*"):
        path.touch()
    idle = toy.report().expect(0)
    assert (idle.verified, idle.records) == (set(), first.records)

    toy.python_library(NUMPY_CALLS | {"abs": "np.fabs({{ x }})"})
    (toy.results / "store/one/sqrt.jsonl").unlink()
    cut = toy.results / "store/two/negative.jsonl"
    cut.write_bytes(cut.read_bytes()[:-50])
    assert toy.report().expect(0).verified == pairs("abs") | {("one", "sqrt"), ("two", "negative")}

    toy.configure(targets={"one": python_target(), "two": python_target(env={"TUNING": "1"})})
    assert toy.report().expect(0).verified == pairs(*NUMPY_CALLS, targets=["two"])
    assert toy.report("seed=1").expect(0).verified == pairs(*NUMPY_CALLS)


def test_editing_a_reference_verifies_only_that_operator(toy, tmp_path):
    for name in ("src", "rules", "scripts", "templates", "toolchains", "profiles", "libraries"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    toy.checkout = tmp_path
    toy.report().expect(0)
    replace_once(tmp_path / "src/opgate/ops/elementwise/unary.py", " np.abs(x)\n", " -np.abs(x)\n")
    run = toy.report().expect(1)
    assert run.verified == pairs("abs")
    assert {record["op"] for record in run.bad()} == {"abs"}


def test_editing_a_cpp_binding_verifies_only_that_operator(project):
    each = "for (int64_t i = 0; i < x.size(); ++i) {{ out }}[i] = %s({{ x }}[i])"
    project.configure(
        builds={"cpp": {"library": "cpp", "cmake": UNOPTIMISED}}, targets={"cpp": {"build": "cpp"}}
    )
    project.library("cpp", {"abs": each % "fabsf", "negative": each % "-"}, headers=["math.h"])
    project.report().expect(0)
    project.library("cpp", {"abs": each % "fabsf", "negative": each % "+"}, headers=["math.h"])
    run = project.report().expect(1)
    assert run.verified == {("cpp", "negative")}
    assert {record["op"] for record in run.bad()} == {"negative"}


def test_editing_a_python_library_verifies_it_again(project):
    module = project.write("code/mine.py", "def negative(x):\n    return -x\n")
    project.python_library({"negative": "mine.negative({{ x }})"}, prelude="import mine")
    project.configure(targets={"toy": python_target(env={"PYTHONPATH": "code"})})
    project.report().expect(0)
    replace_once(module, "-x", "x + 0")
    assert project.report().expect(1).verified == {("toy", "negative")}


def test_rerun_failed_runs_only_the_failed_pairs(toy):
    toy.python_library(
        NUMPY_CALLS | {"abs": "x if os.path.exists(os.environ['GREMLIN']) else abs(x)"}
    )
    toy.configure(targets={name: python_target(env={"GREMLIN": name}) for name in BOTH})
    gremlin = toy.write("two", "")
    failed = toy.report().expect(1)
    assert toy.snakemake("rerun_failed").expect(1).verified == {("two", "abs")}

    # The library looked for this file, so that is a change: for `abs`, and for what its worker
    # went on to run.
    gremlin.unlink()
    passed = toy.snakemake("rerun_failed").expect(0)
    assert pairs("abs", targets=["two"]) <= passed.verified <= pairs(*NUMPY_CALLS, targets=["two"])
    assert passed.summary["flaky"] == 0
    assert passed.select(target="one") == failed.select(target="one")


def test_kept_results_name_no_path_and_hold_in_another_folder(toy, new_project):
    toy.report().expect(0)
    kept = [path.read_text() for path in (toy.results / "store").rglob("*.jsonl")]
    assert kept and not any(str(toy.folder) in text for text in kept)
    moved = new_project()
    shutil.copytree(toy.folder, moved.folder, dirs_exist_ok=True)
    shutil.rmtree(moved.results / "work")
    assert moved.report().expect(0).verified == set()


def test_a_dry_run_changes_nothing(toy):
    planned = toy.snakemake("report", "--dry-run").expect(0)
    assert not toy.results.exists()
    assert "probe" in planned.output

    toy.report().expect(0)
    before = toy.snapshot()
    toy.snakemake("rerun_failed", "--dry-run", "--config", "seed=1").expect(0)
    toy.snakemake("results/ops/one/abs.xml", "--dry-run").expect(0)
    toy.snakemake("--list-rules").expect(0)
    assert toy.snapshot() == before
