"""The shipped profile on a real Slurm gives the outcomes of a local run."""

import os

import pytest
from harness import ROOT, leave_out, need, outcomes, python_target

pytestmark = pytest.mark.slow

PLUGIN = ROOT / ".venv/slurm"  # where .ci/run installs Snakemake's executor plugin
RUN = """
opgate run report --workflow-profile slurm --slurm-status-command squeue \\
  --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1
status=$?
squeue --noheader --states all \\
  --Format Comment:99,State,NumCPUs,MinMemory,TimeLimit,tres-per-job >jobs
exit $status
"""


def test_a_run_on_slurm_equals_a_local_one(project, undisturbed):
    need("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", str(PLUGIN))
    if os.geteuid():
        leave_out("root, which Slurm needs")
    project.python_library(name="card", prelude="raise Unavailable('no GPU')")
    project.mixed_libraries(card=python_target("card", device="gpu", required=False))
    path = f"{project.environment()['PYTHONPATH']}:{PLUGIN}"
    run = project.run(ROOT / "tests/cluster/with-slurm", "sh", "-c", RUN, PYTHONPATH=path).expect(1)
    assert outcomes(run.records) == outcomes(undisturbed.records)
    assert run.target("card")["state"] == "not_run"

    jobs = [line.split() for line in (project.folder / "jobs").read_text().splitlines()]
    rules = {comment.split("_")[1] for comment, *_ in jobs}
    assert rules == {"build", "probe", "references", "verify"}
    for comment, state, cores, memory, limit, gres in jobs:
        assert state in ("COMPLETED", "COMPLETING")
        assert cores == ("4" if "rule_build" in comment else "1")
        assert memory != "0" and limit != "UNLIMITED"
        assert ("gpu" in gres) == ("_card" in comment and "rule_references" not in comment)
    assert not project.processes()
