"""A library that fails only now and then fails the run, and goes on failing it."""

import subprocess
from contextlib import contextmanager

import pytest
from harness import LONE_ID, LONE_SHAPE, catalog, python_target

from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.stages import prepare
from opgate.verify.runner import Runner
from opgate.worker import usage
from opgate.worker.session import Session

PRELUDE = """

calls, held, scale = [], [], np.float32(1)

def every(count):
    calls.append(1)
    return len(calls) % count == 0

def spoil(x):
    global scale
    scale *= 2 if x.shape == (11, 0) else 1
"""
# Each goes before a right `negative`, and passes alone. Then its kind and signal.
MISDEEDS = {
    "crashes": ("every(25) and os.abort()", "crash", "SIGABRT"),
    "exits": ("every(25) and os._exit(0)", "crash", None),
    "hangs": ("every(25) and signal.pause()", "timeout", None),
    "terminates": ("every(25) and os.kill(os.getpid(), signal.SIGTERM)", "crash", "SIGTERM"),
    "kills-its-group": ("every(25) and os.kill(0, signal.SIGKILL)", "crash", "SIGKILL"),
    "leaks": ("held.append(b'x' * (3 << 20))", "memory", None),
    "spikes": ("every(25) and len(b'x' * (150 << 20))", "memory", None),
    "raises": ("every(25) and 1 / 0", "raises", None),
    "spoils": ("spoil(x)", "value", None),
}
ISSUE = {
    **{"id": "now-and-then", "calls": "negative", "kind": "crash", "when": "True"},
    **{"signal": "SIGABRT", "reason": "a planted race"},
    "witness": {"dtype": "float32", "inputs": {"x": [1]}, "intermittent": True},
}


def library(project, name, code):
    call = {"name": "negative", "call": f"{code}\n-x * scale"}
    project.python_library({"negative": call}, name=name, prelude=PRELUDE, fork=True)
    return python_target(name, timeout=0.5 if name == "hangs" else 60, memory_mb=60)


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    targets = {name: library(project, name, code) for name, (code, *_) in MISDEEDS.items()}
    for name, witness in (("accepted", {}), ("stale", {"intermittent": False})):
        targets[name] = library(project, name, MISDEEDS["crashes"][0])
        issue = ISSUE | {"witness": ISSUE["witness"] | witness}
        project.write(f"{name}/known_issues.yaml", {"format": 1, "issues": [issue]})
    project.configure(matrix={"negative": {"shapes": [LONE_SHAPE, [13]]}}, targets=targets)
    return project.report().expect(1)


@pytest.mark.parametrize("target", MISDEEDS)
def test_it_fails_as_what_it_is_and_places_the_blame(run, target):
    first = run.bad(target=target)[0]
    assert (first["kind"], first.get("signal")) == MISDEEDS[target][1:]
    assert first["flaky"] and "\nblame: " in first["message"]
    assert any(reason.startswith(f"{target}: ") for reason in run.summary["reasons"])
    assert len(run.select(target=target, status="passed")) > 30


def test_a_wrong_value_is_traced_to_the_case_that_caused_it(run):
    (victim,) = run.bad(target="spoils")
    assert f"the earlier case negative[float32,{LONE_ID},normal] by negative" in victim["message"]


def test_no_one_case_is_blamed_for_a_count(run):
    assert (
        "unsure. It passes alone, but fails again after the 24 calls"
        in (run.bad(target="crashes")[0]["message"])
    )


def test_a_known_issue_whose_witness_may_pass_accepts_it(run):
    assert run.statuses(target="accepted") == {"passed", "known"}
    assert [one["kind"] for one in run.bad(target="stale")] == ["stale_issue"]


@contextmanager
def race(project, outcome="x + 1"):
    """A library that is wrong while a process lives, which no file shows."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as racer:
        call = f"{outcome} if os.path.exists('/proc/{racer.pid}') else -x"
        project.python_library({"negative": call})
        project.configure(targets={"toy": python_target()})
        yield


@pytest.mark.slow
def test_a_failure_stands_until_something_changes(project):
    with race(project):
        failed = project.report().expect(1)
    for words in (["rerun_failed"], ["report", "--forceall"]):
        again = project.snakemake(*words).expect(1)
        assert [one["case"] for one in again.bad()] == [one["case"] for one in failed.bad()]
        assert again.verified and again.summary["flaky"] == len(failed.bad())
    assert "only now and then" in project.report().expect(1).output
    project.python_library({"negative": "-{{ x }}"})
    assert project.report().expect(0).summary["flaky"] == 0


@pytest.mark.slow
def test_it_stands_in_a_run_of_another_selection_or_folder(project):
    with race(project):
        project.report("dtypes=float32").expect(1)
    project.report().expect(1)
    project.results.rename(project.folder / "old")
    assert project.goal("rerun_failed", "from=old", reports="").expect(1).summary["flaky"]


@pytest.mark.slow
def test_a_release_is_not_won_by_trying_again(project):
    with race(project):
        project.goal("release", reports="candidate").expect(1)
    project.goal("release", reports="candidate").expect(1)
    assert not (project.results / "release").exists()


@pytest.mark.slow
def test_a_file_that_the_library_itself_writes_clears_no_failure(project):
    first_time = "not os.path.exists('marker') and open('marker', 'x')"
    project.python_library({"negative": f"x + 1 if x.size > 9 and {first_time} else -x"})
    project.configure(targets={"toy": python_target()})
    assert len(project.report().expect(1).bad()) == 1
    assert len(project.snakemake("rerun_failed").expect(1).bad()) == 1


@pytest.mark.slow
def test_a_failed_start_is_cleared(project):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as racer:
        project.python_library(prelude=f"assert not os.path.exists('/proc/{racer.pid}')")
        project.configure(targets={"toy": python_target()})
        assert project.report().expect(1).target("toy")["state"] == "error"
    project.snakemake("rerun_failed").expect(0)


@pytest.mark.parametrize(("count", "kind"), [(0, "crash"), (1, "unrecorded")])
def test_a_kill_is_the_librarys_unless_the_kernel_counts_one(project, monkeypatch, count, kind):
    counter = project.write("memory.events", "oom 0\noom_kill 0\n")
    dying = f"open('memory.events', 'w').write('oom_kill {count}'); os.kill(os.getpid(), 9)"
    project.python_library({"negative": f"{dying}\n-x"})
    project.configure(targets={"toy": python_target()})
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(usage, "_oom_counters", lambda: [counter])
    with Session(plan := load(Sources()), prepare.ready(plan, "toy")) as session:
        (record,) = Runner(session, "negative").run([catalog.case("negative[float32,3,normal]")])
    assert (record.status, record.kind) == ("error", kind)


def test_this_machine_has_such_a_counter():
    assert any("oom_kill" in one.read_text() for one in usage._oom_counters() if one.exists())
