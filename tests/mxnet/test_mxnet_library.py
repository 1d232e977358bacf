"""MXNet itself: the default run, its known issues, and its other versions."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import catalog

from opgate import files
from opgate.config.layout import Layout
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.report.reproducer import standalone
from opgate.stages import prepare
from opgate.verify.chain import AS_A_WHOLE, Chain
from opgate.verify.runner import Runner
from opgate.worker import launch
from opgate.worker.session import Session

ELSEWHERE = (sys.platform, os.uname().machine) != ("linux", "x86_64")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(ELSEWHERE, reason="MXNet's wheels need x86-64 Linux"),
]


@pytest.fixture(scope="module")
def outdir(tmp_path_factory):
    return tmp_path_factory.mktemp("mxnet") / "results"


@pytest.fixture(scope="module")
def plan(outdir):
    return load(Sources([], {"outdir": str(outdir), "only": "mxnet"}))


@pytest.fixture(scope="module")
def default_run(outdir):
    command = [sys.executable, "-m", "snakemake", "report", "--snakefile", files.ROOT / "Snakefile"]
    command += ["--cores", "2", "--config", "only=mxnet"]
    done = subprocess.run(command, cwd=outdir.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    records = [json.loads(line) for line in (outdir / "records.jsonl").read_text().splitlines()]
    return json.loads((outdir / "summary.json").read_text()), records


def test_the_default_run_is_green_and_steady(default_run):
    summary, records = default_run
    assert (summary["verdict"], summary["flaky"]) == ("pass", 0)
    assert summary["totals"]["passed"] > 50_000
    assert not summary["targets"]["mxnet"]["not_checked"]
    assert {record["check"] for record in records} == {
        "forward",
        "gradient",
        "distribution",
        "refusal",
        "survival",
    }
    assert {record["mode"] for record in records} == {
        "imperative",
        "hybridized",
        "overwriting",
        "row_sparse",
    }
    # Only another version may lack a bound call; here that would be a misspelt binding.
    assert not [record["call"] for record in records if "1.9.1 has no" in record["message"]]


def test_every_operator_is_verified_or_excluded_with_a_reason(default_run):
    coverage = default_run[0]["targets"]["mxnet"]["coverage"]
    assert coverage["mx.nd"]["listed"] == 247
    assert coverage["mx.nd"]["verified"] >= 240
    assert coverage["mx.np"]["verified"] + coverage["mx.npx"]["verified"] >= 190
    assert not any(counts["unbound"] for counts in coverage.values())


# Imports MXNet once, and runs each program in a fork, as its own `__main__`.
RUN_EACH = """
import os, runpy, sys
import mxnet
for path in sys.argv[1:]:
    if not (child := os.fork()):
        os.dup2(os.open(path + ".out", os.O_WRONLY | os.O_CREAT), 1)
        os.dup2(1, 2)
        try:
            runpy.run_path(path, run_name="__main__")
        except BaseException as error:
            print("ended by", type(error).__name__, error, flush=True)
        os._exit(0)
    if status := os.waitpid(child, 0)[1]:
        print("died", status, file=open(path + ".out", "a"))
"""


def test_every_witness_fails_outside_the_pipeline(plan, tmp_path):
    target, programs = prepare.ready(plan, "mxnet"), {}
    with Session(plan, target) as session:
        chain = Chain(session)
        for issue in (one for op in plan.ops_for(target) for one in chain.runner(op).issues):
            known = (one for one in chain.witness(issue) if one.status == "known")
            if issue.entry.id not in programs and (record := next(known, None)):
                path, seen = tmp_path / f"{len(programs)}.py", chain.seen[record.call, record.mode]
                path.write_text(standalone(target, session.probed.facts, record, *seen))
                programs[issue.entry.id] = path, record, issue.entry
    assert len(programs) > 90
    started = launch.launch(Layout(plan.outdir), target, target.tuning)
    paths = [path for path, *_ in programs.values()]
    subprocess.run([started.command[0], "-c", RUN_EACH, *paths], env=started.env, check=True)
    endings = {"crash": "died", "timeout": "died", "raises": "ended by"}
    for path, record, entry in programs.values():
        said = Path(f"{path}.out").read_text()
        if entry.witness.intermittent:
            assert "ended by" in said or "died" in said, (record.case, said)
            continue
        # A read of invalid memory crashes or fails a check, by what the process has lying there.
        if {"crash", "raises"} <= set(entry.kind) and record.kind in ("crash", "raises"):
            raised = "ended by MXNetError" in said and re.search(entry.message, said)
            # MXNet's own handler reports a crash of another thread, which an error may overtake.
            assert "died" in said or "Segmentation fault" in said or raised, (record.case, said)
            continue
        # An invalid call that reaches other memory is answered or dies, in the same way.
        if {"accepted", "crash"} <= set(entry.kind):
            assert "died" in said or "ended by SystemExit True" in said, (record.case, said)
            continue
        assert endings.get(record.kind, "ended by SystemExit True") in said, (record.case, said)
        if record.kind == "raises":
            error = record.message.removeprefix(AS_A_WHOLE).partition(":")[0]
            assert f"ended by {error}" in said, (record.case, said)


def outcomes(outdir, version, cases):
    """Each case's records on one version."""
    targets = {"other": {"library": "mxnet", "packages": [f"mxnet=={version}"]}}
    plan = load(Sources([], {"outdir": str(outdir), "targets": targets}))
    with Session(plan, prepare.ready(plan, "other")) as session:
        return [list(Runner(session, case.op).run([case])) for case in map(catalog.case, cases)]


@pytest.mark.parametrize("version", ["1.6.0", "1.7.0.post2", "1.9.1", "2.0.0b1"])
def test_the_same_bindings_serve_each_version(version, outdir):
    einsum = 'einsum[float32,1x2+2x2,equation="ij,jk->ik",normal,grad=write]'
    exp, det = "exp[float32,3x5,normal,grad=add]", "det[float32,3x3,normal]"
    of_einsum, of_exp, of_det = outcomes(outdir, version, [einsum, exp, det])
    assert {record.status for record in of_einsum} == {"failed" if version == "1.6.0" else "passed"}
    assert [record.status for record in of_exp] == ["passed"] * 4
    lacking = {record.message for record in of_det if record.status == "skipped"}
    assert all(text.startswith("MXNet 1.6.0 has no") for text in lacking)
    assert bool(lacking) == (version == "1.6.0")
