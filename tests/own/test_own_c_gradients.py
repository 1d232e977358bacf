"""A C library's backward calls: what they are given, and that each kind of fault in one is seen."""

import json
import subprocess

import pytest
from harness import UNOPTIMISED, need, replace_once

from opgate.errors import UserError
from opgate.library.load import load

HEADER = """\
#include <math.h>
#include <stdint.h>
enum {SOUND, WRONG, UNWRITTEN, OVERRUN, NO_ADD, UNSAVED, SPILL, COTANGENT, OUTPUT, INPUT, NO_NULL};

static int norm(int fault, const float* x, const float* gamma, const float* beta, float* out,
                float* mean, float* rstd, int64_t rows, int64_t n, double eps) {
  for (int64_t r = 0; r < rows; ++r, x += n, out += n) {
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < n; ++i) sum += x[i];
    for (int64_t i = 0; i < n; ++i) squares += (x[i] - sum / n) * (x[i] - sum / n);
    const double scale = 1 / sqrt(squares / n + eps);
    for (int64_t i = 0; i < n; ++i) out[i] = (x[i] - sum / n) * scale * gamma[i] + beta[i];
    mean[r] = sum / n;
    if (fault != UNSAVED) rstd[r] = scale;
  }
  if (fault == OVERRUN && rows == 3) rstd[-1] = 0;
  return 0;
}

static void put(int fault, float* to, int64_t i, double value, int add) {
  if (to || fault == NO_NULL) to[i] = add && fault != NO_ADD ? to[i] + value : value;
}

static int norm_backward(int fault, const float* dy, const float* x, const float* gamma,
                         const float* out, const float* mean, const float* rstd, float* dx,
                         float* dgamma, float* dbeta, int add_x, int add_rest, int64_t rows,
                         int64_t n) {
#define UNIT(r, i) (((double)x[(r) * n + (i)] - mean[r]) * rstd[r])
  for (int64_t r = 0; r < rows; ++r) {
    double level = 0, along = 0;
    for (int64_t i = 0; i < n; ++i) {
      level += (double)dy[r * n + i] * gamma[i] / n;
      along += (double)dy[r * n + i] * gamma[i] * UNIT(r, i) / (fault == WRONG ? n + 1 : n);
    }
    for (int64_t i = 0; i < n; ++i) {
      const double slope = (double)dy[r * n + i] * gamma[i] - level - UNIT(r, i) * along;
      put(fault, dx, r * n + i, slope * rstd[r], add_x);
    }
  }
  for (int64_t i = 0; i < n; ++i) {
    double scaled = 0, total = 0;
    for (int64_t r = 0; r < rows; ++r) scaled += dy[r * n + i] * UNIT(r, i), total += dy[r * n + i];
    put(fault, dgamma, i, scaled, add_rest);
    if (fault != UNWRITTEN || i + 1 < n) put(fault, dbeta, i, total, add_rest);
  }
  if (fault == SPILL && dx) dx[-1] = 0;
  if (fault == COTANGENT) *(float*)dy += 1;
  if (fault == OUTPUT) *(float*)out += 1;
  if (fault == INPUT) *(float*)gamma += 1;
  return 0;
}
"""
BINDINGS = """\
format: 1
headers: [norm.h]
include_dirs: [.]
macros: |
  {% macro forward(fault) %}
  norm({{ fault }}, x.as<float>(), gamma.as<float>(), beta.as<float>(), out.as<float>(),
       mean.as<float>(), rstd.as<float>(), mean.size(), x.dim(-1), eps)
  {% endmacro %}
  {% macro back(fault) %}
  norm_backward({{ fault }}, grad_out.as<float>(), x.as<float>(), gamma.as<float>(),
                out.as<float>(), mean.as<float>(), rstd.as<float>(), grad_x.as<float>(),
                grad_gamma.as<float>(), grad_beta.as<float>(), grad_x.add, grad_beta.add,
                mean.size(), x.dim(-1))
  {% endmacro %}
defaults:
  dtypes: [float32]
  status: 0
  attrs: {axis: -1}
  empty: false
  saved:
    mean: x.shape[:-1]
    rstd: {shape: "out.size // x.shape[-1]", dtype: T}
presets:
  small: {unsupported: {when: "x.shape != (3, 5)", reason: One shape shows the fault.}}
operators:
  layer_norm:
    - name: sound
      call: norm(SOUND, {{ x }}, {{ gamma }}, {{ beta }}, {{ out }}, {{ mean }}, {{ rstd }},
                 {{ mean.size }}, {{ x.shape[-1] }}, eps)
      backward: norm_backward(SOUND, {{ grad_out }}, {{ x }}, {{ gamma }}, {{ out }}, {{ mean }},
                              {{ rstd }}, {{ grad_x }}, {{ grad_gamma }}, {{ grad_beta }},
                              {{ grad_x.add }}, {{ grad_beta.add }}, mean.size(), x.dim(-1))
      grad_req: [write, add, null]
      unsupported: {when: elements > 5000, reason: Larger ones show nothing more.}
    - {use: small, name: writes, call: "{{ forward('SOUND') }}", backward: "{{ back('NO_ADD') }}"}
    - use: small
      name: accumulates
      call: "{{ forward('SOUND') }}"
      backward: if (!grad_x.add) abort(); {{ back('SOUND') }}
      grad_req: add
    - use: small
      name: misshapen
      call: "{{ forward('SOUND') }}"
      saved:
        mean: x.shape[:-1]
        rstd: x.size / 2
"""
FAULT = """\
    - {use: small, name: %s, grad_req: "write, add, null",
       call: "{{ forward('%s') }}", backward: "{{ back('%s') }}"}
"""
# What each planted fault must be reported as: the kind, and the start or the middle of the message.
WRITE_AND_ADD = {"write+add", "add+write"}
FAULTS = {
    "WRONG": ("value", "grad_x["),
    "UNWRITTEN": ("unwritten", "grad_beta[4]"),
    "OVERRUN": ("overrun", "memory beside rstd was overwritten"),
    "NO_ADD": ("value", "values wrong"),
    "UNSAVED": ("nonfinite", "got nan"),
    "SPILL": ("overrun", "memory beside grad_x was overwritten"),
    "COTANGENT": ("input_modified", "grad_out was modified"),
    "OUTPUT": ("input_modified", " out was modified"),
    "INPUT": ("input_modified", "gamma was modified"),
    "NO_NULL": ("crash", "SIGSEGV"),
}
ISSUES = """\
format: 1
issues:
  - id: %s
    calls: %s
    kind: value
    where: close(got, want - added_to)
    reason: It overwrites the buffers.
    witness: {dtype: float32, shapes: {x: 3x5}, attrs: axis=-1, grad: add,
              inputs: {x: [1, 2, 4], gamma: [1, 2, 3, 4, 5], beta: [0, 0, 0, 0, 0]}}
"""


