"""After Ctrl-C or `kill -9` at any moment, a plain run ends as an undisturbed one would have."""

import json
import os
import random
import signal
import time
from contextlib import suppress

import psutil
import pytest
from harness import eventually, outcomes

pytestmark = pytest.mark.slow

# What tells each kind of process by its command line. A worker that is killed alone looks like one
# that has killed itself, and fails the run for good, so its tracer stands for it here.
MARKS = {"snakemake": "snakemake", "judge": "scripts/verify.py", "worker": "tracer.py"}
MOMENTS = 3  # for each kind, one at random in each equal part of its lifetime


def verifies(tracer):
    """Its job is a fork of the job server, and so is known by its log."""
    job = tracer.parent()  # None once it has ended
    return bool(job) and any("logs/verify/" in one.path for one in job.open_files())


def find(snakemake, kind):
    """The first such process, among those that this test has started."""
    if kind == "snakemake":
        return snakemake
    with suppress(psutil.Error):  # any of them may end meanwhile
        for one in snakemake.children(recursive=True):
            if MARKS[kind] in " ".join(one.cmdline()[:4]) and (kind == "judge" or verifies(one)):
                return one
    return None


@pytest.fixture(scope="module")
def lifetimes(new_project, undisturbed):
    """For how long there is a process of each kind, in a run from nothing."""
    snakemake, seen = new_project().mixed_libraries().start("report"), {one: [] for one in MARKS}
    while snakemake.poll() is None:
        for kind in filter(lambda kind: find(snakemake, kind), MARKS):
            seen[kind].append(time.monotonic())
        time.sleep(0.02)
    return {kind: times[-1] - times[0] for kind, times in seen.items()}


def finished(project, tracer_killed):
    """A tracer that is killed before it has seen anything leaves its job's results unproven."""
    found = set()
    for path in project.results.glob("store/*/*.jsonl"):
        header = json.loads(path.read_text().partition("\n")[0])
        if not header["interrupted"] and not (tracer_killed and header["unproven"]):
            found.add((path.parent.name, path.stem))
    return found


@pytest.mark.parametrize("part", range(MOMENTS))
@pytest.mark.parametrize("victim", ["control-c", *MARKS])
def test_the_next_run_recovers(project, undisturbed, lifetimes, victim, part):
    kind = victim if victim in MARKS else "snakemake"
    snakemake = project.mixed_libraries().start("report")

    def there():
        return find(snakemake, kind) or snakemake.poll() is not None

    assert eventually(there)
    time.sleep((part + random.Random(f"{victim} {part}").random()) / MOMENTS * lifetimes[kind])
    assert eventually(there)
    if victim == "control-c" and snakemake.poll() is None:
        os.killpg(snakemake.pid, signal.SIGINT)
    elif process := find(snakemake, kind):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert snakemake.wait(120) != 0
    assert eventually(lambda: not project.processes())
    if (summary := project.results / "summary.json").exists():
        assert json.loads(summary.read_bytes())["verdict"] == "fail"

    kept = finished(project, tracer_killed=victim == "worker")
    run = project.report().expect(1)
    assert outcomes(run.records) == outcomes(undisturbed.records)
    assert not run.select(flaky=True)
    assert run.verified == undisturbed.verified - kept
    assert not project.processes()
