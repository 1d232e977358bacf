"""Shipped storage types, inputs with dtypes of their own, and operands that a library rounds."""

import pytest
from harness import python_target

from opgate.catalog.storages import SHIPPED
from opgate.errors import UserError
from opgate.library.load import load

KERNELS = """
def blocks(x, fault=1.0):
    '''As a vector kernel quantises: by the inverse scale, with halves to even.'''
    x = x.reshape(*x.shape[:-1], -1, 32).astype(np.float32)
    largest = np.abs(x).max(-1, keepdims=True)
    levels = np.rint(x * (127 / np.where(largest, largest, 1)))
    scales = (largest / 127).astype(np.float16).astype(np.float32)
    scales[..., -1, :] *= fault
    return levels, scales

def unrounded(x):
    return x.reshape(*x.shape[:-1], -1, 32), np.ones((1, 1), np.float32)

def unpacked(w):
    w = w.view([("scale", "<f2"), ("levels", "i1", 32)])
    return w["levels"].astype(np.float32), w["scale"].astype(np.float32)

def dot(x, w):
    (x, x_scales), (w, w_scales) = x, w
    return (np.einsum("...bk,nbk->...nb", x, w) * x_scales.swapaxes(-1, -2) * w_scales).sum(-1)

def halves(x, w):
    assert w.dtype == np.float16
    return x.astype(np.float32) @ w.astype(np.float32).T
"""
PLAIN = {"attrs": {"flatten": False}, "unsupported": {"when": "bias is not None", "reason": "none"}}
Q8_0 = {"storage": {"w": "q8_0"}}
HALF = {"input_dtypes": {"w": "fp16"}}


def rounds(kind):
    return {"precision": {"rounds": {"x": kind}, "reason": "it does"}}


HONEST = {
    "quantises": {"call": "dot(blocks(x), unpacked(w))", **Q8_0, **rounds("q8_0")},
    "quantises_for_float16": {
        "call": "dot(blocks(x), unpacked(w)).astype(np.float16)",
        "dtypes": ["float16"],
        **Q8_0,
        **rounds("q8_0"),
    },
    "need_not_quantise": {
        "call": "dot(unrounded(x), unpacked(w)).astype(x.dtype)",
        "dtypes": ["float16", "float32"],
        **Q8_0,
        **rounds("q8_0"),
    },
    "half_weights": {"call": "halves(x, w)", "views": ["strided", "permuted"], **HALF},
    "rounds": {"call": "halves(x.astype(np.float16), w)", **HALF, **rounds("float16")},
}
FAULTY = {
    "quantises_undeclared": {"call": "dot(blocks(x), unpacked(w))", **Q8_0},
    "one_scale_is_off": {"call": "dot(blocks(x, 1.02), unpacked(w))", **Q8_0, **rounds("q8_0")},
    "rounds_undeclared": {"call": "halves(x.astype(np.float16), w)", **HALF},
    "truncates": {
        "call": "halves((x.view('u4') >> 13 << 13).view('f4'), w)",
        **HALF,
        **rounds("float16"),
    },
}


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    calls = [{"name": name, **PLAIN, **one} for name, one in (HONEST | FAULTY).items()]
    project.python_library({"linear": calls}, prelude=KERNELS)
    project.configure(targets={"toy": python_target()}, matrix={"linear": {"shapes": ["16x4096"]}})
    return project.report().expect(1)


@pytest.mark.slow
@pytest.mark.parametrize("call", HONEST)
def test_kernels_that_do_as_declared_pass(run, call):
    assert run.statuses(call=call) == {"passed"}
    assert any("16x4096" in one["case"] for one in run.select(call=call, status="passed"))


@pytest.mark.slow
@pytest.mark.parametrize("call", FAULTY)
def test_faults_are_caught_even_in_one_block_of_128(run, call):
    long = [one for one in run.bad(call=call) if "16x4096" in one["case"]]
    assert any(one["case"].endswith("normal]") and one["kind"] == "value" for one in long)


def loaded(project, op="linear", **keys):
    return load(project.python_library({op: {"call": "{{ x }}", **keys}}).parent)


def test_a_storage_of_ones_own_replaces_the_shipped_one(project):
    project.write("toy/operators.py", "from opgate.api import Storage\nq8_0 = Storage(min, max)")
    catalog = loaded(project, **Q8_0).catalog
    assert catalog.storage("q8_0").pack is min
    assert catalog.storage("q4_0") is SHIPPED["q4_0"]


def test_a_call_is_typed_by_its_inputs_own_dtypes(project):
    call = "f({{ x }}, {{ w }})"
    path = project.library("c", {"linear": {"call": call, "backward": "g({{ grad_w }})", **HALF}})
    (binding,) = load(path.parent).bindings["linear"]
    assert binding.bodies["float32",] == "f(x.as<const float>(), w.as<const uint16_t>());"
    assert binding.backward_bodies["float32",] == "g(grad_w.as<uint16_t>());"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"storage": {"w": "q8"}}, "did you mean 'q8_0'"),
        ({"storage": {"w": "float16"}}, "write input_dtypes: {w: float16}"),
        ({"input_dtypes": {"weight": "float16"}}, "unknown input of linear 'weight'"),
        ({"input_dtypes": {"w": "int8"}}, "int8 is no float"),
        ({"input_dtypes": {"w": "flaot16"}}, "did you mean 'float16'"),
        (Q8_0 | HALF, "w is packed or overwritten"),
        (rounds("q8"), "did you mean 'q8_0'"),
        (rounds("q8_0") | {"gradients": True}, "no gradients"),
        (rounds("q8_0") | {"op": "abs"}, "abs carries no errors"),
    ],
)
def test_a_mistake_is_refused_at_its_line(project, keys, message):
    with pytest.raises(UserError, match=rf"bindings.yaml:\d+: .*{message}"):
        loaded(project, **keys)