def configured(project, faults=(), bindings=BINDINGS):
    need("g++")
    project.write("lib/norm.h", HEADER)
    planted = "".join(FAULT % (name, *[name.removeprefix("KNOWN_")] * 2) for name in faults)
    project.write("lib/bindings.yaml", bindings + planted)
    build = {"library": "lib", "cmake": UNOPTIMISED, "retries": 0}
    project.configure(
        builds={"b": build},
        targets={"t": {"build": "b"}},
        matrix={"layer_norm": {"shapes": ["3x5"]}},
        bench_shapes={"layer_norm": ["8x64"]},
    )
    return project


@pytest.fixture(scope="module")
def ran(new_project):
    project = configured(new_project(), [*FAULTS, "KNOWN_NO_ADD"])
    stale = (ISSUES % ("stale", "accumulates")).partition("issues:\n")[2]
    project.write("lib/known_issues.yaml", ISSUES % ("overwrites", "KNOWN_NO_ADD") + stale)
    return project, project.report().expect(1)


def requests(records):
    return {one["case"].partition("grad=")[2].rstrip("]") for one in records} - {""}


@pytest.mark.slow
def test_a_sound_backward_call_passes_every_request(ran):
    assert ran[1].statuses(call="sound") == {"passed"}
    passed = ran[1].select(call="sound", status="passed")
    assert requests(passed) == {"write", "add", "null+write", "write+null", *WRITE_AND_ADD}


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_seen(ran, fault):
    kind, says = FAULTS[fault]
    assert any(says in one["message"] for one in ran[1].bad(call=fault, kind=kind))
    assert bool(ran[1].bad(call=fault, check="forward")) == (fault == "OVERRUN")


