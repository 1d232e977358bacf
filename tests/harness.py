"""Runs the real workflow in a folder of its own, and reads what it leaves."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import psutil
import pytest
import yaml

from opgate.catalog import Catalog

ROOT = Path(__file__).resolve().parents[1]
TORCH_PYTHON = Path(
    os.environ.get("OPGATE_TORCH_PYTHON", ROOT / ".venv/torch/bin/python")
).absolute()

catalog = Catalog()  # that of a library with no operators of its own

# A shape with no elements has one case for each dtype, so a fault tied to it costs just that case.
LONE_SHAPE, LONE_ID = [11, 0], "11x0"
UNOPTIMISED = {"CMAKE_CXX_FLAGS_RELEASE": "-O0", "CMAKE_C_FLAGS_RELEASE": "-O0"}

# What each build of configs/matrix.yaml needs: programs, and globs of files.
PREREQUISITES = {
    "gcc": ["g++"],
    "asan": ["g++"],
    "clang": ["clang++", "/usr/lib/llvm-*/lib/libomp.so"],
    "aarch64": ["aarch64-linux-gnu-g++", "qemu-aarch64"],
    "mingw": ["x86_64-w64-mingw32-g++-posix", "wine", "wineserver"],
    "serial": ["g++"],
    "openblas": ["g++", "/usr/lib/*/libopenblas.so"],
    "grid": ["g++"],
    "cuda": ["nvcc"],
}

PASSING_SUMMARY = json.dumps({"format": 1, "verdict": "pass", "reasons": []}, indent=2)

NUMPY_CALLS = {
    "negative": "np.negative({{ x }})",
    "abs": "np.abs({{ x }})",
    "sqrt": "np.sqrt({{ x }})",
}


def present(name):
    return any(Path("/").glob(name[1:])) if name.startswith("/") else bool(shutil.which(name))


def leave_out(lacking):
    """Skip, unless nothing may be left out."""
    give_up = pytest.fail if os.environ.get("OPGATE_TEST_EVERYTHING") == "1" else pytest.skip
    give_up(f"left out, for want of {lacking}")


def need(*prerequisites):
    if missing := [one for one in prerequisites if not present(one)]:
        leave_out(", ".join(missing))


def eventually(condition):
    for _ in range(6000):
        if condition():
            return True
        time.sleep(0.02)
    return False


def python_target(library="toy", **keys):
    return {"library": library, "python": sys.executable, **keys}


def replace_once(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1, f"{path.name} should hold {old!r} once"
    path.write_text(text.replace(old, new))


def outcomes(records):
    return [(r["target"], r["call"], r["mode"], r["case"], r["status"]) for r in records]


@dataclass
class Outcome:
    status: int
    output: str
    summary: dict | None
    records: list[dict]

    def __repr__(self):
        return f"<exit status {self.status}>"

    def expect(self, status):
        assert self.status == status, self.output
        assert "Traceback" not in self.output or status == 1, self.output
        return self

    def target(self, name):
        return self.summary["targets"][name]

    def select(self, **wanted):
        return [one for one in self.records if all(one.get(k) == v for k, v in wanted.items())]

    def bad(self, **wanted):
        return [one for one in self.select(**wanted) if one["status"] in ("failed", "error")]

    def statuses(self, **wanted):
        return {one["status"] for one in self.select(**wanted)} - {"skipped"}

    @property
    def verified(self):
        """The (target, operator) pairs that this run worked on, rather than kept."""
        targets = self.summary["targets"].items()
        return {(name, op) for name, target in targets for op in target["verified"]}


class Project:
    def __init__(self, folder, base):
        self.folder, self.results, self.checkout = folder, folder / "results", ROOT
        self.env = {
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "CCACHE_BASEDIR": str(base),  # so that projects share the worker's object files
            "CUDA_VISIBLE_DEVICES": "",
            "CI": "true",
            # Compiling Snakemake afresh would double the cost of each run.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": os.environ.get("PYTHONPYCACHEPREFIX", str(base / "bytecode")),
        }

    def write(self, name, content):
        """Text is written as it is, and anything else as YAML."""
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = dedent(content) if isinstance(content, str) else yaml.dump(content, sort_keys=False)
        path.write_text(text)
        return path

    def configure(self, **keys):
        self.write("config.yaml", {"builds": {}, **keys})

    def library(self, name, operators, dtypes=("float32",), **keys):
        bindings = {"format": 1, "defaults": {"dtypes": list(dtypes)}, **keys}
        return self.write(f"{name}/bindings.yaml", bindings | {"operators": operators})

    def python_library(self, operators=NUMPY_CALLS, name="toy", prelude="", **keys):
        prelude = f"import os, signal, sys, time\nimport numpy as np\n{dedent(prelude)}"
        return self.library(name, operators, language="python", prelude=prelude, **keys)

    def mixed_libraries(self, **targets):
        """A built and a Python target. Most of their cases pass, and some of `abs` fail."""
        each = "for (int64_t i = 0; i < x.size(); ++i) {{ out }}[i] = %s({{ x }}[i])"
        calls = {"negative": each % "-", "abs": each % "+", "floor": each % "floorf"}
        self.library("cpp", calls, headers=["math.h"])
        self.python_library(NUMPY_CALLS | {"abs": "{{ x }} + 0"}, dtypes=("float32", "float64"))
        self.configure(
            builds={"cpp": {"library": "cpp", "cmake": UNOPTIMISED}},
            targets={"cpp": {"build": "cpp"}, "toy": python_target(), **targets},
        )
        return self

    def environment(self, **changes):
        source = {"PYTHONPATH": str(self.checkout / "src")}
        return {**os.environ, **self.env, **source, **changes}

    def run(self, *command, reports="", **env):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.environment(**env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=3000,
        )
        folder = self.results / reports
        summary, records = folder / "summary.json", folder / "records.jsonl"
        return Outcome(
            done.returncode,
            done.stdout,
            json.loads(summary.read_bytes()) if summary.exists() else None,
            list(map(json.loads, records.read_bytes().splitlines())) if records.exists() else [],
        )

    def command(self, *words, cores=2):
        snakefile = self.checkout / "Snakefile"
        return [sys.executable, "-m", "snakemake", "-s", snakefile, f"--cores={cores}", *words]

    def start(self, *words):
        """Snakemake in the background, as a terminal would start it. Its output goes to `log`."""
        with (self.folder / "log").open("w") as log:
            return psutil.Popen(
                self.command(*words),
                cwd=self.folder,
                env=self.environment(),
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A test run in the background inherits an ignored SIGINT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )

    def processes(self):
        """Those that are running in this folder, whoever their parent now is."""
        folders = ((one, one.info["cwd"]) for one in psutil.process_iter(["cwd"]))
        return [one for one, cwd in folders if cwd and Path(cwd).is_relative_to(self.folder)]

    def snakemake(self, *words, cores=2, **env):
        return self.run(*self.command(*words, cores=cores), **env)

    def report(self, *settings, **env):
        return self.snakemake("report", *(["--config", *settings] if settings else []), **env)

    def fuzz(self, *settings, cores=2):
        return self.run(*self.command("fuzz", "--config", *settings, cores=cores), reports="fuzz")

    def goal(self, goal, *settings, reports, **env):
        words = [goal, *(["--config", *settings] if settings else [])]
        return self.run(*self.command(*words), reports=reports, **env)

    def opgate(self, *words, **env):
        return self.run("opgate", *words, **env)

    def snapshot(self):
        """Every file of the output folder, with its contents and time."""
        paths = (path for path in self.results.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}
