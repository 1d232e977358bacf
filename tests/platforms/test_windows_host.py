"""opgate itself on a Windows Python, under Wine. `windows-python` beside this makes that."""

import os
import shutil
import subprocess
from pathlib import Path, PureWindowsPath

import pytest
from harness import LONE_ID, LONE_SHAPE, ROOT, eventually, need, replace_once

pytestmark = pytest.mark.slow

HOME = Path(os.environ.get("OPGATE_WINDOWS_PYTHON", ROOT / ".venv/windows/python")).absolute()
COMPILER = "x86_64-w64-mingw32-gcc-posix"


def on_windows(path):
    return str(PureWindowsPath("Z:", path))


@pytest.fixture(scope="module")
def opgate(tmp_path_factory):
    need("wine", "wineserver", COMPILER, str(HOME / "python.exe"))
    prefix = tmp_path_factory.mktemp("wine")
    env = {
        "WINEPREFIX": str(prefix),
        # Wine's own C runtime lacks functions that NumPy needs.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=;winedbg.exe=d;winemenubuilder.exe=d",
        "WINEDEBUG": "-all",
        "PYTHONPATH": on_windows(ROOT / "src"),
        "PYTHONPYCACHEPREFIX": "",
        "UV_NO_INDEX": "1",
        "UV_FIND_LINKS": on_windows(HOME / "wheels"),
    }
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    quiet["env"] = os.environ | env
    server = subprocess.Popen(["wineserver", "--foreground", "--persistent"], **quiet)
    eventually(lambda: subprocess.run(["wine", "cmd", "/c", "exit"], **quiet).returncode == 0)

    def run(project, *words, reports=""):
        command = "wine", HOME / "python.exe", "-c", "from opgate.cli import main; main()"
        return project.run(*command, *words, reports=reports, **env)

    yield run
    server.terminate()
    server.wait()
    shutil.rmtree(prefix)


def test_the_python_starter_passes_and_then_fails_on_a_planted_bug(project, opgate):
    opgate(project, "init", "--kind", "python").expect(0)
    assert opgate(project, "run").expect(0).statuses() == {"passed"}
    assert (project.results / "report.html").is_file()
    replace_once(project.folder / "mylib/package/mykernels.py", "(x, 1)", "(x, -1)")
    run = opgate(project, "run", "--config", "ops=abs").expect(1)
    assert run.bad(op="abs") and 'opgate replay mylib "abs[' in run.output


KERNEL = "__declspec(dllexport) float magnitude(float x) { return %s; }"
PRELUDE = """
import ctypes, faulthandler, subprocess
kernel = ctypes.CDLL(os.path.abspath("elsewhere/kernel.dll")).magnitude
kernel.restype, kernel.argtypes = ctypes.c_float, [ctypes.c_float]
hoard = []

def misbehave(how, x):
    if x.shape == (11, 0):
        how()
    return -x

def crash():
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(3000)", "grandchild"])
    faulthandler._read_null()

def leak():
    hoard.append(np.ones(40 << 20))
    time.sleep(2)
"""


def with_a_dll(project, body, operators):
    source = project.write("elsewhere/kernel.c", KERNEL % body)
    subprocess.run([COMPILER, "-shared", "-o", source.with_suffix(".dll"), source], check=True)
    calls = {"abs": "np.vectorize(kernel, ['float32'])(x)", **operators}
    project.python_library(calls, prelude=PRELUDE)
    target = {"library": "toy", "python": on_windows(HOME / "python.exe"), "memory_mb": 200}
    project.configure(matrix={"negative": {"shapes": [LONE_SHAPE]}}, targets={"toy": target})


def test_a_crash_or_a_leak_is_pinned_and_a_rebuilt_dll_is_noticed(project, opgate):
    faults = [{"name": one, "call": f"misbehave({one}, x)"} for one in ("crash", "leak")]
    with_a_dll(project, "__builtin_fabsf(x)", {"negative": faults})
    run = opgate(project, "run").expect(1)
    (crash,), (leak,) = run.bad(call="crash"), run.bad(call="leak")
    assert LONE_ID in crash["case"] and crash["signal"] == "SIGSEGV"
    assert "an access violation" in crash["message"]
    assert LONE_ID in leak["case"] and leak["kind"] == "memory"
    assert not [one for one in project.processes() if "grandchild" in one.cmdline()]
    assert run.statuses(op="abs") == {"passed"}

    with_a_dll(project, "x", {"negative": faults})
    after = opgate(project, "run", "--config", "ops=abs").expect(1)
    assert after.bad(op="abs")
    assert len({one.target("toy")["loaded"]["kernel.dll"] for one in (run, after)}) == 2


def test_a_release_writes_its_bundle(project, opgate):
    project.python_library({"logical_not": "~x"}, dtypes=["bool"])
    project.configure(
        targets={"toy": {"library": "toy", "python": on_windows(HOME / "python.exe")}}
    )
    assert opgate(project, "run", "release", reports="release").expect(0).statuses() == {"passed"}
    assert (project.results / "release/manifest.json").is_file()


def test_the_default_run_does_not_require_mxnet(project, opgate):
    lines = opgate(project, "list", "--targets").expect(0).output.splitlines()
    assert "optional" in next(line for line in lines if line.startswith("mxnet"))