@pytest.mark.slow
def test_a_call_that_only_overwrites_is_not_said_to_add(ran):
    done = ran[1]
    assert requests(done.bad(call="NO_ADD")) == {"add", *WRITE_AND_ADD}
    assert not done.bad(call="writes")
    assert requests(done.select(call="writes", status="passed")) == {"write"}
    reason = "the backward call's `grad_req` does not list add"
    assert requests(done.select(call="writes", message=reason)) == {"add", *WRITE_AND_ADD}


@pytest.mark.slow
def test_a_call_that_only_adds_is_given_zeros_to_write_to(ran):
    assert requests(ran[1].select(call="accumulates", status="passed")) == {
        "write",
        "add",
        *WRITE_AND_ADD,
    }
    assert {one["kind"] for one in ran[1].bad(call="accumulates")} == {"stale_issue"}


@pytest.mark.slow
def test_a_witness_shows_a_known_issue(ran):
    assert ran[1].statuses(call="KNOWN_NO_ADD") == {"passed", "known"}
    assert ran[1].statuses(case="layer_norm[witness=overwrites]") == {"known"}


@pytest.mark.slow
def test_a_saved_shape_that_is_none_is_told_at_its_line(ran):
    (message,) = {one["message"] for one in ran[1].bad(call="misshapen")}
    assert "bindings.yaml:46: the shape of rstd: should be a size or a list" in message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "says"),
    [
        ("UNWRITTEN", "grad_beta[4] is"),
        ("NO_ADD", "grad_x[0] is"),
        ("OVERRUN", "memory beside a tensor"),
        ("COTANGENT", "grad_out was modified"),
    ],
)
def test_a_reproducer_fails_until_the_fault_is_mended(ran, fault, says):
    project, done = ran
    case = done.bad(call=fault, check="gradient", kind=FAULTS[fault][0])[0]["case"]
    source = project.folder / f"{fault}.cpp"
    shown = project.opgate("replay", "t", case, "--call", fault, "--reproducer", source).expect(1)
    assert "backward (bindings.yaml:" in shown.output

    def outcome():
        subprocess.run(["c++", "-std=c++17", "-Ilib", source], cwd=project.folder, check=True)
        return subprocess.run([project.folder / "a.out"], capture_output=True, text=True)

    broken = outcome()
    assert broken.returncode == 1 and says in broken.stdout
    source.write_text(source.read_text().replace(f"({fault},", "(SOUND,"))
    assert outcome().stdout == "right\n"


@pytest.mark.slow
def test_bench_times_the_backward_call_alone_and_fuzzing_finds_its_fault(project):
    bindings = BINDINGS.partition("    - {use: small")[0].replace("[norm.h]", "[norm.h, unistd.h]")
    configured(project, bindings=bindings.replace("call: norm(", "call: usleep(50000); norm("))
    project.goal("bench", "bench_runs=5", "bench_warmup=0", reports="bench").expect(0)
    found = json.loads((project.results / "bench/bench.json").read_bytes())["measurements"]
    fastest = {one["phase"]: min(one["seconds"]["rounds"]) for one in found}
    assert 0 < fastest["backward"] < 0.05 <= fastest["forward"]

    replace_once(project.folder / "lib/bindings.yaml", "usleep(50000); ", "")
    replace_once(project.folder / "lib/bindings.yaml", "backward(SOUND", "backward(WRONG")
    failures = project.fuzz("fuzz_examples=60").expect(1).bad()
    assert {one["check"] for one in failures} == {"gradient"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("backward(SOUND, ", "backward(", "bindings.yaml:30: error: "),
        ("backward: norm_", "backward: int gone(); gone(); norm_", "bindings.yaml:30: gone is not"),
    ],
)
def test_a_compilers_error_is_told_at_the_line_of_the_backward_call(project, old, new, message):
    configured(project, bindings=BINDINGS.replace(old, new))
    assert message in project.report().expect(1).target("t")["reason"]


