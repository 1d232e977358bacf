"""opgate as a new user meets it: installed, outside the checkout, and by the tutorial's words."""

import os
import re
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from following import follow
from harness import ROOT, need, outcomes

from opgate import files

pytestmark = pytest.mark.slow


def with_own_python(new_project):
    """A project whose `pip` installs into an environment of its own, which shares our packages."""
    home, project = new_project("site packages").folder, new_project("my project")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "others.pth").write_text(sysconfig.get_path("purelib"))
    pip = 'exec python -m pip "$@" --quiet --no-deps --no-build-isolation --ignore-installed'
    (home / "bin/pip").write_text(f"#!/bin/sh\n{pip}\n")
    (home / "bin/pip").chmod(0o755)
    project.checkout = home / "nowhere"
    project.env["PATH"] = f"{home / 'bin'}{os.pathsep}{project.env['PATH']}"
    return project, packages


def is_installed(project):
    found = project.run("python", "-c", "import opgate; print(opgate.SNAKEFILE)").output
    return found.startswith(str(project.checkout.parent))


def installed(new_project, source):
    """A project whose `opgate` is an installed, read-only one."""
    project, packages = with_own_python(new_project)
    project.run("pip", "install", source).expect(0)
    subprocess.run(["chmod", "-R", "a-w", packages], check=True)
    assert is_installed(project)
    return project, packages


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=ROOT,
        check=True,
    )
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_runs_the_main_job_in_an_empty_folder(new_project, wheel, kind):
    need("git", *[str(ROOT / ".git")] * (kind == "git"))
    project, packages = installed(new_project, wheel if kind == "wheel" else f"git+{ROOT.as_uri()}")
    before = listing(packages)  # root could write there all the same
    done = project.opgate("run", "--config", "only=mxnet", "ops=exp,sum").expect(0)
    assert done.summary["totals"]["passed"] > 500
    project.opgate("init").expect(0)
    assert project.opgate("run").expect(0).target("mylib")["checked"]["operators"] == 2
    assert listing(packages) == before


def test_the_wheel_carries_every_file_of_the_workflow(wheel):
    folders = ("libraries", "profiles", "rules", "scripts", "templates", "toolchains")
    wanted = {
        f"opgate/workflow/{one}/{name}"
        for one in folders
        for name in files.tree_digests(ROOT / one)
    }
    assert wanted <= set(zipfile.ZipFile(wheel).namelist())


def test_the_tutorial_works_as_written(new_project):
    need("g++")
    project, _ = with_own_python(new_project)
    project.folder = project.folder / "mine"
    project.results = project.folder / "results"
    project.folder.mkdir()
    (project.folder.parent / "opgate").symlink_to(ROOT)
    *_, last = follow("docs/tutorial.md", project).values()
    assert {one["op"] for one in last.select(status="passed")} == {"relu", "sum", "scale_shift"}
    assert is_installed(project)
    written = [
        (project.folder / name).read_text() for name in ("config.yaml", "mylib/bindings.yaml")
    ]
    assert sum(len(text.splitlines()) for text in written) < 30


@pytest.mark.parametrize("kind", ["prebuilt", "python"])
def test_each_kind_of_new_project_is_green_and_overwrites_nothing(project, kind):
    need("g++")
    project.opgate("init", "--kind", kind).expect(0)
    assert project.opgate("run").expect(0).summary["totals"]["passed"] > 40
    (project.folder / "config.yaml").write_text("seed: 7")
    (project.folder / "mylib/bindings.yaml").unlink()
    assert "would overwrite config.yaml" in project.opgate("init", "--kind", kind).expect(2).output
    assert (project.folder / "config.yaml").read_text() == "seed: 7"
    assert not (project.folder / "mylib/bindings.yaml").exists()


def test_the_workflow_works_as_a_module(project):
    project.python_library({"abs": "np.abs({{ x }}) + int(os.environ['OFF'])"}, watched_env=["OFF"])
    project.write("config.yaml", "the_hosts: own")
    project.write(
        "gate.yaml",
        {"builds": {}, "targets": {"toy": {"library": "toy", "python": sys.executable}}},
    )
    snakefile = re.search(
        r"(?s)```python\n(import opgate.*?)```", (ROOT / "docs/ci.md").read_text()
    )
    project.write("Snakefile", snakefile[1].replace("opgate.yaml", "gate.yaml"))
    snakemake = [sys.executable, "-m", "snakemake", "--cores=2"]
    first = project.run(*snakemake, "ship", OFF="0").expect(0)
    assert first.summary["verdict"] == "pass" and "shipping" in first.output
    broken = project.run(*snakemake, "ship", OFF="1").expect(1)
    assert broken.summary["verdict"] == "fail" and not (project.results / "passed").exists()
    again = project.run(*snakemake, "opgate_rerun_failed", OFF="1").expect(1)
    assert again.verified == {("toy", "abs")} and outcomes(again.records) == outcomes(
        broken.records
    )
