"""A full disk or a damaged file gets a clear message or a recovery, and never a false report."""

import os
import shutil
import subprocess

import pytest
from harness import leave_out, need, outcomes, python_target

pytestmark = pytest.mark.slow

# Runs a command with `results` on a disk of the given size, and copies what it leaves to `left`.
ON_A_SMALL_DISK = """
mkdir disk && mount -t tmpfs -o size=$0 disk disk && cp -a results/. disk || exit 99
mount --bind disk results && "$@"
status=$?
cp -a results left && exit $status
"""
REPORTS = ("summary.json", "report.html", "junit.xml", "records.jsonl")


def toy(project):
    project.python_library()
    project.configure(targets={"toy": python_target()})
    return project


@pytest.fixture(scope="module")
def whole(new_project):
    """A run that passes, and its files."""
    project = toy(new_project())
    run = project.report().expect(0)
    return run, project.snapshot()


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_full_disk(project, whole, share):
    need("unshare")
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        leave_out("leave to make a mount namespace")
    reference, written = whole
    # A run does without the caches that do not fit.
    needed = (one for one in written if one.parent.name not in ("references", "memo", "chosen"))
    size = sum(-(-len(written[path][0]) // 4096) * 4096 for path in needed)
    for path in (one for one in written if one.name in REPORTS):
        # Cut short, so that removing them frees little room.
        text = written[path][0][:900].decode(errors="ignore")
        toy(project).write(f"results/{path.name}", f"{text} an earlier run")
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c", ON_A_SMALL_DISK]
    full = project.run(*unshare, int(size * share), *project.command("report"), reports="none")
    assert full.status in (1, 2)
    assert "No space left on device" in full.output and "Traceback" not in full.output, full.output
    shutil.rmtree(project.results)
    (project.folder / "left").rename(project.results)
    assert not any(b"an earlier run" in data for data, _ in project.snapshot().values())
    if (summary := project.results / "summary.json").exists():
        assert '"verdict": "fail"' in summary.read_text()
    assert outcomes(project.report().expect(0).records) == outcomes(reference.records)


@pytest.mark.parametrize("damage", ["cut", "emptied", "deleted"])
def test_any_file_of_the_results_may_be_damaged(project, whole, damage):
    shutil.copytree(os.path.commonpath(whole[1]), toy(project).results)
    for path, (data, _) in project.snapshot().items():
        # A module that is changed counts as the user's edit, and is tested as that.
        if damage == "deleted":
            path.unlink()
        elif not path.match("cases/test_*.py"):
            path.write_bytes(data[: len(data) // 2] if damage == "cut" else b"")
    run = project.report().expect(0)
    assert (outcomes(run.records), run.verified) == (outcomes(whole[0].records), whole[0].verified)


def test_what_is_cached_for_the_reports_cannot_change_them(project):
    project.python_library({"negative": "-{{ x }}", "abs": "{{ x }} + 0"})
    project.configure(targets={"toy": python_target()})
    first, junit = project.report().expect(1), (project.results / "junit.xml").read_text()
    derived = project.results / "work/derived/toy"
    for path in derived.glob("negative.*"):
        shutil.copy(path, derived / f"abs{path.suffix}")
        path.write_bytes(path.read_bytes()[:-9])
    second = project.report().expect(1)
    assert (second.verified, second.summary["totals"]) == (set(), first.summary["totals"])
    assert (project.results / "junit.xml").read_text() == junit


def test_a_half_made_environment_is_made_again(project):
    project.python_library()
    project.configure(targets={"toy": {"library": "toy", "packages": ["numpy"]}})
    first = project.report().expect(0)
    (environment,) = project.results.glob("work/environments/*")
    # As a CI cache may restore it, and as a killed installer leaves it.
    for pattern in ("**/numpy/linalg/__init__.py", "receipt.json"):
        (lost,) = environment.glob(pattern)
        lost.unlink()
        assert outcomes(project.report().expect(0).records) == outcomes(first.records)
        assert lost.exists()
