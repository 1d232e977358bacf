"""`opgate run --watch`."""

import json
import os
import signal
import subprocess

import psutil
import pytest
from harness import eventually, python_target

KERNELS = "import numpy as np\nnegative, root = np.negative, %s\n"
WAITING = "Watching for changes"


class Watcher:
    def __init__(self, project):
        self.project, self.log, self.runs = project, project.folder / "log.txt", 0
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                ["opgate", "run", "--watch"],
                cwd=project.folder,
                env=project.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )

    def next_run(self):
        """What it has printed, and its verdict."""
        self.runs += 1
        came = eventually(lambda: self.log.read_text().count(WAITING) >= self.runs)
        assert came and "Traceback" not in self.log.read_text(), self.log.read_text()
        summary = self.project.results / "summary.json"
        verdict = json.loads(summary.read_bytes())["verdict"] if summary.exists() else None
        return self.log.read_text().split(WAITING)[self.runs - 1], verdict


@pytest.fixture
def watcher(project):
    project.write("elsewhere/kernels.py", KERNELS % "np.sqrt")
    prelude = "sys.path.append(%r); import kernels" % str(project.folder / "elsewhere")  # noqa: UP031
    calls = {"negative": "kernels.negative({{ x }})", "sqrt": "kernels.root({{ x }})"}
    project.python_library(calls, prelude=prelude)
    project.configure(targets={"toy": python_target()})
    yield (found := Watcher(project))
    if found.process.poll() is None:
        os.killpg(found.process.pid, signal.SIGKILL)


def order(text):
    return [line.split(": ")[1] for line in text.splitlines() if line.startswith("toy: ")]


@pytest.mark.slow
def test_each_save_gives_a_verdict_with_the_last_failures_first(project, watcher):
    text, verdict = watcher.next_run()
    assert verdict == "pass"
    first, last = order(text)

    # Only the worker's trace knows of this file.
    broken = {"sqrt": KERNELS % "np.cbrt", "negative": KERNELS % "np.sqrt" + "negative = abs\n"}
    project.write("elsewhere/kernels.py", broken[last])
    text, verdict = watcher.next_run()
    assert (verdict, order(text)) == ("fail", [first, last])
    assert "Changed: elsewhere/kernels.py" in text and "Verdict: FAIL" in text

    project.write("elsewhere/kernels.py", KERNELS % "np.sqrt")
    text, verdict = watcher.next_run()
    assert (verdict, order(text)) == ("pass", [last, first])

    for name in ("toy/bindings.yaml", "config.yaml"):
        sound = (project.folder / name).read_text()
        project.write(name, sound + "\n  [")
        text, verdict = watcher.next_run()
        assert verdict is None and f"opgate: {name}" in text
        project.write(name, sound)
        assert watcher.next_run()[1] == "pass"

    project.write("toy/known_issues.yaml", "format: 1\nisues: []\n")
    assert "isues" in watcher.next_run()[0]

    os.killpg(watcher.process.pid, signal.SIGINT)
    assert watcher.process.wait(60) == 130
    assert eventually(lambda: not project.processes())
    assert watcher.log.read_text().count(WAITING) == watcher.runs
    assert "Traceback" not in watcher.log.read_text()
