"""Small projects, random edits to them, and whether a run on kept results then says the truth.

A project has one operator, |x| + offset. Each knob is one place that the library or the reference
takes a part of its offset from, and has a power of two of its own. So the failing values show just
which edits a run has seen.

    python tests/tracking/random_edits.py FOLDER FIRST_SEED LAST_SEED
"""

import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from textwrap import dedent

from opgate.build import tools
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.results.verdict import decide
from opgate.stages import prepare
from opgate.stages.events import silently
from opgate.stages.merge import collect
from opgate.stages.render import render
from opgate.stages.verify import RunOptions, verify

EDITS = 3
OF_THE_REFERENCE = ("operators.py", "its helper", "its table", "its late table")
OPERATORS = """
    from pathlib import Path
    import numpy as np
    from opgate.api import operator, ulp
    import helper

    HERE = Path(__file__).parent
    EARLY = {own} + helper.OFFSET + int((HERE / "early.txt").read_text())

    @operator(accuracy=ulp(2), dtypes=["float32"], shapes=[[3]], data=["normal"],
              differentiable=False)
    def shifted(x):
        return np.abs(x) + (EARLY + int((HERE / "late.txt").read_text()))
"""


class Model:
    """A project's files and variables, as they follow from which knobs are on."""

    knobs = ()

    def __init__(self, folder, kind):
        """`kind` is that of a C library: STATIC, SHARED or OBJECT."""
        self.folder, self.kind, self.on, self.comments = folder, kind, set(), 0
        self.weights = {name: 2**place for place, name in enumerate(self.knobs + OF_THE_REFERENCE)}
        self.written = {}

    def __getitem__(self, knob):
        return self.weights[knob] * (knob in self.on)

    @property
    def error(self):
        return sum(self[knob] * (-1 if knob in OF_THE_REFERENCE else 1) for knob in self.weights)

    def files(self):
        return {
            "lib/operators.py": OPERATORS.format(own=self["operators.py"]),
            "lib/helper.py": f"OFFSET = {self['its helper']:7}",
            "lib/early.txt": str(self["its table"]),
            "lib/late.txt": str(self["its late table"]),
        }

    def variables(self):
        path = [str(self.folder / "other-tools")] * ("tool on PATH" in self.on)
        path += [str(self.folder / "tools"), os.environ["PATH"]]
        inherited = {"INHERITED": str(self["inherited"])} if "inherited" in self.on else {}
        return {"PATH": os.pathsep.join(path), **inherited}

    def write(self, backdated=False):
        """Only what has changed, as an editor would. A backup comes back with its old times."""
        wanted = {name: text for name, text in self.files().items() if text is not None}
        for name in self.written.keys() - wanted.keys():
            (self.folder / name).unlink()
        for name, text in wanted.items():
            if self.written.get(name) != text:
                (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                self.put(path, text)
                os.utime(path, (1e9, 1e9) if backdated else None)
        self.written = wanted

    def put(self, path, text):
        if path.suffix == ".so":
            command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", path]
            subprocess.run(command, input=text, text=True, check=True)
        else:
            path.write_text(dedent(text) + "\n")
            path.chmod(0o755 if text.startswith("#!") else 0o644)


class InC(Model):
    knobs = (
        *("source", "header", "hiding header", "configured header", "generator's input"),
        *("option's default", "cxxflags", "cmake variable", "CFLAGS", "tool on PATH", "tool"),
        *("inherited", "data file", "plug-in", "binding"),
    )

    def variables(self):
        return super().variables() | {"CFLAGS": f"-DFROM_CFLAGS={self['CFLAGS']}"}

    def files(self):
        compiler = '#!/bin/sh\nexec gcc -DFROM_TOOL=%d "$@"'
        build = {"library": "lib", "cxxflags": f"-DFROM_FLAGS={self['cxxflags']}", "retries": 0}
        build["cmake"] = {"GIVEN": self["cmake variable"], "CMAKE_CXX_FLAGS_RELEASE": "-O0"}
        call = "for (int i = 0; i < 3; ++i) {{ out }}[i] = fabsf({{ x }}[i]) + (offset() + %d)"
        configured, generated = self["configured header"], self["generator's input"]
        bindings = {"format": 1, "language": "c", "declarations": "float offset(void);"}
        bindings |= {"link": ["one", "dl"], "defaults": {"dtypes": ["float32"]}}
        return super().files() | {
            "config.yaml": json.dumps({"builds": {"b": build}, "targets": {"t": {"build": "b"}}}),
            "lib/bindings.yaml": json.dumps(
                bindings | {"operators": {"shifted": call % self["binding"]}}
            ),
            "lib/CMakeLists.txt": f"""
                cmake_minimum_required(VERSION 3.20)
                project(one C)
                set(CACHED {self["option's default"]} CACHE STRING "")
                configure_file(configured.h.in configured.h)
                add_custom_command(OUTPUT generated.h
                                   COMMAND cat ${{CMAKE_SOURCE_DIR}}/undeclared.txt > generated.h)
                add_library(one {self.kind} one.c generated.h)
                target_include_directories(one PRIVATE first second ${{CMAKE_BINARY_DIR}})
            """,
            "lib/configured.h.in": f"#define CONFIGURED ({configured} + @CACHED@ + @GIVEN@)",
            "lib/undeclared.txt": f"#define GENERATED {generated}",
            "lib/first/hidden.h": f"#define HIDDEN {self['hiding header']}"
            if self["hiding header"]
            else None,
            "lib/first/plain.h": f"#define PLAIN {self['header']}",
            "lib/second/hidden.h": "#define HIDDEN 0",
            "lib/one.c": f"""
                #include <dlfcn.h>
                #include <stdio.h>
                #include <stdlib.h>
                #include <configured.h>
                #include <generated.h>
                #include <hidden.h>
                #include <plain.h>
                float offset(void) {{
                  int read = -1, (*plugged)(void) = dlsym(dlopen("./plug.so", RTLD_NOW), "plugged");
                  FILE* file = fopen("data/table.txt", "r");
                  if (fscanf(file, "%d", &read) != 1 || fclose(file)) abort();
                  read += getenv("INHERITED") ? atoi(getenv("INHERITED")) : 0;
                  return {self["source"]} + PLAIN + HIDDEN + CONFIGURED + GENERATED + FROM_FLAGS
                      + FROM_CFLAGS + FROM_TOOL + read + plugged();
                }}  // {self.comments}
            """,
            "data/table.txt": str(self["data file"]),
            "plug.so": f"int plugged(void) {{ return {self['plug-in']}; }}",
            "tools/cc": compiler % self["tool"],
            "other-tools/cc": compiler % (self["tool"] + self.weights["tool on PATH"]),
        }


class InPython(Model):
    knobs = (
        *("module", "late module", "hiding module", "data file", "listed file", "inherited"),
        *("target's env", "option", "tool on PATH", "tool", "binding"),
    )
    target = {"python": sys.executable}  # noqa: RUF012

    def files(self):
        env = {"PYTHONPATH": os.pathsep.join(["first", "code"]), "GIVEN": self["target's env"]}
        target = {"library": "lib", **self.target, "env": env, "options": {"o": self["option"]}}
        call = f"abs(x) + np.float32(kernels.offset() + int(options['o']) + {self['binding']})"
        bindings = {"format": 1, "language": "python", "prelude": "import kernels, numpy as np"}
        bindings |= {"options": ["o"], "defaults": {"dtypes": ["float32"]}}
        # Every number has one width, so that an edit keeps the size that Python's cache goes by.
        return super().files() | {
            "config.yaml": json.dumps({"builds": {}, "targets": {"t": target}}),
            "lib/bindings.yaml": json.dumps(bindings | {"operators": {"shifted": call}}),
            "code/kernels.py": f"""
                import os, pathlib, subprocess

                def offset():
                    import hidden, late
                    tables = [pathlib.Path("table.txt"), *pathlib.Path("tuning").glob("*.txt")]
                    texts = [one.read_text() for one in tables]
                    texts.append(subprocess.check_output(["tuner"]))
                    texts += [os.environ["GIVEN"], os.environ.get("INHERITED", 0)]
                    return {self["module"]:7} + late.OFFSET + hidden.OFFSET + sum(map(int, texts))
                # {self.comments}
            """,
            "code/late.py": f"OFFSET = {self['late module']:7}",
            "code/hidden.py": "OFFSET = 0",
            "first/hidden.py": f"OFFSET = {self['hiding module']}"
            if self["hiding module"]
            else None,
            "table.txt": str(self["data file"]),
            "tuning/usual.txt": "0",
            "tuning/more.txt": str(self["listed file"]) if self["listed file"] else None,
            "tools/tuner": f"#!/bin/sh\necho {self['tool']}",
            "other-tools/tuner": f"#!/bin/sh\necho {self['tool'] + self.weights['tool on PATH']}",
        }


class Packaged(InPython):
    """The same, with its code in a package that opgate installs."""

    target = {"packages": ["./package"]}  # noqa: RUF012

    def files(self):
        found = {k.replace("code/", "package/"): v for k, v in super().files().items()}
        found["package/pyproject.toml"] = """
            [build-system]
            requires = ["hatchling"]
            build-backend = "hatchling.build"
            [project]
            name = "kernels"
            version = "1"
            [tool.hatch.build]
            include = ["*.py"]
        """
        return found


def _run_directly(folder, variables, outdir, ninja):
    """The stages of a run, less Snakemake, which takes most of a small run's time."""
    os.chdir(folder)
    os.environ.update(variables)
    if ninja:
        usual = tools.bundled
        tools.bundled = lambda name: ninja if name == "ninja" else usual(name)
    plan = load(Sources([], {"outdir": outdir, "ops": "shifted"}))
    (target,) = plan.targets.values()
    prepare.all_that_is_due(plan, target)
    render(plan, plan.ops)
    with tempfile.TemporaryDirectory() as scratch:
        how = RunOptions("run", Path(scratch), 0.0)
        manifest = verify(plan, target, plan.ops, how.folder / "manifest.json", how, silently)
    run = collect(plan, {"t": [manifest]}, how.run)
    return decide(run).word, [one.to_json() for one in run.targets[0].records], manifest.verified


def run_directly(model, outdir, ninja=None):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([load.__module__, collect.__module__, prepare.__name__])
    with context.Pool(1) as pool:
        return pool.apply(_run_directly, (model.folder, model.variables(), outdir, ninja))


def run_snakemake(model, outdir):
    command = [
        Path(sys.executable).with_name("opgate"),
        "run",
        "--config",
        f"outdir={outdir}",
        "ops=shifted",
    ]
    env = os.environ | model.variables()
    done = subprocess.run(command, cwd=model.folder, env=env, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    summary = json.loads((model.folder / outdir / "summary.json").read_bytes())
    lines = (model.folder / outdir / "records.jsonl").read_bytes().splitlines()
    return summary["verdict"], list(map(json.loads, lines)), summary["targets"]["t"]["verified"]


def _said(outcome):
    verdict, records, _ = outcome
    return verdict, [(one["case"], one["status"], one["message"]) for one in records]


def check_run(model, outcome, about=None):
    """Two runs could be wrong alike, through a compiler's or Python's cache. The model is not."""
    verdict, records, _ = outcome
    worst = [one["worst"] for one in records if "worst" in one]
    errors = {round(float(one["got"]) - float(one["want"])) for one in worst} or {0}
    assert errors == {model.error} and (verdict == "pass") == (not model.on), (about, outcome)


def check_sequence(folder, seed, model=None, run=run_directly):
    """Returns the names of the edits. Raises AssertionError at the first that gives a wrong run."""
    rng = random.Random(seed)
    model = model or rng.choices([InC, InPython, Packaged], [4, 5, 1])[0]
    model = model(folder, rng.choice(["STATIC", "SHARED", "OBJECT"]))
    model.write()
    check_run(model, run(model, "results"), seed)
    edits = []
    for _ in range(EDITS):
        mending = model.on and rng.random() < 0.4
        edit = rng.choice(sorted(model.on) if mending else [*model.weights, "comment", "nothing"])
        model.on ^= {edit} & model.weights.keys()
        model.comments += edit == "comment"
        model.write(backdated=rng.random() < 0.3)
        edits.append(f"{type(model).__name__}: {edit}")
        kept, fresh = run(model, "results"), run_directly(model, str(folder.with_suffix(".fresh")))
        shutil.rmtree(folder.with_suffix(".fresh"))
        assert _said(kept) == _said(fresh), (seed, edits, _said(kept), _said(fresh))
        check_run(model, kept, (seed, edits))
        assert edit != "nothing" or not kept[2], (seed, edits, "an unchanged run verified again")
    return edits


if __name__ == "__main__":
    made, failures = Counter(), 0
    os.environ["CCACHE_BASEDIR"] = str(base := Path(sys.argv[1]).resolve())
    for number in range(int(sys.argv[2]), int(sys.argv[3]) + 1):
        try:
            made.update(check_sequence(base / str(number), number))
            shutil.rmtree(base / str(number))
        except AssertionError as error:
            failures += 1
            print(f"seed {number}: {error}", flush=True)
    print(f"{failures} sequences failed; the others made {made.total()} edits: {dict(made)}")
    sys.exit(bool(failures))
