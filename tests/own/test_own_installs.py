"""opgate as a new user meets it: installed, outside the checkout, and by the tutorial's words."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from harness import ROOT, need, outcomes

from opgate import files

pytestmark = pytest.mark.slow

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text()


def installed(new_project, source):
    """A project whose `opgate` is an installed, read-only one. It shares our other packages."""
    home, project = new_project("site packages").folder, new_project("my project")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "others.pth").write_text(sysconfig.get_path("purelib"))
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "--quiet"]
    subprocess.run(
        [*pip, "--no-deps", "--no-build-isolation", "--ignore-installed", source], check=True
    )
    subprocess.run(["chmod", "-R", "a-w", packages], check=True)
    project.checkout = home / "nowhere"
    project.env["PATH"] = f"{home / 'bin'}{os.pathsep}{project.env['PATH']}"
    assert (
        str(packages)
        in project.run("python", "-c", "import opgate; print(opgate.SNAKEFILE)").output
    )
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
    assert done.summary["totals"]["passed"] > 500 and listing(packages) == before


def test_the_wheel_carries_every_file_of_the_workflow(wheel):
    folders = ("libraries", "profiles", "rules", "scripts", "templates", "toolchains")
    wanted = {
        f"opgate/workflow/{one}/{name}"
        for one in folders
        for name in files.tree_digests(ROOT / one)
    }
    assert wanted <= set(zipfile.ZipFile(wheel).namelist())


def test_the_tutorial_works_as_written(new_project, wheel):
    """Each block that names a file is written there, and each command is run."""
    need("g++")
    project, _ = installed(new_project, wheel)
    statuses, shown = [], []
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", TUTORIAL):
        if named := re.match(r"(?:#|//) (mylib/\S+)\n", block):
            project.write(named[1], block)
        elif language == "diff":
            name, old, new = re.fullmatch(r"--- (\S+)\n-(.*)\n\+(.*)\n", block).groups()
            project.write(name, (project.folder / name).read_text().replace(old, new))
        elif language == "sh":
            for words in (shlex.split(line, comments=True) for line in block.splitlines()):
                if words[0] == "opgate":
                    done = project.run(*words)
                    statuses.append((words[1], done.status))
                    shown.append(done)
        elif block.startswith("FAILED"):
            assert block in shown[-1].output
    assert [status for command, status in statuses if command == "run"] == [0, 1, 0]
    assert statuses.count(("replay", 1)) == 1
    assert {one["op"] for one in shown[-1].select(status="passed")} == {
        "relu",
        "sum",
        "scale_shift",
    }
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