MIXED = """\
format: 1
headers: [math.h, string.h]
prelude: |
  static float wide(uint16_t x) { uint32_t b = x << 16; float f; memcpy(&f, &b, 4); return f; }
  static uint16_t narrow(float x) {
    uint32_t b;
    memcpy(&b, &x, 4);
    return (b + 0x7fff + (b >> 16 & 1)) >> 16;
  }
  static void loss(const uint16_t* x, const int64_t* label, uint16_t* out, float* lse, int rows,
                   int n, int64_t ignored) {
    for (int r = 0; r < rows; ++r, x += n) {
      double peak = -INFINITY, total = 0;
      for (int i = 0; i < n; ++i) peak = fmax(peak, wide(x[i]));
      for (int i = 0; i < n; ++i) total += exp(wide(x[i]) - peak);
      lse[r] = peak + log(total);
      out[r] = label[r] == ignored ? 0 : narrow(lse[r] - wide(x[label[r]]));
    }
  }
  static void slope(const uint16_t* dy, const uint16_t* x, const int64_t* label, const float* lse,
                    uint16_t* dx, int size, int n, int64_t ignored) {
    for (int i = 0; i < size; ++i) {
      const float share = expf(wide(x[i]) - lse[i / n]) - (i % n == label[i / n]);
      dx[i] = label[i / n] == ignored ? 0 : narrow(share * wide(dy[i / n]));
    }
  }
operators:
  cross_entropy:
    dtypes: [bfloat16]
    other_dtypes: [int64]
    attrs: {reduction: none}
    saved: {lse: label.shape}
    call: loss({{ x }}, {{ label }}, {{ out }}, {{ lse }}, x.dim(0), x.dim(1), ignore_index)
    backward: slope({{ grad_out }}, {{ x }}, {{ label }}, {{ lse }}, {{ grad_x }}, x.size(),
                    x.dim(1), ignore_index)
"""


@pytest.mark.slow
def test_each_pointer_of_a_call_has_its_own_dtype(project):
    need("g++")
    project.write("lib/bindings.yaml", MIXED)
    project.configure(
        builds={"b": {"library": "lib", "cmake": UNOPTIMISED}}, targets={"t": {"build": "b"}}
    )
    passed = project.report().expect(0).select(status="passed")
    assert {one["check"] for one in passed} == {"forward", "gradient"}
    assert all("[bfloat16+int64," in one["case"] for one in passed)


@pytest.mark.parametrize(
    ("op", "keys", "message"),
    [
        ("exp", "backward: g({{ grad_y }})", "backward: .*did you mean 'grad_x'"),
        ("exp", "backward: g({{ grad_x.adds }})", "backward: .*did you mean 'add'"),
        ("exp", "grad_req: add", "grad_req: needs `backward`"),
        ("exp", "gradients: true", "gradients: needs `backward`"),
        ("exp", "grad_req: [wirte]", "did you mean 'write'"),
        ("exp", "saved: {x: x.size}", "saved.x: x already has a meaning"),
        ("exp", "saved: {a b: x.size}", "letters, digits"),
        ("exp", "saved: {kept: y.size}", "saved.kept: unknown name 'y'"),
        ("exp", "saved: {kept: {shape: 1, dtype: float23}}", "saved.kept: unknown name 'float23'"),
        ("exp", "saved: {kept: {size: 1}}", "unknown key 'size'"),
        ("argmax", "backward: g()", "backward: argmax has no gradient"),
    ],
)
def test_a_mistake_is_refused_at_its_line(project, op, keys, message):
    text = f"format: 1\noperators:\n  {op}:\n    dtypes: f32\n    call: f()\n    {keys}\n"
    project.write("bindings.yaml", text)
    with pytest.raises(UserError, match=f"bindings.yaml:6: .*{message}"):
        load(project.folder)


def test_a_python_backward_call_has_no_buffers_to_add_to(project):
    project.python_library({"exp": {"call": "f()", "backward": "g()", "grad_req": "add"}})
    with pytest.raises(UserError, match=r"grad_req: is for C and C\+\+; .*returns the gradients"):
        load(project.folder / "toy")


def test_a_backward_call_is_rendered_only_for_dtypes_that_have_gradients(project):
    binding = {"call": "f()", "backward": "g({{ grad_out }}, {{ grad_x }})"}
    project.library("lib", {"negative": binding}, dtypes=("int32", "float64"))
    (found,) = load(project.folder / "lib").bindings["negative"]
    assert found.backward_bodies == {
        ("float64",): "g(grad_out.as<const double>(), grad_x.as<double>());"
    }
