"""Blame goes to the right case or says that it is unsure, and no library holds a run up."""

import os
from collections import Counter

import pytest
from harness import LONE_ID, LONE_SHAPE, UNOPTIMISED, python_target

pytestmark = pytest.mark.slow

PRELUDE = """
import inspect

def reply(data):
    out = next(one for one in inspect.stack() if one.function == "main").frame.f_locals["out"]
    out.write(data)
    out.flush()
    signal.pause()

def shout():
    for _ in range(1 << 16):
        os.write(2, b"x" * 65536)

def eat():
    held = [b"x" * (50 << 20) for _ in range(10)]
    signal.pause()
"""
MISDEEDS = {
    "noise": ("reply(b'this is no frame')", "protocol", "malformed"),
    "nonsense": ("reply(b'OPG1' + (1).to_bytes(8, 'little') + b'T')", "protocol", "not an answer"),
    "huge": ("reply(b'OPG1' + (1 << 40).to_bytes(8, 'little'))", "protocol", "far more than"),
    "four_gigabytes": ("shout()", "flood", "printed more than"),
    "glutton": ("eat()", "memory", "memory_mb"),
}
NEGATE = "for (int64_t i = 0; i < x.size(); ++i) {{ out }}[i] = *sign * {{ x }}[i]"
SIGN = "static float minus = -1; static float* volatile sign = &minus;"
FLOATS = ("float16", "float32", "float64")


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    calls = [
        {"name": name, "call": f"if x.shape == (11, 0): {code}\n-x"}
        for name, (code, *_) in MISDEEDS.items()
    ]
    project.python_library({"negative": calls}, prelude=PRELUDE)
    corrupts = f"if (x.rank() == 2 && x.dim(0) == 11) sign = nullptr; {NEGATE}"
    project.library("corrupts", {"negative": corrupts}, prelude=SIGN)
    project.library("crashes", {"negative": "std::abort()"}, FLOATS, headers=["cstdlib"])
    hangs = [{"name": f"hang{number}", "call": "signal.pause()"} for number in range(20)]
    project.python_library({"negative": hangs}, name="hangs", fork=True)
    project.configure(
        matrix={"negative": {"shapes": [LONE_SHAPE, [13]]}},
        builds={name: {"library": name, "cmake": UNOPTIMISED} for name in ("corrupts", "crashes")},
        targets={
            "toy": python_target(memory_mb=200),
            "hangs": python_target("hangs", timeout=0.2),
            **{name: {"build": name} for name in ("corrupts", "crashes")},
        },
    )
    return project.report().expect(1)


@pytest.mark.parametrize("call", MISDEEDS)
def test_a_misdeed_costs_just_its_case(run, call):
    _, kind, words = MISDEEDS[call]
    (record,) = run.bad(call=call)
    assert LONE_ID in record["case"] and record["kind"] == kind and words in record["message"]
    assert len(run.select(call=call, status="passed")) > 10


def test_a_case_that_dies_of_an_earlier_one_names_that_one(run):
    (victim,) = run.bad(target="corrupts")
    assert ",13," in victim["case"] and victim["signal"] == "SIGSEGV" and victim["flaky"]
    assert f"the earlier case negative[float32,{LONE_ID}," in victim["message"]


def test_a_call_that_always_crashes_is_given_up(run):
    kinds = Counter(one["kind"] for one in run.bad(target="crashes"))
    assert kinds.keys() == {"crash", "given_up"} and kinds["crash"] == 100
    assert run.statuses(target="crashes") == {"error"}


def test_a_library_that_always_hangs_is_given_up(run):
    kinds = Counter(one["kind"] for one in run.bad(target="hangs"))
    assert 0 < kinds["timeout"] <= 15 and kinds["given_up"]
    assert run.statuses(target="hangs") == {"error"}
    assert len(run.select(call="hang19")) == len(run.select(call="noise"))


# Workers wait for each other as they start, and then one case takes 0.6 s of a core.
CROWD = """
import glob

open(f"worker-{os.getpid()}", "w").close()
wanted = 8 if len(glob.glob("worker-*")) <= 8 else 16
while len(glob.glob("worker-*")) < wanted:
    time.sleep(0.01)

def work():
    start = time.process_time()
    while time.process_time() < start + 0.6:
        pass
"""


def test_eight_jobs_on_two_cores_cause_no_timeout(project):
    project.python_library({"negative": "if x.shape == (11, 0): work()\n-x"}, prelude=CROWD)
    project.configure(
        matrix={"negative": {"shapes": [LONE_SHAPE]}},
        targets={f"t{number}": python_target(timeout=1.2) for number in range(8)},
        cache_mb=0,  # or seven would wait for the first one's references, and it for them
    )
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    command = project.command("report", "--resources", "mem_mb=99999", cores=8)
    run = project.run("taskset", "--cpu-list", cores, *command).expect(0)
    assert not run.select(flaky=True)
    assert max(one["seconds"] for one in run.records) > 1.2
