"""The worker's device path, against a mock of the CUDA runtime."""

import subprocess
from pathlib import Path

import pytest
from harness import LONE_ID, LONE_SHAPE, UNOPTIMISED

pytestmark = pytest.mark.slow

MOCK = Path(__file__).with_name("mock_cuda")
PRELUDE = """
#include <dlfcn.h>

static void (*launch_wrongly)();
static void negate(const float* x, float* out, int64_t count) {
  mock::launch(1, [=] {
    for (int64_t i = 0; i < count; ++i) mock::at(out + i) = -mock::at(x + i);
  });
}
"""
# A shared library with another copy of the runtime, whose errors the worker's own does not see.
SHARED = """
static int last;
void launch_wrongly(void) { last = 9; }
int cudaGetLastError(void) { int found = last; last = 0; return found; }
"""
SETUP = """
opgate::facts["chosen"] = std::to_string(mock::current_device());
void* shared = dlopen("./libshared.so", RTLD_NOW);
launch_wrongly = reinterpret_cast<void (*)()>(dlsym(shared, "launch_wrongly"));
"""
LONE = "if (x.rank() == 2 && x.dim(0) == 11)"
ILLEGAL = "mock::launch(1, [] { mock::at(nullptr) = 0; })"
# What each call does besides negating, and the kind of failure that this is.
FAULTS = {
    "overrun": (f"{LONE} mock::launch(1, [=] {{ mock::at(out.as<float>()) = 0; }})", "overrun"),
    "underrun": (f"{LONE} mock::launch(1, [=] {{ mock::at(x.as<float>() - 1) = 0; }})", "overrun"),
    "sticky": (f"{LONE} {ILLEGAL}", "raises"),
    "reworded": (f'{LONE} {{ {ILLEGAL}; throw std::runtime_error("it broke"); }}', "raises"),
    "empty_grid": (f"{LONE} mock::launch(0, [] {{}})", "raises"),
    "shared_launch": (f"{LONE} launch_wrongly()", "raises"),
    "overrun_apart": (
        f"{LONE} mock::launch_apart([=] {{ mock::at(out.as<float>()) = 0; }})",
        "overrun",
    ),
    "host_access": (f"{LONE} (void)+*x.as<volatile float>()", "crash"),
}
NEGATE = "negate({{ x }}, {{ out }}, {{ x.size }});"
CALLS = {
    **{name: f"{NEGATE} {code}" for name, (code, _) in FAULTS.items()},
    "sound": NEGATE,
    "own_stream": """
        float* between = opgate::scratch<float>(x.size());
        mock::launch_apart([=] {
          for (int64_t i = 0; i < x.size(); ++i)
            mock::at(between + i) = -mock::at(x.as<float>() + i);
        });
        mock::launch(1, [=] {
          for (int64_t i = 0; i < x.size(); ++i)
            mock::at(out.as<float>() + i) = mock::at(between + i);
        })""",
    "only_own_stream": """
        mock::launch_apart([=] {
          for (int64_t i = 0; i < x.size(); ++i) {
            mock::at(out.as<float>() + i) = -mock::at(x.as<float>() + i);
          }
        })""",
    "allocating": """
        static void* result;
        cudaFree(result);
        cudaMalloc(&result, x.bytes + 1);
        negate({{ x }}, static_cast<float*>(result), {{ x.size }});
        out.assign(result, x.bytes, x.shape)""",
    "idle": "(void)0",
    "scribbling": f"{NEGATE} negate({{{{ x }}}}, x.as<float>(), {{{{ x.size }}}})",
}
# The backward calls go by way of a saved tensor. A host pointer would be an illegal address.
BACK = "negate({{ grad_out }}, {{ kept }}, x.size());"
COPY = "cudaMemcpy({{ grad_x }}, {{ kept }}, x.bytes, cudaMemcpyDefault);"
BACKWARD = {
    "back": f"{BACK} cudaDeviceSynchronize(); {COPY}",
    "back_idle": BACK,
    "back_overrun": f"""{BACK} cudaDeviceSynchronize(); {COPY}
        {LONE} mock::launch(1, [=] {{ mock::at(kept.as<float>()) = 0; }})""",
}
ABSENT = {
    "no-driver": ({}, "gpu", "no CUDA driver"),
    "no-device": ({"MOCK_GPUS": "0"}, "gpu", "finds no device"),
    "too-few": ({"MOCK_GPUS": "2"}, "gpu:2", "no gpu:2; there are 2"),
    "old-driver": ({"MOCK_GPUS": "1", "MOCK_OLD_DRIVER": "1"}, "gpu", "UnsupportedPtxVersion"),
}


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    bindings = [{"name": name, "call": call} for name, call in CALLS.items()]
    bindings += [
        {"name": name, "call": NEGATE, "saved": {"kept": "x.shape"}, "backward": call}
        for name, call in BACKWARD.items()
    ]
    project.library(
        "kernels",
        {"negative": bindings},
        headers=["cuda_runtime_api.h"],
        prelude=PRELUDE,
        setup=SETUP,
    )
    command = ["gcc", "-shared", "-fPIC", "-o", "libshared.so", project.write("shared.c", SHARED)]
    subprocess.run(command, cwd=project.folder, check=True)
    absent = {
        name: {"build": "mock", "env": env, "device": device, "required": False}
        for name, (env, device, _) in ABSENT.items()
    }
    project.configure(
        matrix={"negative": {"shapes": [LONE_SHAPE]}},
        # No source is CUDA, so the compiler only has to exist.
        toolchains={"mock": {"cuda": "true", "cmake": {"CMAKE_MODULE_PATH": str(MOCK)}}},
        builds={"mock": {"library": "kernels", "toolchain": "mock", "cmake": UNOPTIMISED}},
        targets={
            "card": {"build": "mock", "device": "gpu:1", "env": {"MOCK_GPUS": "2"}},
            "required": {"build": "mock", "device": "gpu"},
            **absent,
        },
    )
    return project


