"""What a run shows while it works."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest
from harness import python_target

pytestmark = pytest.mark.slow


def on_a_terminal(project, **env):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        project.command("report"),
        cwd=project.folder,
        env=project.environment(TERM="xterm", COLUMNS="100", **env),
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


@pytest.fixture
def toy(project):
    project.python_library({"abs": "abs(x)", "negative": "x"})
    project.configure(targets={"toy": python_target()})
    return project


def test_a_terminal_gets_bars_and_then_the_summary(toy):
    shown = on_a_terminal(toy, CI="")
    assert "2/2" in shown and "toy: abs:" not in shown
    assert shown.endswith("Report: results/report.html\n")


def test_ci_gets_plain_lines_even_on_a_terminal(toy):
    shown = on_a_terminal(toy, CI="true")
    assert "\x1b" not in shown[shown.index("toy: ") :]  # Snakemake colours its own first lines
    assert shown.index("toy: abs: ") < shown.index("FAILED  toy  negative") < shown.index("Verdict")
    assert "Error" not in shown
    assert shown.endswith("Report: results/report.html\n")
