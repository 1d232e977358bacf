"""Whatever a call does to its worker costs that case and no other, in C++ and in Python."""

import pytest
from harness import LONE_ID, LONE_SHAPE, UNOPTIMISED, python_target

pytestmark = pytest.mark.slow

# Each is a call of `negative` that misbehaves on one case: in C++, and in Python.
MISDEEDS = {
    "abort": (
        'std::fputs("last words", stderr); std::abort()',
        "print('last words', file=sys.stderr, flush=True); os.abort()",
    ),
    "segfault": ("std::raise(SIGSEGV)", "signal.raise_signal(signal.SIGSEGV)"),
    "hang": ("pause()", "signal.pause()"),
    "flood": (
        "for (std::string text(1 << 16, 'x');;) std::puts(text.c_str())",
        "flood()",
    ),
    "exit": ("std::exit(0)", "sys.exit(0)"),
    "raises": ('throw std::runtime_error("no good")', "raise ValueError('no good')"),
    "chatter": ('std::puts("OPG1 is not a frame")', "print('OPG1 is not a frame')"),
    "flaky": ('if (first_time("flaky-c++")) std::abort()', "first_time('flaky-py') and os.abort()"),
    "killed": (
        'if (first_time("killed-c++")) std::raise(SIGKILL)',
        "first_time('killed-py') and signal.raise_signal(signal.SIGKILL)",
    ),
    "always_killed": ("std::raise(SIGKILL)", "signal.raise_signal(signal.SIGKILL)"),
}
FAILURES = {
    "abort": ("crash", "SIGABRT"),
    "segfault": ("crash", "SIGSEGV"),
    "hang": ("timeout", None),
    "flood": ("flood", None),
    "exit": ("crash", None),
    "raises": ("raises", None),
    "flaky": ("crash", "SIGABRT"),
    "killed": ("crash", "SIGKILL"),
    "always_killed": ("crash", "SIGKILL"),
}
CPP_PRELUDE = """
static bool first_time(const char* name) { return std::fopen(name, "wx"); }
static void negate(opgate::Tensor& x, opgate::Tensor& out) {
  for (int64_t i = 0; i < x.size(); ++i) out.as<float>()[i] = -x.as<float>()[i];
}
"""
PYTHON_PRELUDE = """
def first_time(name):
    return not os.path.exists(name) and open(name, "x")

def flood():
    while True:
        print("x" * 65536)
"""

both_languages = pytest.mark.parametrize("target", ["cpp", "python"])


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    cpp = [
        {"name": name, "call": f"if (x.rank() == 2 && x.dim(0) == 11) {{ {code}; }} negate(x, out)"}
        for name, (code, _) in MISDEEDS.items()
    ]
    python = [
        {"name": name, "call": f"if x.shape == (11, 0): {code}\n-x"}
        for name, (_, code) in MISDEEDS.items()
    ]
    headers = ["csignal", "cstdio", "cstdlib", "unistd.h"]
    project.library("cpp", {"negative": cpp}, headers=headers, prelude=CPP_PRELUDE)
    project.python_library({"negative": python}, prelude=PYTHON_PRELUDE)
    project.configure(
        matrix={"negative": {"shapes": [LONE_SHAPE]}},
        builds={"cpp": {"library": "cpp", "cmake": UNOPTIMISED}},
        targets={"cpp": {"build": "cpp", "timeout": 5}, "python": python_target(timeout=5)},
    )
    return project.report().expect(1)


def lone(run, target, call):
    records = run.select(target=target, call=call)
    (record,) = (one for one in records if LONE_ID in one["case"])
    return record


@both_languages
@pytest.mark.parametrize("call", FAILURES)
def test_the_case_is_an_error_of_the_right_kind(run, target, call):
    record = lone(run, target, call)
    assert (record["status"], record["kind"], record.get("signal")) == ("error", *FAILURES[call])


@both_languages
def test_every_other_case_is_recorded_and_passes(run, target):
    assert len(run.bad(target=target)) == len(FAILURES)
    cases = [[one["case"] for one in run.select(target=target, call=call)] for call in MISDEEDS]
    assert len(cases[0]) > 10 and all(one == cases[0] for one in cases)


@both_languages
def test_the_record_holds_the_end_of_the_output_and_no_more(run, target):
    assert "last words" in lone(run, target, "abort")["stderr"]
    assert "no good" in lone(run, target, "raises")["message"]
    assert 0 < len(lone(run, target, "flood")["stderr"]) < 10_000


@both_languages
@pytest.mark.parametrize("call", ["flaky", "killed"])
def test_a_crash_that_does_not_recur_fails_and_says_so(run, target, call):
    record = lone(run, target, call)
    assert record["flaky"] and "blame: unsure" in record["message"]
    assert [attempt["status"] for attempt in record["attempts"]] == ["passed"]
    assert run.target(target)["flaky"] == 2


@both_languages
def test_a_print_is_no_fault(run, target):
    record = lone(run, target, "chatter")
    assert record["status"] == "passed" and "flaky" not in record
