"""What Snakemake's own commands say of the workflow is true. This pins `pipeline/engine.py`."""

import json
import re
import shutil

import pytest
from harness import NUMPY_CALLS, ROOT, UNOPTIMISED, python_target

pytestmark = pytest.mark.slow

EACH = "for (int64_t i = 0; i < x.size(); ++i) {{ out }}[i] = -({{ x }}[i])"
ENDING = ["merge", "report"]


def both_kinds(project):
    project.library("cpp", {"negative": EACH})
    project.python_library()
    project.configure(
        builds={"cpp": {"library": "cpp", "cmake": UNOPTIMISED}},
        targets={"cpp": {"build": "cpp"}, "toy": python_target()},
    )
    return project


def foretold(project, *words):
    """The jobs of a real run, once they have been seen to be those that a dry run named."""
    shutil.rmtree(logs := project.results / "work/logs", ignore_errors=True)
    reports = {path: kept for path, kept in project.snapshot().items() if "work" not in path.parts}
    output = project.snakemake("report", *words, "--dry-run").expect(0).output
    assert {path: project.snapshot()[path] for path in reports} == reports
    named = re.findall(r"^    log: results/work/logs/(.+)$", output, re.M)
    project.snakemake("report", *words).expect(0)
    assert sorted(named) == sorted(str(path.relative_to(logs)) for path in logs.rglob("*.log"))
    return sorted({re.sub(r"(/[0-9a-f]{12})?\.log", "", name) for name in named})


def test_a_dry_run_names_the_jobs_that_a_run_then_does(project):
    both_kinds(project)
    everything = ["build/cpp", "probe/cpp", "probe/toy", "render", "verify/cpp", "verify/toy"]
    assert foretold(project) == sorted(everything + ENDING)
    assert foretold(project) == ENDING

    for path in sorted(project.folder.rglob("*"), reverse=True):
        path.touch()
    assert foretold(project) == ENDING

    project.python_library(NUMPY_CALLS | {"abs": "np.fabs({{ x }})"})
    jobs = foretold(project)
    assert "verify/toy" in jobs and not any(name.endswith("/cpp") for name in jobs)

    project.library("cpp", {"negative": EACH.replace("-(", "-1 * (")})
    jobs = foretold(project)
    assert {"build/cpp", "verify/cpp"} <= {*jobs} and not any("toy" in name for name in jobs)

    (project.results / "store/toy/sqrt.jsonl").unlink()
    assert foretold(project) == [*ENDING, "verify/toy"]
    assert foretold(project, "--forceall") == sorted(everything + ENDING)


def test_the_linter_finds_no_rule_without_a_log(project):
    output = both_kinds(project).snakemake("--lint").output
    assert len(re.findall(r"^Lints for rule", output, re.M)) > 10
    # opgate makes its own environments, for targets and not for rules.
    assert {*re.findall(r"^    \* (.+):$", output, re.M)} == {
        "Specify a conda environment or container for each rule."
    }


def test_the_summary_lists_the_reports_and_never_the_store(project):
    output = both_kinds(project).snakemake("--summary").expect(0).output
    listed = {line.split("\t")[0] for line in output.splitlines() if line.startswith("results/")}
    names = "report.html", "junit.xml", "summary.json", "records.jsonl"
    assert listed >= {f"results/{name}" for name in (*names, "work/builds/cpp/receipt.json")}
    assert not any("store/" in name for name in listed)


def edges(graph):
    rules = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    return {(rules[a], rules[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)}


def test_the_rule_graph_in_the_docs_is_snakemake_s_own(project):
    graph = project.snakemake("report", "--rulegraph", "mermaid-js").expect(0).output
    assert ("probe", "verify") in edges(graph)
    assert edges((ROOT / "docs/architecture.md").read_text()) == edges(graph)


DYING = """\
import os, sys
from opgate.api import Tensor, exact, operator

@operator(accuracy=exact, differentiable=False)
def same(x: Tensor) -> Tensor:
    if sys.argv[0].endswith("verify.py"):
        os.abort()
    return x
"""


def test_a_judge_that_dies_leaves_its_traceback_in_the_log_and_fails_the_run(project):
    project.write("toy/operators.py", DYING)
    project.python_library({"same": "{{ x }}.copy()"})
    project.configure(targets={"toy": python_target()})
    run = project.report().expect(1)
    (log,) = (project.results / "work/logs/verify/toy").iterdir()
    assert re.search(r'operators.py", line 7 in same', log.read_text())
    assert log.name in json.dumps(run.records)
