"""A user's folders do not take the place of the shipped profiles."""

import pytest
from harness import ROOT, python_target

from opgate.cli.snakemake import snakemake_command


def profile(*words):
    command = snakemake_command(list(words))
    assert command.count("--workflow-profile") == 1 and command[-1] == "report"
    return command[command.index("--workflow-profile") + 1]


def test_a_name_is_the_user_s_only_if_it_is_a_profile(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("slurm/job.sh", "")
    shipped = str(ROOT / "profiles/slurm/config.yaml")
    assert profile("--workflow-profile", "slurm", "report") == shipped
    project.write("profiles/slurm/config.yaml", "jobs: 2")
    assert profile("--workflow-profile=slurm", "report") == "profiles/slurm"
    assert profile("report", "--workflow-profile", "none") == "none"


@pytest.mark.slow
def test_folders_named_default_change_nothing(project):
    project.write("default/notes.txt", "")
    project.write("profiles/default/config.yaml", "dry-run: true")
    project.python_library()
    project.configure(targets={"toy": python_target()})
    assert project.opgate("run").expect(0).statuses() == {"passed"}
