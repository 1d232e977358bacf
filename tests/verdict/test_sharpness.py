"""Faults that stay within a worst-case bound are caught and explained, by a real run."""

import pytest
from harness import python_target

pytestmark = pytest.mark.slow

PRELUDE = """
def product(a, b, bias, transpose_a, transpose_b, entry=lambda x: x):
    a, b = (np.swapaxes(x, -1, -2) if t else x for x, t in ((a, transpose_a), (b, transpose_b)))
    return entry(a).astype("float64") @ entry(b).astype("float64") + (0 if bias is None else bias)

def tf32_when_large(x):
    return ((x.view("uint32") + 0x1000) & 0xFFFFE000).view("float32") if x.size > 50000 else x

def truncated(x):
    near = x.astype("float16")
    return np.where(np.isfinite(near) & (abs(near) > abs(x)), np.nextafter(near, near * 0), near)

def normal(seed, loc, scale, size, stretch):
    def draw(rng):
        return (loc + stretch * scale * rng.standard_normal(size)).astype("float32")
    one, again, other = map(np.random.default_rng, (seed, seed, seed + 1))
    return draw(one), draw(one), draw(again), draw(other)

class Explicit(Adapter):
    def call(self, function, tensors, attrs, mode):
        result, self.backward = function(*tensors, **attrs)
        return result

    def gradients(self, forward, tensors, backward):
        forward()
        (request,), (buffer,) = backward.requests, backward.buffers
        found = self.backward(backward.cotangents[0])
        found = {"write": found, "add": found + buffer, "null": buffer}[request]
        return [found.astype(buffer.dtype)]

def maximum(x, axis, keepdims, shared):
    top = x.max(axis, keepdims=True)
    count = (x == top).sum(axis, keepdims=True) if shared else 1
    return x.max(axis, keepdims=keepdims), lambda dy: (x == top) * dy.reshape(top.shape) / count

def total(x, axis, keepdims, slope):
    kept = x.sum(axis, "float64", keepdims=True)
    def backward(dy):
        return np.broadcast_to(dy.reshape(kept.shape).astype("float64") * slope(x), x.shape)
    return x.sum(axis, "float64", keepdims=keepdims).astype(x.dtype), backward
"""
OPERANDS = "{{ a }}, {{ b }}, {{ bias }}, transpose_a, transpose_b"
CONSTANT = f"np.full(product({OPERANDS}).shape, 77, 'float16')"
DECLARATIONS = {
    "accumulator": {"accumulator": "float16", "exact_data": False},
    "everything": {"accumulator": "bfloat16", "working": "bfloat16", "inputs": "bfloat16"}
    | {"exact_data": False, "finite_only": True, "flush_to_zero": True, "ulps": 1e6},
}
EXPLICIT = {"adapter": "Explicit", "gradients": True}


def named(name, call, dtype, **keys):
    return {"name": name, "call": call, "dtypes": [dtype], **keys}


def declared(**keys):
    return [{**keys, "reason": "planted"}]


def products():
    yield named("product", f"product({OPERANDS}).astype('float16')", "float16")
    yield named("truncating", f"truncated(product({OPERANDS}))", "float16")
    yield named("tf32", f"product({OPERANDS}, tf32_when_large).astype('float32')", "float32")
    for name, keys in DECLARATIONS.items():
        yield named(name, CONSTANT, "float16", precision=declared(**keys))


def sums():
    slopes = {"sum": "1", "steep": "1.02", "short": "x.size < 100000"}
    for name, slope in slopes.items():
        call = f"total({{{{ x }}}}, axis, keepdims, lambda x: {slope})"
        yield named(name, call, "float16", **EXPLICIT)


def maxima():
    for name, shared in (("shared", True), ("repeated", False)):
        yield named(name, f"maximum({{{{ x }}}}, axis, keepdims, {shared})", "float32", **EXPLICIT)


def samplers():
    for name, stretch in (("normal", 1), ("stretched", 1.01)):
        call = f"normal({{{{ seed }}}}, {{{{ loc }}}}, {{{{ scale }}}}, size, {stretch})"
        yield named(name, call, "float32", other_dtypes=["pyfloat"])


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    vague = declared(absolute=1e6, finite_only=True)
    operators = {
        "batch_matmul": list(products()),
        "sum": list(sums()),
        "max": list(maxima()),
        "random_normal": list(samplers()),
        "argsort": named("argsort", "np.argsort({{ x }})", "float32", attrs={"axis": [-1]}),
        "tanh": named("vague", "np.full_like({{ x }}, 77)", "float16", precision=vague),
    }
    project.python_library(operators, prelude=PRELUDE)
    project.configure(targets={"toy": python_target()}, matrix={"argsort": {"tiled": [[5, 301]]}})
    return project


@pytest.fixture(scope="module")
def run(project):
    return project.report().expect(1)


@pytest.mark.parametrize("call", ["product", "sum", "shared", "normal", "argsort"])
def test_the_right_kernel_passes(run, call):
    assert run.statuses(call=call) == {"passed"}


@pytest.mark.parametrize(
    ("call", "check", "words"),
    [
        ("truncating", "forward", "as if results were truncated"),
        ("tf32", "forward", "as if the inputs were rounded to TF32 (inputs: tf32)"),
        ("accumulator", "forward", "every value is 77"),
        ("steep", "gradient", "the error is a uniform +2.0%"),
        ("short", "gradient", "every value is 0"),
        ("repeated", "gradient", "the shares of tied values do not add up"),
        ("stretched", "distribution", "variance"),
    ],
)
def test_the_fault_is_caught_and_explained(run, call, check, words):
    failures = run.bad(call=call)
    assert {(one["status"], one["check"]) for one in failures} == {("failed", check)}
    assert any(words in one["message"] for one in failures)


@pytest.mark.parametrize("call", [*DECLARATIONS, "vague"])
def test_no_declaration_lets_a_constant_pass(run, call):
    """Only an empty output can pass, and it has no resolution."""
    assert run.select(call=call)
    assert not [one for one in run.select(call=call, status="passed") if "resolution" in one]


def test_a_long_product_that_is_77_fails_under_a_float16_accumulator(run):
    long = [one for one in run.select(call="accumulator") if "4097" in one["case"]]
    assert {one["status"] for one in long if one["case"].endswith(",normal]")} == {"failed"}


def test_a_pass_has_its_resolution(run):
    found = [one.get("resolution", 0) for one in run.select(call="product", status="passed")]
    assert 0 < max(found) <= 0.1
    (record,) = run.select(call="product", case="batch_matmul[float16,65x33+33x67,normal]")
    assert 0 < record["resolution"] < 1e-3


def test_an_operator_with_only_blunt_cases_is_not_checked(run):
    assert {one["status"] for one in run.select(op="tanh", kind="blunt")} == {"skipped"}
    assert run.target("toy")["not_checked"].keys() == {"tanh"}
    assert "not checked: tanh (too blunt" in run.output


def test_a_run_with_only_blunt_cases_fails(project, run):
    (reason,) = project.report("ops=tanh").expect(1).summary["reasons"]
    assert "every case would have passed a 10% error" in reason


def test_cases_are_chosen_within_a_binding_s_limits(run):
    cases = [one["case"] for one in run.select(op="argsort", status="passed")]
    assert sum("5x301" not in one for one in cases) >= 12


def test_a_config_adds_tiled_shapes(run):
    assert any("5x301" in one["case"] for one in run.select(op="argsort", status="passed"))
