"""No process outlives the one that started it, and a run that is cut short leaves no verdict."""

import os
import signal
from contextlib import suppress

import psutil
import pytest
from harness import PASSING_SUMMARY, eventually, python_target

pytestmark = pytest.mark.slow

# While the file `stall` exists, a call starts a child, says who it is, and never returns.
PRELUDE = """
import pathlib, subprocess

def negative(x):
    if os.path.exists("stall"):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        subprocess.Popen(["sleep", "600"])
        pathlib.Path("draft").write_text(str(os.getpid()))
        os.rename("draft", "worker")
        time.sleep(600)
    return -x
"""


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def stalled(project):
    """Snakemake, its job, and all its descendants, in the middle of a call."""
    project.python_library({"negative": "negative({{ x }})"}, prelude=PRELUDE)
    project.configure(targets={"toy": python_target(timeout=600)})
    project.write("results/summary.json", PASSING_SUMMARY)
    project.write("stall", "")
    snakemake = project.start("report")
    assert eventually(lambda: (project.folder / "worker").exists() or snakemake.poll() is not None)
    above = psutil.Process(int((project.folder / "worker").read_text())).parents()
    job = next(one for one in above if "job_server.py" in one.cmdline()[1])
    descendants = psutil.Process(snakemake.pid).children(recursive=True)
    (project.folder / "stall").unlink()
    yield snakemake, job, descendants
    for process in (snakemake, *descendants):
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.mark.parametrize("which", ["fork", "script"])
def test_killing_a_job_ends_its_worker_and_is_reported(project, stalled, which):
    snakemake, job, descendants = stalled
    script = next(one for one in descendants if "verify.py" in one.cmdline()[1])
    (job if which == "fork" else script).kill()
    assert snakemake.wait(120) == 1
    assert eventually(lambda: all(map(gone, descendants)))
    assert '"unrecorded"' in (project.results / "records.jsonl").read_text()
    assert project.report().expect(0).verified == {("toy", "negative")}


def test_a_signal_to_the_workers_tracer_is_not_the_librarys_fault(project, stalled):
    snakemake, job, _ = stalled
    next(one for one in job.children() if "tracer.py" in " ".join(one.cmdline())).terminate()
    assert snakemake.wait(120) == 1
    assert "no verdict" in (project.results / "records.jsonl").read_text()
    assert project.report().expect(0).verified == {("toy", "negative")}


def test_a_starting_worker_is_not_waited_for_once_its_tracer_is_killed(project):
    project.python_library(prelude="os.kill(os.getppid(), signal.SIGKILL); time.sleep(600)")
    project.configure(targets={"toy": python_target()})
    assert "died of SIGKILL as it started" in project.report().expect(1).target("toy")["reason"]
    assert eventually(lambda: not project.processes())


def test_killing_snakemake_ends_its_jobs_and_frees_the_folder(project, stalled):
    snakemake, _, descendants = stalled
    assert "another run is using" in project.report().expect(2).output
    snakemake.kill()
    assert eventually(lambda: all(map(gone, descendants)))
    assert not (project.results / "summary.json").exists()
    assert project.report().expect(0).verified == {("toy", "negative")}


def test_control_c_ends_everything_and_leaves_no_verdict(project, stalled):
    snakemake, _, descendants = stalled
    os.killpg(snakemake.pid, signal.SIGINT)
    assert snakemake.wait(120) != 0
    assert eventually(lambda: all(map(gone, descendants)))
    assert not (project.results / "summary.json").exists()
    assert "Traceback" not in (project.folder / "log").read_text()
