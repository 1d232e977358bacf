"""`bench`. No test depends on a time: benchmarks/slowdown.py measures how well it tells them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from harness import UNOPTIMISED, need, python_target
from playwright.sync_api import expect

from opgate.bench import cases, slowdowns
from opgate.bench import run as benches
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.library import conditions
from opgate.results import stored
from opgate.results.timing import Bench, Measurement, Times

pytestmark = pytest.mark.slow

PRELUDE = """
class WithGradients(Adapter):
    def gradients(self, forward, tensors, backward):
        forward()
        return [-backward.cotangents[0]]

def negative(x):
    with open(os.environ["CALLS"], "a") as log:
        log.write(f"{x.size}\\n")
    return np.negative(x)
"""


@pytest.fixture(scope="module")
def benched(new_project):
    need("g++")
    project = new_project()
    calls = {
        "negative": {"call": "negative({{ x }})", "adapter": "WithGradients", "gradients": True},
        "abs": {"call": "{{ x }}", "name": "wrong_abs"},
    }
    project.python_library(calls, prelude=PRELUDE)
    loop = """std::vector<float> copy({{ x }}, {{ x }} + {{ x.size }});
    for (int64_t i = 0; i < {{ x.size }}; ++i) {{ out }}[i] = -copy[i]"""
    project.library("c", {"negative": {"call": loop, "name": "negate"}})
    project.configure(
        builds={"c": {"library": "c", "cmake": UNOPTIMISED}},
        targets={"c": {"build": "c"}, "toy": python_target(env={"CALLS": "calls.log"})},
        bench_shapes={"unary": ["1024x1024", "7"]},
    )
    done = project.goal("bench", "bench_runs=10", "bench_warmup=3", reports="bench")
    return project, done, json.loads((project.results / "bench/bench.json").read_bytes())


def test_a_right_kernel_is_timed_and_a_wrong_one_is_not(benched):
    _, done, found = benched
    assert done.expect(1).summary["reasons"] == ["toy: 2 cases failed (abs)"]
    timed = [one for one in found["measurements"] if one["seconds"]]
    assert {(one["target"], one["op"], one["phase"]) for one in timed} == {
        ("c", "negative", "forward"),
        ("toy", "negative", "forward"),
        ("toy", "negative", "backward"),
    }
    for times in (one["seconds"] for one in timed):
        assert (times["runs"], len(times["rounds"])) == (10, 5)
        assert 0 < min(times["rounds"]) <= times["p50"] <= times["p90"] <= times["p99"]
    assert [one["status"] for one in found["measurements"] if one["op"] == "abs"] == ["failed"] * 2


def test_the_counts_of_runs_are_those_asked_for(benched):
    calls = (benched[0].folder / "calls.log").read_text().split()
    assert calls.count("7") == 2 * (1 + 5 * 3 + 10)  # forward and backward: check, warm-ups, runs


def test_peak_memory_counts_the_tensors_and_the_kernels_own(benched):
    large = [one for one in benched[2]["measurements"] if "1024x1024" in one["case"]]
    (peak,) = (one["peak_bytes"] for one in large if one["target"] == "c")
    assert peak > 11 << 20


def test_markdown_and_charts_set_the_targets_side_by_side(benched, browser):
    folder = benched[0].results / "bench"
    markdown = (folder / "bench.md").read_text()
    assert "| `negative[float32,7,normal]` | forward | `c` | `negate` |" in markdown
    assert "no time: failed" in markdown
    page = browser.new_page(offline=True)
    page.goto((folder / "report.html").as_uri())
    chart = page.locator(".chart", has_text="negative[float32,1024x1024,normal]")
    expect(chart.locator(".bar")).to_have_count(2)
    expect(page.locator(".chart", has_text="abs[float32,7,normal]").locator(".bar")).to_have_count(
        0
    )


def test_a_slowdown_against_the_baseline_fails_the_run(benched):
    project, _, found = benched
    content = {key: value for key, value in found.items() if key not in ("format", "sha256")}
    for one in (one for one in content["measurements"] if one["seconds"]):
        one["seconds"] = one["seconds"] | {"rounds": [1e-9] * 5}
    project.write("old.json", json.dumps(stored.sealed(content, 1)))
    done = project.goal("bench", "only=c", "baseline=old.json", "outdir=results", reports="bench")
    assert "slower than the baseline (negate)" in done.expect(1).summary["reasons"][0]
    assert benches.read(project.results).slowdowns
    project.opgate("diff", "results", "results/bench").expect(0)


def bench(*rounds, hardware="this", runs=25):
    times = Times(runs, rounds[0], rounds[0], rounds[0], rounds[0], list(rounds))
    return Bench(
        2,
        runs,
        {"t": hardware},
        [Measurement("t", "o", "f", "c", "o[]", "forward", "passed", "", times)],
    )


@pytest.mark.parametrize(
    ("new", "flagged"),
    [
        (bench(1.5, 1.52, 1.51, 1.55, 1.5), True),
        (bench(1.5, 1.52, 1.51, 9.0, 1.5), True),  # one disturbed round hides nothing
        (bench(1.0, 1.02, 1.01, 9.0, 1.0), False),
        (bench(1.15, 1.16, 1.15, 1.15, 1.15), False),
        (bench(1.0, 1.6, 1.5, 1.7, 1.4), False),  # its own rounds differ as much
        (bench(9, 9, 9, 9, 9, hardware="that"), False),
        (bench(1.1, 2.0, 2.0, 2.0, 2.0), False),  # one round shows that it can be as fast
        (bench(9, 9, runs=2), False),
    ],
)
def test_a_slowdown_counts_only_beyond_the_noise_and_on_the_same_hardware(new, flagged):
    slowdowns.with_baseline(
        bench(1.0, 1.01, 1.02, 1.0, 1.03), new := replace(new, slowdowns=[], notes=[])
    )
    assert bool(new.slowdowns) == flagged
    assert bool(new.notes) == (new.hardware["t"] == "that" or new.runs == 2)


def test_every_call_of_mxnet_has_a_case_to_time():
    plan = load(Sources())
    for name, bindings in plan.targets["mxnet"].library.bindings.items():
        first = next(cases.choices(plan, plan.targets["mxnet"], name))
        for binding in bindings:
            assert any(binding.takes(case.dtypes, None) for case in first), binding.name


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("uniform-reaches-its-upper-limit", "at_upper_limit"),
        ("uniform-passes-its-upper-limit", "outside_support"),
    ],
)
def test_mxnets_rounded_samples_are_excused_by_their_share_at_any_size(name, output):
    """One float16 step is a thousandth of this interval."""
    issues = load(Sources()).targets["mxnet"].library.issues
    (entry,) = {one.entry.id: one.entry for one in issues if one.entry.id == name}.values()
    limits = {"low": np.array(-1025, np.float16), "high": np.array(0.75, np.float16)}
    for size in (30_000, 1 << 20):
        scope = {"T": "float32", "U": "float16", "size": (size,), "output": output, **limits}
        assert conditions.holds(entry.where, {**scope, "got": 3 * size / 2000})
        assert not conditions.holds(entry.where, {**scope, "got": 3 * size / 500})