@pytest.fixture(scope="module")
def run(project):
    return project.report().expect(1)


@pytest.mark.parametrize("call", ["sound", "allocating", "own_stream", "only_own_stream"])
def test_tensors_go_to_the_device_and_come_back_once_it_is_done(run, call):
    assert run.statuses(target="card", call=call) == {"passed"}


def test_a_backward_call_has_its_tensors_on_the_device_and_guarded(run):
    assert run.statuses(call="back", check="gradient") == {"passed"}
    assert {record["kind"] for record in run.bad(call="back_idle")} == {"unwritten"}
    messages = {record["message"] for record in run.bad(call="back_overrun")}
    assert messages == {"memory beside kept was overwritten"}


def test_the_device_is_the_one_asked_for(run):
    facts = run.target("card")["facts"]
    assert (facts["gpu"], facts["chosen"], facts["cuda driver"]) == ("Mock 1", "1", "13.0")
    assert facts["launch errors"].startswith("seen, except")


@pytest.mark.parametrize("call", FAULTS)
def test_a_fault_on_the_device_costs_only_its_case(run, call):
    (record,) = run.bad(call=call)
    assert LONE_ID in record["case"] and record["kind"] == FAULTS[call][1]
    assert not any(one.get("flaky") for one in run.select(call=call))


def test_a_sticky_error_is_named(run):
    assert "cudaErrorIllegalAddress" in run.bad(call="sticky")[0]["message"]


@pytest.mark.parametrize(
    ("call", "kind"), [("idle", "unwritten"), ("scribbling", "input_modified")]
)
def test_outputs_are_poisoned_and_inputs_read_back(run, call, kind):
    assert {record["kind"] for record in run.bad(call=call)} == {kind}


@pytest.mark.parametrize("target", ABSENT)
def test_without_the_device_nothing_runs(run, target):
    assert run.target(target)["state"] == "not_run"
    assert ABSENT[target][2] in run.target(target)["reason"]
    assert run.select(target=target) == []


def test_only_a_required_target_fails_for_want_of_a_device(run):
    blamed = {reason.partition(":")[0] for reason in run.summary["reasons"]}
    assert blamed == {"card", "required"}
